//! Programs that are stored as text: `isa.txt`, the viewer's `code.json`, and statistics CSVs.

use std::error::Error;
use std::path::Path;

use rocprof_oracle_records::Listing;

use crate::IsaError;
use crate::code_table::{CodeJson, CsvHeader, Texts};

const MAX_BYTES: u64 = 1 << 30;

/// Reads a listing, a `code.json` or a statistics CSV, which it tells apart by content.
pub fn read_listing(path: &Path) -> Result<Listing, IsaError> {
    let text = rocprof_oracle_files::read_text(path, MAX_BYTES)
        .map_err(|error| IsaError::new(path, error))?;
    parse(&text).map_err(|cause| IsaError::new(path, cause))
}

fn parse(text: &str) -> Result<Listing, Box<dyn Error>> {
    let mut texts = Texts::default();
    if text.trim_start().starts_with('{') {
        serde_json::from_str::<CodeJson>(text)?.into_rows().for_each(|row| texts.add(&row));
        return Ok(texts.listing());
    }
    // What rocprofv3 writes when no wave ran.
    if text.trim() == "null" {
        return Ok(Listing::default());
    }
    // A listing is tried first, since its comments may look like a header.
    text.parse::<Listing>().or_else(|not_a_listing| {
        let mut rest = text.as_bytes();
        CsvHeader::find(&mut rest)?.ok_or(not_a_listing)?.read_rows(rest, |row| {
            texts.add(&row);
            Ok(())
        })?;
        Ok(texts.listing())
    })
}
