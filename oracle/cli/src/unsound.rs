//! Runs that are not fit to be compared with a golden or with each other.

use std::path::PathBuf;

use anyhow::Result;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::{Occurrence, Stamp};
use rocprof_oracle_runs::{Job, Options, rules as run_rules};

/// Tells whether files are written to during a job that reads them more than once.
pub(crate) struct InputWatch(Vec<Stamp>);

impl InputWatch {
    pub(crate) fn start<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        Self(files.into_iter().map(|file| Stamp::of(file)).collect())
    }

    fn changes(&self) -> impl Iterator<Item = Occurrence> {
        self.0.iter().filter_map(|stamp| stamp.check().err())
    }

    /// Fails if a file has changed.
    pub(crate) fn check(&self) -> Result<()> {
        self.changes().next().map_or(Ok(()), |change| anyhow::bail!("{change}"))
    }

    /// A finding for each file that has changed, and only otherwise `findings`, which it may have caused.
    pub(crate) fn changes_or(&self, findings: Vec<Finding>) -> Vec<Finding> {
        let finding = |it: Occurrence| run_rules::CHANGED.finding(it.to_string()).in_file(&it.file);
        let changes: Vec<_> = self.changes().map(finding).collect();
        if changes.is_empty() { findings } else { changes }
    }
}

/// The findings that a run of `job` is empty, or that one of its files cannot be read.
pub(crate) fn unsound_runs(
    job: &Job,
    is_beside_traces: bool,
    options: &Options,
) -> Result<Vec<Finding>> {
    use run_rules::{CORRUPT, EMPTY_FILE, EMPTY_RUN, FOREIGN, PARTIAL_RUN, TRUNCATED, UNREADABLE};
    let fatal =
        [EMPTY_RUN, UNREADABLE, EMPTY_FILE, TRUNCATED, CORRUPT, FOREIGN].map(|rule| rule.id);
    let mut options = options.clone();
    options.may_be_empty = is_beside_traces;
    let (mut findings, mut has_records) = (Vec::new(), false);
    for run in &job.runs {
        let checked = rocprof_oracle_runs::check(run, &options)?;
        has_records |= !checked.report.counts.is_empty();
        findings.extend(checked.findings);
    }
    // Only records are compared, so a job of partial runs alone would pass on nothing.
    for finding in findings.iter_mut().filter(|it| !has_records && it.rule == PARTIAL_RUN.id) {
        (finding.rule, finding.severity) = (EMPTY_RUN.id.to_owned(), EMPTY_RUN.severity);
    }
    findings.retain(|finding| fatal.contains(&finding.rule.as_str()));
    Ok(findings)
}
