//! Walks the outer levels of a JSON document, and has serde_json parse one record at a time.
//!
//! That keeps memory flat, gives each record its offset, and lets reading go on after a bad one.

use std::marker::PhantomData;
use std::path::Path;

use serde::Deserialize;
use serde::de::{DeserializeOwned, DeserializeSeed, IgnoredAny};
use serde_json::Value;
use serde_json::de::StrRead;

use crate::model::{FaultKind, Faults, Position, Step, Stop};
use crate::read::text::{TextWindow, excerpt};
use crate::read::window::MAX_RECORD_BYTES;

/// Below this many levels, a skipped value is taken as one record.
const SKIP_DEPTH: u32 = 3;
const MAX_PREVIEW_BYTES: usize = 2 << 20;

pub(super) type Parser<'a> = serde_json::Deserializer<StrRead<'a>>;

pub(super) struct Scanner {
    window: TextWindow,
}

/// An object or array that has been entered.
pub(super) struct Level {
    closer: u8,
    is_first: bool,
}

impl Scanner {
    pub(super) fn open(path: &Path, faults: &mut Faults) -> Step<Self> {
        Ok(Self { window: TextWindow::open(path, faults)? })
    }

    pub(super) fn offset(&self) -> u64 {
        self.window.offset()
    }

    pub(super) fn position(&self) -> Position {
        Position::Byte(self.offset())
    }

    /// Moves forwards to an offset that another scanner has been at.
    pub(super) fn advance_to(&mut self, offset: u64, faults: &mut Faults) -> Step {
        loop {
            let missing =
                usize::try_from(offset.saturating_sub(self.offset())).unwrap_or(usize::MAX);
            self.window.consume(self.window.text().floor_char_boundary(missing));
            if self.offset() >= offset || !self.window.extend(faults)? {
                return Ok(());
            }
        }
    }

    /// The next byte that is not white space.
    pub(super) fn peek(&mut self, faults: &mut Faults) -> Step<Option<u8>> {
        loop {
            let bytes = self.window.text().as_bytes();
            let blank = bytes.iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            let next = bytes.get(blank).copied();
            self.window.consume(blank);
            if next.is_some() || !self.window.extend(faults)? {
                return Ok(next);
            }
        }
    }

    fn expect(&mut self, wanted: u8, faults: &mut Faults) -> Step {
        if self.peek(faults)? != Some(wanted) {
            return Err(self.unexpected(&format!("`{}`", char::from(wanted)), faults));
        }
        self.window.consume(1);
        Ok(())
    }

    pub(super) fn unexpected(&self, wanted: &str, faults: &mut Faults) -> Stop {
        match excerpt(self.window.text()) {
            "" => self.cut_short(faults),
            found => {
                let cause = format_args!("invalid JSON: expected {wanted}, found {found:?}");
                faults.stop(FaultKind::Corrupt, self.position(), cause)
            }
        }
    }

    fn cut_short(&self, faults: &mut Faults) -> Stop {
        let end = Position::Byte(self.offset() + self.window.text().len() as u64);
        faults.stop(FaultKind::Truncated, end, "the file is cut short: its JSON is not closed")
    }

    pub(super) fn object(&mut self, faults: &mut Faults) -> Step<Level> {
        self.expect(b'{', faults).map(|()| Level { closer: b'}', is_first: true })
    }

    pub(super) fn array(&mut self, faults: &mut Faults) -> Step<Level> {
        self.expect(b'[', faults).map(|()| Level { closer: b']', is_first: true })
    }

    /// Moves to the next element of `level`, or past its end.
    pub(super) fn next(&mut self, level: &mut Level, faults: &mut Faults) -> Step<bool> {
        if self.peek(faults)? == Some(level.closer) {
            self.window.consume(1);
            return Ok(false);
        }
        if !std::mem::take(&mut level.is_first) {
            self.expect(b',', faults)?;
        }
        match self.peek(faults)? {
            None | Some(b']' | b'}' | b',') => Err(self.unexpected("a value", faults)),
            Some(_) => Ok(true),
        }
    }

    /// Moves to the next value of an object, and gives its key.
    pub(super) fn key(&mut self, level: &mut Level, faults: &mut Faults) -> Step<Option<String>> {
        if !self.next(level, faults)? {
            return Ok(None);
        }
        if !self.window.text().starts_with('"') {
            return Err(self.unexpected("a key", faults));
        }
        let key = self.value(faults)?.ok_or(Stop)?;
        self.expect(b':', faults)?;
        self.peek(faults)?;
        Ok(Some(key))
    }

