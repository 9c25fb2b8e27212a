//! Statistics that are cut short, that are sound beside faulty records, or of `rocpd summary`.

use std::fs;

use rocprof_oracle_findings::Severity;
use rocprof_oracle_formats::Format;
use rocprof_oracle_runs::rules;

use crate::lab::{Lab, Verdict, edit_lines, plain_sample};

fn lab() -> Lab {
    Lab::of(plain_sample(), Format::ALL)
}

#[test]
fn statistics_cut_to_their_header_fail() {
    for file in ["kernel_stats.csv", "domain_stats.csv"] {
        let lab = lab();
        edit_lines(&lab.file(file), |lines| lines.truncate(1));
        lab.verdict().assert_trips(&rules::STATISTICS, &["and no row"]);
    }
}

#[test]
fn a_missing_file_of_statistics_warns() {
    let lab = lab();
    for file in ["kernel_stats.csv", "domain_stats.csv"] {
        fs::remove_file(lab.file(file)).unwrap();
    }
    lab.verdict().assert_passes();
    lab.verdict().assert_trips(&rules::MISSING_FILE, &["kernel_dispatch and the totals"]);
}

#[test]
fn json_must_have_the_summary_that_its_csv_has() {
    let lab = lab();
    lab.edit_bytes(".json", |bytes| {
        let mut root: serde_json::Value = serde_json::from_slice(bytes).unwrap();
        let process = &mut root["rocprofiler-sdk-tool"][0];
        process["summary"] = serde_json::json!([]);
        process["metadata"]["writer"].take();
        process["metadata"]["config"]["csv_output"] = true.into();
        *bytes = root.to_string().into();
    });
    lab.verdict().assert_trips(&rules::STATISTICS, &["in json", "hip_api has", "and no row"]);
}

#[test]
fn only_the_faulty_trace_is_blamed_and_not_its_statistics_or_tracks() {
    let lab = lab();
    let trace = lab.file("memory_allocation_trace.csv");
    edit_lines(&trace, |lines| {
        lines[0] = lines[0]
            .replace("Start_", "Later_")
            .replace("End_", "Start_")
            .replace("Later_", "End_");
    });
    let errors = lab.verdict().findings.into_iter().filter(|it| it.severity == Severity::Error);
    let mut blamed: Vec<_> = errors.map(|finding| finding.path.unwrap()).collect();
    blamed.dedup();
    assert_eq!(blamed, [trace.display().to_string()]);
}

#[test]
fn an_unknown_category_does_not_turn_the_check_of_top_off() {
    let lab = Lab::of(plain_sample(), &[Format::Rocpd]);
    lab.sql(
        "INSERT INTO rocpd_string@ (id, string) VALUES (9000, 'NEXT_YEAR');
         INSERT INTO rocpd_event@ (id, category_id, stack_id) VALUES (9000, 9000, 9000);
         CREATE TABLE rocpd_next_year@ AS
           SELECT 1 AS id, 9000 AS event_id, start, \"end\" FROM rocpd_region@ LIMIT 1",
    );
    lab.verdict().assert_passes();
    lab.sql(
        "CREATE TABLE kept AS SELECT * FROM top; DROP VIEW top;
         CREATE VIEW top AS SELECT name, total_calls + 1 AS total_calls, total_duration, average,
           percentage FROM kept",
    );
    lab.verdict().assert_trips(&rules::STATISTICS, &["top", "calls"]);
}

/// Writes a file as `rocpd summary` does, from the records that `rows` selects, and checks the run.
fn summarised(lab: &Lab, file: &str, rows: &str, edit: impl FnOnce(&mut Vec<String>)) -> Verdict {
    let query = format!(
        "WITH rows AS ({rows})
         SELECT format('\"%s\",%d,%d,%!.17g,%!.17g,%d,%d,', name, count(*), sum(duration), avg(duration),
           sum(duration) * 100.0 / (SELECT sum(duration) FROM rows), min(duration), max(duration))
         FROM rows GROUP BY name"
    );
    let connection = rusqlite::Connection::open(lab.file(".db")).unwrap();
    let mut query = connection.prepare(&query).unwrap();
    let mut lines =
        Vec::from_iter(query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap));
    edit(&mut lines);
    let header =
        "Name,Calls,Duration (Nsec),Average (Nsec),Percent (Inc),Min (Nsec),Max (Nsec),Std_Dev";
    let path = lab.folder().join("rocpd-output-data").join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, format!("{header}\n{}\n", lines.join("\n"))).unwrap();
    let verdict = lab.verdict();
    fs::remove_file(path).unwrap();
    verdict
}

const KERNELS: &str = "SELECT name, duration FROM kernels";

#[test]
fn the_files_of_rocpd_summary_pass() {
    let lab = Lab::of(plain_sample(), &[Format::Rocpd]);
    let without = lab.verdict().reports[0].compared_statistics;
    let hip = "SELECT name, duration FROM regions_and_samples WHERE category LIKE 'HIP_%'";
    let markers = "SELECT extdata ->> 'message' AS name, duration FROM regions_and_samples \
        WHERE category LIKE 'MARKER_%' AND extdata ->> 'message' IS NOT NULL";
    let totals = format!(
        "SELECT 'HIP' AS name, duration FROM ({hip}) UNION ALL SELECT 'KERNELS', duration FROM kernels"
    );
    for (file, rows) in [
        ("kernels_summary.csv", KERNELS),
        ("short_kernels_summary.csv", "SELECT substr(name, 1, 4) AS name, duration FROM kernels"),
        ("hip_summary.csv", hip),
        ("markers_summary.csv", markers),
        ("memory_copies_summary.csv", "SELECT name, duration FROM memory_copies"),
        ("memory_allocations_summary.csv", "SELECT type AS name, duration FROM memory_allocations"),
        ("scratch_memory_summary.csv", "SELECT operation AS name, duration FROM scratch_memory"),
        ("domain_summary.csv", &totals),
    ] {
        let verdict = summarised(&lab, file, rows, |_| {});
        verdict.assert_clean();
        assert!(verdict.reports[0].compared_statistics > without, "{file}");
    }
}

#[test]
fn a_wrong_figure_in_a_summary_fails_and_other_calls_warn() {
    let lab = Lab::of(plain_sample(), &[Format::Rocpd]);
    let verdict = summarised(&lab, "kernels_summary.csv", KERNELS, |lines| lines[0] += "1.5");
    verdict.assert_trips(&rules::STATISTICS, &["the summary differs from rocpd in 1 row"]);
    let verdict = summarised(&lab, "kernels_summary.csv", KERNELS, |lines| lines.truncate(1));
    verdict.assert_passes();
    verdict.assert_trips(&rules::SUMMARY, &["and no row"]);
}
