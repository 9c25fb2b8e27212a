//! The report as JUnit XML: one test case for each input, and one for the job as a whole.

use std::collections::BTreeMap;
use std::path::Path;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::Finding;

use super::escape::{escape, escape_lines};
use super::inputs::{Kind, findings_by_input};
use super::overview::{self, Limits};
use crate::report::Report;

const WHOLE_JOB: &str = "rocprof-oracle check";

pub(super) fn render(report: &Report) -> String {
    let mut suites = BTreeMap::new();
    for ((kind, path), findings) in findings_by_input(report) {
        let (suite, name) = (suite_name(kind), if kind == Kind::Job { WHOLE_JOB } else { path });
        let error = report.error.as_deref().filter(|_| kind == Kind::Job);
        let mut case = TestCase::new(&*escape(name), status(report, path, &findings, error));
        case.set_classname(format!("rocprof-oracle.{suite}"));
        let others = findings.iter().filter(|finding| !report.fails_on(finding));
        let output: String = others.map(|finding| describe(finding, path)).collect();
        if !output.is_empty() {
            case.set_system_out(output);
        }
        suites.entry(suite).or_insert_with(|| TestSuite::new(suite)).add_test_case(case);
    }
    if let Some(job) = suites.get_mut(suite_name(Kind::Job)) {
        job.set_system_out(summary(report));
    }
    let mut junit = quick_junit::Report::new("rocprof-oracle");
    junit.add_test_suites(suites.into_values());
    junit.to_string().expect("XML can be written to a string")
}

fn suite_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Run => "runs",
        Kind::Trace => "traces",
        Kind::Viewer => "viewer",
        Kind::Catalog => "catalogs",
        Kind::Other => "other",
        Kind::Job => "job",
    }
}

fn status(
    report: &Report,
    path: &str,
    findings: &[&Finding],
    error: Option<&str>,
) -> TestCaseStatus {
    let failing: Vec<_> = findings.iter().filter(|finding| report.fails_on(finding)).collect();
    let (kind, name, message) = match (error, failing.first()) {
        (Some(error), _) => (NonSuccessKind::Error, "error", error),
        (None, Some(first)) => (NonSuccessKind::Failure, &*first.rule, overview::message(first)),
        (None, None) => return TestCaseStatus::success(),
    };
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(&*escape(name)).set_message(&*escape(message));
    status
        .set_description(failing.iter().map(|finding| describe(finding, path)).collect::<String>());
    status
}

/// The test case is named `input`, so only one of its files needs naming.
fn describe(finding: &Finding, input: &str) -> String {
    let Finding { severity, rule, path, .. } = finding;
    let file = path.as_deref().filter(|&path| path != input).map(|path| file_name(Path::new(path)));
    let file = file.map(|name| format!("{name}: ")).unwrap_or_default();
    let message = overview::message(finding);
    let evidence = overview::evidence(finding, Limits::SHORT);
    let evidence: String = evidence.map(|line| format!("  {line}\n")).collect();
    escape_lines(&format!("{severity}[{rule}] {file}{message}\n{evidence}")).into_owned()
}

fn summary(report: &Report) -> String {
    let waived =
        report.waived.iter().map(|it| format!("waived: {}: {}", it.finding.rule, it.reason));
    let causes = report.causes.iter().map(|it| format!("cause: {}", it.change.message));
    let lines = overview::decoder_lines(report)
        .chain(causes)
        .chain(waived)
        .chain([overview::tally(report)]);
    lines.map(|line| format!("{}\n", escape(&line))).collect()
}
