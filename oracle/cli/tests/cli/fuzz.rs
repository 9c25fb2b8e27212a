//! `fuzz`, and `check` on the fixtures that it leaves.

use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_testkit::{compile_c_library, corpus, files_under, native_library, repository};
use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::support::{Printed, assert_contains, check, findings, message, oracle};

/// The JSON report of `fuzz --seed 1 FLAGS`, and the folder of its fixtures.
#[track_caller]
fn fuzz(flags: &[&str], status: i32) -> (Value, TempDir) {
    let out = tempdir().unwrap();
    let mut command = oracle(["fuzz", "--seed", "1", "--format", "json", "--out"]);
    (command.arg(out.path()).args(flags).assert().code(status).json(), out)
}

fn stub(folder: &TempDir, behaviour: &str) -> String {
    let library = folder.path().join(format!("{behaviour}.so"));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/stubs/fragile_decoder.c");
    compile_c_library(&source, &library, &[&format!("-D{behaviour}")]);
    library.display().to_string()
}

/// A library that behaves as `library` does, under another hash.
fn rebuilt(folder: &TempDir, library: &str) -> String {
    let copy = folder.path().join("rebuilt.so");
    fs::write(&copy, [fs::read(library).unwrap(), vec![0]].concat()).unwrap();
    copy.display().to_string()
}

pub(crate) fn release(version: &str) -> String {
    native_library(version).display().to_string()
}

#[track_caller]
fn fixture(report: &Value, signature: &str) -> PathBuf {
    let failures = report["failures"].as_array().unwrap();
    let failure = failures.iter().find(|it| it["signature"] == signature).expect(signature);
    failure["fixtures"][0].as_str().unwrap().into()
}

#[test]
fn alone_it_passes_and_says_what_it_reached() {
    let folder = tempdir().unwrap();
    let mut command = oracle(["fuzz", "--seed", "1", "--cases", "300"]);
    let text = command.current_dir(&folder).assert().code(0).out();
    for part in ["gfx1250: rust 0.2 alone, not cross-checked", "yielded waves", "of 32 opcodes"] {
        assert_contains(&text, part);
    }
    assert!(
        text.lines().last().unwrap().starts_with("PASS: 0 of 300 cases failed; seed 1"),
        "{text}"
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn the_time_ends_a_campaign_before_its_cases_do() {
    let (report, _) =
        fuzz(&["--seconds", "1", "--cases", "999999999999", "--level", "executions"], 0);
    assert!(report["cases"].as_u64() > Some(0) && report["verdict"] == "pass");
}

#[test]
fn it_goes_on_after_a_crash_and_leaves_a_fixture_that_a_fixed_build_passes() {
    let folder = tempdir().unwrap();
    let (steady, fragile) = (stub(&folder, "STEADY"), stub(&folder, "CRASH"));
    let (report, out) =
        fuzz(&["--decoder", &steady, "--decoder", &fragile, "--arch", "gfx11", "--cases", "30"], 1);
    assert_eq!(report["cases"], 30);
    assert!(findings(&report, "decoder/crash")[0]["count"].as_u64() > Some(1));
    let fixture = fixture(&report, "crash");
    let trace = fs::read(fixture.join("trace.att")).unwrap();
    assert!(trace.len() <= 24 && trace[8..].contains(&0xe1), "{trace:x?}");

    assert_contains(message(&check(out.path(), &[], 1), "fixture/needs-library"), "SIGSEGV");
    assert_contains(
        message(&check(&fixture, &["--decoder", &fragile], 1), "decoder/crash"),
        "SIGSEGV",
    );
    check(&fixture, &["--decoder", &rebuilt(&folder, &steady)], 0);
}

#[test]
fn a_library_whose_second_decode_differs_is_unstable() {
    let folder = tempdir().unwrap();
    let (steady, forgetful) = (stub(&folder, "STEADY"), stub(&folder, "FORGETFUL"));
    let pair = ["--decoder", &steady, "--decoder", &forgetful];
    let (report, _out) = fuzz(
        &[&pair[..], &["--arch", "gfx9", "--level", "packets", "--cases", "4", "-j1"]].concat(),
        1,
    );
    assert_contains(message(&report, "fuzz/unstable"), "end_time");
    message(&check(fixture(&report, "unstable"), &pair, 1), "fuzz/unstable");
}

#[test]
fn what_cannot_be_done_exits_2() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("file.att"), "not a trace").unwrap();
    let library = stub(&folder, "STEADY");
    for (flags, cause) in [
        (&["--arch", "gfx13"][..], "gfx13"),
        (&["--cases", "0"], "--cases"),
        (&["--decoder", "./missing.so"], "missing.so"),
        (&["--arch", "gfx1250", "--profile", "0.1.6"], "does not read gfx1250"),
        (&["--decoder", &library, "--decoder", &library, "--profile", "0.2"], "no Rust decoder"),
        (&["--out", "file.att/out"], "file.att/out: not a directory"),
        (&["file.att"], "file.att: byte 0"),
    ] {
        assert_contains(
            &oracle(["fuzz"]).args(flags).current_dir(&folder).assert().code(2).err(),
            cause,
        );
    }
}

