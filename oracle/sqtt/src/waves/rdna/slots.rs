//! The wave slots of the traced SIMD.
//!
//! A wave stays in its slot after its end, since a `new_pc` packet may still follow, and leaves
//! when the next one starts there. A wave whose end was lost is *displaced* by the next one, and
//! is delivered after it.

use super::queues::{Queues, SLOTS};
use super::wave::Builder;
use crate::Cause;
use crate::profile::Switches;
use crate::waves::UnstitchedWave;

/// The memory of an empty wave, in records.
const WAVE_WEIGHT: usize = 8;

pub(super) struct Slots {
    switches: Switches,
    newest: [Builder; SLOTS],
    /// The events that the newest waves have yet to apply. Every access to a wave drains its queue.
    pub(super) queues: Queues,
    /// By slot: the displaced waves, oldest first.
    displaced: [Vec<Builder>; SLOTS],
    displaced_weight: usize,
}

impl Slots {
    pub(super) fn new(switches: Switches) -> Self {
        let (newest, displaced) = Default::default();
        Self { switches, newest, queues: Queues::new(), displaced, displaced_weight: 0 }
    }

    /// Applies the queued events of `slot` to its newest wave.
    #[inline(always)]
    pub(super) fn drain(&mut self, slot: usize) {
        let queued = self.queues.take(slot);
        if !queued.events().is_empty() {
            self.newest[slot].apply_all(queued, self.switches);
        }
    }

    pub(super) fn drain_all(&mut self) {
        (0..SLOTS).for_each(|slot| self.drain(slot));
    }

    /// The newest wave of `slot`, up to date.
    #[inline(always)]
    pub(super) fn get(&mut self, slot: u64) -> &mut Builder {
        let slot = slot as usize % SLOTS;
        self.drain(slot);
        &mut self.newest[slot]
    }

    pub(super) fn suspend_all(&mut self) {
        self.drain_all();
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
        self.drain(slot);
        let newest = &mut self.newest[slot];
        while !newest.is_vacant() && (newest.wave.has_ended || even_if_open) {
            deliver(newest.finished())?;
            newest.vacate();
            if let Some(older) = self.displaced[slot].pop() {
                self.displaced_weight -= older.wave.weight() + WAVE_WEIGHT;
                *newest = older;
            }
        }
        Ok(())
    }

    /// Makes room for a new wave in `slot`.
    pub(super) fn make_room(&mut self, slot: u8) -> &mut Builder {
        let slot = usize::from(slot) % SLOTS;
        self.drain(slot);
        let newest = &mut self.newest[slot];
        if !newest.is_vacant() {
            self.displaced_weight += newest.wave.weight() + WAVE_WEIGHT;
            self.displaced[slot].push(std::mem::take(newest));
        }
        newest
    }

    /// The memory of the waves, in records. Their queues are small, and not counted.
    pub(super) fn weight(&self) -> usize {
        self.displaced_weight + self.newest.iter().map(|newest| newest.wave.weight()).sum::<usize>()
    }

    /// Every wave, by slot and age.
    pub(super) fn waves(&mut self) -> impl Iterator<Item = &mut UnstitchedWave> {
        self.drain_all();
        (self.displaced.iter_mut().zip(&mut self.newest))
            .flat_map(|(displaced, newest)| displaced.iter_mut().chain([newest]))
            .filter(|builder| !builder.is_vacant())
            .map(Builder::finished)
    }
}
