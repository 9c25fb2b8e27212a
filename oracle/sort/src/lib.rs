//! A stable external sort, for data that grows with the number of records.
//!
//! An entry is a key of `N` integers and a payload of bytes. Equal keys keep their order.
//!
//! ```
//! use rocprof_oracle_sort::{Sorter, Store};
//!
//! let store = Store::new(1 << 30);
//! let mut sorter = Sorter::new(&store);
//! sorter.push([2, 0]);
//! sorter.push([1, 5]);
//! assert_eq!(Vec::from_iter(sorter.finish().cursor()), [[1, 5], [2, 0]]);
//! // A failure of the spill file cuts a cursor short, and is reported only here.
//! store.check().unwrap();
//! ```
//!
//! This crate is a part of the `rocprof-oracle` command, and exports only what that needs.

mod segment;
mod store;
pub mod varint;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::sync::Arc;

use segment::{Segment, SegmentReader, SegmentWriter};
pub use store::Store;

/// This many segments of one level are merged into one, which bounds the blocks read at once.
const MERGE_WIDTH: usize = 64;

/// Collects entries in any order.
pub struct Sorter<const N: usize> {
    store: Arc<Store>,
    /// Keys, with the start and end of their bytes in `payloads`.
    entries: Vec<([u64; N], u32, u32)>,
    payloads: Vec<u8>,
    sorted: Sorted<N>,
}

impl<const N: usize> Sorter<N> {
    /// An empty sorter that keeps its entries in `store`.
    pub fn new(store: &Arc<Store>) -> Self {
        let (entries, payloads) = (Vec::new(), Vec::new());
        Self { store: store.clone(), entries, payloads, sorted: Sorted::default() }
    }

    /// Adds an entry with no payload.
    pub fn push(&mut self, key: [u64; N]) {
        self.push_with(key, |_| {});
    }

    /// Adds an entry whose payload `write` appends.
    pub fn push_with(&mut self, key: [u64; N], write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.payloads.len() as u32;
        write(&mut self.payloads);
        self.entries.push((key, start, self.payloads.len() as u32));
        self.sorted.length += 1;
        if size_of_val(&self.entries[..]) + self.payloads.len() >= self.store.buffer_bytes {
            self.flush();
        }
    }

    /// Moves the buffered entries to the store, and frees the buffer.
    pub fn flush_and_shrink(&mut self) {
        self.flush();
        (self.entries, self.payloads) = (Vec::new(), Vec::new());
    }

    /// Ends the input.
    pub fn finish(mut self) -> Sorted<N> {
        self.flush();
        self.sorted
    }

    fn flush(&mut self) {
        if self.entries.is_empty() {
            return;
        }
        self.entries.sort_unstable();
        let mut writer = SegmentWriter::new(&self.store, 0);
        for (key, start, end) in self.entries.drain(..) {
            writer.push(&key, &self.payloads[start as usize..end as usize]);
        }
        self.payloads.clear();
        let segments = &mut self.sorted.segments;
        segments.push(writer.finish());
        while let Some(first) = segments.len().checked_sub(MERGE_WIDTH)
            && segments[first].level == segments[segments.len() - 1].level
        {
            let mut writer = SegmentWriter::<N>::new(&self.store, segments[first].level + 1);
            Cursor::new(&segments[first..]).for_each_entry(|key, bytes| writer.push(key, bytes));
            segments.truncate(first);
            segments.push(writer.finish());
        }
    }
}

/// Entries that can be read in order, any number of times.
#[derive(Debug, Default)]
pub struct Sorted<const N: usize> {
    segments: Vec<Segment>,
    length: u64,
}

impl<const N: usize> Sorted<N> {
    /// Sorts entries that have no payload.
    pub fn from_keys(store: &Arc<Store>, keys: impl Iterator<Item = [u64; N]>) -> Self {
        let mut sorter = Sorter::new(store);
        keys.for_each(|key| sorter.push(key));
        sorter.finish()
    }

