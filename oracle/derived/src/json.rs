//! Reading the viewer's JSON, whose long lists are rows of integers.

use std::fmt;
use std::io::{BufReader, Read};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::path::Path;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::error::FileError;

/// The widest row that any known writer has. Later columns are passed over.
pub(crate) const MAX_COLUMNS: usize = 13;

/// A list of integers, or a lone one. Unsigned values keep their bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Row {
    cells: [i64; MAX_COLUMNS],
    len: usize,
}

impl Row {
    pub(crate) fn new(values: &[i64]) -> Self {
        let mut row = Self { len: values.len(), ..Self::default() };
        row.cells[..values.len()].copy_from_slice(values);
        row
    }

    /// The first `N` columns.
    pub(crate) fn columns<const N: usize>(&self) -> Result<[i64; N], String> {
        let short = || format!("a row has {} columns instead of {N}", self.len);
        self.first_chunk().copied().ok_or_else(short)
    }
}

impl Deref for Row {
    type Target = [i64];

    fn deref(&self) -> &[i64] {
        &self.cells[..self.len]
    }
}

impl DerefMut for Row {
    fn deref_mut(&mut self) -> &mut [i64] {
        &mut self.cells[..self.len]
    }
}

impl<'de> Deserialize<'de> for Row {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RowVisitor)
    }
}

struct RowVisitor;

impl<'de> de::Visitor<'de> for RowVisitor {
    type Value = Row;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a row of integers")
    }

    fn visit_u64<E>(self, value: u64) -> Result<Row, E> {
        Ok(Row::new(&[value.cast_signed()]))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Row, E> {
        Ok(Row::new(&[value]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<Row, A::Error> {
        let mut row = Row::default();
        while row.len < MAX_COLUMNS {
            let Some(Cell(value)) = cells.next_element()? else { return Ok(row) };
            row.cells[row.len] = value;
            row.len += 1;
        }
        while cells.next_element::<IgnoredAny>()?.is_some() {}
        Ok(row)
    }
}

struct Cell(i64);

impl<'de> Deserialize<'de> for Cell {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CellVisitor).map(Self)
    }
}

struct CellVisitor;

impl de::Visitor<'_> for CellVisitor {
    type Value = i64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an integer")
    }

    fn visit_bool<E>(self, value: bool) -> Result<i64, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<i64, E> {
        Ok(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<i64, E> {
        Ok(value.cast_signed())
    }
}

/// The members of an object, in the order of the file. rocprofv3 writes an empty one as `null`.
#[derive(Debug)]
pub(crate) struct Members<T>(pub(crate) Vec<(String, T)>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Members<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Members<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some(member) = members.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// The member of `occupancy.json` that lists objects, and is read on its own.
pub(crate) const EVENTS: &str = "events";

/// A file that is held in memory whole may be this large.
const MAX_HELD_BYTES: u64 = 1 << 30;

/// Reads a whole file.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    parse(path, MAX_HELD_BYTES, PhantomData)
}

/// Reads an object without holding its long lists.
///
/// Each row under a key for which `list` gives a value goes to `take`, with that value. The other
/// members are returned, with `null` for the long member [`EVENTS`].
pub(crate) fn stream<K: Copy>(
    path: &Path,
    list: impl Fn(&str) -> Option<K>,
    take: impl FnMut(K, &Row) -> Result<(), String>,
) -> Result<Map<String, Value>, FileError> {
    parse(path, u64::MAX, Lists { list, take })
}

fn parse<T>(
    path: &Path,
    limit: u64,
    seed: impl for<'de> DeserializeSeed<'de, Value = T>,
) -> Result<T, FileError> {
    let attempt = || {
        let file = rocprof_oracle_files::utf8_reader(rocprof_oracle_files::open(path)?);
        let mut input = BufReader::new(file.take(limit));
        let mut json = serde_json::Deserializer::from_reader(&mut input);
        let value = seed.deserialize(&mut json).and_then(|value| json.end().map(|()| value));
        if input.get_ref().limit() == 0 {
            return Err(std::io::Error::other(format!("it reaches the limit of {limit} bytes")));
        }
        Ok(value?)
    };
    attempt().map_err(|error: std::io::Error| FileError::new(path, error))
}

struct Lists<L, T> {
    list: L,
    take: T,
}

impl<'de, K: Copy, L, T> DeserializeSeed<'de> for Lists<L, T>
where
    L: Fn(&str) -> Option<K>,
    T: FnMut(K, &Row) -> Result<(), String>,
{
    type Value = Map<String, Value>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de, K: Copy, L, T> de::Visitor<'de> for Lists<L, T>
where
    L: Fn(&str) -> Option<K>,
    T: FnMut(K, &Row) -> Result<(), String>,
{
    type Value = Map<String, Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut others = Map::new();
        while let Some(key) = members.next_key::<String>()? {
            match (self.list)(&key) {
                Some(list) => members.next_value_seed(Rows(|row: &Row| (self.take)(list, row)))?,
                None if key == EVENTS => {
                    members.next_value::<IgnoredAny>()?;
                    others.insert(key, Value::Null);
                }
                None => drop(others.insert(key, members.next_value()?)),
            }
        }
        Ok(others)
    }
}

struct Rows<T>(T);

impl<'de, T: FnMut(&Row) -> Result<(), String>> DeserializeSeed<'de> for Rows<T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, T: FnMut(&Row) -> Result<(), String>> de::Visitor<'de> for Rows<T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of rows")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<(), A::Error> {
        while let Some(row) = rows.next_element()? {
            (self.0)(&row).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}
