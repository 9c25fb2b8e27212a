//! From the findings on each input to a verdict: the rules about the whole job, then the policy.

use std::collections::HashSet;

use anyhow::Result;
use rocprof_oracle_findings::{Finding, Severity};

use crate::policy::{Baseline, Places, Policy, PolicyFile, PolicyOptions};
use crate::report::Report;
use crate::rules::{NOT_CROSS_CHECKED, REQUIRED};

const VIEWER_OUTPUT: &str = "viewer output";
/// How the ids of the rules of `golden` start.
pub(crate) const GOLDEN_RULES: &[&str] = &["golden/"];
/// How those of `diff` start, between decoders and between outputs.
pub(crate) const DECODER_DIFF_RULES: &[&str] = &["diff/"];
pub(crate) const OUTPUT_DIFF_RULES: &[&str] = &["run-diff/", "catalog/changed"];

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
        let mut findings = unmet(report, policy);
        findings.extend(lone_traces(report));
        for expected in policy.expected() {
            match expected.check_reports(&report.runs, &report.traces) {
                Ok(unmet) => findings.extend(unmet),
                Err(error) => report.error = Some(error.to_string()),
            }
        }
        report.findings.extend(findings);
        if has_only_empty_viewer_files(report) {
            let error = "nothing to check: found statistics or viewer files, but no trace or wave";
            report.error = Some(error.to_owned());
        }
    }
    // One shard cannot tell whether another used a waiver.
    let is_whole = report.is_whole();
    let others = [GOLDEN_RULES, DECODER_DIFF_RULES, OUTPUT_DIFF_RULES].concat();
    report.waived = policy.apply(&mut report.findings, |id| is_whole && !is_among(id, &others));
    report.sort();
    report.settle(policy.is_strict());
}

/// Sets aside the findings of a concluded report that `baseline` knows, and says what has changed.
pub(crate) fn apply_baseline(
    report: &mut Report,
    policy: &Policy,
    baseline: &Baseline,
    places: &Places,
) {
    let current = Baseline::of(&report.findings, places);
    report.waived.extend(baseline.take_known(&current, &mut report.findings, places));
    // One shard cannot tell what the others found.
    if report.is_whole() {
        for mut change in baseline.changes(&current) {
            policy.set_severity(&mut change);
            report.findings.push(change);
        }
    }
    report.sort();
    report.settle(policy.is_strict());
}

/// The report of a comparison with goldens or between releases, whose own rules are `rules`. Of the
/// policy in `file`, the severities and waivers apply; the rest is about `check`.
pub(crate) fn conclude_comparison(
    findings: Vec<Finding>,
    file: &PolicyFile,
    rules: &[&str],
) -> Result<Report> {
    let source = PolicyOptions { file: file.clone(), ..PolicyOptions::default() }.read()?;
    let mut report = Report::new();
    (report.findings, report.policy) = (findings, source.path());
    report.waived = Policy::new(&source)?.apply(&mut report.findings, |id| is_among(id, rules));
    report.settle(false);
    Ok(report)
}

fn is_among(id: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| id.starts_with(prefix))
}

fn has_only_empty_viewer_files(report: &Report) -> bool {
    // A run with no event is a partial run, not nothing, if it has the statistics of its traces.
    let has_statistics = report.viewer.iter().any(|output| output.statistics > 0);
    !report.viewer.is_empty()
        && report.viewer.iter().all(|output| output.waves + output.records == 0)
        && report.runs.iter().all(|run| run.counts.is_empty() && !has_statistics)
        && report.traces.len() + report.catalogs.len() == 0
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
    findings.extend(policy.requires_recording().then(|| unrecorded_traces(report)).flatten());
    findings
}

fn unrecorded_traces(report: &Report) -> Option<Finding> {
    if report.traces.is_empty() {
        return Some(REQUIRED.finding("required: recording, but there is no thread trace"));
    }
    let lone: Vec<_> = report.traces.iter().filter(|trace| !trace.has_recording()).collect();
    let (count, all) = (lone.len() as u64, report.traces.len());
    let message =
        format!("required: recording, but {count} of {all} traces were compared with none");
    let finding = REQUIRED.finding(message).with_count(count);
    (count > 0).then(|| finding.with_examples(lone.iter().map(|trace| trace.path.clone())))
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
