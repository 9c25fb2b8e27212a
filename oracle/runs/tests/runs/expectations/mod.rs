//! The file of expectations.

mod queries;
mod records;

use std::fs;
use std::path::Path;

use rocprof_oracle_formats::Format::{self, Csv, Json, Rocpd};
use rocprof_oracle_formats::write::{Options, write_run};
use rocprof_oracle_formats::{Category, Event};
use rocprof_oracle_runs::{CaptureTotals, Expectations, RunReport, rules};
use rocprof_oracle_testkit::repository;
use tempfile::TempDir;

use crate::lab::{KERNEL, Lab, Verdict, job_in, plain_sample, small_sample};

fn load(text: &str) -> Result<Expectations, String> {
    toml::from_str(text).map_err(|error| error.to_string())
}

/// Writes two steps with counters and PC samples, after `edit`. Their four kernels alternate
/// between `even` and `odd`.
fn write(folder: &Path, formats: &[Format], edit: impl FnOnce(&mut Vec<Event>)) {
    let mut sample = small_sample();
    sample.pc_samples = true;
    let (mut process, mut events) = (sample.process(), Vec::from_iter(sample.events()));
    process.kernel_symbols.clear();
    for event in events.iter_mut().filter(|event| event.kernel_id.is_some()) {
        let parity = event.dispatch_id.unwrap() % 2;
        (event.symbol, event.kernel_id) = (None, Some(parity + 1));
        event.name = Some(["void even<int>(int*)", "odd"][parity as usize].into());
    }
    edit(&mut events);
    write_run(folder, &Options::new(formats), &process, events).unwrap();
}

fn run_in(formats: &[Format], edit: impl FnOnce(&mut Vec<Event>)) -> TempDir {
    let folder = TempDir::new().unwrap();
    write(folder.path(), formats, edit);
    folder
}

/// The findings of the expectations alone.
fn judge(folder: &TempDir, toml: &str) -> Verdict {
    let (expectations, job) = (load(toml).unwrap(), job_in(folder.path()));
    let mut verdict = Verdict::of(folder.path());
    verdict.findings = expectations.check(&verdict.reports);
    verdict.findings.extend(expectations.check_records(&Vec::from_iter(&job.runs)).unwrap());
    verdict
}

#[test]
fn the_manuals_examples_load() {
    let manual = fs::read_to_string(repository().join("docs/expectations.md")).unwrap();
    let examples: Vec<_> = manual.split("```toml\n").skip(1).collect();
    assert!(examples.len() > 5);
    for example in examples.iter().map(|rest| rest.split("```").next().unwrap()) {
        assert!(!load(example).unwrap().is_empty(), "{example}");
        assert!(load(&format!("\u{feff}{}", example.replace('\n', "\r\n"))).is_ok());
    }
}

#[test]
fn a_file_of_comments_and_empty_tables_expects_nothing() {
    assert!(load("# none\nversion = 1\ncategories = []\n[counts]\n[traces]").unwrap().is_empty());
    assert!(!load("only_kernels = []").unwrap().is_empty());
}

#[test]
fn perfetto_has_two_names() {
    assert_eq!(load("formats = ['pftrace', 'JSON']"), load("formats = ['perfetto', 'json']"));
    assert!(load("absent_formats = ['pftrace']").is_ok());
}

