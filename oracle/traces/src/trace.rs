//! A trace with its program, ready for any engine.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rocprof_oracle_files::{Scratch, first_bytes, plain_file};
use rocprof_oracle_native::worker::Input;
use rocprof_oracle_sqtt::{Architecture, Behaviours};

use crate::{TraceIsa, UnknownPackets};

const HEADER_BYTES: u64 = 8;

/// One shader engine's packet stream, and the program that every decoder gets with it.
pub struct Trace<'a> {
    storage: Storage<'a>,
    bytes: u64,
    architecture: Option<Architecture>,
    isa: &'a dyn TraceIsa,
    /// Left here by the Rust decoder, so that finding it takes no second pass.
    pub(crate) cut_packet: OnceLock<u64>,
    /// Left here by the first Rust decode: its behaviours, if it met a packet that it does not know.
    pub(crate) unknown_to: OnceLock<Option<Behaviours>>,
}

enum Storage<'a> {
    Memory(&'a [u8]),
    File { path: PathBuf, _scratch: Option<Scratch> },
}

impl<'a> Trace<'a> {
    /// A trace in memory.
    pub fn from_bytes(bytes: &'a [u8], isa: &'a dyn TraceIsa) -> Self {
        let architecture = Architecture::detect(bytes);
        let (storage, bytes) = (Storage::Memory(bytes), bytes.len() as u64);
        Self {
            storage,
            bytes,
            architecture,
            isa,
            cut_packet: OnceLock::new(),
            unknown_to: OnceLock::new(),
        }
    }

    /// A trace in a file, which is streamed. A pipe or a gzipped file is first copied to scratch
    /// space, since a library needs all of it at once.
    pub fn open(path: &Path, isa: &'a dyn TraceIsa) -> io::Result<Self> {
        let (path, scratch) = plain_file(path)?;
        let architecture = Architecture::detect(&first_bytes(File::open(&path)?)?);
        let bytes = fs::metadata(&path)?.len();
        let storage = Storage::File { path, _scratch: scratch };
        Ok(Self {
            storage,
            bytes,
            architecture,
            isa,
            cut_packet: OnceLock::new(),
            unknown_to: OnceLock::new(),
        })
    }

    /// Its length.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// What its header announces.
    pub fn architecture(&self) -> Option<Architecture> {
        self.architecture
    }

    /// Its program.
    pub(crate) fn isa(&self) -> &'a dyn TraceIsa {
        self.isa
    }

    /// Its bytes, from the start.
    pub fn reader(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self.input() {
            Input::Bytes(bytes) => Box::new(bytes),
            Input::File(path) => Box::new(File::open(path)?),
        })
    }

    /// Where and how it is cut off, which decoders pass over in silence. Past the header, that is
    /// known only once the Rust decoder has read it.
    pub fn cut(&self) -> Option<String> {
        let length = self.bytes;
        match length {
            0 => Some("byte 0: the file is empty".to_owned()),
            1..HEADER_BYTES => {
                Some(format!("byte {length}: the file is cut off inside its header"))
            }
            HEADER_BYTES => Some(format!("byte {length}: the file is cut off after its header")),
            _ => (self.cut_packet.get().filter(|_| !self.has_possible_length())).map(|offset| {
                format!("byte {offset}: the file is cut off inside a packet, at {length} bytes")
            }),
        }
    }

    /// The packets that the first Rust decode of it did not know.
    pub fn unknown_packets(&self) -> Option<UnknownPackets> {
        UnknownPackets::find(self, (*self.unknown_to.get()?)?)
    }

    /// Whether a capture can have this length: a header alone, units of 32 bytes, or on gfx9 units
    /// of 16 after the header. At such a length, sound captures end inside a packet too.
    pub fn has_possible_length(&self) -> bool {
        match self.architecture {
            None => false,
            Some(Architecture::Gfx9) => self.bytes % 16 == HEADER_BYTES,
            Some(_) => self.bytes.is_multiple_of(32) || self.bytes == HEADER_BYTES,
        }
    }

    pub(crate) fn input(&self) -> Input<'_> {
        match &self.storage {
            Storage::Memory(bytes) => Input::Bytes(bytes),
            Storage::File { path, .. } => Input::File(path),
        }
    }
}

/// Whether `bytes` start with a header. Decoders look at its version alone, which one file of noise
/// in thirteen gets right.
pub(crate) fn is_header(bytes: &[u8]) -> bool {
    const HEADER_PACKET: u8 = 0x11;
    Architecture::detect(bytes)
        .is_some_and(|found| found == Architecture::Gfx9 || bytes[0] & 0x7f == HEADER_PACKET)
}
