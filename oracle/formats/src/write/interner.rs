//! Numbers for strings, in bounded memory.

use rustc_hash::FxHashMap;

/// Enough for the names of kinds and calls.
const LEAST_BYTES: usize = 64 << 10;
/// Roughly what the table spends on an entry beside its text.
const ENTRY_BYTES: usize = 64;

/// Gives rising numbers to byte strings. When its memory is full it forgets them all, so a string
/// can get a second number; every format allows that.
pub(super) struct Interner {
    ids: FxHashMap<Box<[u8]>, u64>,
    bytes: usize,
    limit: usize,
    issued: u64,
}

impl Interner {
    pub(super) fn new(memory: usize) -> Self {
        Self { ids: FxHashMap::default(), bytes: 0, limit: memory.max(LEAST_BYTES), issued: 0 }
    }

    /// The number of `text`, counted from 0, and whether it has just been issued.
    pub(super) fn intern(&mut self, text: &[u8]) -> (u64, bool) {
        if let Some(id) = self.ids.get(text) {
            return (*id, false);
        }
        if self.bytes > self.limit {
            self.ids.clear();
            self.bytes = 0;
        }
        self.bytes += text.len() + ENTRY_BYTES;
        self.ids.insert(text.into(), self.issued);
        self.issued += 1;
        (self.issued - 1, true)
    }
}
