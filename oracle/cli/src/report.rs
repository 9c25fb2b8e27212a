//! The result of a job: one value, from which every report is rendered.

use std::cmp::Reverse;

use rocprof_oracle_catalog::CatalogReport;
use rocprof_oracle_derived::OutputReport;
use rocprof_oracle_findings::{Finding, Severity};
use rocprof_oracle_runs::RunReport;
use rocprof_oracle_traces::{Change, Identity, TraceReport};
use serde::{Deserialize, Serialize};

use crate::policy::Waived;
use crate::shard::ShardRecord;

/// The version of the JSON form, which `docs/report.schema.json` describes.
pub(crate) const SCHEMA: u32 = 1;

/// How a job ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No finding fails the job.
    Pass,
    /// There is an error, or a warning under `strict`.
    Fail,
    /// The job could not be done, or is not done yet.
    #[default]
    Error,
}

/// The result of a job. Its serialised form is the command's JSON report.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    schema: u32,
    /// The version of the program.
    pub oracle: String,
    /// How the job ended.
    pub verdict: Verdict,
    /// Why the verdict is [`Verdict::Error`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What a job other than a check did, in a line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// Whether warnings fail too.
    pub strict: bool,
    /// The policy file that was applied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<ShardRecord>,
    /// The libraries that were run.
    pub decoders: Vec<Identity>,
    /// What is wrong, the most severe first.
    pub findings: Vec<Finding>,
    /// The disagreements between decoders, grouped over all traces by what explains them.
    #[serde(default)]
    pub causes: Vec<Cause>,
    /// The findings that the policy set aside.
    pub waived: Vec<Waived>,
    /// The runs that were checked.
    pub runs: Vec<RunReport>,
    /// The thread traces and fixtures that were checked.
    pub traces: Vec<TraceReport>,
    /// The viewer folders that were checked.
    pub viewer: Vec<OutputReport>,
    /// The counter catalogs that were checked.
    pub catalogs: Vec<CatalogReport>,
}

/// All disagreements between two decoders that have one explanation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cause {
    /// The decoder whose values come first in the message, such as `rust 0.1.6`.
    pub old: String,
    /// The decoder that differs from it, such as `native 0.1.4`.
    pub new: String,
    /// How it differs.
    #[serde(flatten)]
    pub change: Change,
}

/// Whether one of `findings` is an error, and not only a warning or a note.
pub(crate) fn has_error(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.severity == Severity::Error)
}

impl Report {
    pub(crate) fn new() -> Self {
        Self { schema: SCHEMA, oracle: env!("CARGO_PKG_VERSION").to_owned(), ..Self::default() }
    }

    /// The report of a job that could not be done.
    pub fn of_error(error: impl ToString) -> Self {
        Self { error: Some(error.to_string()), ..Self::new() }
    }

    /// Whether the verdict is [`Verdict::Pass`].
    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Pass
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
        self.sort();
        self.settle(self.strict);
    }

    pub(crate) fn fails_on(&self, finding: &Finding) -> bool {
        finding.severity >= if self.strict { Severity::Warning } else { Severity::Error }
    }
}

impl AsRef<Self> for Report {
    fn as_ref(&self) -> &Self {
        self
    }
}

fn order(finding: &Finding) -> impl Ord {
    let Finding { severity, rule, path, message, examples, .. } = finding;
    (Reverse(severity), rocprof_oracle_runs::rules::stage(rule), rule, path, message, examples)
}
