//! The tables that viewer files and decodes are both turned into.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use xxhash_rust::xxh3::xxh3_64;

use super::model::ABSENT;
use super::model::records::{
    BASIC_OCCUPANCY_FIELDS, DISPATCH_KEYS, EVENT_KEYS, OCCUPANCY_KERNEL, Series,
};
use super::model::wave::{InstructionRow, TimelineRow, WaveFile, WaveName};

/// A set of rows that one file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Table {
    Wave(WaveName, WavePart),
    /// The records of one kind and one shader engine.
    Series(Series, u32),
    /// The columns of a shader engine's occupancy records that came with decoder 0.2.
    Launches(u32),
    /// One of the two lists in the file of a state.
    WaveStates(u32, StateColumn),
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
pub(super) enum StateColumn {
    Time,
    Waves,
}

/// Stands for a name that is none of those expected, or does not say where its kernel starts.
pub(super) const ANOTHER: i64 = -1;
/// Stands for a kernel that `code.json` has a label for, and `occupancy.json` no name.
pub(super) const LABELLED_KERNEL: i64 = -2;
/// The values of `gfxv`. A row holds the index.
pub(super) const FAMILIES: [&str; 2] = ["vega", "navi"];

impl Table {
    pub(super) fn shader_engine(self) -> Option<u32> {
        match self {
            Self::Wave(name, _) => Some(name.shader_engine),
            Self::Series(_, shader_engine) | Self::Launches(shader_engine) => Some(shader_engine),
            _ => None,
        }
    }

    /// Whether such rows were seen in the output of a release, and not only read in its source.
    pub(super) fn is_confirmed(self) -> bool {
        !matches!(self, Self::Launches(_) | Self::Series(Series::Events | Series::Dispatches, _))
    }

    /// The names of the columns that say which row it is, and of the others.
    pub(super) fn columns(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Wave(_, WavePart::Head) => (
                &[],
                &[
                    "cu",
                    "simd",
                    "slot",
                    "id",
                    "begin",
                    "end",
                    "duration",
                    "name",
                    "num_insts",
                    "num_stitched",
                ],
            ),
            Self::Wave(_, WavePart::Instructions) => {
                (&["instruction"], &["time", "category", "stall", "duration", "line"])
            }
            Self::Wave(_, WavePart::Timeline) => (&["timeline entry"], &["state", "duration"]),
            Self::Wave(_, WavePart::Listing) => {
                (&[], &["begin", "end", "shader engine", "simd", "slot", "id"])
            }
            Self::Series(Series::Occupancy, _) => {
                (&["time", "cu", "simd", "slot"], &["start", "kernel"])
            }
            Self::Launches(_) => (
                &["time", "cu", "simd", "slot"],
                &["start", "me", "pipe", "is_ext", "workgroup", "cluster"],
            ),
            Self::Series(Series::Events, _) => EVENT_KEYS.split_at(1),
            Self::Series(Series::Dispatches, _) => DISPATCH_KEYS.split_at(1),
            Self::WaveStates(_, StateColumn::Time) => (&["entry"], &["time"]),
            Self::WaveStates(_, StateColumn::Waves) => (&["entry"], &["the number of waves"]),
            Self::Series(Series::Perf, _) => {
                (&["time"], &["counter 0", "counter 1", "counter 2", "counter 3", "cu", "bank"])
            }
            Self::Series(Series::Realtime, _) => (&["shader clock"], &["realtime clock"]),
            Self::Series(Series::ShaderData, _) => {
                (&["time"], &["value", "cu", "simd", "slot", "flags"])
            }
            Self::Series(Series::OtherSimd, _) => (&["time"], &["duration", "category"]),
            Self::Architecture => (&[], &["gfxip", "gfxv"]),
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
    let is_one_row = table.columns().0.is_empty();
    (table, if is_one_row { 0 } else { row[0] >> 16 })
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

    pub(super) fn checksum(&self, is_wanted: impl Fn(Table) -> bool) -> u64 {
        let wanted = self.0.iter().filter(|((table, _), _)| is_wanted(*table));
        wanted
            .fold(0, |sum, (part, digest)| sum.wrapping_add(FxBuildHasher.hash_one((part, digest))))
    }

    /// The parts that only one side has, or that differ.
    pub(super) fn differences(&self, other: &Self) -> BTreeSet<Part> {
        let parts = self.0.keys().chain(other.0.keys());
        parts.filter(|part| self.0.get(part) != other.0.get(part)).copied().collect()
    }
}

/// The row of [`Table::Architecture`].
pub(super) fn architecture_row(gfxip: i64, family: Option<&str>) -> [i64; 2] {
    let index = |name| FAMILIES.iter().position(|it| *it == name).map_or(ANOTHER, |at| at as i64);
    [gfxip, family.map_or(ABSENT, index)]
}

/// Gives `rows` a row of `occupancy.json`, with any newer columns in a table of their own.
pub(super) fn write_occupancy(shader_engine: u32, row: &[i64], rows: &mut Rows<'_>) {
    let (basic, newer) = row.split_at(BASIC_OCCUPANCY_FIELDS);
    rows(Table::Series(Series::Occupancy, shader_engine), basic);
    if !newer.is_empty() {
        rows(Table::Launches(shader_engine), &[&basic[..OCCUPANCY_KERNEL], newer].concat());
    }
}

/// Gives `rows` the tables of a wave's file, but for its waits.
pub(super) fn write_wave(
    name: WaveName,
    file: WaveFile<impl Iterator<Item = InstructionRow>, impl Iterator<Item = TimelineRow>>,
    rows: &mut Rows<'_>,
) {
    let WaveFile { duration, name: engine, num_insts, num_stitched, wave } = file;
    let engine = engine.map(|it| it.strip_prefix("SE").and_then(|it| it.parse().ok()));
    let [id, duration, engine, insts, stitched] =
        [wave.id, duration, engine.map(|it| it.unwrap_or(ANOTHER)), num_insts, num_stitched]
            .map(|value| value.unwrap_or(ABSENT));
    let head = [
        wave.cu, wave.simd, wave.slot, id, wave.begin, wave.end, duration, engine, insts, stitched,
    ];
    rows(Table::Wave(name, WavePart::Head), &head);
    for (index, [state, duration]) in (0..).zip(wave.timeline.0) {
        rows(Table::Wave(name, WavePart::Timeline), &[index, state, duration]);
    }
    for (index, [time, category, stall, duration, line]) in (0..).zip(wave.instructions.0) {
        let row = [index, time, category, stall, duration, line];
        rows(Table::Wave(name, WavePart::Instructions), &row);
    }
}
