//! What users stored with a released version still opens, and means the same.

use std::fs;
use std::path::PathBuf;

use assert_cmd::assert::Assert;
use rocprof_oracle_testkit::{files_under, repository};
use serde_json::Value;

use crate::support::{Printed, oracle};

/// The arguments that gave `reports/`.
const CHECK: &str = "check run-fixture trace-fixture inputs/traces inputs/list-avail.txt \
                     --decoder rust --policy policy.toml --expect expectations.toml --format json";

fn stored(name: &str) -> PathBuf {
    repository().join("golden/released/1cef2be").join(name)
}

fn stored_json(name: &str) -> Value {
    serde_json::from_slice(&fs::read(stored(name)).unwrap()).unwrap()
}

fn run(arguments: &str) -> Assert {
    oracle(arguments.split_whitespace()).current_dir(stored("")).assert()
}

/// Fails unless `today` has every key of `released`, with the same value.
#[track_caller]
fn assert_holds_all(today: &Value, released: &Value, place: &str) {
    match released {
        Value::Object(members) => members.iter().for_each(|(key, value)| {
            assert_holds_all(&today[key], value, &format!("{place}.{key}"));
        }),
        Value::Array(items) if today.as_array().map(Vec::len) == Some(items.len()) => {
            for (index, item) in items.iter().enumerate() {
                assert_holds_all(&today[index], item, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(today, released, "{place}"),
    }
}

/// Later rules may find more, and say it in other words.
#[track_caller]
fn assert_finds_all_of_the_stored_report(today: &Value) {
    let released = stored_json("reports/whole.json");
    for list in ["findings", "waived"] {
        let outline = |report: &Value| -> Vec<_> {
            let findings = report[list].as_array().unwrap().iter();
            let keys = ["rule", "severity", "path", "count", "reason"];
            findings.map(|finding| keys.map(|key| finding[key].clone())).collect()
        };
        let (mut found, expected) = (outline(today), outline(&released));
        assert!(!expected.is_empty());
        found.retain(|finding| expected.contains(finding));
        assert_eq!(found.len(), expected.len(), "{found:#?} against {expected:#?}");
    }
    for key in ["verdict", "strict", "policy"] {
        assert_eq!(today[key], released[key], "{key}");
    }
    assert_holds_all(&today["runs"][0]["counts"], &released["runs"][0]["counts"], "counts");
}

#[test]
fn goldens_pass_and_still_notice_a_change() {
    let report = run("golden check inputs --dir goldens --format json").code(0).json();
    assert_eq!(report["snapshots"], 6);

    let changed = tempfile::tempdir().unwrap();
    crate::support::copy_folder(&stored("inputs"), changed.path());
    fs::remove_file(changed.path().join("run/70300_kernel_trace.csv")).unwrap();
    let mut command = oracle(["golden", "check", "--format", "json", "--dir"]);
    let report = command.args([stored("goldens"), changed.path().into()]).assert().code(1).json();
    assert_eq!(report["findings"][0]["rule"], "golden/mismatch");
}

#[test]
fn a_recording_stands_in_for_its_library() {
    let report = run("check inputs/traces/gfx11.att --format json").code(0).json();
    assert_eq!(report["traces"][0]["compared_with"][0], "recording of 0.1.6");
}

#[test]
fn fixtures_a_policy_and_expectations_give_the_same_findings() {
    assert_finds_all_of_the_stored_report(&run(CHECK).code(1).json());
}

#[test]
fn the_reports_of_shards_merge() {
    let merged = run("merge reports/shard-1.json reports/shard-2.json --format json");
    assert_finds_all_of_the_stored_report(&merged.code(1).json());
}

#[test]
fn a_report_is_read_whole() {
    let released = stored_json("reports/whole.json");
    let report: rocprof_oracle::Report = serde_json::from_value(released.clone()).unwrap();
    assert_holds_all(&serde_json::to_value(report).unwrap(), &released, "report");
}

#[test]
fn packet_text_assembles_to_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("trace.att");
    let texts = files_under(&stored("packet-text"), ".sqtt");
    assert_eq!(texts.len(), 5);
    for text in texts {
        oracle(["assemble"]).arg(&text).arg("-o").arg(&trace).assert().code(0);
        assert!(fs::read(&trace).unwrap() == fs::read(text.with_extension("att")).unwrap());
    }
}

#[test]
fn a_catalog_is_read_whole() {
    let today = run("avail catalog.json --format json").code(0).json();
    assert_holds_all(&today, &stored_json("catalog.json"), "catalog");
    run("diff catalog.json inputs/list-avail.txt").code(0);
}
