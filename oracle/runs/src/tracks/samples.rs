//! Holding the samples of counter tracks against those that the records give.

use rocprof_oracle_findings::Examples;

use crate::evidence::{Evidence, Source, TrackKind, canonical_agent, describe_agent};
use crate::sort::{Sorted, Sorter, next_prefix};
use crate::text::quoted;

/// More values than this are proposed for one time only by a file of nonsense.
const MAX_PROPOSALS_AT_ONCE: usize = 64;

/// A process, an agent and, for a hardware counter, its name.
pub(super) type Track = [u64; 3];

/// One Perfetto file of a run.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) evidence: &'a Evidence,
    pub(super) perfetto: &'a Source,
}

impl View<'_> {
    pub(super) fn track(self, process: u64, agent: u64, counter: u64) -> Track {
        let agents = &self.evidence.processes.all[process as usize].agents;
        [process, canonical_agent(agents, agent), counter]
    }

    /// Track, time, value and multiplier.
    pub(super) fn samples(self, kind: TrackKind) -> Sorted<6> {
        let samples = self.perfetto.samples.cursor().skip_while(|key| key[0] < kind as u64);
        let samples = samples.take_while(|key| key[0] == kind as u64);
        Sorted::from_keys(
            &self.evidence.store,
            samples.map(|[_, pid, agent, counter, time, value, multiplier]| {
                let [process, agent, counter] = self.track(
                    self.evidence.processes.with_pid(pid) as u64,
                    self.perfetto.agent(agent),
                    counter,
                );
                [process, agent, counter, time, value, multiplier]
            }),
        )
    }
}

/// The values that tracks may have. Any other sample is padding, and must be 0.
pub(super) struct Proposals(Sorter<6>);

impl Proposals {
    pub(super) fn new(view: View) -> Self {
        Self(Sorter::new(&view.evidence.store))
    }

    /// The track may have a sample of `value` at `time`.
    pub(super) fn allow(&mut self, [process, agent, counter]: Track, time: u64, value: f64) {
        self.0.push([process, agent, counter, time, 0, value.to_bits()]);
    }

    /// Like [`allow`](Self::allow), and the track must have some sample then.
    pub(super) fn require(&mut self, [process, agent, counter]: Track, time: u64, value: f64) {
        self.0.push([process, agent, counter, time, 1, value.to_bits()]);
    }

    /// `is_defect` tells whether a wrong value on a track is upstream's known one.
    pub(super) fn judge(
        self,
        view: View,
        samples: &Sorted<6>,
        is_defect: &dyn Fn(Track, f64) -> bool,
    ) -> Verdict {
        let proposals = self.0.finish();
        let (mut proposals, mut samples) = (proposals.cursor(), samples.cursor());
        let (mut verdict, mut values) = (Verdict::default(), Vec::new());
        while let Some(place @ [process, agent, counter, time]) = next_prefix(&proposals, &samples)
        {
            let (mut is_required, mut is_sampled) = (false, false);
            values.clear();
            while let Some([.., required, value]) = proposals.next_under(&place) {
                is_required |= required != 0;
                values.truncate(MAX_PROPOSALS_AT_ONCE);
                values.push(f64::from_bits(value));
            }
            let expected = values.last().copied().unwrap_or(0.0);
            let describe = |found: &str| {
                let counter =
                    if counter == 0 { "bytes".into() } else { quoted(view.evidence.text(counter)) };
                format!(
                    "{counter} on {} at {time}: perfetto has {found}; the records give {expected}",
                    describe_agent(agent)
                )
            };
            while let Some([.., value, multiplier]) = samples.next_under(&place) {
                let (value, unit) = (f64::from_bits(value), multiplier.max(1) as f64);
                let fits = |proposed: &f64| is_cut_from(value * unit, unit, *proposed);
                is_sampled = true;
                verdict.compared += 1;
                if !fits(&expected) && !values.iter().any(fits) {
                    let is_known = is_defect([process, agent, counter], value);
                    let group = if is_known { &mut verdict.known } else { &mut verdict.wrong };
                    group.add(|| describe(&(value * unit).to_string()));
                }
            }
            if is_required && !is_sampled {
                verdict.wrong.add(|| describe("no sample"));
            }
        }
        verdict
    }
}

/// Whether `sample` is `exact` rounded down to a whole `unit`. Writers cast to unsigned integers,
/// so what they make of a negative value or of a NaN says nothing.
pub(super) fn is_cut_from(sample: f64, unit: f64, exact: f64) -> bool {
    // Direct CSV rounds a counter to six decimals.
    let slack = 1e-6 + exact * 1e-13;
    !(0.0..u64::MAX as f64).contains(&exact)
        || (sample <= exact + slack && exact - sample < unit.max(slack))
}

#[derive(Default)]
pub(super) struct Verdict {
    pub(super) compared: u64,
    pub(super) wrong: Examples,
    /// The values that a known defect explains.
    pub(super) known: Examples,
}

/// Writers add a sample in the middle of a record, which they find in floating point.
pub(super) fn middle(start: u64, end: u64) -> u64 {
    (start as f64 + 0.5 * end.wrapping_sub(start) as f64) as u64
}
