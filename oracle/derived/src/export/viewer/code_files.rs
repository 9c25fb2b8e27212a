//! `code.json`, and the statistics CSV with the same rows.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use rocprof_oracle_files::spreadsheet_text;

use super::json_file::JsonFile;
use crate::export::code::{CaptureCode, Line, demangled};
use crate::viewer::model::wave::List;

const JSON_HEADER: &str = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle";
const CSV_HEADER: &str =
    r#""CodeObj","Vaddr","Instruction","Hitcount","Latency","Stall","Idle","Source""#;

/// The text and the source of a row. The source of a label is its C++ name.
fn texts(line: &Line, is_label: bool) -> [String; 2] {
    match is_label {
        true => [format!("; {}", line.text), demangled(&line.text).unwrap_or_default()],
        false => [line.text.clone(), String::new()],
    }
}

/// The rows are in the order of their numbers.
pub(super) fn write_json(path: &Path, code: &CaptureCode, version: &str) -> io::Result<()> {
    let rows = code.lines().map(|(number, line, totals)| {
        let [text, source] = texts(line, totals.is_none());
        let [hits, latency, stall, idle] = totals.unwrap_or_default();
        (text, 0, number, source, line.pc.code_object, line.pc.address, hits, latency, stall, idle)
    });
    let mut file = JsonFile::create(path)?;
    file.insert("code", &List(rows))?;
    file.insert("header", JSON_HEADER)?;
    file.insert("version", version)?;
    file.finish()
}

/// The rows are in the order of their addresses.
pub(super) fn write_csv(path: &Path, code: &CaptureCode) -> io::Result<()> {
    let mut rows: Vec<_> = code.lines().collect();
    rows.sort_by_key(|(_, line, _)| (line.pc.code_object, line.pc.address));
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "{CSV_HEADER}")?;
    for (_, line @ Line { pc, .. }, totals) in rows {
        let [text, source] =
            texts(line, totals.is_none()).map(|it| spreadsheet_text(&it).replace('"', "\"\""));
        let [hits, latency, stall, idle] = totals.unwrap_or_default();
        let (id, address) = (pc.code_object, pc.address);
        writeln!(file, "{id},{address},\"{text}\",{hits},{latency},{stall},{idle},\"{source}\"")?;
    }
    file.flush()
}
