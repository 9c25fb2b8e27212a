//! `code.json`: the program, with a line number and totals for each instruction.

use std::path::Path;

use rocprof_oracle_records::Pc;
use rocprof_oracle_traces::code_table::{CodeJson, Row};
use rustc_hash::FxHashMap;

use super::statistics::Statistics;
use crate::error::FileError;
use crate::json;

/// The older layout has a hit count and a latency, but no stall and no idle time.
const LEAST_TOTALS: usize = 2;

#[derive(Debug, Default)]
pub(super) struct Code {
    pub(super) statistics: Statistics,
    /// The number by which wave files refer to each instruction.
    pub(super) lines: FxHashMap<Pc, i64>,
    /// Kernel names and where they start.
    pub(super) labels: Vec<(String, Pc)>,
}

impl Code {
    pub(super) fn read(path: &Path) -> Result<Self, FileError> {
        let mut code = Self::default();
        for (index, row) in json::read::<CodeJson>(path)?.into_rows().enumerate() {
            code.add(&row).map_err(|cause| {
                FileError::new(path, format!("row {index} of `code` is malformed: {cause}"))
            })?;
        }
        Ok(code)
    }

    fn add(&mut self, row: &Row) -> Result<(), String> {
        self.statistics.add(row)?;
        if self.statistics.counters < LEAST_TOTALS {
            return Err("it ends before its latency".into());
        }
        if row.is_label() {
            self.labels.push((row.text.trim_start_matches([';', ' ']).to_owned(), row.pc));
        } else {
            self.lines.insert(row.pc, row.line.ok_or("its line is not an integer")?);
        }
        Ok(())
    }
}
