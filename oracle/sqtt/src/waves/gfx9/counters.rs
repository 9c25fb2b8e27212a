//! Counter samples. The hardware leaves out samples that are all zero, so once the interval is
//! known, the decoder marks where a counter fell silent.

use rocprof_oracle_records::PerfEvent;

use crate::Cause;
use crate::profile::{Switch, Switches};
use crate::waves::output::BATCH;

const UNITS: usize = 16;
const BANKS: usize = 4;
/// Each announcement of an interval goes through the samples so far, and may double them.
const MAX_REVISED_SAMPLES: usize = 4 << 20;
/// How often they may go through each, on average. A small trace counts as one of [`BATCH`] samples.
const MAX_REVISIONS: usize = 1000;

/// The time of the last sample of each unit and bank, or 0.
#[derive(Default)]
struct LastSamples([[i64; BANKS]; UNITS]);

impl LastSamples {
    /// Notes `sample`, and returns the time of the one before, if that was too long ago.
    fn gap_before(&mut self, sample: &PerfEvent, interval: i64, is_unsigned: bool) -> Option<i64> {
        let last = self.0.get_mut(usize::from(sample.cu))?.get_mut(usize::from(sample.bank))?;
        let last = std::mem::replace(last, sample.time);
        let is_late = if is_unsigned {
            last > 0 && sample.time as u64 > last.wrapping_add(interval) as u64
        } else {
            last > 0 && sample.time > last.wrapping_add(interval)
        };
        is_late.then_some(last)
    }
}

#[derive(Default)]
pub(super) struct Counters {
    switches: Switches,
    /// Cycles between samples; 0 until it is announced.
    interval: i64,
    last: LastSamples,
    sampled: usize,
    revised: usize,
}

fn silence(time: i64, like: &PerfEvent) -> PerfEvent {
    PerfEvent { time, events: [0; 4], ..*like }
}

impl Counters {
    pub(super) fn new(switches: Switches) -> Self {
        Self { switches, ..Self::default() }
    }

    pub(super) fn sample(&mut self, sample: PerfEvent, samples: &mut Vec<PerfEvent>) {
        if self.interval != 0
            && self
                .last
                .gap_before(&sample, self.interval, self.switches.has(Switch::CounterTimesUnsigned))
                .is_some()
        {
            samples.push(silence(sample.time, &sample));
        }
        samples.push(sample);
        self.sampled += 1;
    }

    /// Also marks the gaps among the samples so far.
    pub(super) fn set_interval(
        &mut self,
        interval: i64,
        samples: &mut Vec<PerfEvent>,
    ) -> Result<(), Cause> {
        self.interval = interval;
        if interval == 0 {
            return Ok(());
        }
        self.revised += samples.len();
        if self.revised / MAX_REVISIONS > self.sampled.max(BATCH) {
            let what = "announcements of the interval after each counter sample";
            return Err(Cause::Limit { limit: MAX_REVISIONS, what });
        }
        let (mut last, mut silences) = (LastSamples::default(), Vec::new());
        for sample in samples.iter() {
            let gap = last.gap_before(sample, interval, false);
            silences.extend(gap.map(|since| silence(since + interval, sample)));
        }
        if !silences.is_empty() {
            if samples.len() + silences.len() > MAX_REVISED_SAMPLES {
                let what = "counter samples that a late announcement of their interval revises";
                return Err(Cause::Limit { limit: MAX_REVISED_SAMPLES, what });
            }
            samples.append(&mut silences);
            samples.sort_by_key(|sample| sample.time);
        }
        Ok(())
    }

    /// Marks the end of each counter that was sampled.
    pub(super) fn finish(self, samples: &mut Vec<PerfEvent>) {
        for (cu, banks) in (0..).zip(self.last.0).filter(|_| self.interval != 0) {
            for (bank, last) in (0..).zip(banks).filter(|&(_, last)| last != 0) {
                samples.push(PerfEvent { time: last + self.interval, cu, bank, events: [0; 4] });
            }
        }
    }
}
