//! Intended differences pass, and only in the form that is intended.

use std::fs;

use rocprof_oracle_formats::Format::{self, Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_formats::write::{self, AgentIndex};
use rocprof_oracle_formats::{Category, Event};
use rocprof_oracle_runs::rules;

use crate::lab::{KERNEL, Lab, edit_lines, is_named, nth, plain_sample, small_sample};

#[test]
fn agents_may_be_labelled_in_any_of_three_ways() {
    for index in [AgentIndex::Absolute, AgentIndex::TypeRelative] {
        let (lab, mut options) = (Lab::new(), write::Options::new(&[Csv, Perfetto, Otf2]));
        options.agent_index = index;
        lab.sample.write(lab.folder(), &options).unwrap();
        lab.verdict().assert_clean();
    }
}

#[test]
fn the_tables_of_agents_must_agree() {
    let verdict = Lab::new().replace("agent_info.csv", ",1216,", ",1215,").verdict();
    verdict.assert_trips(&rules::AGENT, &["simd_count of node 2", "csv has 1215"]);
}

#[test]
fn otf2_may_lack_marks_but_not_ranges() {
    let lab = Lab::of(plain_sample(), &[Csv, Otf2]);
    assert_eq!(lab.verdict().reports[0].differences["marks-not-in-otf2"], 2);
    lab.rewrite(&[Otf2], |events| events.retain(|event| !is_named(event, "step 1")));
    lab.verdict().assert_trips(&rules::COUNT, &["otf2", "step 1"]);
}

#[test]
fn otf2_need_not_say_which_end_is_whose() {
    // A second copy starts 1 ns into the first, and the two end this much earlier than it did.
    let overlap = |earlier: [u64; 2]| {
        move |events: &mut Vec<Event>| {
            let first = nth(events, Category::MemoryCopy, 0);
            let mut second = first.clone();
            second.start = first.start.map(|start| start + 1);
            [first.end, second.end] = earlier.map(|by| first.end.map(|end| end - by));
            events.push(second);
        }
    };
    let lab = Lab::of(plain_sample(), &[Json, Otf2]);
    let verdict = lab.rewrite(&[Json], overlap([0, 5])).rewrite(&[Otf2], overlap([5, 0])).verdict();
    verdict.assert_clean();
    assert_eq!(verdict.reports[0].differences["unnested-regions"], 2);
    let verdict = lab.rewrite(&[Otf2], overlap([6, 0])).verdict();
    verdict.assert_trips(&rules::FIELD, &["end of 1 memory_copy"]);
}

#[test]
fn rocpd_may_make_up_kernels_from_counters() {
    let lab = Lab::new();
    let without_kernels = |events: &mut Vec<Event>| events.retain(|event| event.category != KERNEL);
    lab.rewrite(&[Json, Perfetto, Otf2, Csv], without_kernels).verdict().assert_clean();
    let lab = Lab::of(plain_sample(), &[Json, Rocpd]);
    lab.rewrite(&[Json], without_kernels)
        .verdict()
        .assert_trips(&rules::COUNT, &["kernel_dispatch"]);
}

#[test]
fn rocpd_may_keep_only_the_first_of_a_repeated_dispatch_id() {
    let lab = Lab::of(plain_sample(), Format::ALL);
    lab.rewrite(Format::ALL, |events| nth(events, KERNEL, 1).dispatch_id = Some(1));
    lab.rewrite(&[Rocpd], |events| events.retain(|event| event.dispatch_id != Some(2)));
    let verdict = lab.disown_database("").verdict();
    verdict.assert_trips(&rules::REPEATED_DISPATCH, &["ids 1"]);
    verdict.assert_trips(&rules::UPSTREAM_REPEATED_DISPATCH, &["rocpd, 1 time"]);
    verdict.assert_passes();
    lab.sql("DELETE FROM rocpd_kernel_dispatch@ WHERE dispatch_id = 1");
    lab.verdict().assert_trips(&rules::COUNT, &["rocpd is the odd one out", "lacks 2"]);
}

#[test]
fn rocjpeg_is_missing_from_upstreams_databases_only() {
    let lab = Lab::of(plain_sample(), &[Json, Rocpd]);
    lab.rewrite(&[Rocpd], |events| events.retain(|event| event.category != Category::RocjpegApi));
    lab.verdict().assert_trips(&rules::COUNT, &["rocjpeg_api"]);
    let verdict = lab.sql("DELETE FROM rocpd_metadata@ WHERE tag = 'writer'").verdict();
    verdict.assert_trips(&rules::UPSTREAM_ROCJPEG, &["2 times"]);
    verdict.assert_passes();
}

#[test]
fn only_the_smallest_csv_file_can_be_missing_by_request() {
    let lab = Lab::of(small_sample(), &[Json, Csv]);
    lab.rewrite(&[Json, Csv], |events| {
        let last = nth(events, Category::RcclApi, 1).start;
        events.retain(|event| event.start != last);
    });
    let remove = |category| {
        ["_trace.csv", "_stats.csv"]
            .map(|end| fs::remove_file(lab.file(&format!("{category}{end}"))).unwrap())
    };
    remove("rccl_api");
    lab.verdict().assert_trips(&rules::MISSING_FILE, &["rccl_api"]);
    lab.verdict().assert_passes();
    remove("hip_api");
    lab.verdict().assert_trips(&rules::COUNT, &["no file", "hip_api"]);
}

#[test]
fn work_needs_no_call_when_its_api_was_not_traced() {
    let lab = Lab::of(plain_sample(), &[Json]);
    lab.rewrite(&[Json], |events| {
        events.retain(|event| ![Category::HipApi, Category::HsaApi].contains(&event.category))
    });
    lab.verdict().assert_clean();
}

#[test]
fn a_deviation_that_overflowed_is_a_known_defect() {
    let lab = Lab::of(plain_sample(), &[Csv]);
    lab.rewrite(&[Csv], |events| {
        events.retain(|event| event.category == Category::RcclApi);
        events.iter_mut().for_each(|call| call.end = call.start.map(|start| start + 3_000_000_000));
    });
    lab.verdict().assert_clean();
    // The squares add up to 18e18, and the squared total wraps from 36e18 to 36e18 - 2^64.
    edit_lines(&lab.file("rccl_api_stats.csv"), |lines| {
        lines[1] = format!("{},3037000499.976050", lines[1].rsplit_once(',').unwrap().0)
    });
    lab.verdict().assert_trips(&rules::UPSTREAM_DEVIATION, &["ncclAllReduce"]);
    lab.replace("rccl_api_stats.csv", "3037000499", "3037000599");
    lab.verdict().assert_trips(&rules::STATISTICS, &["standard deviation"]);
}

#[test]
fn work_outside_a_traced_library_needs_no_call() {
    let lab = Lab::of(plain_sample(), &[Json]);
    lab.rewrite(&[Json], |events| {
        nth(events, KERNEL, 0).correlation = nth(events, Category::RcclApi, 0).correlation;
        events.retain(|event| [KERNEL, Category::RcclApi].contains(&event.category));
    });
    lab.verdict().assert_clean();
}

#[test]
fn a_summary_view_may_keep_whole_microseconds() {
    let lab = Lab::of(plain_sample(), &[Rocpd]);
    let summarise = |unit: &str| {
        lab.sql(&format!(
            "DROP VIEW top_kernels;
             CREATE VIEW top_kernels AS
             SELECT name, count(*) AS total_calls, sum(duration) / {unit} AS total_duration,
                    sum(duration) / count(*) / {unit} AS average,
                    sum(duration) * 100.0 / (SELECT sum(duration) FROM kernels) AS percentage
             FROM kernels GROUP BY name"
        ))
    };
    summarise("1000").verdict().assert_clean();
    summarise("1001.0").verdict().assert_trips(&rules::STATISTICS, &["total"]);
}

#[test]
fn the_files_of_rocm_6_2_have_other_names_and_whole_counters() {
    let lab = Lab::of(small_sample(), &[Json, Csv]);
    for (now, then) in [("marker_api_stats", "marker_stats"), ("hip_api_stats", "hip_stats")] {
        let renamed = lab.folder().join(format!("70000_{then}.csv"));
        fs::rename(lab.file(&format!("{now}.csv")), renamed).unwrap();
    }
    lab.replace("domain_stats.csv", "MARKER_API", "MARKER");
    edit_lines(&lab.file("counter_collection.csv"), |lines| {
        for line in lines {
            let [_end, _start, value, rest] = line.rsplitn(4, ',').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let value =
                value.parse::<f64>().map_or(value.to_owned(), |value| value.trunc().to_string());
            *line = format!("{rest},{value}");
        }
    });
    // So far, these are files of ROCm 7.0 that have lost their times and fractions.
    let verdict = lab.disown(".json").verdict();
    verdict.assert_trips(&rules::LOST_FIELD, &["csv lacks the start and end of 12 counter"]);
    verdict.assert_trips(&rules::REGRESSION, &["whole-counters of ROCm 6.2"]);
    lab.replace("counter_collection.csv", "Kernel_Id", "");
    let verdict = lab.verdict();
    verdict.assert_passes();
    verdict.assert_trips(&rules::UPSTREAM_WHOLE_COUNTERS, &["csv, 4 times"]);
    assert_eq!((verdict.reports.len(), verdict.reports[0].differences["whole-counters"]), (1, 4));
    lab.replace("counter_collection.csv", "CYCLE\",0", "CYCLE\",1");
    lab.verdict().assert_trips(&rules::FIELD, &["counter value of 1 "]);
}
