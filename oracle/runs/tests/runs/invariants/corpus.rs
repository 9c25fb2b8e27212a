//! Invariants on real runs, and on faults that were planted in upstream's own output.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use rocprof_oracle_findings::Severity;
use rocprof_oracle_invariants::rules::*;
use rocprof_oracle_testkit::{case, corpus};

use super::invariants_of;
use crate::lab::Verdict;

fn rules_in(folder: &Path) -> BTreeSet<String> {
    let verdict = Verdict::of(folder);
    assert!(!verdict.reports.is_empty(), "{}", folder.display());
    invariants_of(verdict).into_iter().map(|finding| finding.rule).collect()
}

#[test]
#[ignore = "needs the reference corpus"]
fn each_bug_has_a_finding_that_its_clean_twin_lacks() {
    let cases = [
        ("correlation-id-zero", ZERO_ID),
        ("direction-against-agents", COPY_DIRECTION),
        ("every-counter-zero", ALL_COUNTERS_ZERO),
        ("kernel-on-a-cpu", WRONG_AGENT),
        ("listed-trace-missing", MISSING_FILE),
        ("no-kernel-at-all", NO_KERNELS),
        ("shared-correlation-id", SHARED_CORRELATION),
        ("torn-samples", TORN_SAMPLE),
    ];
    assert_eq!(fs::read_dir(case("invariants")).unwrap().count(), cases.len());
    for (name, rule) in cases {
        let folder = case("invariants").join(name);
        let trips = ["bug", "clean"].map(|twin| rules_in(&folder.join(twin)).contains(rule.id));
        assert_eq!(trips, [true, false], "{name}");
    }
}

#[test]
#[ignore = "needs the reference corpus"]
fn real_runs_get_no_error_and_only_the_warnings_that_they_deserve() {
    let entries = ["runs", "single-format"].map(|it| fs::read_dir(corpus(it)).unwrap());
    let mut checked = 0;
    for entry in entries.into_iter().flatten().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.starts_with("made-") {
            continue;
        }
        let findings = invariants_of(Verdict::of(&entry.path()));
        let told: Vec<_> = findings.iter().map(|it| (it.rule.as_str(), it.severity)).collect();
        let warned = match name.as_str() {
            // Outside its stable power state, this GPU counts nothing in three of four passes, and
            // FETCH_SIZE is 0 in that state too.
            "counter-power-state" => vec![ALL_COUNTERS_ZERO; 4],
            // Its thread traces and code objects were not kept.
            "real-kernels-json" => vec![MISSING_FILE; 2],
            "real-two-runs-mixed" => vec![IMPOSSIBLE_TIME],
            _ => Vec::new(),
        };
        let warned: Vec<_> = warned.iter().map(|rule| (rule.id, Severity::Warning)).collect();
        assert_eq!(told, warned, "{name}: {findings:#?}");
        checked += 1;
    }
    assert_eq!(checked, 12);
}
