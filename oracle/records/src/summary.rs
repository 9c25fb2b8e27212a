//! Totals of a decode.

use serde::{Deserialize, Serialize};

use crate::{Batch, Sink};

/// A sink that only counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// Wave records.
    pub waves: u64,
    /// Occupancy records.
    pub occupancy: u64,
    /// Instructions of all waves.
    pub instructions: u64,
    /// Instructions that have a PC.
    pub stitched: u64,
    /// The sum of the instructions' stalls.
    pub stall: u64,
    /// The sum of the instructions' durations.
    pub duration: i64,
}

impl std::iter::Sum for Summary {
    fn sum<I: Iterator<Item = Self>>(summaries: I) -> Self {
        summaries.fold(Self::default(), |total, more| Self {
            waves: total.waves + more.waves,
            occupancy: total.occupancy + more.occupancy,
            instructions: total.instructions + more.instructions,
            stitched: total.stitched + more.stitched,
            stall: total.stall + more.stall,
            duration: total.duration.wrapping_add(more.duration),
        })
    }
}

impl Sink for Summary {
    fn accept(&mut self, batch: Batch<'_>) {
        match batch {
            Batch::Occupancy(records) => self.occupancy += records.len() as u64,
            Batch::Wave(wave) => {
                let (mut stitched, mut stall, mut duration) = (0, 0, 0);
                for instruction in &wave.instructions {
                    stitched += u64::from(instruction.pc.is_known());
                    stall += u64::from(instruction.stall());
                    duration += i64::from(instruction.duration);
                }
                self.waves += 1;
                self.instructions += wave.instructions.len() as u64;
                self.stitched += stitched;
                self.stall += stall;
                self.duration = self.duration.wrapping_add(duration);
            }
            _ => {}
        }
    }
}
