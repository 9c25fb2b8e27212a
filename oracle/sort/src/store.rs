//! Blocks of bytes, in memory while the budget lasts and in one nameless file after that.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Readers, sort buffers and tables of names need the rest of the budget.
const SHARE_FOR_BLOCKS: u64 = 8;
const SHARE_FOR_ONE_BUFFER: u64 = 512;
const BUFFER_BYTES: (u64, u64) = (16 << 10, 2 << 20);

#[derive(Debug)]
pub(super) enum Block {
    Memory(Box<[u8]>),
    Disk { offset: u64, length: usize },
}

/// Where sorters keep their data.
///
/// A failure of the file is kept for [`check`](Self::check), so that sorting needs no `Result`.
#[derive(Debug)]
pub struct Store {
    pub(super) buffer_bytes: usize,
    limit: usize,
    /// Where the file goes, if not to `TMPDIR`.
    folder: Option<PathBuf>,
    held: AtomicUsize,
    file: OnceLock<Option<File>>,
    file_length: AtomicU64,
    failure: OnceLock<io::Error>,
}

impl Store {
    /// A store for all the sorters of a job that may use `memory` bytes. It spills to `TMPDIR`.
    pub fn new(memory: u64) -> Arc<Self> {
        let buffer_bytes = (memory / SHARE_FOR_ONE_BUFFER).clamp(BUFFER_BYTES.0, BUFFER_BYTES.1);
        let limit = usize::try_from(memory / SHARE_FOR_BLOCKS).unwrap_or(usize::MAX);
        Self::with_limits(buffer_bytes as usize, limit, None)
    }

    /// A store for a single sorter, which may use all of `memory` and spills to `folder`.
    pub fn for_one_sorter(folder: &Path, memory: usize) -> Arc<Self> {
        Self::with_limits(memory / 2, memory / 2, Some(folder.to_owned()))
    }

    fn with_limits(buffer_bytes: usize, limit: usize, folder: Option<PathBuf>) -> Arc<Self> {
        Arc::new(Self {
            buffer_bytes,
            limit,
            folder,
            held: AtomicUsize::new(0),
            file: OnceLock::new(),
            file_length: AtomicU64::new(0),
            failure: OnceLock::new(),
        })
    }

    /// Whether [`check`](Self::check) would fail.
    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    /// Fails if the file could not be written or read back, so that entries were lost.
    pub fn check(&self) -> io::Result<()> {
        let Some(error) = self.failure.get() else { return Ok(()) };
        let message = match self.folder {
            // A caller that chose the folder names it in its own error.
            Some(_) => error.to_string(),
            None => format!("cannot spill records to {}: {error}", std::env::temp_dir().display()),
        };
        Err(io::Error::new(error.kind(), message))
    }

    pub(super) fn put(&self, bytes: &[u8]) -> Block {
        if self.held.fetch_add(bytes.len(), Relaxed) + bytes.len() <= self.limit {
            return Block::Memory(bytes.into());
        }
        self.held.fetch_sub(bytes.len(), Relaxed);
        let offset = self.file_length.fetch_add(bytes.len() as u64, Relaxed);
        self.file().and_then(|file| self.keep_failure(file.write_all_at(bytes, offset)));
        Block::Disk { offset, length: bytes.len() }
    }

    /// The block's bytes, or none once the file has failed.
    pub(super) fn get<'b>(&self, block: &'b Block) -> Cow<'b, [u8]> {
        match *block {
            Block::Memory(ref bytes) => Cow::Borrowed(bytes),
            Block::Disk { offset, length } => {
                let mut bytes = vec![0; length];
                let read = |file: &File| self.keep_failure(file.read_exact_at(&mut bytes, offset));
                Cow::Owned(self.file().and_then(read).map_or_else(Vec::new, |()| bytes))
            }
        }
    }

    pub(super) fn release(&self, block: &Block) {
        if let Block::Memory(bytes) = block {
            self.held.fetch_sub(bytes.len(), Relaxed);
        }
    }

    fn file(&self) -> Option<&File> {
        let create = || self.folder.as_ref().map_or_else(tempfile::tempfile, tempfile::tempfile_in);
        let file = self.file.get_or_init(|| self.keep_failure(create()));
        file.as_ref().filter(|_| !self.has_failed())
    }

    fn keep_failure<T>(&self, result: io::Result<T>) -> Option<T> {
        result.map_err(|error| self.failure.get_or_init(|| error)).ok()
    }
}
