//! A sliding window on a stream of bytes.

use std::io::{self, Read};
use std::path::Path;

use crate::model::{FaultKind, Faults, Position, Step};

/// The largest JSON record, Perfetto packet or database value.
pub(super) const MAX_RECORD_BYTES: usize = 64 << 20;
/// Small enough to stay in the processor's cache.
pub(super) const READ_BYTES: usize = 128 << 10;

pub(super) struct Window<'a> {
    input: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    start: usize,
    offset: u64,
    /// Held back until the bytes before it have been used.
    error: Option<io::Error>,
    outer: Option<Position>,
}

impl<'a> Window<'a> {
    fn new(input: impl Read + 'a, outer: Option<Position>) -> Self {
        Self { input: Box::new(input), buffer: Vec::new(), start: 0, offset: 0, error: None, outer }
    }

    /// A window on data that is unpacked from `position` in a file.
    pub(super) fn inside(input: impl Read + 'a, position: Position) -> Self {
        Self::new(input, Some(position))
    }

    /// Opens a file, gzipped or not, that must not be empty.
    pub(super) fn open(path: &Path, faults: &mut Faults) -> Step<Self> {
        Self::start(rocprof_oracle_files::open(path), faults)
    }

    /// As [`open`](Self::open), for the file's text as UTF-8.
    pub(super) fn open_text(path: &Path, faults: &mut Faults) -> Step<Self> {
        Self::start(rocprof_oracle_files::open(path).map(rocprof_oracle_files::utf8_reader), faults)
    }

    fn start(input: io::Result<impl Read + 'a>, faults: &mut Faults) -> Step<Self> {
        let mut window =
            Self::new(input.map_err(|error| faults.io(Position::Whole, &error))?, None);
        if window.fill(1, faults)? {
            Ok(window)
        } else {
            Err(faults.stop(FaultKind::Empty, Position::Byte(0), "the file is empty"))
        }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Where [`bytes`](Self::bytes) begins in the stream.
    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    pub(super) fn consume(&mut self, length: usize) {
        self.start += length;
        self.offset += length as u64;
    }

    /// Makes `length` bytes available, or else all that are left, and tells which.
    #[inline]
    pub(super) fn fill(&mut self, length: usize, faults: &mut Faults) -> Step<bool> {
        if self.prefetch(length) {
            return Ok(true);
        }
        let end = self.outer.unwrap_or(Position::Byte(self.offset + self.bytes().len() as u64));
        self.error.as_ref().map_or(Ok(false), |error| Err(faults.io(end, error)))
    }

    /// As [`fill`](Self::fill), for bytes that may not be needed: an error is kept for later.
    #[inline]
    pub(super) fn prefetch(&mut self, length: usize) -> bool {
        if self.bytes().len() < length && self.error.is_none() {
            self.read_more(length - self.bytes().len());
        }
        self.bytes().len() >= length
    }

    fn read_more(&mut self, missing: usize) {
        self.buffer.drain(..self.start);
        self.start = 0;
        // The buffer grows with what arrives, not with a length that the file claims.
        let wanted = missing.max(READ_BYTES) as u64;
        self.error = self.input.by_ref().take(wanted).read_to_end(&mut self.buffer).err();
    }
}
