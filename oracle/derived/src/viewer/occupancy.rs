//! `occupancy.json`, in both of its layouts.

use std::collections::BTreeMap;
use std::path::Path;

use rocprof_oracle_records::Pc;

use crate::error::FileError;
use crate::json::{self, Row};

/// The older layout keeps times in units of this many cycles.
pub(crate) const PACKED_RESOLUTION: i64 = 8;

/// What the file holds beside its rows.
#[derive(Debug, Default)]
pub(crate) struct Contents {
    /// The name of each kernel id.
    pub(crate) kernels: BTreeMap<i64, String>,
    /// Whether a row is one integer.
    pub(crate) is_packed: bool,
    /// How many columns its rows have.
    pub(crate) width: usize,
}

/// Gives `take` each row with its shader engine: time, cu, simd, slot, start, kernel id, and any
/// newer columns.
pub(crate) fn read(
    path: &Path,
    mut take: impl FnMut(u32, &[i64]) -> Result<(), String>,
) -> Result<Contents, FileError> {
    let mut contents = Contents::default();
    let others = json::stream(
        path,
        |key| key.parse().ok(),
        |engine, row| {
            contents.is_packed = row.len() == 1;
            let row = if contents.is_packed { unpack(row[0]) } else { *row };
            row.columns::<6>()?;
            contents.width = row.len();
            take(engine, &row)
        },
    )?;
    let names = others.get("dispatches").and_then(|names| names.as_object()).into_iter().flatten();
    contents.kernels =
        names.filter_map(|(id, name)| Some((id.parse().ok()?, name.as_str()?.into()))).collect();
    Ok(contents)
}

fn unpack(bits: i64) -> Row {
    let field = |low: u32, width: u32| bits >> low & ((1 << width) - 1);
    let time = field(23, 41) * PACKED_RESOLUTION;
    Row::new(&[time, field(19, 4), field(12, 2), field(14, 4), field(18, 1), field(0, 12)])
}

/// The entry point in `<code object> / 0x<address>`, the name of a kernel with no symbol there.
pub(crate) fn entry_in_name(name: &str) -> Option<Pc> {
    let (code_object, address) = name.split_once(" / 0x")?;
    Some(Pc::new(code_object.parse().ok()?, u64::from_str_radix(address, 16).ok()?))
}
