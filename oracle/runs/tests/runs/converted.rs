//! Converted and merged files, against the databases that they were made from.

use std::fs;

use proptest::prelude::*;
use rocprof_oracle_findings::Severity;
use rocprof_oracle_formats::Format::{Perfetto, Rocpd};
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::{Category, Event, write};
use rocprof_oracle_runs::{Options, rules};
use rocprof_oracle_testkit::{files_under, seeded};

use crate::lab::{KERNEL, Lab, Verdict, edit_lines, is_named, nth, plain_sample, run_sql};

/// Two databases, and converted CSV files of these ranks.
fn two_ranks(converted: &[u16]) -> Lab {
    let lab = Lab::of(plain_sample(), &[Rocpd]);
    lab.add_ranks([1], &[Rocpd]).convert_csv(converted.iter().copied());
    lab
}

fn converted() -> Lab {
    let lab = Lab::of(plain_sample(), &[Rocpd]);
    lab.convert_csv([0]).verdict().assert_clean();
    lab
}

#[test]
fn converted_files_are_one_run_with_the_union_of_their_databases() {
    let verdict =
        two_ranks(&[0, 1]).verdict().expecting("ranks = 2\n[per_rank.counts]\nkernel = 4");
    verdict.assert_clean();
    let [report] = &verdict.reports[..] else { panic!("{:?}", verdict.reports) };
    assert!(report.converted && report.cross_checked);
    assert_eq!(Vec::from_iter(report.counts["kernel_dispatch"].values()), [&8, &8]);
}

#[test]
fn a_conversion_that_read_only_the_first_database_lost_a_process() {
    two_ranks(&[0]).verdict().assert_trips(&rules::LOST_PROCESS, &["csv", "process 70300"]);
}

#[test]
fn a_file_rewritten_for_each_process_lost_the_first() {
    let lab = two_ranks(&[0, 1]);
    edit_lines(&lab.file("marker_api_trace.csv"), |lines| {
        lines.retain(|line| !line.contains(",70000,"))
    });
    lab.verdict().assert_trips(&rules::LOST_PROCESS, &["process 70000", "marker_api"]);
}

#[test]
fn a_merged_database_must_equal_the_union_of_its_inputs() {
    let lab = Lab::of(plain_sample(), &[Rocpd]);
    lab.add_ranks([1], &[Rocpd]);
    let merged = lab.folder().join("merged.db");
    fs::copy(lab.file("70000_results.db"), &merged).unwrap();
    merge_into(&merged, &lab.file("70300_results.db"));
    let verdict = lab.verdict().expecting("ranks = 2\n[counts]\nkernel = 8");
    verdict.assert_clean();
    assert_eq!(verdict.reports[0].formats, ["rocpd", "source rocpd"]);
    lab.add_ranks([2], &[Rocpd]).verdict().assert_trips(&rules::LOST_PROCESS, &["process 70600"]);
    run_sql(&merged, "UPDATE rocpd_memory_copy@ SET size = 1");
    lab.verdict().assert_trips(&rules::FIELD, &["bytes of 4 memory_copy"]);
}

/// Copies the tables of `other`, and makes each base view a union.
fn merge_into(merged: &std::path::Path, other: &std::path::Path) {
    let connection = rusqlite::Connection::open(merged).unwrap();
    connection.execute_batch("PRAGMA foreign_keys = OFF; PRAGMA synchronous = OFF").unwrap();
    connection.execute("ATTACH ? AS other", [other.to_str().unwrap()]).unwrap();
    let suffix = |schema: &str| -> String {
        let query = format!("SELECT value FROM {schema}.rocpd_metadata WHERE tag = 'uuid'");
        connection.query_row(&query, [], |row| row.get(0)).unwrap()
    };
    let (own, others) = (suffix("main"), suffix("other"));
    let mut query = connection
        .prepare(
            "SELECT name, sql FROM other.sqlite_master WHERE type = 'table' AND name LIKE 'rocpd%'",
        )
        .unwrap();
    let tables: Vec<(String, String)> =
        query.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
    for (table, create) in tables {
        let view = table.strip_suffix(&others).unwrap();
        let statements = format!(
            "{create}; INSERT INTO main.{table} SELECT * FROM other.{table}; DROP VIEW main.{view};
             CREATE VIEW {view} AS SELECT * FROM {view}{own} UNION ALL SELECT * FROM {table}"
        );
        connection.execute_batch(&statements).unwrap();
    }
}

