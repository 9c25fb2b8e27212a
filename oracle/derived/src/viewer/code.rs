//! `code.json`: the program, with a line number and totals for each instruction.

use std::path::Path;

use rocprof_oracle_records::Pc;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use super::statistics::Statistics;
use crate::error::FileError;
use crate::json;

/// Text, a type, the line number, the source, the code object and the address.
const LEADING_COLUMNS: usize = 6;

#[derive(Debug, Default)]
pub(super) struct Code {
    pub(super) statistics: Statistics,
    /// The number by which wave files refer to each instruction.
    pub(super) lines: FxHashMap<Pc, i64>,
    /// Kernel names and where they start.
    pub(super) labels: Vec<(String, Pc)>,
}

#[derive(Deserialize)]
struct File {
    /// `null` when no instruction had a PC.
    #[serde(deserialize_with = "Option::deserialize")]
    code: Option<Vec<Vec<Value>>>,
}

impl Code {
    pub(super) fn read(path: &Path) -> Result<Self, FileError> {
        let mut code = Self::default();
        for (index, row) in json::read::<File>(path)?.code.iter().flatten().enumerate() {
            let malformed = || FileError::new(path, format!("row {index} of `code` is malformed"));
            code.add(row).ok_or_else(malformed)?;
        }
        Ok(code)
    }

    fn add(&mut self, row: &[Value]) -> Option<()> {
        let (leading, counters) = row.split_first_chunk::<LEADING_COLUMNS>()?;
        let [text, _, line, _, code_object, address] = leading;
        let (text, pc) = (text.as_str()?, Pc::new(code_object.as_u64()?, address.as_u64()?));
        let mut counts = [0; 4];
        for (count, value) in counts.iter_mut().zip(counters) {
            *count = value.as_i64()?;
        }
        // The older layout has no stall and no idle time.
        let held = counters.get(1).map(|_| counters.len())?;
        self.statistics.counters = self.statistics.counters.min(held);
        if self.statistics.add(pc, text, counts) {
            self.lines.insert(pc, line.as_i64()?);
        } else {
            self.labels.push((text.trim_start_matches([';', ' ']).to_owned(), pc));
        }
        Some(())
    }
}
