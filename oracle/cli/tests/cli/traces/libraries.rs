//! Libraries that behave, and libraries that do not.

use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};

use super::{AS_0_1_6, Capture, TRACE, json_lines};
use crate::support::{Printed, assert_contains, check, findings, message, oracle, process};

fn check_with(capture: &Capture, build: &[&str], flags: &[&str], status: i32) -> Value {
    let library = capture.library(&[&AS_0_1_6, build].concat());
    check(capture.root(), &[&["--decoder", &library], flags].concat(), status)
}

#[test]
fn a_library_that_agrees_is_named_with_how_much_was_compared() {
    let capture = Capture::one_wave();
    let report = check_with(&capture, &["-DFAULT=chatter"], &["--require", "native"], 0);
    assert_eq!(report["traces"][0]["compared_with"], json!(["native 0.1.6"]));
    let comparison = &report["traces"][0]["comparisons"][0];
    assert_eq!(comparison["compared"], json!({"waves": 1, "instructions": 3, "records": 4}));
    assert_eq!(comparison["decoder"]["path"], capture.path("stub.so"));
    let hash = rocprof_oracle_files::sha256(&capture.read("stub.so")[..]).unwrap();
    assert_eq!(comparison["decoder"]["sha256"], hash);
    assert_contains(message(&report, "decoder/known-defects"), "0.1.6");
}

#[test]
fn one_wrong_stall_is_found_and_placed() {
    let report = check_with(&Capture::one_wave(), &["-DFAULT=wrong_stall"], &[], 1);
    let found = message(&report, "decoder/disagreement");
    for part in [
        "shader_engine_0_3.att",
        "slot 2",
        "instruction 1 (v_mov_b32 v0, 0)",
        "stall is 0 against 4",
    ] {
        assert_contains(found, part);
    }
    let diff = findings(&report, "decoder/disagreement")[0]["detail"].as_str().unwrap();
    assert_contains(diff, "\n+ time=5 category=VALU stall=4");
    assert_eq!(report["traces"][0]["comparisons"][0]["waves"]["time"], 5);
}

#[test]
fn the_printed_command_reproduces_a_disagreement_with_the_program_that_was_given() {
    let capture = Capture::one_wave();
    let listing = capture.path("elsewhere.txt");
    fs::rename(capture.path("isa.txt"), &listing).unwrap();
    let report = check_with(&capture, &["-DFAULT=wrong_stall"], &["--isa", &listing], 1);
    let command = findings(&report, "decoder/disagreement")[0]["reproduce"].as_str().unwrap();
    let words = command.split(' ').skip(1).map(|word| word.trim_matches('\''));
    let again = oracle(words).args(["--format", "json"]).assert().code(1).json();
    assert_eq!(findings(&again, "decoder/disagreement"), findings(&report, "decoder/disagreement"));
}

#[test]
fn the_printed_command_reproduces_a_crash_on_a_trace_in_an_archive() {
    let (capture, folder) = (Capture::one_wave(), tempfile::tempdir().unwrap());
    let mut archive = tar::Builder::new(fs::File::create(folder.path().join("a.tar")).unwrap());
    archive.append_dir_all("job", capture.root()).unwrap();
    archive.finish().unwrap();
    let library = capture.library(&[&AS_0_1_6[..], &["-DFAULT=crash"]].concat());
    let crash_of = |words: &[&str]| {
        let mut command = oracle(words);
        let report = command.args(["--format", "json"]).current_dir(&folder).assert().code(1);
        findings(&report.json(), "decoder/crash")[0].clone()
    };
    for words in [
        &["diff", "--old", "rust", "--new"][..],
        &["golden", "update", "--decoder"],
        &["record", "-o", "recordings", "--decoder"],
    ] {
        let crash = crash_of(&[words, &[&library, "a.tar"]].concat());
        let command = crash["reproduce"].as_str().unwrap();
        assert!(command.starts_with("rocprof-oracle check a.tar "), "{command}");
        let words = Vec::from_iter(command.split(' ').skip(1).map(|it| it.trim_matches('\'')));
        assert_eq!(crash_of(&words), crash);
    }
}

#[test]
fn diff_tells_of_one_wrong_stall_as_one_change() {
    let capture = Capture::one_wave();
    let library = capture.library(&[&AS_0_1_6[..], &["-DFAULT=wrong_stall"]].concat());
    let mut diff = oracle(["diff", "--format", "json", "--old", "rust", "--new", &library]);
    let changes = &diff.arg(capture.root()).assert().code(1).json()["changes"];
    assert_eq!((&changes[0]["kind"], &changes[1]), (&json!("instruction.stall"), &Value::Null));
}

