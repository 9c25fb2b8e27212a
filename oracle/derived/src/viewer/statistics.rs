//! Totals for each instruction, and the CSV files that hold them.

use std::path::{Path, PathBuf};

use rocprof_oracle_files::file_name;
use rocprof_oracle_records::{Pc, Wave};
use rocprof_oracle_traces::code_table::{CsvHeader, Row, TOTALS, Texts};

use super::table::{Rows, Table};
use crate::error::FileError;

/// Hit count, latency, stall and idle time of each instruction.
#[derive(Debug, Default)]
pub(super) struct Totals(rustc_hash::FxHashMap<Pc, [i64; 4]>);

impl Totals {
    fn add(&mut self, pc: Pc, counts: &[i64]) {
        for (total, count) in self.0.entry(pc).or_default().iter_mut().zip(counts) {
            *total = total.wrapping_add(*count);
        }
    }

    pub(super) fn add_wave(&mut self, wave: &Wave) {
        let mut latest_end = wave.begin_time;
        for record in wave.instructions.iter().filter(|record| record.pc.is_known()) {
            let idle = record.time.saturating_sub(latest_end).max(0);
            self.add(record.pc, &[1, record.duration.into(), record.stall().into(), idle]);
            latest_end = latest_end.max(record.end());
        }
    }

    /// A row for each instruction that ran, with the first `counters` of its totals.
    pub(super) fn write(&self, table: Table, counters: usize, rows: &mut Rows<'_>) {
        for (pc, totals) in self.0.iter().filter(|(_, t)| t[..counters].iter().any(|&n| n != 0)) {
            let place = [pc.code_object.cast_signed(), pc.address.cast_signed()];
            rows(table, &[&place, &totals[..counters]].concat());
        }
    }
}

/// What one file of totals says, or several added up.
#[derive(Debug)]
pub(super) struct Statistics {
    pub(super) totals: Totals,
    /// How many of the four totals the files hold.
    pub(super) counters: usize,
    pub(super) texts: Texts,
}

impl Default for Statistics {
    fn default() -> Self {
        Self { totals: Totals::default(), counters: TOTALS.len(), texts: Texts::default() }
    }
}

impl Statistics {
    pub(super) fn from_csv(paths: &[PathBuf]) -> Result<Self, FileError> {
        let mut statistics = Self::default();
        for path in paths {
            statistics.add_csv(path).map_err(|cause| FileError::new(path, cause))?;
        }
        Ok(statistics)
    }

    /// Takes in one row. The totals of a label count for nothing.
    pub(super) fn add(&mut self, row: &Row) -> Result<(), String> {
        let totals = row.totals.as_ref()?;
        self.counters = self.counters.min(totals.len());
        if !row.is_label() {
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
