//! The text of a run's golden, in its present version, and what a mismatch means.

mod parsed;

use std::fmt::{self, Display, Formatter};
use std::io;

use parsed::Parsed;

use super::fields::{LABELS, json_string};
use super::names::{Names, Shares};
use super::recorder::Limits;
use super::{Fingerprint, is_sampled};
use crate::{Options, Run};

/// The version that [`snapshot`] gives. [`crate::snapshot`] gives version 1.
pub const VERSION: u32 = 2;
/// About 5,000 kernels and 200 marker texts.
const LIMITS: Limits = Limits { kernels: 4 << 20, markers: 52 << 10 };

const COUNTERS: &str = "counters:";
const COUNTED: &str = "above 0";
const NEVER_COUNTED: &str = "always 0";
const RECORDS: &str = "records of ";
const FIELD_INDENT: &str = "            ";
/// In place of fields that are those of the previous name.
const REPEATED: &str = "as above";
const REST: &str = "and the names from ";

/// Describes `run` in text that a fresh capture of the same workload gives again: its files, columns
/// and counts, which counters were ever above 0, and the values that each kernel's or function's
/// records have.
///
/// Times, process and thread ids, addresses, counter values and the ids that threads race for are
/// left out. The text does not depend on `options`.
pub fn snapshot(run: &Run, options: &Options) -> io::Result<String> {
    Ok(Fingerprint::of(run, options, LIMITS)?.to_string())
}

/// How two snapshots differ.
#[derive(Debug)]
#[non_exhaustive]
pub struct Mismatch {
    /// Each counter, kernel or function that changed, with the field and both values.
    pub changes: Vec<String>,
    /// The parts of the two texts that those do not cover, and that a diff shows well.
    pub remainders: [String; 2],
}

impl Mismatch {
    /// Compares two texts of [`snapshot`]. Any text is taken, such as one that was edited.
    pub fn between(old: &str, new: &str) -> Self {
        // Digests also change with anything else, so they come last.
        let mut attempts = [false, true].into_iter().filter_map(|keeps_digests| {
            let [old, new] = [old, new].map(|text| Parsed::of(text, keeps_digests));
            Some(old?.compared_with(new?))
        });
        let found =
            attempts.find(|it| !it.changes.is_empty() || it.remainders[0] != it.remainders[1]);
        found.unwrap_or(Self { changes: Vec::new(), remainders: [old, new].map(str::to_owned) })
    }
}

impl Display for Fingerprint {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "run snapshot {VERSION}")?;
        self.layout.write_files_and_counts(out, is_sampled)?;
        if !self.counters.is_empty() {
            writeln!(out, "\n{COUNTERS}")?;
        }
        for (name, has_counted) in &self.counters {
            let state = if *has_counted { COUNTED } else { NEVER_COUNTED };
            writeln!(out, "  {} {state}", json_string(name))?;
        }
        for (category, names) in &self.records {
            write_names(out, category, names, &self.layout.formats)?;
        }
        self.layout.write_columns(out)
    }
}

fn write_names(out: &mut Formatter, category: &str, names: &Names, all: &[String]) -> fmt::Result {
    let has = |format: &&String| {
        names.listed.values().chain([&names.rest]).any(|it| it.contains_key(*format))
    };
    let formats: Vec<_> = all.iter().filter(has).map(String::as_str).collect();
    writeln!(out, "\n{RECORDS}{category} in {}:", formats.join(", "))?;
    let mut previous = Vec::new();
    for (name, shares) in &names.listed {
        write_counts(out, &json_string(name), shares, &formats)?;
        let fields = field_lines(shares, &formats);
        if fields.len() > 1 && fields == previous {
            writeln!(out, "{FIELD_INDENT}{REPEATED}")?;
        } else {
            fields.iter().try_for_each(|line| writeln!(out, "{FIELD_INDENT}{line}"))?;
        }
        previous = fields;
    }
    names.cutoff.iter().try_for_each(|cutoff| {
        write_counts(out, &format!("{REST}{}", json_string(cutoff)), &names.rest, &formats)
    })
}

fn write_counts(out: &mut Formatter, name: &str, shares: &Shares, formats: &[&str]) -> fmt::Result {
    let most = shares.values().map(|share| share.count).max().unwrap_or(0);
    let digest = shares.values().map(|share| share.digest).fold(0, u32::wrapping_add);
    write!(out, "  {most:>7} {digest:08x} {name}")?;
    if shares.len() < formats.len() || shares.values().any(|share| share.count != most) {
        let counts =
            formats.iter().filter_map(|it| Some(format!("{it} {}", shares.get(*it)?.count)));
        write!(out, " ({})", Vec::from_iter(counts).join(", "))?;
    }
    writeln!(out)
}

/// A line for each field, or where the formats differ in it, one for each group of them.
fn field_lines(shares: &Shares, formats: &[&str]) -> Vec<String> {
    let mut groups = Vec::<((&str, &str), Vec<&str>)>::new();
    for (format, share) in formats.iter().filter_map(|it| Some((*it, shares.get(*it)?))) {
        for field in share.fields() {
            match groups.iter_mut().find(|(known, _)| *known == field) {
                Some((_, formats)) => formats.push(format),
                None => groups.push((field, vec![format])),
            }
        }
    }
    groups.sort_by_key(|((label, _), _)| LABELS.iter().position(|it| it == label));
    let line = |((label, values), formats): ((&str, &str), Vec<&str>)| match formats.len() {
        count if count == shares.len() => format!("{label}: {values}"),
        _ => format!("{label} in {}: {values}", formats.join(", ")),
    };
    groups.into_iter().map(line).collect()
}
