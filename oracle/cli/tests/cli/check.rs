//! What `check` finds under its PATHs, and when it refuses to pass.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use rocprof_oracle_testkit::{corpus, native_library, repository, run};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::inputs::{clean_run, file_ending, run_with_kernel_renamed, trace};
use crate::support::{Printed, assert_contains, check, findings, message, oracle};

fn count(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

#[test]
fn a_clean_run_passes_and_its_table_comes_before_the_verdict() {
    let folder = tempdir().unwrap();
    clean_run(&folder.path().join("run"));
    let text = oracle(["check", "run", "--strict"]).current_dir(&folder).assert().code(0).out();
    insta::with_settings!({snapshot_path => repository().join("golden/reports"), prepend_module_to_snapshot => false}, {
        insta::assert_snapshot!("clean-run", text);
    });
}

#[test]
fn the_built_in_corpus_passes_from_an_empty_folder() {
    let folder = tempdir().unwrap();
    let report = oracle(["check", "--format", "json"]).current_dir(&folder).assert().code(0).json();
    let fixtures =
        rocprof_oracle_testkit::files_under(&repository().join("fixtures/traces"), ".sqtt");
    assert_eq!(count(&report["traces"]), fixtures.len());
    for trace in report["traces"].as_array().unwrap() {
        assert!(trace["path"].as_str().unwrap().starts_with("(built-in)/fixtures/traces/"));
        if trace["architecture"] != "gfx1250" {
            assert_eq!(trace["compared_with"], json!(["recording of 0.1.6"]), "{trace}");
        }
    }
    assert!(report["runs"].as_array().unwrap().iter().any(|run| count(&run["formats"]) == 5));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
#[ignore = "needs AMD's libraries"]
fn live_native_the_built_in_corpus_is_a_conformance_suite() {
    let conform = |release, profile: &[&str]| {
        let mut command = oracle(["check", "--require", "native"]);
        command.args(profile).env("ROCPROF_TRACE_DECODER_LIB", native_library(release)).assert()
    };
    assert_contains(&conform("0.1.6", &[]).code(0).out(), "compared with native 0.1.6");
    conform("0.1.4", &["--profile", "0.1.6"]).code(1);
}

#[test]
fn nothing_to_check_is_status_2_and_still_a_report() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("notes.txt"), "nothing here").unwrap();
    for path in [folder.path(), &folder.path().join("notes.txt"), &folder.path().join("missing")] {
        let report = check(path, &[], 2);
        assert_eq!(report["verdict"], "error");
        assert_contains(report["error"].as_str().unwrap(), path.to_str().unwrap());
    }
}

#[test]
fn instruction_statistics_alone_are_nothing_to_check() {
    let folder = tempdir().unwrap();
    let statistics =
        "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n1,0,s_nop,1,4,0,0,\n";
    fs::write(folder.path().join("stats_ui_output_agent_1_dispatch_1.csv"), statistics).unwrap();
    assert_contains(check(&folder, &[], 2)["error"].as_str().unwrap(), "nothing");
}

#[test]
fn binary_files_that_only_start_like_a_trace_are_passed_over() {
    let folder = tempdir().unwrap();
    let header = fs::read(trace(folder.path())).unwrap()[..8].to_vec();
    for seed in 1..20_u32 {
        let noise = (1..5000_u32)
            .flat_map(|n| (n * seed).wrapping_pow(3).wrapping_mul(0x9e37_79b9).to_be_bytes());
        let bytes: Vec<_> = header.iter().copied().chain(noise).collect();
        fs::write(folder.path().join(format!("tensor{seed}.bin")), bytes).unwrap();
    }
    assert_eq!(count(&check(&folder, &[], 0)["traces"]), 1);
}

#[test]
fn the_verdict_says_when_it_is_of_the_built_in_corpus() {
    let printed = oracle(["check"]).assert().success().out();
    assert_contains(printed.lines().last().unwrap(), "; built-in corpus");
}

#[test]
fn an_empty_path_fails_beside_a_good_one() {
    let (good, empty) = (tempdir().unwrap(), tempdir().unwrap());
    clean_run(good.path());
    let report = check(&good, &[empty.path().to_str().unwrap()], 1);
    assert_eq!(findings(&report, "input/nothing-found")[0]["path"], json!(empty.path()));
    assert_eq!(count(&report["runs"]), 1);
}

#[test]
fn links_loops_pipes_and_overlapping_paths_give_each_run_once() {
    let folder = tempdir().unwrap();
    let (data, inner) = (folder.path().join("data"), folder.path().join("data/run"));
    clean_run(&inner);
    run_with_kernel_renamed(&folder.path().join("not asked for"), "wrong");
    symlink(file_ending(&inner, "results.json"), inner.join("latest.json")).unwrap();
    symlink("..", inner.join("up")).unwrap();
    symlink("../..", inner.join("further up")).unwrap();
    symlink("run", data.join("a latest")).unwrap();
    fs::write(inner.join("._1_results.json"), "what macOS adds").unwrap();
    run(std::process::Command::new("mkfifo").arg(inner.join("2_results.json")));

    let report = check(&data, &[inner.to_str().unwrap(), "--strict"], 0);
    assert_eq!(count(&report["runs"]), 1);
    assert_contains(report["runs"][0]["path"].as_str().unwrap(), "data/run/");

    symlink("itself", data.join("itself")).unwrap();
    assert_contains(message(&check(&data, &["--strict"], 1), "input/left-out"), "nowhere");
}

