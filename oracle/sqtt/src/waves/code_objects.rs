//! Where code objects are loaded.

use std::cell::Cell;

use rocprof_oracle_records::Pc;
use rustc_hash::FxHashMap;

use crate::profile::{Switch, Switches};

#[derive(Clone, Copy)]
struct Range {
    start: u64,
    end: u64,
    id: u64,
}

#[derive(Default)]
struct Ranges {
    by_start: Vec<Range>,
    /// Where the last lookup had its hit.
    last_hit: Cell<Option<usize>>,
}

impl Ranges {
    fn insert(&mut self, start: u64, size: u64, id: u64, switches: Switches) {
        let size =
            if switches.has(Switch::CodeObjectSizeOf44Bits) { size % (1 << 44) } else { size };
        let mut new = Range { start, end: start.saturating_add(size), id };
        if switches.has(Switch::CodeObjectsOverlap) {
            let after = self.by_start.partition_point(|range| range.start <= start);
            return self.by_start.insert(self.last_from(start).unwrap_or(after), new);
        }
        let first_stays = switches.has(Switch::FirstCodeObjectStays);
        if first_stays {
            new.end = new.end.max(start.saturating_add(1));
        }
        let overlapped = self.by_start.partition_point(|range| range.end <= start)
            ..self.by_start.partition_point(|range| range.start < new.end);
        if if first_stays { overlapped.is_empty() } else { size > 0 } {
            self.by_start.splice(overlapped, [new]);
        }
    }

    /// The index of the range that holds `address`.
    #[inline]
    fn find(&self, address: u64) -> Option<usize> {
        let holds = |&index: &usize| {
            self.by_start
                .get(index)
                .is_some_and(|range| (range.start..range.end).contains(&address))
        };
        let hit = self.last_hit.get().filter(holds).or_else(|| {
            self.by_start
                .partition_point(|range| range.start <= address)
                .checked_sub(1)
                .filter(holds)
        })?;
        self.last_hit.set(Some(hit));
        Some(hit)
    }

    /// The index of the last range that starts at `start`.
    fn last_from(&self, start: u64) -> Option<usize> {
        let index = self.by_start.partition_point(|range| range.start <= start).checked_sub(1)?;
        (self.by_start[index].start == start).then_some(index)
    }

    fn remove(&mut self, address: u64, switches: Switches) {
        let is_exact = switches.has(Switch::CodeObjectsOverlap);
        if let Some(index) = if is_exact { self.last_from(address) } else { self.find(address) } {
            self.by_start.remove(index);
            self.last_hit.set(None);
        }
    }

    #[inline]
    fn place(&self, address: u64) -> Pc {
        match self.find(address).map(|index| self.by_start[index]) {
            Some(range) => Pc::new(range.id, address - range.start),
            None => Pc::new(0, address),
        }
    }
}

#[derive(Default)]
pub(super) struct CodeObjects {
    switches: Switches,
    addresses_by_id: FxHashMap<u64, u64>,
    loaded: Ranges,
    /// Those that were there before the trace began, so also before their own markers.
    preloaded: Ranges,
}

impl CodeObjects {
    pub(super) fn new(switches: Switches) -> Self {
        Self { switches, ..Self::default() }
    }

    /// Returns whether `id` was not loaded yet; if it was, nothing changes.
    pub(super) fn load(&mut self, id: u64, address: u64, size: u64, preloaded: bool) -> bool {
        if self.addresses_by_id.contains_key(&id) {
            return false;
        }
        self.addresses_by_id.insert(id, address);
        self.loaded.insert(address, size, id, self.switches);
        if preloaded {
            self.preloaded.insert(address, size, id, self.switches);
        }
        true
    }

    /// Returns whether `id` was loaded.
    pub(super) fn unload(&mut self, id: u64) -> bool {
        if self.switches.has(Switch::UnloadIgnored) {
            return false;
        }
        let Some(address) = self.addresses_by_id.remove(&id) else { return false };
        self.loaded.remove(address, self.switches);
        true
    }

    /// The PC of a virtual address, as things are loaded now.
    #[inline]
    pub(super) fn place(&self, address: u64) -> Pc {
        self.loaded.place(address)
    }

    /// How many ranges are kept.
    pub(super) fn len(&self) -> usize {
        self.addresses_by_id
            .len()
            .max(self.loaded.by_start.len())
            .max(self.preloaded.by_start.len())
    }

    pub(super) fn has_preloaded(&self) -> bool {
        !self.preloaded.by_start.is_empty()
    }

    /// The place of a raw address that was seen before its code object's marker.
    pub(super) fn place_late(&self, pc: Pc) -> Pc {
        if pc.code_object == 0 { self.preloaded.place(pc.address) } else { pc }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_load_evicts_what_it_overlaps_and_nothing_else() {
        let mut objects = CodeObjects::new(Switches::of(crate::Profile::V0_1_7));
        for (id, address) in [(1, 100), (2, 200), (3, 300), (4, 400)] {
            objects.load(id, address, 100, false);
        }
        objects.load(5, 250, 150, false);
        let places = [199, 200, 250, 399, 400].map(|address| objects.place(address));
        assert_eq!(
            places,
            [Pc::new(1, 99), Pc::new(0, 200), Pc::new(5, 0), Pc::new(5, 149), Pc::new(4, 0)]
        );
    }
}