#[test]
fn converted_csv_lacks_register_counts() {
    let lab = converted();
    edit_lines(&lab.file("kernel_trace.csv"), |lines| {
        for line in lines {
            let mut cells: Vec<_> = line.rsplitn(10, ',').collect();
            cells.drain(6..9);
            cells.reverse();
            *line = cells.join(",");
        }
    });
    lab.verdict().assert_trips(&rules::UPSTREAM_MISSING_COLUMNS, &["VGPR count", "SGPR count"]);
}

#[test]
fn records_lost_at_an_end_need_a_stated_time_window_which_excuses_no_gap() {
    let lab = converted();
    for file in files_under(lab.folder(), "_trace.csv") {
        edit_lines(&file, |lines| lines.retain(|line| !line.contains(",500000001")));
    }
    let verdict = lab.verdict();
    verdict.assert_trips(&rules::TIME_WINDOW, &["23 records", "out_kernel_trace.csv"]);
    assert_eq!(verdict.worst(), Severity::Error);
    assert_eq!(verdict.reports[0].odd_ones_out["kernel_dispatch"], ["csv"]);
    let mut options = Options::default();
    options.time_window = true;
    let verdict = Verdict::with(lab.folder(), &options);
    verdict.assert_passes();
    assert_eq!(verdict.reports[0].differences["time-window"], 23);
    edit_lines(&lab.file("kernel_trace.csv"), |lines| drop(lines.remove(1)));
    Verdict::with(lab.folder(), &options).assert_trips(&rules::COUNT, &["csv", "lacks 1"]);
}

#[test]
fn a_lost_call_is_a_known_defect_only_if_it_took_no_time() {
    let lab = converted();
    edit_lines(&lab.file("hsa_api_trace.csv"), |lines| {
        lines.retain(|line| !line.contains("hsa_agent_get_info"))
    });
    lab.verdict().assert_trips(&rules::COUNT, &["hsa_agent_get_info"]);
    lab.rewrite(&[Rocpd], |events| {
        let calls = events.iter_mut().filter(|event| is_named(event, "hsa_agent_get_info"));
        calls.for_each(|call| call.end = call.start);
    });
    lab.verdict().assert_trips(&rules::UPSTREAM_ZERO_LENGTH, &["2 times"]);
    lab.verdict().assert_passes();
}

#[test]
fn kernels_without_names_are_a_known_defect_only_when_renaming() {
    let lab = converted();
    let names: Vec<_> = lab
        .sample
        .events()
        .filter(|event| event.category == KERNEL)
        .map(|kernel| kernel.name.unwrap())
        .collect();
    lab.replace("kernel_trace.csv", &names[0], "").verdict().assert_trips(&rules::FIELD, &["name"]);
    names[1..].iter().for_each(|name| _ = lab.replace("kernel_trace.csv", name, ""));
    lab.verdict().assert_trips(&rules::UPSTREAM_EMPTY_KERNEL_NAME, &["4 times"]);
    lab.verdict().assert_passes();
}

#[test]
fn scratch_frees_on_agent_zero_are_a_known_defect() {
    let lab = converted();
    lab.replace("scratch_memory_trace.csv", "FREE\",\"Agent 1", "FREE\",\"Agent 0");
    lab.verdict().assert_trips(&rules::UPSTREAM_SCRATCH_AGENT, &["1 time"]);
    lab.verdict().assert_passes();
    lab.replace("scratch_memory_trace.csv", "ALLOC\",\"Agent 1", "ALLOC\",\"Agent 0");
    lab.verdict().assert_trips(&rules::FIELD, &["agent of 1 scratch_memory"]);
}

