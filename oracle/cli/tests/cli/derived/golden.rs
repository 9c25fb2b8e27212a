//! `golden` and `record`.

use std::fs;
use std::path::Path;
use std::sync::Barrier;
use std::thread;

use assert_cmd::assert::Assert;
use rocprof_oracle::Goldens;
use rocprof_oracle_testkit::{compile_c_library, corpus, files_under, native_library, repository};
use tempfile::{TempDir, tempdir};

use super::capture::{Capture, rules_in};
use crate::support::{Printed, assert_contains, check, copy_folder, message, oracle};

const SNAP: &str = "70_9_shader_engine_N_3.att.snap";

fn golden(action: &str, path: &Path, dir: &Path, flags: &[&str], status: i32) -> Assert {
    oracle(["golden", action]).arg(path).arg("--dir").arg(dir).args(flags).assert().code(status)
}

/// A folder with the goldens of `path`.
fn blessed(path: &Path) -> TempDir {
    let dir = tempdir().unwrap();
    golden("update", path, dir.path(), &[], 0);
    golden("check", path, dir.path(), &[], 0);
    dir
}

fn fails_with(path: &Path, dir: &TempDir) -> serde_json::Value {
    golden("check", path, dir.path(), &["--format", "json"], 1).json()
}

/// A run of three kernels as CSV, by process `pid` from time `start`.
pub(super) fn run(pid: u32, start: u64, last_kernel: &str) -> TempDir {
    let mut csv = "Kind,Agent_Id,Queue_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,\
                   Correlation_Id,Start_Timestamp,End_Timestamp\n"
        .to_owned();
    for (n, name) in (1..).zip(["fill", "gemm", last_kernel]) {
        let (begin, end) = (start + 100 * n, start + 100 * n + start % 50);
        csv += &format!("KERNEL_DISPATCH,Agent 2,1,{pid},{n},{n},{name},{n},{begin},{end}\n");
    }
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join(format!("node{pid}"))).unwrap();
    fs::write(folder.path().join(format!("node{pid}/{pid}_kernel_trace.csv")), csv).unwrap();
    folder
}

#[test]
fn one_changed_stall_fails_with_a_diff_that_points_at_its_wave() {
    let dir = blessed(Capture::new().path());
    let before = fs::read(dir.path().join(SNAP)).unwrap();
    let changed =
        Capture::new().plant("delta=1 slots=2\ninst delta=3", "delta=2 slots=2\ninst delta=2");
    let text = golden("check", changed.path(), dir.path(), &[], 1).out();
    assert_contains(&text, "@@ trace 70_9_shader_engine_1_3.att @@");
    assert_contains(&text, "-  wave cu=0 simd=0 slot=1 time=21..40 instructions=5 stall=9");
    assert_contains(&text, "+  wave cu=0 simd=0 slot=1 time=21..40 instructions=5 stall=8");
    assert_eq!(text.matches("+  wave").count(), 1, "{text}");
    assert_eq!(fs::read(dir.path().join(SNAP)).unwrap(), before);

    assert_contains(&golden("update", changed.path(), dir.path(), &[], 0).out(), "updated");
    golden("check", changed.path(), dir.path(), &[], 0);
}

