//! What lies beside rocprofv3's output: other profilers' files, notes, logs and downloads.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::inputs::{clean_run, file_ending, run_with_kernel_renamed, trace};
use crate::support::{Printed, assert_contains, check, findings, message, oracle, shell};

const STATISTICS: &str = "\"Name\",\"Calls\",\"TotalDurationNs\",\"AverageNs\",\"Percentage\",\
                          \"MinNs\",\"MaxNs\",\"StdDev\"\n\"fill\",1,70,70.0,100.00,70,70,0.0\n";

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn beside_a_run(files: &[(&str, &str)]) -> TempDir {
    let folder = folder_with(files);
    clean_run(&folder.path().join("out"));
    folder
}

fn run_count(report: &Value) -> usize {
    report["runs"].as_array().unwrap().len()
}

#[test]
fn a_note_or_a_log_that_quotes_a_table_is_no_run() {
    let quoted = format!("Yesterday:\n\n{STATISTICS}\nDone in 3 s.\n");
    let log = format!("{STATISTICS}job finished\n");
    let files = [("README.md", &*quoted), ("notes.txt", &*quoted), ("slurm-7.out", &*log)];
    let folder = beside_a_run(&files);
    assert_eq!(run_count(&check(&folder, &["--strict"], 0)), 1);
    oracle(["info"]).arg(folder.path()).assert().code(0);
}

#[test]
fn a_table_is_a_run_under_any_name() {
    let folder = beside_a_run(&[]);
    let table = fs::read(file_ending(&folder.path().join("out"), "kernel_trace.csv")).unwrap();
    fs::write(folder.path().join("kernels.dat"), table).unwrap();
    assert_eq!(run_count(&check(&folder, &[], 0)), 2);
}

#[test]
fn other_profilers_are_named_and_alone_they_do_not_pass() {
    let v1 = [
        ("out_results.csv", "\"Index\",\"KernelName\",\"gpu-id\",\"BeginNs\"\n0,\"fill\",2,7\n"),
        ("out_results.json", "{ \"traceEvents\":[{}\n,{\"ph\":\"M\"}\n"),
        ("out_results.db", "not rocpd"),
    ];
    let v2 =
        [("7_hip_api_trace.csv", "Domain,Function,Start_Timestamp,End_Timestamp\nHIP,f,1,2\n")];
    let compute = [
        ("pmc_perf.csv", "Dispatch_ID,GPU_ID,Queue_ID,Kernel_Name,SQ_WAVES\n0,2,1,fill,4\n"),
        (
            "torch_trace_SQ_counter_collection.csv",
            "GPU_ID,Kernel_Name,Counter_Name,Counter_Value\n2,fill,SQ_WAVES,4\n",
        ),
    ];
    let script = [("my_kernel_trace.csv", "name,us\nfill,1\n")];
    for (files, tool) in [
        (&v1[..], "rocprof v1"),
        (&v2, "rocprof v2"),
        (&compute, "rocprof-compute"),
        (&script, "another program"),
    ] {
        let report = check(beside_a_run(files), &["--strict"], 0);
        assert_eq!(run_count(&report), 1);
        assert_contains(message(&report, "input/other-tool"), &format!("output of {tool} was not"));
        assert_eq!(findings(&report, "input/other-tool")[0]["count"], files.len());
        assert_contains(check(folder_with(files), &[], 2)["error"].as_str().unwrap(), tool);
    }
}

#[test]
fn a_file_of_a_run_that_looks_like_another_tool_s_is_still_its_fault() {
    let folder = beside_a_run(&[]);
    let calls = file_ending(&folder.path().join("out"), "hip_api_trace.csv");
    fs::write(calls, "Domain,Function,Start_Timestamp,End_Timestamp\nHIP,f,1,2\n").unwrap();
    assert_eq!(findings(&check(&folder, &[], 1), "file/foreign").len(), 1);
}

#[test]
fn files_of_rocprofiler_systems_get_the_rules_for_one_file() {
    let (run, folder) = (tempdir().unwrap(), tempdir().unwrap());
    clean_run(run.path());
    let trace = fs::read(file_ending(run.path(), ".pftrace")).unwrap();
    fs::copy(file_ending(run.path(), ".db"), folder.path().join("rocpd-7.db")).unwrap();
    fs::write(folder.path().join("perfetto-trace-7.proto"), &trace).unwrap();
    fs::write(folder.path().join("schema.proto"), "\nsyntax = \"proto3\";\n").unwrap();
    let report = check(&folder, &["--strict"], 0);
    assert_eq!((run_count(&report), findings(&report, "input/other-tool").len()), (2, 2));
    oracle(["info"]).arg(folder.path()).assert().code(0);

    fs::write(folder.path().join("perfetto-trace-7.proto"), &trace[..trace.len() / 2]).unwrap();
    assert_contains(message(&check(&folder, &[], 1), "file/truncated"), "perfetto-trace-7.proto");
}

