//! A stable sort of keyed byte strings that spills to disk.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// What entries are ordered by.
pub(super) type Key = [u64; 3];

const MEMORY_BYTES: usize = 16 << 20;
const MERGE_BUFFER_BYTES: usize = 16 << 10;

pub(super) struct Sorter {
    folder: PathBuf,
    memory_bytes: usize,
    entries: Vec<(Key, Range<usize>)>,
    payloads: Vec<u8>,
    /// Every sorted run lies in one file, so that any number of them takes one descriptor.
    spill: Option<File>,
    runs: Vec<Range<u64>>,
}

impl Sorter {
    /// A sorter that spills to a nameless file in `folder`.
    pub(super) fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            memory_bytes: MEMORY_BYTES,
            entries: Vec::new(),
            payloads: Vec::new(),
            spill: None,
            runs: Vec::new(),
        }
    }

    pub(super) fn push(&mut self, key: Key, payload: &[u8]) -> io::Result<()> {
        let start = self.payloads.len();
        self.payloads.extend_from_slice(payload);
        self.entries.push((key, start..self.payloads.len()));
        if self.payloads.len() + size_of_val(self.entries.as_slice()) > self.memory_bytes {
            self.spill_run()?;
        }
        Ok(())
    }

    /// Visits the entries by key, and those of one key in the order in which they came.
    pub(super) fn drain(
        mut self,
        mut visit: impl FnMut(Key, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.spill.is_some() {
            self.spill_run()?;
        }
        if let Some(file) = &self.spill {
            (self.entries, self.payloads) = Default::default();
            return merge(file, &self.runs, visit);
        }
        self.entries.sort_by_key(|(key, _)| *key);
        self.entries.into_iter().try_for_each(|(key, bytes)| visit(key, &self.payloads[bytes]))
    }

    fn spill_run(&mut self) -> io::Result<()> {
        let file = match &self.spill {
            Some(file) => file,
            None => self.spill.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let start = self.runs.last().map_or(0, |run| run.end);
        let mut output = BufWriter::with_capacity(1 << 16, file);
        self.entries.sort_by_key(|(key, _)| *key);
        for ([first, second, third], bytes) in self.entries.drain(..) {
            let header = [first, second, third, bytes.len() as u64].map(u64::to_ne_bytes);
            output.write_all(header.as_flattened())?;
            output.write_all(&self.payloads[bytes])?;
        }
        output.flush()?;
        self.runs.push(start..file.metadata()?.len());
        self.payloads.clear();
        Ok(())
    }
}

fn merge(
    file: &File,
    runs: &[Range<u64>],
    mut visit: impl FnMut(Key, &[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut readers: Vec<_> = runs
        .iter()
        .map(|run| BufReader::with_capacity(MERGE_BUFFER_BYTES, Section(file, run.clone())))
        .collect();
    let mut heads = BinaryHeap::new();
    for (run, reader) in readers.iter_mut().enumerate() {
        heads.extend(read_header(reader)?.map(|(key, length)| Reverse((key, run, length))));
    }
    let mut payload = Vec::new();
    while let Some(Reverse((key, run, length))) = heads.pop() {
        payload.resize(length, 0);
        readers[run].read_exact(&mut payload)?;
        visit(key, &payload)?;
        let next = read_header(&mut readers[run])?;
        heads.extend(next.map(|(key, length)| Reverse((key, run, length))));
    }
    Ok(())
}

fn read_header(run: &mut impl BufRead) -> io::Result<Option<(Key, usize)>> {
    if run.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut header = [[0; 8]; 4];
    run.read_exact(header.as_flattened_mut())?;
    let [first, second, third, length] = header.map(u64::from_ne_bytes);
    Ok(Some(([first, second, third], length as usize)))
}

/// The unread part of one run.
struct Section<'a>(&'a File, Range<u64>);

impl Read for Section<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(file, rest) = self;
        let wanted = (rest.end - rest.start).min(buffer.len() as u64) as usize;
        let length = file.read_at(&mut buffer[..wanted], rest.start)?;
        rest.start += length as u64;
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(rocprof_oracle_testkit::seeded(64))]

        #[test]
        fn it_equals_a_stable_sort_however_often_it_spills(
            mut entries in prop::collection::vec(([0..3u64, 0..3, 0..3], any::<Vec<u8>>()), 0..80),
            memory_bytes in 0..8000usize,
        ) {
            let mut sorter = Sorter { memory_bytes, ..Sorter::new(&std::env::temp_dir()) };
            for (key, payload) in &entries {
                sorter.push(*key, payload)?;
            }
            let mut sorted = Vec::new();
            sorter.drain(|key, payload| {
                sorted.push((key, payload.to_vec()));
                Ok(())
            })?;
            entries.sort_by_key(|(key, _)| *key);
            prop_assert_eq!(sorted, entries);
        }
    }
}
