//! All that was read of a run, in a form that is quick to compare.

mod agent;
mod details;
mod dictionary;
mod field;
mod flatten;
mod ingest;
#[cfg(test)]
pub(crate) mod made_up;
mod processes;
mod row;
mod source;
mod tally;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::{Category, Format, Name, Sink, Writer, read_within};
use rustc_hash::FxHashSet;

pub(crate) use agent::{canonical_agent, describe_agent, pack_agent, unpack_agent};
pub(crate) use dictionary::text_key;
use field::Unit;
pub(crate) use field::{Field, Fields, bits};
pub(crate) use flatten::{name_of, rename_of};
pub(crate) use ingest::Observer;
use processes::Processes;
pub(crate) use row::{Row, Sources, first_value, pack_rows, sources_of, unpack_rows};
pub(crate) use source::{Source, SourceFile, Span, TrackKind, bytes_for_names};
pub(crate) use tally::{Durations, OVERFLOW_NAME, Owner, Tally, mix};

use crate::job::InputFile;
use crate::provenance::date_sources;
use crate::sort::Store;
use crate::text::{listed, quoted, quoted_against};
use crate::{Options, Run};

/// From the format that keeps records most exactly to the one that keeps the least.
const BY_EXACTNESS: [Format; 5] =
    [Format::Json, Format::Rocpd, Format::Csv, Format::Perfetto, Format::Otf2];
/// The part of the memory that the tables of names of one file may take.
const SHARE_FOR_ONE_READER: u64 = 16;

pub(crate) const UNKNOWN_TEXT: &str = "(a name past the memory budget)";

/// Every format of one run, after reading.
#[derive(Debug)]
pub(crate) struct Evidence {
    pub(crate) name: PathBuf,
    pub(crate) sources: Vec<Source>,
    pub(crate) processes: Processes,
    pub(crate) store: Arc<Store>,
    /// The times of the converted files' records.
    pub(crate) converted_span: Span,
    /// The sources that show no kernel under its own name.
    pub(crate) always_renaming: Sources,
    marker_texts: FxHashSet<u64>,
    /// What each of [`Field::DETAILS`] holds.
    detail_names: Vec<details::DetailName>,
}

