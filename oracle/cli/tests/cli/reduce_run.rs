//! `reduce`, on runs of rocprofv3.

use std::fs;
use std::path::Path;

use assert_cmd::assert::Assert;
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::{Options, write_run};
use rocprof_oracle_formats::{Category, Event, Format};
use rocprof_oracle_testkit::{corpus, files_under};
use tempfile::{TempDir, tempdir};

use crate::support::{Printed, assert_contains, check, findings, message, oracle};

/// The correlation id of a marker range far into the run.
const VICTIM: u64 = 16 * 7 + 1;
const PRIVATE: [&str; 4] = ["node0", "/opt/sample", "--seed", "alice"];

fn reduce(input: &Path, output: &Path) -> Assert {
    oracle(["reduce", "-o"]).args([output, input]).assert()
}

/// A run whose victim has private words in its text, and is replaced by `edit` in `format`.
fn run_with(format: Format, edit: impl Fn(Event) -> Vec<Event>) -> TempDir {
    let (folder, mut sample) = (tempdir().unwrap(), Sample::new(1));
    sample.steps = 10;
    for &written in Format::ALL {
        let mut options = Options::new(&[written]);
        options.prefix = Some("node0-job".into());
        let events = sample.events().flat_map(|mut event| {
            if (&event.category, event.correlation) != (&Category::MarkerApi, Some(VICTIM)) {
                return vec![event];
            }
            event.name = Some("load /home/alice/data.bin on node0".into());
            if written == format { edit(event) } else { vec![event] }
        });
        write_run(folder.path(), &options, &sample.process(), events).unwrap();
    }
    folder
}

fn assert_public(folder: &Path, private: &[&str]) {
    for file in files_under(folder, "") {
        let name = file.strip_prefix(folder).unwrap().display();
        let text = format!("{name}{}", String::from_utf8_lossy(&fs::read(&file).unwrap()));
        private.iter().for_each(|word| assert!(!text.contains(word), "{word} is in {name}"));
    }
}

/// Reduces `input`, and returns what was printed and the report on the copy.
fn reduced(input: &Path, rule: &str, private: &[&str]) -> (String, serde_json::Value) {
    message(&check(input, &[], 1), rule);
    let output = tempdir().unwrap();
    let printed = reduce(input, output.path()).success().out();
    assert_public(output.path(), private);
    let report = check(output.path(), &[], 1);
    message(&report, rule);
    (printed, report)
}

#[test]
fn a_wrong_field_in_any_format_is_cut_down_to_its_record() {
    for &format in Format::ALL {
        let input = run_with(format, |mut event| {
            event.end = event.end.map(|end| end + 1);
            vec![event]
        });
        let (printed, report) = reduced(input.path(), "formats/field", &PRIVATE);
        assert_contains(&printed, "reduced to 1 record.");
        assert_contains(message(&report, "formats/field"), format.as_str());
        assert_contains(
            findings(&report, "formats/field")[0]["examples"][0].as_str().unwrap(),
            "load removed-",
        );
    }
}

#[test]
fn a_lost_and_a_doubled_record_are_kept() {
    let lost = run_with(Format::Rocpd, |_| Vec::new());
    assert_contains(&reduced(lost.path(), "formats/count", &PRIVATE).0, "reduced to 1 record.");
    let doubled = run_with(Format::Csv, |event| vec![event; 2]);
    assert_contains(&reduced(doubled.path(), "file/duplicate", &PRIVATE).0, "reduced to 1 record.");
}

#[test]
fn a_lost_row_does_not_become_a_lost_file() {
    let lost = run_with(Format::Csv, |_| Vec::new());
    let (printed, report) = reduced(lost.path(), "formats/count", &PRIVATE);
    assert_contains(&printed, "reduced to 2 records.");
    assert_contains(message(&report, "formats/count"), "holds 1 marker_api record");
}

/// Reduces `input` to the finding of `rule`, and returns what was printed and the folder.
fn reduced_to(input: &Path, rule: &str) -> (String, TempDir) {
    let output = tempdir().unwrap();
    let mut command = oracle(["reduce", "--rule", rule, "-o"]);
    let printed = command.args([output.path(), input]).assert().success().out();
    message(&check(&output, &["--strict"], 1), rule);
    (printed, output)
}

