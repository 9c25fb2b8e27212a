//! The files in which rocprofv3 gives a row to each instruction: the viewer's `code.json`, and CSVs
//! of statistics. They serve both as a program and as totals to check.

mod csv;
mod json;

use std::collections::BTreeMap;

use rocprof_oracle_records::{Listing, Pc};

pub use self::csv::CsvHeader;
pub use self::json::CodeJson;

/// The columns of totals, in the order of [`Row::totals`]. A file may lack the later ones.
pub const TOTALS: [&str; 4] = ["hitcount", "latency", "stall", "idle"];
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
            // A listing is stored with one instruction a line.
            listing.insert(Pc::new(id, address), size, text.replace(['\n', '\r'], " "));
        }
        listing
    }
}
