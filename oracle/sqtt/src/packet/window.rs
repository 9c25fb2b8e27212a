//! A sliding view of the input, addressed in units of 4 bits.

use std::io::{ErrorKind, Read};

use crate::error::{Cause, DecodeError};

const CHUNK_BYTES: usize = 64 << 10;
/// Zeros behind the data, so that a whole packet can be loaded from any position in it.
const PADDING_BYTES: usize = 32;

pub(crate) struct Window<'a> {
    input: Box<dyn Read + 'a>,
    /// The data, then the padding, then bytes that mean nothing.
    buffer: Vec<u8>,
    filled: usize,
    /// Where in the trace the buffer starts, in bytes.
    start: u64,
    exhausted: bool,
}

impl<'a> Window<'a> {
    pub(crate) fn new(input: impl Read + 'a) -> Self {
        let buffer = vec![0; PADDING_BYTES];
        Self { input: Box::new(input), buffer, filled: 0, start: 0, exhausted: false }
    }

    /// Makes nibbles `from..to` available, or as many as there are. May forget those before.
    #[inline]
    pub(crate) fn cover(&mut self, from: u64, to: u64) -> Result<(), DecodeError> {
        if to <= self.end() || self.exhausted { Ok(()) } else { self.slide(from, to) }
    }

    #[cold]
    fn slide(&mut self, from: u64, to: u64) -> Result<(), DecodeError> {
        let forgotten = ((from / 2 - self.start) as usize).min(self.filled);
        if forgotten > 0 {
            self.buffer.copy_within(forgotten..self.filled, 0);
            self.filled -= forgotten;
            self.start += forgotten as u64;
        }
        while self.end() < to && !self.exhausted {
            // Small traces, of which a fuzzer decodes millions, should not pay for a large buffer.
            let chunk = (self.end() as usize).clamp(4096, CHUNK_BYTES);
            if self.buffer.len() < self.filled + chunk + PADDING_BYTES {
                self.buffer.resize(self.filled + chunk + PADDING_BYTES, 0);
            }
            match self.input.read(&mut self.buffer[self.filled..][..chunk]) {
                Ok(0) => self.exhausted = true,
                Ok(length) => self.filled += length,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(Cause::Io(error).at(self.end() / 2)),
            }
        }
        self.buffer[self.filled..][..PADDING_BYTES].fill(0);
        Ok(())
    }

    /// Makes all from a covered `position` on read as zero. For the end of the trace.
    pub(crate) fn truncate(&mut self, position: u64) {
        let index = (position / 2 - self.start) as usize;
        if let Some([cut, rest @ ..]) = self.buffer.get_mut(index..self.filled) {
            *cut &= if position % 2 == 1 { 0xf } else { 0 };
            rest.fill(0);
        }
    }

    /// The position after the last nibble that has been read.
    #[inline]
    pub(crate) fn end(&self) -> u64 {
        2 * (self.start + self.filled as u64)
    }

    /// The 124 or 128 bits from a covered position. Past the end of the trace they are zero.
    #[inline]
    pub(crate) fn bits(&self, position: u64) -> u128 {
        let bytes = self.bytes_from(position).first_chunk().expect("the padding is longer");
        u128::from_le_bytes(*bytes) >> (4 * (position & 1))
    }

    /// The 64 bits from a covered position on a whole byte, as all of gfx9's are.
    #[inline]
    pub(crate) fn word(&self, position: u64) -> u64 {
        u64::from_le_bytes(*self.bytes_from(position).first_chunk().expect("the padding is longer"))
    }

    /// The bytes from the one that holds a covered position, and the padding.
    #[inline]
    pub(crate) fn bytes_from(&self, position: u64) -> &[u8] {
        let index = ((position / 2 - self.start) as usize).min(self.filled);
        &self.buffer[index..self.filled + PADDING_BYTES]
    }
}
