//! A wave catches up with its queue.
//!
//! Whether a wave waits before an instruction cannot be guessed. So the records of a stretch of
//! deeds are first written as if it never did, and then those are corrected before which it has.

use fearless_simd::{Level, Simd, dispatch};
use rocprof_oracle_records::{TimelineEntry, WaveState};

use super::Builder;
use super::stretch::{LONGEST_STRETCH, Stretch, Wait};
use super::timeline::Timeline;
use crate::Profile;
use crate::waves::rdna::deed::{Act, Deed};
use crate::waves::rdna::ops::{Effect, Op};
use crate::waves::rdna::queues::Backlog;

/// Fewer deeds than this are quicker to take one by one.
const FEW: usize = 6;

impl Builder {
    #[inline(never)]
    pub(in crate::waves::rdna) fn catch_up(&mut self, backlog: Backlog<'_>, profile: Profile) {
        if backlog.deeds().len() < FEW {
            backlog.deeds().iter().for_each(|&deed| self.take(deed, backlog.epoch, profile));
        } else {
            dispatch!(Level::new(), simd => self.catch_up_in_stretches(simd, backlog, profile));
        }
    }

    #[inline(always)]
    fn catch_up_in_stretches(
        &mut self,
        simd: impl Simd,
        mut backlog: Backlog<'_>,
        profile: Profile,
    ) {
        let mut recorded = [Deed::default(); LONGEST_STRETCH];
        while let deeds @ [next, ..] = backlog.deeds() {
            if deeds.len() >= FEW
                && self.simply_runs_at(*next, backlog.epoch)
                && let Some(stretch) =
                    Stretch::find(simd, backlog.ahead(), deeds.len(), &mut recorded)
            {
                self.take_stretch(&stretch, backlog.epoch);
                backlog.skip(stretch.length);
            } else {
                self.take(*next, backlog.epoch, profile);
                backlog.skip(1);
            }
        }
    }

    /// Whether the wave is running when it comes to `next`, by a clock that has not wrapped.
    #[inline(always)]
    fn simply_runs_at(&self, next: Deed, epoch: i64) -> bool {
        self.flags == 0
            && self.timeline.state == WaveState::EXEC
            && epoch.checked_add_unsigned(2 * Deed::SPAN).is_some()
            && self.timeline.mark <= epoch + next.time()
    }

    #[inline(never)]
    fn take(&mut self, deed: Deed, epoch: i64, profile: Profile) {
        let (time, cycles) = (epoch.wrapping_add(deed.time()), deed.cycles());
        if deed.is(Act::Valu) {
            self.valu(time, cycles.into());
        } else if deed.is(Act::Ready) {
            self.ready(time);
        } else if deed.is(Act::Immediate) {
            self.immediate(time);
        } else {
            let op =
                Op { effect: Effect::Record, category: deed.category(), cycles: cycles.into() };
            self.inst(op, time, profile);
        }
    }

    /// The same as [`Self::take`] for each deed, if the wave simply runs.
    #[inline(always)]
    fn take_stretch(&mut self, stretch: &Stretch<'_>, epoch: i64) {
        let wave = &mut self.wave.wave;
        let first = wave.instructions.len();
        wave.instructions.extend(stretch.recorded.iter().map(|deed| deed.record(epoch, 0)));
        let (records, entries) = (&mut wave.instructions[first..], &mut wave.timeline);
        let mut timeline = self.timeline;
        let mut running_since = timeline.open_since(entries, epoch);
        for wait @ Wait { deed, cause, is_stall, previous, .. } in stretch.waits() {
            let from = (cause.time() + i64::from(cause.cycles())).max(previous.time());
            let to = deed.time() + i64::from(!is_stall);
            let stall = if running_since < from && from < to {
                let state = if is_stall { WaveState::STALL } else { WaveState::WAIT };
                entries.extend([
                    TimelineEntry {
                        state: WaveState::EXEC,
                        duration: from.wrapping_sub(running_since) as i32,
                    },
                    TimelineEntry { state, duration: (to - from) as i32 },
                ]);
                (timeline, running_since) =
                    (Timeline::new(WaveState::EXEC, epoch.wrapping_add(to)), to);
                deed.time() - from
            } else {
                std::hint::cold_path();
                let stall = take_wait(&mut timeline, entries, wait, epoch);
                running_since = timeline.open_since(entries, epoch);
                stall
            };
            records[wait.index] = deed.record(epoch, stall);
        }
        timeline.reach(epoch.wrapping_add(stretch.last().time()));
        self.timeline = timeline;
        if let Some(last) = stretch.recorded.iter().rfind(|deed| deed.is(Act::Inst)) {
            wave.end_time = epoch.wrapping_add(last.time());
        }
    }
}

