//! The main job: from what was discovered to a verdict.
//!
//! The inputs are cut into pieces of [`Work`] that can be checked apart, on any thread or machine.
//! [`conclude`] then applies the rules that need all of them.

mod pool;
mod shard;
mod task;
mod work;

use std::collections::HashSet;

use anyhow::Result;
use rocprof_oracle_findings::{Finding, Severity};
use rocprof_oracle_traces::{Checker, Engine};

use crate::discovery::Inputs;
use crate::policy::Policy;
use crate::relabel::{check_flags, relabel};
use crate::report::Report;
use crate::rules::{NOT_CROSS_CHECKED, NOTHING_FOUND, REQUIRED};
pub(crate) use pool::Resources;
pub(crate) use shard::{Shard, ShardRecord};
use work::Work;
pub(crate) use work::find_work;

const VIEWER_OUTPUT: &str = "viewer output";

/// Checks `work`, and gives findings that no policy has judged yet.
pub(crate) fn run(
    work: &[Work],
    inputs: &Inputs,
    checker: &Checker,
    policy: &Policy,
    resources: Resources,
) -> Result<Report> {
    let mut report = task::perform(work, checker, policy, resources);
    report.findings.extend(inputs.findings.iter().cloned());
    report.findings.extend(inputs.barren.iter().map(|path| {
        NOTHING_FOUND.finding("is not, and does not hold, output of a ROCm profiler").in_file(path)
    }));
    report.findings.extend(checker.libraries.iter().flat_map(Engine::findings));
    relabel(report, inputs, &check_flags(&checker.libraries, checker.profile, &checker.isa))
}

/// Applies the rules about the whole job, unless `report` is of one shard, and then the policy.
pub(crate) fn conclude(report: &mut Report, policy: &Policy) {
    report.sort();
    let viewed: HashSet<_> = report.viewer.iter().flat_map(|output| &output.traces).collect();
    for trace in report.traces.iter_mut().filter(|trace| viewed.contains(&trace.path)) {
        if !trace.compared_with.iter().any(|other| other == VIEWER_OUTPUT) {
            trace.compared_with.push(VIEWER_OUTPUT.to_owned());
        }
    }
    if report.is_whole() {
        let expected = policy.expectations().iter().flat_map(|it| it.check(&report.runs));
        let findings: Vec<_> =
            expected.chain(unmet(report, policy)).chain(lone_traces(report)).collect();
        report.findings.extend(findings);
        if has_only_empty_viewer_files(report) {
            let error = "nothing to check: found statistics or viewer files, but no trace or wave";
            report.error = Some(error.to_owned());
        }
    }
    policy.judge(report);
}

fn has_only_empty_viewer_files(report: &Report) -> bool {
    !report.viewer.is_empty()
        && report.viewer.iter().all(|output| output.waves + output.records == 0)
        && report.runs.len() + report.traces.len() + report.catalogs.len() == 0
        && report.findings.iter().all(|finding| finding.severity < Severity::Error)
}

/// Requirements that no input was there to meet.
fn unmet(report: &Report, policy: &Policy) -> Vec<Finding> {
    let mut findings = Vec::new();
    let formats: Vec<_> = policy.required_formats().iter().map(|format| format.as_str()).collect();
    if !formats.is_empty() && report.runs.is_empty() {
        findings.push(
            REQUIRED.finding(format!("required: {}, but there is no run", formats.join(", "))),
        );
    }
    if policy.requires_native() && !report.traces.iter().any(|trace| trace.has_live_native()) {
        let why = match (report.traces.is_empty(), report.decoders.is_empty()) {
            (true, _) => "there is no thread trace",
            (false, true) => "no decoder library was given or found",
            (false, false) => "no trace was compared with one of AMD's libraries",
        };
        findings.push(REQUIRED.finding(format!("required: native, but {why}")));
    }
    findings
}

fn lone_traces(report: &Report) -> Option<Finding> {
    let lone: Vec<_> = report.traces.iter().filter(|it| it.compared_with.is_empty()).collect();
    let message = format!(
        "{} of {} traces were not cross-checked: no second decoder or recording gave records",
        lone.len(),
        report.traces.len()
    );
    let finding = NOT_CROSS_CHECKED.finding(message).with_count(lone.len() as u64);
    (!lone.is_empty()).then(|| finding.with_examples(lone.iter().map(|trace| trace.path.clone())))
}
