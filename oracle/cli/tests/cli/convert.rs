//! `convert`, on made-up runs.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::assert::Assert;
use rocprof_oracle_formats::Format;
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::Options;
use rocprof_oracle_testkit::{case, files_under, repository};
use tempfile::tempdir;

use crate::support::{Printed, assert_contains, check, copy_folder, oracle};

pub(crate) const ALL: &str = "json,perfetto,otf2,rocpd,csv";

pub(crate) fn convert(
    inputs: &[impl AsRef<Path>],
    to: &str,
    output: &Path,
    flags: &[&str],
) -> Assert {
    let mut command = oracle(["convert", "--to", to, "-o"]);
    command.arg(output).args(inputs.iter().map(AsRef::as_ref)).args(flags).assert()
}

fn fixture(path: &str) -> PathBuf {
    repository().join("fixtures/runs").join(path)
}

fn names(folder: &Path) -> Vec<String> {
    let files = files_under(folder, "").into_iter();
    files.map(|file| file.strip_prefix(folder).unwrap().display().to_string()).collect()
}

fn sorted_lines(file: &Path) -> Vec<String> {
    let mut lines: Vec<_> = fs::read_to_string(file).unwrap().lines().map(String::from).collect();
    lines.sort();
    lines
}

#[test]
fn each_format_converts_to_all_and_agrees_with_the_result() {
    for ending in [".json", ".db", ".csv", ".pftrace", ".otf2"] {
        let folder = tempdir().unwrap();
        let sources = files_under(&fixture("awkward"), ending);
        convert(&sources, ALL, folder.path(), &[]).success();
        let report = check(folder.path(), &["--strict", "--require", ALL], 0);
        for format in ALL.split(',') {
            assert_eq!(report["runs"][0]["counts"]["kernel_dispatch"][format], 40, "{ending}");
        }
    }
}

#[test]
fn a_database_gives_the_files_that_were_written_beside_it() {
    let folder = tempdir().unwrap();
    convert(&[fixture("basic/70000_results.db")], "csv", folder.path(), &["--stats"]).success();
    let expected = files_under(&fixture("basic"), ".csv");
    assert_eq!(names(folder.path()).len(), expected.len());
    for file in expected {
        let converted = folder.path().join(file.file_name().unwrap());
        assert_eq!(sorted_lines(&converted), sorted_lines(&file));
    }
}

#[test]
fn with_no_memory_names_go_to_scratch_files_and_a_missing_tmpdir_is_named() {
    let (folder, source) = (tempdir().unwrap(), fixture("basic/70000_results.json"));
    convert(&[&source], ALL, folder.path(), &["--stats", "--memory", "1KiB"]).success();
    check(folder.path(), &["--strict", "--require", ALL], 0);
    assert!(names(folder.path()).iter().all(|name| name.starts_with("70000_")));

    let mut command = oracle(["convert", "--to", "csv", "--memory", "1KiB", "-o"]);
    command.arg(folder.path().join("refused")).arg(&source);
    let refusal = command.env("TMPDIR", folder.path().join("gone")).assert().code(2);
    assert_contains(&refusal.err(), "gone (TMPDIR)");
}

#[test]
#[ignore = "needs the corpus"]
fn long_and_nearly_equal_durations_of_the_corpus_get_their_deviation() {
    let folder = tempdir().unwrap();
    convert(&[case("convert/close-durations")], "csv,json", folder.path(), &["--stats"]).success();
    check(folder.path(), &["--strict"], 0);
    let statistics = &files_under(folder.path(), "marker_api_stats.csv")[0];
    assert_contains(&fs::read_to_string(statistics).unwrap(), ",390.302");
}

#[test]
fn options_change_labels_and_tracks_but_not_the_story() {
    for index in ["absolute", "type-relative"] {
        let folder = tempdir().unwrap();
        let flags =
            ["--agent-index", index, "--group-by-queue", "--prefix", "%hostname%/job", "--stats"];
        convert(&[fixture("basic")], ALL, folder.path(), &flags).success();
        let kernels = fs::read_to_string(folder.path().join("node0/job_kernel_trace.csv")).unwrap();
        assert_contains(&kernels, if index == "absolute" { "\"Agent 4\"" } else { "\"GPU 1\"" });
        check(folder.path(), &["--strict"], 0);
    }
}

