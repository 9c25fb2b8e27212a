//! Fixtures as their readers get them: the README, `reproduce.py`, and findings kept by their rule.

use std::fs;
use std::path::Path;

use assert_cmd::assert::Assert;
use rocprof_oracle_testkit::{corpus, files_under, python};
use tempfile::{TempDir, tempdir};

use super::{AS_0_1_6, Capture, TRACE};
use crate::fuzz::release;
use crate::support::{Printed, assert_contains, check, findings, message, oracle};

/// One wave, whose third instruction is a vector one where the program has a scalar one.
const UNSTITCHED: &str = "sqtt 1 gfx12
    code 0 4096 4 v_nop
    code 0 4100 4 v_mov_b32 v0, 0
    code 0 4104 4 s_mov_b32 s0, 0
    code 0 4108 4 s_endpgm
    header version=4
    reg compute=1 address=0xc value=16
    wave_start delta=1
    valu delta=2 repeat=40
    wave_end delta=5
    nop repeat=64";

fn reduce(input: impl AsRef<Path>, flags: &[&str]) -> TempDir {
    let out = tempdir().unwrap();
    oracle(["reduce", "-o"]).args([out.path(), input.as_ref()]).args(flags).assert().code(0);
    out
}

fn readme(fixture: &TempDir) -> String {
    fs::read_to_string(fixture.path().join("README.md")).unwrap()
}

/// Runs a copy of the script that has no file beside it, and no package.
fn reproduce(fixture: &TempDir, library: &str) -> Assert {
    let alone = tempdir().unwrap();
    fs::copy(fixture.path().join("reproduce.py"), alone.path().join("reproduce.py")).unwrap();
    let mut command = assert_cmd::Command::from_std(python());
    let outcome = command.args(["-I", "-S", "reproduce.py", library]).current_dir(&alone).assert();
    assert_eq!(files_under(alone.path(), "").len(), 1, "the script made a file");
    outcome
}

fn library(capture: &Capture, fault: &str) -> String {
    let flags = [AS_0_1_6[0], AS_0_1_6[1], &format!("-DFAULT={fault}")];
    capture.build("one_wave.c", &format!("{fault}.so"), &flags)
}

/// The fixture of a library that gets one stall wrong, and knows only the whole trace.
fn wrong_stall(capture: &Capture) -> TempDir {
    let flags = ["--decoder", &library(capture, "wrong_stall"), "--seconds", "0.000000001"];
    reduce(capture.path(TRACE), &flags)
}

#[test]
fn a_warning_is_kept_with_its_cause() {
    let capture = Capture::of(UNSTITCHED);
    let fixture = reduce(capture.root(), &["--rule", "health/unstitched"]);
    assert!(fs::read(fixture.path().join("trace.att")).unwrap().len() < 32);
    let cause = "after `v_mov_b32 v0, 0` at 0:0x1004; the ISA goes on with `s_mov_b32 s0, 0`";
    assert_contains(message(&check(&fixture, &["--strict"], 1), "health/unstitched"), cause);
    assert_contains(&readme(&fixture), cause);
    assert_contains(&readme(&fixture), "category=VALU");

    let again = reduce(&fixture, &["--rule", "health/unstitched"]);
    assert_contains(message(&check(&again, &[], 0), "health/unstitched"), cause);
}

#[test]
fn a_missing_program_stays_missing() {
    let capture = Capture::of(UNSTITCHED);
    fs::remove_file(capture.path("isa.txt")).unwrap();
    let fixture = reduce(capture.root(), &["--rule", "health/no-isa"]);
    assert_contains(message(&check(&fixture, &[], 0), "health/no-isa"), "have no PC");
}

#[test]
fn a_rule_that_finds_nothing_is_answered_with_those_that_do() {
    let capture = Capture::of(UNSTITCHED);
    let mut command = oracle(["reduce", ".", "-o", "bug", "--rule", "health/zero-fill"]);
    let refusal = command.current_dir(capture.root()).assert().code(2).err();
    assert_contains(&refusal, "no finding of health/zero-fill; found: ");
    assert_contains(&refusal, "health/unstitched");
    assert!(!capture.root().join("bug").exists());
}

#[test]
fn a_finding_on_a_file_beside_the_trace_keeps_both_whole() {
    let capture = Capture::one_wave();
    capture.write("isa.txt", "0 4096 four v_nop");
    capture.write("host/notes.txt", "private");
    let fixture = reduce(capture.root(), &["--rule", "isa/unreadable"]);
    let kept = ["README.txt", TRACE, "isa.txt"].map(|name| fixture.path().join(name));
    assert_eq!(files_under(fixture.path(), ""), kept);
    assert_contains(message(&check(&fixture, &[], 1), "isa/unreadable"), "line 1");
}

#[test]
fn leaving_files_out_makes_no_further_one_missing() {
    let (capture, viewer) = (Capture::one_wave(), tempdir().unwrap());
    let mut convert = oracle(["convert", &capture.path(TRACE), "--to", "viewer", "-o"]);
    convert.arg(viewer.path()).assert().code(0);
    fs::copy(capture.path(TRACE), viewer.path().join(Path::new(TRACE).file_name().unwrap()))
        .unwrap();
    fs::copy(capture.path("isa.txt"), viewer.path().join("isa.txt")).unwrap();
    fs::remove_file(&files_under(viewer.path(), "_wv0.json")[0]).unwrap();
    let missing = |folder: &TempDir| findings(&check(folder, &[], 1), "viewer/missing-file").len();
    assert_eq!(missing(&reduce(&viewer, &["--rule", "viewer/missing-file"])), missing(&viewer));
}

