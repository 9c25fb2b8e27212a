//! A trace as a library needs it: whole, writable, and followed by zeros.

#![expect(unsafe_code, reason = "the C boundary")]

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::ptr;

/// Releases before 0.1.6 read past the end of a trace, and find zeros there in a real capture.
const PADDING: usize = 64;

pub(crate) enum Buffer {
    /// The trace and its padding.
    Owned(Vec<u8>),
    Mapped(Mapping),
}

impl Buffer {
    pub(crate) fn copy_of(trace: &[u8]) -> Self {
        Self::Owned([trace, &[0; PADDING]].concat())
    }

    /// The start and the length, without the padding.
    pub(crate) fn as_raw(&mut self) -> (*mut u8, u64) {
        match self {
            Self::Owned(bytes) => (bytes.as_mut_ptr(), (bytes.len() - PADDING) as u64),
            Self::Mapped(mapping) => (mapping.start.cast(), mapping.length as u64),
        }
    }
}

/// A private view of a file, so that writing to it never changes the file.
pub(crate) struct Mapping {
    start: *mut libc::c_void,
    length: usize,
}

impl Mapping {
    /// Maps the file over a longer run of zero pages: a file that fills its last page, as a full
    /// trace buffer does, would have no padding otherwise.
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let length = usize::try_from(file.metadata()?.len()).map_err(io::Error::other)?;
        let map = |at, length, flags, descriptor| {
            let access = libc::PROT_READ | libc::PROT_WRITE;
            let flags = flags | libc::MAP_PRIVATE | libc::MAP_NORESERVE;
            // SAFETY: the only fixed address is that of the run which was reserved just before.
            match unsafe { libc::mmap(at, length, access, flags, descriptor, 0) } {
                libc::MAP_FAILED => Err(io::Error::last_os_error()),
                start => Ok(start),
            }
        };
        let start = map(ptr::null_mut(), length + PADDING, libc::MAP_ANONYMOUS, -1)?;
        let mapping = Self { start, length };
        if length > 0 {
            map(start, length, libc::MAP_FIXED, file.as_raw_fd())?;
        }
        Ok(mapping)
    }

    /// A function that gives the pages read so far back to the page cache. They return when they
    /// are read again; anything written to them is lost.
    pub(crate) fn page_releaser(&self) -> impl Fn() + use<> {
        let Self { start, length } = *self;
        // SAFETY: its one caller uses it while the mapping lives, and no Rust reference points in.
        move || _ = unsafe { libc::madvise(start, length, libc::MADV_DONTNEED) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the whole run that `of` reserved.
        unsafe { libc::munmap(self.start, self.length + PADDING) };
    }
}
