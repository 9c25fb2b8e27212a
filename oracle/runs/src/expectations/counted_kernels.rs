//! The kernels that counter records name, for a run that did not trace kernels.

use rocprof_oracle_formats::{Event, Name};
use rustc_hash::FxHashMap;

use crate::evidence::{OVERFLOW_NAME, Owner};

/// The memory for distinct names. Dispatches of further kernels are counted under one name.
const MAX_NAME_BYTES: usize = 4 << 20;
const BYTES_PER_ENTRY: usize = 64;

/// Counts each dispatch once, although CSV has a row for each of its counters, and a replayed
/// kernel a record for each pass.
#[derive(Debug, Default)]
pub(crate) struct CountedKernels {
    /// One bit for each dispatch id, 64 to an entry.
    seen: FxHashMap<(Owner, u64), u64>,
    counts: FxHashMap<(Owner, Name), u64>,
    name_bytes: usize,
}

impl CountedKernels {
    /// Takes in a counter record of `owner`.
    pub(crate) fn add(&mut self, owner: Owner, event: &Event) {
        let (Some(id), Some(name)) = (event.dispatch_id, super::records::shown_name(event)) else {
            return;
        };
        let (word, bit) = (self.seen.entry((owner, id / 64)).or_default(), 1 << (id % 64));
        if *word & bit != 0 {
            return;
        }
        *word |= bit;
        let mut key = (owner, name.clone());
        if !self.counts.contains_key(&key) {
            self.name_bytes += BYTES_PER_ENTRY + name.len();
            if self.name_bytes > MAX_NAME_BYTES {
                key.1 = OVERFLOW_NAME.into();
            }
        }
        *self.counts.entry(key).or_default() += 1;
    }

    /// The number of dispatches of each process and kernel.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Owner, &Name, u64)> {
        self.counts.iter().map(|((owner, name), count)| (*owner, name, *count))
    }
}
