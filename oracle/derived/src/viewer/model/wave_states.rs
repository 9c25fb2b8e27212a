//! `wstates<state>.json`: how many waves of all shader engines are in one state, over time.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use rocprof_oracle_records::Wave;
use rocprof_oracle_sort::{Sorted, Sorter, Store};

/// Beyond a share of this, the changes of state are sorted on disk.
const MEMORY_BYTES: u64 = 512 << 20;
/// Added to a time, so that negative ones sort first and a bit is left for the direction.
const TIME_BIAS: i64 = 1 << 62;

/// Collects the times at which waves enter and leave each state.
pub(crate) struct StateChanges {
    store: Arc<Store>,
    by_state: BTreeMap<u32, Sorter<1>>,
}

impl StateChanges {
    pub(crate) fn new() -> Self {
        Self { store: Store::new(MEMORY_BYTES), by_state: BTreeMap::new() }
    }

    /// Only waves that have a file count.
    pub(crate) fn add_wave(&mut self, wave: &Wave) {
        let key = |time: i64, enters| [time.wrapping_add(TIME_BIAS).cast_unsigned() << 1 | enters];
        let mut time = wave.begin_time;
        for entry in &wave.timeline {
            let end = time.wrapping_add(entry.duration.into());
            // The viewer has no file for a state without a name.
            if entry.state.name().is_some() {
                let changes = self.by_state.entry(entry.state.0.cast_unsigned());
                let changes = changes.or_insert_with(|| Sorter::new(&self.store));
                changes.push(key(time, 1));
                changes.push(key(end, 0));
            }
            time = end;
        }
    }

    /// Gives `take` each state that a wave was in, with its curve.
    pub(crate) fn finish(
        self,
        mut take: impl FnMut(u32, &Curve) -> io::Result<()>,
    ) -> io::Result<()> {
        for (state, changes) in self.by_state {
            take(state, &Curve(changes.finish()))?;
        }
        self.store.check()
    }
}

/// The number of waves in one state.
pub(crate) struct Curve(Sorted<1>);

impl Curve {
    /// Each time at which a wave enters or leaves the state, with the number of waves after that.
    /// The number may be the same as before.
    pub(crate) fn points(&self) -> impl Iterator<Item = (i64, i64)> {
        let (mut changes, mut waves) = (self.0.cursor().peekable(), 0);
        std::iter::from_fn(move || {
            let time = changes.peek()?[0] >> 1;
            while let Some([key]) = changes.next_if(|[key]| key >> 1 == time) {
                waves += if key & 1 == 1 { 1 } else { -1 };
            }
            Some((time.cast_signed() - TIME_BIAS, waves))
        })
    }
}
