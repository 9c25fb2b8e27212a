//! The counters and records of a golden, read back from its text.

use std::collections::BTreeMap;

use super::{COUNTED, COUNTERS, FIELD_INDENT, Mismatch, RECORDS, REPEATED, REST};
use crate::fingerprint::names::{Names, Share, Shares};
use crate::fingerprint::{changed_counters, paired};

#[derive(Default)]
pub(super) struct Parsed {
    counters: BTreeMap<String, bool>,
    records: BTreeMap<String, Names>,
    formats: Vec<String>,
    /// The other sections.
    remainder: String,
}

impl Parsed {
    /// `None` if the text is not as it was written.
    pub(super) fn of(text: &str, keeps_digests: bool) -> Option<Self> {
        let mut parsed = Self::default();
        for section in text.split("\n\n") {
            let mut lines = section.lines();
            let heading = lines.next()?;
            if heading == COUNTERS {
                for line in lines {
                    let (name, state) = take_name(line.trim_start())?;
                    parsed.counters.insert(name, state == COUNTED);
                }
            } else if let Some(heading) = heading.strip_prefix(RECORDS) {
                let (category, formats) = heading.strip_suffix(':')?.rsplit_once(" in ")?;
                let formats: Vec<_> = formats.split(", ").collect();
                let unknown =
                    formats.iter().filter(|it| !parsed.formats.iter().any(|known| known == *it));
                parsed.formats.extend(Vec::from_iter(unknown.map(|it| (*it).to_owned())));
                parsed.records.insert(category.to_owned(), names(lines, &formats, keeps_digests)?);
            } else {
                parsed.remainder = parsed.remainder + section + "\n";
            }
        }
        Some(parsed)
    }

    pub(super) fn compared_with(self, new: Self) -> Mismatch {
        // A format that only one has shows among the files.
        let shared = self.formats.iter().filter(|format| new.formats.contains(format));
        let formats: Vec<_> = shared.map(|format| [format; 2]).collect();
        let counters = changed_counters(&self.counters, &new.counters);
        let mut changes: Vec<_> = counters.iter().map(|line| format!("counter {line}")).collect();
        for (category, before, after) in paired(self.records, new.records) {
            let lines = before.changes(after, &formats);
            changes.extend(lines.iter().map(|line| format!("{category} {line}")));
        }
        Mismatch { changes, remainders: [self.remainder, new.remainder] }
    }
}

fn names<'a>(
    lines: impl Iterator<Item = &'a str>,
    formats: &[&str],
    keeps_digests: bool,
) -> Option<Names> {
    let (mut names, mut lines, mut fields) = (Names::default(), lines.peekable(), Vec::new());
    while let Some(line) = lines.next() {
        let (count, line) = line.trim_start().split_once(' ')?;
        let (digest, line) = line.split_once(' ')?;
        let digest = if keeps_digests { u32::from_str_radix(digest, 16).ok()? } else { 0 };
        let (name, counts) = take_name(line.strip_prefix(REST).unwrap_or(line))?;
        let counts: Vec<_> = match counts.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
            Some(counts) => counts.split(", ").filter_map(|it| it.rsplit_once(' ')).collect(),
            None => formats.iter().map(|format| (*format, count)).collect(),
        };
        let own = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(FIELD_INDENT)));
        let own: Vec<_> = own.map(str::trim_start).collect();
        if own != [REPEATED] {
            fields = own;
        }
        let share = |(format, count): (&str, &str)| {
            let fields = fields.iter().filter_map(|line| field_in(line, format)).collect();
            Some((format.to_owned(), Share { count: count.parse().ok()?, digest, fields }))
        };
        let shares = counts.into_iter().map(share).collect::<Option<Shares>>()?;
        if line.starts_with(REST) {
            (names.cutoff, names.rest) = (Some(name), shares);
        } else {
            names.listed.insert(name, shares);
        }
    }
    Some(names)
}

/// The line of [`Share::fields`] that `line` gives `format`, if it is about that.
fn field_in(line: &str, format: &str) -> Option<String> {
    let (label, values) = line.split_once(": ")?;
    let (label, formats) = label.split_once(" in ").unwrap_or((label, format));
    formats.split(", ").any(|it| it == format).then(|| format!("{label}: {values}\n"))
}

/// The quoted name that `text` starts with, and what follows it.
fn take_name(text: &str) -> Option<(String, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let name = values.next()?.ok()?;
    Some((name, text[values.byte_offset()..].trim_start()))
}
