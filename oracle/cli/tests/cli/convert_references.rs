//! What `convert` writes, as other programs read it and as `check` judges it beside its source.

use std::path::{Path, PathBuf};
use std::process::Command;

use rocprof_oracle_testkit::{corpus, files_under, python, repository, run};
use serde_json::Value;
use tempfile::tempdir;

use crate::convert::{ALL, convert};
use crate::support::{Printed, oracle};

const PASSING_RUNS: &str = "real-matmul real-kernels-json real-kernel-stats real-counter-passes \
    real-pc-sampling made-basic made-awkward made-counters made-counters-only made-ranks \
    made-options made-text-empty made-text-newline made-text-no-rocpd made-basic-converted \
    made-counters-converted made-options-converted";

/// The report on `paths`, which come from the run `name` and must pass. `made-awkward` has invented
/// kernels that break true invariants, in whatever format.
fn passing_report(name: &str, paths: &[impl AsRef<Path>], flags: &[&str]) -> Value {
    let policy = tempfile::NamedTempFile::new().unwrap();
    let mut command = oracle(["check", "--format", "json"]);
    if name.starts_with("made-awkward") {
        let notes = ["no-duration", "kernel-limits", "repeated-times"]
            .map(|rule| format!("'invariant/{rule}' = 'note'\n"));
        std::fs::write(&policy, format!("[severity]\n{}", notes.concat())).unwrap();
        command.arg("--policy").arg(policy.path());
    }
    let report = command.args(flags).args(paths.iter().map(AsRef::as_ref)).assert().json();
    assert_eq!(report["verdict"], "pass", "{name}: {:#}", report["findings"]);
    report
}

fn assert_agrees(name: &str, sources: &[PathBuf], output: &Path) {
    passing_report(name, &[&[output.to_owned()], sources].concat(), &[]);
}

/// The records of `category` in `format`, over all runs of a report.
fn total(report: &Value, category: &str, format: &str) -> u64 {
    let runs = report["runs"].as_array().unwrap().iter();
    runs.filter_map(|run| run["counts"][category][format].as_u64()).sum()
}

fn assert_others_read(name: &str, folder: &Path) {
    let report = passing_report(name, &[folder], &[]);
    let script = repository().join("oracle/cli/tests/cli/read_converted.py");
    let counts: Value = serde_json::from_str(&run(python().arg(script).arg(folder))).unwrap();
    let mut printed = String::new();
    for anchor in files_under(folder, ".otf2") {
        let output =
            Command::new("otf2-print").args(["-Werror", "-A"]).arg(anchor).output().unwrap();
        assert_eq!(
            (output.status.code(), &*String::from_utf8_lossy(&output.stderr)),
            (Some(0), "")
        );
        printed += &String::from_utf8_lossy(&output.stdout);
    }
    for category in
        ["hip_api", "hsa_api", "marker_api", "rocjpeg_api", "kernel_dispatch", "memory_copy"]
    {
        for format in ["json", "perfetto", "rocpd", "csv"] {
            let theirs = counts[format][category].as_u64().unwrap_or(0);
            assert_eq!(theirs, total(&report, category, format), "{category} in {format}");
        }
        let entered = printed.matches(&format!("STRING; \"{category}\"")).count() as u64;
        assert_eq!(entered, total(&report, category, "otf2"), "{category} in otf2");
    }
    for database in files_under(folder, ".db") {
        let checks = "PRAGMA integrity_check; PRAGMA foreign_key_check";
        assert_eq!(run(Command::new("sqlite3").arg(database).arg(checks)), "ok\n");
    }
}

#[test]
#[ignore = "needs otf2-print, sqlite3 and Python with perfetto"]
fn other_programs_read_the_fixtures() {
    assert_others_read("fixtures", &repository().join("fixtures/runs"));
}

#[test]
#[ignore = "needs the reference corpus, otf2-print, sqlite3 and Python with perfetto"]
fn every_passing_run_converts_to_files_that_agree_with_it_and_that_others_read() {
    for name in PASSING_RUNS.split(' ') {
        let (source, output) = ([corpus(&format!("runs/{name}"))], tempdir().unwrap());
        convert(&source, ALL, output.path(), &[]).success();
        assert_agrees(name, &source, output.path());
        assert_others_read(name, output.path());
    }
}

#[test]
#[ignore = "needs the reference corpus"]
fn each_of_rocprofv3s_formats_converts_to_files_that_agree_with_it() {
    for name in
        ["made-basic", "made-awkward", "made-counters", "made-options", "made-ranks", "real-matmul"]
    {
        for ending in [".db", ".csv", ".pftrace", ".otf2"] {
            let sources = files_under(&corpus(&format!("runs/{name}")), ending);
            if !sources.is_empty() {
                let output = tempdir().unwrap();
                convert(&sources, ALL, output.path(), &[]).success();
                assert_agrees(name, &sources, output.path());
            }
        }
    }
}

#[test]
#[ignore = "needs the reference corpus"]
fn the_databases_that_rocpd_convert_gets_wrong_convert_cleanly() {
    for name in ["made-awkward-converted", "made-ranks-converted"] {
        let (sources, output) =
            (files_under(&corpus(&format!("runs/{name}")), ".db"), tempdir().unwrap());
        convert(&sources, ALL, output.path(), &[]).success();
        assert_agrees(name, &sources, output.path());
        passing_report(name, &[output.path()], &["--strict"]);
    }
}