#[test]
fn each_misbehaviour_is_a_finding_that_says_which_and_the_other_traces_are_checked() {
    for (fault, rule, words) in [
        ("crash", "decoder/crash", "crashed with signal 11"),
        ("quit", "decoder/exit", "exited early, with status 0"),
        ("hang", "decoder/hang", "timed out after 2.0 s"),
        ("nothing", "decoder/no-records", "returned nothing"),
        ("print_for_ever", "decoder/flood", "flooded its output"),
        ("deliver_for_ever", "decoder/flood", "MiB of records"),
        ("misalign", "decoder/crash", "impossible array"),
        ("scribble", "decoder/crash", "wrote to a file descriptor"),
    ] {
        let capture = Capture::one_wave();
        let padded = [capture.read(TRACE), vec![0; 32]].concat();
        capture.write("host/7_42_shader_engine_1_3.att", &padded);
        let build = [&format!("-DFAULT={fault}")[..], &format!("-DSPARED={}", padded.len())];
        let timeout = if fault == "hang" { "2" } else { "300" };
        let report = check_with(&capture, &build, &["--decoder-timeout", timeout], 1);
        assert_contains(message(&report, rule), words);
        assert_eq!(findings(&report, rule).len(), 1, "{fault}");
        assert_eq!(report["traces"][1]["comparisons"][0]["compared"]["instructions"], 3, "{fault}");
    }
}

#[test]
fn a_crash_while_loading_is_a_finding_with_the_last_words() {
    let report = check_with(&Capture::one_wave(), &["-DAT_LOAD=crash"], &[], 1);
    assert_eq!(findings(&report, "decoder/crash")[0]["detail"], "about to  [2Jcrash");
    assert_eq!(report["traces"][0]["compared_with"], json!([]));
}

#[test]
fn memory_is_limited() {
    let capture = Capture::one_wave();
    let limited = check_with(&capture, &["-DFAULT=allocate"], &["--decoder-memory", "512M"], 1);
    assert_contains(message(&limited, "decoder/crash"), "SIGABRT");
    let roomy = check_with(&capture, &["-DFAULT=allocate"], &[], 1);
    assert_contains(message(&roomy, "decoder/exit"), "status 7");
}

#[test]
fn a_library_that_vanishes_is_not_blamed() {
    let capture = Capture::one_wave();
    let mut options = rocprof_oracle_traces::LibraryOptions::default();
    options.worker = Some(crate::support::PROGRAM.into());
    let library = capture.library(&["-DAT_LOAD=crash"]);
    let mut checker = rocprof_oracle_traces::Checker::default();
    checker.libraries =
        vec![rocprof_oracle_traces::Engine::library(library.as_ref(), &options).unwrap()];
    fs::remove_file(library).unwrap();
    let mut totals = rocprof_oracle_records::Summary::default();
    let checked = checker.check(capture.path(TRACE).as_ref(), &mut totals);
    assert_eq!((checked.findings[0].rule.as_str(), totals.waves), ("decoder/unavailable", 1));
}

#[test]
fn an_unusable_library_is_status_2() {
    let capture = Capture::one_wave();
    let foreign = capture.library(&["-Drocprof_trace_decoder_parse_data=other"]);
    for library in [foreign, capture.path("isa.txt"), capture.path("absent.so")] {
        let refusal = oracle(["check", &capture.path(""), "--decoder", &library]).assert().code(2);
        assert_contains(&refusal.err(), &library);
        capture.decode(&["--decoder", &library]).assert().code(2);
    }
}

#[test]
fn the_handle_api_serves_decode_and_check() {
    let capture = Capture::one_wave();
    let library = capture.build("handle_api.c", "handle.so", &[]);
    // Too long to go with the request, so that the child has to ask.
    let code: String =
        (0..2000).map(|index| format!("1 {} 4 {}\n", 4 * index, "v".repeat(99))).collect();
    capture.write("isa.txt", code);
    let lines = json_lines(&capture.decode(&["--decoder", &library]).assert().code(0).out());
    let kinds: std::collections::BTreeSet<_> =
        lines.iter().map(|line| line["record"].as_str()).collect();
    assert_eq!(kinds.len(), 13, "eleven types, an unknown one and the status: {kinds:?}");
    let seen = lines.iter().find(|line| line["record"] == "shaderdata").unwrap();
    assert_eq!((&seen["simd"], &seen["wave_id"]), (&json!(4), &json!(99)));

    let report = check(capture.root(), &["--decoder", &library], 1);
    let decoder = &report["traces"][0]["comparisons"][0]["decoder"];
    assert_eq!((&decoder["version"], &decoder["profile"]), (&json!("0.2.3"), &json!("0.2")));
    assert_contains(message(&report, "decoder/unverified-profile"), "0.2");
}

