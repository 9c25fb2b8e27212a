//! The wave slots of the traced SIMD.
//!
//! A wave stays in its slot after its end, since a `new_pc` packet may still follow, and leaves
//! when the next one starts there. One whose end was lost is kept under its successor.

use super::queues::{Queues, SLOTS};
use super::wave::Builder;
use crate::waves::UnstitchedWave;
use crate::{Cause, Profile};

/// What an empty wave weighs, in records.
const WAVE_WEIGHT: usize = 8;

pub(super) struct Slots {
    profile: Profile,
    newest: [Builder; SLOTS],
    /// What the newest waves have yet to catch up with, which they do when they are looked at.
    pub(super) queues: Queues,
    /// The waves under the newest, oldest first.
    covered: [Vec<Builder>; SLOTS],
    covered_weight: usize,
}

impl Slots {
    pub(super) fn new(profile: Profile) -> Self {
        let (newest, covered) = Default::default();
        Self { profile, newest, queues: Queues::new(), covered, covered_weight: 0 }
    }

    /// Empties the queue of `slot` into its newest wave.
    #[inline(always)]
    pub(super) fn catch_up(&mut self, slot: usize) {
        let backlog = self.queues.take(slot);
        if !backlog.deeds().is_empty() {
            self.newest[slot].catch_up(backlog, self.profile);
        }
    }

    pub(super) fn catch_up_all(&mut self) {
        (0..SLOTS).for_each(|slot| self.catch_up(slot));
    }

    /// The newest wave of `slot`, up to date.
    #[inline(always)]
    pub(super) fn get(&mut self, slot: u64) -> &mut Builder {
        let slot = slot as usize % SLOTS;
        self.catch_up(slot);
        &mut self.newest[slot]
    }

    pub(super) fn suspend_all(&mut self) {
        self.catch_up_all();
        self.newest.iter_mut().for_each(Builder::suspend);
    }

    /// Hands the waves that have ended in `slot` to `deliver`, newest first.
    pub(super) fn retire(
        &mut self,
        slot: u8,
        even_if_open: bool,
        mut deliver: impl FnMut(&mut UnstitchedWave) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let slot = usize::from(slot) % SLOTS;
        self.catch_up(slot);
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
        self.catch_up(slot);
        let newest = &mut self.newest[slot];
        if !newest.is_vacant() {
            self.covered_weight += newest.wave.weight() + WAVE_WEIGHT;
            self.covered[slot].push(std::mem::take(newest));
        }
        newest
    }

    /// What the waves hold, apart from their queues, which are small.
    pub(super) fn weight(&self) -> usize {
        self.covered_weight + self.newest.iter().map(|newest| newest.wave.weight()).sum::<usize>()
    }

    /// Every wave, by slot and age.
    pub(super) fn waves(&mut self) -> impl Iterator<Item = &mut UnstitchedWave> {
        self.catch_up_all();
        (self.covered.iter_mut().zip(&mut self.newest))
            .flat_map(|(covered, newest)| covered.iter_mut().chain([newest]))
            .filter(|builder| !builder.is_vacant())
            .map(Builder::settled)
    }
}
