//! The disagreements of `check`, grouped by cause.

use std::fs;

use rocprof_oracle_testkit::{corpus, native_library};
use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::inputs::{trace, trace_with_disagreement};
use crate::support::{Printed, assert_contains, check, findings, oracle};

fn captures(names: &[&str]) -> TempDir {
    let folder = tempdir().unwrap();
    names.iter().for_each(|name| trace_with_disagreement(&folder.path().join(name)));
    folder
}

#[test]
fn one_fault_in_three_traces_is_three_findings_and_one_cause() {
    let folder = captures(&["a", "b", "c"]);
    trace(&folder.path().join("alone"));
    let report = check(folder.path(), &[], 1);
    assert_eq!(findings(&report, "decoder/disagreement").len(), 3);
    let [cause] = &report["causes"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!([&cause["old"], &cause["new"]], ["rust 0.1.6", "recording of 0.1.6"]);
    assert_eq!([&cause["count"], &cause["traces"]], [3, 3]);
    assert_contains(cause["example"]["trace"].as_str().unwrap(), "/a/one.att");
    let message = cause["message"].as_str().unwrap();
    assert_contains(message, "3 instructions: stall is 3 higher");
    assert_contains(&oracle(["check"]).arg(folder.path()).assert().code(1).out(), message);
}

#[test]
fn a_waived_disagreement_has_no_cause_and_neither_has_agreement() {
    let folder = captures(&["known", "news"]);
    let policy = folder.path().join("policy.toml");
    let waiver = "[[waiver]]\nrule = 'decoder/disagreement'\nscope = 'known'\nreason = 'reported'";
    fs::write(&policy, waiver).unwrap();
    let report = check(folder.path(), &["--policy", policy.to_str().unwrap()], 1);
    assert_eq!(report["causes"][0]["traces"], 1);
    assert_contains(report["causes"][0]["example"]["trace"].as_str().unwrap(), "/news/");

    let built_in = oracle(["check", "--format", "json"]).assert().code(0).json();
    assert_eq!(built_in["causes"], json!([]));
}

#[test]
#[ignore = "needs the reference corpus and AMD's libraries"]
fn live_native_an_old_library_under_a_newer_profile_has_a_few_causes() {
    let library = native_library("0.1.4");
    let flags = ["--decoder", library.to_str().unwrap(), "--profile", "0.1.6"];
    let report = check(corpus("traces/gfx1100-sync"), &flags, 1);
    let causes = report["causes"].as_array().unwrap();
    assert!(2 * causes.len() < findings(&report, "decoder/disagreement").len(), "{causes:#?}");
    assert_contains(causes[0]["message"].as_str().unwrap(), "after a TIME packet is 4 higher");
}
