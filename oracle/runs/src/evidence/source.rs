//! One format of a run, after reading.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rocprof_oracle_findings::Examples;
use rocprof_oracle_formats::{Category, Contents, Format, Process, Quirk, Writer};
use serde_json::Value;

use super::agent::{as_absolute, pack_agent};
use super::details::Details;
use super::dictionary::{Places, Texts};
use super::field::{Field, Fields, bits};
use super::row::Row;
use super::tally::{Owner, Tallies, Tally};
use crate::arguments::Arguments;
use crate::expectations::CountedKernels;
use crate::flows::Flows;
use crate::provenance::{Release, Releases};
use crate::side_tables::SideTables;
use crate::sort::Sorted;

/// The share of the memory budget for each of a source's two tables of names.
const SHARE_FOR_NAMES: u64 = 32;
const MIN_BYTES_FOR_NAMES: u64 = 4 << 20;
const MAX_REPEATED_DISPATCHES: usize = 1 << 16;

/// What each table of names, and each sheet of statistics, may take of `memory`.
pub(crate) fn bytes_for_names(memory: u64) -> usize {
    usize::try_from((memory / SHARE_FOR_NAMES).max(MIN_BYTES_FOR_NAMES)).unwrap_or(usize::MAX)
}

/// What a Perfetto counter track follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TrackKind {
    Copies,
    Allocations,
    Scratch,
    Counters,
}

impl TrackKind {
    pub(crate) const ALL: [Self; 4] =
        [Self::Copies, Self::Allocations, Self::Scratch, Self::Counters];

    pub(crate) fn category(self) -> Category {
        match self {
            Self::Copies => Category::MemoryCopy,
            Self::Allocations => Category::MemoryAllocation,
            Self::Scratch => Category::ScratchMemory,
            Self::Counters => Category::CounterCollection,
        }
    }

    pub(crate) fn of(category: &Category) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.category() == *category)
    }
}

/// The first and last of some records' starts, and of their ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub(crate) starts: (u64, u64),
    pub(crate) ends: (u64, u64),
}

impl Default for Span {
    fn default() -> Self {
        Self { starts: (u64::MAX, 0), ends: (u64::MAX, 0) }
    }
}

impl Span {
    pub(super) fn include(&mut self, start: u64, end: u64) {
        *self = self.joined(Self { starts: (start, start), ends: (end, end) });
    }

    pub(super) fn joined(self, other: Self) -> Self {
        let hull = |a: (u64, u64), b: (u64, u64)| (a.0.min(b.0), a.1.max(b.1));
        Self { starts: hull(self.starts, other.starts), ends: hull(self.ends, other.ends) }
    }

    /// Whether some time window keeps every record of the span, and leaves `row` out.
    pub(crate) fn could_exclude(self, row: &Row) -> bool {
        let is_outside = |time, (first, last)| first <= last && !(first..=last).contains(&time);
        let [start, end] = row.or_zero([Field::Start, Field::End]);
        is_outside(start, self.starts) || is_outside(end, self.ends)
    }
}

#[derive(Debug)]
pub(crate) struct SourceFile {
    pub(crate) path: PathBuf,
    pub(crate) part: String,
    pub(crate) contents: Contents,
    /// The records that end before they start.
    pub(crate) inverted: Examples,
}

impl SourceFile {
    pub(super) fn unread(path: PathBuf, part: String) -> Self {
        Self { path, part, contents: Contents::default(), inverted: Examples::default() }
    }

    pub(crate) fn is_agent_table(&self) -> bool {
        self.part == "agent_info"
    }

    /// Of a CSV file: whether it is one of statistics, by its name or by its rows.
    pub(crate) fn is_statistics(&self) -> bool {
        self.part.ends_with("_stats") || !self.contents.statistics.is_empty()
    }

    /// Of a CSV file: whether it is meant to hold records.
    pub(crate) fn is_of_records(&self) -> bool {
        !self.is_agent_table() && !self.is_statistics()
    }
}

