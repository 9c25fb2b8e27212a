//! Lays records out so that each row of a viewer is in time order and nests.
//!
//! Perfetto and OTF2 pair a begin with an end through a stack, so two records that cross cannot
//! share a row. Instead of moving their times, the later one goes to a further lane of its track.

use std::hash::Hash;
use std::io;

use rustc_hash::FxHashMap;

use super::FileSet;
use super::sorter::Sorter;

/// How many records of one track may cross each other at one moment.
const MAX_LANES: usize = 1 << 14;

/// Where and when a record is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slice {
    pub(super) track: u32,
    pub(super) lane: u32,
    pub(super) start: u64,
    pub(super) end: u64,
}

impl Slice {
    /// Its track and lane, as one number.
    pub(super) fn row(self) -> u64 {
        u64::from(self.track) << 32 | u64::from(self.lane)
    }

    /// Of two slices that start together, the longer encloses the other and so comes first.
    fn key(self) -> [u64; 3] {
        [self.row(), self.start, !self.end]
    }

    fn from_key([row, start, end]: [u64; 3]) -> Self {
        Self { track: (row >> 32) as u32, lane: row as u32, start, end: !end }
    }
}

/// Numbers the distinct values of `T` in the order in which they occur.
pub(super) struct Tracks<T> {
    values: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Tracks<T> {
    fn default() -> Self {
        Self { values: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Tracks<T> {
    pub(super) fn number(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() as u32 - 1
        })
    }

    pub(super) fn get(&self, number: u32) -> &T {
        &self.values[number as usize]
    }
}

pub(super) struct Timeline {
    slices: Sorter,
    /// Those that did not fit on the first lane of their track.
    crossing: Sorter,
}

impl Timeline {
    pub(super) fn new(files: &FileSet) -> Self {
        Self { slices: files.sorter(), crossing: files.sorter() }
    }

    pub(super) fn push(&mut self, track: u32, start: u64, end: u64, data: &[u8]) -> io::Result<()> {
        self.slices.push(Slice { track, lane: 0, start, end }.key(), data)
    }

    /// Visits the slices one lane at a time, each lane in the order in which its slices open.
    pub(super) fn drain(
        self,
        mut visit: impl FnMut(Slice, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let (mut crossing, mut lanes) = (self.crossing, Lanes::default());
        self.slices.drain(|key, data| match lanes.place(Slice::from_key(key))? {
            slice @ Slice { lane: 0, .. } => visit(slice, data),
            slice => crossing.push(slice.key(), data),
        })?;
        crossing.drain(|key, data| visit(Slice::from_key(key), data))
    }
}

/// The ends of the slices that are open on each lane of one track, outermost first.
#[derive(Default)]
struct Lanes {
    track: u32,
    open: Vec<Vec<u64>>,
}

impl Lanes {
    fn place(&mut self, slice: Slice) -> io::Result<Slice> {
        if slice.track != self.track {
            *self = Self { track: slice.track, open: Vec::new() };
        }
        for lane in 0..MAX_LANES {
            if lane == self.open.len() {
                self.open.push(Vec::new());
            }
            let ends = &mut self.open[lane];
            while ends.pop_if(|end| *end <= slice.start).is_some() {}
            if ends.last().is_none_or(|end| slice.end <= *end) {
                ends.push(slice.end);
                return Ok(Slice { lane: lane as u32, ..slice });
            }
        }
        Err(io::Error::other(format!(
            "more than {MAX_LANES} records of one track overlap at {} ns",
            slice.start
        )))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
           #![proptest_config(rocprof_oracle_testkit::seeded(200))]

           #[test]
           fn times_are_kept_and_no_two_slices_of_a_lane_cross(
               records in prop::collection::vec((0..2u32, 0..20u64, 0..10u64), 0..30),
           ) {
               let (folder, prefix) = (std::env::temp_dir(), String::new());
    let mut timeline = Timeline::new(&FileSet { folder, prefix, buffer_bytes: 1 << 20 });
               for (index, (track, start, length)) in records.iter().enumerate() {
                   timeline.push(*track, *start, start + length, &[index as u8])?;
               }
               let mut placed: Vec<Slice> = Vec::new();
               timeline.drain(|slice, index| {
                   let record = (slice.track, slice.start, slice.end - slice.start);
                   assert_eq!(record, records[usize::from(index[0])]);
                   placed.push(slice);
                   Ok(())
               })?;
               prop_assert_eq!(placed.len(), records.len());
               for (index, later) in placed.iter().enumerate() {
                   let lane = |slice: &&Slice| (slice.track, slice.lane) == (later.track, later.lane);
                   for earlier in placed[..index].iter().filter(lane) {
                       prop_assert!(earlier.start <= later.start);
                       prop_assert!(earlier.end <= later.start || later.end <= earlier.end);
                   }
               }
           }
       }
}
