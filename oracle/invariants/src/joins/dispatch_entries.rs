//! What is kept of kernels, counter records and PC samples, sorted by dispatch id.

use std::sync::Arc;

use rocprof_oracle_formats::{Event, Extent};
use rocprof_oracle_sort::{Sorted, Sorter, Store, varint};
use rustc_hash::FxHashMap;

use crate::agents;
use crate::records::CounterSet;

/// The samples of so many dispatches are summed up before they are sorted.
const MAX_SAMPLED_DISPATCHES: usize = 1 << 10;

const KERNEL: u64 = 0;
const COUNTERS: u64 = 1;
const SAMPLES: u64 = 2;

/// The names of [`Launch::fields`].
const FIELDS: [&str; 7] =
    ["correlation id", "thread", "agent", "kernel id", "queue", "grid size", "workgroup size"];

/// What a kernel and its counter record both say.
#[derive(Clone, Copy, Debug)]
pub(super) struct Launch {
    fields: [Option<u64>; FIELDS.len()],
    /// 0 where the record has none.
    pub(super) times: [u64; 2],
}

impl Launch {
    fn of(event: &Event) -> Self {
        // CSV multiplies the sizes of a counter record in 32 bits.
        let size = |extent: Option<Extent>| extent.map(|it| u64::from(it.product() as u32));
        Self {
            fields: [
                event.correlation,
                event.thread,
                agents::number(event.agent),
                event.kernel_id,
                event.queue,
                size(event.grid),
                size(event.workgroup),
            ],
            times: [event.start, event.end].map(|time| time.unwrap_or(0)),
        }
    }

    /// The first field that both have with different values: its name, and the two values.
    pub(super) fn difference(&self, other: &Self) -> Option<(&'static str, u64, u64)> {
        let pairs = FIELDS.into_iter().zip(self.fields.into_iter().zip(other.fields));
        let mut pairs = pairs.filter_map(|(name, (own, other))| Some((name, own?, other?)));
        // An id of 0 has a rule of its own.
        pairs.find(|(_, own, other)| own != other && *own != 0 && *other != 0)
    }

    pub(super) fn correlation(&self) -> Option<u64> {
        self.fields[0]
    }

    pub(super) fn thread(&self) -> Option<u64> {
        self.fields[1]
    }

    pub(super) fn agent(&self) -> Option<u64> {
        self.fields[2]
    }

    pub(super) fn workgroup_size(&self) -> Option<u64> {
        self.fields[6]
    }

    fn pack(&self, out: &mut Vec<u8>) {
        put_all(out, self.fields.map(|field| field.map_or(0, |it| it.wrapping_add(1))));
        put_all(out, self.times);
    }

    fn unpack(bytes: &mut &[u8]) -> Self {
        Self { fields: take_all(bytes).map(|field| field.checked_sub(1)), times: take_all(bytes) }
    }
}

/// The samples of one dispatch that have one correlation id.
#[derive(Clone, Copy, Debug)]
pub(super) struct Samples {
    pub(super) count: u64,
    /// The earliest and the latest.
    pub(super) times: [u64; 2],
    /// The highest workgroup along each axis, and the highest wave in a workgroup.
    pub(super) highest: [u64; 4],
}

/// One entry. Those of a dispatch come in this order.
pub(super) enum Entry {
    /// With the workgroups along each axis, or zeros.
    Kernel(Launch, [u64; 3]),
    /// With its replay pass.
    Counters(Launch, CounterSet, Option<u64>),
    /// With their correlation id, or 0.
    Samples(Samples, u64),
}

impl Entry {
    pub(super) fn unpack([_, _, tag, number]: [u64; 4], mut bytes: &[u8]) -> Self {
        let bytes = &mut bytes;
        match tag {
            KERNEL => Self::Kernel(Launch::unpack(bytes), take_all(bytes)),
            COUNTERS => {
                Self::Counters(Launch::unpack(bytes), varint::take(bytes), number.checked_sub(1))
            }
            _ => {
                let (count, times, highest) =
                    (varint::take(bytes), take_all(bytes), take_all(bytes));
                Self::Samples(Samples { count, times, highest }, number)
            }
        }
    }
}

