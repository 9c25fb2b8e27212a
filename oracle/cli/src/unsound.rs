//! Runs that are not fit to be compared with a golden or with each other.

use anyhow::Result;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_runs::{Job, Options, rules as run_rules};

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
