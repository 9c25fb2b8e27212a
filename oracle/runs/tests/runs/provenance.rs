//! What a run says of itself, and the losses that this reveals.

use std::fs;

use rocprof_oracle_findings::Severity;
use rocprof_oracle_formats::Category;
use rocprof_oracle_formats::Format::{self, Csv, Json, Perfetto, Rocpd};
use rocprof_oracle_runs::{Options, check, group, rules};

use crate::lab::{KERNEL, Lab, Verdict, edit_lines, nth, plain_sample};

const ONLY_A_DATABASE: &str = r#""json_output": false, "rocpd_output": true"#;

/// The rule and the file of each error.
fn errors(verdict: &Verdict) -> Vec<(&str, &str)> {
    let errors = verdict.findings.iter().filter(|finding| finding.severity == Severity::Error);
    errors
        .map(|it| (&*it.rule, it.path.as_ref().unwrap().rsplit("70000").next().unwrap()))
        .collect()
}

#[test]
fn the_report_names_each_writer_and_the_release() {
    let lab = Lab::of(plain_sample(), &[Rocpd]);
    assert_eq!(lab.verdict().reports[0].release, None);
    let verdict = lab.convert_csv([0]).disown_database(ONLY_A_DATABASE).verdict();
    let report = &verdict.reports[0];
    let writers = report.writers.values().map(|it| (&*it.writer, it.release.as_deref().unwrap()));
    assert_eq!(
        Vec::from_iter(writers),
        [("rocpd convert (Python)", "7.0 or later"), ("rocprofv3", "7.0 to 7.14")]
    );
    assert_eq!(report.release.as_deref(), Some("7.0 to 7.14"));
    assert_eq!(report.command.as_deref(), Some("./sample --seed=1"));
    assert_eq!(report.gpus, ["gfx942"]);
    lab.sql("UPDATE rocpd_metadata@ SET value = '3.0.5' WHERE tag = 'schema_version'");
    assert_eq!(lab.verdict().reports[0].release.as_deref(), Some("10.2 or later"));
}

#[test]
fn the_report_tells_a_format_that_cannot_hold_a_category_from_one_that_lost_it() {
    let lab = Lab::of(plain_sample(), Format::ALL);
    lab.rewrite(&[Perfetto], |events| events.retain(|it| it.category != Category::RcclApi));
    let report = &lab.verdict().reports[0];
    assert_eq!(report.cannot_hold["scratch_memory"], ["perfetto", "otf2"]);
    assert!(!report.cannot_hold.contains_key("rccl_api"));
    assert_eq!(Vec::from_iter(report.odd_ones_out.keys()), ["rccl_api"]);
    assert_eq!(report.odd_ones_out["rccl_api"], ["perfetto"]);
}

#[test]
fn a_column_that_its_release_always_had_is_lost() {
    let lab = Lab::of(plain_sample(), &[Json, Csv]);
    // Our convert leaves empty what its source lacks.
    lab.replace("kernel_trace.csv", "Stream_Id", "Lane_Id").verdict().assert_clean();
    assert_eq!(lab.verdict().reports[0].writers["csv"].writer, "rocprof-oracle convert");
    let verdict = lab.disown(".json").verdict();
    verdict.assert_trips(&rules::LOST_FIELD, &["csv lacks the stream of 4 kernel_dispatch"]);
    assert_eq!(errors(&verdict), [(rules::LOST_FIELD.id, "_kernel_trace.csv")]);
}

#[test]
fn the_csv_of_rocm_6_need_not_have_streams() {
    let lab = Lab::of(plain_sample(), &[Json, Csv]);
    let only_copies = |events: &mut Vec<_>| {
        events.retain(|it: &rocprof_oracle_formats::Event| it.category == Category::MemoryCopy);
    };
    lab.rewrite(&[Json, Csv], only_copies).replace("copy_trace.csv", "Stream_Id", "Lane_Id");
    lab.disown(".json").verdict().assert_trips(&rules::LOST_FIELD, &["stream"]);
    edit_lines(&lab.file("copy_trace.csv"), |lines| {
        lines.iter_mut().for_each(|line| *line = line.replace("Agent ", ""));
    });
    let verdict = lab.verdict();
    verdict.assert_passes();
    assert_eq!(verdict.reports[0].writers["csv"].release.as_deref(), Some("6.4 to 7.0"));
    fs::remove_file(lab.file(".json")).unwrap();
    assert_eq!(lab.verdict().reports[0].release.as_deref(), Some("6.2 to 6.4"));
}