mod live_native {
    use super::*;

    #[test]
    #[ignore = "needs AMD's libraries"]
    fn each_release_agrees_with_its_profile() {
        for version in rocprof_oracle_testkit::NATIVE_RELEASES {
            let cases = if version == "0.1.6" { "4800" } else { "1200" };
            let (report, _) = fuzz(&["--decoder", &release(version), "--cases", cases], 0);
            assert_eq!(report["architectures"].as_array().unwrap().len(), 4);
        }
    }

    #[test]
    #[ignore = "needs AMD's libraries"]
    fn the_faults_of_old_releases_become_small_fixtures() {
        for (version, architecture, signature) in
            [("0.1.4", "gfx12", "occupancy.time"), ("0.1.5", "gfx11", "shaderdata.cu")]
        {
            let old = release(version);
            let (report, _out) = fuzz(
                &["--decoder", &old, "--profile", "0.1.6", "--arch", architecture, "--cases", "60"],
                1,
            );
            let fixture = fixture(&report, signature);
            assert!(fs::read(fixture.join("trace.att")).unwrap().len() <= 128);
            let manifest = fs::read_to_string(fixture.join("fixture.toml")).unwrap();
            assert_contains(
                &manifest,
                report["architectures"][0]["decoders"][1]["sha256"].as_str().unwrap(),
            );

            assert_contains(&check(&fixture, &[], 1)["findings"].to_string(), signature);
            check(&fixture, &["--decoder", &old], 1);
            check(&fixture, &["--decoder", &release("0.1.6")], 0);
        }
    }

    #[test]
    #[ignore = "needs AMD's libraries"]
    fn two_releases_are_compared_with_each_other() {
        let pair = ["--decoder", &release("0.1.5"), "--decoder", &release("0.1.6")];
        let (report, _out) = fuzz(&[&pair[..], &["--arch", "gfx12", "--cases", "60"]].concat(), 1);
        let replayed = check(fixture(&report, "shaderdata.cu"), &[], 1);
        assert_contains(
            message(&replayed, "decoder/disagreement"),
            "recording of 0.1.5 and recording of 0.1.6",
        );
    }

    #[test]
    #[ignore = "needs AMD's libraries and the corpus"]
    fn damaged_real_traces_decode_alike() {
        let cases = ["gfx1100-plus", "gfx1201-sync", "gfx950-plus"]
            .map(|it| corpus(&format!("traces/{it}")).display().to_string());
        let flags =
            [&cases[0], &cases[1], &cases[2], "--decoder", &release("0.1.6"), "--cases", "300"];
        assert_eq!(fuzz(&flags, 0).0["cases"], 300);
    }

    #[test]
    #[ignore = "needs AMD's libraries"]
    fn each_known_defect_shows_on_its_fixture() {
        for fixture in files_under(&repository().join("fixtures/defects"), ".sqtt") {
            let fails = |version: &&str| {
                let mut command =
                    oracle(["check", "--decoder-timeout", "2", "--decoder", &release(version)]);
                command.arg(&fixture).output().unwrap().status.code() == Some(1)
            };
            assert!(
                rocprof_oracle_testkit::NATIVE_RELEASES.iter().rev().any(fails),
                "{}",
                fixture.display()
            );
        }
    }

    #[test]
    #[ignore = "needs AMD's libraries"]
    fn a_known_defect_is_a_note_for_that_release_and_a_failure_for_any_other_build() {
        let (folder, old) = (tempdir().unwrap(), release("0.1.5"));
        let trace = folder.path().join("short.att");
        let text = "sqtt 1 gfx11\nheader version=3\nwave_start\nwave_end delta=1";
        fs::write(&trace, rocprof_oracle_sqtt::text::assemble(text).unwrap().bytes).unwrap();
        let damage = |library: &str, status| {
            fuzz(&[trace.to_str().unwrap(), "--decoder", library, "--cases", "100"], status).0
        };
        assert_contains(message(&damage(&old, 0), "fuzz/known-defect"), "short-header");
        message(&damage(&rebuilt(&folder, &old), 1), "decoder/crash");
    }
}