/// The files of one format, and the rows that were read from them.
#[derive(Debug)]
pub(crate) struct Source {
    /// The index among the run's sources, which are ordered from the most exact.
    pub(crate) index: usize,
    /// The source's name in reports.
    pub(crate) label: String,
    pub(crate) format: Format,
    pub(crate) writer: Writer,
    /// The releases of ROCm that the writer may be from.
    pub(crate) releases: Releases,
    /// Whether the run's other files were made from this source.
    pub(crate) is_origin: bool,
    pub(crate) files: Vec<SourceFile>,
    /// The categories whose CSV files the user left out.
    pub(crate) excluded: Vec<Category>,
    /// What the files hold, as reports show it.
    pub(crate) counts: BTreeMap<Category, u64>,
    pub(crate) counter_instances: u64,
    /// Packed rows, by start time; counters are by dispatch and name.
    pub(crate) rows: BTreeMap<Category, Sorted<2>>,
    /// Kind of track, pid, agent, counter, time, value and multiplier.
    pub(crate) samples: Sorted<7>,
    pub(crate) sample_counts: [u64; TrackKind::ALL.len()],
    /// The counters on Perfetto's kernels: pid, correlation id, counter and value.
    pub(crate) annotations: Sorted<4>,
    pub(crate) tallies: Tallies,
    pub(crate) counted_kernels: CountedKernels,
    pub(crate) side_tables: SideTables,
    pub(crate) arguments: Arguments,
    pub(crate) flows: Flows,
    /// Whether another source has symbols or arguments to compare with its own.
    pub(crate) has_peer: bool,
    pub(crate) span: Span,
    /// Streams came with ROCm 7.0, so they date a file.
    pub(crate) has_streams: bool,
    /// Whether the label `Agent 2` means node 2, and not the relative index.
    pub(super) has_absolute_indices: bool,
    /// Whether this project's `convert` made the source from other files of the run.
    pub(crate) is_our_conversion: bool,
    /// Whether the source is CSV, which has no mark of its writer, among files with our mark.
    pub(super) is_our_csv: bool,
    pub(crate) repeated_dispatches: BTreeSet<u64>,
    /// The dispatch ids that repeat anywhere in the run, and that this source has a kernel for.
    pub(crate) kept_repeated_dispatches: BTreeSet<u64>,
    /// The agent of the first scratch allocation in the file.
    pub(crate) first_scratch_agent: Option<u64>,
    /// Whether it has the counters of a dispatch for several passes of a kernel replay.
    pub(crate) has_replay_passes: bool,
    /// The file of `--output-config` that was written with it.
    pub(crate) configuration: Option<Process>,
    pub(super) details: Details,
    pub(super) texts: Texts,
    pub(super) places: Places,
    /// The formats of the sources before this one.
    pub(super) more_exact: Vec<Format>,
    pub(crate) invariants: rocprof_oracle_invariants::Checked,
}

impl Source {
    /// A source whose files are still to be read.
    pub(super) fn new(format: Format, writer: Writer, files: Vec<SourceFile>, memory: u64) -> Self {
        let bytes = bytes_for_names(memory);
        Self {
            index: 0,
            label: format.to_string(),
            format,
            writer,
            releases: Releases::ALL,
            is_origin: false,
            files,
            excluded: Vec::new(),
            counts: BTreeMap::new(),
            counter_instances: 0,
            rows: BTreeMap::new(),
            samples: Sorted::default(),
            sample_counts: Default::default(),
            annotations: Sorted::default(),
            tallies: Tallies::new(bytes),
            counted_kernels: CountedKernels::default(),
            side_tables: SideTables::default(),
            arguments: Arguments::default(),
            flows: Flows::default(),
            has_peer: false,
            span: Span::default(),
            has_streams: false,
            has_absolute_indices: false,
            is_our_conversion: false,
            is_our_csv: false,
            repeated_dispatches: BTreeSet::new(),
            kept_repeated_dispatches: BTreeSet::new(),
            first_scratch_agent: None,
            has_replay_passes: false,
            configuration: None,
            details: Details::default(),
            texts: Texts::new(bytes),
            places: Places::default(),
            more_exact: Vec::new(),
            invariants: Default::default(),
        }
    }

    /// Whether `rocpd convert` wrote the source.
    pub(crate) fn is_converted(&self) -> bool {
        matches!(self.writer, Writer::ConvertedCpp | Writer::ConvertedPython)
    }

    /// Whether this project's `convert` wrote the source.
    pub(crate) fn is_ours(&self) -> bool {
        self.writer == Writer::Oracle || self.is_our_conversion || self.is_our_csv
    }

    /// One of rocprofv3's settings, as the source or its [configuration](Self::configuration) has it.
    pub(crate) fn setting(&self, key: &str) -> Option<&Value> {
        self.processes().chain(&self.configuration).find_map(|process| process.config.get(key))
    }

    /// Whether the source has the settings that rocprofv3 wrote it with.
    pub(crate) fn stores_settings(&self) -> bool {
        matches!(self.format, Format::Json | Format::Rocpd)
            && !self.is_ours()
            && self.processes().any(|process| process.config.contains_key("json_output"))
    }

    pub(crate) fn is_direct(&self, format: Format) -> bool {
        self.format == format && self.writer == Writer::Direct
    }

    /// Whether the source is a database, or was converted from one.
    pub(crate) fn is_from_database(&self) -> bool {
        self.format == Format::Rocpd || self.is_converted()
    }

    pub(crate) fn bit(&self) -> u64 {
        1 << self.index
    }

    pub(crate) fn row_count(&self, category: &Category) -> u64 {
        self.rows.get(category).map_or(0, Sorted::len)
    }

