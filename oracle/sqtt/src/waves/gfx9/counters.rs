//! Counter samples. The hardware leaves out samples that are all zero, so once the interval is
//! known, the decoder marks where a counter fell silent.

use rocprof_oracle_records::PerfEvent;

use crate::Cause;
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
    pub(super) fn sample(&mut self, sample: PerfEvent, samples: &mut Vec<PerfEvent>) {
        // AMD's decoder takes a sample before cycle 0 to be very late, but only here.
        if self.interval != 0 && self.last.gap_before(&sample, self.interval, true).is_some() {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_before_cycle_0_follows_a_gap() {
        let (mut counters, mut samples) = (Counters::default(), Vec::new());
        counters.set_interval(100, &mut samples).unwrap();
        for time in [340, 36, -44] {
            counters.sample(PerfEvent { time, cu: 15, bank: 0, events: [1; 4] }, &mut samples);
        }
        let found: Vec<_> = samples.iter().map(|sample| (sample.time, sample.events[0])).collect();
        assert_eq!(found, [(340, 1), (36, 1), (-44, 0), (-44, 1)]);
    }
}
