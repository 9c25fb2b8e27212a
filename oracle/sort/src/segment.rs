//! A sorted run of entries, packed into blocks.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::store::{Block, Store};
use super::varint;

const BLOCK_BYTES: usize = 8 << 10;

#[derive(Debug)]
pub(super) struct Segment {
    store: Arc<Store>,
    blocks: Vec<Block>,
    /// How many rounds of merging made the segment.
    pub(super) level: u8,
}

impl Drop for Segment {
    fn drop(&mut self) {
        self.blocks.iter().for_each(|block| self.store.release(block));
    }
}

pub(super) struct SegmentWriter<const N: usize> {
    segment: Segment,
    bytes: Vec<u8>,
    previous: [u64; N],
}

impl<const N: usize> SegmentWriter<N> {
    pub(super) fn new(store: &Arc<Store>, level: u8) -> Self {
        let segment = Segment { store: store.clone(), blocks: Vec::new(), level };
        Self { segment, bytes: Vec::with_capacity(2 * BLOCK_BYTES), previous: [0; N] }
    }

    pub(super) fn push(&mut self, key: &[u64; N], payload: &[u8]) {
        for (word, previous) in key.iter().zip(self.previous) {
            varint::put_near(&mut self.bytes, *word, previous);
        }
        self.previous = *key;
        varint::put(&mut self.bytes, payload.len() as u64);
        self.bytes.extend_from_slice(payload);
        if self.bytes.len() >= BLOCK_BYTES {
            self.end_block();
        }
    }

    pub(super) fn finish(mut self) -> Segment {
        if !self.bytes.is_empty() {
            self.end_block();
        }
        self.segment
    }

    fn end_block(&mut self) {
        self.segment.blocks.push(self.segment.store.put(&self.bytes));
        self.bytes.clear();
    }
}

pub(super) struct SegmentReader<'a, const N: usize> {
    store: &'a Store,
    blocks: std::slice::Iter<'a, Block>,
    bytes: Cow<'a, [u8]>,
    payload: Range<usize>,
    pub(super) key: [u64; N],
}

impl<'a, const N: usize> SegmentReader<'a, N> {
    pub(super) fn new(segment: &'a Segment) -> Self {
        let (store, blocks) = (&*segment.store, segment.blocks.iter());
        Self { store, blocks, bytes: Cow::Borrowed(&[]), payload: 0..0, key: [0; N] }
    }

    /// Moves to the next entry, if there is one.
    pub(super) fn advance(&mut self) -> bool {
        if self.payload.end == self.bytes.len() {
            self.bytes = self.blocks.next().map(|block| self.store.get(block)).unwrap_or_default();
            self.payload = 0..0;
            if self.bytes.is_empty() {
                return false;
            }
        }
        let mut rest = &self.bytes[self.payload.end..];
        for word in &mut self.key {
            *word = varint::take_near(&mut rest, *word);
        }
        let length = varint::take(&mut rest) as usize;
        let start = self.bytes.len() - rest.len();
        self.payload = start..start + length;
        true
    }

    pub(super) fn payload(&self) -> &[u8] {
        &self.bytes[self.payload.clone()]
    }
}
