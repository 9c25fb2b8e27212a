//! `code.json`: the program, with a line number and totals for each instruction.

use std::path::Path;

use rocprof_oracle_records::Pc;
use rocprof_oracle_traces::code_table::{CodeJson, Row, TOTALS};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use super::statistics::Statistics;
use crate::error::FileError;
use crate::json;

/// The older layout has a hit count and a latency, but no stall and no idle time.
const LEAST_TOTALS: usize = 2;

#[derive(Debug, Default)]
pub(crate) struct Code {
    pub(crate) statistics: Statistics,
    /// The number by which wave files refer to each instruction.
    pub(super) lines: FxHashMap<Pc, i64>,
    /// Whether the file names all four totals in a `header`, as only the current layout does.
    pub(super) is_current: bool,
}

#[derive(Deserialize)]
struct Header {
    #[serde(default)]
    header: Value,
}

impl Code {
    pub(crate) fn read(path: &Path) -> Result<Self, FileError> {
        let Header { header } = json::read(path)?;
        let is_current = header.as_str().is_some_and(|header| header.contains("Stall, Idle"));
        let mut code = Self { is_current, ..Self::default() };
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
        if self.is_current && self.statistics.counters < TOTALS.len() {
            return Err("it has fewer columns than the `header` names".into());
        }
        if !row.is_label() {
            self.lines.insert(row.pc, row.line.ok_or("its line is not an integer")?);
        }
        Ok(())
    }
}
