//! What only the current layout of viewer folders holds, or must hold.

use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_sqtt::text::assemble;
use rocprof_oracle_testkit::{files_under, repository};
use serde_json::{Value, json};

use super::capture::{Capture, ISA, bump, edit_json, replace, rules_in};
use super::convert::convert;
use super::viewer::agrees;
use super::viewer_writer::{FOLDER, STATISTICS};
use crate::support::{assert_contains, check, message};

const WAVE: &str = "se1_sm0_sl0_wv1.json";

fn written(profile: &str) -> (Capture, PathBuf) {
    let capture = Capture::new();
    capture.write("isa.txt", ISA.replace("s_wait_loadcnt", "s_wait_loadcnt 0x0"));
    convert(capture.path(), "viewer", capture.path(), &["--profile", profile]).success();
    agrees(capture.path());
    let folder = capture.path().join(FOLDER);
    (capture, folder)
}

/// Makes one change to a sound capture, which must give just `rule`, with `words`.
#[track_caller]
fn assert_found(profile: &str, change: impl FnOnce(&Path), status: i32, rule: &str, words: &str) {
    let (capture, folder) = written(profile);
    change(&folder);
    let report = check(capture.path(), &[], status);
    assert_eq!(rules_in(&report, "viewer/"), [rule], "{:#}", report["findings"]);
    assert_contains(message(&report, rule), words);
}

fn remove_key(file: &Path, key: &str) {
    edit_json(file, |json| drop(json.as_object_mut().unwrap().remove(key).unwrap()));
}

#[test]
fn wave_states_are_compared_with_or_without_the_traces() {
    for (pointer, words) in [("/time/1", "entry 1: time is"), ("/state/0", "number of waves is")] {
        let change = |folder: &Path| bump(&folder.join("wstates2.json"), pointer);
        assert_found("0.1.6", change, 1, "viewer/mismatch", words);
    }
    let (_capture, folder) = written("0.1.6");
    check(&folder, &[], 0);
    bump(&folder.join("wstates4.json"), "/time/0");
    assert_contains(message(&check(&folder, &[], 1), "viewer/mismatch"), "wstates4.json");
}

#[test]
fn one_lost_file_of_states_is_an_error_and_all_of_them_a_warning() {
    let remove =
        |folder: &Path, state| fs::remove_file(folder.join(format!("wstates{state}.json")));
    let one = |folder: &Path| remove(folder, 2).unwrap();
    assert_found("0.1.6", one, 1, "viewer/missing-file", "wstates2.json");
    let all = |folder: &Path| (0..5).for_each(|state| drop(remove(folder, state)));
    assert_found("0.1.6", all, 0, "viewer/incomplete", "wstates*.json");
    let statistics = |folder: &Path| fs::remove_file(folder.with_file_name(STATISTICS)).unwrap();
    assert_found("0.1.6", statistics, 0, "viewer/incomplete", STATISTICS);
}

#[test]
fn an_emptied_file_of_clock_samples_fails() {
    let empty = |folder: &Path| {
        ["SE0", "SE1"].iter().for_each(|key| remove_key(&folder.join("realtime.json"), key));
    };
    assert_found("0.1.6", empty, 1, "viewer/mismatch", "realtime.json");
}

#[test]
fn a_lost_column_or_key_fails() {
    let without_idle = |folder: &Path| {
        let file = folder.with_file_name(STATISTICS);
        let text = fs::read_to_string(&file).unwrap();
        let rows = text.lines().map(|row| row.rsplitn(3, ',').last().unwrap().to_owned() + "\n");
        fs::write(file, String::from_iter(rows)).unwrap();
    };
    assert_found("0.1.6", without_idle, 1, "viewer/statistics", "lacks idle");
    let without_count = |folder: &Path| remove_key(&folder.join(WAVE), "num_stitched");
    assert_found("0.1.6", without_count, 1, "viewer/mismatch", "num_stitched is absent");
}

#[test]
fn another_instruction_in_either_file_fails() {
    let in_csv =
        |folder: &Path| replace(&folder.with_file_name(STATISTICS), "v_add_f32", "v_sub_f32");
    assert_found("0.1.6", in_csv, 1, "viewer/instruction-text", "`v_sub_f32` at 1:0x110");
    let in_code = |folder: &Path| replace(&folder.join("code.json"), "loadcnt 0x0", "loadcnt 0x1");
    assert_found(
        "0.1.6",
        in_code,
        1,
        "viewer/instruction-text",
        "code.json has `s_wait_loadcnt 0x1`",
    );
}