#[test]
fn mistakes_are_refused_with_their_place_and_cause() {
    for (text, cause) in [
        ("version = 2", "version 2"),
        ("rank = 8", "unknown field `rank`"),
        ("formats = ['perfeto']", "`perfetto`"),
        ("ranks = -1", "a count, or a range"),
        ("ranks = { min = 3, max = 2 }", "above"),
        ("ranks = {}", "needs"),
        ("[per_rank]\nranks = 1", "unknown field"),
        ("[[query]]\nsql = 'SELECT 1'", "needs `rows` or `value`"),
        ("[[query]]\nsql = 'SELECT 1'\nvalue = nan", "nan"),
        ("[[query]]\nsql = 'SELECT 1'\nvalue = { min = 2, max = 1.5 }", "above"),
        ("[[query]]\nsql = 'SELECT 1'\nrows = -1", "a count"),
        ("[[dispatch]]\nkernel = 'k'", "needs `grid`"),
        ("[[dispatch]]\nkernel = 'k'\ngrid = [1, 2]", "[16, 16, 1]"),
        ("[[dispatch]]\nkernel = 'k'\ngrid = [1, 2, 3, 4]", "[16, 16, 1]"),
        ("[[dispatch]]\nkernel = 'k'\ncounters.A = '1'", "without quotes"),
        ("[collection]\nperiods = ['1:2']", "DELAY:DURATION:REPEAT"),
        ("[collection]\nperiods = ['1:1:1001']", "1000 times"),
        ("[traces]\nmin_pc_share = 95", "from 0 to 1"),
        ("[pass.first]\nranks = 1", "not a pass"),
        ("[pass.1.traces]\nwaves = 1", "about the job"),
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

#[test]
fn a_missed_count_stands_for_the_records_that_are_lacking_or_over() {
    let folder = run_in(&[Json], |_| {});
    for (toml, miss) in [("kernels.odd = 12", 10), ("counts.kernel = { max = 1 }", 3)] {
        let finding = &judge(&folder, toml).findings[0];
        assert_eq!((finding.count, finding.missed_by), (1, Some(miss)), "{toml}");
    }
}

#[test]
fn kernels_are_counted_once_with_or_without_a_kernel_trace() {
    for format in [Json, Rocpd, Csv] {
        for is_traced in [true, false] {
            let keep = |event: &Event| is_traced || event.category == Category::CounterCollection;
            let folder = run_in(&[format], |events| events.retain(keep));
            judge(&folder, "[kernels]\neven = 2\nodd = 2\n'*' = 4").assert_clean();
            judge(&folder, "kernels.odd = 3").assert_trips(&rules::EXPECTED_COUNT, &["has 2"]);
        }
    }
}

#[test]
fn a_category_is_unknown_only_if_no_run_has_it() {
    let mut report = RunReport::default();
    report.counts.insert("future_api".into(), Default::default());
    let unknown = |toml| load(toml).unwrap().unknown_category(&[report.clone()]).map(String::from);
    assert_eq!(unknown("categories = ['HIP', 'kernel', 'future_api']"), None);
    for toml in
        ["counts.kernal = 0", "per_rank.categories = ['kernal']", "pass.1.counts.kernal = 1"]
    {
        assert_eq!(unknown(toml).as_deref(), Some("kernal"), "{toml}");
    }
}

#[test]
fn only_the_listed_kernels_and_counters_may_occur() {
    let folder = run_in(&[Csv], |_| {});
    judge(&folder, "only_kernels = ['even', 'o*']\nonly_counters = ['*WAVES*', 'GRBM_*']")
        .assert_clean();
    judge(&folder, "only_kernels = ['even']").assert_trips(&rules::EXPECTED_NAMES, &["\"odd\": 2"]);
    judge(&folder, "only_counters = ['*WAVES*']")
        .assert_trips(&rules::EXPECTED_NAMES, &["GRBM_COUNT"]);
    let idle = run_in(&[Csv], |events| events.retain(|event| event.category.is_api()));
    judge(&idle, "only_kernels = ['odd']").assert_trips(&rules::EXPECTED_NAMES, &["has no kernel"]);
    judge(&idle, "only_kernels = []").assert_clean();
}

#[test]
fn each_pass_can_have_expectations_of_its_own() {
    let folder = TempDir::new().unwrap();
    write(&folder.path().join("pmc_1"), &[Csv], |_| {});
    write(&folder.path().join("pmc_2"), &[Csv], |events| {
        events.retain(|event| event.category == KERNEL && event.dispatch_id == Some(1));
    });
    let query = "query = [{ sql = 'SELECT 1 FROM kernels', rows = 1 }]";
    judge(&folder, &format!("passes = 2\npass.pmc_1.kernels.odd = 2\n[pass.2]\n{query}"))
        .assert_clean();
    judge(&folder, query).assert_trips(&rules::EXPECTED_QUERY, &["pmc_1 has 4"]);
    judge(&folder, "pass.2.kernels.odd = 2").assert_trips(&rules::EXPECTED_COUNT, &["pmc_2 has 1"]);
    judge(&folder, "pass.3.ranks = 1").assert_trips(&rules::EXPECTED_PASSES, &["pmc_3"]);
    judge(&folder, "passes = 3").assert_trips(&rules::EXPECTED_PASSES, &["has 2"]);
}

#[test]
fn thread_traces_are_judged_by_dispatch_and_in_total() {
    let mut capture = CaptureTotals::default();
    (capture.shader_engines, capture.active_shader_engines, capture.waves) = (4, 3, 10);
    (capture.instructions, capture.stitched) = (100, 90);
    let captures = [capture.clone(), capture];
    for (key, met, unmet) in [
        ("dispatches", "2", "3"),
        ("shader_engines", "4", "8"),
        ("active_shader_engines", "3", "4"),
        ("waves", "20", "10"),
        ("waves_per_dispatch", "10", "20"),
        ("instructions", "{ min = 200 }", "{ min = 201 }"),
        ("min_pc_share", "0.9", "1"),
    ] {
        let check = |value, captures| {
            load(&format!("traces.{key} = {value}")).unwrap().check_traces(captures)
        };
        assert_eq!(check(met, &captures), [], "{key}");
        assert_eq!(check(unmet, &captures)[0].rule, rules::EXPECTED_TRACES.id, "{key}");
        assert_eq!(check(met, &[]).len(), 1, "{key} passed on nothing");
    }
}
