//! Sorting files into runs.

use std::fs;
use std::path::Path;

use rocprof_oracle_formats::Format::{self, Csv, Json, Perfetto, Rocpd};
use rocprof_oracle_formats::write;
use rocprof_oracle_runs::rules;
use rocprof_oracle_testkit::files_under;

use crate::lab::{Lab, is_named, job_in, plain_sample, remove};

fn move_to(lab: &Lab, file: &Path, name: &str) {
    let target = lab.folder().join(name);
    fs::create_dir_all(target.parent().unwrap()).unwrap();
    fs::rename(file, target).unwrap();
}

fn formats_of_runs(lab: &Lab) -> Vec<String> {
    let verdict = lab.verdict();
    verdict.assert_clean();
    verdict.reports.iter().map(|report| report.formats.join(" ")).collect()
}

#[test]
fn each_process_and_each_counter_pass_is_a_run() {
    let lab = Lab::of(plain_sample(), &[Json, Csv]);
    lab.add_ranks([1], &[Csv]);
    fs::write(lab.folder().join("notes.txt"), "not a run").unwrap();
    assert_eq!(formats_of_runs(&lab), ["json csv", "csv"]);
    let (job, notes) = (job_in(lab.folder()), lab.file("notes.txt"));
    assert!(job.runs.iter().all(|run| !run.files().contains(&notes.as_path())));

    let lab = Lab::of(plain_sample(), &[Json, Rocpd]);
    move_to(&lab, &lab.file(".json"), "pass_1/70000_results.json");
    move_to(&lab, &lab.file(".db"), "pass_2/70000_results.db");
    assert_eq!(formats_of_runs(&lab), ["json", "rocpd"]);
    lab.verdict().expecting("ranks = 1\ncounts.kernel = 4").assert_clean();
}

#[test]
fn renamed_files_find_their_run_by_content() {
    let lab = Lab::of(plain_sample(), &[Json, Perfetto, Rocpd, Csv]);
    for (number, file) in files_under(lab.folder(), "").iter().enumerate() {
        if !file.to_string_lossy().ends_with("_stats.csv") {
            move_to(&lab, file, &format!("file {number}.bin"));
        } else {
            fs::remove_file(file).unwrap();
        }
    }
    assert_eq!(formats_of_runs(&lab), ["json perfetto rocpd csv"]);
}

#[test]
fn a_renamed_file_goes_to_its_own_rank() {
    let lab = Lab::of(plain_sample(), &[Json, Csv]);
    lab.add_ranks([1], &[Json, Csv]);
    move_to(&lab, &lab.file("70300_results.json"), "a.json");
    move_to(&lab, &lab.file("70000_results.json"), "b.json");
    assert_eq!(formats_of_runs(&lab), ["json csv", "json csv"]);
}

#[test]
fn formats_sorted_into_folders_are_one_run() {
    let lab = Lab::of(plain_sample(), &[Json, Rocpd]);
    move_to(&lab, &lab.file(".json"), "json/70000_results.json");
    move_to(&lab, &lab.file(".db"), "db/70000_results.db");
    assert_eq!(formats_of_runs(&lab), ["json rocpd"]);
}

#[test]
fn two_executions_with_one_process_id_stay_apart() {
    let lab = Lab::of(plain_sample(), &[Json]);
    let an_hour_later = lab.sample.events().map(|mut event| {
        [event.start, event.end] =
            [event.start, event.end].map(|time| Some(time? + 3_600_000_000_000));
        event
    });
    write::write_run(
        &lab.folder().join("later"),
        &write::Options::new(&[Csv]),
        &lab.sample.process(),
        an_hour_later,
    )
    .unwrap();
    assert_eq!(formats_of_runs(&lab), ["json", "csv"]);
}

#[test]
fn what_this_project_converts_is_compared_with_its_source() {
    let lab = Lab::of(plain_sample(), &[Json]);
    lab.replace(".json", "rocprof-oracle", "another-writer");
    let mut events: Vec<_> = lab.sample.events().collect();
    let convert = |events: &[_]| {
        let options = write::Options::new(Format::ALL);
        write::write_run(
            &lab.folder().join("out"),
            &options,
            &lab.sample.process(),
            events.to_vec(),
        )
        .unwrap()
    };
    convert(&events);
    assert_eq!(formats_of_runs(&lab), ["json source json perfetto otf2 rocpd csv"]);
    remove(&mut events, "ncclAllReduce");
    convert(&events);
    lab.verdict().assert_trips(&rules::COUNT, &["found in source json"]);
}

#[test]
fn stable_names_hold_no_process_id_or_host() {
    let lab = Lab::of(plain_sample(), &[Json]);
    lab.add_ranks([1, 8], &[Json]);
    move_to(&lab, &lab.file("70000_results.json"), "pmc_1/node0/70000_results.json");
    move_to(&lab, &lab.file("70300_results.json"), "pmc_1/node0/70300_results.json");
    move_to(&lab, &lab.file("72400_results.json"), "app_72400_results.json");
    let names = job_in(lab.folder()).stable_names(lab.folder());
    assert_eq!(names, ["app_pid", "pmc_1/run-1", "pmc_1/run-2"]);
}

#[test]
fn a_copy_of_a_csv_file_does_not_double_its_records() {
    let lab = Lab::of(plain_sample(), &[Json, Csv]);
    let copy = lab.folder().join("70000_kernel_trace (1).csv");
    fs::copy(lab.file("kernel_trace.csv"), copy).unwrap();
    assert_eq!(formats_of_runs(&lab), ["json csv", "csv"]);
}

#[test]
fn a_converted_call_of_no_length_may_have_only_its_kind_for_a_name() {
    let lab = Lab::of(plain_sample(), &[Json]);
    let mut events: Vec<_> = lab.sample.events().collect();
    let at = events.iter().position(|event| is_named(event, "hsa_agent_get_info")).unwrap();
    events[at].end = events[at].start;
    lab.rewrite(&[Json], |all| all.clone_from(&events));
    lab.replace(".json", "rocprof-oracle", "another-writer");
    events[at].name = events[at].kind.clone();
    let options = write::Options::new(&[Json, Format::Otf2]);
    write::write_run(&lab.folder().join("out"), &options, &lab.sample.process(), events).unwrap();
    assert_eq!(formats_of_runs(&lab), ["json source json otf2"]);
}
