//! The Enter and Leave events of one location.

use std::io;
use std::path::Path;

use super::chunks::{ChunkedFile, Fields, push_number};
use super::definitions::{self, CATEGORY_ATTRIBUTE, STRING_TYPE};
use crate::write::timeline::Slice;

pub(super) const CHUNK_BYTES: usize = 1 << 20;

const TIMESTAMP: u8 = 0x05;
const ATTRIBUTE_LIST: u8 = 0x06;
const ENTER: u8 = 0x0c;
const LEAVE: u8 = 0x0d;

pub(super) struct EventFile {
    file: ChunkedFile,
    /// The end and the region of each record that has been entered, outermost first.
    open: Vec<(u64, u64)>,
    records: Vec<u8>,
}

impl EventFile {
    /// Starts the files of `location`: its events, and its local definitions, of which it has none.
    pub(super) fn create(folder: &Path, location: u64) -> io::Result<Self> {
        let path = folder.join(format!("{location}.evt"));
        ChunkedFile::create(&path.with_extension("def"), definitions::CHUNK_BYTES)?.finish()?;
        let file = ChunkedFile::create(&path, CHUNK_BYTES)?;
        Ok(Self { file, open: Vec::new(), records: Vec::new() })
    }

    /// Adds a record that starts no earlier than the last one, and does not cross any.
    pub(super) fn record(&mut self, slice: Slice, region: u64, category: u64) -> io::Result<()> {
        self.leave_until(slice.start)?;
        self.open.push((slice.end, region));
        let attribute = Fields::default().number(1).number(CATEGORY_ATTRIBUTE).byte(STRING_TYPE);
        self.event(slice.start, &attribute.number(category).record(ATTRIBUTE_LIST), ENTER, region)
    }

    fn leave_until(&mut self, time: u64) -> io::Result<()> {
        while let Some((end, region)) = self.open.pop_if(|(end, _)| *end <= time) {
            self.event(end, &[], LEAVE, region)?;
        }
        Ok(())
    }

    /// Every event states its time, so that any of them can start a chunk.
    fn event(&mut self, time: u64, attributes: &[u8], kind: u8, region: u64) -> io::Result<()> {
        self.records.clear();
        self.records.push(TIMESTAMP);
        self.records.extend(time.to_le_bytes());
        self.records.extend(attributes);
        self.records.push(kind);
        push_number(&mut self.records, region);
        self.file.push_event(&self.records)
    }

    /// Leaves what is open, and returns the number of events.
    pub(super) fn finish(mut self) -> io::Result<u64> {
        self.leave_until(u64::MAX)?;
        self.file.finish()
    }
}
