//! The open end of a wave's timeline. An entry is written only when the state changes.

use rocprof_oracle_records::{TimelineEntry, WaveState};

use crate::waves::wave::add_cycles;

#[derive(Clone, Copy, Default)]
pub(super) struct Timeline {
    pub(super) state: WaveState,
    /// The latest time at which the state was set.
    pub(super) updated_at: i64,
    /// Where the entries end. From there to `updated_at` the wave was in `state`.
    recorded: i64,
}

impl Timeline {
    pub(super) fn new(state: WaveState, time: i64) -> Self {
        Self { state, updated_at: time, recorded: time }
    }

    /// The present state lasts until `time` at least.
    #[inline(always)]
    pub(super) fn reach(&mut self, time: i64) {
        self.updated_at = self.updated_at.max(time);
    }

    #[inline(always)]
    pub(super) fn switch(&mut self, entries: &mut Vec<TimelineEntry>, state: WaveState, time: i64) {
        self.reach(time);
        if state != self.state {
            self.flush(entries);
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

    /// Removes everything after `time`, and makes the wave stall from then on.
    pub(super) fn stall_from(
        &mut self,
        entries: &mut Vec<TimelineEntry>,
        time: i64,
        keeps_empty: bool,
    ) {
        self.flush(entries);
        while let Some(last) = entries.last_mut().filter(|_| self.updated_at > time) {
            let cut = self.updated_at.wrapping_sub(time).min(last.duration.into());
            last.duration = last.duration.wrapping_sub(cut as i32);
            self.updated_at = self.updated_at.wrapping_sub(cut);
            let is_kept = keeps_empty && self.updated_at == time;
            if entries.pop_if(|last| last.duration == 0 && !is_kept).is_none() {
                break;
            }
        }
        *self = Self::new(WaveState::STALL, self.updated_at);
    }

    /// Writes the open state into `entries`.
    #[inline(always)]
    pub(super) fn flush(&mut self, entries: &mut Vec<TimelineEntry>) {
        if self.updated_at != self.recorded {
            add_cycles(entries, self.state, self.updated_at.wrapping_sub(self.recorded));
            self.recorded = self.updated_at;
        }
    }
}
