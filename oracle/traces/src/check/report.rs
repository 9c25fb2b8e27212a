//! A trace's part of a report.

use std::path::Path;

use rocprof_oracle_files::shown;
use rocprof_oracle_records::Summary;
use rocprof_oracle_sqtt::Profile;
use serde::{Deserialize, Serialize};

use crate::{Compared, Comparison, Engine, EngineKind, Explainer, Identity, Trace, WavePair};

/// Explaining keeps every wave of both decoders under `TMPDIR`, some 50 times the trace's size.
const MAX_EXPLAINED_BYTES: u64 = 64 << 20;

/// What was done with one trace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TraceReport {
    /// The file.
    pub path: String,
    /// Its length, unpacked.
    pub bytes: u64,
    /// What its header announces.
    pub architecture: Option<String>,
    /// The profile that gave `summary`.
    pub profile: String,
    /// Where its program came from, or why there is none.
    pub isa: String,
    /// The `llvm-objdump` that read its code objects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disassembler: Option<String>,
    /// The totals of the Rust decoder.
    pub summary: Summary,
    /// Each independent decoder or recording whose records were compared, such as `native 0.1.6`.
    pub compared_with: Vec<String>,
    /// Every comparison that was tried.
    pub comparisons: Vec<ComparisonReport>,
}

/// One comparison of a trace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ComparisonReport {
    /// The other decoder.
    pub decoder: Identity,
    /// How much was compared.
    pub compared: Compared,
    /// How many fields and records differ.
    pub disagreements: u64,
    /// The first wave that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waves: Option<WavePair>,
    /// What kept the records from being compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// The name of the first decoder, and how the other differs from it, until that is grouped
    /// over all traces.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<(String, Explainer)>,
}

impl TraceReport {
    pub(super) fn new(path: &Path, profile: Profile) -> Self {
        Self { path: shown(path), profile: profile.to_string(), ..Self::default() }
    }

    pub(super) fn add(
        &mut self,
        path: &Path,
        trace: &Trace<'_>,
        engines: [&Engine; 2],
        comparison: &Comparison,
    ) {
        let decoder = engines[1].identity();
        let Comparison { endings, compared, disagreements, .. } = comparison;
        let failure = endings.iter().find_map(|ending| Some(ending.failure()?.message.clone()));
        if failure.is_none() && matches!(decoder.kind, EngineKind::Native | EngineKind::Recording) {
            self.compared_with.push(decoder.to_string());
        }
        let waves = disagreements.iter().filter_map(|it| it.waves.as_ref());
        let is_explained = !disagreements.is_empty() && trace.bytes() <= MAX_EXPLAINED_BYTES;
        self.comparisons.push(ComparisonReport {
            decoder: decoder.clone(),
            compared: if failure.is_none() { *compared } else { Compared::default() },
            disagreements: disagreements.iter().map(|it| it.count).sum(),
            waves: waves.min_by_key(|pair| (!pair.is_of_instruction(), pair.time)).cloned(),
            failure,
            explanation: is_explained.then(|| explain(path, trace, engines)).flatten(),
        });
    }

    /// Whether they were compared with those of a native library that ran in this check.
    pub fn has_live_native(&self) -> bool {
        (self.comparisons.iter())
            .any(|it| it.decoder.kind == EngineKind::Native && it.failure.is_none())
    }

    /// Whether the records were compared with those of a recording.
    pub fn has_recording(&self) -> bool {
        (self.comparisons.iter())
            .any(|it| it.decoder.kind == EngineKind::Recording && it.failure.is_none())
    }
}

/// The findings already tell of the disagreement, so a second decode that fails adds nothing.
fn explain(path: &Path, trace: &Trace<'_>, engines: [&Engine; 2]) -> Option<(String, Explainer)> {
    let mut explainer = Explainer::default();
    explainer.add(path, trace, engines).ok()?;
    Some((engines[0].identity().to_string(), explainer))
}