#[test]
fn counter_totals_on_every_kernel_are_a_known_defect() {
    let mut sample = Sample::new(1);
    (sample.steps, sample.counters) = (1, true);
    let lab = Lab::of(sample, &[Rocpd, Perfetto]);
    let show_totals = |events: &mut Vec<Event>, error: f64| {
        let [first, second] =
            [0, 1].map(|at| nth(events, Category::CounterCollection, at).counters.clone());
        for record in
            events.iter_mut().filter(|event| event.category == Category::CounterCollection)
        {
            for (at, counter) in record.counters.iter_mut().enumerate() {
                counter.value = first[at].value + second[at].value + error;
            }
        }
    };
    let verdict =
        lab.rewrite(&[Perfetto], |events| show_totals(events, 0.0)).disown_perfetto().verdict();
    verdict.assert_trips(&rules::UPSTREAM_COUNTER_TOTALS, &["12 times"]);
    verdict.assert_passes();
    let verdict =
        lab.rewrite(&[Perfetto], |events| show_totals(events, 1.0)).disown_perfetto().verdict();
    verdict.assert_trips(&rules::COUNTER_TRACK, &["kernel annotations"]);
}

/// Kernels on one stream, from the gap before each start and its length.
fn kernels(shape: &[(u64, u64)]) -> Vec<Event> {
    let model = Sample::new(1).events().find(|event| event.category == KERNEL).unwrap();
    let mut start = model.start.unwrap();
    let kernel = |(id, (gap, length)): (u64, &(u64, u64))| {
        let mut kernel = model.clone();
        start += gap;
        (kernel.start, kernel.end) = (Some(start), Some(start + length));
        (kernel.correlation, kernel.dispatch_id) = (Some(id), Some(id));
        kernel
    };
    (1..).zip(shape).map(kernel).collect()
}

/// What `rocpd convert` does, `batch` kernels at a time.
fn repaired(mut kernels: Vec<Event>, batch: usize) -> Vec<Event> {
    for at in (1..kernels.len()).filter(|at| at % batch != 0) {
        if kernels[at].start < kernels[at - 1].end {
            let middle = kernels[at].start.unwrap().midpoint(kernels[at - 1].end.unwrap());
            (kernels[at - 1].end, kernels[at].start) = (Some(middle), Some(middle));
        }
    }
    kernels
}

fn check_repair(truth: Vec<Event>, shown: Vec<Event>) -> Verdict {
    let lab = Lab::of(plain_sample(), &[Perfetto]);
    write::write_run(lab.folder(), &write::Options::new(&[Rocpd]), &lab.sample.process(), truth)
        .unwrap();
    lab.rewrite(&[Perfetto], |events| *events = shown).disown_perfetto().verdict()
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn moved_kernels_are_predicted_to_the_nanosecond(
        shape in prop::collection::vec((1..100_u64, 50..200_u64), 3..12),
        victim in any::<prop::sample::Index>(),
    ) {
        let mut shown = repaired(kernels(&shape), usize::MAX);
        let verdict = check_repair(kernels(&shape), shown.clone());
        let is_inverted = shown.iter().any(|kernel| kernel.end < kernel.start);
        let errors = verdict.findings.iter().filter(|finding| finding.severity == Severity::Error);
        let expected = Vec::from_iter(is_inverted.then_some(rules::END_BEFORE_START.id));
        prop_assert_eq!(errors.map(|finding| finding.rule.as_str()).collect::<Vec<_>>(), expected);

        let victim = victim.get_mut(&mut shown);
        victim.end = victim.end.map(|end| end + 1000);
        let id = format!("correlation id {}", victim.correlation.unwrap());
        check_repair(kernels(&shape), shown).assert_trips(&rules::FIELD, &["end", &id]);
    }
}

#[test]
fn an_overlap_that_was_left_alone_among_repaired_ones_is_an_error() {
    let truth = kernels(&[(100, 120); 6]);
    let verdict = check_repair(truth.clone(), repaired(truth, 4));
    verdict.assert_trips(&rules::MOVED_TIME, &["2 overlapping kernels"]);
}
