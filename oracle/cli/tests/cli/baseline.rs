//! `--write-baseline` and `--baseline`.

use std::fs;
use std::path::Path;

use assert_cmd::assert::Assert;
use rocprof_oracle::Check;
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::{Options, write_run};
use rocprof_oracle_formats::{Category, Event, Format};
use rocprof_oracle_testkit::corpus;
use tempfile::{TempDir, tempdir};

use crate::inputs::trace_with_disagreement;
use crate::support::{Printed, assert_contains, findings, message, oracle};

/// Writes `<host>/<pid>_*` as JSON and CSV, and as a database of what `edit` leaves. The rank chooses
/// the host, the pid and the times.
fn capture(folder: &Path, rank: u16, edit: impl FnOnce(&mut Vec<Event>)) {
    let mut sample = Sample::new(1);
    sample.rank = rank;
    let (process, mut events) = (sample.process(), Vec::from_iter(sample.events()));
    let folder = folder.join(&process.node.as_ref().unwrap().hostname);
    sample.write(&folder, &Options::new(&[Format::Json, Format::Csv])).unwrap();
    edit(&mut events);
    write_run(&folder, &Options::new(&[Format::Rocpd]), &process, events).unwrap();
}

fn lose(category: Category, count: usize) -> impl FnOnce(&mut Vec<Event>) {
    move |events| {
        events.extract_if(.., |event| event.category == category).take(count).for_each(drop)
    }
}

fn run_in(folder: &TempDir, arguments: &str) -> Assert {
    oracle(arguments.split(' ')).args(["--format", "json"]).current_dir(folder).assert()
}

/// A folder with the baseline `known` of a database that lacks two RCCL calls.
fn project() -> TempDir {
    let folder = tempdir().unwrap();
    capture(&folder.path().join("old"), 0, lose(Category::RcclApi, 2));
    run_in(&folder, "check old").code(1);
    run_in(&folder, "check old --write-baseline known").code(0);
    folder
}

#[test]
fn a_baseline_holds_for_a_capture_with_another_folder_host_and_pid() {
    let folder = project();
    let (new, known) = (folder.path().join("new"), folder.path().join("known"));
    capture(&new, 9, lose(Category::RcclApi, 2));
    let report = Check::new([&new]).baseline(&known).strict(true).run().unwrap();
    assert!(report.passed(), "{:#?}", report.findings);
    assert_eq!(report.waived[0].reason, "in the baseline");

    let again = folder.path().join("again");
    assert!(Check::new([&new]).write_baseline(&again).run().unwrap().passed());
    let text = fs::read_to_string(known).unwrap();
    assert_eq!(fs::read_to_string(again).unwrap(), text);
    assert_contains(&text, r#"path = "*/*_results.db", about = "rccl_api""#);
}

#[test]
fn what_is_new_or_has_grown_fails_and_what_has_shrunk_is_told() {
    let folder = project();
    let check = |name: &str, category, count| {
        capture(&folder.path().join(name), 0, lose(category, count));
        run_in(&folder, &format!("check {name} --baseline known --strict"))
    };
    let report = check("grown", Category::RcclApi, 3).code(1).json();
    assert_contains(message(&report, "baseline/grown"), "from 2 to 3");
    let report = check("shrunk", Category::RcclApi, 1).code(0).json();
    assert_contains(message(&report, "baseline/shrunk"), "from 2 to 1");
    let report = check("swapped", Category::RocdecodeApi, 1).code(1).json();
    assert_contains(message(&report, "formats/count"), "rocdecode_api");
    assert_contains(message(&report, "baseline/shrunk"), "is gone");
}

#[test]
fn entries_name_the_field_the_disagreement_or_the_expectation() {
    let folder = tempdir().unwrap();
    capture(&folder.path().join("data"), 0, |events| {
        let copy = events.iter_mut().find(|event| event.category == Category::MemoryCopy);
        copy.unwrap().bytes = Some(1);
    });
    trace_with_disagreement(&folder.path().join("data/trace"));
    fs::write(folder.path().join("expected"), "ranks = 2").unwrap();
    run_in(&folder, "check data --expect expected --write-baseline known").code(0);
    let text = fs::read_to_string(folder.path().join("known")).unwrap();
    for about in ["\"2 ranks\"", "\"memory_copy, bytes\"", "stall\""] {
        assert_contains(&text, about);
    }
}

#[test]
fn merge_sums_the_counts_of_shards() {
    let folder = project();
    for rank in [0, 1] {
        capture(&folder.path().join("new"), rank, lose(Category::RcclApi, 2));
    }
    for shard in [1, 2] {
        run_in(
            &folder,
            &format!("check new --baseline known --shard {shard}/2 --report-json {shard}"),
        )
        .code(0);
    }
    let report = run_in(&folder, "merge 1 2").code(1).json();
    assert_contains(message(&report, "baseline/grown"), "from 2 to 4");
    assert!(findings(&report, "baseline/shrunk").is_empty());
}

#[test]
fn a_bad_baseline_is_refused_and_no_other_file_is_replaced() {
    let folder = project();
    let refusal = |flags| run_in(&folder, &format!("check old {flags}")).code(2).err();
    assert_contains(&refusal("--baseline absent"), "cannot read absent");
    assert_contains(&refusal("--write-baseline known --shard 1/2"), "one shard");
    for (text, cause) in
        [("", "missing field"), ("version = 2", "version 2"), ("strict = true", "strict")]
    {
        fs::write(folder.path().join("other"), text).unwrap();
        assert_contains(&refusal("--baseline other"), cause);
    }
    assert_contains(&refusal("--write-baseline other"), "is not a baseline");
    run_in(&folder, "check old --write-baseline known").code(0);
}

#[test]
#[ignore = "needs the reference corpus"]
fn corpus_with_its_known_faults_passes_its_own_baseline() {
    let folder = tempdir().unwrap();
    let (runs, known) = (corpus("runs"), folder.path().join("known"));
    let faulty = ["made-awkward-converted", "real-two-runs-mixed"].map(|it| runs.join(it));
    let check = Check::new(faulty).strict(true);
    assert!(!check.run().unwrap().passed());
    check.clone().write_baseline(&known).run().unwrap();
    assert!(check.baseline(&known).run().unwrap().passed());
    let text = fs::read_to_string(known).unwrap();
    assert!(!text.contains("\"/") && text.lines().count() < 30, "{text}");
}
