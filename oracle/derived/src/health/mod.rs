//! Ways in which a capture is bad although every decoder agrees on it.
//!
//! An [`Observer`] watches a decode that is made anyway. Of the file itself, a sound trace has only
//! its start and a few samples read again.

mod buffer;
mod bytes;
mod observer;
mod stitching;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::{Examples, Finding, Rule};
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::{TraceName, group_captures};

pub use observer::Observer;

/// What the rules need to know of one trace.
#[derive(Clone, Debug)]
pub struct TraceHealth {
    path: PathBuf,
    profile: Profile,
    counts: observer::RecordCounts,
    bytes: bytes::ByteFacts,
    stitching: stitching::Diagnosis,
    invariants: Vec<Finding>,
}

/// Applies the rules to each capture among `traces`.
pub fn check(traces: &[TraceHealth]) -> Vec<Finding> {
    let by_path: BTreeMap<&Path, _> = traces.iter().map(|trace| (&*trace.path, trace)).collect();
    let mut findings = Vec::new();
    for capture in group_captures(traces.iter().map(|trace| trace.path.clone())) {
        let traces: Vec<_> = capture.traces.iter().map(|path| by_path[path.as_path()]).collect();
        findings.extend(buffer::check(&traces));
        findings.extend(stitching::check(&traces));
        findings.extend(traces.iter().flat_map(|trace| trace.invariants.iter().cloned()));
    }
    findings
}

impl TraceHealth {
    /// Whether the file's name makes it one of several shader engines. Other files that share a
    /// folder may have nothing to do with each other.
    fn is_engine(&self) -> bool {
        TraceName::of(&self.path).shader_engine.is_some()
    }
}

/// One finding for all `traces` of which `describe` has something to say. The message names
/// the first trace.
fn finding_for_traces(
    traces: &[&TraceHealth],
    rule: &Rule,
    what: &str,
    describe: impl Fn(&TraceHealth) -> Option<String>,
) -> Option<Finding> {
    let affected: Vec<_> = traces.iter().filter_map(|t| Some((&t.path, describe(t)?))).collect();
    let lines = affected.iter().map(|(path, words)| format!("{} {words}", file_name(path)));
    Some(lines.collect::<Examples>().finding_with_first(rule, what)?.in_file(affected[0].0))
}
