//! Applies a wave's queued events to its records and timeline.
//!
//! Whether a wave waited before an instruction is unpredictable. So the records of a [`Chunk`] of
//! events are first written as if it never waited, and a second pass corrects the few that did.

use fearless_simd::{Level, Simd, dispatch};
use rocprof_oracle_records::{TimelineEntry, WaveState};

use super::Builder;
use super::chunk::{Chunk, MAX_CHUNK, Wait};
use super::timeline::Timeline;
use crate::profile::Switches;
use crate::waves::rdna::event::{WaveEvent, WaveEventKind};
use crate::waves::rdna::ops::{Effect, Op};
use crate::waves::rdna::queues::Queued;

/// Fewer events than this are quicker to apply one by one.
const MIN_CHUNK: usize = 6;

impl Builder {
    #[inline(never)]
    pub(in crate::waves::rdna) fn apply_all(&mut self, queued: Queued<'_>, switches: Switches) {
        if queued.events().len() < MIN_CHUNK {
            queued.events().iter().for_each(|&event| self.apply(event, queued.epoch, switches));
        } else {
            dispatch!(Level::new(), simd => self.apply_in_chunks(simd, queued, switches));
        }
    }

    #[inline(always)]
    fn apply_in_chunks(&mut self, simd: impl Simd, mut queued: Queued<'_>, switches: Switches) {
        let mut recorded = [WaveEvent::default(); MAX_CHUNK];
        while let events @ [next, ..] = queued.events() {
            // A chunk starts with an issue, and looking for one costs as much as applying it.
            if events.len() >= MIN_CHUNK
                && (next.is(WaveEventKind::Valu) || next.is(WaveEventKind::Inst))
                && self.runs_normally_at(*next, queued.epoch)
                && let Some(chunk) = Chunk::find(simd, queued.ahead(), events.len(), &mut recorded)
            {
                self.apply_chunk(&chunk, queued.epoch);
                queued.skip(chunk.length);
            } else {
                self.apply(*next, queued.epoch, switches);
                queued.skip(1);
            }
        }
    }

    /// Whether the fast path applies at `next`: the wave is executing, no flag is set, and the clock
    /// is not about to wrap.
    #[inline(always)]
    fn runs_normally_at(&self, next: WaveEvent, epoch: i64) -> bool {
        self.flags == 0
            && self.timeline.state == WaveState::EXEC
            && epoch.checked_add_unsigned(2 * WaveEvent::SPAN).is_some()
            && self.timeline.updated_at <= epoch + next.time()
    }

    #[inline(never)]
    fn apply(&mut self, event: WaveEvent, epoch: i64, switches: Switches) {
        let (time, cycles) = (epoch.wrapping_add(event.time()), event.cycles());
        if event.is(WaveEventKind::Valu) {
            self.valu(time, cycles.into());
        } else if event.is(WaveEventKind::Ready) {
            self.ready(time);
        } else if event.is(WaveEventKind::Immediate) {
            self.immediate(time);
        } else {
            let op =
                Op { effect: Effect::Record, category: event.category(), cycles: cycles.into() };
            self.inst(op, time, switches);
        }
    }

    /// The same as [`Self::apply`] for each event, if the wave runs normally.
    #[inline(always)]
    fn apply_chunk(&mut self, chunk: &Chunk<'_>, epoch: i64) {
        let wave = &mut self.wave.wave;
        let first = wave.instructions.len();
        wave.instructions.extend(chunk.recorded.iter().map(|event| event.record(epoch, 0)));
        let (records, entries) = (&mut wave.instructions[first..], &mut wave.timeline);
        let mut timeline = self.timeline;
        let mut running_since = timeline.open_since(entries, epoch);
        for wait @ Wait { event, cause, is_stall, previous, .. } in chunk.waits() {
            let from = (cause.time() + i64::from(cause.cycles())).max(previous.time());
            let to = event.time() + i64::from(!is_stall);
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
                event.time() - from
            } else {
                std::hint::cold_path();
                let stall = apply_wait(&mut timeline, entries, wait, epoch);
                running_since = timeline.open_since(entries, epoch);
                stall
            };
            records[wait.index] = event.record(epoch, stall);
        }
        timeline.reach(epoch.wrapping_add(chunk.last().time()));
        self.timeline = timeline;
        if let Some(last) = chunk.recorded.iter().rfind(|event| event.is(WaveEventKind::Inst)) {
            wave.end_time = epoch.wrapping_add(last.time());
        }
    }
}

/// Applies any wait, even one in which a state lasts no time. Returns the instruction's stall.
#[inline(always)]
fn apply_wait(
    timeline: &mut Timeline,
    entries: &mut Vec<TimelineEntry>,
    wait: Wait,
    epoch: i64,
) -> i64 {
    let [previous, cause, time] =
        [wait.previous, wait.cause, wait.event].map(|event| epoch.wrapping_add(event.time()));
    timeline.reach(previous);
    let (state, from, to) = match wait.is_stall {
        true => (WaveState::STALL, timeline.updated_at.max(cause), time),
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

    /// Events in the order of their times, but for some that say that the wave is ready.
    fn events() -> impl Strategy<Value = Vec<WaveEvent>> {
        let event = prop_oneof![
            8 => (1..3u16).prop_map(WaveEvent::valu),
            2 => (0..20u16).prop_map(|cycles| WaveEvent::new(WaveEventKind::Inst, Category::LDS, cycles)),
            2 => Just(WaveEvent::READY),
            1 => Just(WaveEvent::IMMEDIATE),
        ];
        let early = prop_oneof![9 => Just(0), 1 => -3..4i64];
        prop::collection::vec((event, 0..6i64, early), 0..400).prop_map(|events| {
            let mut clock = 3;
            let timed = |(event, delta, early): (WaveEvent, i64, i64)| {
                clock += delta;
                event.at((clock - if event.is(WaveEventKind::Ready) { early } else { 0 }) as u64)
            };
            events.into_iter().map(timed).collect()
        })
    }

    proptest! {
        #![proptest_config(rocprof_oracle_testkit::seeded(500))]

        #[test]
        fn chunks_give_what_their_events_give_one_by_one(
            events in events(),
            epoch in prop_oneof![4 => -9..1i64 << 50, 1 => i64::MAX - 999..],
            start in prop_oneof![4 => Just(0), 1 => 0..999i64],
        ) {
            let (switches, mut queues) = (Switches::of(Default::default()), Queues::new());
            queues.epoch = epoch;
            prop_assert!(events.iter().all(|&event| queues.push(event)));
            let queued = queues.take(0);
            let wave_after = |apply: &dyn Fn(&mut Builder)| {
                let mut builder = Builder::default();
                let start = epoch.wrapping_add(start);
                builder.start(Place::default(), Launch::default(), start, Pc::UNKNOWN);
                apply(&mut builder);
                builder.finished().clone()
            };
            let one_by_one =
                wave_after(&|wave| events.iter().for_each(|&event| wave.apply(event, epoch, switches)));
            for level in [Level::baseline(), Level::new()] {
                let together = wave_after(&|wave| {
                    dispatch!(level, simd => wave.apply_in_chunks(simd, queued, switches));
                });
                prop_assert_eq!(&together, &one_by_one);
            }
        }
    }
}
