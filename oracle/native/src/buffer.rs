//! A trace as a library needs it: whole, writable, and followed by zeros.

/// Releases before 0.1.6 read past the end of a trace, and find zeros there in a real capture.
const PADDING: usize = 64;

pub(crate) struct Buffer(Vec<u8>);

impl Buffer {
    pub(crate) fn copy_of(trace: &[u8]) -> Self {
        Self([trace, &[0; PADDING]].concat())
    }

    /// The start and the length, without the padding.
    pub(crate) fn as_raw(&mut self) -> (*mut u8, u64) {
        (self.0.as_mut_ptr(), (self.0.len() - PADDING) as u64)
    }
}
