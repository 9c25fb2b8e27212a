//! Streams the rows under a header.

use std::borrow::Cow;

use super::header::Header;
use super::numbers::{self, BadNumber};
use super::split::{Dialect, Field, Split, line_end, past_line_end};
use crate::model::{FaultKind, Faults, Position, Step};
use crate::read::text::{TextWindow, excerpt};

/// The longest row.
const MAX_ROW_BYTES: usize = 1 << 20;

pub(super) struct Rows<'a> {
    window: TextWindow,
    header: &'a Header,
    free_text_column: Option<usize>,
    fields: Vec<Field>,
    /// The length of the row that is at the start of the window.
    length: usize,
    line: u64,
    has_more: bool,
}

/// A row that has as many fields as the header.
pub(super) struct Row<'a> {
    text: &'a str,
    fields: &'a [Field],
    header: &'a Header,
    pub(super) position: Position,
}

impl<'a> Rows<'a> {
    pub(super) fn new(mut window: TextWindow, header: &'a Header) -> Self {
        window.consume(header.end);
        let (free_text_column, line) = (header.free_text_column(), header.line + 1);
        Self {
            window,
            header,
            free_text_column,
            fields: Vec::new(),
            length: 0,
            line,
            has_more: true,
        }
    }

    /// The next sound row. Blank rows are passed over, and so are broken ones, with a fault.
    pub(super) fn next(&mut self, faults: &mut Faults) -> Step<Option<Row<'_>>> {
        loop {
            self.leave_row();
            let split = self.split(faults)?;
            if self.window.text().is_empty() {
                return Ok(None);
            }
            if self.accept(split, faults)? {
                let (text, position) = (self.window.text(), self.position());
                return Ok(Some(Row { text, fields: &self.fields, header: self.header, position }));
            }
        }
    }

    fn position(&self) -> Position {
        Position::Line(self.line, self.window.offset())
    }

    fn leave_row(&mut self) {
        let row = &self.window.text().as_bytes()[..self.length];
        if let Some((_, inside)) = row.split_last() {
            self.line += 1 + memchr::memchr_iter(b'\n', inside).count() as u64;
        }
        self.window.consume(std::mem::take(&mut self.length));
    }

    /// Splits the next row, with more text in view unless it plainly needs none.
    fn split(&mut self, faults: &mut Faults) -> Step<Split> {
        loop {
            let text = self.window.text().as_bytes();
            self.fields.clear();
            let split = self.dialect().split(text, 0, &mut self.fields);
            let is_sound = self.fields.len() == self.header.names.len()
                && matches!(split, Split::Row(length) if length < text.len());
            if is_sound || !self.has_more || text.len() > MAX_ROW_BYTES {
                return Ok(split);
            }
            self.has_more = self.window.extend(faults)?;
        }
    }

    fn dialect(&self) -> Dialect {
        self.header.dialect
    }

    /// Settles the length of the row, and tells whether it can be used.
    fn accept(&mut self, split: Split, faults: &mut Faults) -> Step<bool> {
        let text = self.window.text();
        let length = match split {
            Split::Row(length) => Some(length),
            Split::LastRow if !self.has_more => Some(text.len()),
            _ => None,
        };
        if let Some(length) = length {
            self.length = length;
            let is_blank = self.fields.iter().all(|field| field.raw(text).trim_start().is_empty());
            if is_blank || self.fields.len() == self.header.names.len() {
                return Ok(!is_blank);
            }
        }
        let found = length.map(|_| self.fields.len());
        Ok(self.recover(faults) || self.reject(found, faults).map(|()| false)?)
    }

    fn recover(&mut self, faults: &mut Faults) -> bool {
        let Some(column) = self.free_text_column else { return false };
        let (text, shape) = (self.window.text(), (column, self.header.names.len()));
        let recovered = self.dialect().recover(text.as_bytes(), shape, &mut self.fields);
        let Some(length) = recovered.filter(|&length| length < text.len() || !self.has_more) else {
            return false;
        };
        let (name, cell) = (&self.header.names[column], excerpt(self.fields[column].raw(text)));
        let cause = format_args!("{name} has quotes that are not escaped: {cell:?}");
        faults.add(FaultKind::UnescapedQuote, self.position(), cause);
        self.length = length;
        true
    }

    /// Reports a row that has `found` fields, or whose quotes do not pair.
    fn reject(&mut self, found: Option<usize>, faults: &mut Faults) -> Step {
        let (text, position) = (self.window.text(), self.position());
        let end = line_end(text.as_bytes(), 0);
        let (width, start) = (self.header.names.len(), excerpt(&text[..end]));
        if end == text.len() && self.has_more {
            let cause = format_args!("a row exceeds the limit of {MAX_ROW_BYTES} bytes");
            return Err(faults.stop(FaultKind::Unsupported, position, cause));
        }
        if end == text.len() && found.is_none_or(|found| found < width) {
            let cause = format_args!("the file is cut short, in the row {start:?}");
            return Err(faults.stop(FaultKind::Truncated, position, cause));
        }
        if let Some(found) = found {
            let cause =
                format_args!("the row has {found} fields and the header {width}: {start:?}");
            faults.add(FaultKind::RowWidth, position, cause);
        } else {
            faults.add(
                FaultKind::Corrupt,
                position,
                format_args!("the row's quotes do not pair: {start:?}"),
            );
            self.length = past_line_end(text.as_bytes(), end);
        }
        Ok(())
    }
}

impl<'a> Row<'a> {
    pub(super) fn raw(&self, column: usize) -> &'a str {
        self.fields[column].raw(self.text)
    }

    /// The text of a cell, less the apostrophe that keeps a spreadsheet from running it.
    pub(super) fn text(&self, column: usize) -> Cow<'a, str> {
        let mut text = self.fields[column].text(self.text);
        // What changed the line ends of the file changed those in its text too.
        if self.header.has_crlf && text.contains("\r\n") {
            text = text.replace("\r\n", "\n").into();
        }
        match text.strip_prefix('\'') {
            Some(rest)
                if rest.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r']) =>
            {
                rest.to_owned().into()
            }
            _ => text,
        }
    }

    /// `None` for an empty cell, and with a fault for a bad one.
    #[inline]
    pub(super) fn integer(&self, column: usize, faults: &mut Faults) -> Option<u64> {
        numbers::integer(self.raw(column)).map_err(|why| self.refuse(column, why, faults)).ok()
    }

    pub(super) fn real(&self, column: usize, faults: &mut Faults) -> Option<f64> {
        let value = numbers::real(self.raw(column), self.header.dialect.separator);
        value.map_err(|why| self.refuse(column, why, faults)).ok()
    }

    fn refuse(&self, column: usize, why: BadNumber, faults: &mut Faults) {
        if !self.raw(column).trim().is_empty() {
            let (kind, cause) = why.fault();
            self.report(column, kind, cause, faults);
        }
    }

    pub(super) fn report(&self, column: usize, kind: FaultKind, cause: &str, faults: &mut Faults) {
        let (name, cell) = (&self.header.names[column], excerpt(self.raw(column)));
        faults.add(kind, self.position, format_args!("{name} {cell:?} {cause}"));
    }
}
