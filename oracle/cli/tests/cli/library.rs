//! The jobs, as another program calls them.

use std::path::PathBuf;

use rocprof_oracle::{Check, DecoderDiff, Goldens, OutputDiff, Requirement, render};
use rocprof_oracle_testkit::{native_library, repository};

use crate::support::{PROGRAM, Printed, oracle};

fn run_and_trace() -> [PathBuf; 2] {
    ["runs/basic", "traces/gfx9-loop.sqtt"].map(|name| repository().join("fixtures").join(name))
}

#[test]
fn a_check_gives_the_report_of_the_command() {
    let check = Check::new(run_and_trace()).decoder("rust");
    let report = check.clone().run().unwrap();
    assert!(report.passed());
    let mut command = oracle(["check", "--format", "json"]);
    assert_eq!(render::json(&report), command.args(run_and_trace()).assert().code(0).out());

    let report = check.require([Requirement::Native]).run().unwrap();
    assert!(!report.passed());
    assert_eq!(report.findings[0].rule, "check/required");
}

#[test]
#[ignore = "needs AMD's libraries"]
fn live_native_library_runs_in_the_command_that_is_named() {
    let library = native_library("0.1.6");
    let report = Check::new(run_and_trace()).decoder(&library).worker(PROGRAM).run().unwrap();
    assert_eq!(report.traces[0].compared_with, ["native 0.1.6"]);
    let mut command = oracle(["check", "--format", "json", "--decoder"]);
    let printed = command.arg(library).args(run_and_trace()).assert().code(0).out();
    assert_eq!(render::json(&report), printed);
}

#[test]
fn nothing_to_check_is_an_error() {
    let empty = tempfile::tempdir().unwrap();
    let error = |check: Check| check.run().unwrap_err().to_string();
    assert!(error(Check::new([empty.path()])).starts_with("nothing recognised"));
    assert!(error(Check::new(Vec::<PathBuf>::new())).starts_with("nothing to check"));
}

#[test]
fn goldens_and_diffs_are_callable() {
    let ([run, trace], folder) = (run_and_trace(), tempfile::tempdir().unwrap());
    let goldens = Goldens::new(&run, folder.path());
    assert_eq!(goldens.check().unwrap().report.findings[0].rule, "golden/missing");
    assert_eq!(goldens.update().unwrap().changes.len(), 1);
    assert!(goldens.check().unwrap().report.passed());

    assert!(OutputDiff::new(&run, &run).run().unwrap().report.passed());
    let other = OutputDiff::new(&run, run.with_file_name("awkward")).run().unwrap();
    assert!(render::html(&other).contains("run-diff/"));

    let same = DecoderDiff::new(["rust", "rust@0.1.6"], [trace]).run().unwrap();
    assert!(same.changes.is_empty() && same.compared.waves > 0);
}
