//! The totals of `code.json` and of the statistics CSV.

use rocprof_oracle_records::{Pc, Wave};
use rustc_hash::FxHashMap;

/// Hit count, latency, stall and idle time of each instruction.
#[derive(Debug, Default)]
pub(crate) struct Totals(FxHashMap<Pc, [i64; 4]>);

impl Totals {
    pub(crate) fn add(&mut self, pc: Pc, counts: &[i64]) {
        for (total, count) in self.0.entry(pc).or_default().iter_mut().zip(counts) {
            *total = total.wrapping_add(*count);
        }
    }

    /// An instruction without a PC counts for nothing, so its time is the next one's idle time.
    pub(crate) fn add_wave(&mut self, wave: &Wave) {
        let mut latest_end = wave.begin_time;
        for record in wave.instructions.iter().filter(|record| record.pc.is_known()) {
            let idle = record.time.saturating_sub(latest_end).max(0);
            self.add(record.pc, &[1, record.duration.into(), record.stall().into(), idle]);
            latest_end = latest_end.max(record.end());
        }
    }

    pub(crate) fn of(&self, pc: Pc) -> [i64; 4] {
        self.0.get(&pc).copied().unwrap_or_default()
    }

    /// In no order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Pc, &[i64; 4])> {
        self.0.iter().map(|(&pc, totals)| (pc, totals))
    }
}