impl Evidence {
    /// Reads the formats of `run` in parallel. Each of `observers` sees one, from the most exact.
    pub(crate) fn read<'a>(
        run: &Run,
        options: &Options,
        observers: impl IntoIterator<Item = Observer<'a>>,
    ) -> Self {
        let mut observers = observers.into_iter();
        let store = Store::new(options.memory);
        let mut sources = unread_sources(run, options.memory);
        let read = |path: &Path, format, sink: &mut dyn Sink| {
            read_within(path, format, options.memory / SHARE_FOR_ONE_READER, sink)
        };
        let mut tasks: Vec<_> =
            sources.iter_mut().map(|source| (source, observers.next())).collect();
        tasks.sort_by_key(|(source, _)| Reverse(source.format != Format::Csv));
        rocprof_oracle_parallel::map(options.threads, tasks, |(source, observer)| {
            ingest::ingest(source, &store, options, observer, &read);
        });
        Self::of(run.name().to_owned(), sources, store)
    }

    /// Works out what takes all of `sources` to know.
    fn of(name: PathBuf, mut sources: Vec<Source>, store: Arc<Store>) -> Self {
        let detail_names = details::share(&mut sources);
        date_sources(&mut sources);
        note_kept_repeats(&mut sources);
        let processes = Processes::of(&sources);
        for index in 0..sources.len() {
            sources[index].has_absolute_indices =
                agent::has_absolute_indices(&sources[index], &sources[0], &processes);
        }
        let converted = sources.iter().filter(|source| source.is_converted());
        let markers = sources.iter().flat_map(|source| source.tallies_of(&Category::MarkerApi));
        Self {
            name,
            processes,
            converted_span: converted
                .fold(Span::default(), |span, source| span.joined(source.span)),
            always_renaming: always_renaming(&sources),
            marker_texts: markers.map(|tally| text_key(&tally.shown)).collect(),
            detail_names,
            sources,
            store,
        }
    }

    /// The categories that any source has records of.
    pub(crate) fn categories(&self) -> BTreeSet<&Category> {
        self.sources.iter().flat_map(|source| source.counts.keys()).collect()
    }

    /// The sources for which `test` holds.
    pub(crate) fn select(&self, test: impl Fn(&Source) -> bool) -> Sources {
        self.sources.iter().filter(|source| test(source)).fold(0, |set, source| set | source.bit())
    }

    pub(crate) fn each(&self, sources: Sources) -> impl Iterator<Item = &Source> {
        bits(sources).map(|index| &self.sources[index])
    }

    /// The sources in the order of reports.
    pub(crate) fn listed_sources(&self) -> Vec<&Source> {
        let mut sources: Vec<_> = self.sources.iter().collect();
        sources.sort_by_key(|source| (source.format, source.is_origin));
        sources
    }

    pub(crate) fn labels(&self, sources: Sources) -> String {
        listed(self.each(sources).map(|source| &source.label))
    }

    /// The most exact source with records of `category`; a fully read one, if there is any.
    pub(crate) fn best_source(&self, category: &Category) -> Option<&Source> {
        let holds = |source: &&Source| {
            source.counts.contains_key(category)
                && (source.row_count(category) > 0 || matches!(category, Category::Other(_)))
        };
        self.sources.iter().filter(holds).min_by_key(|source| !source.is_complete(category))
    }

    /// Names the file of `category` if `sources` is one source, and otherwise the run.
    pub(crate) fn place(&self, finding: Finding, sources: Sources, category: &Category) -> Finding {
        let only = self.each(sources).next().filter(|_| sources.count_ones() == 1);
        finding.in_file(only.and_then(|source| source.path_of(category)).unwrap_or(&self.name))
    }

    /// The text with this key, or [`UNKNOWN_TEXT`] if the tables of names were full.
    pub(crate) fn text(&self, key: u64) -> &str {
        self.known_text(key).map_or(UNKNOWN_TEXT, Name::as_str)
    }

    fn known_text(&self, key: u64) -> Option<&Name> {
        self.sources.iter().find_map(|source| source.texts.text(key))
    }

    /// Whether some marker has this text. If they are too many to list, any may.
    pub(crate) fn is_marker_text(&self, key: u64) -> bool {
        let has_more = |source: &Source| source.tallies.overflowed.contains(&Category::MarkerApi);
        self.marker_texts.contains(&key) || self.sources.iter().any(has_more)
    }

    fn detail_name(&self, field: Field) -> Option<&details::DetailName> {
        self.detail_names.get((field as usize).checked_sub(Field::FIRST_DETAIL)?)
    }

    /// A field's name for people.
    pub(crate) fn label(&self, field: Field) -> &str {
        self.detail_name(field).map_or(field.label(), |detail| &detail.name)
    }

    /// A field's value for people, who will compare it with `other`.
    pub(crate) fn show(&self, field: Field, value: u64, other: u64) -> String {
        match field.unit() {
            Unit::Number => value.to_string(),
            Unit::Detail if self.detail_name(field).is_none_or(|it| !it.is_text) => {
                value.to_string()
            }
            Unit::Hex => format!("{value:#x}"),
            Unit::Real => f64::from_bits(value).to_string(),
            Unit::Agent => describe_agent(value),
            Unit::Text | Unit::Detail => match self.known_text(value) {
                Some(text) => quoted_against(text, self.text(other)),
                None => format!("a text with the digest {value:016x}"),
            },
        }
    }

    /// Names the record of `row` in a message.
    pub(crate) fn describe(&self, category: &Category, row: &Row) -> String {
        let mut text = category.to_string();
        for field in [Field::Counter, Field::Name, Field::Instruction] {
            if let Some(name) = row.get(field).and_then(|key| self.known_text(key)) {
                text += &format!(" {}", quoted(name));
            }
        }
        let has_several = self.processes.all.len() > 1;
        let facts =
            [Field::Pid, Field::Correlation, Field::DispatchId, Field::Thread, Field::Start];
        let facts = facts.into_iter().filter(|field| has_several || *field != Field::Pid);
        let facts: Vec<_> = facts
            .filter_map(|field| Some(format!("{} {}", field.label(), row.get(field)?)))
            .collect();
        format!("{text} ({})", facts.join(", "))
    }
}

