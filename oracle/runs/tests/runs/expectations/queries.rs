//! `[[query]]`.

use std::fs;

use rocprof_oracle_formats::Category;
use rocprof_oracle_formats::Format::{self, Csv, Json, Rocpd};
use rocprof_oracle_runs::rules::EXPECTED_QUERY;
use rocprof_oracle_testkit::files_under;

use super::{judge, load, run_in};
use crate::lab::{KERNEL, Lab, edit_file, job_in, plain_sample};

fn query(sql: &str, expected: &str) -> String {
    format!("[[query]]\nsql = '''{sql}\n'''\n{expected}\n")
}

#[test]
fn a_query_runs_on_any_format_and_shows_the_offending_rows() {
    for &format in Format::ALL {
        let folder = run_in(&[format], |_| {});
        let met = query("SELECT count(*) FROM kernels", "value = 4")
            + &query("SELECT name FROM kernels WHERE duration <= 0", "rows = 0");
        judge(&folder, &met).assert_clean();
        let unmet =
            query("SELECT name FROM kernels WHERE name LIKE 'o%'", "name = 'no odd'\nrows = 0");
        let verdict = judge(&folder, &unmet);
        verdict.assert_trips(&EXPECTED_QUERY, &["0 rows from the query \"no odd\"", "has 2"]);
        assert_eq!(verdict.findings[0].detail.as_deref(), Some("name\n\"odd\"\n\"odd\"\n"));
    }
}

#[test]
fn rows_and_values_are_held_exactly() {
    let folder = run_in(&[Rocpd], |_| {});
    let ids = "SELECT dispatch_id, name FROM kernels WHERE name = 'odd' ORDER BY 1";
    for (sql, met, unmet, count) in [
        ("SELECT 9007199254740993", "value = 9007199254740993", "value = 9007199254740992", 1),
        ("SELECT 14", "value = 14.0", "value = { min = 24, max = 30 }", 10),
        ("SELECT 0.5", "value = { min = 0.25, max = 1 }", "value = 1", 1),
        ("SELECT '1'", "value = '1'", "value = 1", 1),
        ("SELECT NULL", "rows = 1", "value = { min = 0 }", 1),
        ("SELECT 1 WHERE 0", "rows = []", "value = 1", 1),
        (ids, "value = { max = 3 }", "value = 1", 1),
        (ids, "rows = { min = 1 }", "rows = { min = 5 }", 3),
        (ids, "rows = [[1, 'odd'], [{ min = 2 }, 'odd']]", "rows = [[3, 'odd'], [1, 'odd']]", 2),
        (ids, "rows = 2\nvalue = { min = 1 }", "rows = [[1, 'odd'], [3, 'odd'], [5, 'odd']]", 1),
        (ids, "rows = 2", "rows = [[1], [3]]", 2),
    ] {
        let findings = judge(&folder, &(query(sql, met) + &query(sql, unmet))).findings;
        assert_eq!(
            Vec::from_iter(findings.iter().map(|it| it.records())),
            [count],
            "{sql}: {unmet}"
        );
        judge(&folder, &query(sql, met)).assert_clean();
    }
}

#[test]
fn pc_samples_come_from_whichever_format_has_them_and_join_their_kernels() {
    let sql = "SELECT DISTINCT method, active_lanes, source_line FROM pc_samples \
               JOIN kernels USING (guid, dispatch_id) ORDER BY 1";
    let expected = query(sql, "rows = [['host_trap', 33, 7], ['stochastic', 33, 7]]")
        + &query("SELECT count(*) FROM pc_samples", "value = 8");
    for formats in [&[Json][..], &[Csv], &[Rocpd, Csv], Format::ALL] {
        let folder = run_in(formats, |events| {
            for sample in events.iter_mut().filter_map(|event| event.pc_sample.as_mut()) {
                (sample.exec_mask, sample.comment) = (Some(!0 << 31), Some("a:b.hip:7".into()));
            }
        });
        judge(&folder, &expected).assert_clean();
    }
    let alone =
        run_in(&[Csv], |events| events.retain(|it| it.category == Category::PcSampleHostTrap));
    judge(&alone, &query("SELECT count(*) FROM pc_samples", "value = 4")).assert_clean();
}

