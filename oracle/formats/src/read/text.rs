//! The text of a run, in which each byte that is not UTF-8 is a fault.

use std::path::Path;

use super::window::{READ_BYTES, Window};
use crate::model::{FaultKind, Faults, Position, Step};

/// Stands for each byte that is not UTF-8. Being one byte long, it keeps offsets true.
const REPLACEMENT: char = '?';
const EXCERPT_BYTES: usize = 60;

/// A sliding window of valid text. Offsets count its bytes as UTF-8, without a byte-order mark.
pub(super) struct TextWindow {
    source: Window<'static>,
    text: String,
    start: usize,
    offset: u64,
}

impl TextWindow {
    pub(super) fn open(path: &Path, faults: &mut Faults) -> Step<Self> {
        let source = Window::open_text(path, faults)?;
        let mut window = Self { source, text: String::new(), start: 0, offset: 0 };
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
        let used = self.append(has_more, faults);
        self.source.consume(used);
        Ok(true)
    }

    fn append(&mut self, has_more: bool, faults: &mut Faults) -> usize {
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
