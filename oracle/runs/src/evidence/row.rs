//! A record as one format has it, reduced to integers.

use super::field::{Field, Fields, bits};
use crate::sort::varint;

/// A set of sources, one bit for each.
pub(crate) type Sources = u64;

#[derive(Clone, Debug)]
pub(crate) struct Row {
    /// The index of the row's source.
    pub(crate) source: usize,
    /// The fields that the row has. The values of other fields are stale.
    pub(crate) held: Fields,
    pub(crate) values: [u64; Field::ALL.len()],
}

impl Default for Row {
    fn default() -> Self {
        Self { source: 0, held: 0, values: [0; Field::ALL.len()] }
    }
}

impl Row {
    #[inline]
    pub(crate) fn has(&self, field: Field) -> bool {
        self.held & field.bit() != 0
    }

    #[inline]
    pub(crate) fn get(&self, field: Field) -> Option<u64> {
        self.has(field).then_some(self.values[field as usize])
    }

    /// The values of `fields`, with 0 for each that the row lacks.
    #[inline]
    pub(crate) fn or_zero<const N: usize>(&self, fields: [Field; N]) -> [u64; N] {
        fields.map(|field| self.get(field).unwrap_or(0))
    }

    /// Sets the field if there is a value.
    #[inline]
    pub(crate) fn set(&mut self, field: Field, value: impl Into<Option<u64>>) {
        if let Some(value) = value.into() {
            self.held |= field.bit();
            self.values[field as usize] = value;
        }
    }

    pub(crate) fn take(&mut self, field: Field) -> Option<u64> {
        let value = self.get(field);
        self.held &= !field.bit();
        value
    }

    pub(crate) fn is_zero_length(&self) -> bool {
        self.has(Field::Start) && self.get(Field::Start) == self.get(Field::End)
    }

    /// The compared fields that both rows have, with different values.
    pub(crate) fn differing(&self, other: &Self) -> Fields {
        let shared = bits(self.held & other.held & Field::COMPARED);
        shared.filter(|at| self.values[*at] != other.values[*at]).fold(0, |mask, at| mask | 1 << at)
    }

    /// Appends the fields. Times take least room when they are near `base`.
    pub(crate) fn pack(&self, base: u64, out: &mut Vec<u8>) {
        varint::put(out, self.held as u64);
        varint::put(out, (self.held >> u64::BITS) as u64);
        for at in bits(self.held & TIMES) {
            varint::put_near(out, self.values[at], base);
        }
        for at in bits(self.held & !TIMES) {
            varint::put(out, self.values[at]);
        }
    }

    pub(crate) fn unpack(&mut self, base: u64, bytes: &mut &[u8]) {
        let (lower, upper) = (varint::take(bytes), varint::take(bytes));
        self.held = Fields::from(upper) << u64::BITS | Fields::from(lower);
        for at in bits(self.held & TIMES) {
            self.values[at] = varint::take_near(bytes, base);
        }
        for at in bits(self.held & !TIMES) {
            self.values[at] = varint::take(bytes);
        }
    }
}

const TIMES: Fields = Field::mask(&[Field::Start, Field::End]);

/// The sources of `rows`.
pub(crate) fn sources_of(rows: &[Row]) -> Sources {
    rows.iter().fold(0, |sources, row| sources | 1 << row.source)
}

/// The first value that any of `rows` has for `field`.
pub(crate) fn first_value(rows: &[Row], field: Field) -> Option<u64> {
    rows.iter().find_map(|row| row.get(field))
}

/// Appends rows of any sources.
pub(crate) fn pack_rows(rows: &[Row], out: &mut Vec<u8>) {
    for row in rows {
        varint::put(out, row.source as u64);
        row.pack(0, out);
    }
}

pub(crate) fn unpack_rows(mut bytes: &[u8]) -> Vec<Row> {
    let mut rows = Vec::new();
    while !bytes.is_empty() {
        let mut row = Row { source: varint::take(&mut bytes) as usize, ..Row::default() };
        row.unpack(0, &mut bytes);
        rows.push(row);
    }
    rows
}
