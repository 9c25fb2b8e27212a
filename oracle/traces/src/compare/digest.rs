//! A few kilobytes that change when any record of a decode does, whatever their order.

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_native::worker::batch_bytes;
use rocprof_oracle_records::{Batch, Records, Sink, Status};
use serde::{Deserialize, Serialize};

use super::Compared;
use super::record::{Frequency, GfxIp, Record};

/// Beyond this, windows are merged in pairs.
const MAX_WINDOWS: usize = 4096;

/// Sums of the records' hashes, one for each window of time, which show where two decodes differ.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Digest {
    /// A window is `1 << shift` cycles long.
    shift: u32,
    windows: BTreeMap<i64, Sum>,
    /// The records that have no time.
    timeless: u64,
    pub(crate) totals: Compared,
    pub(crate) status: Option<Status>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Sum {
    hash: u64,
    bytes: u64,
}

impl Sum {
    fn add(&mut self, other: Self) {
        self.hash = self.hash.wrapping_add(other.hash);
        self.bytes += other.bytes;
    }
}

impl Digest {
    fn add<R: Record>(&mut self, mut records: &[R], bytes_each: u64) {
        while let Some(first) = records.first() {
            let window = first.key().time >> self.shift;
            let length =
                records.iter().take_while(|it| it.key().time >> self.shift == window).count();
            let (run, rest) = records.split_at(length);
            let hash = run.iter().map(R::fingerprint).fold(0, u64::wrapping_add);
            self.windows
                .entry(window)
                .or_default()
                .add(Sum { hash, bytes: bytes_each * length as u64 });
            while self.windows.len() > MAX_WINDOWS {
                self.widen_to(self.shift + 1);
            }
            records = rest;
        }
    }

    fn add_fixed<R: Record>(&mut self, records: &[R]) {
        self.add(records, size_of::<R>() as u64);
    }

    fn add_timeless(&mut self, record: impl Record) {
        self.timeless = self.timeless.wrapping_add(record.fingerprint());
    }

    fn widen_to(&mut self, shift: u32) {
        for (window, sum) in std::mem::take(&mut self.windows) {
            self.windows.entry(window >> (shift - self.shift)).or_default().add(sum);
        }
        self.shift = shift;
    }

    /// Nothing if the two stand for the same records. Otherwise the earliest windows that differ,
    /// as many as take `budget` bytes on each side, and at least one.
    pub(crate) fn select(mut self, mut other: Self, budget: u64) -> Option<Selection> {
        let shift = self.shift.max(other.shift);
        self.widen_to(shift);
        other.widen_to(shift);
        if self.windows == other.windows && self.timeless == other.timeless {
            return None;
        }
        let all: BTreeSet<i64> = self.windows.keys().chain(other.windows.keys()).copied().collect();
        let mut selection = Selection { shift, windows: BTreeSet::new(), complete: true };
        let mut bytes = 0;
        for window in all {
            let [mine, theirs] =
                [&self, &other].map(|it| it.windows.get(&window).copied().unwrap_or_default());
            if mine != theirs {
                bytes += mine.bytes.max(theirs.bytes);
                if bytes > budget && !selection.windows.is_empty() {
                    selection.complete = false;
                    break;
                }
                selection.windows.insert(window);
            }
        }
        Some(selection)
    }
}

impl Sink for Digest {
    fn accept(&mut self, batch: Batch<'_>) {
        self.totals.accept(batch);
        match batch {
            Batch::Wave(wave) => self.add(std::slice::from_ref(wave), batch_bytes(batch)),
            Batch::Occupancy(records) => self.add_fixed(records),
            Batch::PerfEvents(records) => self.add_fixed(records),
            Batch::Events(records) => self.add_fixed(records),
            Batch::ShaderData(records) => self.add_fixed(records),
            Batch::Realtime(records) => self.add_fixed(records),
            Batch::OtherSimd(records) => self.add_fixed(records),
            Batch::Dispatches(records) => self.add_fixed(records),
            Batch::GfxIp(major) => self.add_timeless(GfxIp(major)),
            Batch::RealtimeFrequency(hertz) => self.add_timeless(Frequency(hertz)),
            Batch::Info(info) => self.add_timeless(info),
            Batch::Unknown(unknown) => self.add_timeless(unknown),
            Batch::Status(status) => {
                self.status = Some(status);
                self.add_timeless(status);
            }
            _ => {}
        }
    }
}

/// The windows of time whose records are to be compared one by one.
#[derive(Debug)]
pub(crate) struct Selection {
    shift: u32,
    windows: BTreeSet<i64>,
    /// Whether these are all that differ.
    pub(crate) complete: bool,
}

impl Selection {
    /// Adds to `kept` the records of `batch` that are in a window or have no time, and returns how
    /// many bytes they take.
    pub(crate) fn keep(&self, batch: Batch<'_>, kept: &mut Records) -> u64 {
        match batch {
            Batch::Wave(wave) if !self.holds(wave) => 0,
            Batch::Occupancy(records) => self.extend(&mut kept.occupancy, records),
            Batch::PerfEvents(records) => self.extend(&mut kept.perf_events, records),
            Batch::Events(records) => self.extend(&mut kept.events, records),
            Batch::ShaderData(records) => self.extend(&mut kept.shaderdata, records),
            Batch::Realtime(records) => self.extend(&mut kept.realtime, records),
            Batch::OtherSimd(records) => self.extend(&mut kept.other_simd, records),
            Batch::Dispatches(records) => self.extend(&mut kept.dispatches, records),
            _ => {
                kept.accept(batch);
                batch_bytes(batch)
            }
        }
    }

    fn holds(&self, record: &impl Record) -> bool {
        self.windows.contains(&(record.key().time >> self.shift))
    }

    fn extend<R: Record + Copy>(&self, kept: &mut Vec<R>, records: &[R]) -> u64 {
        let before = kept.len();
        kept.extend(records.iter().filter(|&record| self.holds(record)));
        size_of_val(&kept[before..]) as u64
    }
}
