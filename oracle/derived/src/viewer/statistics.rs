//! Totals for each instruction, and the CSV files that hold them.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use rocprof_oracle_records::{Listing, Pc, Wave};

use super::table::{Rows, Table};
use crate::error::FileError;

const COUNTERS: [&str; 4] = ["hitcount", "latency", "stall", "idle"];
/// The header must start within this many bytes.
const PREAMBLE_BYTES: u64 = 4096;

/// Hit count, latency, stall and idle time of each instruction.
#[derive(Debug, Default)]
pub(super) struct Totals(rustc_hash::FxHashMap<Pc, [i64; 4]>);

impl Totals {
    pub(super) fn add(&mut self, pc: Pc, counts: [i64; 4]) {
        for (total, count) in self.0.entry(pc).or_default().iter_mut().zip(counts) {
            *total = total.wrapping_add(count);
        }
    }

    pub(super) fn add_wave(&mut self, wave: &Wave) {
        let mut latest_end = wave.begin_time;
        for record in wave.instructions.iter().filter(|record| record.pc.is_known()) {
            let idle = record.time.saturating_sub(latest_end).max(0);
            self.add(record.pc, [1, record.duration.into(), record.stall().into(), idle]);
            latest_end = latest_end.max(record.end());
        }
    }

    /// A row for each instruction that ran, with the first `counters` of its totals.
    pub(super) fn write(&self, table: Table, counters: usize, rows: &mut Rows<'_>) {
        for (pc, totals) in self.0.iter().filter(|(_, t)| t[..counters].iter().any(|&n| n != 0)) {
            let place = [pc.code_object.cast_signed(), pc.address.cast_signed()];
            rows(table, &[&place, &totals[..counters]].concat());
        }
    }
}

/// What one file of totals says, or several added up.
#[derive(Debug)]
pub(super) struct Statistics {
    pub(super) totals: Totals,
    /// How many of the four totals the files hold.
    pub(super) counters: usize,
    pub(super) texts: BTreeMap<(u64, u64), String>,
}

impl Default for Statistics {
    fn default() -> Self {
        Self { totals: Totals::default(), counters: COUNTERS.len(), texts: BTreeMap::new() }
    }
}

impl Statistics {
    pub(super) fn from_csv(paths: &[PathBuf]) -> Result<Self, FileError> {
        let mut statistics = Self::default();
        for path in paths {
            statistics.add_csv(path).map_err(|cause| FileError::new(path, cause))?;
        }
        Ok(statistics)
    }

    /// Takes in one row, unless it is a label.
    pub(super) fn add(&mut self, pc: Pc, text: &str, counts: [i64; 4]) -> bool {
        let is_instruction = !text.starts_with(';') && !text.starts_with("label");
        if is_instruction {
            self.totals.add(pc, counts);
            self.texts.insert((pc.code_object, pc.address), text.to_owned());
        }
        is_instruction
    }

    /// The rows as a program, in which an instruction reaches to the next row.
    pub(super) fn listing(&self) -> Listing {
        let mut listing = Listing::default();
        let mut rows = self.texts.iter().peekable();
        while let Some((&(id, address), text)) = rows.next() {
            let next = rows.peek().map(|(place, _)| place).filter(|place| place.0 == id);
            listing.insert(Pc::new(id, address), next.map_or(4, |next| next.1 - address), text);
        }
        listing
    }

    fn add_csv(&mut self, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
        let mut file = rocprof_oracle_files::open(path)?;
        let header = Header::find(&mut file)?.ok_or("it has no CodeObj and Vaddr columns")?;
        let column = |name: &str| header.column(name).ok_or(format!("it has no {name} column"));
        let (id, address, text) = (column("codeobj")?, column("vaddr")?, column("instruction")?);
        column(COUNTERS[0])?;
        let counters: Vec<usize> = COUNTERS.iter().map_while(|name| header.column(name)).collect();
        self.counters = self.counters.min(counters.len());
        // rocprofv3 does not escape the quotes of the last column, so rows may be too wide.
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(header.delimiter);
        for record in builder.from_reader(file).into_byte_records() {
            let record = record?;
            if record.iter().all(|cell| cell.trim_ascii().is_empty()) {
                continue;
            }
            let line = header.line + record.position().map_or(0, csv::Position::line);
            let cell = |index: usize| {
                let short = || format!("line {line} ends before {}", header.names[index]);
                record.get(index).map(|c| String::from_utf8_lossy(c.trim_ascii())).ok_or_else(short)
            };
            let number = |index: usize| {
                let (cell, name) = (cell(index)?, &header.names[index]);
                integer(&cell).ok_or_else(|| format!("line {line}: {name} is {cell:.40?}"))
            };
            let mut counts = [0; 4];
            for (count, &index) in counts.iter_mut().zip(&counters) {
                *count = number(index)?;
            }
            let pc = Pc::new(number(id)?.cast_unsigned(), number(address)?.cast_unsigned());
            self.add(pc, &cell(text)?, counts);
        }
        Ok(())
    }
}

fn integer(cell: &str) -> Option<i64> {
    match cell.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(u64::cast_signed),
        None if cell.is_empty() => Some(0),
        None => cell.parse().or_else(|_| cell.parse().map(u64::cast_signed)).ok(),
    }
}

struct Header {
    names: Vec<String>,
    delimiter: u8,
    line: u64,
}

impl Header {
    /// Reads up to and including the header, past any title that a spreadsheet put above it.
    fn find(file: &mut dyn BufRead) -> io::Result<Option<Self>> {
        for (line, text) in (1..).zip(file.take(PREAMBLE_BYTES).split(b'\n')) {
            let text = String::from_utf8_lossy(&text?).to_lowercase();
            for delimiter in [b',', b';', b'\t'] {
                let cells = text.split(char::from(delimiter));
                let names = cells.map(|cell| cell.trim_matches(|c: char| !c.is_alphanumeric()));
                let header = Self { names: names.map(Into::into).collect(), delimiter, line };
                if header.column("codeobj").and(header.column("vaddr")).is_some() {
                    return Ok(Some(header));
                }
            }
        }
        Ok(None)
    }

    fn column(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }
}

/// Whether `path` is a CSV of totals for each instruction. One that rocprofv3 named so counts even
/// when it is damaged.
pub(crate) fn is_statistics(path: &Path) -> bool {
    let name = crate::error::file_name(path).to_lowercase();
    let has_header = || Header::find(&mut rocprof_oracle_files::open(path).ok()?).ok()?;
    name.trim_end_matches(".gz").ends_with(".csv")
        && (name.starts_with("stats_ui_output") || has_header().is_some())
}