#[test]
fn a_pc_sample_tells_where_its_wave_ran() {
    let folder = run_in(&[Json], |events| {
        for sample in events.iter_mut().filter_map(|event| event.pc_sample.as_mut()) {
            (sample.chiplet, sample.simd, sample.wave_slot) = (Some(1), Some(2), Some(3));
            (sample.workgroup, sample.wave_in_group) = (Some([4, 5, 6]), Some(7));
        }
    });
    let sql = "SELECT DISTINCT chiplet, simd, wave_slot, workgroup_x, workgroup_y, workgroup_z, \
               wave_in_group FROM pc_samples";
    judge(&folder, &query(sql, "rows = [[1, 2, 3, 4, 5, 6, 7]]")).assert_clean();
}

#[test]
fn json_can_be_queried_as_it_was_written() {
    let sql = "SELECT count(*) FROM json_results JOIN processes USING (pid), \
               json_each(result, '$.buffer_records.kernel_dispatch') WHERE value ->> 'kind' > 0";
    let folder = run_in(&[Json, Rocpd], |_| {});
    judge(&folder, &query(sql, "value = 4")).assert_clean();
    let json = &files_under(folder.path(), ".json")[0];
    edit_file(json, |bytes| {
        bytes.remove(bytes.iter().rposition(|byte| *byte == b']').unwrap());
        bytes.remove(bytes.iter().position(|byte| *byte == b'[').unwrap());
    });
    judge(&folder, &query(sql, "value = 4")).assert_clean();
    edit_file(json, |bytes| bytes.truncate(bytes.len() - 200));
    judge(&folder, &query(sql, "value = 4")).assert_trips(&EXPECTED_QUERY, &["malformed JSON"]);
    judge(&run_in(&[Rocpd], |_| {}), &query(sql, "value = 0"))
        .assert_trips(&EXPECTED_QUERY, &["has no JSON"]);
}

#[test]
fn a_query_sees_each_process_of_the_job_once() {
    let lab = Lab::of(plain_sample(), &[Json, Rocpd]);
    lab.add_ranks([1], &[Csv]);
    let json = lab.file(".json");
    fs::rename(&json, json.with_file_name("renamed.json")).unwrap();
    let expected = load(&query("SELECT count(*) FROM kernels GROUP BY pid", "rows = [[4], [4]]"));
    let job = job_in(lab.folder());
    assert_eq!(expected.unwrap().check_records(&Vec::from_iter(&job.runs)).unwrap(), []);
}

#[test]
fn a_query_can_choose_its_format() {
    let folder = run_in(&[Rocpd], |_| {});
    super::write(folder.path(), &[Json], |events| {
        events.retain(|event| event.category != KERNEL && event.counters.is_empty())
    });
    let kernels = |format| query("SELECT 1 FROM kernels", &format!("rows = 4\n{format}"));
    judge(&folder, &kernels("")).assert_clean();
    judge(&folder, &kernels("format = 'json'")).assert_trips(&EXPECTED_QUERY, &["has 0"]);
    judge(&folder, &kernels("format = 'csv'")).assert_trips(&EXPECTED_QUERY, &["none in csv"]);
}

#[test]
fn a_damaged_run_fails_its_query() {
    let folder = run_in(&[Json], |_| {});
    edit_file(&files_under(folder.path(), ".json")[0], |bytes| bytes.truncate(bytes.len() - 200));
    judge(&folder, &query("SELECT 1 WHERE 0", "rows = 0"))
        .assert_trips(&EXPECTED_QUERY, &["unusable"]);
}

#[test]
fn sql_that_is_wrong_writes_or_never_ends_is_refused() {
    let folder = run_in(&[Rocpd], |_| {});
    let job = job_in(folder.path());
    let endless =
        "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT max(x) FROM n";
    for (sql, cause) in [
        ("SELEKT 1", "syntax error"),
        ("SELECT * FROM kernals", "no such table"),
        ("SELECT 1 FROM kernels WHERE \"durtion\" < 0", "no such column"),
        ("-- nothing", "empty"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("DELETE FROM pc_samples", "only statements that read"),
        ("ATTACH ':memory:' AS other", "only statements that read"),
        (endless, "time limit of 1 s"),
    ] {
        let expected = load(&query(sql, "rows = 0\nmax_seconds = 1")).unwrap();
        let error = expected.check_records(&Vec::from_iter(&job.runs)).unwrap_err().to_string();
        assert!(error.contains(cause), "{sql}: {error}");
    }
}
