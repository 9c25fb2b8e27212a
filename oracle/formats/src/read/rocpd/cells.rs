//! Reads the cells of a row in order, with a fault for each that has the wrong type.

use std::borrow::Cow;

use rusqlite::Row;
use rusqlite::types::ValueRef;
use serde::de::DeserializeOwned;

use crate::model::{DetailValue, FaultKind, Faults, Interner, Position};
use crate::read::details;
use crate::read::text::repair;

pub(super) struct Cells<'a> {
    row: &'a Row<'a>,
    index: usize,
    pub(super) position: Position,
    pub(super) id: u64,
    pub(super) faults: &'a mut Faults,
}

impl<'a> Cells<'a> {
    /// The first cell is the row's id in `table`.
    #[inline]
    pub(super) fn new(row: &'a Row<'a>, table: &'static str, faults: &'a mut Faults) -> Self {
        let mut cells = Self { row, index: 0, position: Position::Whole, id: 0, faults };
        cells.id = cells.number();
        cells.position = Position::Row(table, cells.id);
        cells
    }

    #[inline]
    fn next(&mut self) -> ValueRef<'a> {
        self.index += 1;
        self.row.get_ref(self.index - 1).unwrap_or(ValueRef::Null)
    }

    #[cold]
    fn refuse<T>(&mut self, wanted: &str) -> Option<T> {
        let column = self.row.as_ref().column_name(self.index - 1).unwrap_or("a column");
        self.faults.add(
            FaultKind::BadValue,
            self.position,
            format_args!("{column} is not {wanted}"),
        );
        None
    }

    /// Unsigned numbers are stored in signed columns.
    #[inline]
    pub(super) fn integer(&mut self) -> Option<u64> {
        match self.next() {
            ValueRef::Integer(number) => Some(number.cast_unsigned()),
            ValueRef::Null => None,
            // What SQLite makes of a literal above 2^63. Its digits are lost.
            ValueRef::Real(number) if number >= i64::MAX as f64 => None,
            _ => self.refuse("an integer"),
        }
    }

    /// An integer, or 0.
    #[inline]
    pub(super) fn number(&mut self) -> u64 {
        self.integer().unwrap_or_default()
    }

    pub(super) fn real(&mut self) -> Option<f64> {
        match self.next() {
            ValueRef::Real(number) => Some(number),
            ValueRef::Integer(number) => Some(number as f64),
            ValueRef::Null => None,
            _ => self.refuse("a number"),
        }
    }

    #[inline]
    pub(super) fn text(&mut self) -> Option<Cow<'a, str>> {
        match self.next() {
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(match str::from_utf8(bytes) {
                Ok(text) => text.into(),
                Err(_) => repair(bytes, self.position, self.faults).into(),
            }),
            ValueRef::Integer(number) => Some(number.to_string().into()),
            ValueRef::Real(number) => Some(number.to_string().into()),
            ValueRef::Null => None,
        }
    }

    /// The value of a detail. Fractions are left out, as they are in every format.
    #[inline]
    pub(super) fn detail(&mut self, names: &mut Interner) -> Option<DetailValue> {
        match self.next() {
            ValueRef::Integer(number) => Some(DetailValue::Number(number.cast_unsigned())),
            ValueRef::Text(bytes) => details::parse(str::from_utf8(bytes).ok()?, names),
            _ => None,
        }
    }

    /// Text, or nothing.
    pub(super) fn string(&mut self) -> String {
        self.text().unwrap_or_default().into_owned()
    }

    /// The JSON of an `extdata` column, unless it is empty.
    #[inline]
    pub(super) fn json<T: DeserializeOwned>(&mut self) -> Option<T> {
        let text = self.text().filter(|text| !text.is_empty() && text != "{}")?;
        serde_json::from_str(&text)
            .ok()
            .or_else(|| self.refuse("the JSON object that it should be"))
    }

    /// Reports a key that refers to no row of `table`.
    #[cold]
    pub(super) fn dangling(&mut self, table: &str, key: u64) {
        let cause = format_args!("it refers to row {key} of rocpd_{table}, which does not exist");
        self.faults.add(FaultKind::DanglingKey, self.position, cause);
    }
}
