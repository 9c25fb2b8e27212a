//! Where code objects are loaded.

use std::collections::BTreeMap;

use rocprof_oracle_records::Pc;
use rustc_hash::FxHashMap;

/// Address ranges that do not overlap: end and id by start.
#[derive(Default)]
struct Ranges(BTreeMap<u64, (u64, u64)>);

impl Ranges {
    /// Adds a range in place of all that it overlaps.
    fn insert(&mut self, start: u64, size: u64, id: u64) {
        let end = start.saturating_add(size);
        if size == 0 {
            return;
        }
        while let Some((&other, _)) = self.0.range(..end).next_back().filter(|(_, r)| r.0 > start) {
            self.0.remove(&other);
        }
        self.0.insert(start, (end, id));
    }

    /// The start and id of the range that holds `address`.
    fn find(&self, address: u64) -> Option<(u64, u64)> {
        let (&start, &(end, id)) = self.0.range(..=address).next_back()?;
        (address < end).then_some((start, id))
    }

    fn place(&self, address: u64) -> Pc {
        self.find(address).map_or(Pc::new(0, address), |(start, id)| Pc::new(id, address - start))
    }
}

#[derive(Default)]
pub(super) struct CodeObjects {
    addresses_by_id: FxHashMap<u64, u64>,
    loaded: Ranges,
    /// Those that were there before the trace began, so also before their own markers.
    preloaded: Ranges,
}

impl CodeObjects {
    /// Returns whether `id` was not loaded yet; if it was, nothing changes.
    pub(super) fn load(&mut self, id: u64, address: u64, size: u64, preloaded: bool) -> bool {
        if self.addresses_by_id.contains_key(&id) {
            return false;
        }
        self.addresses_by_id.insert(id, address);
        self.loaded.insert(address, size, id);
        if preloaded {
            self.preloaded.insert(address, size, id);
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

    /// Gives raw addresses that were seen before their code object's marker their place.
    pub(super) fn place_late<'a>(&self, pcs: impl Iterator<Item = &'a mut Pc>) {
        if !self.preloaded.0.is_empty() {
            pcs.filter(|pc| pc.code_object == 0)
                .for_each(|pc| *pc = self.preloaded.place(pc.address));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_load_evicts_what_it_overlaps_and_nothing_else() {
        let mut objects = CodeObjects::default();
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
