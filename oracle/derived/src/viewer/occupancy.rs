//! `occupancy.json`, in all of its layouts.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::model::ABSENT;
use super::model::records::{
    BASIC_OCCUPANCY_FIELDS, DISPATCH_KEYS, EVENT_KEYS, OCCUPANCY_FIELDS, Series,
};
use crate::error::FileError;
use crate::json::{self, Members, Row};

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
    /// Whether it has a member for events and dispatches.
    pub(crate) has_events: bool,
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
            row.columns::<BASIC_OCCUPANCY_FIELDS>()?;
            contents.width = row.len().min(OCCUPANCY_FIELDS.len());
            take(engine, &row[..contents.width])
        },
    )?;
    contents.has_events = others.contains_key(json::EVENTS);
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

/// Gives `take` the row of each event and dispatch, with its shader engine. Entries of another kind
/// are passed over.
pub(crate) fn read_events(
    path: &Path,
    mut take: impl FnMut(Series, u32, &[i64]),
) -> Result<(), FileError> {
    #[derive(Deserialize)]
    struct File {
        events: Members<Option<Vec<Entry>>>,
    }
    for (engine, entries) in json::read::<File>(path)?.events.0 {
        let not_a_number = |_| FileError::new(path, format!("`events` has the key {engine:.40?}"));
        let engine = engine.parse().map_err(not_a_number)?;
        for (series, row) in entries.into_iter().flatten().filter_map(|entry| entry.0) {
            take(series, engine, &row);
        }
    }
    Ok(())
}

#[derive(Deserialize)]
#[serde(from = "Map<String, Value>")]
struct Entry(Option<(Series, Row)>);

impl From<Map<String, Value>> for Entry {
    fn from(members: Map<String, Value>) -> Self {
        let (series, keys) = match members.get("kind").and_then(Value::as_str) {
            Some("event") => (Series::Events, &EVENT_KEYS[..]),
            Some("dispatch") => (Series::Dispatches, &DISPATCH_KEYS[..]),
            _ => return Self(None),
        };
        let bits = |value: &Value| value.as_i64().or(value.as_u64().map(u64::cast_signed));
        let cell = |key: &&str| members.get(*key).and_then(bits).unwrap_or(ABSENT);
        Self(Some((series, Row::new(&Vec::from_iter(keys.iter().map(cell))))))
    }
}
