//! The files of rocprofiler-systems, which are in two of rocprofv3's formats but follow rules of
//! their own.

use rocprof_oracle_findings::Finding;
use rocprof_oracle_runs::{Run, rules};

use crate::rules::OTHER_TOOL;

/// Drops the findings that assume rocprofv3's categories and annotations, and says so.
pub(super) fn keep_findings_on_one_file(run: &Run, findings: &mut Vec<Finding>) {
    let is_database =
        run.files().iter().any(|file| rocprof_oracle_files::file_name(file).contains(".db"));
    let of_annotations = [rules::INCONSISTENT.id, rules::BAD_VALUE.id];
    findings.retain(|Finding { rule, .. }| match rule.as_str() {
        rule if of_annotations.contains(&rule) => is_database,
        rule => {
            rule.starts_with("file/") || [rules::EMPTY_RUN.id, rules::REQUIRED.id].contains(&rule)
        }
    });
    let message = "output of rocprofiler-systems, which gets only the rules for one file";
    findings.push(OTHER_TOOL.finding(message).in_file(run.files()[0]));
}
