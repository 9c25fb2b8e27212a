//! `diff`, on decoders and on runs.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use assert_cmd::assert::Assert;
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_sqtt::packet::Reader;
use rocprof_oracle_testkit::{corpus, native_library, repository};
use serde_json::Value;

use super::capture::{Capture, ISA, engine, rules_in};
use super::golden::run;
use crate::support::{Printed, assert_contains, oracle};

fn diff([old, new]: [impl AsRef<OsStr>; 2], path: &Path, flags: &[&str], status: i32) -> Assert {
    let mut command = oracle(["diff", "--old"]);
    command.arg(old).arg("--new").arg(new).arg(path).args(flags).assert().code(status)
}

/// The change of this kind between two profiles.
#[track_caller]
fn change(profiles: [&str; 2], capture: &Capture, kind: &str) -> Value {
    let decoders = profiles.map(|profile| format!("rust@{profile}"));
    let report = diff(decoders, capture.path(), &["--format", "json"], 1).json();
    assert_eq!(rules_in(&report, ""), ["diff/decoders"]);
    let found = report["changes"].as_array().unwrap().iter().find(|change| change["kind"] == kind);
    found.unwrap_or_else(|| panic!("no {kind} in {report:#}")).clone()
}

/// The text of the packet of a change's example.
fn packet(change: &Value) -> String {
    let example = &change["example"];
    let trace = fs::File::open(example["trace"].as_str().unwrap()).unwrap();
    let mut packets = Reader::new(trace, Profile::default()).unwrap().flatten();
    packets.find(|at| example["packet_offset"] == at.bit_offset / 8).unwrap().packet.to_string()
}

#[test]
fn a_changed_category_is_explained_with_its_packet_and_instruction() {
    let capture = Capture::new();
    let change = change(["0.1.3", "0.1.4"], &capture, "instruction.category");
    assert_eq!(change["message"], "6 instructions FLAT -> VMEM, all global_load_b32");
    assert_eq!(change["example"]["instruction"], "global_load_b32");
    assert_contains(&packet(&change), "op=33");
}

#[test]
fn a_changed_time_packet_is_recognised_behind_all_that_it_moves() {
    let capture = Capture::new();
    let change = change(["0.1.4", "0.1.5"], &capture, "time");
    assert_contains(change["message"].as_str().unwrap(), "after a TIME packet is 4 lower");
    assert_contains(&packet(&change), "time delta=2");
}

#[test]
fn times_that_move_for_another_reason_are_not_put_down_to_time_packets() {
    let capture =
        Capture::new().plant("valu delta=2 slot=1", "alu_exec delta=3\nvalu delta=2 slot=1");
    let change = change(["0.1.6", "0.1.7"], &capture, "time");
    let message = change["message"].as_str().unwrap();
    assert_contains(
        message,
        "instructions: the time of issue is 3 lower; the shift starts or changes at ",
    );
}

#[test]
fn remarks_units_and_new_record_types_are_explained() {
    let capture = Capture::new().plant("wave_start", "wave_start sa=1 cu=2\nwave_start");
    let explains = |profiles, kind, message: &str| {
        assert_eq!(change(profiles, &capture, kind)["message"], message);
    };
    explains(["0.1.4", "0.1.5"], "occupancy.cu", "1 occupancy record: cu 10 -> 130");
    let gone = "6 shaderdata records no longer delivered (total 6 -> 0)";
    explains(["0.1.3", "0.1.2"], "shaderdata.removed", gone);

    (0..2).for_each(|n| capture.set_engine(n, &engine().replace("value=0x101", "value=0x501")));
    capture.write("isa.txt", format!("0 327936 4 v_mov_b32\n{ISA}"));
    explains(["0.1.4", "0.1.5"], "info.removed", "STITCH_INCOMPLETE no longer reported (2 times)");
}

#[test]
fn the_printed_command_reproduces_the_change() {
    let capture = Capture::new();
    let text = diff(["rust@0.1.3", "rust@0.1.4"], capture.path(), &[], 1).out();
    let command = text.lines().find_map(|line| line.split_once("reproduce: rocprof-oracle "));
    let words = command.unwrap().1.split(' ').map(|word| word.trim_matches('\''));
    assert_contains(&oracle(words).assert().code(1).out(), "3 instructions FLAT -> VMEM");
}

#[test]
fn decoders_that_agree_pass_unless_they_agree_on_nothing() {
    let capture = Capture::new();
    assert_contains(&diff(["rust@0.1.5", "rust"], capture.path(), &[], 0).out(), "6 waves");
    (0..2).for_each(|engine| fs::write(capture.trace(engine), "no trace here").unwrap());
    assert_contains(&diff(["rust"; 2], capture.path(), &[], 1).out(), "trace/empty-capture");
    diff(["rust", "rust@9"], capture.path(), &[], 2);
    diff(["rust", "absent.so"], capture.path(), &[], 2);
    oracle(["diff"]).args([capture.path(); 2]).assert().code(2);
}

