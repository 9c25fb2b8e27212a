//! `check --shard` and `merge`.

use std::fs;

use assert_cmd::assert::Assert;
use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::inputs::{clean_run, run_with_kernel_renamed, trace, trace_with_disagreement};
use crate::support::{Printed, assert_contains, findings, message, oracle};

fn run_in(folder: &TempDir, arguments: &str) -> Assert {
    oracle(arguments.split(' ')).args(["--format", "json"]).current_dir(folder).assert()
}

fn shard(folder: &TempDir, index: u32, count: u32, flags: &str) -> Value {
    run_in(folder, &format!("check data --shard {index}/{count} --report-json {index}.json{flags}"))
        .json()
}

const POLICY: &str = "
    [expect]
    ranks = 7
    [[waiver]]
    rule = 'formats/field'
    scope = 'waived'
    reason = 'used by one shard'
    [[waiver]]
    rule = 'formats/count'
    scope = '*'
    reason = 'used by none'
";

#[test]
fn three_shards_merged_give_the_report_of_one_check() {
    let folder = tempdir().unwrap();
    let data = folder.path().join("data");
    clean_run(&data.join("good"));
    run_with_kernel_renamed(&data.join("bad"), "wrong");
    run_with_kernel_renamed(&data.join("waived"), "wrong");
    trace(&data.join("lone"));
    trace_with_disagreement(&data.join("differs"));
    fs::write(data.join("cut.zip"), "PK").unwrap();
    fs::write(folder.path().join("rocprof-oracle.toml"), POLICY).unwrap();

    let whole = run_in(&folder, "check data").code(1).json();
    for rule in ["expect/ranks", "policy/unused-waiver", "archive/unread", "formats/field"] {
        assert_eq!(findings(&whole, rule).len(), 1, "{rule}");
    }
    for index in 1..=3 {
        assert_eq!(shard(&folder, index, 3, "")["runs"].as_array().unwrap().len(), 1);
    }
    // The reports carry the policy.
    fs::remove_file(folder.path().join("rocprof-oracle.toml")).unwrap();
    assert_eq!(run_in(&folder, "merge 3.json 1.json 2.json").code(1).json(), whole);
}

#[test]
fn a_missing_shard_fails_even_if_it_had_nothing_to_do() {
    let folder = tempdir().unwrap();
    clean_run(&folder.path().join("data"));
    for index in 1..=2 {
        assert_eq!(shard(&folder, index, 2, "")["verdict"], "pass");
    }
    run_in(&folder, "merge 1.json 2.json").code(0);

    let missing = |arguments| {
        message(&run_in(&folder, arguments).code(1).json(), "merge/missing-shard").to_owned()
    };
    assert_contains(&missing("merge 1.json"), "shard 2/2");
    assert_contains(&missing("merge 2.json lost.json"), "shard 1/2");
    assert_eq!(shard(&folder, 2, 2, " --decoder missing.so")["verdict"], "error");
    assert_contains(&missing("merge 1.json 2.json"), "shard 2/2");
    run_in(&folder, "merge 2.json").code(2);
}

#[test]
fn reports_that_do_not_belong_together_are_refused() {
    let folder = tempdir().unwrap();
    trace(&folder.path().join("data"));
    let refusal = |arguments| run_in(&folder, arguments).code(2).err();
    shard(&folder, 1, 2, "");
    assert_contains(&refusal("merge 1.json 1.json"), "the same shard");
    assert_contains(&refusal("merge 1.json --report-json 1.json"), "is an input");
    assert_contains(&refusal("merge 1.json data/isa.txt"), "not a JSON report");

    shard(&folder, 2, 3, "");
    assert_contains(&refusal("merge 1.json 2.json"), "different numbers of shards");
    shard(&folder, 2, 2, " --strict");
    assert_contains(&refusal("merge 1.json 2.json"), "different policies");
    trace(&folder.path().join("data/more"));
    shard(&folder, 2, 2, "");
    assert_contains(&refusal("merge 1.json 2.json"), "different inputs");

    fs::write(folder.path().join("2.json"), r#"{"schema": 2}"#).unwrap();
    assert_contains(&refusal("merge 1.json 2.json"), "has schema 2");
    for bad in ["0/2", "3/2", "1/0", "1"] {
        assert_contains(&refusal_of_shard(bad), "K/N");
    }
}

fn refusal_of_shard(shard: &str) -> String {
    oracle(["check", "--shard", shard]).assert().code(2).err()
}
