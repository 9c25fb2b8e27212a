//! Every reference case of runs and stray files gives the result that the cases' README states.

use std::fs;

use rocprof_oracle_testkit::case;
use serde_json::Value;

use crate::support::{Printed, assert_contains, oracle};

/// The warnings of the cases that hold a defect of upstream.
const DEFECTS: &[(&str, &str)] = &[
    ("python-converter", "upstream/lone-quote"),
    ("python-csv-2025", "upstream/lost-name"),
    ("scratch-free-agent", "upstream/scratch-free-agent"),
];

/// The rule of each case's first error, and the end of the path of the faulty file.
const FAULTS: &[(&str, &str, &str)] = &[
    ("arguments-lost", "formats/arguments", "_results.pftrace"),
    ("converted-csv-lost-its-tail", "formats/time-window", "rocpd-output-data/out"),
    ("header-out-of-order", "file/bad-value", "_memory_allocation_trace.csv"),
    ("new-categories-lose-records", "formats/count", "_results.db"),
    ("no-kernel-in-rocpd", "formats/count", "_results.db"),
    ("wrong-flows", "file/flow", "_results.pftrace"),
    ("wrong-process-in-perfetto", "formats/field", "_results.pftrace"),
    ("wrong-top", "file/statistics", "_results.db"),
];

/// The severity of a finding that each case must have, and words of its message.
const STRAYS: &[(&str, &str, &str)] = &[
    ("att-run-without-att", "warning", "no thread trace"),
    ("idle-child-process", "warning", "no event"),
    ("markdown-as-csv", "note", "not cross-checked"),
    ("rocprof-compute-trace", "note", "rocprof-compute"),
    ("rocprof-v1-json", "note", "rocprof v1"),
    ("rocprofv2-viewer", "note", "rocprof v2"),
    ("stats-only", "warning", "statistics without their records"),
    ("unrelated-damaged-zip", "warning", "unpacked"),
];
const NOTHING_TO_CHECK: &str = "only-another-tool";

fn names_in(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(case(folder)).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

/// The findings of a case, less those of invariants, which its edited values may break.
fn findings_of(folder: &str, name: &str) -> Vec<Value> {
    let mut command = oracle(["check", ".", "--format", "json"]);
    let mut report = command.current_dir(case(folder).join(name)).assert().json();
    assert_ne!(report["verdict"], "error", "{name}: {report:#}");
    let mut findings: Vec<Value> = serde_json::from_value(report["findings"].take()).unwrap();
    findings.retain(|finding| !text(finding, "rule").starts_with("invariant/"));
    findings
}

fn text<'a>(finding: &'a Value, key: &str) -> &'a str {
    finding[key].as_str().unwrap_or_default()
}

fn errors(findings: &[Value]) -> Vec<&Value> {
    findings.iter().filter(|finding| finding["severity"] == "error").collect()
}

#[test]
#[ignore = "needs the reference corpus"]
fn sound_runs_pass_and_a_defect_of_upstream_is_a_warning() {
    let names = names_in("must-pass");
    assert!(DEFECTS.iter().all(|(name, _)| names.iter().any(|it| it == name)));
    for name in names {
        let findings = findings_of("must-pass", &name);
        assert!(errors(&findings).is_empty(), "{name}: {findings:#?}");
        for (_, rule) in DEFECTS.iter().filter(|(of, _)| *of == name) {
            let is_warned = |it: &Value| it["rule"] == *rule && it["severity"] == "warning";
            assert!(findings.iter().any(is_warned), "{name}: {findings:#?}");
        }
    }
}

#[test]
#[ignore = "needs the reference corpus"]
fn broken_runs_fail_and_only_the_faulty_file_is_blamed() {
    assert_eq!(names_in("must-fail"), Vec::from_iter(FAULTS.iter().map(|fault| fault.0)));
    for (name, rule, file) in FAULTS {
        let findings = findings_of("must-fail", name);
        let errors = errors(&findings);
        assert_eq!(errors.first().map(|it| text(it, "rule")), Some(*rule), "{name}: {errors:#?}");
        assert!(text(errors[0], "path").ends_with(file), "{name}: {errors:#?}");
        // Two formats that disagree have no odd one out, and their finding names the run.
        let blames_another =
            |path: &str| !path.ends_with(file) && case("must-fail").join(name).join(path).is_file();
        assert!(!errors.iter().any(|it| blames_another(text(it, "path"))), "{name}: {errors:#?}");
    }
}

#[test]
#[ignore = "needs the reference corpus"]
fn stray_files_are_named_and_fail_nothing() {
    let mut names = names_in("stray-files");
    names.retain(|name| name != NOTHING_TO_CHECK);
    assert_eq!(names, Vec::from_iter(STRAYS.iter().map(|stray| stray.0)));
    for (name, severity, words) in STRAYS {
        oracle(["check", "."]).current_dir(case("stray-files").join(name)).assert().code(0);
        let findings = findings_of("stray-files", name);
        let says_so =
            |it: &Value| it["severity"] == *severity && text(it, "message").contains(words);
        assert!(findings.iter().any(says_so), "{name}: {findings:#?}");
    }
    let refusal =
        oracle(["check"]).arg(case("stray-files").join(NOTHING_TO_CHECK)).assert().code(2);
    assert_contains(&refusal.err(), "rocprof-compute");
}
