//! The wave slots of the traced SIMD.
//!
//! A wave stays in its slot after its end, since a `new_pc` packet may still follow, and leaves
//! when the next one starts there. One whose end was lost is kept under its successor.

use super::wave::Builder;
use crate::Cause;
use crate::waves::UnstitchedWave;

const SLOTS: usize = 32;
/// What an empty wave weighs, in records.
const WAVE_WEIGHT: usize = 8;

#[derive(Default)]
pub(super) struct Slots {
    newest: [Builder; SLOTS],
    /// The waves under the newest, oldest first.
    covered: [Vec<Builder>; SLOTS],
    covered_weight: usize,
}

impl Slots {
    #[inline(always)]
    pub(super) fn get(&mut self, slot: u64) -> &mut Builder {
        &mut self.newest[slot as usize % SLOTS]
    }

    /// Calls `act` on each slot whose bit is set in `mask`.
    #[inline(always)]
    pub(super) fn each(&mut self, mut mask: u64, mut act: impl FnMut(&mut Builder)) {
        while mask != 0 {
            act(self.get(mask.trailing_zeros().into()));
            mask &= mask - 1;
        }
    }

    /// Hands the waves that have ended in `slot` to `deliver`, newest first.
    pub(super) fn retire(
        &mut self,
        slot: u8,
        even_if_open: bool,
        mut deliver: impl FnMut(&mut UnstitchedWave) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let slot = usize::from(slot) % SLOTS;
        let newest = &mut self.newest[slot];
        while !newest.is_vacant() && (newest.wave.has_ended || even_if_open) {
            deliver(newest.settled())?;
            newest.vacate();
            if let Some(older) = self.covered[slot].pop() {
                self.covered_weight -= older.wave.weight() + WAVE_WEIGHT;
                *newest = older;
            }
        }
        Ok(())
    }

    /// Makes room for a new wave in `slot`.
    pub(super) fn cover(&mut self, slot: u8) -> &mut Builder {
        let slot = usize::from(slot) % SLOTS;
        let newest = &mut self.newest[slot];
        if !newest.is_vacant() {
            self.covered_weight += newest.wave.weight() + WAVE_WEIGHT;
            self.covered[slot].push(std::mem::take(newest));
        }
        newest
    }

    pub(super) fn weight(&self) -> usize {
        self.covered_weight + self.newest.iter().map(|newest| newest.wave.weight()).sum::<usize>()
    }

    /// Every wave, by slot and age.
    pub(super) fn waves(&mut self) -> impl Iterator<Item = &mut UnstitchedWave> {
        (self.covered.iter_mut().zip(&mut self.newest))
            .flat_map(|(covered, newest)| covered.iter_mut().chain([newest]))
            .filter(|builder| !builder.is_vacant())
            .map(Builder::settled)
    }
}