#[test]
fn a_warning_is_kept_by_its_rule() {
    let input = run_with(Format::Json, |event| vec![event]);
    let refusal = |rule| {
        oracle(["reduce", ".", "-o", "bug", "--rule", rule])
            .current_dir(&input)
            .assert()
            .code(2)
            .err()
    };
    assert_contains(&refusal("upstream/unescaped-quote"), "no finding of upstream");
    assert_contains(&refusal("upstream/unescaped-quotes"), "did you mean");

    let (input, mut sample) = (tempdir().unwrap(), Sample::new(1));
    sample.steps = 10;
    let events = sample.events().map(|mut event| {
        if (&event.category, event.correlation) == (&Category::MarkerApi, Some(VICTIM)) {
            event.name = Some("say QhiQ".into());
        }
        event
    });
    let files = write_run(input.path(), &Options::new(&[Format::Csv]), &sample.process(), events);
    for file in files.unwrap() {
        fs::write(&file, fs::read_to_string(&file).unwrap().replace("QhiQ", "\"hi\"")).unwrap();
    }
    let (printed, output) = reduced_to(input.path(), "upstream/unescaped-quote");
    assert_contains(&printed, "reduced to 1 record.");
    assert_public(output.path(), &PRIVATE);
}

#[test]
fn damage_outside_the_records_is_kept_where_it_can_be_and_said_to_be_lost_where_not() {
    let damaged = |file: &str, damage: fn(Vec<u8>) -> Vec<u8>| {
        let input = run_with(Format::Json, |event| vec![event]);
        let path = input.path().join(format!("node0-job_{file}"));
        fs::write(&path, damage(fs::read(&path).unwrap())).unwrap();
        input
    };
    let short_row =
        damaged("kernel_trace.csv", |rows| [rows, b"\"KERNEL_DISPATCH\",1\n".into()].concat());
    reduced(short_row.path(), "file/row-width", &PRIVATE);
    let cut = damaged("results.json", |text| text[..text.len() / 2].into());
    assert_contains(&reduced(cut.path(), "file/truncated", &PRIVATE).0, "Done again to the copy");

    let statistics = run_with(Format::Json, |event| vec![event]);
    let table =
        "Name,Calls,TotalDurationNs,AverageNs,Percentage,MinNs,MaxNs,StdDev\nx,1,1,1,100,1,1,0\n";
    fs::write(statistics.path().join("node0-job_kernel_stats.csv"), table).unwrap();
    let output = statistics.path().join("reduced");
    assert_contains(&reduce(statistics.path(), &output).code(2).err(), "it fails file/statistics");
    assert!(!output.exists());
    let (printed, output) = reduced_to(statistics.path(), "file/statistics");
    assert_contains(&printed, "NOTHING WAS REMOVED");
    assert!(files_under(output.path(), "").len() < files_under(statistics.path(), "").len());
}

#[test]
fn a_passing_run_and_a_used_folder_are_refused() {
    let (input, output) = (run_with(Format::Json, |event| vec![event]), tempdir().unwrap());
    assert_contains(&reduce(input.path(), output.path()).code(2).err(), "no run fails");
    assert_contains(&reduce(input.path(), input.path()).code(2).err(), "not empty");
}

#[test]
#[ignore = "needs the reference corpus"]
fn every_failing_run_of_the_corpus_keeps_its_failure() {
    for (run, rule) in [
        ("real-two-runs-mixed", "formats/different-executions"),
        ("real-empty-rocpd", "run/empty"),
        ("made-text-semicolon", "file/unfinished-write"),
        ("made-awkward-converted", "file/end-before-start"),
        ("made-ranks-converted", "formats/lost-process"),
    ] {
        reduced(
            &corpus(&format!("runs/{run}")),
            rule,
            &["node01", "/home/", "/opt/rocm", "ROCPROF_"],
        );
    }
}

#[test]
#[ignore = "needs the reference corpus"]
fn a_faulty_conversion_of_the_corpus_keeps_its_database() {
    for (run, rule) in [
        ("made-awkward-converted", "file/end-before-start"),
        ("made-awkward-converted", "upstream/lone-quote"),
        ("made-awkward-converted", "upstream/zero-length-lost"),
        ("made-counters-converted", "upstream/declared-event-count"),
        ("made-ranks-converted", "formats/lost-process"),
    ] {
        let (_, output) = reduced_to(&corpus(&format!("runs/{run}")), rule);
        assert!(!files_under(output.path(), ".db").is_empty(), "{rule}");
    }
}
