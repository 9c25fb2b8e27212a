//! The tables that viewer files and decodes are both turned into.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::folder::WaveName;

/// A set of rows that one file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Table {
    Wave(WaveName, WavePart),
    /// The records of one kind and one shader engine.
    Series(Series, u32),
    Architecture,
    Frequency,
    Code,
    Statistics,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum WavePart {
    Head,
    Instructions,
    Timeline,
    /// Its entry in `filenames.json`.
    Listing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Series {
    Occupancy,
    Perf,
    Realtime,
    ShaderData,
    OtherSimd,
}

impl Table {
    pub(super) fn shader_engine(self) -> Option<u32> {
        match self {
            Self::Wave(name, _) => Some(name.shader_engine),
            Self::Series(_, shader_engine) => Some(shader_engine),
            _ => None,
        }
    }

    /// The names of the columns that say which row it is, and of the others.
    pub(super) fn columns(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Wave(_, WavePart::Head) => {
                (&[], &["cu", "simd", "slot", "id", "begin", "end", "duration", "num_insts"])
            }
            Self::Wave(_, WavePart::Instructions) => {
                (&["instruction"], &["time", "category", "stall", "duration", "line"])
            }
            Self::Wave(_, WavePart::Timeline) => (&["timeline entry"], &["state", "duration"]),
            Self::Wave(_, WavePart::Listing) => (&[], &["begin", "end"]),
            Self::Series(Series::Occupancy, _) => (
                &["time", "cu", "simd", "slot"],
                &["start", "kernel", "me", "pipe", "is_ext", "workgroup", "cluster"],
            ),
            Self::Series(Series::Perf, _) => {
                (&["time"], &["counter 0", "counter 1", "counter 2", "counter 3", "cu", "bank"])
            }
            Self::Series(Series::Realtime, _) => (&["shader clock"], &["realtime clock"]),
            Self::Series(Series::ShaderData, _) => {
                (&["time"], &["value", "cu", "simd", "slot", "flags"])
            }
            Self::Series(Series::OtherSimd, _) => (&["time"], &["duration", "category"]),
            Self::Architecture => (&[], &["gfxip"]),
            Self::Frequency => (&[], &["frequency"]),
            Self::Code | Self::Statistics => {
                (&["code object", "address"], &["hit count", "latency", "stall", "idle"])
            }
        }
    }
}

/// A table's rows whose first column lies in one range: few enough to hold.
pub(super) type Part = (Table, i64);

pub(super) fn part_of(table: Table, row: &[i64]) -> Part {
    (table, row[0] >> 16)
}

/// Takes the rows of tables, in any order.
pub(super) type Rows<'a> = dyn FnMut(Table, &[i64]) + 'a;

/// For each part, a digest that does not depend on the order of its rows.
#[derive(Debug, Default)]
pub(super) struct Digests(FxHashMap<Part, u64>);

impl Digests {
    pub(super) fn add(&mut self, table: Table, row: &[i64]) {
        let digest = self.0.entry(part_of(table, row)).or_default();
        *digest = digest.wrapping_add(xxh3_64(bytemuck::cast_slice(row)));
    }

    pub(super) fn tables(&self) -> BTreeSet<Table> {
        self.0.keys().map(|&(table, _)| table).collect()
    }

    /// The parts that only one side has, or that differ.
    pub(super) fn differences(&self, other: &Self) -> BTreeSet<Part> {
        let parts = self.0.keys().chain(other.0.keys());
        parts.filter(|part| self.0.get(part) != other.0.get(part)).copied().collect()
    }
}
