//! Checking the five formats of a run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use rocprof_oracle_files::Scratch;
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::{Options, write_run};
use rocprof_oracle_formats::{Category, Event};
use rocprof_oracle_testkit::{corpus, files_under, python, run};
use serde_json::Value;

use crate::Case;
use crate::measure::{Cost, Goal, ORACLE, Table, best_of, on_cores, once};

pub(crate) const CASES: &[Case] = &[
    ("formats", against_python),
    ("formats-tenfold", tenfold),
    ("ranks", many_ranks),
    ("names", many_names),
];

const LARGE_RECORDS: u64 = 500_275;
const MB_PER_MIB: f64 = 1.048_576;
const LOAD_JSON: &str = "import json, sys; json.load(open(sys.argv[1]))";

fn scratch() -> Scratch {
    Scratch::new().expect("a scratch folder")
}

fn unpack_large_run() -> (Scratch, PathBuf) {
    let folder = scratch();
    run(Command::new("tar")
        .arg("-xf")
        .arg(corpus("large/large.tar.xz"))
        .current_dir(folder.path()));
    let json = files_under(folder.path(), "_results.json").pop().expect("the run's JSON");
    (folder, json)
}

fn check(folder: &Path) -> Command {
    let mut command = on_cores(2, ORACLE);
    command.args(["check", "--format", "json", "--require", "json,perfetto,otf2,rocpd,csv"]);
    command.arg(folder);
    command
}

/// The records that were compared, so that a check that did less cannot look faster.
fn compared(cost: &Cost) -> u64 {
    let report: Value = serde_json::from_str(&cost.stdout).expect("a report");
    let runs = report["runs"].as_array().expect("its runs");
    runs.iter().filter_map(|run| run["compared_records"].as_u64()).sum()
}

fn against_python(table: &mut Table) {
    let (folder, json) = unpack_large_run();
    let mut load = on_cores(2, python().get_program());
    let [ours, theirs] =
        best_of(3, [&mut check(folder.path()), load.args(["-c", LOAD_JSON]).arg(json)]);
    assert_eq!(compared(&ours), LARGE_RECORDS);
    let basis = format!(
        "{:.2} s ({:.2} s of CPU) against {:.2} s",
        ours.seconds, ours.cpu_seconds, theirs.seconds
    );
    let name = "five formats: times as fast as json.load of one";
    table.row(name, theirs.seconds / ours.seconds, Goal::AtLeast(1.5), &basis);
    let basis = format!("{:.0} MB against {:.0} MB", ours.peak_mb, theirs.peak_mb);
    table.row(
        "five formats: share of its memory",
        ours.peak_mb / theirs.peak_mb,
        Goal::AtMost(0.2),
        &basis,
    );
}

fn tenfold(table: &mut Table) {
    let ((large, _), folder, mut sample) = (unpack_large_run(), scratch(), Sample::new(1));
    sample.steps = (10 * LARGE_RECORDS).div_ceil(Sample::RECORDS_PER_STEP);
    sample.write(folder.path(), &Options::default()).expect("a generated run");
    let [base, ours] = best_of(2, [&mut check(large.path()), &mut check(folder.path())]);
    assert!(compared(&ours) >= 10 * LARGE_RECORDS);
    let basis = format!("{:.1} s against {:.2} s", ours.seconds, base.seconds);
    table.row(
        "ten times the records: times as long",
        ours.seconds / base.seconds,
        Goal::AtMost(12.0),
        &basis,
    );
    let frugal = once(check(folder.path()).args(["--memory", "128MiB"]));
    for (mib, cost) in [(1024.0, ours), (128.0, frugal)] {
        let name = format!("ten times the records: share of a budget of {mib} MiB");
        let basis = format!("{:.0} MB, {:.1} s", cost.peak_mb, cost.seconds);
        table.row(&name, cost.peak_mb / (mib * MB_PER_MIB), Goal::AtMost(1.0), &basis);
    }
}

fn many_ranks(table: &mut Table) {
    const RANKS: u16 = 128;
    let (folder, mut sample) = (scratch(), Sample::new(1));
    for rank in 0..RANKS {
        sample.rank = rank;
        sample.write(folder.path(), &Options::default()).expect("a generated rank");
    }
    let check = check(folder.path());
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -n 256 && exec \"$@\"", "sh"]);
    let cost = once(limited.arg(check.get_program()).args(check.get_args()));
    let ranks = compared(&cost) as f64 / (sample.steps * Sample::RECORDS_PER_STEP) as f64;
    let basis = format!("{:.1} s, {:.0} MB", cost.seconds, cost.peak_mb);
    table.row(
        "ranks compared under a limit of 256 open files",
        ranks,
        Goal::AtLeast(RANKS.into()),
        &basis,
    );
}

/// Records that each have a name of their own, with statistics, which then have as many rows.
fn many_names(table: &mut Table) {
    const GOAL_MB: f64 = 192.0;
    let cases = [
        ("a million marker texts", Category::MarkerApi, 1_000_000),
        ("half a million kernel names", Category::KernelDispatch, 500_000),
    ];
    for (what, category, count) in cases {
        let (folder, sample, mut options) = (scratch(), Sample::new(1), Options::default());
        let has_length = |event: &Event| event.category == category && event.start != event.end;
        let model = sample.events().find(has_length).expect("a record to copy");
        let mut process = sample.process();
        process.kernel_symbols.clear();
        process.fini_time = renamed(&model, count + 1).end;
        options.statistics = true;
        let events = (1..=count).map(|number| renamed(&model, number));
        write_run(folder.path(), &options, &process, events).expect("a generated run");
        let mut measure = |job: &str, command: &mut Command| {
            let cost = once(command.args(["--memory", "128M"]));
            let (name, basis) = (
                format!("{job} of {what} with --memory 128M: MB"),
                format!("{:.1} s", cost.seconds),
            );
            table.row(&name, cost.peak_mb, Goal::AtMost(GOAL_MB), &basis);
            cost
        };
        let (run, written, oracle) = (folder.path(), scratch(), || on_cores(2, ORACLE));
        assert_eq!(compared(&measure("check", &mut check(run))), count);
        measure("golden", oracle().args(["golden", "update", "--dir"]).args([written.path(), run]));
        measure("diff", oracle().arg("diff").args([run, run]));
        let formats = "json,perfetto,otf2,rocpd,csv";
        measure(
            "convert",
            oracle()
                .args(["convert", "--stats", "--to", formats, "-o"])
                .args([written.path(), run]),
        );
    }
}

/// A later copy of `model`, called `step NUMBER`.
fn renamed(model: &Event, number: u64) -> Event {
    let (mut event, name) = (model.clone(), format!("step {number}"));
    event.start = model.start.map(|start| start + 1000 * number);
    event.end = event.start.map(|start| start + 500 + number % 100);
    event.correlation = Some(number);
    if let Some(symbol) = event.symbol.as_mut().map(Arc::make_mut) {
        (symbol.id, symbol.mangled) = (number, format!("step_{number}.kd").into());
        symbol.formatted = name.as_str().into();
        symbol.demangled = Some(symbol.formatted.clone());
        symbol.truncated = symbol.demangled.clone();
        (event.kernel_id, event.dispatch_id) = (Some(number), Some(number));
    }
    event.name = Some(name.into());
    event
}
