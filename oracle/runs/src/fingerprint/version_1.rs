//! Goldens of version 1, which have only a count and a digest for each name.
//!
//! Users keep these, so every byte of the text must stay as the first release gave it.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::io;

use rocprof_oracle_formats::{Category, Event, Name, Sink};
use rustc_hash::FxHashSet;

use super::fields::Record;
use super::layout::{Layout, in_released_order};
use crate::evidence::{mix, text_key};
use crate::text::{quoted, without_descriptor_suffix};
use crate::{Options, Run};

/// Beyond this many names, a category's further ones share a line. Kernels are all listed.
const MAX_NAMES: usize = 200;
/// Once a format's names have taken this, its further ones are counted as one.
const BYTES_FOR_NAMES: usize = 32 << 20;
const BYTES_PER_NAME: usize = 320;
const FURTHER_NAMES: &str = "(further names)";

/// Describes `run` in text that a fresh capture of the same workload gives again: its files and
/// columns, its counts, and for each kernel or function a count and a digest of its records.
///
/// Times, process and thread ids, addresses, counter values and the ids that threads race for are
/// left out. A change to any other field of a record, in any format, changes its name's line.
/// This is version 1; [`golden::snapshot`](crate::golden::snapshot) gives the present one.
pub fn snapshot(run: &Run, options: &Options) -> io::Result<String> {
    let (layout, recorders) = Layout::read(run, options, Recorder::default)?;
    let mut by_format: Vec<_> = layout.formats.iter().zip(recorders).collect();
    by_format.sort_by_key(|(format, _)| *format);
    let mut records = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for (format, recorder) in by_format {
        for ((category, name), share) in recorder.shares {
            let shares = records.entry(category).or_default().entry(name).or_default();
            shares.reserve_exact(1);
            shares.push((format.as_str(), share));
        }
    }
    Ok(Snapshot { layout: &layout, records }.to_string())
}

fn is_sampled(category: &Category) -> bool {
    matches!(category, Category::PcSampleHostTrap | Category::PcSampleStochastic)
}

/// The records of one name in one format.
#[derive(Default)]
struct Share {
    count: u64,
    digest: u64,
}

#[derive(Default)]
struct Recorder {
    shares: BTreeMap<(Category, Name), Share>,
    /// The names that have been paid for, each with its process and category.
    known: FxHashSet<u64>,
    bytes: usize,
    no_name: Name,
}

impl Sink for Recorder {
    fn event(&mut self, event: &Event) {
        let process = event.guid.as_ref().map_or(0, text_key) ^ event.pid.unwrap_or(0);
        let category = event.category.as_str().bytes().fold(0, |sum, it| mix([sum, it.into()]));
        let key = |names: [&Name; 2]| {
            mix([process, category, event.instant.into(), names[0].digest(), names[1].digest()])
        };
        Record::each_of(event, &self.no_name, |record| {
            let (mut name, own_key) = (record.shown.clone(), key([record.shown, record.plain]));
            if !self.known.contains(&own_key) {
                let (cost, is_marker) =
                    (BYTES_PER_NAME + name.len(), event.category == Category::MarkerApi);
                let reserve = if is_marker { self.known.len() * BYTES_PER_NAME } else { 0 };
                if self.bytes + cost + reserve <= BYTES_FOR_NAMES {
                    self.bytes += cost;
                    self.known.insert(own_key);
                } else {
                    name = FURTHER_NAMES.into();
                    self.known.insert(key([&name; 2]));
                }
            }
            let bare = without_descriptor_suffix(&name);
            if event.category == Category::KernelDispatch && bare.len() < name.len() {
                name = bare.into();
            }
            let share = self.shares.entry((event.category.clone(), name)).or_default();
            share.count += 1;
            share.digest = share.digest.wrapping_add(record.digest());
        });
    }
}

type Shares<'a> = Vec<(&'a str, Share)>;

struct Snapshot<'a> {
    layout: &'a Layout,
    records: BTreeMap<Category, BTreeMap<Name, Shares<'a>>>,
}

impl Display for Snapshot<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "run snapshot 1")?;
        self.layout.write_files_and_counts(out, is_sampled)?;
        for (category, names) in
            in_released_order(&self.records).into_iter().filter(|(it, _)| !is_sampled(it))
        {
            write_names(out, category, names)?;
        }
        self.layout.write_columns(out)
    }
}

fn write_names(
    out: &mut Formatter,
    category: &Category,
    names: &BTreeMap<Name, Shares>,
) -> fmt::Result {
    writeln!(out, "\n{category}:")?;
    let listed = if *category == Category::KernelDispatch { usize::MAX } else { MAX_NAMES };
    let formats = names.values().map(Vec::len).max().unwrap_or(0);
    for (name, shares) in names.iter().take(listed) {
        let most = shares.iter().map(|(_, share)| share.count).max().unwrap_or(0);
        write!(out, "  {most:>7} {:08x} {}", digest(shares.iter()), quoted(name))?;
        if shares.len() < formats || shares.iter().any(|(_, share)| share.count != most) {
            let counts = shares.iter().map(|(format, share)| format!("{format} {}", share.count));
            write!(out, " ({})", Vec::from_iter(counts).join(", "))?;
        }
        writeln!(out)?;
    }
    if let Some(further @ 1..) = names.len().checked_sub(listed) {
        let rest = digest(names.values().skip(listed).flatten());
        writeln!(out, "  {:>7} {rest:08x} and {further} further names", "")?;
    }
    Ok(())
}

fn digest<'a>(shares: impl Iterator<Item = &'a (&'a str, Share)>) -> u32 {
    shares.fold(0, |digest, (_, share)| mix([digest, share.count, share.digest])) as u32
}
