//! Tells the differences that rest on upstream's source alone from those that a release confirms.
//!
//! Where the closest decoder was never run against a library, a row counts as confirmed if the
//! newest release that was run gives it too.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use rocprof_oracle_sort::{Sorter, Store};
use xxhash_rust::xxh3::xxh3_64;

use super::table::{Part, Table, part_of};

/// Beyond a share of this, the digests of rows are sorted on disk.
const MEMORY_BYTES: u64 = 512 << 20;

#[derive(Clone, Copy)]
pub(super) enum Side {
    Files,
    Closest,
    Release,
}

/// The rows of some parts, from each [`Side`].
pub(super) struct RowsBySide {
    /// Sorted.
    parts: Vec<Part>,
    store: Arc<Store>,
    /// The index of the part, a digest of the row, and the side.
    rows: Sorter<3>,
}

impl RowsBySide {
    pub(super) fn new(parts: &BTreeSet<Part>) -> Self {
        let store = Store::new(MEMORY_BYTES);
        Self { parts: parts.iter().copied().collect(), rows: Sorter::new(&store), store }
    }

    pub(super) fn add(&mut self, side: Side, table: Table, row: &[i64]) {
        if let Ok(index) = self.parts.binary_search(&part_of(table, row)) {
            self.rows.push([index as u64, xxh3_64(bytemuck::cast_slice(row)), side as u64]);
        }
    }

    /// The parts on which the two decoders differ, and of which the files have every confirmed row.
    pub(super) fn unconfirmed(self) -> io::Result<BTreeSet<Part>> {
        let (mut disputed, mut lacking) = (BTreeSet::new(), BTreeSet::new());
        let rows = self.rows.finish();
        let mut rows = rows.cursor();
        while let Some(&[index, digest, _]) = rows.key() {
            let mut counts = [0_u64; 3];
            while let Some([.., side]) = rows.next_under(&[index, digest]) {
                counts[side as usize] += 1;
            }
            let ([files, closest, release], part) = (counts, self.parts[index as usize]);
            disputed.extend((closest != release).then_some(part));
            lacking.extend((files < closest.min(release)).then_some(part));
        }
        self.store.check()?;
        let mut parts = &disputed - &lacking;
        // One more change of state in a wave moves all later entries of the sums.
        if parts.iter().any(|(table, _)| matches!(table, Table::Wave(..))) {
            parts.extend(self.parts.iter().filter(|it| matches!(it.0, Table::WaveStates(..))));
        }
        Ok(parts)
    }
}
