//! The one comparison of two engines.
//!
//! [`evidence`] gets from both the records that may differ, [`pairing`] pairs them by identity,
//! [`difference`] compares every field of each pair, and [`disagreement`] groups what differs.

pub(crate) mod alignment;
pub(crate) mod difference;
mod digest;
mod disagreement;
pub(crate) mod evidence;
mod excerpt;
pub(crate) mod pairing;
pub(crate) mod record;
#[cfg(test)]
mod tests;
mod text;

use rocprof_oracle_records::{Batch, Isa, Records, Sink};
use serde::{Deserialize, Serialize};

pub(crate) use digest::Digest;
pub use disagreement::Disagreement;
pub use excerpt::{WavePair, WaveView};
pub use text::records_as_text;

use crate::{Ending, Engine, Trace};
use evidence::Evidence;

/// The signature when one side succeeded with no record at all, and the other has some.
pub(crate) const NO_RECORDS: &str = "no-records";
/// The signature when two decodes differed, and did not when they were repeated.
const UNSTABLE: &str = "unstable";

/// How much of a trace both sides delivered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Compared {
    /// Waves.
    pub waves: u64,
    /// Instructions of those waves.
    pub instructions: u64,
    /// Records of every type but the status, waves included.
    pub records: u64,
}

impl Sink for Compared {
    fn accept(&mut self, batch: Batch<'_>) {
        if let Batch::Wave(wave) = batch {
            self.waves += 1;
            self.instructions += wave.instructions.len() as u64;
        }
        self.records += match batch {
            Batch::Status(_) => 0,
            Batch::Occupancy(records) => records.len(),
            Batch::PerfEvents(records) => records.len(),
            Batch::Events(records) => records.len(),
            Batch::ShaderData(records) => records.len(),
            Batch::Realtime(records) => records.len(),
            Batch::OtherSimd(records) => records.len(),
            Batch::Dispatches(records) => records.len(),
            _ => 1,
        } as u64;
    }
}

/// What two engines made of one trace.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// How each ended. If either failed, no records were compared.
    pub endings: [Ending; 2],
    /// How much was compared.
    pub compared: Compared,
    /// What differs, one entry for each signature.
    pub disagreements: Vec<Disagreement>,
    /// False if more differed than fits in memory, so that the counts cover only the start.
    pub complete: bool,
}

/// Decodes `trace` with both engines, and compares every field of every record.
pub fn compare(trace: &Trace<'_>, left: &Engine, right: &Engine) -> Comparison {
    compare_observed(trace, left, right, &mut |_: Batch<'_>| {})
}

/// As [`compare`], and `observer` sees the records of `left`, once.
pub fn compare_observed(
    trace: &Trace<'_>,
    left: &Engine,
    right: &Engine,
    observer: &mut dyn Sink,
) -> Comparison {
    let evidence = evidence::gather(trace, [left, right], evidence::DETAIL_BYTES, observer);
    let disagreements = disagreements(&evidence, trace.isa());
    let Evidence { endings, totals: [left, right], complete, .. } = evidence;
    let compared = Compared {
        waves: left.waves.min(right.waves),
        instructions: left.instructions.min(right.instructions),
        records: left.records.min(right.records),
    };
    Comparison { endings, compared, disagreements, complete }
}

/// Compares two results that are already in memory. `isa` only adds text to the examples.
pub fn compare_records(left: &Records, right: &Records, isa: &dyn Isa) -> Vec<Disagreement> {
    disagreement::group([left, right], isa, true)
}

fn disagreements(evidence: &Evidence, isa: &dyn Isa) -> Vec<Disagreement> {
    let Evidence { endings, totals, records: [left, right], .. } = evidence;
    if endings.iter().any(|ending| ending.failure().is_some()) {
        return Vec::new();
    }
    let is_silent = |side: usize| totals[side].records == 0 && endings[side] == Ending::Decoded;
    let [mine, theirs] = totals.map(|total| total.records);
    if (is_silent(0) || is_silent(1)) && mine != theirs {
        let example = format!("{mine} records against {theirs}");
        return vec![Disagreement::alone(NO_RECORDS, mine.max(theirs), example)];
    }
    let found = disagreement::group([left, right], isa, evidence.complete);
    if found.is_empty() && evidence.digests_differ {
        let example = "the records differed, but not when the trace was decoded again".into();
        return vec![Disagreement::alone(UNSTABLE, 1, example)];
    }
    found
}
