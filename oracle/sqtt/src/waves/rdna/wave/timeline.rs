//! The end of a wave's timeline, which gets its entries as late as it can.

use rocprof_oracle_records::{TimelineEntry, WaveState};

use crate::waves::wave::spend;

#[derive(Clone, Copy, Default)]
pub(super) struct Timeline {
    pub(super) state: WaveState,
    /// The latest time at which the state was set.
    pub(super) mark: i64,
    /// Where the entries end. From there to `mark` the wave was in `state`.
    recorded: i64,
}

impl Timeline {
    pub(super) fn new(state: WaveState, time: i64) -> Self {
        Self { state, mark: time, recorded: time }
    }

    /// The present state lasts until `time` at least.
    #[inline(always)]
    pub(super) fn reach(&mut self, time: i64) {
        self.mark = self.mark.max(time);
    }

    #[inline(always)]
    pub(super) fn switch(&mut self, entries: &mut Vec<TimelineEntry>, state: WaveState, time: i64) {
        self.reach(time);
        if state != self.state {
            self.settle(entries);
            self.state = state;
        }
    }

    /// When the present state's entry will begin, in cycles from `epoch`. `i64::MAX` if the state
    /// will get no new entry, because it goes on with the last one.
    #[inline(always)]
    pub(super) fn open_since(&self, entries: &[TimelineEntry], epoch: i64) -> i64 {
        let may_grow = entries.last().is_some_and(|last| last.state == self.state);
        self.recorded.checked_sub(epoch).filter(|_| !may_grow).unwrap_or(i64::MAX)
    }

    /// Takes back all after `time`, from when the wave stalls.
    pub(super) fn stall_from(&mut self, entries: &mut Vec<TimelineEntry>, time: i64) {
        self.settle(entries);
        while let Some(last) = entries.last_mut().filter(|_| self.mark > time) {
            let cut = self.mark.wrapping_sub(time).min(last.duration.into());
            last.duration = last.duration.wrapping_sub(cut as i32);
            self.mark = self.mark.wrapping_sub(cut);
            if entries.pop_if(|last| last.duration == 0).is_none() {
                break;
            }
        }
        *self = Self::new(WaveState::STALL, self.mark);
    }

    /// Brings the entries up to date.
    #[inline(always)]
    pub(super) fn settle(&mut self, entries: &mut Vec<TimelineEntry>) {
        if self.mark != self.recorded {
            spend(entries, self.state, self.mark.wrapping_sub(self.recorded));
            self.recorded = self.mark;
        }
    }
}
