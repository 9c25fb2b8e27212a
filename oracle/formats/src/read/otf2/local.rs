//! The definitions of one location: how its ids and its clock map to the global ones.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::buffer::{self, Cursor, Parsed};
use crate::model::{Faults, Step};

const MAPPING_TABLE: u8 = 5;
const CLOCK_OFFSET: u8 = 6;
const SPARSE: u8 = 1;

/// The kinds of id that events refer to here, by their numbers in OTF2.
#[derive(Clone, Copy)]
pub(super) enum Mapped {
    String = 0,
    Attribute = 1,
    Region = 3,
}

#[derive(Default)]
pub(super) struct Local {
    ids: FxHashMap<(u8, u64), u64>,
    /// The correction at some times, in their order.
    offsets: Vec<(u64, i64)>,
}

impl Local {
    /// The file is optional.
    pub(super) fn read(path: &Path, chunk_bytes: usize, faults: &mut Faults) -> Step<Self> {
        let mut local = Self::default();
        if path.exists() {
            buffer::each_definition(path, chunk_bytes, faults, |kind, body, _, _| {
                local.add(kind, body)
            })?;
        }
        Ok(local)
    }

    fn add(&mut self, record: u8, mut body: Cursor<'_>) -> Parsed<()> {
        if record == CLOCK_OFFSET {
            self.offsets.push((body.fixed(8)?, body.number()?.cast_signed()));
        } else if record == MAPPING_TABLE {
            let (kind, size, mode) = (body.byte()?, body.number()?, body.byte()?);
            for index in 0..size {
                let local = if mode == SPARSE { body.number()? } else { index };
                self.ids.insert((kind, local), body.number()?);
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn id(&self, kind: Mapped, local: u64) -> u64 {
        self.ids.get(&(kind as u8, local)).copied().unwrap_or(local)
    }

    /// Corrects a time along the line between the two nearest offsets.
    #[inline]
    pub(super) fn time(&self, ticks: u64) -> u64 {
        if self.offsets.len() < 2 {
            return ticks;
        }
        let later = self
            .offsets
            .partition_point(|&(time, _)| time < ticks)
            .clamp(1, self.offsets.len() - 1);
        let ((from, first), (to, second)) = (self.offsets[later - 1], self.offsets[later]);
        let slope = second.wrapping_sub(first) as f64 / to.wrapping_sub(from) as f64;
        let drift = (slope * ticks.wrapping_sub(from).cast_signed() as f64).round_ties_even();
        ticks.wrapping_add_signed(first.wrapping_add(drift as i64))
    }
}
