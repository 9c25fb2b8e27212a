//! The file of expectations.

use std::fs;

use rocprof_oracle_formats::Format::Json;
use rocprof_oracle_runs::{Expectations, RunReport, rules};
use rocprof_oracle_testkit::repository;

use crate::lab::{Lab, plain_sample};

fn load(text: &str) -> Result<Expectations, String> {
    toml::from_str(text).map_err(|error| error.to_string())
}

#[test]
fn the_manuals_example_loads() {
    let manual = fs::read_to_string(repository().join("docs/runs.md")).unwrap();
    let example = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    assert_ne!(load(example).unwrap(), Expectations::default());
    assert!(load(&format!("\u{feff}{}", example.replace('\n', "\r\n"))).is_ok());
}

#[test]
fn mistakes_are_refused_with_their_place_and_cause() {
    for (text, cause) in [
        ("version = 2", "version 2"),
        ("rank = 8", "unknown field `rank`"),
        ("formats = ['pftrace']", "`perfetto`"),
        ("ranks = -1", "a count, or a range"),
        ("ranks = { min = 3, max = 2 }", "above"),
        ("ranks = {}", "needs"),
        ("[per_rank]\nranks = 1", "unknown field"),
    ] {
        let error = load(text).unwrap_err();
        assert!([cause, "line "].iter().all(|word| error.contains(word)), "{error}");
    }
}

#[test]
fn counts_are_over_the_job_or_for_each_rank() {
    let lab = Lab::of(plain_sample(), &[Json]);
    lab.add_ranks([1], &[Json]);
    lab.verdict()
        .expecting("counts.hip = { min = 20, max = 28 }\nper_rank.operations.'nccl*' = 2")
        .assert_clean();
    lab.verdict()
        .expecting("counts.hip_api = 14")
        .assert_trips(&rules::EXPECTED_COUNT, &["the job has 28"]);
    let verdict = lab.verdict().expecting("per_rank.counts.hip_api = { max = 13 }");
    verdict.assert_trips(&rules::EXPECTED_COUNT, &["at most 13", "process 70300 has 14"]);
    lab.verdict().expecting("formats = ['csv']").assert_trips(&rules::EXPECTED_FORMAT, &["csv"]);
}

#[test]
fn stored_reports_serve_as_well_as_fresh_ones() {
    let reports = Lab::new().verdict().reports;
    let stored: Vec<RunReport> =
        serde_json::from_str(&serde_json::to_string(&reports).unwrap()).unwrap();
    assert_eq!(stored, reports);
}

#[test]
fn a_job_with_no_run_does_not_meet_expectations() {
    let findings = load("formats = ['json']\ncategories = ['kernel']").unwrap().check(&[]);
    assert_eq!(findings.len(), 2, "{findings:?}");
}
