//! Totals for each instruction, and the CSV files that hold them.

use std::path::{Path, PathBuf};

use rocprof_oracle_files::file_name;
use rocprof_oracle_records::Pc;
use rocprof_oracle_traces::code_table::{CsvHeader, Row, TOTALS, Texts};

use super::model::totals::Totals;
use super::table::{Rows, Table};
use crate::error::FileError;

/// A row for each instruction that ran, with the first `counters` of its totals.
pub(super) fn write_totals(totals: &Totals, table: Table, counters: usize, rows: &mut Rows<'_>) {
    for (pc, totals) in totals.iter().filter(|(_, t)| t[..counters].iter().any(|&n| n != 0)) {
        let place = [pc.code_object.cast_signed(), pc.address.cast_signed()];
        rows(table, &[&place, &totals[..counters]].concat());
    }
}

/// What one file of totals says, or several added up.
#[derive(Debug)]
pub(crate) struct Statistics {
    pub(super) totals: Totals,
    /// How many of the four totals the files hold.
    pub(super) counters: usize,
    pub(super) texts: Texts,
    /// Names of functions and where they start.
    pub(crate) labels: Vec<(String, Pc)>,
    /// How many rows there are, with labels.
    pub(super) rows: usize,
}

impl Default for Statistics {
    fn default() -> Self {
        let (totals, texts, labels) = Default::default();
        Self { totals, counters: TOTALS.len(), texts, labels, rows: 0 }
    }
}

impl Statistics {
    pub(crate) fn from_csv(paths: &[PathBuf]) -> Result<Self, FileError> {
        let mut statistics = Self::default();
        for path in paths {
            statistics.add_csv(path).map_err(|cause| FileError::new(path, cause))?;
        }
        Ok(statistics)
    }

    /// Adds one row. The totals of a label count for nothing.
    pub(super) fn add(&mut self, row: &Row) -> Result<(), String> {
        let totals = row.totals.as_ref()?;
        self.counters = self.counters.min(totals.len());
        self.rows += 1;
        if row.is_label() {
            self.labels.push((row.text.trim().trim_start_matches([';', ' ']).to_owned(), row.pc));
        } else {
            self.totals.add(row.pc, totals);
        }
        self.texts.add(row);
        Ok(())
    }

    fn add_csv(&mut self, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
        let mut file = rocprof_oracle_files::open(path)?;
        let header = CsvHeader::find(&mut file)?.ok_or("it has no CodeObj and Vaddr columns")?;
        if header.totals() == 0 {
            return Err(format!("it has no {} column", TOTALS[0]).into());
        }
        self.counters = self.counters.min(header.totals());
        Ok(header.read_rows(file, |row| self.add(&row))?)
    }
}

/// Whether `path` is a CSV of totals for each instruction. One that rocprofv3 named so counts even
/// when it is damaged.
pub(crate) fn is_statistics(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    name.trim_end_matches(".gz").ends_with(".csv")
        && (name.starts_with("stats_ui_output") || CsvHeader::of(path).is_some())
}
