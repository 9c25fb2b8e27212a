//! Builds that are no release, profiles with switches, and packets that a profile does not know.

use std::fs;

use rocprof_oracle_testkit::{NATIVE_RELEASES, case, corpus, files_under, native_library};
use serde_json::{Value, json};

use super::{Capture, json_lines};
use crate::support::{Printed, assert_contains, check, findings, message, oracle};

const NEVER_RUN: &str = "never run against a library";

fn gfx12(packets: &str) -> Capture {
    let wave = "wave_start delta=1\nvalu delta=2\nwave_end delta=5";
    let capture = Capture::of(&format!("sqtt 1 gfx12\nheader version=4\n{wave}\n{packets}"));
    let mut bytes = capture.read(super::TRACE);
    bytes.resize(128, 0);
    capture.write(super::TRACE, bytes);
    capture
}

#[test]
fn a_profile_takes_switches_and_refuses_what_it_does_not_know() {
    let capture = gfx12("event id=7");
    let has_event =
        |profile| capture.decode(&["--profile", profile]).assert().code(0).out().contains("event");
    assert!(!has_event("0.1.6") && has_event("0.1.6,+events-and-dispatches@gfx12"));
    let foreign = capture.write("other.json", "{}");
    for (profile, cause) in [("0.1.6,+events", "unknown switch"), (&foreign, "not a file of")] {
        assert_contains(&capture.decode(&["--profile", profile]).assert().code(2).err(), cause);
    }
}

#[test]
fn each_command_says_that_a_profile_was_never_run() {
    let capture = gfx12("");
    let (trace, out) = (capture.path(super::TRACE), capture.path("out"));
    for command in [
        &["check", &trace][..],
        &["decode", &trace],
        &["packets", &trace],
        &["diff", "--old", "rust", "--new", "rust", &trace],
        &["golden", "update", &trace, "--dir", &out],
        &["fuzz", "--arch", "gfx12", "--cases", "1", "--seed", "1", "--out", &out],
    ] {
        for (profile, says_so) in
            [("0.2", true), ("0.1.6,+barrier-extends", true), ("0.1.5", false)]
        {
            let done = oracle(command).args(["--profile", profile]).assert().code(0);
            assert_eq!((done.out() + &done.err()).contains(NEVER_RUN), says_so, "{command:?}");
        }
    }
    let unasked = Capture::of("sqtt 1 gfx1250\nheader version=5\nwave_start\nnop repeat=20");
    assert_contains(&unasked.decode(&[]).assert().err(), NEVER_RUN);
    assert_contains(message(&check(unasked.root(), &[], 0), "decoder/unverified-profile"), "0.2");
}

#[test]
fn packets_that_the_profile_does_not_know_are_named() {
    const RULE: &str = "trace/unknown-packets";
    let executing =
        gfx12("wave_start\nalu_exec delta=1\nvmem_exec\nvalu delta=1\nwave_end delta=2");
    assert_eq!(findings(&check(executing.root(), &[], 0), RULE), [&Value::Null; 0]);
    for profile in ["0.1.7", "0.2"] {
        let said = executing.decode(&["--profile", profile]).assert().code(0).err();
        assert_contains(&said, "byte 20: profile");
        assert_contains(&said, "the execution packets (alu_exec and vmem_exec)");
        let report = check(executing.root(), &["--profile", profile], 0);
        let advice = format!("{profile},-exec-packets-unknown");
        assert_contains(message(&report, RULE), &advice);
        let is_blame = |it: &&Value| it["rule"] != RULE && it["severity"] != "note";
        assert_eq!(report["findings"].as_array().unwrap().iter().find(is_blame), None);
        assert!(findings(&check(executing.root(), &["--profile", &advice], 0), RULE).is_empty());
    }
    for (packets, words) in [("wave_start_ext", "wave_start_ext packets"), ("raw 14", "with 0x41")]
    {
        assert_contains(message(&check(gfx12(packets).root(), &[], 0), RULE), words);
    }
}

#[test]
fn a_library_that_cannot_be_measured_fails_probe_and_saves_nothing() {
    let capture = Capture::one_wave();
    let (library, file) = (capture.library(&[]), capture.path("saved.jsonl"));
    let said = oracle(["probe", &library, "--save", &file]).assert().code(1).out();
    assert_contains(&said, "could not be measured");
    assert!(fs::metadata(file).is_err());
}

