//! Checking against what a library once delivered.

use std::fs;

use rocprof_oracle_traces::{
    Engine, IsaFinder, LibraryOptions, RecordingError, Trace, write_recording,
};
use serde_json::json;

use super::{AS_0_1_6, Capture, TRACE};
use crate::support::{PROGRAM, assert_contains, check, message, oracle};

const RECORDING: &str = "host/7_42_shader_engine_0_3.0.1.6.recording.jsonl";

fn record(capture: &Capture, build: &[&str], name: &str) -> Result<(), RecordingError> {
    let mut options = LibraryOptions::default();
    options.worker = Some(PROGRAM.into());
    let library =
        Engine::library(capture.library(&[&AS_0_1_6, build].concat()).as_ref(), &options).unwrap();
    let path = capture.root().join(TRACE);
    let program = IsaFinder::default().find(&path);
    write_recording(&library, &Trace::open(&path, &*program).unwrap(), &capture.root().join(name))
}

#[test]
fn one_beside_a_trace_is_used_and_is_never_a_live_run() {
    let capture = Capture::one_wave();
    record(&capture, &[], &format!("{RECORDING}.gz")).unwrap();
    let report = check(capture.root(), &[], 0);
    assert_eq!(report["traces"][0]["compared_with"], json!(["recording of 0.1.6"]));
    check(capture.root(), &["--require", "native"], 1);
}

#[test]
fn a_tree_is_mirrored_and_each_trace_can_be_required_to_have_a_recording() {
    let capture = Capture::one_wave();
    let (library, trace) = (capture.library(&AS_0_1_6), capture.read(TRACE));
    for (folder, padding) in [("tree", 0), ("tree/a", 32), ("tree/b/a", 64)] {
        capture.write(&format!("{folder}/k.att"), [trace.clone(), vec![0; padding]].concat());
        capture.write(&format!("{folder}/isa.txt"), capture.read("isa.txt"));
    }
    let mut record = oracle(["record", "tree", "-o", "stored", "--decoder", &library]);
    record.current_dir(capture.root()).assert().code(0);
    let flags = ["--recordings", &capture.path("stored"), "--require", "recording"];
    check(capture.path("tree"), &flags, 0);
    check(capture.path("tree/b"), &flags, 0);

    fs::remove_file(capture.path("stored/k.0.1.6.recording.jsonl.gz")).unwrap();
    let report = check(capture.path("tree"), &flags, 1);
    assert_contains(message(&report, "check/required"), "1 of 3 traces");
}

#[test]
fn a_recorded_difference_is_a_disagreement() {
    let capture = Capture::one_wave();
    record(&capture, &["-DFAULT=wrong_stall"], RECORDING).unwrap();
    assert_contains(
        message(&check(capture.root(), &[], 1), "decoder/disagreement"),
        "stall is 0 against 4",
    );
}

#[test]
fn a_stale_cut_or_newer_recording_is_refused() {
    let original = Capture::one_wave();
    record(&original, &[], RECORDING).unwrap();
    let text = String::from_utf8(original.read(RECORDING)).unwrap();
    let without_status = &text[..=text.trim_end().rfind('\n').unwrap()];
    for (name, contents, words) in [
        (TRACE, [original.read(TRACE), vec![0; 32]].concat(), "another trace"),
        ("isa.txt", "0 4096 4 v_nop".into(), "another ISA"),
        (RECORDING, without_status.into(), "cut off"),
        (RECORDING, text.replacen("\"wave\"", "\"wave", 1).into(), "line 3"),
        (
            RECORDING,
            text.replacen("\"version\":1", "\"version\":2", 1).into(),
            "version 2 needs a newer",
        ),
        (RECORDING, text.split_once('\n').unwrap().1.into(), "not the header"),
    ] {
        let capture = Capture::one_wave();
        capture.write(RECORDING, &text);
        capture.write(name, contents);
        let report = check(capture.root(), &[], 1);
        assert_contains(message(&report, "recording/unusable"), words);
        assert_eq!(report["traces"][0]["compared_with"], json!([]));
    }
}

#[test]
fn neither_a_crash_nor_the_drop_in_is_recorded() {
    let capture = Capture::one_wave();
    for (build, words) in [("-DFAULT=crash", "crashed"), ("-DDROP_IN", "only a native library")] {
        assert_contains(&record(&capture, &[build], RECORDING).unwrap_err().cause, words);
        assert_eq!(fs::read_dir(capture.path("host")).unwrap().count(), 1);
    }
}
