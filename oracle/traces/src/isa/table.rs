//! Programs that are stored as text: `isa.txt`, the viewer's `code.json`, and statistics CSVs.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use rocprof_oracle_records::{Listing, Pc};
use serde::Deserialize;
use serde::de::{self, IgnoredAny, SeqAccess, Visitor};

use super::IsaError;

const MAX_BYTES: u64 = 1 << 30;
const CSV_COLUMNS: [&str; 3] = ["CodeObj", "Vaddr", "Instruction"];
/// What the last row of a code object counts for, since nothing follows it.
const LAST_ROW_SIZE: u64 = 4;

/// Reads any of the three forms, which it tells apart by content.
pub(super) fn read(path: &Path) -> Result<Listing, IsaError> {
    let bytes = rocprof_oracle_files::read_limited(path, MAX_BYTES)
        .map_err(|error| IsaError::new(path, error))?;
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}');
    let listing = if text.trim_start().starts_with('{') {
        from_code_json(text)
    } else if has_csv_header(text) {
        from_csv(text)
    } else if text.trim() == "null" {
        // What rocprofv3 writes when no wave ran.
        Ok(Listing::default())
    } else {
        text.parse::<Listing>().map_err(|error| error.to_string())
    };
    listing.map_err(|cause| IsaError::new(path, cause))
}

/// Whether the file is a CSV with a row for each instruction.
pub(super) fn is_statistics(path: &Path) -> bool {
    let mut start = Vec::new();
    let read =
        rocprof_oracle_files::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
    read.is_ok() && has_csv_header(&String::from_utf8_lossy(&start))
}

fn has_csv_header(text: &str) -> bool {
    let header = text.lines().next().unwrap_or_default();
    !header.starts_with('#') && CSV_COLUMNS.iter().all(|column| header.contains(column))
}

/// One line of the program. Both layouts of `code.json` start with the same six columns.
struct Row {
    pc: Pc,
    text: String,
}

fn from_code_json(text: &str) -> Result<Listing, String> {
    #[derive(Deserialize)]
    struct CodeJson {
        #[serde(deserialize_with = "Option::deserialize")]
        code: Option<Vec<Row>>,
    }
    let file: CodeJson = serde_json::from_str(text).map_err(|error| error.to_string())?;
    Ok(from_rows(file.code.unwrap_or_default()))
}

impl<'de> Deserialize<'de> for Row {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(RowVisitor)
    }
}

struct RowVisitor;

impl<'de> Visitor<'de> for RowVisitor {
    type Value = Row;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a row of text, _, line, source, code object and address")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut row: A) -> Result<Row, A::Error> {
        let short = || de::Error::custom("a row ends before its code object and address");
        let text = row.next_element()?.ok_or_else(short)?;
        for _ in 0..3 {
            row.next_element::<IgnoredAny>()?.ok_or_else(short)?;
        }
        let code_object = row.next_element()?.ok_or_else(short)?;
        let address = row.next_element()?.ok_or_else(short)?;
        while row.next_element::<IgnoredAny>()?.is_some() {}
        Ok(Row { pc: Pc::new(code_object, address), text })
    }
}

fn from_csv(text: &str) -> Result<Listing, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Columns {
        code_obj: u64,
        vaddr: u64,
        instruction: String,
    }
    // rocprofv3 does not escape the quotes of the last column, so rows may be too wide.
    let mut reader =
        csv::ReaderBuilder::new().flexible(true).trim(csv::Trim::All).from_reader(text.as_bytes());
    let rows = reader.deserialize().map(|row| {
        row.map(|it: Columns| Row { pc: Pc::new(it.code_obj, it.vaddr), text: it.instruction })
    });
    Ok(from_rows(rows.collect::<Result<_, _>>().map_err(|error| error.to_string())?))
}

/// Rows give no sizes, so each instruction reaches to the next. Those that start with `;` are labels.
fn from_rows(rows: Vec<Row>) -> Listing {
    let is_code = |row: &&Row| !matches!(row.text.trim_start().chars().next(), None | Some(';'));
    let code: BTreeMap<_, _> = (rows.iter().filter(is_code))
        .map(|row| ((row.pc.code_object, row.pc.address), row.text.trim()))
        .collect();
    let mut listing = Listing::default();
    let mut following = code.keys().skip(1);
    for (&(id, address), &text) in &code {
        let next = following.next().filter(|(next_id, _)| *next_id == id);
        let size = next.map_or(LAST_ROW_SIZE, |(_, next)| next - address);
        listing.insert(Pc::new(id, address), size, text);
    }
    listing
}
