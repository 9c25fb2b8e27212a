//! The files in which rocprofv3 gives a row to each instruction: the viewer's `code.json`, and CSVs
//! of statistics. They serve both as a program and as totals to check.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufRead, Read};
use std::path::Path;

use rocprof_oracle_records::{Listing, Pc};
use serde::Deserialize;
use serde::de::{self, IgnoredAny, SeqAccess, Visitor};
use serde_json::Value;

/// The columns of totals, in the order of [`Row::totals`]. A file may lack the later ones.
pub const TOTALS: [&str; 4] = ["hitcount", "latency", "stall", "idle"];
/// The header of a CSV must start within this many bytes.
const PREAMBLE_BYTES: u64 = 4096;
/// What the last row of a code object counts for, since nothing follows it.
const LAST_ROW_SIZE: u64 = 4;

/// An instruction or a label.
#[derive(Debug)]
#[non_exhaustive]
pub struct Row {
    /// Its place, which a label shares with the next instruction.
    pub pc: Pc,
    /// Its text.
    pub text: String,
    /// In `code.json`, the number by which wave files refer to it.
    pub line: Option<i64>,
    /// Its [`TOTALS`] as far as the file has them, or why they cannot be read. A program does not
    /// need them.
    pub totals: Result<Vec<i64>, String>,
}

impl Row {
    /// Whether it names a place, and is no instruction.
    pub fn is_label(&self) -> bool {
        let text = self.text.trim_start();
        text.starts_with(';') || text.starts_with("label")
    }
}

/// The text of each instruction, by code object and address.
#[derive(Debug, Default)]
pub struct Texts(BTreeMap<(u64, u64), String>);

impl Texts {
    /// Keeps the text of `row`, if it is an instruction.
    pub fn add(&mut self, row: &Row) {
        let text = row.text.trim();
        if !row.is_label() && !text.is_empty() {
            self.0.insert((row.pc.code_object, row.pc.address), text.to_owned());
        }
    }

    /// The text at `pc`.
    pub fn get(&self, pc: Pc) -> Option<&str> {
        self.0.get(&(pc.code_object, pc.address)).map(String::as_str)
    }

    /// The program. Rows give no sizes, so each instruction reaches to the next.
    pub fn listing(&self) -> Listing {
        let mut listing = Listing::default();
        let mut following = self.0.keys().skip(1);
        for (&(id, address), text) in &self.0 {
            let next = following.next().filter(|(next_id, _)| *next_id == id);
            let size = next.map_or(LAST_ROW_SIZE, |(_, next)| next - address);
            listing.insert(Pc::new(id, address), size, text);
        }
        listing
    }
}

/// The rows of a `code.json`, in either layout.
#[derive(Debug, Deserialize)]
pub struct CodeJson {
    /// `null` when no instruction had a PC.
    #[serde(deserialize_with = "Option::deserialize")]
    code: Option<Vec<JsonRow>>,
}

impl CodeJson {
    /// In the order of the file.
    pub fn into_rows(self) -> impl Iterator<Item = Row> {
        self.code.into_iter().flatten().map(|JsonRow(row)| row)
    }
}

#[derive(Debug)]
struct JsonRow(Row);

impl<'de> Deserialize<'de> for JsonRow {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(RowVisitor).map(Self)
    }
}

struct RowVisitor;

impl<'de> Visitor<'de> for RowVisitor {
    type Value = Row;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a row of text, _, line, source, code object and address")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<Row, A::Error> {
        let short = || de::Error::custom("a row ends before its code object and address");
        let text = cells.next_element()?.ok_or_else(short)?;
        cells.next_element::<IgnoredAny>()?.ok_or_else(short)?;
        let line = cells.next_element::<Value>()?.ok_or_else(short)?.as_i64();
        cells.next_element::<IgnoredAny>()?.ok_or_else(short)?;
        let code_object = cells.next_element()?.ok_or_else(short)?;
        let address = cells.next_element()?.ok_or_else(short)?;
        let mut totals = Vec::new();
        for name in TOTALS {
            let Some(cell) = cells.next_element::<Value>()? else { break };
            totals.push(cell.as_i64().ok_or_else(|| format!("{name} is not an integer")));
        }
        while cells.next_element::<IgnoredAny>()?.is_some() {}
        let totals = totals.into_iter().collect();
        Ok(Row { pc: Pc::new(code_object, address), text, line, totals })
    }
}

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
