//! The external sort as writers use it: it spills beside the output, and fails at once.

use std::io;
use std::path::Path;
use std::sync::Arc;

use rocprof_oracle_sort::Store;

/// What entries are ordered by.
pub(super) type Key = [u64; 3];

pub(super) struct Sorter {
    store: Arc<Store>,
    entries: rocprof_oracle_sort::Sorter<3>,
}

impl Sorter {
    /// A sorter that spills to a nameless file in `folder` what does not fit in `bytes`.
    pub(super) fn new(folder: &Path, bytes: usize) -> Self {
        let store = Store::for_one_sorter(folder, bytes);
        Self { entries: rocprof_oracle_sort::Sorter::new(&store), store }
    }

    pub(super) fn push(&mut self, key: Key, payload: &[u8]) -> io::Result<()> {
        self.entries.push_with(key, |bytes| bytes.extend_from_slice(payload));
        self.store.check()
    }

    /// Visits the entries by key, and those of one key in the order in which they came.
    pub(super) fn drain(
        self,
        mut visit: impl FnMut(Key, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let sorted = self.entries.finish();
        let mut cursor = sorted.cursor();
        while let Some(&key) = cursor.key() {
            visit(key, cursor.payload())?;
            cursor.next();
        }
        self.store.check()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(rocprof_oracle_testkit::seeded(64))]

        #[test]
        fn it_equals_a_stable_sort_however_often_it_spills(
            mut entries in prop::collection::vec(([0..3u64, 0..3, 0..3], any::<Vec<u8>>()), 0..80),
            memory_bytes in 0..8000usize,
        ) {
            let mut sorter = Sorter::new(&std::env::temp_dir(), memory_bytes);
            for (key, payload) in &entries {
                sorter.push(*key, payload)?;
            }
            let mut sorted = Vec::new();
            sorter.drain(|key, payload| {
                sorted.push((key, payload.to_vec()));
                Ok(())
            })?;
            entries.sort_by_key(|(key, _)| *key);
            prop_assert_eq!(sorted, entries);
        }
    }
}
