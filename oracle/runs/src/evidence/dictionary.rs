//! Short codes for the texts and places of one source, so that its rows hold only integers.

use rocprof_oracle_formats::{Name, Position};
use rustc_hash::FxHashMap;

const KEY_MARK: u64 = 1 << 63;
const BYTES_PER_TEXT: usize = 96;

/// Stands for `text` in every source.
pub(crate) fn text_key(text: &Name) -> u64 {
    text.digest() | KEY_MARK
}

/// Once the table is full, a text is kept only as its key: it is compared, but cannot be shown.
#[derive(Debug)]
pub(super) struct Texts {
    codes: FxHashMap<u64, u32>,
    texts: Vec<Name>,
    /// The bytes left for other texts and for markers, which can all be different.
    room: [usize; 2],
}

impl Texts {
    pub(super) fn new(bytes: usize) -> Self {
        Self { codes: FxHashMap::default(), texts: Vec::new(), room: [bytes / 2; 2] }
    }

    #[inline]
    pub(super) fn code(&mut self, text: &Name, is_marker: bool) -> u64 {
        let key = text_key(text);
        if let Some(code) = self.codes.get(&key) {
            return u64::from(*code);
        }
        let room = &mut self.room[usize::from(is_marker)];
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
