//! A run's files, columns and counts, which are the same in every version of a golden.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Formatter};
use std::io;

use rocprof_oracle_formats::{AgentRef, Category, Format, Sink};

use crate::evidence::{Evidence, Field, Observer, Source, SourceFile, unpack_agent};
use crate::{Options, Run};

/// Each format can be both the run's own and its origin's.
const MAX_SOURCES: usize = 2 * Format::ALL.len();
const LINE_WIDTH: usize = 100;

/// Keys that are texts name a format, or a file by its format and part.
#[derive(Debug, Default)]
pub(super) struct Layout {
    /// Each file, with its writer, schema version and whether it could be read.
    pub(super) files: BTreeMap<String, String>,
    /// The columns of each table of each file.
    pub(super) columns: BTreeMap<String, BTreeSet<String>>,
    /// The formats, the most exact first.
    pub(super) formats: Vec<String>,
    pub(super) counts: BTreeMap<Category, BTreeMap<String, u64>>,
}

impl Layout {
    /// Reads `run`, and gives a sink for each of its [`formats`](Self::formats) that has seen it.
    pub(super) fn read<S: Sink + Send>(
        run: &Run,
        options: &Options,
        new_sink: impl Fn() -> S,
    ) -> io::Result<(Self, Vec<S>)> {
        let mut sinks: Vec<_> = (0..MAX_SOURCES).map(|_| new_sink()).collect();
        let evidence = Evidence::read(run, options, sinks.iter_mut().map(|it| it as Observer));
        let mut layout = Self::default();
        evidence.sources.iter().for_each(|source| layout.add(source));
        evidence.store.check()?;
        sinks.truncate(layout.formats.len());
        Ok((layout, sinks))
    }

    fn add(&mut self, source: &Source) {
        let label = &source.label;
        self.formats.push(label.clone());
        source.files.iter().for_each(|file| self.add_file(source, file));
        if let Some(style) = agent_labels(source) {
            self.columns
                .insert(format!("{label} agent labels"), BTreeSet::from([style.to_owned()]));
        }
        for (category, count) in &source.counts {
            self.counts.entry(category.clone()).or_default().insert(label.clone(), *count);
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

    /// The number of records depends on timing where `is_sampled` holds, and is not given.
    pub(super) fn write_files_and_counts(
        &self,
        out: &mut Formatter,
        is_sampled: fn(&Category) -> bool,
    ) -> fmt::Result {
        writeln!(out, "\nfiles:")?;
        for (file, facts) in &self.files {
            writeln!(out, "  {file}{}{facts}", if facts.is_empty() { "" } else { ": " })?;
        }
        writeln!(out, "\ncounts:")?;
        for (category, counts) in in_released_order(&self.counts) {
            let show = |(format, count)| match is_sampled(category) {
                true => format!("{format} some"),
                false => format!("{format} {count}"),
            };
            writeln!(out, "  {category}: {}", Vec::from_iter(counts.iter().map(show)).join(", "))?;
        }
        Ok(())
    }

    pub(super) fn write_columns(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "\ncolumns:")?;
        for (table, columns) in &self.columns {
            let mut line = format!("  {table}:");
            for column in columns {
                if line.len() + column.len() >= LINE_WIDTH {
                    writeln!(out, "{line}")?;
                    "   ".clone_into(&mut line);
                }
                line = line + " " + column;
            }
            writeln!(out, "{line}")?;
        }
        Ok(())
    }
}

/// The categories that the first release knew, and then all others by name, as it listed them.
pub(super) fn in_released_order<T>(map: &BTreeMap<Category, T>) -> Vec<(&Category, &T)> {
    let mut entries = Vec::from_iter(map);
    entries.sort_by_key(|(it, _)| (**it > Category::PcSampleStochastic).then(|| it.as_str()));
    entries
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