/// The first build and the message of each change over `builds`.
fn history(builds: &[impl AsRef<OsStr>], path: &Path) -> Vec<String> {
    let mut command = oracle(["diff", "--format", "json"]);
    builds.iter().for_each(|build| _ = command.arg("--decoder").arg(build));
    let report = command.arg(path).assert().code(1).json();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |change: &Value| text(&change["first_in"]) + ": " + &text(&change["message"]);
    report["changes"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn each_change_is_put_at_the_first_build_that_has_it() {
    let capture = Capture::new();
    let changes =
        history(&["rust@0.1.3", "rust@0.1.4", "rust@0.1.4", "rust@0.1.5"], capture.path());
    assert_contains(&changes[0], "rust 0.1.4 (rust@0.1.4): 6 instructions FLAT -> VMEM");
    assert_contains(
        &changes.join("\n"),
        "rust 0.1.5: every timestamp after a TIME packet is 4 lower",
    );
    assert_eq!(changes.iter().filter(|it| it.contains("FLAT")).count(), 1);
    oracle(["diff", "--decoder", "rust"]).arg(capture.path()).assert().code(2);
}

#[test]
fn a_folder_of_recordings_is_a_build() {
    let [traces, recorded] = ["fixtures/traces", "golden/traces"].map(|it| repository().join(it));
    let trace = traces.join("gfx11-loop.sqtt");
    let changes = history(&["rust@0.1.3".as_ref(), "rust@0.1.4".as_ref(), &*recorded], &trace);
    assert!(changes.iter().any(|it| it.starts_with("recording of 0.1.6: ")), "{changes:#?}");
    diff([Path::new("rust"), &recorded], &trace, &[], 0);
    let mut steps = oracle(["diff", "--decoder"]);
    steps.arg(&recorded).args(["--decoder", "rust", "--decoder", "rust@0.1.3"]).arg(&trace);
    assert_contains(&steps.assert().code(1).out(), "--old rust@0.1.6 --new rust@0.1.3");
    let unrecorded = diff([Path::new("rust"), &recorded], Capture::new().path(), &[], 1);
    assert_contains(&unrecorded.out(), "holds no recording of this trace");
}

#[test]
fn a_diff_writes_every_report_and_takes_waivers() {
    let capture = Capture::new();
    let file = |name: &str| capture.path().join(name).to_str().unwrap().to_owned();
    let profiles = ["rust@0.1.3", "rust@0.1.4"];
    for kind in ["json", "junit", "markdown", "html"] {
        diff(profiles, capture.path(), &[&format!("--report-{kind}"), &file(kind)], 1);
        assert_contains(&fs::read_to_string(file(kind)).unwrap(), "all global");
    }
    capture.write("policy", "[[waiver]]\nrule = 'diff/decoders'\nscope = '*'\nreason = 'meant'");
    let waived = diff(profiles, capture.path(), &["--policy", &file("policy")], 0);
    assert_contains(&waived.out(), "2 waived");
}

#[test]
fn two_runs_differ_by_their_kernels_and_not_by_their_times() {
    let old = run(41000, 1_000_007, "reduce");
    oracle(["diff"]).args([old.path(), run(52111, 9_000_031, "reduce").path()]).assert().code(0);
    let changed = oracle(["diff"]).args([old.path(), run(7, 50, "scan").path()]).assert().code(1);
    assert_contains(&changed.out(), "scan");
}

#[test]
#[ignore = "needs the reference corpus and AMD's libraries"]
fn live_native_changes_between_releases_take_a_few_lines() {
    for (case, releases, expected) in [
        ("gfx1100-gemm", ["0.1.3", "0.1.4"], "528 instructions FLAT -> VMEM, all global_*"),
        ("gfx1100-gemm", ["0.1.4", "0.1.5"], "every timestamp after a TIME packet is 4 lower"),
        ("gfx1100-gemm", ["0.1.4", "0.1.5"], "total stall 44298 -> 41074"),
        (
            "gfx1200-large",
            ["0.1.3", "0.1.4"],
            "15 waves: end_time is 518 to 2109 lower, and now is the end",
        ),
        ("gfx1100-sync", ["0.1.5", "0.1.6"], "all s_barrier"),
        ("gfx1100-ops-unstitched", ["0.1.4", "0.1.5"], "STITCH_INCOMPLETE no longer reported"),
        ("gfx950-perf-counters", ["0.1.2", "0.1.3"], "3552 instructions no longer with a PC"),
        ("gfx950-perf-counters", ["0.1.2", "0.1.3"], "total 622 -> 640"),
    ] {
        let text = diff(releases.map(native_library), &corpus("traces").join(case), &[], 1).out();
        assert_contains(&text, expected);
        assert!(text.lines().count() <= 120, "{text}");
    }
    diff(["0.1.5", "0.1.6"].map(native_library), &corpus("traces/gfx1200-gemm"), &[], 0);

    let all = ["0.1.2", "0.1.3", "0.1.4", "0.1.5", "0.1.6"].map(native_library);
    let changes = history(&all, &corpus("traces/gfx1100-sync"));
    let barriers = Vec::from_iter(changes.iter().filter(|it| it.ends_with("all s_barrier")));
    assert!(barriers.iter().any(|it| it.starts_with("native 0.1.6: ")), "{changes:#?}");
}
