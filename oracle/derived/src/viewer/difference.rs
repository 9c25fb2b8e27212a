//! Puts the difference between two versions of a table into words.

use std::collections::BTreeMap;

use super::folder::Name;
use super::model::ABSENT;
use super::model::records::Series;
use super::table::{ANOTHER, FAMILIES, LABELLED_KERNEL, Table, WavePart};
use crate::json::Row;

/// How often each row is in the file, less how often it is expected.
#[derive(Debug, Default)]
pub(super) struct RowCounts(BTreeMap<Row, i64>);

impl RowCounts {
    pub(super) fn add(&mut self, row: &[i64], weight: i64) {
        *self.0.entry(Row::new(row)).or_default() += weight;
    }

    /// The first row that only the file has, and the first that it lacks.
    pub(super) fn first_rows(&self) -> [Option<&Row>; 2] {
        [1, -1].map(|sign| self.0.iter().find(|(_, n)| n.signum() == sign).map(|(row, _)| row))
    }

    /// The first difference. `source` says where the expected rows come from.
    pub(super) fn describe(&self, table: Table, source: &str) -> String {
        let (keys, values) = table.columns();
        let names = || keys.iter().chain(values);
        let whole = |row: &Row| list(names().zip(row.iter()).map(|(name, &v)| cell(name, v)));
        let is_even = self.0.values().sum::<i64>() == 0;
        match self.first_rows() {
            [Some(found), Some(expected)]
                if is_even || found[..keys.len()] == expected[..keys.len()] =>
            {
                let place = list(keys.iter().zip(expected.iter()).map(|(name, &v)| cell(name, v)));
                let cells =
                    names().zip(found.iter().zip(expected.iter())).filter(|(_, (a, b))| a != b);
                let changes = list(cells.map(|(name, (&found, &expected))| {
                    format!(
                        "{name} is {} where {source} {}",
                        value(name, found),
                        value(name, expected)
                    )
                }));
                if place.is_empty() { changes } else { format!("{place}: {changes}") }
            }
            [Some(found), expected] if expected.is_none_or(|expected| found < expected) => {
                format!("it has a row too many ({})", whole(found))
            }
            [_, expected] => {
                format!("it lacks a row ({})", expected.map(whole).unwrap_or_default())
            }
        }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn cell(name: &str, number: i64) -> String {
    format!("{name} {}", value(name, number))
}

fn value(name: &str, number: i64) -> String {
    match (name, number) {
        (_, ABSENT) => "absent".into(),
        ("kernel" | "kernel_id" | "gfxv" | "name", ANOTHER) => "another".into(),
        ("kernel" | "kernel_id", LABELLED_KERNEL) => "the one that code.json has there".into(),
        ("gfxv", _) => FAMILIES[number as usize].into(),
        ("name", _) => format!("SE{number}"),
        _ => number.to_string(),
    }
}

/// The file that holds `table`, and where in it.
pub(super) fn place(table: Table, statistics: &str) -> String {
    match table {
        Table::Wave(name, WavePart::Listing) => format!("{}, entry {name}", Name::Index),
        Table::Wave(name, _) => name.to_string(),
        Table::Series(Series::Occupancy, engine) | Table::Launches(engine) => {
            format!("{}, SE {engine}", Name::Occupancy)
        }
        Table::Series(Series::Events | Series::Dispatches, engine) => {
            format!("{}, events of SE {engine}", Name::Occupancy)
        }
        Table::Series(Series::Perf, engine) => Name::Perf(engine).to_string(),
        Table::Series(Series::Realtime, engine) => format!("{}, SE {engine}", Name::Realtime),
        Table::Series(Series::ShaderData, engine) => format!("shaderdata_{engine}_*.json"),
        Table::Series(Series::OtherSimd, engine) => format!("other_simd_se{engine}_*.json"),
        Table::WaveStates(state, _) => Name::WaveStates(state).to_string(),
        Table::Architecture => Name::Index.to_string(),
        Table::Frequency => Name::Realtime.to_string(),
        Table::Code => Name::Code.to_string(),
        Table::Statistics => statistics.into(),
    }
}
