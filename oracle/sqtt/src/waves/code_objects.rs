//! Where code objects are loaded.

use std::collections::BTreeMap;

use rocprof_oracle_records::Pc;
use rustc_hash::FxHashMap;

use crate::Profile;
use crate::profile::Switch;

/// Address ranges that do not overlap: end and id by start.
#[derive(Default)]
struct Ranges(BTreeMap<u64, (u64, u64)>);

impl Ranges {
    /// The start of the last range that overlaps `start..end` or begins where that does.
    fn overlap(&self, start: u64, end: u64) -> Option<u64> {
        let (&other, &(other_end, _)) =
            self.0.range(..end.max(start.saturating_add(1))).next_back()?;
        (other_end > start || other == start).then_some(other)
    }

    fn insert(&mut self, start: u64, size: u64, id: u64, profile: Profile) {
        if profile.has(Switch::FirstCodeObjectStays) {
            let end = start.saturating_add(size & ((1 << 44) - 1));
            if self.overlap(start, end).is_none() {
                self.0.insert(start, (end, id));
            }
        } else if size > 0 {
            let end = start.saturating_add(size);
            while let Some(other) = self.overlap(start, end) {
                self.0.remove(&other);
            }
            self.0.insert(start, (end, id));
        }
    }

    /// The start and id of the range that holds `address`. An empty one holds its start.
    fn find(&self, address: u64) -> Option<(u64, u64)> {
        self.overlap(address, address).map(|start| (start, self.0[&start].1))
    }

    fn place(&self, address: u64) -> Pc {
        self.find(address).map_or(Pc::new(0, address), |(start, id)| Pc::new(id, address - start))
    }
}

#[derive(Default)]
pub(super) struct CodeObjects {
    profile: Profile,
    addresses_by_id: FxHashMap<u64, u64>,
    loaded: Ranges,
    /// Those that were there before the trace began, so also before their own markers.
    preloaded: Ranges,
}

impl CodeObjects {
    pub(super) fn new(profile: Profile) -> Self {
        Self { profile, ..Self::default() }
    }

    /// Returns whether `id` was not loaded yet; if it was, nothing changes.
    pub(super) fn load(&mut self, id: u64, address: u64, size: u64, preloaded: bool) -> bool {
        if self.addresses_by_id.contains_key(&id) {
            return false;
        }
        self.addresses_by_id.insert(id, address);
        self.loaded.insert(address, size, id, self.profile);
        if preloaded {
            self.preloaded.insert(address, size, id, self.profile);
        }
        true
    }

    /// Returns whether `id` was loaded.
    pub(super) fn unload(&mut self, id: u64) -> bool {
        let Some(address) = self.addresses_by_id.remove(&id) else { return false };
        if let Some((start, _)) = self.loaded.find(address) {
            self.loaded.0.remove(&start);
        }
        true
    }

    /// The PC of a virtual address, as things are loaded now.
    pub(super) fn place(&self, address: u64) -> Pc {
        self.loaded.place(address)
    }

    pub(super) fn has_preloaded(&self) -> bool {
        !self.preloaded.0.is_empty()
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
        let mut objects = CodeObjects::new(Profile::V0_1_7);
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
