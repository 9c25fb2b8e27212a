//! Splits text into rows and fields.
//!
//! rocprofv3 quotes text but does not escape the quotes inside it, which no CSV library can read.
//! A row is first split as RFC 4180 says; one that does not come out right is split again around
//! its one column of free text.

use std::borrow::Cow;
use std::ops::Range;

/// The most fields in a row.
const MAX_FIELDS: usize = 1024;
/// The most lines in a text with unescaped quotes.
const MAX_RECOVERED_LINES: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub(super) separator: u8,
    /// Whether blanks follow each separator, and so are not part of the text.
    pub(super) is_padded: bool,
}

#[derive(Clone)]
pub(super) struct Field {
    range: Range<usize>,
    has_doubled_quotes: bool,
}

impl Field {
    /// The field as it stands in `row`, less its outer quotes.
    pub(super) fn raw<'a>(&self, row: &'a str) -> &'a str {
        &row[self.range.clone()]
    }

    pub(super) fn text<'a>(&self, row: &'a str) -> Cow<'a, str> {
        let raw = self.raw(row);
        if self.has_doubled_quotes { raw.replace("\"\"", "\"").into() } else { raw.into() }
    }
}

/// How splitting a row ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Split {
    /// At a line end; the row has this length with it.
    Row(usize),
    /// At the end of the text, outside quotes.
    LastRow,
    /// At the end of the text, inside quotes.
    OpenQuote,
    /// At a quote that neither ends a field nor is doubled, or after too many fields.
    Malformed,
}

impl Dialect {
    /// Appends the fields of the row at `start`.
    pub(super) fn split(self, text: &[u8], mut start: usize, fields: &mut Vec<Field>) -> Split {
        while fields.len() < MAX_FIELDS {
            let Some((field, end)) = self.field(text, start) else { return Split::OpenQuote };
            fields.push(field);
            match text.get(end) {
                Some(&byte) if byte == self.separator => start = end + 1,
                Some(b'\n' | b'\r') => return Split::Row(past_line_end(text, end)),
                Some(_) => break,
                None => return Split::LastRow,
            }
        }
        Split::Malformed
    }

    /// The field at `start`, and the index of the byte after it.
    #[inline]
    fn field(self, text: &[u8], mut start: usize) -> Option<(Field, usize)> {
        while self.is_padded && text.get(start) == Some(&b' ') {
            start += 1;
        }
        if text.get(start) != Some(&b'"') {
            let rest = &text[start..];
            let ends = |&byte: &u8| byte == self.separator || byte == b'\n' || byte == b'\r';
            let end = start + rest.iter().position(ends).unwrap_or(rest.len());
            return Some((Field { range: start..end, has_doubled_quotes: false }, end));
        }
        let (mut end, mut has_doubled_quotes) = (start + 1, false);
        loop {
            end += memchr::memchr(b'"', &text[end..])?;
            if text.get(end + 1) != Some(&b'"') {
                return Some((Field { range: start + 1..end, has_doubled_quotes }, end + 1));
            }
            (end, has_doubled_quotes) = (end + 2, true);
        }
    }

    /// Splits the first row into `width` fields, taking the quotes within `column` literally: that
    /// text ends at the first quote after which the right number of fields is left on the line.
    pub(super) fn recover(
        self,
        text: &[u8],
        (column, width): (usize, usize),
        fields: &mut Vec<Field>,
    ) -> Option<usize> {
        fields.clear();
        let mut start = 0;
        while fields.len() < column {
            let (field, end) = self.field(text, start)?;
            fields.push(field);
            start = (text.get(end) == Some(&self.separator)).then_some(end + 1)?;
        }
        let opening = (text.get(start) == Some(&b'"')).then_some(start + 1)?;
        let mut line = opening..line_end(text, opening);
        for _ in 0..MAX_RECOVERED_LINES {
            for closing in memchr::memchr_iter(b'"', &text[line.clone()]).map(|at| at + line.start)
            {
                fields.truncate(column);
                fields.push(Field { range: opening..closing, has_doubled_quotes: false });
                if self.ends_row(&text[..line.end], closing + 1, width, fields) {
                    return Some(past_line_end(text, line.end));
                }
            }
            let next = past_line_end(text, line.end);
            line = next..line_end(text, next);
            if next == text.len() || self.is_row(&text[line.clone()]) {
                break;
            }
        }
        None
    }

    /// Whether the rest of `line`, from `start`, brings `fields` to `width`.
    fn ends_row(
        self,
        line: &[u8],
        mut start: usize,
        width: usize,
        fields: &mut Vec<Field>,
    ) -> bool {
        while fields.len() < width && line.get(start) == Some(&self.separator) {
            let Some((field, end)) = self.field(line, start + 1) else { return false };
            if line.get(start + 1) != Some(&b'"') && line[field.range.clone()].contains(&b'"') {
                return false;
            }
            fields.push(field);
            start = end;
        }
        fields.len() == width && start == line.len()
    }

    /// Whether `line` looks like a row of its own, which recovery must not swallow.
    fn is_row(self, line: &[u8]) -> bool {
        let mut fields = Vec::new();
        line.starts_with(b"\"")
            && self.split(line, 0, &mut fields) == Split::LastRow
            && fields.len() > 2
    }
}

/// The index of the first line end from `start`, or else the length.
pub(super) fn line_end(text: &[u8], start: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |index| start + index)
}

/// The index after the line end at `end`.
pub(super) fn past_line_end(text: &[u8], end: usize) -> usize {
    (end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 }).min(text.len())
}