#[test]
fn the_readme_shows_the_difference_with_names_and_instruction_text() {
    let readme = readme(&wrong_stall(&Capture::one_wave()));
    for line in [
        "# `wave.instruction.stall` on a gfx12 trace",
        "-  instruction time=5 category=VALU stall=0 duration=1 pc=0:0x1004  v_mov_b32 v0, 0",
        "+  instruction time=5 category=VALU stall=4 duration=1 pc=0:0x1004  v_mov_b32 v0, 0",
        "python3 reproduce.py",
    ] {
        assert_contains(&readme, line);
    }
}

#[test]
#[ignore = "needs Python"]
fn the_script_tells_a_faulty_library_from_a_sound_a_dead_and_a_missing_one() {
    let capture = Capture::one_wave();
    let fixture = wrong_stall(&capture);
    for (fault, status, words) in [
        ("wrong_stall", 1, "wave.instruction.stall is [[0, 4, 0]] where [[0, 0, 0]] is expected"),
        ("none", 0, "does not have the fault"),
        ("debug_record", 0, "does not have the fault"),
        ("nothing", 1, "is [] where"),
        ("crash", 1, "crashed with SIGSEGV"),
        ("quit", 1, "ended the process"),
    ] {
        assert_contains(&reproduce(&fixture, &library(&capture, fault)).code(status).out(), words);
    }
    assert_contains(
        &reproduce(&fixture, &capture.path("isa.txt")).code(2).err(),
        "cannot be tested",
    );

    let crash = reduce(capture.path(TRACE), &["--decoder", &library(&capture, "crash")]);
    reproduce(&crash, &capture.path("crash.so")).code(1);
    reproduce(&crash, &capture.path("wrong_stall.so")).code(0);
}

#[test]
#[ignore = "needs Python"]
fn text_of_the_program_stays_text_in_the_readme_and_the_script() {
    let capture = Capture::one_wave();
    let text = "v_mov_b32 ``` <b>\u{1b}[2J\r``` \\\" + open('made','w') + \"\"\" \u{202e}é\\";
    let listing = String::from_utf8(capture.read("isa.txt")).unwrap();
    capture.write("isa.txt", listing.replace("v_mov_b32 v0, 0", text));
    let fixture = wrong_stall(&capture);
    assert_contains(
        &reproduce(&fixture, &capture.path("wrong_stall.so")).code(1).out(),
        "stall is",
    );
    reproduce(&fixture, &library(&capture, "none")).code(0);

    let mut command = python();
    let embedded =
        "import reproduce; print(reproduce.FIXTURE['files']['isa.txt'].decode(), end='')";
    command.args(["-B", "-X", "utf8", "-c", embedded]).current_dir(&fixture);
    assert_contains(&rocprof_oracle_testkit::run(&mut command), text);

    let (readme, mut fence, mut seen) = (readme(&fixture), None, 0);
    assert!(readme.bytes().all(|byte| matches!(byte, b'\n' | b' '..=b'~')));
    for line in readme.lines() {
        let backticks = line.len() - line.trim_start_matches('`').len();
        if backticks >= fence.unwrap_or(3) {
            fence = fence.is_none().then_some(backticks);
        } else if line.contains("<b>") {
            assert_eq!(fence, Some(4), "{line}");
            seen += 1;
        }
    }
    assert!(seen >= 3 && fence.is_none(), "{readme}");
}

#[test]
#[ignore = "needs AMD's libraries, the corpus and Python"]
fn live_native_the_script_of_a_real_fault_fails_only_with_the_faulty_release() {
    for (capture, rule, faulty, sound, text) in [
        ("gfx1100-sync", "decoder/disagreement", "0.1.5", "0.1.6", "s_barrier"),
        ("gfx1100-ops-unstitched", "health/silent-pc-loss", "0.1.6", "0.1.4", "pc=0:0x0"),
    ] {
        let capture = corpus(&format!("traces/{capture}"));
        let fixture = reduce(capture, &["--decoder", &release(faulty), "--rule", rule]);
        assert_contains(&readme(&fixture), text);
        reproduce(&fixture, &release(faulty)).code(1);
        reproduce(&fixture, &release(sound)).code(0);
        message(&check(&fixture, &["--strict", "--decoder", &release(faulty)], 1), rule);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn lost_pcs_of_a_real_capture_shrink_to_the_word_that_llvm_did_not_know() {
    let capture = corpus("traces/gfx1100-ops-unstitched");
    let fixture = reduce(&capture, &["--rule", "health/unstitched"]);
    assert!(fs::read(fixture.path().join("trace.att")).unwrap().len() < 128);
    let cause = |path: &Path| {
        let report = check(path, &[], 0);
        message(&report, "health/unstitched").split_once("after").unwrap().1.to_owned()
    };
    assert_eq!(cause(fixture.path()), cause(&capture));
}
