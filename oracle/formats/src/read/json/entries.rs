//! Reads a side table, and shows the sink each entry as the file has it.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};

use super::scanner::Scanner;
use crate::model::{Properties, Step, TableEntry};
use crate::read::Output;

/// An object, and what it means. Of a key that it repeats, the last value counts.
struct Parsed<T>(Properties, T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let object = Properties::deserialize(deserializer)?;
        let entry = T::deserialize(&object).map_err(D::Error::custom)?;
        Ok(Self(object, entry))
    }
}

/// Calls `take` with the object and the meaning of each entry of the array `table`.
pub(super) fn read<T: DeserializeOwned>(
    table: &str,
    scanner: &mut Scanner,
    output: &mut Output<'_>,
    mut take: impl FnMut(Properties, T),
) -> Step {
    let Output { faults, sink, .. } = output;
    scanner.each(faults, |Parsed(object, entry)| {
        sink.table_entry(&TableEntry { table, guid: None, object: &object, columns: &[] });
        take(object, entry);
    })
}
