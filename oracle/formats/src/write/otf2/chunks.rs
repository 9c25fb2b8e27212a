//! OTF2's container: files of fixed-size chunks, and the numbers and records in them.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// The mark of a chunk and the byte order, little-endian, with which every file starts.
pub(super) const CHUNK_START: [u8; 2] = [0x03, 0x42];
pub(super) const END_OF_FILE: [u8; 2] = [0x02, 0x01];
const HEADER_BYTES: usize = 18;
const UNDEFINED: u8 = 0xff;

/// The payload of a record.
#[derive(Default)]
pub(super) struct Fields(pub(super) Vec<u8>);

impl Fields {
    pub(super) fn number(mut self, number: u64) -> Self {
        push_number(&mut self.0, number);
        self
    }

    pub(super) fn reference(self, id: Option<u64>) -> Self {
        match id {
            Some(id) => self.number(id),
            None => self.byte(UNDEFINED),
        }
    }

    pub(super) fn byte(mut self, byte: u8) -> Self {
        self.0.push(byte);
        self
    }

    /// The whole record: its type, its length and these fields.
    pub(super) fn record(self, kind: u8) -> Vec<u8> {
        let mut record = vec![kind];
        match u8::try_from(self.0.len()) {
            Ok(length) if length != UNDEFINED => record.push(length),
            _ => record.extend([UNDEFINED].into_iter().chain((self.0.len() as u64).to_le_bytes())),
        }
        record.extend(self.0);
        record
    }
}

/// Appends a count of bytes, then the bytes of `number` without its leading zeros.
pub(super) fn push_number(bytes: &mut Vec<u8>, number: u64) {
    let length = 8 - number.leading_zeros() as usize / 8;
    bytes.push(length as u8);
    bytes.extend_from_slice(&number.to_le_bytes()[..length]);
}

pub(super) struct ChunkedFile {
    file: File,
    chunk_bytes: usize,
    records: Vec<u8>,
    /// A chunk's header gives the numbers, from 1, of its first and last event.
    events_before: u64,
    events: u64,
}

impl ChunkedFile {
    pub(super) fn create(path: &Path, chunk_bytes: usize) -> io::Result<Self> {
        let file = File::create_new(path)?;
        Ok(Self { file, chunk_bytes, records: Vec::new(), events_before: 0, events: 0 })
    }

    /// Appends records that must stay in one chunk.
    pub(super) fn push(&mut self, records: &[u8]) -> io::Result<()> {
        let room = self.chunk_bytes - HEADER_BYTES - END_OF_FILE.len();
        if records.len() > room {
            return Err(io::Error::other(format!("a name is longer than {room} bytes")));
        }
        if self.records.len() + records.len() > room {
            // The first zero ends the chunk.
            self.records.resize(self.chunk_bytes - HEADER_BYTES, 0);
            self.write_chunk()?;
        }
        self.records.extend_from_slice(records);
        Ok(())
    }

    pub(super) fn push_event(&mut self, records: &[u8]) -> io::Result<()> {
        self.push(records)?;
        self.events += 1;
        Ok(())
    }

    fn write_chunk(&mut self) -> io::Result<()> {
        let numbers = [self.events_before + 1, self.events].map(u64::to_le_bytes);
        self.file.write_all(&[&CHUNK_START, numbers.as_flattened()].concat())?;
        self.file.write_all(&self.records)?;
        self.records.clear();
        self.events_before = self.events;
        Ok(())
    }

    /// Ends the file, and returns how many events it holds.
    pub(super) fn finish(mut self) -> io::Result<u64> {
        self.records.extend(END_OF_FILE);
        self.write_chunk()?;
        Ok(self.events)
    }
}
