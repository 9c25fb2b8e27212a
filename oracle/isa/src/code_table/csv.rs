//! CSVs of statistics by instruction.

use std::io::{self, BufRead, Read};
use std::path::Path;

use rocprof_oracle_records::Pc;

use super::{Row, TOTALS};

/// The header must start within this many bytes.
const PREAMBLE_BYTES: u64 = 4096;

/// The header of a CSV of statistics, as rocprofv3 or a spreadsheet wrote it.
#[derive(Debug)]
pub struct CsvHeader {
    /// In lower case.
    names: Vec<String>,
    delimiter: u8,
    line: u64,
}

impl CsvHeader {
    /// That of the file at `path`, if it is such a CSV.
    pub fn of(path: &Path) -> Option<Self> {
        Self::find(&mut rocprof_oracle_files::open(path).ok()?).ok()?
    }

    /// Reads up to and including the line that names `CodeObj` and `Vaddr`, past any title.
    pub fn find(input: &mut dyn BufRead) -> io::Result<Option<Self>> {
        for (line, text) in (1..).zip(input.take(PREAMBLE_BYTES).split(b'\n')) {
            let text = String::from_utf8_lossy(&text?).to_lowercase();
            for delimiter in [b',', b';', b'\t'] {
                let cells = text.split(char::from(delimiter));
                let names = cells.map(|cell| cell.trim_matches(|c: char| !c.is_alphanumeric()));
                let header = Self { names: names.map(Into::into).collect(), delimiter, line };
                if header.column("codeobj").and(header.column("vaddr")).is_ok() {
                    return Ok(Some(header));
                }
            }
        }
        Ok(None)
    }

    /// How many of the [`TOTALS`] the rows have.
    pub fn totals(&self) -> usize {
        self.columns_of_totals().count()
    }

    pub(crate) fn has_texts(&self) -> bool {
        self.column("instruction").is_ok()
    }

    /// Gives `take` each row of `input`, which is what [`find`](Self::find) left unread.
    pub fn read_rows(
        &self,
        input: impl Read,
        mut take: impl FnMut(Row) -> Result<(), String>,
    ) -> Result<(), String> {
        let (id, address) = (self.column("codeobj")?, self.column("vaddr")?);
        let (text, totals) =
            (self.column("instruction")?, Vec::from_iter(self.columns_of_totals()));
        // rocprofv3 does not escape the quotes of the last column, so rows may be too wide.
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(self.delimiter);
        for record in builder.from_reader(input).into_byte_records() {
            let record = record.map_err(|error| error.to_string())?;
            if record.iter().all(|cell| cell.trim_ascii().is_empty()) {
                continue;
            }
            let line = self.line + record.position().map_or(0, csv::Position::line);
            let cell = |index: usize| {
                let short = || format!("line {line} ends before {}", self.names[index]);
                record.get(index).map(|c| String::from_utf8_lossy(c.trim_ascii())).ok_or_else(short)
            };
            let number = |index: usize| {
                let (cell, name) = (cell(index)?, &self.names[index]);
                integer(&cell).ok_or_else(|| format!("line {line}: {name} is {cell:.40?}"))
            };
            take(Row {
                pc: Pc::new(number(id)?.cast_unsigned(), number(address)?.cast_unsigned()),
                text: cell(text)?.into_owned(),
                line: None,
                totals: totals.iter().map(|&index| number(index)).collect(),
            })?;
        }
        Ok(())
    }

    fn columns_of_totals(&self) -> impl Iterator<Item = usize> {
        TOTALS.iter().map_while(|name| self.column(name).ok())
    }

    fn column(&self, name: &str) -> Result<usize, String> {
        let index = self.names.iter().position(|known| known == name);
        index.ok_or_else(|| format!("it has no {name} column"))
    }
}

fn integer(cell: &str) -> Option<i64> {
    match cell.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(u64::cast_signed),
        None if cell.is_empty() => Some(0),
        None => cell.parse().or_else(|_| cell.parse().map(u64::cast_signed)).ok(),
    }
}
