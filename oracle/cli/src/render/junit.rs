//! The report as JUnit XML: one test case for each input, and one for the job as a whole.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use rocprof_oracle_findings::Finding;

use super::escape::{escape, escape_lines};
use super::overview;
use crate::report::{Report, is_about};

const WHOLE_JOB: (&str, &str) = ("job", "rocprof-oracle check");

pub(super) fn render(report: &Report) -> String {
    let mut suites = BTreeMap::new();
    for ((suite, name), findings) in cases(report) {
        let error = report.error.as_deref().filter(|_| (suite, name) == WHOLE_JOB);
        let mut case = TestCase::new(&*escape(name), status(report, &findings, error));
        case.set_classname(format!("rocprof-oracle.{suite}"));
        let others = findings.iter().filter(|finding| !report.fails_on(finding));
        let output: String = others.map(|finding| describe(finding)).collect();
        if !output.is_empty() {
            case.set_system_out(output);
        }
        suites.entry(suite).or_insert_with(|| TestSuite::new(suite)).add_test_case(case);
    }
    if let Some(job) = suites.get_mut(WHOLE_JOB.0) {
        job.set_system_out(summary(report));
    }
    let mut junit = quick_junit::Report::new("rocprof-oracle");
    junit.add_test_suites(suites.into_values());
    junit.to_string().expect("XML can be written to a string")
}

/// The findings of each test case, by suite and name.
fn cases(report: &Report) -> BTreeMap<(&str, &str), Vec<&Finding>> {
    let inputs: BTreeMap<&str, &str> = (report.runs.iter().map(|it| (&*it.path, "runs")))
        .chain(report.traces.iter().map(|it| (&*it.path, "traces")))
        .chain(report.viewer.iter().map(|it| (&*it.path, "viewer")))
        .chain(report.catalogs.iter().map(|it| (&*it.path, "catalogs")))
        .collect();
    let names = inputs.iter().map(|(&path, &suite)| (suite, path)).chain([WHOLE_JOB]);
    let mut cases: BTreeMap<_, _> = names.map(|case| (case, Vec::new())).collect();
    for finding in &report.findings {
        let run = report.runs.iter().find(|run| is_about(run, finding));
        let case = match run.map(|run| &*run.path).or(finding.path.as_deref()) {
            Some(path) => (inputs.get(path).copied().unwrap_or("other"), path),
            None => WHOLE_JOB,
        };
        cases.entry(case).or_default().push(finding);
    }
    cases
}

fn status(report: &Report, findings: &[&Finding], error: Option<&str>) -> TestCaseStatus {
    let failing: Vec<_> = findings.iter().filter(|finding| report.fails_on(finding)).collect();
    let (kind, name, message) = match (error, failing.first()) {
        (Some(error), _) => (NonSuccessKind::Error, "error", error),
        (None, Some(first)) => (NonSuccessKind::Failure, &*first.rule, &*first.message),
        (None, None) => return TestCaseStatus::success(),
    };
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(&*escape(name)).set_message(&*escape(message));
    status.set_description(failing.iter().map(|finding| describe(finding)).collect::<String>());
    status
}

fn describe(finding: &Finding) -> String {
    let Finding { severity, rule, message, .. } = finding;
    let path = finding.path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default();
    let evidence: String = overview::evidence(finding).map(|line| format!("  {line}\n")).collect();
    escape_lines(&format!("{severity}[{rule}] {path}{message}\n{evidence}")).into_owned()
}

fn summary(report: &Report) -> String {
    let waived =
        report.waived.iter().map(|it| format!("waived: {}: {}", it.finding.rule, it.reason));
    let lines = overview::decoder_lines(report).chain(waived).chain([overview::tally(report)]);
    lines.map(|line| format!("{}\n", escape(&line))).collect()
}
