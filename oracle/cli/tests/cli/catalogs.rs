//! `check`, `diff` and `golden` on catalogs, and `check` on the counters of whole runs.

use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::{Options, write_run};
use rocprof_oracle_formats::{Category, Event, Format};
use rocprof_oracle_testkit::{corpus, files_under, repository};
use tempfile::{TempDir, tempdir};

use crate::support::{Printed, assert_contains, check, findings, message, oracle};

fn fixture() -> PathBuf {
    repository().join("fixtures/catalogs/list-avail.txt")
}

/// A copy of the fixture in `folder`, with the first `from` changed.
fn changed(folder: &TempDir, from: &str, to: &str) -> PathBuf {
    let path = folder.path().join("list-avail.txt");
    fs::write(&path, fs::read_to_string(fixture()).unwrap().replacen(from, to, 1)).unwrap();
    path
}

/// A made-up run in `format`, whose first dispatch's counters went through `plant`.
fn run(format: Format, plant: impl Fn(&mut Event)) -> TempDir {
    let (folder, mut sample) = (tempdir().unwrap(), Sample::new(1));
    sample.counters = true;
    let mut events: Vec<_> = sample.events().collect();
    plant(events.iter_mut().find(|event| event.category == Category::CounterCollection).unwrap());
    write_run(folder.path(), &Options::new(&[format]), &sample.process(), events).unwrap();
    folder
}

/// The counters of the made-up run, as ROCm 6.4 would list them.
fn listing_of_the_run() -> String {
    let source = run(Format::Json, |_| ());
    oracle(["avail"]).args(files_under(source.path(), ".json")).assert().code(0).out()
}

fn has_counter_findings(folder: &Path) -> bool {
    let report = check(folder, &[], 0);
    report["findings"].to_string().contains("\"counters/")
}

#[test]
fn check_passes_a_clean_listing_and_fails_a_planted_one() {
    assert_eq!(check(fixture(), &["--strict"], 0)["catalogs"][0]["counters"], 9);
    let folder = tempdir().unwrap();
    changed(&folder, "\tTCC_MISS\n", "\tTCC_HIT\n");
    assert_eq!(findings(&check(folder.path(), &[], 1), "catalog/duplicate").len(), 1);
}

#[test]
fn diff_and_golden_show_a_changed_dimension() {
    let (folder, goldens) = (tempdir().unwrap(), tempdir().unwrap());
    let golden = |verb, path: &Path| {
        oracle(["golden", verb]).arg(path).arg("--dir").arg(goldens.path()).assert()
    };
    let diff = |path: &Path| oracle(["diff"]).arg(fixture()).arg(path).assert();
    let same = changed(&folder, "", "");
    diff(&same).code(0);
    golden("update", &same).code(0);
    golden("check", &same).code(0);

    let halved = changed(&folder, "[0:3]", "[0:1]");
    assert_contains(&diff(&halved).code(1).out(), "TCC_HIT: lost DIMENSION_INSTANCE[0:3]");
    assert_contains(&golden("check", &halved).code(1).out(), "TCC_HIT dimensions");
}

#[test]
fn a_wrong_derived_value_is_found_from_the_runs_own_definitions() {
    for format in [Format::Json, Format::Rocpd] {
        assert!(!has_counter_findings(run(format, |_| ()).path()));
        let planted = run(format, |event| event.counters.last_mut().unwrap().value *= 2.0);
        let report = check(planted.path(), &[], 1);
        assert_contains(message(&report, "counters/derived-value"), "WAVES_PER_CYCLE is not");
    }
}

#[test]
fn a_lost_instance_is_found_in_json() {
    let planted = run(Format::Json, |event| _ = event.counters.remove(0));
    let report = check(planted.path(), &[], 1);
    assert_contains(message(&report, "counters/instances"), "SQ_WAVES should have 4 values");
}

#[test]
fn csv_is_checked_against_the_listing_beside_it() {
    let listing = listing_of_the_run();
    let with_listing = |folder: TempDir, listing: &str| {
        fs::write(folder.path().join("avail.txt"), listing).unwrap();
        folder
    };
    assert!(!has_counter_findings(with_listing(run(Format::Csv, |_| ()), &listing).path()));

    let planted = run(Format::Csv, |event| event.counters.last_mut().unwrap().value *= 2.0);
    let report = check(with_listing(planted, &listing).path(), &[], 1);
    assert_eq!(findings(&report, "counters/derived-value").len(), 1);

    let older = listing.replace("GRBM_COUNT", "GRBM_CLOCKS");
    let report = check(with_listing(run(Format::Csv, |_| ()), &older).path(), &[], 1);
    assert_contains(message(&report, "counters/unknown"), "GRBM_COUNT is not in the listing");
}

#[test]
#[ignore = "needs the corpus"]
fn the_real_listings_pass_and_diff_names_what_changed() {
    check(corpus("catalogs"), &["--strict"], 0);
    let listings = ["724", "714"].map(|name| corpus(&format!("catalogs/listavail_{name}.txt")));
    let out = oracle(["diff"]).args(listings).assert().code(1).out();
    let counts = ["gained DIMENSION_WGP", " became ", "SPM"].map(|part| out.matches(part).count());
    assert_eq!(counts, [5, 1, 1], "{out}");
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_counter_that_is_always_zero_gets_a_note() {
    let report = check(corpus("runs/made-counters"), &[], 0);
    assert_eq!(crate::support::findings(&report, "counters/always-zero")[0]["severity"], "note");
    assert_contains(message(&report, "counters/always-zero"), "SQ_LDS_BANK_CONFLICT");
}