#[test]
fn a_folder_that_cannot_be_listed_fails() {
    let folder = tempdir().unwrap();
    clean_run(folder.path());
    // Deeper than a path may be long, which stops root too.
    let script = r#"for _ in $(seq 20); do mkdir "$0" && cd -P "$0" || exit 0; done"#;
    run(std::process::Command::new("sh")
        .args(["-c", script, &"d".repeat(250)])
        .current_dir(&folder));
    assert_contains(message(&check(&folder, &[], 1), "input/unreadable"), "cannot be listed");
}

#[test]
fn odd_names_are_checked_and_cannot_act_on_a_terminal() {
    let folder = tempdir().unwrap();
    let odd = folder.path().join(OsStr::from_bytes(b"-a b?#%41 '\n\x1b[2J\xff"));
    clean_run(&odd);
    trace(&odd.join("att"));
    let text = oracle(["check"]).arg(&odd).env("CLICOLOR_FORCE", "1").assert().code(0).out();
    assert_contains(&text, "-a b?#%41 '\\n\\u{1b}[2J\u{fffd}");
    assert_contains(&text, "\x1b[32mPASS");
    assert_contains(&text, "1 run, 1 trace checked");
}

#[test]
fn renamed_files_are_recognised_by_content() {
    let folder = tempdir().unwrap();
    fs::rename(trace(folder.path()), folder.path().join("capture.bin")).unwrap();
    clean_run(&folder.path().join("run"));
    fs::rename(file_ending(folder.path(), "results.db"), folder.path().join("run/store")).unwrap();
    let report = check(&folder, &["--require", "rocpd"], 0);
    assert_eq!((count(&report["traces"]), count(&report["runs"])), (1, 1));
}

#[test]
fn a_lone_trace_is_reported_and_require_makes_that_a_failure() {
    let folder = tempdir().unwrap();
    trace(folder.path());
    let report = check(&folder, &[], 0);
    assert_contains(message(&report, "check/traces-not-cross-checked"), "1 of 1 traces");
    assert_eq!(report["traces"][0]["compared_with"], json!([]));

    let required =
        |what| message(&check(&folder, &["--require", what], 1), "check/required").to_owned();
    assert_contains(&required("native"), "no decoder library");
    assert_contains(&required("json,csv"), "json, csv, but there is no run");
}

#[test]
fn a_required_format_must_be_in_every_run() {
    let folder = tempdir().unwrap();
    clean_run(folder.path());
    check(&folder, &["--require", "json,perfetto,otf2,rocpd,csv"], 0);
    assert_contains(
        message(&check(&folder, &["--require", "native"], 1), "check/required"),
        "no thread trace",
    );
    fs::remove_file(file_ending(folder.path(), ".pftrace")).unwrap();
    check(&folder, &["--require", "json"], 0);
    message(&check(&folder, &["--require", "json,perfetto"], 1), "formats/required");
}

#[test]
fn an_unusable_library_is_status_2() {
    let folder = tempdir().unwrap();
    let not_a_library = trace(folder.path());
    let report = check(&folder, &["--decoder", not_a_library.to_str().unwrap()], 2);
    assert_contains(report["error"].as_str().unwrap(), "one.att");
}

#[test]
fn the_report_does_not_depend_on_the_number_of_threads() {
    let folder = tempdir().unwrap();
    for name in ["a", "b", "c"] {
        run_with_kernel_renamed(&folder.path().join(name), name);
        trace(&folder.path().join(name).join("att"));
    }
    assert_eq!(check(&folder, &["--jobs", "1"], 1), check(&folder, &["--jobs", "5"], 1));
}

#[test]
#[ignore = "needs the reference corpus"]
fn every_capture_of_the_corpus_passes() {
    let report = check(corpus("traces"), &[], 0);
    assert_eq!(count(&report["traces"]), 127);
}

#[test]
#[ignore = "needs the reference corpus"]
fn a_run_without_events_passes_only_beside_thread_traces() {
    let folder = tempdir().unwrap();
    crate::support::copy_folder(&corpus("runs/real-empty-rocpd"), folder.path());
    trace(&folder.path().join("elsewhere"));
    message(&check(&folder, &[], 1), "run/empty");
    trace(folder.path());
    check(&folder, &[], 0);
}

#[test]
fn statistics_alone_pass_with_a_warning_and_are_too_little_to_diff() {
    let (whole, kept) = (tempdir().unwrap(), tempdir().unwrap());
    clean_run(whole.path());
    let statistics = file_ending(whole.path(), "kernel_stats.csv");
    fs::copy(statistics, kept.path().join("1_kernel_stats.csv")).unwrap();
    message(&check(&kept, &[], 0), "run/partial");
    check(&kept, &["--strict"], 1);
    oracle(["diff"]).args([kept.path(), kept.path()]).assert().failure();
}
