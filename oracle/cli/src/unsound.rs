//! Runs that are not fit to be compared with a golden or with each other.

use anyhow::Result;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_runs::{Job, Options, rules as run_rules};

/// The findings that a run of `job` is empty, or that one of its files cannot be read.
pub(crate) fn unsound_runs(job: &Job, is_beside_traces: bool) -> Result<Vec<Finding>> {
    use run_rules::{CORRUPT, EMPTY_FILE, EMPTY_RUN, FOREIGN, TRUNCATED, UNREADABLE};
    let fatal =
        [EMPTY_RUN, UNREADABLE, EMPTY_FILE, TRUNCATED, CORRUPT, FOREIGN].map(|rule| rule.id);
    let mut options = Options::default();
    options.may_be_empty = is_beside_traces;
    let mut findings = Vec::new();
    for run in &job.runs {
        findings.extend(rocprof_oracle_runs::check(run, &options)?.findings);
    }
    findings.retain(|finding| fatal.contains(&finding.rule.as_str()));
    Ok(findings)
}
