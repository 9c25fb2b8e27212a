//! The text of a run's golden.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::io;

use rocprof_oracle_formats::{Category, Name};

use super::{Fingerprint, Share};
use crate::evidence::mix;
use crate::text::quoted;
use crate::{Options, Run};

const VERSION: u32 = 1;
/// Beyond this many names, a category's further ones share a line. Kernels are all listed.
const MAX_NAMES: usize = 200;
const LINE_WIDTH: usize = 100;

/// Describes `run` in text that a fresh capture of the same workload gives again: its files and
/// columns, its counts, and for each kernel or function a count and a digest of its records.
///
/// Times, process and thread ids, addresses, counter values and the ids that threads race for are
/// left out. A change to any other field of a record, in any format, changes its name's line.
pub fn snapshot(run: &Run, options: &Options) -> io::Result<String> {
    Ok(Fingerprint::of(run, options)?.to_string())
}

impl Display for Fingerprint {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "run snapshot {VERSION}\n\nfiles:")?;
        for (file, facts) in &self.files {
            writeln!(out, "  {file}{}{facts}", if facts.is_empty() { "" } else { ": " })?;
        }
        writeln!(out, "\ncounts:")?;
        for (category, counts) in &self.counts {
            let show = |(format, count): (&String, &Option<u64>)| {
                format!("{format} {}", count.map_or("some".to_owned(), |count| count.to_string()))
            };
            writeln!(
                out,
                "  {category}: {}",
                counts.iter().map(show).collect::<Vec<_>>().join(", ")
            )?;
        }
        for (category, names) in &self.records {
            write_names(out, category, names)?;
        }
        writeln!(out, "\ncolumns:")?;
        self.columns
            .iter()
            .try_for_each(|(table, columns)| write_wrapped(out, table, columns.iter()))
    }
}

fn write_names(
    out: &mut Formatter<'_>,
    category: &Category,
    names: &BTreeMap<Name, BTreeMap<String, Share>>,
) -> fmt::Result {
    writeln!(out, "\n{category}:")?;
    let listed = if *category == Category::KernelDispatch { usize::MAX } else { MAX_NAMES };
    let formats = names.values().map(BTreeMap::len).max().unwrap_or(0);
    for (name, shares) in names.iter().take(listed) {
        let most = shares.values().map(|share| share.count).max().unwrap_or(0);
        write!(out, "  {most:>7} {:08x} {}", digest(shares.values()) as u32, quoted(name))?;
        if shares.len() < formats || shares.values().any(|share| share.count != most) {
            let counts: Vec<_> =
                shares.iter().map(|(format, share)| format!("{format} {}", share.count)).collect();
            write!(out, " ({})", counts.join(", "))?;
        }
        writeln!(out)?;
    }
    if names.len() > listed {
        let rest = digest(names.values().skip(listed).flat_map(BTreeMap::values));
        writeln!(
            out,
            "  {:>7} {:08x} and {} further names",
            "",
            rest as u32,
            names.len() - listed
        )?;
    }
    Ok(())
}

fn digest<'a>(shares: impl Iterator<Item = &'a Share>) -> u64 {
    shares.fold(0, |digest, share| mix([digest, share.count, share.digest]))
}

fn write_wrapped<'a>(
    out: &mut Formatter<'_>,
    table: &str,
    columns: impl Iterator<Item = &'a String>,
) -> fmt::Result {
    let mut line = format!("  {table}:");
    for column in columns {
        if line.len() + column.len() >= LINE_WIDTH {
            writeln!(out, "{line}")?;
            "   ".clone_into(&mut line);
        }
        line = line + " " + column;
    }
    writeln!(out, "{line}")
}