    /// The number of entries.
    pub fn len(&self) -> u64 {
        self.length
    }

    /// Whether there is no entry.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Merges in the entries of `other`.
    pub fn absorb(&mut self, other: Self) {
        self.segments.extend(other.segments);
        self.length += other.length;
    }

    /// A cursor at the first entry.
    pub fn cursor(&self) -> Cursor<'_, N> {
        Cursor::new(&self.segments)
    }
}

/// A place in a [`Sorted`]. As an iterator, it gives the keys.
pub struct Cursor<'a, const N: usize> {
    readers: Vec<SegmentReader<'a, N>>,
    heads: BinaryHeap<Reverse<([u64; N], usize)>>,
}

impl<'a, const N: usize> Cursor<'a, N> {
    fn new(segments: &'a [Segment]) -> Self {
        let mut readers: Vec<_> = segments.iter().map(SegmentReader::new).collect();
        readers.retain_mut(SegmentReader::advance);
        let heads = readers.iter().enumerate().map(|(at, reader)| Reverse((reader.key, at)));
        Self { heads: heads.collect(), readers }
    }

    /// The key of the next entry.
    pub fn key(&self) -> Option<&[u64; N]> {
        self.heads.peek().map(|Reverse((key, _))| key)
    }

    /// The payload of the next entry.
    pub fn payload(&self) -> &[u8] {
        self.heads.peek().map_or(&[], |Reverse((_, at))| self.readers[*at].payload())
    }

    /// Takes the next key, if it starts with `prefix`.
    pub fn next_under(&mut self, prefix: &[u64]) -> Option<[u64; N]> {
        self.key().filter(|key| key.starts_with(prefix))?;
        self.next()
    }

    /// Calls `visit` with the key and payload of each remaining entry.
    pub fn for_each_entry(mut self, mut visit: impl FnMut(&[u64; N], &[u8])) {
        while let Some(key) = self.key() {
            visit(key, self.payload());
            self.next();
        }
    }
}

impl<const N: usize> Iterator for Cursor<'_, N> {
    type Item = [u64; N];

    fn next(&mut self) -> Option<[u64; N]> {
        let mut head = self.heads.peek_mut()?;
        let Reverse((key, at)) = *head;
        if self.readers[at].advance() {
            head.0.0 = self.readers[at].key;
        } else {
            PeekMut::pop(head);
        }
        Some(key)
    }
}

/// The least of the first `P` words of the next keys of two cursors.
pub fn next_prefix<const P: usize, const A: usize, const B: usize>(
    one: &Cursor<A>,
    other: &Cursor<B>,
) -> Option<[u64; P]> {
    let prefixes = [
        one.key().and_then(|key| key.first_chunk()),
        other.key().and_then(|key| key.first_chunk()),
    ];
    prefixes.into_iter().flatten().min().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_come_back_in_order_from_memory_and_from_disk() {
        let entry = |index: u64| ([index.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54, !0], index);
        for memory in [0, 1 << 30] {
            let store = Store::new(memory);
            let mut sorter = Sorter::new(&store);
            let mut expected: Vec<_> = (0..50_000).map(entry).collect();
            for (key, index) in &expected {
                sorter.push_with(*key, |out| varint::put(out, *index));
            }
            let mut found = Vec::new();
            let sorted = sorter.finish();
            sorted
                .cursor()
                .for_each_entry(|key, mut rest| found.push((*key, varint::take(&mut rest))));
            expected.sort_unstable();
            assert!(found == expected);
            assert_eq!(sorted.segments.iter().any(|segment| segment.level > 0), memory == 0);
            store.check().unwrap();
        }
    }

    #[test]
    fn a_spill_file_that_cannot_be_made_is_an_error() {
        let store = Store::for_one_sorter("/no/such/folder".as_ref(), 0);
        assert_eq!(Sorted::from_keys(&store, (0..10).map(|key| [key])).cursor().count(), 0);
        assert_eq!(store.check().unwrap_err().kind(), std::io::ErrorKind::NotFound);
    }
}