/// Finds out which of the dispatch ids that repeat in the run each database has a kernel for.
fn note_kept_repeats(sources: &mut [Source]) {
    let repeated = sources.iter().flat_map(|source| &source.repeated_dispatches);
    let repeated: BTreeSet<u64> = repeated.copied().collect();
    for source in sources.iter_mut().filter(|it| it.is_from_database() && !repeated.is_empty()) {
        let mut kept = BTreeSet::new();
        source.for_each_row(&Category::KernelDispatch, |row| {
            kept.extend(row.get(Field::DispatchId).filter(|id| repeated.contains(id)));
        });
        source.kept_repeated_dispatches = kept;
    }
}

fn always_renaming(sources: &[Source]) -> Sources {
    let kernels = |source| Source::tallies_of(source, &Category::KernelDispatch);
    let renamed = sources.iter().flat_map(kernels).filter(|tally| tally.shown != tally.plain);
    // Without the database, only the markers tell what the ranges were called.
    let markers = sources.iter().flat_map(|source| source.tallies_of(&Category::MarkerApi));
    let ranges: FxHashSet<_> = renamed.chain(markers).map(|tally| &tally.shown).collect();
    let is_range = |tally: &Tally| tally.shown.is_empty() || ranges.contains(&tally.shown);
    sources.iter().filter(|source| kernels(source).all(is_range)).map(Source::bit).sum()
}

fn unread_sources(run: &Run, memory: u64) -> Vec<Source> {
    let mut sources = Vec::<Source>::new();
    for (files, is_origin) in [(&run.origin, true), (&run.own, false)] {
        for format in BY_EXACTNESS {
            let mut files: Vec<_> = files.iter().filter(|file| file.format == format).collect();
            // An observer needs the agents before the counters.
            files.sort_by_key(|file| !file.is_agent_table());
            if files.is_empty() {
                continue;
            }
            for same in sources.iter_mut().filter(|source| source.format == format) {
                same.label = format!("source {format}");
            }
            let writer = files.iter().filter_map(|file| file.writer).max();
            let unread =
                files.iter().map(|it| SourceFile::unread(it.path.clone(), it.part.clone()));
            let source =
                Source::new(format, writer.unwrap_or(Writer::Direct), unread.collect(), memory);
            let is_direct = source.writer == Writer::Direct;
            let configuration = is_direct.then(|| files[0].configuration()).flatten();
            sources.push(Source { is_origin, configuration, ..source });
        }
    }
    sources.sort_by_key(Source::is_converted);
    let is_ours =
        |files: &[InputFile]| files.iter().any(|file| file.writer == Some(Writer::Oracle));
    let is_our_conversion = is_ours(&run.own) && !run.origin.is_empty() && !is_ours(&run.origin);
    let formats: Vec<_> = sources.iter().map(|source| source.format).collect();
    let is_detailed = |source: &&Source| !matches!(source.format, Format::Csv | Format::Otf2);
    let has_peers = sources.iter().filter(is_detailed).count() > 1;
    for (index, source) in sources.iter_mut().enumerate() {
        source.index = index;
        source.excluded.clone_from(&run.excluded);
        source.more_exact = formats[..index].to_vec();
        source.has_peer = has_peers && source.files.len() == 1;
        source.is_our_conversion = is_our_conversion && !source.is_origin;
        let siblings = if source.is_origin { &run.origin } else { &run.own };
        source.is_our_csv = source.is_direct(Format::Csv) && is_ours(siblings);
    }
    sources
}