#[test]
fn ranks_and_passes_keep_their_own_files() {
    let (input, output) = (tempdir().unwrap(), tempdir().unwrap());
    for (pass, rank) in [("pass_1", 0), ("pass_1", 1), ("pass_2", 0)] {
        let mut sample = Sample::new(1);
        sample.rank = rank;
        sample
            .write(&input.path().join(pass), &Options::new(&[Format::Rocpd, Format::Csv]))
            .unwrap();
    }
    let refusal = convert(&[input.path()], "json", output.path(), &["--prefix", "one"]).code(2);
    assert_contains(&refusal.err(), "%pid%");
    convert(&[input.path()], "json", output.path(), &[]).success();
    let expected = ["pass_1/70000", "pass_1/70300", "pass_2/70000"];
    assert_eq!(names(output.path()), expected.map(|prefix| format!("{prefix}_results.json")));
}

#[test]
fn a_file_of_more_processes_than_are_written_at_once_loses_none() {
    let (input, output) = (tempdir().unwrap(), tempdir().unwrap());
    let mut joined = Vec::new();
    for rank in 0..6 {
        let mut sample = Sample::new(1);
        sample.rank = rank;
        let files = sample.write(input.path(), &Options::new(&[Format::Perfetto])).unwrap();
        joined.extend(fs::read(&files[0]).unwrap());
    }
    let file = input.path().join("job.pftrace");
    fs::write(&file, joined).unwrap();
    convert(&[file], "json", output.path(), &[]).success();
    let report = check(output.path(), &[], 0);
    let runs = report["runs"].as_array().unwrap();
    let kernels: Vec<_> =
        runs.iter().map(|run| &run["counts"]["kernel_dispatch"]["json"]).collect();
    assert_eq!(kernels, [8; 6]);
}

#[test]
fn no_file_of_the_input_run_is_replaced() {
    let folder = tempdir().unwrap();
    copy_folder(&fixture("basic"), folder.path());
    let before = names(folder.path());
    for to in ["rocpd", "json", "otf2", "csv"] {
        let refusal = convert(&[folder.path().join("70000_results.db")], to, folder.path(), &[]);
        assert_contains(&refusal.code(2).err(), "belongs to a run that is being read");
    }
    let escape =
        convert(&[folder.path()], "json", &folder.path().join("out"), &["--prefix", "../x"]);
    assert_contains(&escape.code(2).err(), "leads out of this folder");
    assert_eq!(names(folder.path()), before);
}

#[test]
fn converting_again_replaces_the_output_but_does_not_mix_runs() {
    let folder = tempdir().unwrap();
    copy_folder(&fixture("counters"), folder.path());
    let output = folder.path().join("out");
    convert(&[folder.path()], ALL, &output, &["--prefix", "run"]).success();
    let first = names(&output);
    let printed = convert(&[folder.path()], ALL, &output, &["--prefix", "run"]).success().out();
    assert_contains(&printed, "rocpd has no place for the 4 records of pc_sample_host_trap");
    assert_eq!(names(&output), first);
    let refusal = convert(&[fixture("basic")], "csv", &output, &["--prefix", "run"]).code(2);
    assert_contains(&refusal.err(), "left from another run");
}

#[test]
fn a_cut_input_is_a_finding_and_nothing_is_written() {
    let (input, output) = (tempdir().unwrap(), tempdir().unwrap());
    let whole = fs::read(fixture("basic/70000_results.json")).unwrap();
    fs::write(input.path().join("1_results.json"), &whole).unwrap();
    fs::write(input.path().join("2_results.json"), &whole[..whole.len() - 500]).unwrap();
    assert_contains(
        &convert(&[input.path()], ALL, output.path(), &[]).code(1).err(),
        "2_results.json",
    );
    assert_eq!(fs::read_dir(output.path()).unwrap().count(), 0);
}