#[test]
fn a_golden_of_a_run_survives_a_fresh_capture_but_not_a_renamed_kernel() {
    let dir = blessed(run(41000, 1_000_007, "reduce").path());
    golden("check", run(52111, 9_000_031, "reduce").path(), dir.path(), &[], 0);
    let report = fails_with(run(41000, 1_000_007, "reduce2").path(), &dir);
    assert_eq!(rules_in(&report, ""), ["golden/mismatch"]);
    assert_contains(message(&report, "golden/mismatch"), r#"kernel_dispatch "reduce": 1 -> 0"#);
    assert_contains(report["findings"][0]["detail"].as_str().unwrap(), r#""reduce2": 0 -> 1"#);
}

#[test]
fn an_update_turns_a_run_golden_of_version_1_into_version_2() {
    let (released, dir) = (repository().join("golden/released/1cef2be"), tempdir().unwrap());
    copy_folder(&released.join("goldens"), dir.path());
    let inputs = released.join("inputs");
    golden("check", &inputs, dir.path(), &["--memory", "1M"], 0);
    let told = golden("update", &inputs, dir.path(), &["--memory", "1M"], 0).out();
    assert_contains(&told, "1 file changed");
    let updated = told.lines().find_map(|line| line.strip_prefix("updated ")).unwrap();
    assert_contains(&fs::read_to_string(updated).unwrap(), "golden 2\nrun snapshot 2\n");
    golden("check", &inputs, dir.path(), &[], 0);
}

#[test]
fn updates_at_once_leave_the_goldens_of_one_of_them() {
    let jobs = ["left", "right"].map(|side| {
        let job = tempdir().unwrap();
        for name in ["a", "b", "c", side] {
            copy_folder(run(41000, 1_000_007, side).path(), &job.path().join(name));
        }
        job
    });
    for _ in 0..8 {
        let (dir, start) = (tempdir().unwrap(), Barrier::new(jobs.len()));
        let goldens = jobs.each_ref().map(|job| Goldens::new(job.path(), dir.path()));
        thread::scope(|scope| {
            for goldens in &goldens {
                scope.spawn(|| {
                    start.wait();
                    assert!(goldens.update().unwrap().report.passed());
                });
            }
        });
        let passing = goldens.iter().filter(|it| it.check().unwrap().report.passed());
        assert_eq!(passing.count(), 1, "{:#?}", files_under(dir.path(), ""));
    }
}

#[test]
#[ignore = "needs the reference corpus"]
fn real_counters_that_die_or_miscount_waves_can_fail_a_gate() {
    let [stable, default] =
        ["stable", "default"].map(|state| corpus("single-format/counter-power-state").join(state));
    for (old, new) in [(&stable, &default), (&default, &stable)] {
        let report = fails_with(new, &blessed(old));
        assert_eq!(report["findings"].as_array().unwrap().len(), 3, "{report:#}");
        assert_contains(message(&report, "golden/mismatch"), "0 in every dispatch");
        let diff = oracle(["diff"]).args([old, new]).assert().code(1).out();
        assert_contains(&diff, "run-diff/counters");
    }
    for (name, warns) in [("rep1", true), ("rep2", false)] {
        let report =
            check(corpus("single-format/counter-waves").join(name), &["--strict"], warns.into());
        assert_eq!(rules_in(&report, "counters/waves").len(), usize::from(warns), "{name}");
    }
}

#[test]
fn missing_and_orphaned_goldens_fail_and_update_removes_only_its_own() {
    let capture = Capture::new();
    let dir = blessed(capture.path());
    fs::rename(dir.path().join(SNAP), dir.path().join("old.snap")).unwrap();
    assert_eq!(
        rules_in(&fails_with(capture.path(), &dir), ""),
        ["golden/missing", "golden/orphan"]
    );
    fs::write(dir.path().join("theirs.snap"), "---\nsource: a.rs\n---\ntext\n").unwrap();
    golden("update", capture.path(), dir.path(), &[], 0);
    assert_eq!(
        files_under(dir.path(), ""),
        [SNAP, "theirs.snap"].map(|name| dir.path().join(name))
    );
}

#[test]
fn windows_line_endings_are_fine_and_a_newer_version_is_refused() {
    let capture = Capture::new();
    let dir = blessed(capture.path());
    let (file, text) = (dir.path().join(SNAP), fs::read_to_string(dir.path().join(SNAP)).unwrap());
    fs::write(&file, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    golden("check", capture.path(), dir.path(), &[], 0);
    fs::write(&file, text.replace("golden 1", "golden 3")).unwrap();
    assert_contains(message(&fails_with(capture.path(), &dir), "golden/unreadable"), "version 3");
    assert_contains(&golden("update", capture.path(), dir.path(), &[], 2).err(), "version 3");
}

#[test]
fn a_broken_input_is_never_blessed_and_nothing_is_no_pass() {
    let capture = Capture::new();
    let dir = blessed(capture.path());
    let before = fs::read(dir.path().join(SNAP)).unwrap();
    fs::write(capture.trace(1), "not a trace at all").unwrap();
    let text = golden("update", capture.path(), dir.path(), &[], 1).out();
    assert_contains(&text, "golden/unusable-input");
    let empty = tempdir().unwrap();
    golden("update", empty.path(), dir.path(), &[], 2);
    golden("check", empty.path(), empty.path(), &[], 2);
    assert_eq!(fs::read(dir.path().join(SNAP)).unwrap(), before);
}

/// insta compares the files in `golden/snapshots` with what the command writes.
#[test]
fn the_fixtures_have_their_goldens() {
    let (fixtures, kept) = (repository().join("fixtures"), repository().join("golden/snapshots"));
    let fresh = blessed(&fixtures);
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(&kept);
    settings.set_prepend_module_to_snapshot(false);
    for file in files_under(fresh.path(), ".snap") {
        let (name, text) =
            (file.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&file).unwrap());
        settings.bind(|| insta::assert_snapshot!(name, text.split_once("\n---\n").unwrap().1));
    }
    golden("check", &fixtures, &kept, &[], 0);
}

#[test]
fn a_library_that_dies_is_a_finding_and_leaves_no_file() {
    let (capture, scratch) = (Capture::new(), tempdir().unwrap());
    let (source, library) = (scratch.path().join("abort.c"), scratch.path().join("abort.so"));
    fs::write(&source, "int rocprof_trace_decoder_parse_data(void) { __builtin_trap(); }").unwrap();
    compile_c_library(&source, &library, &[]);
    let (library, out) = (library.to_str().unwrap(), scratch.path().join("out"));
    let record = oracle(["record", "--decoder", library]).arg(capture.path()).assert().code(1);
    let update = golden("update", capture.path(), &out, &["--decoder", library], 1);
    let diff = oracle(["diff", "--old", "rust", "--new", library]).arg(capture.path()).assert();
    for run in [record, update, diff.code(1)] {
        assert_contains(&run.out(), "decoder/crash");
    }
    assert!(!out.exists() && files_under(capture.path(), "").len() == 3);
    oracle(["record", "--decoder", "rust"]).arg(capture.path()).assert().code(2);
}

#[test]
#[ignore = "needs AMD's libraries"]
fn live_native_results_are_recorded_and_share_their_goldens_with_the_rust_decoder() {
    let capture = Capture::new();
    let dir = blessed(capture.path());
    for (release, status) in [("0.1.6", 0), ("0.1.4", 1)] {
        let library = native_library(release);
        golden(
            "check",
            capture.path(),
            dir.path(),
            &["--decoder", library.to_str().unwrap()],
            status,
        );
    }
    let mut record = oracle(["record", "--decoder"]);
    record.arg(native_library("0.1.4")).arg(capture.path()).assert().code(0);
    let report = check(capture.path(), &[], 0);
    assert_eq!(report["traces"][1]["compared_with"][0], "recording of 0.1.4");
    message(&check(capture.plant("op=33", "op=34").path(), &[], 1), "recording/unusable");
}
