//! OTF2's files: chunks of records, whose numbers are stored without their leading zeros.

use std::ops::RangeInclusive;
use std::path::Path;

use crate::model::{FaultKind, Faults, Position, Step, Stop};
use crate::read::window::Window;

pub(super) const CHUNK_HEADER: u8 = 3;
/// The chunk sizes that OTF2 allows.
pub(super) const CHUNK_BYTES: RangeInclusive<u64> = 256 << 10..=16 << 20;
const END_OF_CHUNK: u8 = 0;
const END_OF_FILE: u8 = 2;
const LITTLE_ENDIAN: u8 = 0x42;
const BIG_ENDIAN: u8 = 0x23;
/// The marker, the byte order, and the numbers of the first and last event.
const HEADER_BYTES: usize = 18;
/// As a number's length, that all its bits are set; as a record's, that 8 bytes of length follow.
const ESCAPE: u8 = 0xff;

/// What [`Cursor::number`] gives for an undefined reference.
pub(super) const UNDEFINED: u64 = u64::MAX;

/// Why bytes are not a record.
#[derive(Clone, Copy, Debug)]
pub(super) enum Malformed {
    Cut,
    Invalid(&'static str),
}

pub(super) type Parsed<T> = Result<T, Malformed>;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
}

impl<'a> Cursor<'a> {
    /// Starts after the marker and byte order that `bytes` begins with.
    pub(super) fn new(bytes: &'a [u8]) -> Parsed<Self> {
        match bytes {
            [CHUNK_HEADER, order @ (LITTLE_ENDIAN | BIG_ENDIAN), bytes @ ..] => {
                Ok(Self { bytes, is_big_endian: *order == BIG_ENDIAN })
            }
            [] | [CHUNK_HEADER] => Err(Malformed::Cut),
            _ => Err(Malformed::Invalid("a chunk has no header")),
        }
    }

    pub(super) fn remaining(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub(super) fn take(&mut self, length: usize) -> Parsed<&'a [u8]> {
        self.bytes.split_off(..length).ok_or(Malformed::Cut)
    }

    #[inline]
    pub(super) fn byte(&mut self) -> Parsed<u8> {
        self.bytes.split_off_first().copied().ok_or(Malformed::Cut)
    }

    /// A number of `length` bytes, which is at most 8.
    #[inline]
    pub(super) fn fixed(&mut self, length: usize) -> Parsed<u64> {
        let bytes = self.take(length)?.iter();
        let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        Ok(if self.is_big_endian { bytes.fold(0, append) } else { bytes.rev().fold(0, append) })
    }

    /// A number that starts with its length.
    #[inline]
    pub(super) fn number(&mut self) -> Parsed<u64> {
        match self.byte()? {
            ESCAPE => Ok(UNDEFINED),
            length @ ..=8 => self.fixed(length.into()),
            _ => Err(Malformed::Invalid("a number is longer than 8 bytes")),
        }
    }

    pub(super) fn text(&mut self) -> Parsed<&'a [u8]> {
        let length = memchr::memchr(0, self.bytes).ok_or(Malformed::Cut)?;
        Ok(&self.take(length + 1)?[..length])
    }

    /// The body of a record that starts with its length.
    #[inline]
    pub(super) fn record(&mut self) -> Parsed<Self> {
        let length = match self.byte()? {
            ESCAPE => usize::try_from(self.fixed(8)?).map_err(|_| Malformed::Cut)?,
            length => length.into(),
        };
        Ok(Self { bytes: self.take(length)?, ..*self })
    }
}

/// One file of an archive, a chunk at a time.
pub(super) struct Chunks {
    window: Window<'static>,
    chunk_bytes: usize,
    /// The length of the chunk that was given out last.
    length: usize,
}

/// The records of one chunk.
pub(super) struct Chunk<'a> {
    pub(super) cursor: Cursor<'a>,
    end: u64,
    is_short: bool,
    /// The offset of the record being read.
    pub(super) offset: u64,
    pub(super) ends_file: bool,
}

impl Chunks {
    pub(super) fn open(path: &Path, chunk_bytes: usize, faults: &mut Faults) -> Step<Self> {
        faults.enter(path);
        Ok(Self { window: Window::open(path, faults)?, chunk_bytes, length: 0 })
    }

    pub(super) fn next(&mut self, faults: &mut Faults) -> Step<Chunk<'_>> {
        self.window.consume(self.length);
        let is_short = !self.window.fill(self.chunk_bytes, faults)?;
        self.length = self.window.bytes().len().min(self.chunk_bytes);
        let offset = self.window.offset();
        let header = Cursor::new(&self.window.bytes()[..self.length]).and_then(|mut cursor| {
            cursor.take(HEADER_BYTES - 2)?;
            Ok(cursor)
        });
        let cursor = header.map_err(|cause| report(cause, true, offset, faults))?;
        Ok(Chunk { cursor, end: offset + self.length as u64, is_short, offset, ends_file: false })
    }
}

impl Chunk<'_> {
    /// The type of the next record; `None` at the end of the chunk.
    #[inline]
    pub(super) fn next(&mut self, faults: &mut Faults) -> Step<Option<u8>> {
        self.offset = self.end - self.cursor.remaining() as u64;
        let kind = self.cursor.byte();
        let kind = self.check(kind, faults)?;
        self.ends_file = kind == END_OF_FILE;
        Ok((kind != END_OF_CHUNK && !self.ends_file).then_some(kind))
    }

    /// Turns a failure to parse the current record into a fault.
    #[inline]
    pub(super) fn check<T>(&self, parsed: Parsed<T>, faults: &mut Faults) -> Step<T> {
        parsed.map_err(|cause| report(cause, self.is_short, self.offset, faults))
    }
}

pub(super) fn report(cause: Malformed, is_last: bool, offset: u64, faults: &mut Faults) -> Stop {
    let (kind, cause) = match cause {
        Malformed::Cut if is_last => {
            (FaultKind::Truncated, "the file is cut short, or a record overruns it")
        }
        Malformed::Cut => (FaultKind::Corrupt, "a record overruns its length or its chunk"),
        Malformed::Invalid(cause) => (FaultKind::Corrupt, cause),
    };
    faults.stop(kind, Position::Byte(offset), cause)
}

/// Calls `visit` with the type, body and offset of each record in a file of definitions.
pub(super) fn each_definition(
    path: &Path,
    chunk_bytes: usize,
    faults: &mut Faults,
    mut visit: impl FnMut(u8, Cursor<'_>, Position, &mut Faults) -> Parsed<()>,
) -> Step {
    let mut chunks = Chunks::open(path, chunk_bytes, faults)?;
    loop {
        let mut chunk = chunks.next(faults)?;
        while let Some(kind) = chunk.next(faults)? {
            let body = chunk.cursor.record();
            let visited =
                body.and_then(|body| visit(kind, body, Position::Byte(chunk.offset), faults));
            chunk.check(visited, faults)?;
        }
        if chunk.ends_file {
            return Ok(());
        }
    }
}
