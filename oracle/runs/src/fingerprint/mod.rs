//! What another execution of the same workload would give again: the stuff of goldens and diffs.

mod diff;
mod snapshot;

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use rocprof_oracle_formats::{AgentRef, Category, Format, Name};

pub use diff::diff;
pub use snapshot::snapshot;

use crate::evidence::{Evidence, Field, Source, SourceFile, unpack_agent};
use crate::text::without_descriptor_suffix;
use crate::{Options, Run};

/// The records of one name in one format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Share {
    count: u64,
    digest: u64,
}

/// Keys that are texts name a format, or a file by its format and part.
#[derive(Debug, Default)]
struct Fingerprint {
    /// Each file, with its writer, schema version and whether it could be read.
    files: BTreeMap<String, String>,
    /// The columns of each table of each file.
    columns: BTreeMap<String, BTreeSet<String>>,
    /// The formats, the most exact first.
    formats: Vec<String>,
    /// `None` where the number depends on timing.
    counts: BTreeMap<Category, BTreeMap<String, Option<u64>>>,
    records: BTreeMap<Category, BTreeMap<Name, BTreeMap<String, Share>>>,
}

impl Fingerprint {
    fn of(run: &Run, options: &Options) -> io::Result<Self> {
        let evidence = Evidence::read(run, options, None);
        evidence.store.check()?;
        let mut fingerprint = Self::default();
        evidence.sources.iter().for_each(|source| fingerprint.add(source));
        Ok(fingerprint)
    }

    fn add(&mut self, source: &Source) {
        let label = &source.label;
        self.formats.push(label.clone());
        source.files.iter().for_each(|file| self.add_file(source, file));
        if let Some(style) = agent_labels(source) {
            self.columns
                .insert(format!("{label} agent labels"), BTreeSet::from([style.to_owned()]));
        }
        let is_sampled = |category: &Category| {
            matches!(category, Category::PcSampleHostTrap | Category::PcSampleStochastic)
        };
        for (category, count) in &source.counts {
            let count = (!is_sampled(category)).then_some(*count);
            self.counts.entry(category.clone()).or_default().insert(label.clone(), count);
        }
        for tally in source.tallies.iter().filter(|tally| !is_sampled(&tally.category)) {
            let names = self.records.entry(tally.category.clone()).or_default();
            // Direct Perfetto's spelling shares the kernel's line, and stays in the digest.
            let name = match tally.category {
                Category::KernelDispatch => without_descriptor_suffix(&tally.shown).into(),
                _ => tally.shown.clone(),
            };
            let share = names.entry(name).or_default().entry(label.clone()).or_default();
            share.count += tally.durations.count;
            share.digest = share.digest.wrapping_add(tally.digest);
        }
    }

    fn add_file(&mut self, source: &Source, file: &SourceFile) {
        let contents = &file.contents;
        let name = match source.format {
            Format::Csv => format!("{} {}", source.label, file.part),
            _ => source.label.clone(),
        };
        let facts = [
            source.is_converted().then(|| "converted".to_owned()),
            (source.format != Format::Csv && source.files.len() > 1)
                .then(|| format!("{} files", source.files.len())),
            contents
                .schema_version
                .as_ref()
                .map(|version| format!("version {}", version.escape_debug())),
            (!contents.complete).then(|| "cannot be read to its end".to_owned()),
        ];
        for (table, columns) in &contents.columns {
            let is_only_table = source.format == Format::Csv && contents.columns.len() == 1;
            let key = if is_only_table {
                name.clone()
            } else {
                format!("{name} {}", table.escape_debug())
            };
            self.columns
                .entry(key)
                .or_default()
                .extend(columns.iter().map(|column| column.escape_debug().to_string()));
        }
        self.files.insert(name, facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
    }
}

/// How the source spells an agent, which has changed between releases and broken its readers.
fn agent_labels(source: &Source) -> Option<&'static str> {
    let with_agents = [Category::KernelDispatch, Category::MemoryCopy, Category::CounterCollection];
    let agent =
        with_agents.iter().find_map(|category| source.first_row(category)?.get(Field::Agent))?;
    match unpack_agent(agent) {
        AgentRef::Logical(_) => Some("<number>"),
        AgentRef::Index(_) => Some("Agent <number>"),
        AgentRef::Typed(..) => Some("<type> <number>"),
        _ => None,
    }
}