    /// Parses the next value. One that is not what it should be is a fault, and is passed over.
    pub(super) fn value<T: DeserializeOwned>(&mut self, faults: &mut Faults) -> Step<Option<T>> {
        self.parse(faults, |parser| PhantomData.deserialize(parser))
    }

    /// Parses each element of the next value, which must be an array.
    pub(super) fn each<T: DeserializeOwned>(
        &mut self,
        faults: &mut Faults,
        mut take: impl FnMut(T),
    ) -> Step {
        let mut level = self.array(faults)?;
        while self.next(&mut level, faults)? {
            self.value(faults)?.into_iter().for_each(&mut take);
        }
        Ok(())
    }

    /// As [`value`](Self::value), through a function that may be called more than once.
    pub(super) fn parse<T>(
        &mut self,
        faults: &mut Faults,
        mut parse: impl FnMut(&mut Parser<'_>) -> serde_json::Result<T>,
    ) -> Step<Option<T>> {
        loop {
            let text = self.window.text();
            let mut parser = Parser::from_str(text);
            let outcome = parse(&mut parser);
            let length = match outcome {
                // A number at the very end of the window may go on.
                Ok(_) => {
                    Some(parser.into_iter::<IgnoredAny>().byte_offset()).filter(|&n| n < text.len())
                }
                Err(_) => extent(text.as_bytes()),
            };
            if let Some(length) = length {
                let value = outcome.map_err(|error| self.report(&error, faults)).ok();
                self.window.consume(length);
                return Ok(value);
            }
            let is_full = text.len() > MAX_RECORD_BYTES;
            if is_full || !self.window.extend(faults)? {
                return Err(self.give_up(outcome.err(), is_full, faults));
            }
        }
    }

    /// The last record, or the one that fills the window, has no end.
    fn give_up(
        &self,
        error: Option<serde_json::Error>,
        is_full: bool,
        faults: &mut Faults,
    ) -> Stop {
        let text = self.window.text();
        match error.filter(|error| !error.is_eof() && index_of(error, text) + 1 < text.len()) {
            Some(error) => {
                self.report(&error, faults);
                Stop
            }
            None if is_full => {
                let cause = format_args!("a record exceeds the limit of {MAX_RECORD_BYTES} bytes");
                faults.stop(FaultKind::Unsupported, self.position(), cause)
            }
            None => self.cut_short(faults),
        }
    }

    fn report(&self, error: &serde_json::Error, faults: &mut Faults) {
        let text = self.window.text();
        let index = text.floor_char_boundary(index_of(error, text));
        let near = excerpt(&text[text.floor_char_boundary(index.saturating_sub(40))..]);
        // serde_json counts lines and columns from the record, which would mislead.
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(start, _)| start);
        let (kind, prefix) = match error.is_data() {
            true => (FaultKind::BadValue, "unexpected JSON"),
            false => (FaultKind::Corrupt, "invalid JSON"),
        };
        let message = &message[..message.floor_char_boundary(200)];
        let position = Position::Byte(self.offset() + index as u64);
        faults.add(kind, position, format_args!("{prefix}: {message}, near {near:?}"));
    }

    /// Parses the next value and stays where it is. It is null if that fails.
    pub(super) fn preview(&mut self, faults: &mut Faults) -> Step<Value> {
        while extent(self.window.text().as_bytes()).is_none()
            && self.window.text().len() < MAX_PREVIEW_BYTES
            && self.window.extend(faults)?
        {}
        let text = self.window.text();
        let text = &text[..text.floor_char_boundary(MAX_PREVIEW_BYTES)];
        Ok(Value::deserialize(&mut Parser::from_str(text)).unwrap_or_default())
    }

    /// Checks the syntax of the next value, however large, and passes over it.
    pub(super) fn skip(&mut self, faults: &mut Faults) -> Step {
        self.skip_levels(SKIP_DEPTH, faults)
    }

    fn skip_levels(&mut self, depth: u32, faults: &mut Faults) -> Step {
        match self.peek(faults)? {
            Some(b'[') => self.each(faults, |IgnoredAny| ()),
            Some(b'{') if depth > 0 => {
                let mut level = self.object(faults)?;
                while self.key(&mut level, faults)?.is_some() {
                    self.skip_levels(depth - 1, faults)?;
                }
                Ok(())
            }
            _ => self.value::<IgnoredAny>(faults).map(drop),
        }
    }
}

/// The index in `text` at which serde_json found `error`.
fn index_of(error: &serde_json::Error, text: &str) -> usize {
    let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1)
}

/// The length of the value that `bytes` starts with, by its brackets and quotes alone.
fn extent(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
    for (index, &byte) in bytes.iter().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' if in_string => is_escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' | b',' | b':' if depth == 0 => return Some(index),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    None
}