/// A zip that ends inside its only member.
fn cut_zip(folder: &Path, member: &str) {
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    writer.start_file(member, zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut writer, &[7; 500]).unwrap();
    let bytes = writer.finish().unwrap().into_inner();
    fs::write(folder.join("download.zip"), &bytes[..32 + member.len()]).unwrap();
}

#[test]
fn a_damaged_archive_fails_if_it_was_named_or_shows_a_profile() {
    let folder = beside_a_run(&[]);
    cut_zip(folder.path(), "weights.bin");
    assert_eq!(findings(&check(&folder, &[], 0), "archive/unread").len(), 1);
    let named = check(folder.path().join("download.zip"), &[], 1);
    assert_eq!(findings(&named, "archive/damaged").len(), 1);

    cut_zip(folder.path(), "node/7_results.db");
    assert_eq!(findings(&check(&folder, &[], 1), "archive/damaged").len(), 1);
}

#[test]
fn a_profile_in_a_compression_that_is_not_read_is_a_warning() {
    let names = ["rank1.tar.zst", "rank2.7z", "7_results.json.xz", "se0.att.bz2"];
    let folder = beside_a_run(&names.map(|name| (name, "packed")));
    assert_eq!(findings(&check(&folder, &[], 0), "archive/unread")[0]["count"], names.len());

    let folder = beside_a_run(&[("job.log.xz", "packed")]);
    let json = file_ending(&folder.path().join("out"), "_results.json");
    fs::write(json.with_extension("json.xz"), "a copy").unwrap();
    check(&folder, &["--strict"], 0);
}

#[test]
fn naming_every_file_of_a_folder_is_as_good_as_naming_the_folder() {
    let folder = beside_a_run(&[("isa.txt", "")]);
    trace(&folder.path().join("nested/capture"));
    let run = |script| shell(script).current_dir(&folder).assert();
    run("for it in out/*.db; do touch $it-wal $it-shm; done").success();
    run("rocprof-oracle check out/* nested/capture/*").success();
    assert_contains(
        &run("rocprof-oracle check out/* isa.txt").code(1).out(),
        "input/nothing-found",
    );
}

#[test]
fn an_excluded_csv_file_is_not_lost_but_a_deleted_one_is() {
    let folder = tempdir().unwrap();
    clean_run(folder.path());
    let flags = ["--exclude", "*_hip_api_trace.csv"];
    assert_contains(message(&check(folder.path(), &flags, 0), "formats/missing-file"), "hip_api");
    fs::remove_file(file_ending(folder.path(), "_kernel_trace.csv")).unwrap();
    assert_contains(message(&check(folder.path(), &flags, 1), "formats/count"), "kernel_dispatch");
}

#[test]
fn exclude_leaves_out_names_below_the_path_and_says_so() {
    let folder = tempdir().unwrap();
    let job = folder.path().join("old");
    clean_run(&job.join("today"));
    run_with_kernel_renamed(&job.join("runs/old"), "wrong");
    check(&job, &[], 1);
    for pattern in ["old", "runs/o*", "runs/"] {
        let report = check(&job, &["--exclude", pattern], 0);
        assert_eq!((run_count(&report), findings(&report, "input/excluded").len()), (1, 1));
    }
    assert_contains(check(&job, &["--exclude", "*"], 2)["error"].as_str().unwrap(), "--exclude");
    let refusal = oracle(["check", "--exclude", "["]).arg(&job).assert().code(2).err();
    assert_contains(&refusal, "--exclude [");
}

#[test]
fn a_note_about_other_files_does_not_let_diff_pass_on_nothing() {
    let table = ("results.csv", "Index,KernelName,gpu-id\n0,fill,2\n");
    let (folder, other) = (beside_a_run(&[table]), folder_with(&[table]));
    let diff = |paths: [&TempDir; 2]| oracle(["diff"]).args(paths.map(TempDir::path)).assert();
    assert_contains(&diff([&folder, &folder]).code(0).out(), "PASS: 0 differences");
    assert_contains(&diff([&folder, &other]).code(2).err(), "holds no run or catalog");

    let idle = rocprof_oracle_sqtt::text::assemble("sqtt 1 gfx12\nheader version=4").unwrap();
    fs::write(other.path().join("idle.att"), idle.bytes).unwrap();
    let decoders = oracle(["diff", "--old", "rust", "--new", "rust"]).arg(other.path()).assert();
    assert_contains(&decoders.code(1).out(), "trace/empty-capture");
}
