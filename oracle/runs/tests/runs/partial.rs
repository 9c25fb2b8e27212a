//! Runs with no event: which of them were kept in part, and which are simply empty.

use std::fs;
use std::path::Path;

use rocprof_oracle_findings::Severity;
use rocprof_oracle_formats::Format::{self, Csv, Json, Perfetto, Rocpd};
use rocprof_oracle_formats::write::{self, write_run};
use rocprof_oracle_runs::{Options, rules};
use rocprof_oracle_testkit::files_under;

use crate::lab::{Lab, Verdict, edit_lines, plain_sample};

fn remove(folder: &Path, suffix: &str) {
    files_under(folder, suffix).iter().for_each(|file| fs::remove_file(file).unwrap());
}

/// Writes a second process with no event, under this prefix.
fn add_idle_process(lab: &Lab, format: Format, prefix: &str) {
    let (mut sample, mut options) = (plain_sample(), write::Options::new(&[format]));
    (sample.rank, options.prefix) = (1, Some(prefix.to_owned()));
    write_run(lab.folder(), &options, &sample.process(), []).unwrap();
}

#[test]
fn statistics_without_their_records_are_checked_as_far_as_they_allow() {
    let lab = Lab::of(plain_sample(), &[Csv]);
    remove(lab.folder(), "_trace.csv");
    lab.verdict().assert_trips(&rules::PARTIAL_RUN, &["statistics without their records"]);
    lab.verdict().assert_passes();
    lab.replace("rccl_api_stats.csv", ",100.0,", ",90.0,");
    lab.verdict().assert_trips(&rules::STATISTICS, &["ncclAllReduce"]);
}

#[test]
fn statistics_add_up_to_their_totals_or_without_those_may_be_trimmed() {
    let lab = Lab::of(plain_sample(), &[Csv]);
    remove(lab.folder(), "_trace.csv");
    edit_lines(&lab.file("hip_api_stats.csv"), |lines| lines.truncate(3));
    lab.verdict().assert_trips(&rules::STATISTICS, &["the file of totals has"]);
    remove(lab.folder(), "domain_stats.csv");
    lab.verdict().assert_passes();
    edit_lines(&lab.file("hip_api_stats.csv"), |lines| {
        let mut cells: Vec<_> = lines[2].split(',').collect();
        cells[4] = "1.5";
        lines[2] = cells.join(",");
    });
    lab.verdict().assert_trips(&rules::STATISTICS, &["1.5 percent"]);
}

#[test]
fn kernel_statistics_are_not_held_to_the_names_in_perfetto() {
    let lab = Lab::of(plain_sample(), &[Perfetto, Csv]);
    remove(lab.folder(), "_trace.csv");
    lab.replace("kernel_stats.csv", "softmax_rows", "softmax_rows(float*)");
    let is_blamed = || lab.verdict().findings.iter().any(|it| it.rule == rules::STATISTICS.id);
    assert!(!is_blamed());
    lab.replace("rccl_api_stats.csv", "ncclAllReduce", "ncclAllGather");
    assert!(is_blamed());
}

#[test]
fn statistics_may_be_kept_in_place_of_one_trace_or_beside_another_format() {
    let lab = Lab::of(plain_sample(), &[Csv]);
    remove(lab.folder(), "hsa_api_trace.csv");
    lab.verdict().assert_trips(&rules::PARTIAL_RUN, &["statistics of hsa_api,"]);
    lab.verdict().assert_passes();

    let lab = Lab::of(plain_sample(), &[Json, Csv]);
    remove(lab.folder(), "_trace.csv");
    lab.verdict().assert_trips(&rules::MISSING_FILE, &["kernel_dispatch"]);
    lab.verdict().assert_passes();
    remove(lab.folder(), "_stats.csv");
    lab.verdict().assert_trips(&rules::COUNT, &["no file", "kernel_dispatch"]);
}

#[test]
fn one_file_picked_from_a_conversion_shows_no_time_window() {
    let lab = Lab::of(plain_sample(), &[Rocpd]);
    let mut others = files_under(lab.convert_csv([0]).folder(), ".csv");
    others.retain(|file| !file.ends_with("out_kernel_trace.csv"));
    others.iter().for_each(|file| fs::remove_file(file).unwrap());
    lab.verdict().assert_trips(&rules::MISSING_FILE, &["hip_api"]);
    lab.verdict().assert_passes();
}

#[test]
fn statistics_do_not_excuse_a_format_that_lost_every_record() {
    let lab = Lab::of(plain_sample(), &[Json, Csv]);
    remove(lab.folder(), "_trace.csv");
    lab.rewrite(&[Json], Vec::clear).verdict().assert_trips(&rules::EMPTY_RUN, &[]);
}

#[test]
fn a_table_of_agents_is_a_partial_run_only_in_a_job_that_has_records() {
    let lab = Lab::of(plain_sample(), &[Csv]);
    let elsewhere = lab.folder().join("elsewhere");
    fs::create_dir(&elsewhere).unwrap();
    fs::copy(lab.file("agent_info.csv"), elsewhere.join("1234_agent_info.csv")).unwrap();
    lab.verdict().assert_trips(&rules::PARTIAL_RUN, &["table of agents"]);
    lab.verdict().assert_passes();
    Verdict::of(&elsewhere).assert_trips(&rules::EMPTY_RUN, &[]);
}

#[test]
fn an_idle_process_is_a_warning_beside_a_busy_one_of_its_output_folder() {
    for (prefix, rule) in [
        ("70300", &rules::IDLE_PROCESS),
        ("%hostname%/70300", &rules::IDLE_PROCESS),
        ("pass_2/70300", &rules::EMPTY_RUN),
    ] {
        let lab = Lab::of(plain_sample(), &[Rocpd]);
        add_idle_process(&lab, Rocpd, prefix);
        lab.verdict().assert_trips(rule, &["no event"]);
        assert_eq!(lab.verdict().worst(), rule.severity, "{prefix}");
    }
}

#[test]
fn idle_processes_do_not_excuse_each_other() {
    let lab = Lab::of(plain_sample(), &[Json]);
    add_idle_process(lab.rewrite(&[Json], Vec::clear), Json, "70300");
    let rules: Vec<_> = lab.verdict().findings.into_iter().map(|finding| finding.rule).collect();
    assert_eq!(rules, [rules::EMPTY_RUN.id; 2]);
}

#[test]
fn an_empty_run_near_viewer_files_is_a_warning() {
    let (lab, mut options) = (Lab::of(plain_sample(), &[Rocpd]), Options::default());
    options.is_near_thread_trace_output = true;
    let verdict = Verdict::with(lab.rewrite(&[Rocpd], Vec::clear).folder(), &options);
    verdict.assert_trips(&rules::PARTIAL_RUN, &["no thread trace"]);
    assert_eq!(verdict.worst(), Severity::Warning);
}
