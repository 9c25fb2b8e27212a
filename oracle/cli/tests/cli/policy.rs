//! `rocprof-oracle.toml`, and the expectations file.

use std::fs;

use assert_cmd::assert::Assert;
use rocprof_oracle_testkit::repository;
use tempfile::{TempDir, tempdir};

use crate::inputs::{clean_run, conversion_without_its_tail, run_with_kernel_renamed};
use crate::support::{Printed, assert_contains, copy_folder, findings, message, oracle};

/// A folder whose `data/good` passes and whose `data/bad` does not.
fn project() -> TempDir {
    let folder = tempdir().unwrap();
    clean_run(&folder.path().join("data/good"));
    run_with_kernel_renamed(&folder.path().join("data/bad"), "wrong");
    folder
}

fn check_under(policy: &str, folder: &TempDir, arguments: &[&str]) -> Assert {
    fs::write(folder.path().join("rocprof-oracle.toml"), policy).unwrap();
    oracle(["check", "--format", "json"]).args(arguments).current_dir(folder).assert()
}

fn waiver(scope: &str, more: &str) -> String {
    format!("[[waiver]]\nrule = 'formats/field'\nscope = '{scope}'\nreason = 'ticket 7'\n{more}\n")
}

#[test]
fn a_waiver_sets_a_finding_aside_with_its_reason() {
    let folder = project();
    let policy = waiver("bad", "expires = 2999-01-01\nmessage = 'name'");
    let report = check_under(&policy, &folder, &["data", "--strict"]).code(0).json();
    assert_eq!(report["waived"][0]["rule"], "formats/field");
    assert_eq!(report["waived"][0]["reason"], "ticket 7");
    assert_eq!(report["policy"], "rocprof-oracle.toml");
    check_under(&policy, &folder, &["data", "--no-policy"]).code(1);
}

#[test]
fn a_waiver_holds_only_in_its_scope_and_is_reported_when_unused() {
    let folder = project();
    for policy in [waiver("good", ""), waiver("*", "message = 'something else'")] {
        let report = check_under(&policy, &folder, &["data"]).code(1).json();
        assert_contains(message(&report, "policy/unused-waiver"), "ticket 7");
    }
    check_under(&waiver("*", ""), &folder, &["data/good"]).code(0);
    check_under(&format!("strict = true\n{}", waiver("*", "")), &folder, &["data/good"]).code(1);
}

#[test]
fn an_expired_waiver_no_longer_applies() {
    let report =
        check_under(&waiver("*", "expires = '2020-02-29'"), &project(), &["data"]).code(1).json();
    assert_contains(message(&report, "policy/expired-waiver"), "2020-02-29");
    message(&report, "formats/field");
}

#[test]
fn severities_can_be_changed() {
    let (folder, policy) = (project(), "[severity]\n'formats/field' = 'warning'");
    let report = check_under(policy, &folder, &["data"]).code(0).json();
    assert_eq!(findings(&report, "formats/field")[0]["severity"], "warning");
    check_under(policy, &folder, &["data", "--strict"]).code(1);
}

#[test]
fn a_time_window_is_stated_by_its_flag_its_key_or_a_policy_for_its_rule() {
    let folder = tempdir().unwrap();
    conversion_without_its_tail(&folder.path().join("data"));
    message(&check_under("", &folder, &["data"]).code(1).json(), "formats/time-window");
    check_under("", &folder, &["data", "--time-window", "--strict"]).code(0);
    check_under("time_window = true\nstrict = true", &folder, &["data"]).code(0);
    check_under("[severity]\n'formats/time-window' = 'warning'", &folder, &["data"]).code(0);
    let waiver = waiver("*", "message = 'cover only'").replace("field", "time-window");
    check_under(&waiver, &folder, &["data", "--strict"]).code(0);
}

#[test]
fn requirements_and_expectations_come_from_the_policy_or_their_own_file() {
    let folder = project();
    let good =
        |policy, flags: &[&str]| check_under(policy, &folder, &[&["data/good"], flags].concat());
    good("\u{feff}version = 1\r\nrequire = ['json']\r\n[expect]\r\nranks = 1\r\n", &[]).code(0);
    message(&good("require = ['native']", &[]).code(1).json(), "check/required");
    message(&good("[expect]\nranks = 2", &[]).code(1).json(), "expect/ranks");

    fs::write(folder.path().join("expected.toml"), "[counts]\nkernel_dispatch = 9999").unwrap();
    message(&good("", &["--expect", "expected.toml"]).code(1).json(), "expect/count");
    fs::write(folder.path().join("typo.toml"), "ranks = 1\nrank = 8").unwrap();
    let refusal = good("", &["--expect", "typo.toml"]).code(2).err();
    assert!(["typo.toml", "line 2"].iter().all(|part| refusal.contains(part)), "{refusal}");
}

