//! Defects that ROCm's profilers have shipped, each planted in a run that was clean.
//!
//! [`Lab`] checks the clean twin when it writes it. The tests of converted and merged files are in
//! `converted.rs`, and those of changed columns in `outlines.rs`.

use std::fs;

use rocprof_oracle_formats::Format::{self, Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_formats::{AgentRef, Category, Event};
use rocprof_oracle_runs::rules;

use crate::lab::{
    KERNEL, Lab, edit_lines, is_named, nth, plain_sample, position, remove, small_sample,
};

const ALL: &[Format] = Format::ALL;

fn awkward(formats: &[Format]) -> Lab {
    let mut sample = small_sample();
    (sample.awkward, sample.steps) = (true, 8);
    Lab::of(sample, formats)
}

#[test]
fn rocpd_names_a_range_after_its_operation() {
    let verdict = Lab::new().sql("UPDATE rocpd_event@ SET extdata = '{}'").verdict();
    verdict.assert_trips(
        &rules::FIELD,
        &["rocpd is the odd one out", "name", "roctxThreadRangeA", "step 0"],
    );
}

#[test]
fn the_overlap_repair_gives_an_enclosed_kernel_a_negative_length() {
    let lab = awkward(&[Rocpd, Perfetto]);
    lab.rewrite(&[Perfetto], |events| {
        let outer_end = nth(events, KERNEL, 4).end.unwrap();
        let enclosed = nth(events, KERNEL, 3);
        enclosed.start = Some(outer_end.midpoint(enclosed.end.unwrap()));
    });
    lab.verdict().assert_trips(&rules::END_BEFORE_START, &["perfetto", "1 record"]);
}

#[test]
fn the_scratch_track_pairs_a_free_with_the_wrong_allocation() {
    let lab = Lab::new();
    lab.rewrite(&[Perfetto], |events| {
        nth(events, Category::ScratchMemory, 1).agent = Some(AgentRef::Node(4))
    });
    lab.verdict().assert_trips(&rules::COUNTER_TRACK, &["scratch_memory", "node 2", "no sample"]);
}

#[test]
fn a_mark_renames_every_later_kernel() {
    let expectations = "[kernels]\ncheckpoint = 0\n\"*\" = 4";
    let lab = Lab::of(plain_sample(), ALL);
    lab.verdict().expecting(expectations).assert_clean();
    lab.rewrite(ALL, |events| {
        let later = events.iter_mut().filter(|event| event.category == KERNEL).skip(2);
        for kernel in later {
            (kernel.name, kernel.external_correlation) = (Some("checkpoint".into()), Some(1));
        }
    });
    lab.verdict().assert_clean();
    lab.verdict()
        .expecting(expectations)
        .assert_trips(&rules::EXPECTED_COUNT, &["checkpoint", "has 2"]);
}

#[test]
fn ranges_in_rocpd_begin_when_they_end() {
    let lab = Lab::new();
    lab.rewrite(&[Rocpd], |events| {
        let ranges = events.iter_mut().filter(|event| event.category == Category::MarkerApi);
        ranges.for_each(|range| range.start = range.end);
    });
    lab.verdict()
        .assert_trips(&rules::FIELD, &["rocpd is the odd one out", "start of 2 marker_api"]);
}

#[test]
fn perfetto_puts_a_kernel_on_the_wrong_agent() {
    let lab = Lab::new();
    lab.rewrite(&[Perfetto], |events| nth(events, KERNEL, 0).agent = Some(AgentRef::Node(4)));
    lab.verdict()
        .assert_trips(&rules::FIELD, &["perfetto is the odd one out", "agent", "dispatch id 1"]);
}

#[test]
fn rocpd_has_events_twice() {
    let lab = Lab::new();
    lab.rewrite(&[Rocpd], |events| {
        let calls = events.iter().filter(|event| event.category == Category::HipApi);
        events.extend(calls.cloned().collect::<Vec<_>>());
    });
    let verdict = lab.verdict();
    verdict.assert_trips(&rules::DUPLICATE, &["rocpd repeats 14 hip_api records"]);
    verdict.assert_trips(&rules::COUNT, &["rocpd is the odd one out", "holds 28"]);
}

#[test]
fn one_record_is_lost_and_another_doubled() {
    let lab = Lab::new();
    lab.rewrite(&[Otf2], |events| {
        remove(events, "hipFree");
        let twice = nth(events, Category::HipApi, 0).clone();
        events.push(twice);
    });
    lab.verdict()
        .assert_trips(&rules::UNMATCHED, &["otf2 is the odd one out", "hipFree", "hipMalloc"]);
}

#[test]
fn counters_are_absent_from_rocpd() {
    let verdict = Lab::new().sql("DELETE FROM rocpd_pmc_event@").verdict();
    verdict.assert_trips(&rules::COUNT, &["rocpd is the odd one out", "0 counter_collection"]);
}

#[test]
fn inner_joins_hide_orphaned_rows() {
    let lab = Lab::of(small_sample(), &[Rocpd]);
    lab.sql(
        "DROP VIEW kernels; DROP VIEW top; DROP VIEW top_kernels; DROP VIEW busy;
         DROP VIEW counters_collection;
         CREATE VIEW kernels AS SELECT K.* FROM rocpd_kernel_dispatch K
         JOIN rocpd_info_agent A ON A.id = K.agent_id",
    );
    lab.verdict().assert_clean();
    let verdict =
        lab.sql("UPDATE rocpd_kernel_dispatch@ SET agent_id = 99 WHERE dispatch_id = 1").verdict();
    verdict.assert_trips(&rules::DANGLING_KEY, &["99"]);
    verdict.assert_trips(&rules::HIDDEN_ROWS, &["kernels"]);
}

#[test]
fn a_cartesian_join_multiplies_a_summary() {
    let lab = Lab::of(small_sample(), &[Rocpd]);
    lab.sql(
        "DROP VIEW top_kernels;
         CREATE VIEW top_kernels AS
         SELECT name, count(*) AS total_calls, sum(duration) / 1000.0 AS total_duration,
                avg(duration) / 1000.0 AS average, NULL AS percentage
         FROM kernels, (SELECT id FROM rocpd_info_agent) GROUP BY name",
    );
    lab.verdict().assert_trips(&rules::STATISTICS, &["rocpd", "calls"]);
}

#[test]
fn an_average_exceeds_the_maximum() {
    let lab = Lab::of(small_sample(), &[Csv]);
    edit_lines(&lab.file("kernel_stats.csv"), |lines| {
        let mut cells: Vec<_> = lines[1].rsplitn(6, ',').collect();
        cells[4] = "99999999.000000";
        cells.reverse();
        lines[1] = cells.join(",");
    });
    lab.verdict().assert_trips(&rules::STATISTICS, &["average 99999999"]);
    // It is impossible even without the records.
    fs::remove_file(lab.file("kernel_trace.csv")).unwrap();
    lab.verdict().assert_trips(&rules::STATISTICS, &["not between the minimum"]);
}

#[test]
fn json_holds_invalid_utf8() {
    let verdict = Lab::new().replace(".json", "--seed", b"--s\xffed").verdict();
    verdict.assert_trips(&rules::INVALID_UTF8, &["results.json", "byte offset"]);
}

#[test]
fn checking_goes_on_after_invalid_utf8() {
    let lab = Lab::new();
    lab.rewrite(&[Json], |events| nth(events, Category::MemoryCopy, 3).bytes = Some(7));
    let verdict = lab.replace(".json", "--seed", b"--s\xffed").verdict();
    verdict.assert_trips(&rules::INVALID_UTF8, &[]);
    verdict.assert_trips(&rules::FIELD, &["json is the odd one out", "bytes"]);
}

#[test]
fn quotes_in_a_name_stop_the_database_being_written() {
    let verdict = awkward(ALL).rewrite(&[Rocpd], Vec::clear).verdict();
    verdict.assert_trips(&rules::COUNT, &["rocpd is the odd one out", "0 marker_api"]);
}

#[test]
fn a_csv_header_has_more_columns_than_its_rows() {
    let lab = Lab::of(small_sample(), &[Csv]);
    edit_lines(&lab.file("kernel_trace.csv"), |lines| lines[0] += ",\"Wave_Size\",\"Signal\"");
    lab.verdict().assert_trips(&rules::ROW_WIDTH, &["kernel_trace.csv", "line 2"]);
}

#[test]
fn otf2_has_no_accelerator_for_its_gpus() {
    let lab = Lab::of(small_sample(), &[Otf2]);
    assert!(
        lab.verdict()
            .findings
            .iter()
            .all(|found| found.rule != rules::UPSTREAM_ACCELERATOR_NODE.id)
    );
    lab.edit_bytes("_results.def", |bytes| {
        // The record that gives node 1 the domain of an accelerator device.
        let domain = position(bytes, "\x1b\x03\x01\x01\x07").unwrap();
        bytes[domain + 4] = 1;
    });
    lab.verdict().assert_trips(&rules::UPSTREAM_ACCELERATOR_NODE, &["accelerator"]);
}

#[test]
fn a_slice_never_ends_and_the_buffer_overflowed() {
    let lab = Lab::of(small_sample(), &[Perfetto]);
    // Packets of sequence 9: a begin on track 77, then statistics with 3 discarded chunks.
    let begin = [0x0a, 13, 0x40, 1, 0x50, 9, 0x5a, 7, 0x48, 1, 0x58, 77, 0xba, 1, 0];
    let statistics = [0x0a, 10, 0x50, 9, 0x9a, 2, 5, 0x0a, 3, 0x90, 1, 3];
    let verdict =
        lab.edit_bytes(".pftrace", |bytes| bytes.extend(begin.iter().chain(&statistics))).verdict();
    verdict.assert_trips(&rules::UNBALANCED, &["results.pftrace"]);
    verdict.assert_trips(&rules::DATA_LOSS, &["results.pftrace"]);
}

#[test]
fn asking_for_csv_also_writes_a_database() {
    let expectations = "formats = ['csv']\nabsent_formats = ['rocpd']";
    let lab = Lab::of(small_sample(), &[Csv]);
    lab.verdict().expecting(expectations).assert_clean();
    let verdict = lab.rewrite(&[Rocpd], |_| {}).verdict().expecting(expectations);
    verdict.assert_trips(&rules::EXPECTED_FORMAT, &["no rocpd"]);
}

/// Loses records in every format alike, which is an error only against expectations.
#[track_caller]
fn assert_loss_is_unexpected(expectations: &str, is_lost: impl Fn(&Event) -> bool, words: &[&str]) {
    let lab = Lab::of(plain_sample(), ALL);
    lab.verdict().expecting(expectations).assert_clean();
    let verdict = lab.rewrite(ALL, |events| events.retain(|event| !is_lost(event))).verdict();
    verdict.assert_passes();
    verdict.expecting(expectations).assert_trips(&rules::EXPECTED_COUNT, words);
}

#[test]
fn only_some_dispatches_of_a_kernel_are_recorded() {
    let kernels: Vec<_> =
        plain_sample().events().filter(|event| event.category == KERNEL).collect();
    let name = kernels[0].name.as_deref().unwrap();
    let count = kernels.iter().filter(|kernel| is_named(kernel, name)).count();
    let expectations = format!("[kernels]\n'{name}' = {count}");
    assert_loss_is_unexpected(&expectations, |event| event.dispatch_id == Some(1), &[name]);
}

#[test]
fn no_kernel_is_recorded() {
    let words = ["at least 1 kernel_dispatch", "has 0"];
    assert_loss_is_unexpected("categories = ['kernel']", |event| event.category == KERNEL, &words);
}

#[test]
fn copies_to_the_device_are_absent() {
    let direction = "MEMORY_COPY_HOST_TO_DEVICE";
    let expectations = format!("[operations]\n{direction} = {{ min = 1 }}");
    assert_loss_is_unexpected(&expectations, |event| is_named(event, direction), &[direction]);
}

#[test]
fn kernels_share_a_correlation_id_or_land_on_the_wrong_stream() {
    let lab = Lab::of(plain_sample(), ALL);
    lab.rewrite(ALL, |events| {
        nth(events, KERNEL, 1).correlation = nth(events, KERNEL, 0).correlation
    });
    lab.verdict().assert_trips(&rules::WRONG_LAUNCH, &["further kernel of one hipLaunchKernel"]);
    lab.rewrite(ALL, |events| nth(events, KERNEL, 1).stream = Some(9));
    lab.verdict().assert_trips(&rules::WRONG_LAUNCH, &["stream 9"]);
    lab.rewrite(ALL, |events| drop(remove(events, "hipLaunchKernel")));
    lab.verdict().assert_trips(&rules::MISSING_LAUNCH, &["1 kernel_dispatch record"]);
}

#[test]
fn child_processes_write_the_same_files() {
    let lab = Lab::new();
    lab.add_ranks([1], &[Json]);
    fs::rename(lab.file("70300_results.json"), lab.file("70000_results.json")).unwrap();
    let verdict = lab.verdict().expecting("ranks = 2");
    verdict.assert_trips(&rules::MIXED_PROCESSES, &["70000 and 70300"]);
    verdict.assert_trips(&rules::DIFFERENT_EXECUTIONS, &["json"]);
    verdict.assert_trips(&rules::EXPECTED_RANKS, &["expected 2", "has 1"]);
}

#[test]
fn one_rank_of_eight_is_missing_and_another_is_cut_short() {
    let lab = Lab::of(plain_sample(), &[Json]);
    lab.add_ranks(1..8, &[Json]).verdict().expecting("ranks = 8").assert_clean();
    fs::remove_file(lab.file("70300_results.json")).unwrap();
    lab.edit_bytes("70600_results.json", |bytes| bytes.truncate(bytes.len() / 2));
    let verdict = lab.verdict().expecting("ranks = 8");
    verdict.assert_trips(&rules::EXPECTED_RANKS, &["has 7"]);
    verdict.assert_trips(&rules::TRUNCATED, &["70600_results.json"]);
}

#[test]
fn a_skewed_clock_is_measured_and_fails_only_past_the_limit() {
    let lab = Lab::of(plain_sample(), ALL);
    lab.rewrite(ALL, |events| {
        let launch = events.iter().find(|event| is_named(event, "hipLaunchKernel")).unwrap().start;
        nth(events, KERNEL, 0).start = launch.map(|start| start - 209_100);
    });
    lab.verdict().assert_trips(&rules::CLOCK_SKEW, &["node 2", "209100 ns"]);
    lab.verdict().expecting("max_clock_skew_ns = 209100").assert_clean();
    lab.verdict()
        .expecting("max_clock_skew_ns = 209099")
        .assert_trips(&rules::EXPECTED_SKEW, &["209100"]);
}
