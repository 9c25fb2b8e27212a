//! What a decoder makes of a probe, and how far two such answers are apart.

use rocprof_oracle_records::{Batch, Records, Sink};

use crate::compare::difference::differences;

/// One probe fills a whole batch of occupancy, and its first records say all that matters.
const MAX_OCCUPANCY: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Answer {
    pub(super) records: Records,
}

impl Sink for Answer {
    fn accept(&mut self, batch: Batch<'_>) {
        let kept = self.records.occupancy.len();
        self.records.accept(match batch {
            Batch::Occupancy(all) => Batch::Occupancy(&all[..all.len().min(MAX_OCCUPANCY - kept)]),
            other => other,
        });
    }
}

impl Answer {
    /// How many fields and records differ.
    pub(super) fn distance(&self, other: &Self) -> usize {
        let mut count = 0;
        differences([&self.records, &other.records], &mut |_| count += 1);
        count
    }

    /// Whether this holds the wave of the plain probe, however wrong in detail.
    pub(super) fn has_plain_wave(&self) -> bool {
        matches!(&self.records.waves[..], [wave] if wave.wave_id == 0 && !wave.instructions.is_empty())
    }
}