fn put_all<const N: usize>(out: &mut Vec<u8>, numbers: [u64; N]) {
    numbers.into_iter().for_each(|number| varint::put(out, number));
}

fn take_all<const N: usize>(bytes: &mut &[u8]) -> [u64; N] {
    std::array::from_fn(|_| varint::take(bytes))
}

/// Keys are the process, the dispatch id, the sort of entry, and a pass plus 1 or a correlation id.
pub(super) struct Entries {
    sorter: Sorter<4>,
    /// The counter record that further rows of CSV may add to.
    open: Option<([u64; 4], Launch, CounterSet)>,
    samples: FxHashMap<[u64; 4], Samples>,
}

impl Entries {
    pub(super) fn new(store: &Arc<Store>) -> Self {
        Self { sorter: Sorter::new(store), open: None, samples: FxHashMap::default() }
    }

    pub(super) fn add_kernel(&mut self, event: &Event, process: u64) {
        let Some(id @ 1..) = event.dispatch_id else { return };
        let groups = match (event.grid, event.workgroup) {
            (Some(Extent::Axes(grid)), Some(Extent::Axes(group))) => {
                [0, 1, 2].map(|axis| grid[axis].div_ceil(group[axis].max(1)))
            }
            _ => [0; 3],
        };
        self.sorter.push_with([process, id, KERNEL, 0], |out| {
            Launch::of(event).pack(out);
            put_all(out, groups);
        });
    }

    /// Returns whether `event` begins a record.
    pub(super) fn add_counters(&mut self, event: &Event, process: u64, set: CounterSet) -> bool {
        let Some(id @ 1..) = event.dispatch_id else { return true };
        let pass = event.number("replay_pass").map_or(0, |pass| pass.saturating_add(1));
        let (key, launch) = ([process, id, COUNTERS, pass], Launch::of(event));
        // A row has a sum, which has no id.
        let is_row = event.counters.iter().all(|counter| counter.id.is_none());
        if let Some((open, first, counters)) = &mut self.open
            && is_row
            && (*open, first.fields) == (key, launch.fields)
        {
            *counters |= set;
            return false;
        }
        self.close_counters();
        self.open = Some((key, launch, set));
        true
    }

    fn close_counters(&mut self) {
        if let Some((key, launch, set)) = self.open.take() {
            self.sorter.push_with(key, |out| {
                launch.pack(out);
                varint::put(out, set);
            });
        }
    }

    pub(super) fn add_sample(&mut self, event: &Event, process: u64) {
        let (Some(id @ 1..), Some(sample)) = (event.dispatch_id, &event.pc_sample) else { return };
        if self.samples.len() >= MAX_SAMPLED_DISPATCHES {
            self.close_samples();
        }
        let (time, [x, y, z]) = (event.start.unwrap_or(0), sample.workgroup.unwrap_or_default());
        let place = [x, y, z, sample.wave_in_group.unwrap_or(0)];
        let key = [process, id, SAMPLES, event.correlation.unwrap_or(0)];
        let none = Samples { count: 0, times: [time; 2], highest: place };
        let Samples { count, times, highest } = self.samples.entry(key).or_insert(none);
        *count += 1;
        *times = [times[0].min(time), times[1].max(time)];
        *highest = std::array::from_fn(|index| highest[index].max(place[index]));
    }

    fn close_samples(&mut self) {
        for (key, Samples { count, times, highest }) in self.samples.drain() {
            self.sorter.push_with(key, |out| {
                varint::put(out, count);
                put_all(out, times);
                put_all(out, highest);
            });
        }
    }

    pub(super) fn finish(mut self) -> Sorted<4> {
        self.close_counters();
        self.close_samples();
        self.sorter.finish()
    }
}
