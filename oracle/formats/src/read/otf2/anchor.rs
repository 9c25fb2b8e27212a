//! The anchor file, which says how the rest of an archive is stored.

use std::path::{Path, PathBuf};

use super::buffer::{self, CHUNK_BYTES, CHUNK_HEADER, Cursor, Malformed, Parsed};
use crate::model::{FaultKind, Faults, Position, Step};
use crate::read::window::Window;

const MAGIC: &[u8] = b"OTF2\0";
const MAX_ANCHOR_BYTES: usize = 1 << 20;
const NEWEST_TRACE_FORMAT: u8 = 2;
/// POSIX files, and no compression.
const PLAIN_STORAGE: [u8; 2] = [1, 1];
const END_OF_FILE: u8 = 2;

pub(in crate::read) fn is_anchor(head: &[u8]) -> bool {
    head.first() == Some(&CHUNK_HEADER) && head.get(2..).is_some_and(|rest| rest.starts_with(MAGIC))
}

pub(super) struct Anchor {
    pub(super) version: String,
    pub(super) event_chunk_bytes: usize,
    pub(super) definition_chunk_bytes: usize,
    pub(super) locations: u64,
    pub(super) definitions: u64,
    pub(super) creator: String,
    is_supported: bool,
    /// Its path less the extension, which is the folder of the event files.
    pub(super) folder: PathBuf,
}

impl Anchor {
    pub(super) fn read(path: &Path, faults: &mut Faults) -> Step<Self> {
        let mut window = Window::open(path, faults)?;
        window.fill(MAX_ANCHOR_BYTES, faults)?;
        let bytes = window.bytes();
        let is_cut = bytes[0] == CHUNK_HEADER && bytes.len() < 2 + MAGIC.len();
        if !is_anchor(bytes) && !is_cut {
            return Err(faults.stop(
                FaultKind::Foreign,
                Position::Byte(0),
                "not the anchor of an OTF2 archive",
            ));
        }
        let mut cursor =
            Cursor::new(bytes).map_err(|cause| buffer::report(cause, true, 0, faults))?;
        let anchor = Self::parse(&mut cursor, path);
        let offset = (bytes.len() - cursor.remaining()) as u64;
        let anchor = anchor.map_err(|cause| buffer::report(cause, true, offset, faults))?;
        if !anchor.is_supported {
            let cause =
                "the archive is compressed, in SION files, or of a newer trace format than 2";
            return Err(faults.stop(FaultKind::Unsupported, Position::Whole, cause));
        }
        Ok(anchor)
    }

    fn parse(cursor: &mut Cursor<'_>, path: &Path) -> Parsed<Self> {
        cursor.take(MAGIC.len())?;
        let (layout, trace_format) = (cursor.byte()?, cursor.byte()?);
        let version = format!("{}.{}.{}", cursor.byte()?, cursor.byte()?, cursor.byte()?);
        let mut chunk_bytes = || match cursor.fixed(8)? {
            size if CHUNK_BYTES.contains(&size) => Ok(size as usize),
            _ => Err(Malformed::Invalid("a chunk size is not between 256 KiB and 16 MiB")),
        };
        let (event_chunk_bytes, definition_chunk_bytes) = (chunk_bytes()?, chunk_bytes()?);
        let is_supported = cursor.take(2)? == PLAIN_STORAGE && trace_format <= NEWEST_TRACE_FORMAT;
        let (locations, definitions) = (cursor.fixed(8)?, cursor.fixed(8)?);
        let [_machine, creator, _description] = [cursor.text()?, cursor.text()?, cursor.text()?];
        if layout == 3 {
            skip_trailer(cursor)?;
        }
        let is_gzipped = path.extension().is_some_and(|extension| extension == "gz");
        let plain = if is_gzipped { path.with_extension("") } else { path.to_owned() };
        Ok(Self {
            version,
            event_chunk_bytes,
            definition_chunk_bytes,
            locations,
            definitions,
            creator: String::from_utf8_lossy(creator).into_owned(),
            is_supported,
            folder: plain.with_extension(""),
        })
    }

    pub(super) fn definitions_path(&self) -> PathBuf {
        maybe_gzipped(self.folder.with_added_extension("def"))
    }

    pub(super) fn location_path(&self, id: u64, extension: &str) -> PathBuf {
        maybe_gzipped(self.folder.join(format!("{id}.{extension}")))
    }
}

/// Passes over the properties, the trace's id, and the counts of snapshots and thumbnails.
fn skip_trailer(cursor: &mut Cursor<'_>) -> Parsed<()> {
    for _ in 0..2 * cursor.fixed(4)? {
        cursor.text()?;
    }
    cursor.take(16)?;
    match cursor.byte()? {
        END_OF_FILE => Ok(()),
        _ => Err(Malformed::Invalid("the anchor does not end where it should")),
    }
}

fn maybe_gzipped(path: PathBuf) -> PathBuf {
    let gzipped = path.with_added_extension("gz");
    if !path.exists() && gzipped.exists() { gzipped } else { path }
}
