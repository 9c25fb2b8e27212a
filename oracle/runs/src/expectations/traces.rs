//! `[traces]`: what the thread traces of a job must hold.

use rocprof_oracle_findings::Finding;
use serde::Deserialize;

use super::{Amount, Expectations};
use crate::rules::EXPECTED_TRACES;

/// What the thread traces of one dispatch hold between them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CaptureTotals {
    /// Their path, with `*` for the shader engine.
    pub name: String,
    /// The shader engines that have a trace.
    pub shader_engines: u64,
    /// Those whose trace has a wave or an occupancy record.
    pub active_shader_engines: u64,
    /// Wave records.
    pub waves: u64,
    /// Instructions of all waves.
    pub instructions: u64,
    /// Instructions that have a PC.
    pub stitched: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Traces {
    dispatches: Option<Amount>,
    waves: Option<Amount>,
    instructions: Option<Amount>,
    shader_engines: Option<Amount>,
    active_shader_engines: Option<Amount>,
    waves_per_dispatch: Option<Amount>,
    min_pc_share: Option<Share>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
struct Share(f64);

// NaN is refused.
impl Eq for Share {}

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(share: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0).contains(&share).then_some(Self(share)).ok_or("a share is from 0 to 1")
    }
}

type Measure = fn(&CaptureTotals) -> u64;

impl Expectations {
    /// Checks the thread traces of a whole job.
    pub fn check_traces(&self, captures: &[CaptureTotals]) -> Vec<Finding> {
        let traces = &self.traces;
        let of_the_job: [(_, _, Measure); 3] = [
            (traces.dispatches, "traced dispatches", |_| 1),
            (traces.waves, "waves", |it| it.waves),
            (traces.instructions, "instructions", |it| it.instructions),
        ];
        let of_each: [(_, _, Measure); 3] = [
            (traces.shader_engines, "shader engines", |it| it.shader_engines),
            (traces.active_shader_engines, "active shader engines", |it| it.active_shader_engines),
            (traces.waves_per_dispatch, "waves", |it| it.waves),
        ];
        let mut findings = Vec::new();
        for (amount, what, measure) in of_the_job {
            let total = captures.iter().map(measure).sum();
            findings
                .extend(amount.and_then(|it| it.check(&EXPECTED_TRACES, what, "the job", total)));
        }
        for (amount, what, measure) in of_each {
            let Some(amount) = amount else { continue };
            if captures.is_empty() {
                findings.push(EXPECTED_TRACES.finding(format!(
                    "expected {amount} {what} in each dispatch, but the job has no thread trace"
                )));
            }
            findings.extend(captures.iter().filter_map(|capture| {
                let finding =
                    amount.check(&EXPECTED_TRACES, what, "the dispatch", measure(capture));
                finding.map(|finding| finding.in_file(&capture.name))
            }));
        }
        findings.extend(traces.min_pc_share.iter().flat_map(|share| share.check(captures)));
        findings
    }
}

impl Share {
    fn check(self, captures: &[CaptureTotals]) -> Vec<Finding> {
        let expected = format!("expected a share of at least {} of instructions with a PC", self.0);
        if captures.iter().all(|capture| capture.instructions == 0) {
            return vec![
                EXPECTED_TRACES.finding(format!("{expected}, but the job has none at all")),
            ];
        }
        let is_short = |it: &&CaptureTotals| (it.stitched as f64 / it.instructions as f64) < self.0;
        let finding = |CaptureTotals { name, stitched, instructions, .. }: &CaptureTotals| {
            let message = format!("{expected}, but the dispatch has {stitched} of {instructions}");
            EXPECTED_TRACES.finding(message).in_file(name).with_count(instructions - stitched)
        };
        captures.iter().filter(is_short).map(finding).collect()
    }
}
