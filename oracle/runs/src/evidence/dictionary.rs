//! Short codes for the texts and places of one source, so that its rows hold only integers.

use rocprof_oracle_formats::{Name, Position};
use rustc_hash::FxHashMap;

use crate::launches::is_runtime_kernel;

const KEY_MARK: u64 = 1 << 63;
const BYTES_PER_TEXT: usize = 96;

/// Stands for `text` in every source.
pub(crate) fn text_key(text: &Name) -> u64 {
    text.digest() | KEY_MARK
}

/// Each sort of text has its own room, so that one cannot crowd out another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pool {
    /// Kinds, operations, functions and counters, which are few and which rules read.
    Vocabulary,
    Kernels,
    /// The texts of markers and instructions, which can all be different.
    FreeText,
}

/// Whether ROCm made this name for a marker or kernel, and not the program.
fn is_of_rocm(text: &str) -> bool {
    let is_operation = text.starts_with("roctx") && text.bytes().all(|it| it.is_ascii_alphabetic());
    text.is_empty() || is_operation || is_runtime_kernel(text)
}

/// Once the table is full, a text is kept only as its key: it is compared, but cannot be shown.
#[derive(Debug)]
pub(super) struct Texts {
    codes: FxHashMap<u64, u32>,
    texts: Vec<Name>,
    /// The bytes left in each [`Pool`].
    room: [usize; 3],
}

impl Texts {
    pub(super) fn new(bytes: usize) -> Self {
        Self {
            codes: FxHashMap::default(),
            texts: Vec::new(),
            room: [bytes / 4, bytes / 2, bytes / 2],
        }
    }

    #[inline]
    pub(super) fn code(&mut self, text: &Name, pool: Pool) -> u64 {
        let key = text_key(text);
        if let Some(code) = self.codes.get(&key) {
            return u64::from(*code);
        }
        let pool = if is_of_rocm(text) { Pool::Vocabulary } else { pool };
        let room = &mut self.room[pool as usize];
        let Some(left) = room.checked_sub(text.len() + BYTES_PER_TEXT) else { return key };
        *room = left;
        self.codes.insert(key, self.texts.len() as u32);
        self.texts.push(text.clone());
        self.texts.len() as u64 - 1
    }

    #[inline]
    pub(super) fn key_of(&self, code: u64) -> u64 {
        usize::try_from(code).ok().and_then(|code| self.texts.get(code)).map_or(code, text_key)
    }

    pub(super) fn text(&self, key: u64) -> Option<&Name> {
        self.texts.get(*self.codes.get(&key)? as usize)
    }
}

/// A place is a number, and a code for the file and for what the number counts.
#[derive(Debug, Default)]
pub(super) struct Places {
    kinds: Vec<(usize, Position)>,
    codes: FxHashMap<(usize, Position), usize>,
    last: usize,
}

impl Places {
    #[inline]
    pub(super) fn code(&mut self, file: usize, position: Position) -> (u64, u64) {
        let (kind, number) = match position {
            Position::Byte(offset) => (Position::Byte(0), offset),
            Position::Line(line, _) => (Position::Line(0, 0), line),
            Position::Row(table, id) => (Position::Row(table, 0), id),
            Position::Location(id, offset) => (Position::Location(id, 0), offset),
            _ => (Position::Whole, 0),
        };
        if self.kinds.get(self.last) != Some(&(file, kind)) {
            self.last = *self.codes.entry((file, kind)).or_insert_with(|| {
                self.kinds.push((file, kind));
                self.kinds.len() - 1
            });
        }
        (self.last as u64, number)
    }

    /// The file's index, and the place in words.
    pub(super) fn describe(&self, code: u64, number: u64) -> Option<(usize, String)> {
        let (file, kind) = *self.kinds.get(code as usize)?;
        let position = match kind {
            Position::Line(..) => return Some((file, format!("line {number}"))),
            Position::Byte(_) => Position::Byte(number),
            Position::Row(table, _) => Position::Row(table, number),
            Position::Location(id, _) => Position::Location(id, number),
            other => other,
        };
        Some((file, position.to_string()))
    }
}
