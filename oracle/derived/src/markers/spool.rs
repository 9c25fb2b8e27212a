//! Bytes appended to one bucket for each key, on disk once they outgrow a small budget.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;

const BUDGET_BYTES: usize = 16 << 20;

/// One sequence of appended pieces for each key, with a value `T` beside it.
#[derive(Debug)]
pub(super) struct Spool<K, T> {
    buckets: BTreeMap<K, (T, Bucket)>,
    held: usize,
    budget: usize,
    /// The file has no name, so nothing is left behind however the process ends.
    file: Option<File>,
    written: u64,
    /// The first failure to write, which is kept for whoever reads.
    error: Option<io::Error>,
}

#[derive(Debug, Default)]
pub(super) struct Bucket {
    /// Offset and length of each part in the file.
    parts: Vec<(u64, usize)>,
    tail: Vec<u8>,
}

impl<K, T> Default for Spool<K, T> {
    fn default() -> Self {
        let buckets = BTreeMap::new();
        Self { buckets, held: 0, budget: BUDGET_BYTES, file: None, written: 0, error: None }
    }
}

impl<K: Ord, T: Default> Spool<K, T> {
    /// Appends what `write` adds to its buffer. One piece is never split between two parts.
    pub(super) fn append(&mut self, key: K, write: impl FnOnce(&mut T, &mut Vec<u8>)) {
        if self.error.is_some() {
            return;
        }
        let (value, bucket) = self.buckets.entry(key).or_default();
        let before = bucket.tail.len();
        write(value, &mut bucket.tail);
        self.held += bucket.tail.len() - before;
        if self.held > self.budget {
            self.error = self.spill().map_err(rocprof_oracle_files::scratch_failure).err();
        }
    }

    fn spill(&mut self) -> io::Result<()> {
        let mut file = BufWriter::new(match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        });
        for (_, bucket) in self.buckets.values_mut().filter(|(_, bucket)| !bucket.tail.is_empty()) {
            let tail = std::mem::take(&mut bucket.tail);
            file.write_all(&tail)?;
            bucket.parts.push((self.written, tail.len()));
            self.written += tail.len() as u64;
        }
        self.held = 0;
        file.flush()
    }

    /// Every bucket, in the order of the keys.
    pub(super) fn buckets(&self) -> io::Result<Vec<(&K, &T, &Bucket)>> {
        if let Some(error) = &self.error {
            return Err(io::Error::other(error.to_string()));
        }
        Ok(self.buckets.iter().map(|(key, (value, bucket))| (key, value, bucket)).collect())
    }

    /// Gives `take` all that was appended to `bucket`, in parts of whole pieces.
    pub(super) fn read(
        &self,
        bucket: &Bucket,
        mut take: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut part = Vec::new();
        for (file, &(offset, length)) in self.file.iter().cycle().zip(&bucket.parts) {
            part.resize(length, 0);
            file.read_exact_at(&mut part, offset)?;
            take(&part)?;
        }
        take(&bucket.tail)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_come_back_in_order_from_disk() {
        let mut spool = Spool::<u8, u32> { budget: 10, ..Spool::default() };
        for byte in 0..100 {
            spool.append(byte % 3, |count, bytes| {
                *count += 1;
                bytes.push(byte);
            });
        }
        assert!(spool.held <= 10 && spool.written >= 90);
        for (&key, &count, bucket) in spool.buckets().unwrap() {
            let mut bytes = Vec::new();
            spool.read(bucket, |part| bytes.write_all(part)).unwrap();
            assert_eq!(bytes, (key..100).step_by(3).collect::<Vec<u8>>());
            assert_eq!(bytes.len(), count as usize);
        }
    }
}