#[test]
fn one_record_can_lose_a_field_that_another_format_has() {
    let lab = Lab::of(plain_sample(), &[Json, Rocpd]);
    lab.disown_database("").sql("UPDATE rocpd_memory_copy@ SET tid = NULL WHERE id = 1");
    lab.verdict().assert_trips(&rules::LOST_FIELD, &["rocpd lacks the thread of 1 memory_copy"]);
}

#[test]
fn a_lone_database_of_rocprofv3_must_have_its_fields() {
    let lab = Lab::of(plain_sample(), &[Rocpd]);
    lab.disown_database(ONLY_A_DATABASE).verdict().assert_clean();
    lab.sql("UPDATE rocpd_event@ SET stack_id = NULL");
    lab.verdict().assert_trips(&rules::LOST_FIELD, &["correlation id of 4 kernel_dispatch"]);
    // Other tools write this format too.
    lab.disown_database("").verdict().assert_clean();
}

#[test]
fn a_requested_format_that_is_absent_is_a_warning() {
    let lab = Lab::of(plain_sample(), &[Rocpd, Perfetto]);
    lab.disown_database(&format!(r#"{ONLY_A_DATABASE}, "pftrace_output": true"#));
    lab.verdict().assert_clean();
    let database_alone = &group(&[lab.file(".db")]).runs[0];
    let checked = check(database_alone, &Options::default()).unwrap();
    assert!(checked.findings.iter().all(|finding| finding.severity == Severity::Note));
    fs::remove_file(lab.file(".pftrace")).unwrap();
    lab.verdict().assert_trips(&rules::REQUESTED, &["no perfetto", "rocpd"]);
    lab.verdict().assert_passes();
}

#[test]
fn a_wrong_process_id_in_one_format_is_not_taken_for_a_second_process() {
    let lab = Lab::of(plain_sample(), Format::ALL);
    let verdict = lab.replace("hip_api_trace.csv", ",70000,70000,", ",70999,70000,").verdict();
    assert_eq!(errors(&verdict), [(rules::FIELD.id, "_hip_api_trace.csv")]);
}

#[test]
fn a_header_out_of_order_is_blamed_alone_and_before_its_consequences() {
    let lab = Lab::of(plain_sample(), Format::ALL);
    let file = "_memory_allocation_trace.csv";
    lab.replace(file, "\"Allocation_Size\",", "");
    let verdict =
        lab.replace(file, "\"End_Timestamp\"", "\"End_Timestamp\",\"Allocation_Size\"").verdict();
    assert_eq!(errors(&verdict), [(rules::BAD_VALUE.id, file), (rules::UNMATCHED.id, file)]);
}

#[test]
fn a_kernel_that_one_format_invents_needs_no_launch() {
    let lab = Lab::of(plain_sample(), &[Json, Rocpd, Perfetto]);
    lab.rewrite(&[Perfetto], |events| {
        let mut kernel = nth(events, KERNEL, 0).clone();
        (kernel.start, kernel.end) = (kernel.end, kernel.end.map(|end| end + 1));
        (kernel.correlation, kernel.dispatch_id) = (Some(999), Some(999));
        events.push(kernel);
    });
    assert_eq!(errors(&lab.verdict()), [(rules::COUNT.id, "_results.pftrace")]);
}

#[test]
fn a_column_that_is_missing_from_its_set_warns() {
    let has_all =
        |lab: &Lab| lab.verdict().findings.iter().all(|it| it.rule != rules::LOST_COLUMN.id);
    for (format, suffix, column) in
        [(Perfetto, ".pftrace", "end_ns"), (Json, ".json", r#""external":0"#)]
    {
        let lab = Lab::of(plain_sample(), &[format]);
        assert!(has_all(lab.disown(suffix)), "{:#?}", lab.verdict().findings);
        lab.replace(suffix, column, column.replacen('e', "a", 1));
        let name = column.trim_matches(['"', ':', '0']);
        lab.verdict().assert_trips(&rules::LOST_COLUMN, &[name]);
    }
}
