//! Small inputs, clean and broken, for the tests of `check` and its reports.

use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::{Options, write_run};
use rocprof_oracle_formats::{Category, Format, peek};
use rocprof_oracle_testkit::{files_under, repository};

use crate::support::copy_folder;

/// A run in all five formats, which passes without a warning.
pub(crate) fn clean_run(folder: &Path) {
    copy_folder(&repository().join("fixtures/runs/basic"), folder);
}

/// That run without its statistics, and with the first kernel of its CSV file given `name`.
pub(crate) fn run_with_kernel_renamed(folder: &Path, name: &str) {
    clean_run(folder);
    files_under(folder, "_stats.csv").iter().for_each(|file| fs::remove_file(file).unwrap());
    let file = file_ending(folder, "kernel_trace.csv");
    let mut rows: Vec<_> = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_path(&file)
        .unwrap()
        .into_records()
        .map(|row| Vec::from_iter(row.unwrap().iter().map(String::from)))
        .collect();
    let column = rows[0].iter().position(|title| title == "Kernel_Name").unwrap();
    rows[1][column] = name.to_owned();
    let mut writer =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_path(file).unwrap();
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
}

/// A database of calls, and the CSV files that `rocpd convert` would make of all but the last.
pub(crate) fn conversion_without_its_tail(folder: &Path) {
    let (sample, options) = (Sample::new(1), Options::new(&[Format::Rocpd, Format::Csv]));
    let calls = sample.events().filter(|event| event.category == Category::HsaApi);
    write_run(folder, &options, &sample.process(), calls).unwrap();
    let guid = peek(&file_ending(folder, ".db"), Format::Rocpd).processes[0].guid.clone().unwrap();
    for (name, lost) in [("hsa_api_trace.csv", 1), ("agent_info.csv", 0)] {
        let file = file_ending(folder, name);
        let direct = fs::read_to_string(&file).unwrap();
        fs::remove_file(file).unwrap();
        let (header, rows) = direct.split_once('\n').unwrap();
        let kept = rows.lines().take(rows.lines().count() - lost);
        let rows: String = kept.map(|row| format!("\"{guid}\",{row}\n")).collect();
        fs::write(folder.join(format!("out_{name}")), format!("\"Guid\",{header}\n{rows}"))
            .unwrap();
    }
}

pub(crate) fn file_ending(folder: &Path, ending: &str) -> PathBuf {
    files_under(folder, ending).into_iter().next().unwrap_or_else(|| panic!("no *{ending}"))
}

const FIXTURE: &str = "gfx12-loop";

/// A thread trace with waves, and its listing.
pub(crate) fn trace(folder: &Path) -> PathBuf {
    fs::create_dir_all(folder).unwrap();
    let text = fs::read_to_string(repository().join(format!("fixtures/traces/{FIXTURE}.sqtt")));
    let assembled = rocprof_oracle_sqtt::text::assemble(&text.unwrap()).unwrap();
    fs::write(folder.join("isa.txt"), assembled.listing.to_string()).unwrap();
    fs::write(folder.join("one.att"), assembled.bytes).unwrap();
    folder.join("one.att")
}

/// That trace, beside a recording in which one instruction stalls for three cycles more.
pub(crate) fn trace_with_disagreement(folder: &Path) {
    trace(folder);
    let recording = repository().join(format!("golden/traces/{FIXTURE}.0.1.6.recording.jsonl"));
    let mut lines: Vec<serde_json::Value> =
        fs::read_to_string(recording).unwrap().lines().map(|line| line.parse().unwrap()).collect();
    let wave = lines.iter_mut().find(|line| line["record"] == "wave").unwrap();
    let stall = &mut wave["instructions"][4][2];
    *stall = (stall.as_u64().unwrap() + 3).into();
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    fs::write(folder.join("one.0.1.6.recording.jsonl"), text).unwrap();
}