#[test]
#[ignore = "needs the corpus"]
fn each_case_of_the_second_reading_is_given_by_profile_0_2_or_its_switches() {
    let switches = [
        "",
        "",
        ",+mi350-lds-scaled",
        "",
        ",+loss-event-at-end",
        ",+version-1-dispatch-as-gfx9",
        "",
        ",+replay-keeps-empty-states",
        "",
        ",+last-word-dropped",
        ",+lds-start-has-no-workgroup",
        ",+loss-acts-early",
        ",+spare-tags-are-short",
    ];
    let cases = files_under(&case("decoder-0.2"), ".sqtt");
    assert_eq!(cases.len(), switches.len());
    let sorted = |text: &str| {
        let mut lines: Vec<_> = json_lines(text).iter().map(Value::to_string).collect();
        lines.sort();
        lines
    };
    for (case, switches) in cases.iter().zip(switches) {
        let mut decode = oracle(["decode", "--profile", &format!("0.2{switches}")]);
        let expected = fs::read_to_string(case.with_extension("expected.jsonl")).unwrap();
        assert_eq!(sorted(&decode.arg(case).assert().out()), sorted(&expected), "{case:?}");
    }
    check(case("decoder-0.2/viewer-gfx942"), &[], 0);
}

fn router(capture: &Capture, [gfx9, others]: [&str; 2], flags: &[&str]) -> String {
    let [gfx9, others] = [("GFX9", gfx9), ("OTHERS", others)]
        .map(|(name, release)| format!("-DFOR_{name}={:?}", native_library(release)));
    let flags = [&[&*gfx9, &others, "-D_GNU_SOURCE", "-ldl"], flags].concat();
    capture.build("router.c", "router.so", &flags)
}

#[test]
#[ignore = "needs AMD's libraries"]
fn live_native_releases_answer_every_probe_as_their_profiles_do() {
    for release in NATIVE_RELEASES {
        let mut probe = oracle(["probe", "--format", "json"]);
        let report = probe.arg(native_library(release)).assert().code(0).json();
        assert_eq!(report["profile"], release);
    }
}

#[test]
#[ignore = "needs AMD's libraries and the corpus"]
fn live_native_mixed_builds_agree_on_the_corpus_and_a_fault_in_long_waves_is_news() {
    let capture = Capture::one_wave();
    for others in ["0.1.4", "0.1.6"] {
        let library = router(&capture, ["0.1.2", others], &[]);
        let report = check(corpus("traces"), &["--decoder", &library, "--require", "native"], 0);
        assert_eq!(report["decoders"][0]["profile"], others);
        assert_contains(&report.to_string(), "has markers-always-on on gfx9");
    }
    let library = router(&capture, ["0.1.2", "0.1.6"], &["-DLONG_WAVE=300"]);
    let report = check(corpus("traces/gfx1100-gemm"), &["--decoder", &library], 1);
    assert_contains(message(&report, "decoder/disagreement"), "wave.instruction.duration");
}

#[test]
#[ignore = "needs AMD's libraries"]
fn live_native_mixed_builds_are_held_to_a_profile_a_saved_file_and_a_golden() {
    let (capture, outputs) = (Capture::one_wave(), Capture::one_wave());
    let (saved, goldens) = (outputs.path("new/build.jsonl.gz"), outputs.path("goldens"));
    let golden = |action, library: &str| {
        let mut command = oracle(["golden", action, "--dir", &goldens, "--decoder", library]);
        command.arg(capture.root()).assert()
    };
    let release = native_library("0.1.6").display().to_string();
    let mixed = router(&outputs, ["0.1.2", "0.1.6"], &[]);
    oracle(["probe", &mixed, "--save", &saved]).assert().code(0);
    golden("update", &mixed).code(0);

    // The trace is of gfx12, so that only the probes can tell the two builds apart.
    check(capture.root(), &["--decoder", &mixed, "--profile", &saved, "--strict"], 0);
    golden("check", &mixed).code(0);
    for (library, profile) in [(&mixed, "0.1.6"), (&release, &saved)] {
        let report = check(capture.root(), &["--decoder", library, "--profile", profile], 1);
        assert_eq!(findings(&report, "decoder/behaviour")[0]["severity"], "error");
    }
    assert_contains(&golden("check", &release).code(1).out(), "which the golden");
    let said = oracle(["probe", &release, "--profile", &saved]).assert().code(1).out();
    assert_contains(&said, "differs from the stated profile in");
    oracle(["probe", &mixed, "--save", &mixed]).assert().code(2);
    let stored = fs::read(&saved).unwrap();
    oracle(["probe", &release, "--profile", &saved, "--save", &saved]).assert().code(2);
    assert_eq!(fs::read(&saved).unwrap(), stored);

    oracle(["record", "--decoder", &mixed]).arg(capture.root()).assert().code(0);
    let replayed = &check(capture.root(), &[], 0)["traces"][0]["comparisons"][0]["decoder"];
    assert!(replayed["switches"].as_array().unwrap().contains(&json!("+unload-ignored@gfx9")));
}
