//! Text as people store it: with a byte-order mark, in UTF-16, or with bytes that are not UTF-8.

use std::path::Path;

use super::window::{READ_BYTES, Window};
use crate::model::{FaultKind, Faults, Position, Step};

/// Stands for each byte that is not UTF-8. Being one byte long, it keeps offsets true.
const REPLACEMENT: char = '?';
const EXCERPT_BYTES: usize = 60;

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16(fn([u8; 2]) -> u16),
}

/// A sliding window of valid text. Offsets in a UTF-16 file are those of its text as UTF-8.
pub(super) struct TextWindow {
    source: Window<'static>,
    encoding: Encoding,
    text: String,
    start: usize,
    offset: u64,
}

impl TextWindow {
    pub(super) fn open(path: &Path, faults: &mut Faults) -> Step<Self> {
        let mut source = Window::open(path, faults)?;
        let (encoding, mark) = match source.bytes() {
            [0xef, 0xbb, 0xbf, ..] => (Encoding::Utf8, 3),
            [0xff, 0xfe, ..] => (Encoding::Utf16(u16::from_le_bytes), 2),
            [0xfe, 0xff, ..] => (Encoding::Utf16(u16::from_be_bytes), 2),
            _ => (Encoding::Utf8, 0),
        };
        source.consume(mark);
        let mut window =
            Self { source, encoding, text: String::new(), start: 0, offset: mark as u64 };
        window.extend(faults)?;
        Ok(window)
    }

    pub(super) fn text(&self) -> &str {
        &self.text[self.start..]
    }

    /// Where [`text`](Self::text) begins in the file.
    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    pub(super) fn consume(&mut self, length: usize) {
        self.start += length;
        self.offset += length as u64;
    }

    /// Appends more text, about as much again as there is; `false` at the end of the file.
    pub(super) fn extend(&mut self, faults: &mut Faults) -> Step<bool> {
        self.text.drain(..self.start);
        self.start = 0;
        let has_more = self.source.prefetch(self.text.len().max(READ_BYTES));
        if !self.source.fill(1, faults)? {
            return Ok(false);
        }
        let used = match self.encoding {
            Encoding::Utf8 => self.append_utf8(has_more, faults),
            Encoding::Utf16(unit) => self.append_utf16(unit, has_more, faults),
        };
        self.source.consume(used);
        Ok(true)
    }

    fn append_utf8(&mut self, has_more: bool, faults: &mut Faults) -> usize {
        let mut bytes = self.source.bytes();
        // A character at the end may be incomplete, so it waits for the next round.
        let last_lead = bytes.iter().rev().take(3).position(|&byte| byte >= 0xc0);
        if let Some(back) = last_lead.filter(|_| has_more) {
            bytes = &bytes[..bytes.len() - back - 1];
        }
        if let Ok(text) = str::from_utf8(bytes) {
            self.text.push_str(text);
            return bytes.len();
        }
        let base = self.offset;
        append_repaired(&mut self.text, bytes, faults, |index| Position::Byte(base + index as u64));
        bytes.len()
    }

    fn append_utf16(&mut self, unit: fn([u8; 2]) -> u16, more: bool, faults: &mut Faults) -> usize {
        let bytes = self.source.bytes();
        let mut pairs = bytes.as_chunks::<2>().0;
        if more && pairs.last().is_some_and(|&last| (0xd800..0xdc00).contains(&unit(last))) {
            pairs = &pairs[..pairs.len() - 1];
        }
        for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
            if let Err(error) = &decoded {
                let position = Position::Byte(self.offset + self.text.len() as u64);
                faults.add(FaultKind::InvalidUtf8, position, format_args!("in UTF-16: {error}"));
            }
            self.text.push(decoded.unwrap_or(REPLACEMENT));
        }
        if more { pairs.len() * 2 } else { bytes.len() }
    }
}

/// `bytes` as text, with a fault for what is not UTF-8.
pub(super) fn repair(bytes: &[u8], position: Position, faults: &mut Faults) -> String {
    let mut text = String::new();
    append_repaired(&mut text, bytes, faults, |_| position);
    text
}

fn append_repaired(
    text: &mut String,
    bytes: &[u8],
    faults: &mut Faults,
    position: impl Fn(usize) -> Position,
) {
    for (index, chunk) in bytes.utf8_chunks().enumerate() {
        text.push_str(chunk.valid());
        let Some(byte) = chunk.invalid().first() else { continue };
        // Bad bytes in a row are one fault.
        if index == 0 || !chunk.valid().is_empty() {
            let before = &text[text.ceil_char_boundary(text.len().saturating_sub(EXCERPT_BYTES))..];
            let cause = format_args!("the byte {byte:#04x} is not valid UTF-8, after {before:?}");
            faults.add(FaultKind::InvalidUtf8, position(text.len()), cause);
        }
        text.extend(chunk.invalid().iter().map(|_| REPLACEMENT));
    }
}

/// The start of `text`, short enough to quote in a message.
pub(super) fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(EXCERPT_BYTES)]
}