#[test]
fn a_mistake_is_refused_with_its_line_and_a_suggestion() {
    let folder = project();
    for (policy, parts) in [
        ("\nstirct = true", ["line 2", "did you mean `strict`?"]),
        ("[[waivers]]", ["line 1", "did you mean `waiver`?"]),
        ("require = ['perfeto']", ["perfeto", "did you mean `perfetto`?"]),
        ("[expect]\nrank = 1", ["line 2", "did you mean `ranks`?"]),
        (
            "[severity]\n'formats/cuont' = 'note'",
            ["rocprof-oracle.toml", "did you mean `formats/count`?"],
        ),
        ("[severity]\n'formats/count' = 'warn'", ["line 2", "did you mean `warning`?"]),
        (&waiver("*", "").replace("formats/field", "upstrem/*"), ["line 2", "no rule `upstrem/*`"]),
        ("[expect.counts]\nkernal_dispatch = 0", ["not a known category", "`kernel_dispatch`?"]),
        ("[expect.query]\nsql = 'SELECT 1'", ["line 1", "double brackets"]),
        ("[expect.traces]\nwave = 1", ["line 2", "did you mean `waves`?"]),
        (
            "[[expect.query]]\nsql = 'SELECT nme FROM kernels'\nrows = 0",
            [".toml", "no such column"],
        ),
        (&waiver("*", "expiry = 2030-01-01"), ["line 5", "did you mean `expires`?"]),
        (&waiver("*", "expires = '01/02/2030'"), ["line 5", "not a date"]),
        (&waiver("*", "").replace("ticket 7", " "), ["line 4", "reason"]),
        ("version = 2\nnew_key = 1", ["version 2", "reads version 1"]),
    ] {
        let refusal = check_under(policy, &folder, &["data/good"]).code(2).err();
        parts.iter().for_each(|part| assert_contains(&refusal, part));
    }
}

#[test]
fn a_file_that_expects_nothing_is_refused() {
    let folder = project();
    for text in ["", "# to do\nversion = 1\n[counts]\n"] {
        fs::write(folder.path().join("expected.toml"), text).unwrap();
        let refusal =
            check_under("", &folder, &["data/good", "--expect", "expected.toml"]).code(2).err();
        assert_contains(&refusal, "expected.toml expects nothing");
    }
    check_under("require = ['pftrace']\n[expect]", &folder, &["data/good", "--require", "pftrace"])
        .code(0);
}

#[test]
fn a_waiver_covers_no_more_than_its_count() {
    let folder = project();
    let policy = |calls| {
        let waiver = waiver("*", "max_count = 1").replace("formats/field", "expect/count");
        format!("expect.operations.absent = {calls}\n{waiver}")
    };
    check_under(&policy(1), &folder, &["data/good", "--strict"]).code(0);
    let report = check_under(&policy(10), &folder, &["data/good"]).code(1).json();
    assert_contains(
        message(&report, "policy/exceeded-waiver"),
        "at most 1, and the finding has 10",
    );
    assert!(findings(&report, "policy/unused-waiver").is_empty());
}

#[test]
fn a_pattern_stands_for_several_rules() {
    let folder = project();
    let waiving = |rules| waiver("*", "").replace("formats/field", rules);
    check_under(&waiving("formats/*"), &folder, &["data", "--strict"]).code(0);
    message(
        &check_under(&waiving("upstream/*"), &folder, &["data"]).code(1).json(),
        "formats/field",
    );

    let severities = "[severity]\n'*' = 'error'\n'formats/*' = 'note'\n";
    let severity = |policy: &str| {
        let report = check_under(policy, &folder, &["data/bad"]).json();
        findings(&report, "formats/field")[0]["severity"].clone()
    };
    assert_eq!(severity(severities), "note");
    assert_eq!(severity(&format!("{severities}'formats/field' = 'warning'")), "warning");
}

#[test]
fn a_query_sees_the_whole_job_from_any_number_of_shards() {
    let folder = project();
    fs::remove_dir_all(folder.path().join("data/bad")).unwrap();
    copy_folder(&repository().join("fixtures/runs/awkward"), &folder.path().join("data/other"));
    let policy = "[[expect.query]]\nsql = 'SELECT count(*) FROM processes'\nvalue = 3";
    for shard in ["1", "2"] {
        check_under(
            policy,
            &folder,
            &["data", "--shard", &format!("{shard}/2"), "--report-json", shard],
        );
    }
    let report = oracle(["merge", "1", "2", "--format", "json"])
        .current_dir(&folder)
        .assert()
        .code(1)
        .json();
    assert_eq!(findings(&report, "expect/query").len(), 1);
    assert_contains(message(&report, "expect/query"), "the job has 2");
}