#[test]
fn waves_that_ran_the_same_instructions_have_the_same_waits() {
    let change = |folder: &Path| bump(&folder.join(WAVE), "/wave/waitcnt/0/1/0/0");
    assert_found("0.1.6", change, 1, "viewer/mismatch", "other waitcnt lists");
}

#[test]
fn what_was_only_read_in_source_differs_with_a_warning() {
    let event = |folder: &Path| bump(&folder.join("occupancy.json"), "/events/0/0/payload");
    assert_found("0.2", event, 0, "viewer/unconfirmed", "events of SE 0");
    let no_events = |folder: &Path| {
        edit_json(&folder.join("occupancy.json"), |json| json["events"]["1"] = Value::Null);
    };
    assert_found("0.2", no_events, 0, "viewer/unconfirmed", "events of SE");
    let pipe = |folder: &Path| {
        edit_json(&folder.join("occupancy.json"), |json| json["1"][0][7] = json!(3));
    };
    assert_found("0.2", pipe, 0, "viewer/unconfirmed", "pipe is 3");
    let stall = |folder: &Path| bump(&folder.join(WAVE), "/wave/instructions/1/2");
    assert_found("0.2", stall, 1, "viewer/mismatch", "stall is 4");
}

/// The report on the files that a decoder with `profile` gives for a fixture.
fn check_fixture(name: &str, profile: &str, change: impl FnOnce(&Path), status: i32) -> Value {
    let (root, fixture) = (tempfile::tempdir().unwrap(), format!("fixtures/traces/{name}.sqtt"));
    let assembled = assemble(&fs::read_to_string(repository().join(fixture)).unwrap()).unwrap();
    fs::write(root.path().join("70_9_shader_engine_0_3.att"), assembled.bytes).unwrap();
    fs::write(root.path().join("isa.txt"), assembled.listing.to_string()).unwrap();
    convert(root.path(), "viewer", root.path(), &["--profile", profile]).success();
    change(&root.path().join(FOLDER));
    check(root.path(), &[], status)
}

#[test]
fn files_of_no_release_are_fitted_by_switches() {
    for (fixture, profile) in [
        ("gfx9-events", "0.2,-gfx9-workgroups-reported"),
        ("gfx9-events", "0.2,-gfx9-loads-are-per-pipe,-gfx9-workgroups-reported"),
        ("gfx9-loop", "0.2,+gfx9-messages-dropped"),
    ] {
        let report = check_fixture(fixture, profile, |_| {}, 0);
        assert_eq!(rules_in(&report, "viewer/"), ["viewer/unconfirmed"], "{profile}");
        assert_contains(message(&report, "viewer/unconfirmed"), "This was only read in source");
        assert_eq!(report["viewer"][0]["profiles"], json!([profile]));
    }
}

#[test]
fn a_defect_that_is_back_fails_though_a_switch_explains_it() {
    for defect in ["time-bias-of-eight", "global-is-flat"] {
        let report = check_fixture("gfx12-loop", &format!("0.1.6,+{defect}"), |_| {}, 1);
        assert_eq!(rules_in(&report, "viewer/"), [""; 0]);
        assert_contains(message(&report, "decoder/behaviour"), "a known defect is back");
        assert_contains(message(&report, "decoder/behaviour"), defect);
    }
}

#[test]
fn under_a_profile_that_was_never_run_only_the_rows_of_a_release_are_errors() {
    let bumped = |pointer: &'static str| {
        move |folder: &Path| {
            let files = files_under(folder, "_wv0.json");
            bump(&files[0], pointer);
        }
    };
    // On gfx9, 0.2 ends a wave later than 0.1.6 does.
    let report = check_fixture("gfx9-loop", "0.2", bumped("/wave/end"), 0);
    assert_contains(message(&report, "viewer/unconfirmed"), "end is");
    let report = check_fixture("gfx9-loop", "0.2", bumped("/wave/instructions/0/2"), 1);
    assert_contains(message(&report, "viewer/mismatch"), "stall is");
    let report = check_fixture("gfx9-loop", "0.1.6", bumped("/wave/end"), 1);
    assert_contains(message(&report, "viewer/mismatch"), "end is");
}