    pub(crate) fn tallies_of<'a>(
        &'a self,
        category: &'a Category,
    ) -> impl Iterator<Item = &'a Tally> {
        self.tallies.iter().filter(move |tally| tally.category == *category)
    }

    /// Whether a file has an array, table or header for `category`, with or without records.
    pub(crate) fn declares(&self, category: &Category) -> bool {
        self.files.iter().any(|file| file.contents.categories.contains(category))
    }

    /// Whether its records have details of so many names that some are not compared.
    pub(crate) fn has_uncompared_details(&self) -> bool {
        self.details.has_overflowed
    }

    pub(crate) fn holds_records(&self) -> bool {
        self.counts.values().any(|count| *count > 0)
    }

    /// The file that holds, or should hold, the records of `category`.
    pub(crate) fn file_of(&self, category: &Category) -> Option<&SourceFile> {
        let holds = |file: &&SourceFile| {
            let contents = &file.contents;
            let is_named_so =
                || category.as_str().starts_with(file.part.trim_end_matches("_trace"));
            self.format != Format::Csv
                || (contents.statistics.is_empty() && contents.categories.contains(category))
                || (!contents.complete && contents.categories.is_empty() && is_named_so())
        };
        self.files.iter().find(holds)
    }

    /// The file to name in a finding about `category`, if there is one such file.
    pub(crate) fn path_of(&self, category: &Category) -> Option<&Path> {
        let is_plain = self.format == Format::Csv || self.files.len() == 1;
        self.file_of(category).filter(|_| is_plain).map(|file| file.path.as_path())
    }

    /// Whether every file that may hold `category` was read to its end.
    pub(crate) fn is_complete(&self, category: &Category) -> bool {
        match self.format {
            Format::Csv => self.file_of(category).is_none_or(|file| file.contents.complete),
            _ => self.files.iter().all(|file| file.contents.complete),
        }
    }

    pub(crate) fn processes(&self) -> impl Iterator<Item = &Process> {
        self.files.iter().flat_map(|file| &file.contents.processes)
    }

    pub(super) fn note_repeated_dispatch(&mut self, id: u64) {
        if self.repeated_dispatches.len() < MAX_REPEATED_DISPATCHES {
            self.repeated_dispatches.insert(id);
        }
    }

    /// One of the source's agent labels, in the form that all sources share.
    pub(crate) fn agent(&self, label: u64) -> u64 {
        if self.has_absolute_indices { as_absolute(label) } else { label }
    }

    /// The number of records with each agent label, by process.
    pub(super) fn agent_loads(&self) -> impl Iterator<Item = (Owner, u64, u64)> {
        let loads = self.tallies.agents.iter();
        loads.map(|((owner, agent), (count, _))| (*owner, pack_agent(*agent), *count))
    }

    #[inline]
    pub(crate) fn has_quirk(&self, quirk: Quirk) -> bool {
        quirk.is_in(self.format, self.writer)
    }

    /// Whether the source gives a kernel's queue as the handle less 1.
    pub(crate) fn lowers_queues(&self) -> bool {
        self.has_quirk(Quirk::LoweredQueues) && self.releases.may_be_from(Release::V7_0)
    }

    /// Unpacks an entry of [`rows`](Self::rows), with each number in the field that it belongs in.
    pub(crate) fn unpack(&self, key: &[u64; 2], mut bytes: &[u8], row: &mut Row) {
        row.source = self.index;
        row.unpack(key[0], &mut bytes);
        for at in bits(row.held & Field::TEXT) {
            row.values[at] = self.texts.key_of(row.values[at]);
        }
        self.details.renumber(row);
        if self.has_absolute_indices {
            for field in [Field::Agent, Field::SourceAgent] {
                row.set(field, row.get(field).map(as_absolute));
            }
        }
        let Some(queue) = row.get(Field::Queue).filter(|_| !row.has(Field::IsScratch)) else {
            return;
        };
        if self.lowers_queues() {
            row.set(Field::Queue, queue.wrapping_add(1));
        }
        if self.has_quirk(Quirk::RankedQueues) {
            row.take(Field::Queue);
            row.set(Field::QueueOrdinal, queue);
        }
        if self.has_quirk(Quirk::ShownNamesOnly) {
            row.set(Field::Shown, row.get(Field::Name));
        }
    }

    /// Calls `visit` with each row of `category`.
    pub(crate) fn for_each_row(&self, category: &Category, mut visit: impl FnMut(&Row)) {
        let Some(rows) = self.rows.get(category) else { return };
        let mut row = Row::default();
        rows.cursor().for_each_entry(|key, bytes| {
            self.unpack(key, bytes, &mut row);
            visit(&row);
        });
    }

    pub(crate) fn first_row(&self, category: &Category) -> Option<Row> {
        let (cursor, mut row) = (self.rows.get(category)?.cursor(), Row::default());
        self.unpack(cursor.key()?, cursor.payload(), &mut row);
        Some(row)
    }

    /// The fields of the source's first row of `category`.
    pub(crate) fn fields_of(&self, category: &Category) -> Fields {
        self.first_row(category).map_or(0, |row| row.held)
    }

    /// The name of the row's file, and its place there.
    pub(crate) fn place_of(&self, row: &Row) -> String {
        let [kind, number] = row.or_zero([Field::PlaceKind, Field::Place]);
        self.places.describe(kind, number).map_or_else(String::new, |(file, place)| {
            let name = self.files[file].path.file_name().unwrap_or_default();
            format!("{}, {place}", name.display())
        })
    }
}
