//! The result of a check: one value, from which every report is rendered.

mod destination;
mod html;
mod junit;
mod markdown;
mod overview;
pub(crate) mod text;
mod timeline;

use std::cmp::Reverse;

use rocprof_oracle_catalog::CatalogReport;
use rocprof_oracle_derived::OutputReport;
use rocprof_oracle_findings::{Finding, Severity};
use rocprof_oracle_runs::RunReport;
use rocprof_oracle_traces::{Identity, TraceReport};
use serde::{Deserialize, Serialize};

use crate::check::ShardRecord;
pub(crate) use destination::ReportArgs;

/// The version of the JSON form, which `docs/report.schema.json` describes.
pub(crate) const SCHEMA: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Pass,
    Fail,
    /// The job could not be done, or is not done yet.
    #[default]
    Error,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Report {
    schema: u32,
    /// The version of the program.
    oracle: String,
    pub(crate) verdict: Verdict,
    /// Why the verdict is `error`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<String>,
    strict: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) policy: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<ShardRecord>,
    /// The libraries that were run.
    pub(crate) decoders: Vec<Identity>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) waived: Vec<Waived>,
    pub(crate) runs: Vec<RunReport>,
    pub(crate) traces: Vec<TraceReport>,
    pub(crate) viewer: Vec<OutputReport>,
    pub(crate) catalogs: Vec<CatalogReport>,
}

/// A finding that does not count, and why.
#[derive(Serialize, Deserialize)]
pub(crate) struct Waived {
    #[serde(flatten)]
    pub(crate) finding: Finding,
    pub(crate) reason: String,
}

impl Report {
    pub(crate) fn new() -> Self {
        Self { schema: SCHEMA, oracle: env!("CARGO_PKG_VERSION").to_owned(), ..Self::default() }
    }

    /// The report of a job that could not be done.
    fn of_error(error: String) -> Self {
        Self { error: Some(error), ..Self::new() }
    }

    /// Whether it covers every input, and not one shard of them.
    pub(crate) fn is_whole(&self) -> bool {
        self.shard.is_none()
    }

    /// Takes in the results of `part`. Its waived findings are to be judged again.
    pub(crate) fn absorb(&mut self, part: Self) {
        self.error = self.error.take().or(part.error);
        self.findings.extend(part.findings);
        self.findings.extend(part.waived.into_iter().map(|waived| waived.finding));
        self.runs.extend(part.runs);
        self.traces.extend(part.traces);
        self.viewer.extend(part.viewer);
        self.catalogs.extend(part.catalogs);
    }

    /// Orders everything by path, whichever thread or shard was first. What several parts say
    /// about something that they share, such as a library, is kept once.
    pub(crate) fn sort(&mut self) {
        self.findings.sort_by(|a, b| order(a).cmp(&order(b)));
        self.findings.dedup();
        self.runs.sort_by(|a, b| a.path.cmp(&b.path));
        self.traces.sort_by(|a, b| a.path.cmp(&b.path));
        self.viewer.sort_by(|a, b| a.path.cmp(&b.path));
        self.catalogs.sort_by(|a, b| a.path.cmp(&b.path));
    }

    /// Gives the verdict, once the findings are final.
    pub(crate) fn settle(&mut self, strict: bool) {
        self.sort();
        self.waived.sort_by(|a, b| order(&a.finding).cmp(&order(&b.finding)));
        self.strict = strict;
        self.verdict = match self.error {
            Some(_) => Verdict::Error,
            None if self.findings.iter().any(|finding| self.fails_on(finding)) => Verdict::Fail,
            None => Verdict::Pass,
        };
    }

    /// Adds an error that no policy can waive to a settled report.
    pub(crate) fn fail(&mut self, finding: Finding) {
        self.findings.push(finding);
        self.settle(self.strict);
    }

    fn fails_on(&self, finding: &Finding) -> bool {
        finding.severity >= if self.strict { Severity::Warning } else { Severity::Error }
    }
}

impl AsMut<[Finding]> for Report {
    fn as_mut(&mut self) -> &mut [Finding] {
        &mut self.findings
    }
}

fn order(finding: &Finding) -> impl Ord {
    let Finding { severity, rule, path, message, examples, .. } = finding;
    (Reverse(severity), rule, path, message, examples)
}

/// Whether `finding` is about this run or one of its files.
fn is_about(run: &RunReport, finding: &Finding) -> bool {
    // The run lists an OTF2 archive by its anchor alone.
    let is_of_archive = |file: &String, path: &str| {
        let rest = file.strip_suffix(".otf2").and_then(|stem| path.strip_prefix(stem));
        rest.is_some_and(|rest| rest == ".def" || rest.starts_with('/'))
    };
    finding.path.as_deref().is_some_and(|path| {
        path == run.path || run.files.iter().any(|file| file == path || is_of_archive(file, path))
    })
}