#[test]
fn a_trace_that_fills_its_last_page_is_followed_by_zeros() {
    let capture = Capture::one_wave();
    capture.write(TRACE, vec![1; 1 << 16]);
    let library = capture.build("handle_api.c", "handle.so", &[]);
    let lines = json_lines(&capture.decode(&["--decoder", &library]).assert().code(0).out());
    assert!(lines.iter().any(|line| line["value"] == 1 << 16));
}

#[test]
fn a_library_like_no_release_is_said_to_be_so() {
    let capture = Capture::one_wave();
    let report =
        check(capture.root(), &["--decoder", &capture.library(&[]), "--profile", "0.1.6"], 0);
    assert_contains(message(&report, "decoder/unknown-release"), "no known release");
}

#[test]
fn our_own_drop_in_is_no_second_decoder() {
    let capture = Capture::one_wave();
    let report = check_with(&capture, &["-DDROP_IN"], &["--require", "native"], 1);
    assert_contains(message(&report, "decoder/not-independent"), "drop-in");
    assert_eq!(report["traces"][0]["compared_with"], json!([]));
    assert_eq!(report["traces"][0]["profile"], "0.1.5");
}

#[test]
fn the_library_is_looked_for_in_order() {
    let capture = Capture::one_wave();
    let stub = fs::read(capture.library(&AS_0_1_6)).unwrap();
    let places = [
        ("ROCPROF_TRACE_DECODER_LIB", "named.so", "named.so"),
        ("LD_LIBRARY_PATH", "loader", "loader/librocprof-trace-decoder.so"),
        ("ROCM_HOME", "home", "home/lib/librocprof-trace-decoder.so.0.10"),
        ("ROCM_PATH", "path", "path/lib/librocprof-trace-decoder.so"),
        (
            "VIRTUAL_ENV",
            "venv",
            "venv/lib/python3.12/site-packages/_rocm_sdk_core/lib/librocprof-trace-decoder.so.0.1",
        ),
    ];
    capture.write("home/lib/librocprof-trace-decoder.so.0.9", &stub);
    let files = places.map(|(_, _, file)| capture.write(file, &stub));
    for (first, expected) in files.iter().enumerate() {
        let mut command = oracle(["check", "--format", "json", &capture.path(TRACE)]);
        command.envs(
            places[first..].iter().map(|(variable, value, _)| (variable, capture.path(value))),
        );
        let report = command.assert().code(0).json();
        assert_eq!(&report["traces"][0]["comparisons"][0]["decoder"]["path"], expected);
    }
}

#[test]
fn the_search_of_the_system_can_be_switched_off() {
    let capture = Capture::one_wave();
    let wheel =
        ".local/lib/python3.12/site-packages/_rocm_sdk_core/lib/librocprof-trace-decoder.so";
    let installed = capture.build("one_wave.c", wheel, &AS_0_1_6);
    for (switch, expected) in [("", json!(installed)), ("1", Value::Null)] {
        let mut command = oracle(["check", "--format", "json", &capture.path(TRACE)]);
        command.env("HOME", capture.root()).env("ROCPROF_ORACLE_NO_SYSTEM_SEARCH", switch);
        let report = command.assert().code(0).json();
        assert_eq!(report["traces"][0]["comparisons"][0]["decoder"]["path"], expected);
    }
}

/// The live processes that have `library` loaded.
fn hosts_of(library: &str) -> usize {
    let maps = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .map(|process| fs::read_to_string(process.path().join("maps")));
    maps.flatten().filter(|maps| maps.contains(library)).count()
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120));
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn no_child_outlives_an_interrupted_or_killed_check() {
    let capture = Capture::one_wave();
    let library = capture.library(&["-DFAULT=hang"]);
    for signal in ["INT", "KILL"] {
        let mut command = process([
            "check",
            &capture.path(TRACE),
            "--decoder-timeout",
            "600",
            "--decoder",
            &library,
        ]);
        let mut parent = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| hosts_of(&library) == 1);
        let kill = format!("kill -s {signal} {}", parent.id());
        rocprof_oracle_testkit::run(std::process::Command::new("sh").args(["-c", &kill]));
        assert!(!parent.wait().unwrap().success());
        wait_until(|| hosts_of(&library) == 0);
    }
}

#[test]
fn what_a_hung_library_started_is_killed_with_it() {
    let capture = Capture::one_wave();
    check_with(&capture, &["-DFAULT=fork_and_hang"], &["--decoder-timeout", "1"], 1);
    wait_until(|| hosts_of(&capture.path("stub.so")) == 0);
}