/// Takes any wait, also one where a state lasts no time at all. Returns the instruction's stall.
#[inline(always)]
fn take_wait(
    timeline: &mut Timeline,
    entries: &mut Vec<TimelineEntry>,
    wait: Wait,
    epoch: i64,
) -> i64 {
    let [previous, cause, time] =
        [wait.previous, wait.cause, wait.deed].map(|deed| epoch.wrapping_add(deed.time()));
    timeline.reach(previous);
    let (state, from, to) = match wait.is_stall {
        true => (WaveState::STALL, timeline.mark.max(cause), time),
        false => (
            WaveState::WAIT,
            cause.wrapping_add(wait.cause.cycles().into()).min(time),
            time.wrapping_add(1),
        ),
    };
    timeline.switch(entries, state, from);
    timeline.switch(entries, WaveState::EXEC, to);
    time.wrapping_sub(from.min(time))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rocprof_oracle_records::{Category, Pc};

    use super::*;
    use crate::waves::rdna::queues::Queues;
    use crate::waves::wave::{Launch, Place};

    /// Deeds in the order of their times, but for some that say that the wave is ready.
    fn deeds() -> impl Strategy<Value = Vec<Deed>> {
        let deed = prop_oneof![
            8 => (1..3u16).prop_map(Deed::valu),
            2 => (0..20u16).prop_map(|cycles| Deed::new(Act::Inst, Category::LDS, cycles)),
            2 => Just(Deed::READY),
            1 => Just(Deed::IMMEDIATE),
        ];
        let early = prop_oneof![9 => Just(0), 1 => -3..4i64];
        prop::collection::vec((deed, 0..6i64, early), 0..400).prop_map(|deeds| {
            let mut clock = 3;
            let timed = |(deed, delta, early): (Deed, i64, i64)| {
                clock += delta;
                deed.at((clock - if deed.is(Act::Ready) { early } else { 0 }) as u64)
            };
            deeds.into_iter().map(timed).collect()
        })
    }

    proptest! {
        #![proptest_config(rocprof_oracle_testkit::seeded(500))]

        #[test]
        fn stretches_give_what_their_deeds_give_one_by_one(
            deeds in deeds(),
            epoch in prop_oneof![4 => -9..1i64 << 50, 1 => i64::MAX - 999..],
            start in prop_oneof![4 => Just(0), 1 => 0..999i64],
        ) {
            let (profile, mut queues) = (Profile::default(), Queues::new());
            queues.epoch = epoch;
            prop_assert!(deeds.iter().all(|&deed| queues.push(deed)));
            let backlog = queues.take(0);
            let wave_after = |act: &dyn Fn(&mut Builder)| {
                let mut builder = Builder::default();
                let start = epoch.wrapping_add(start);
                builder.start(Place::default(), Launch::default(), start, Pc::UNKNOWN);
                act(&mut builder);
                builder.settled().clone()
            };
            let one_by_one =
                wave_after(&|wave| deeds.iter().for_each(|&deed| wave.take(deed, epoch, profile)));
            for level in [Level::baseline(), Level::new()] {
                let together = wave_after(&|wave| {
                    dispatch!(level, simd => wave.catch_up_in_stretches(simd, backlog, profile));
                });
                prop_assert_eq!(&together, &one_by_one);
            }
        }
    }
}
