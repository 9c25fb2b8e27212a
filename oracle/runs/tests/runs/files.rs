//! Each file alone, and never passing on nothing.

use std::fs;

use rocprof_oracle_formats::Category;
use rocprof_oracle_formats::Format::{self, Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_runs::{Options, rules};
use rocprof_oracle_testkit::files_under;

use crate::lab::{Lab, Verdict, edit_lines, nth, plain_sample, position};

const ENDLESS_VIEW: &str = "DROP VIEW top; CREATE VIEW top AS
    WITH RECURSIVE endless (name) AS (SELECT 1 UNION ALL SELECT name + 1 FROM endless)
    SELECT max(name) AS name, 1 AS total_calls, 1 AS total_duration, 1 AS average, 1 AS percentage
    FROM endless";
const FILES: [&str; 5] = [".json", ".pftrace", "_results.def", ".db", "kernel_trace.csv"];

#[test]
fn a_cut_or_empty_file_is_named_and_the_rest_is_still_compared() {
    for (file, kept) in FILES.into_iter().flat_map(|file| [(file, 0.0), (file, 0.61)]) {
        let lab = Lab::new();
        let verdict = lab
            .edit_bytes(file, |bytes| bytes.truncate((bytes.len() as f64 * kept) as usize))
            .verdict();
        let names_it = |finding: &&rocprof_oracle_findings::Finding| {
            finding.path.as_ref().is_some_and(|path| path.ends_with(file))
        };
        let finding = verdict
            .findings
            .iter()
            .find(names_it)
            .unwrap_or_else(|| panic!("{file}: {:#?}", verdict.findings));
        assert!(finding.rule.starts_with("file/"), "{finding:?}");
        assert!(verdict.reports[0].compared_records >= 48);
    }
}

#[test]
fn each_fault_has_its_rule() {
    type Damage = fn(&Lab) -> &Lab;
    let cases: [(Format, Damage, _); 13] = [
        (Json, |lab| lab.edit_bytes(".json", Vec::clear), &rules::EMPTY_FILE),
        (Json, |lab| lab.replace(".json", "\"hip_api\":[", "\"hip_api\":]"), &rules::CORRUPT),
        (
            Json,
            |lab| lab.edit_bytes(".json", |bytes| *bytes = b"version https://git-lfs".into()),
            &rules::FOREIGN,
        ),
        (
            Csv,
            |lab| lab.replace("hip_api_trace.csv", ",70000,70000,", ",70000,main,"),
            &rules::BAD_VALUE,
        ),
        (Csv, |lab| lab.replace("kernel_trace.csv", ",5000000000", ",5.0E+"), &rules::LOST_DIGITS),
        (
            Csv,
            |lab| lab.replace("marker_api_trace.csv", "step 0", "step \"0\" of 2"),
            &rules::UPSTREAM_UNESCAPED_QUOTE,
        ),
        (
            Csv,
            |lab| lab.replace("allocation_trace.csv", "FREE\",\"\"", "FREE\",\"\"\"\""),
            &rules::UPSTREAM_LONE_QUOTE,
        ),
        (Perfetto, |lab| lab.replace(".pftrace", "delta_ns", "begin_ns"), &rules::INCONSISTENT),
        (Rocpd, add_journal, &rules::UNFINISHED_WRITE),
        (Rocpd, break_a_constraint, &rules::INTEGRITY),
        (Otf2, undefine_a_string, &rules::DEFINITIONS),
        (Otf2, remove_events, &rules::UNREADABLE),
        (Rocpd, |lab| lab.sql(ENDLESS_VIEW), &rules::UNSUPPORTED),
    ];
    for (format, damage, rule) in cases {
        damage(&Lab::of(plain_sample(), &[format])).verdict().assert_trips(rule, &["70000_"]);
    }
}

#[test]
fn statistics_are_not_blamed_for_times_that_a_spreadsheet_rounded() {
    let lab = Lab::of(plain_sample(), &[Csv]);
    let verdict = lab.replace("kernel_trace.csv", ",5000000000", ",5.0E+").verdict();
    verdict.assert_trips(&rules::LOST_DIGITS, &["70000_"]);
    assert!(verdict.findings.iter().all(|finding| finding.rule != rules::STATISTICS.id));
}

fn add_journal(lab: &Lab) -> &Lab {
    let mut journal = b"\xd9\xd5\x05\xf9\x20\xa1\x63\xd7".to_vec();
    journal.resize(512, 0);
    fs::write(lab.file(".db").with_extension("db-journal"), journal).unwrap();
    lab
}

fn break_a_constraint(lab: &Lab) -> &Lab {
    lab.sql(
        "CREATE TABLE odd (x); INSERT INTO odd VALUES (NULL); PRAGMA writable_schema = ON;
         UPDATE sqlite_master SET sql = 'CREATE TABLE odd (x NOT NULL)' WHERE name = 'odd'",
    )
}

/// Turns a string's record into one of a kind that readers skip.
fn undefine_a_string(lab: &Lab) -> &Lab {
    lab.edit_bytes("_results.def", |bytes| {
        // The text follows the kind, the length and an id of two bytes.
        let kind = position(bytes, "hipMalloc").unwrap() - 4;
        bytes[kind] = 0x7f;
    })
}

fn remove_events(lab: &Lab) -> &Lab {
    fs::remove_file(&rocprof_oracle_testkit::files_under(lab.folder(), ".evt")[0]).unwrap();
    lab
}

#[test]
fn a_lone_format_gets_its_own_rules_and_is_said_to_be_alone() {
    let lab = Lab::of(plain_sample(), &[Csv]);
    lab.verdict().assert_trips(&rules::NOT_CROSS_CHECKED, &["only csv"]);
    assert!(!lab.verdict().reports[0].cross_checked);
    edit_lines(&lab.file("hip_api_trace.csv"), |lines| lines.push(lines[1].clone()));
    lab.verdict().assert_trips(&rules::DUPLICATE, &["hipMalloc"]);
    lab.verdict().assert_trips(&rules::STATISTICS, &["hipMalloc", "calls 2"]);
    lab.rewrite(&[Csv], |events| nth(events, Category::RcclApi, 0).end = Some(1));
    lab.verdict().assert_trips(&rules::END_BEFORE_START, &["ncclAllReduce"]);
}

#[test]
fn a_required_format_must_be_there() {
    let (lab, mut options) = (Lab::of(plain_sample(), &[Json, Csv]), Options::default());
    options.required = vec![Json, Csv];
    Verdict::with(lab.folder(), &options).assert_clean();
    options.required.push(Otf2);
    Verdict::with(lab.folder(), &options).assert_trips(&rules::REQUIRED, &["otf2"]);
}

#[test]
fn a_run_with_no_event_fails_unless_it_lies_beside_traces() {
    let (lab, mut options) = (Lab::new(), Options::default());
    lab.rewrite(Format::ALL, Vec::clear).verdict().assert_trips(&rules::EMPTY_RUN, &[]);
    options.may_be_empty = true;
    Verdict::with(lab.folder(), &options).assert_clean();
}

#[test]
fn what_is_unknown_is_counted_and_named() {
    let lab = Lab::of(plain_sample(), &[Json, Csv]);
    lab.replace(
        ".json",
        "\"hip_api\":[",
        "\"teleport\":[{\"qubits\":1},{\"qubits\":2}],\"hip_api\":[",
    );
    edit_lines(&lab.file("kernel_trace.csv"), |lines| {
        lines[0] += ",\"Mood\"";
        lines[1..].iter_mut().for_each(|line| *line += ",7");
    });
    let verdict = lab.verdict();
    verdict.assert_clean();
    verdict.assert_trips(&rules::UNKNOWN, &["teleport"]);
    verdict.assert_trips(&rules::UNKNOWN, &["Mood"]);
    let table = verdict.reports[0].table().to_string();
    assert!(table.ends_with("teleport              2    -\n"), "{table}");
}

#[test]
fn a_table_of_agents_alone_has_lost_every_record() {
    let lab = Lab::of(plain_sample(), &[Json, Csv]);
    let files = ["_trace.csv", "_stats.csv"].map(|suffix| files_under(lab.folder(), suffix));
    files.concat().iter().for_each(|file| fs::remove_file(file).unwrap());
    lab.verdict().assert_trips(&rules::COUNT, &["no file", "kernel_dispatch"]);
}

#[test]
fn an_archive_without_its_anchor_is_reported() {
    let lab = Lab::of(plain_sample(), &[Json, Otf2]);
    fs::remove_file(lab.file(".otf2")).unwrap();
    lab.verdict().assert_trips(&rules::MISSING_FILE, &["anchor"]);
    fs::remove_file(lab.file("_results.def")).unwrap();
    lab.verdict().assert_clean();
}

#[test]
fn json_that_is_cut_in_its_table_of_agents_gets_no_other_file_blamed() {
    let lab = Lab::new();
    let text = fs::read_to_string(lab.file(".json")).unwrap();
    for (cut, _) in text.match_indices("\"logical_node_id\"") {
        fs::write(lab.file(".json"), &text[..cut]).unwrap();
        let findings = lab.verdict().findings;
        let errors = findings.iter().filter(|it| it.severity == rules::TRUNCATED.severity);
        assert_eq!(Vec::from_iter(errors.map(|it| &it.rule)), [rules::TRUNCATED.id], "at {cut}");
    }
}
