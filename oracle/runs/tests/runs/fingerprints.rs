//! Snapshots of runs, and differences between two.

use std::fs;

use rocprof_oracle_formats::Format::{self, Csv, Json, Rocpd};
use rocprof_oracle_formats::write::{self, write_run};
use rocprof_oracle_formats::{Category, Extent};
use rocprof_oracle_runs::{Options, diff, rules, snapshot};
use rocprof_oracle_testkit::files_under;

use crate::lab::{KERNEL, Lab, Verdict, job_in, nth, plain_sample};

fn snapshot_of(lab: &Lab) -> String {
    snapshot(&job_in(lab.folder()).runs[0], &Options::default()).unwrap()
}

fn changes(old: &Lab, new: &Lab) -> Verdict {
    let mut findings =
        diff(&job_in(old.folder()), &job_in(new.folder()), &Options::default()).unwrap();
    findings.iter_mut().for_each(|finding| finding.examples.extend(finding.detail.clone()));
    Verdict { reports: Vec::new(), findings }
}

/// The same workload, with other times, ids, addresses and counter values.
fn fresh_capture() -> Lab {
    let lab = Lab::new();
    files_under(lab.folder(), "").iter().for_each(|file| fs::remove_file(file).unwrap());
    let (mut process, mut options) = (lab.sample.process(), write::Options::default());
    (process.pid, options.statistics) = (Some(1234), true);
    let events = lab.sample.events().map(|mut event| {
        for value in
            [&mut event.start, &mut event.thread, &mut event.address, &mut event.correlation]
        {
            *value = value.map(|value| value + 4096);
        }
        event.end = event
            .end
            .map(|end| end + if event.name.as_deref() == Some("checkpoint") { 4096 } else { 4099 });
        event.counters.iter_mut().for_each(|counter| counter.value += 1.0);
        event
    });
    write_run(lab.folder(), &options, &process, events).unwrap();
    lab
}

#[test]
fn a_snapshot_is_short_and_readable() {
    insta::assert_snapshot!(snapshot_of(&Lab::of(plain_sample(), &[Csv])));
}

#[test]
fn a_fresh_capture_changes_nothing() {
    let (old, new) = (Lab::new(), fresh_capture());
    assert_eq!(snapshot_of(&old), snapshot_of(&new));
    assert_eq!(changes(&old, &new).findings, []);
}

#[test]
fn one_record_of_one_format_changes_its_line() {
    let (old, new) = (Lab::new(), Lab::new());
    for format in Format::ALL {
        new.rewrite(Format::ALL, |_| {});
        new.rewrite(&[*format], |events| nth(events, KERNEL, 0).name = Some("intruder".into()));
        assert!(
            snapshot_of(&new).contains(&format!("\"intruder\" ({format} 1)")),
            "{}",
            snapshot_of(&new)
        );
        changes(&old, &new).assert_trips(&rules::CHANGED_RECORDS, &["\"intruder\": 0 -> 1"]);
    }
    new.rewrite(Format::ALL, |events| nth(events, KERNEL, 0).grid = Some(Extent::Axes([1, 1, 1])));
    let (before, after) = (snapshot_of(&old), snapshot_of(&new));
    assert_eq!(
        before.lines().zip(after.lines()).filter(|(old, new)| old != new).count(),
        4,
        "{after}"
    );
    changes(&old, &new).assert_trips(&rules::CHANGED_RECORDS, &["the same count"]);
}

#[test]
fn lost_categories_files_and_ranks_are_listed() {
    let (old, new) = (Lab::of(plain_sample(), &[Json, Csv]), Lab::of(plain_sample(), &[Json, Csv]));
    old.add_ranks([1], &[Json]);
    new.rewrite(&[Json, Csv], |events| {
        events.retain(|event| event.category != Category::MemoryCopy)
    });
    let changes = changes(&old, &new);
    changes.assert_trips(&rules::CHANGED_CATEGORIES, &["memory_copy: 4 -> 0"]);
    changes.assert_trips(&rules::CHANGED_FILES, &["csv memory_copy_trace: removed"]);
    changes.assert_trips(&rules::CHANGED_RUNS, &["old", "70300"]);
}

#[test]
fn agent_ids_in_csv_turn_from_numbers_into_text() {
    let (old, new) = (Lab::of(plain_sample(), &[Csv]), Lab::of(plain_sample(), &[Csv]));
    let file = old.file("kernel_trace.csv");
    let bare =
        fs::read_to_string(&file).unwrap().replace("\"Agent 1\"", "1").replace("\"Agent 2\"", "2");
    fs::write(file, bare).unwrap();
    old.verdict().assert_clean();
    changes(&old, &new)
        .assert_trips(&rules::CHANGED_COLUMNS, &["lost <number>; gained Agent <number>"]);
    assert_ne!(snapshot_of(&old), snapshot_of(&new));
}

#[test]
fn databases_of_an_older_and_a_newer_schema_are_read_and_told_apart() {
    let (old, new) =
        (Lab::of(plain_sample(), &[Json, Rocpd]), Lab::of(plain_sample(), &[Json, Rocpd]));
    new.sql(
        "UPDATE rocpd_metadata@ SET value = '3.0.2' WHERE tag = 'schema_version';
         ALTER TABLE rocpd_kernel_dispatch@ ADD COLUMN graph_exec_id INTEGER",
    );
    new.verdict().assert_clean();
    changes(&old, &new).assert_trips(&rules::CHANGED_FILES, &["-> version 3.0.2"]);
    changes(&old, &new).assert_trips(&rules::CHANGED_COLUMNS, &["gained graph_exec_id"]);
}
