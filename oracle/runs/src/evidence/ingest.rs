//! The sink that takes in one source.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rocprof_oracle_formats::{
    AgentRef, ArgumentDigest, Category, Contents, Event, Format, Name, Process, Sink, TableEntry,
    TrackSample, Writer,
};
use rocprof_oracle_invariants::Checker;

use super::agent::pack_agent;
use super::dictionary::{Pool, text_key};
use super::field::Field;
use super::flatten::{flatten, name_of, rename_of, sum_counters};
use super::row::Row;
use super::source::{Source, TrackKind, bytes_for_names};
use super::tally::{Owner, mix};
use crate::Options;
use crate::arguments::ArgumentCollector;
use crate::side_tables::SideTableCollector;
use crate::sort::{Sorter, Store};
use crate::text::{quoted, releases_memory};

const RECORDS_PER_PROGRESS: u64 = 16 << 10;
/// Further unknown categories are counted as one.
const MAX_CATEGORIES: usize = 256;
/// Ids from here on are not checked for repeats.
const MAX_DISPATCH_ID: u64 = 1 << 27;

/// A process and a dispatch id.
type Dispatch = (Owner, Option<u64>);
pub(crate) type Observer<'a> = &'a mut (dyn Sink + Send);
/// What streams a file into a sink. Tests stand in for files with it.
type Reader<'a> = &'a dyn Fn(&Path, Format, &mut dyn Sink) -> Contents;

/// Reads all the files of `source` into its rows and totals.
pub(super) fn ingest(
    source: &mut Source,
    store: &Arc<Store>,
    options: &Options,
    observer: Option<Observer>,
    read: Reader,
) {
    let writer = if source.is_ours() { Writer::Oracle } else { source.writer };
    let mut sink = Ingest {
        invariants: Checker::new(source.format, writer, &source.more_exact, store),
        side_tables: SideTableCollector::new(store, source.has_peer),
        arguments: ArgumentCollector::new(store),
        source,
        store,
        options,
        observer,
        file: 0,
        lanes: Vec::new(),
        samples: Sorter::new(store),
        annotations: Sorter::new(store),
        counter_tracks: BTreeSet::new(),
        seen_dispatches: Default::default(),
        last_counters: None,
        row: Row::default(),
        no_name: Name::default(),
        unreported: 0,
    };
    for file in 0..sink.source.files.len() {
        sink.read_file(file, read);
    }
    sink.finish();
}

/// The rows of one category.
struct Lane {
    category: Category,
    rows: Sorter<2>,
    count: u64,
}

struct Ingest<'a, 'o> {
    source: &'a mut Source,
    store: &'a Arc<Store>,
    options: &'a Options<'a>,
    observer: Option<Observer<'o>>,
    file: usize,
    lanes: Vec<Lane>,
    samples: Sorter<7>,
    annotations: Sorter<4>,
    side_tables: SideTableCollector,
    arguments: ArgumentCollector,
    counter_tracks: BTreeSet<(Option<u64>, u64)>,
    /// The current process, and one bit for each of its dispatch ids.
    seen_dispatches: (Owner, Vec<u64>),
    /// The dispatch of the last counters, with their start and end.
    last_counters: Option<(Dispatch, [Option<u64>; 2])>,
    row: Row,
    no_name: Name,
    invariants: Checker,
    unreported: u64,
}

impl Sink for Ingest<'_, '_> {
    fn process(&mut self, process: &Process) {
        self.invariants.process(process);
        if let Some(observer) = &mut self.observer {
            observer.process(process);
        }
    }

    fn event(&mut self, event: &Event) {
        self.invariants.event(event);
        if let Some(observer) = &mut self.observer {
            observer.event(event);
        }
        let lane = self.lane(&event.category);
        flatten(event, &mut self.source.texts, &mut self.row);
        self.source.details.flatten(&event.details, &mut self.source.texts, &mut self.row);
        let (kind, place) = self.source.places.code(self.file, event.position);
        self.row.set(Field::PlaceKind, kind);
        self.row.set(Field::Place, place);
        self.note_times(event);
        if self.source.format == Format::Perfetto {
            self.source.flows.add(event);
        }
        self.source.has_streams |= event.stream.is_some();
        match event.category {
            Category::CounterCollection => self.add_counters(event, lane),
            Category::SpmCounterCollection => self.add_streamed_counters(event, lane),
            Category::KernelDispatch => {
                self.note_kernel(event, lane);
                self.add_record(event, lane);
            }
            Category::ScratchMemory if !event.name.as_deref().is_some_and(releases_memory) => {
                let first = &mut self.source.first_scratch_agent;
                *first = first.or(self.row.get(Field::Agent));
                self.add_record(event, lane);
            }
            _ => self.add_record(event, lane),
        }
        self.unreported += 1;
        if self.unreported == RECORDS_PER_PROGRESS {
            self.report_progress();
        }
    }

    fn track_sample(&mut self, sample: &TrackSample) {
        self.invariants.track_sample(sample);
        if let Some(observer) = &mut self.observer {
            observer.track_sample(sample);
        }
        let Some(kind) = sample.category.as_ref().and_then(TrackKind::of) else { return };
        let counter = sample.counter.as_ref().map_or(0, |name| {
            self.source.texts.code(name, Pool::Vocabulary);
            self.counter_tracks.insert((sample.pid, sample.track.digest()));
            text_key(name)
        });
        self.source.sample_counts[kind as usize] += 1;
        if let (TrackKind::Counters, Some(agent)) = (kind, sample.agent) {
            // A run of counters alone has no other label to tell the numbering by.
            self.source
                .tallies
                .agents
                .entry((Owner { pid: sample.pid, guid: None }, agent))
                .or_insert((1, 0));
        }
        self.samples.push([
            kind as u64,
            sample.pid.unwrap_or(0),
            pack_agent(sample.agent.unwrap_or(AgentRef::Null)),
            counter,
            sample.time,
            sample.value.to_bits(),
            sample.multiplier,
        ]);
    }

    fn table_entry(&mut self, entry: &TableEntry<'_>) {
        self.side_tables.add(entry);
    }

    fn argument_digest(&mut self, category: &Category, correlation: u64, digest: ArgumentDigest) {
        self.arguments.add(category, correlation, digest);
    }

    fn compares_formats(&self) -> bool {
        self.source.has_peer
    }

    fn statistics_limit(&self) -> usize {
        bytes_for_names(self.options.memory)
    }

    fn is_done(&self) -> bool {
        self.store.has_failed()
    }
}

impl Ingest<'_, '_> {
    fn read_file(&mut self, index: usize, read: Reader) {
        self.file = index;
        self.invariants.begin_file(&self.source.files[index].path);
        let path = self.source.files[index].path.clone();
        let mut contents = read(&path, self.source.format, self);
        self.invariants.end_file(&contents);
        if let (Format::Csv, Some(observer)) = (self.source.format, &mut self.observer) {
            let agent_tables = contents.processes.iter().filter(|it| !it.agents.is_empty());
            agent_tables.for_each(|process| observer.process(process));
        }
        self.side_tables.end_file(&path, self.source.format, &contents);
        // The tables of a hundred databases would outweigh their records.
        for process in &mut contents.processes {
            process.drop_symbols();
            (process.code_objects, process.counters, process.kinds) = Default::default();
            if self.source.format == Format::Rocpd && index > 0 {
                process.agents.iter_mut().for_each(|agent| agent.properties.clear());
            }
        }
        self.source.files[index].contents = contents;
        self.lanes.iter_mut().for_each(|lane| lane.rows.flush_and_shrink());
    }

    fn lane(&mut self, category: &Category) -> usize {
        self.lanes.iter().position(|lane| lane.category == *category).unwrap_or_else(|| {
            let further = Category::Other("(further categories)".into());
            let is_excess =
                matches!(category, Category::Other(_)) && self.lanes.len() >= MAX_CATEGORIES;
            if is_excess && *category != further {
                return self.lane(&further);
            }
            // Most formats finish one category before they start the next.
            self.lanes.iter_mut().for_each(|lane| lane.rows.flush_and_shrink());
            let (category, rows) = (category.clone(), Sorter::new(self.store));
            self.lanes.push(Lane { category, rows, count: 0 });
            self.lanes.len() - 1
        })
    }

    fn add_record(&mut self, event: &Event, lane: usize) {
        let name = name_of(event).unwrap_or(&self.no_name);
        let plain = event
            .operation
            .as_ref()
            .filter(|_| event.category == Category::MarkerApi || event.text.is_some())
            .unwrap_or(name);
        self.source.tallies.add(event, lane, rename_of(event).unwrap_or(name), plain);
        self.lanes[lane].count += 1;
        if self.lanes[lane].category != event.category {
            return;
        }
        // Thousands of waves are sampled at one time.
        let wave = event.pc_sample.as_ref().map_or(0, |sample| {
            let instruction = sample.instruction.as_ref().map(Name::digest);
            mix([event.dispatch_id, sample.exec_mask, instruction].map(|word| word.unwrap_or(0)))
        });
        let start = event.start.unwrap_or(0);
        self.lanes[lane].rows.push_with([start, wave], |out| self.row.pack(start, out));
    }

    fn add_counters(&mut self, event: &Event, lane: usize) {
        let has_instances = matches!(self.source.format, Format::Json | Format::Rocpd);
        self.source.counted_kernels.add(Owner::of(event), event);
        let sums = sum_counters(&event.counters);
        let is_counted_by_dispatch = self.source.format == Format::Json;
        self.lanes[lane].count += if is_counted_by_dispatch { 1 } else { sums.len() as u64 };
        // ROCm 6.2 has no times here.
        let dispatch = event.dispatch_id.unwrap_or(0);
        self.note_replay(event);
        for sum in sums {
            self.source.tallies.add(event, lane, sum.name, sum.name);
            self.row.set(Field::Counter, self.source.texts.code(sum.name, Pool::Vocabulary));
            self.row.set(Field::Value, sum.value.to_bits());
            if has_instances {
                self.source.counter_instances += sum.instances;
                self.row.set(Field::Instances, sum.instances);
                self.row.set(Field::InstanceDigest, sum.digest);
            }
            let key = [dispatch, text_key(sum.name)];
            self.lanes[lane].rows.push_with(key, |out| self.row.pack(dispatch, out));
        }
    }

    /// Direct CSV does not number the passes: it has one dispatch run again after it has ended.
    fn note_replay(&mut self, event: &Event) {
        // What was converted from Perfetto has no dispatch ids, so nothing ties its records together.
        if event.dispatch_id.is_none() {
            return;
        }
        let dispatch = (Owner::of(event), event.dispatch_id);
        let runs_again = |(previous, [start, end]): (_, [Option<u64>; 2])| {
            previous == dispatch && start < event.start && end <= event.start && end < event.end
        };
        self.source.has_replay_passes |= event.number("replay_pass") > Some(0)
            || self
                .last_counters
                .replace((dispatch, [event.start, event.end]))
                .is_some_and(runs_again);
    }

    /// Each value is a record, since no format adds them up.
    fn add_streamed_counters(&mut self, event: &Event, lane: usize) {
        for counter in &event.counters {
            let (time, value) = (counter.time.unwrap_or(0), (counter.value + 0.0).to_bits());
            self.source.tallies.add(event, lane, &counter.name, &counter.name);
            self.lanes[lane].count += 1;
            self.row.set(Field::Start, time);
            self.row.set(Field::End, time);
            self.row.set(Field::Counter, self.source.texts.code(&counter.name, Pool::Vocabulary));
            self.row.set(Field::Value, value);
            let key = [time, mix([event.dispatch_id.unwrap_or(0), counter.name.digest(), value])];
            self.lanes[lane].rows.push_with(key, |out| self.row.pack(time, out));
        }
    }

    fn note_kernel(&mut self, event: &Event, lane: usize) {
        self.row.set(Field::Ordinal, self.lanes[lane].count);
        for counter in &event.counters {
            self.source.texts.code(&counter.name, Pool::Vocabulary);
            let [pid, correlation] = [event.pid, event.correlation].map(|id| id.unwrap_or(0));
            let name = text_key(&counter.name);
            self.annotations.push([pid, correlation, name, counter.value.to_bits()]);
        }
        // Converted files mix the ids of their processes.
        let Some(id) = event.dispatch_id.filter(|id| (1..MAX_DISPATCH_ID).contains(id)) else {
            return;
        };
        if self.source.is_converted() {
            return;
        }
        let (word, bit) = (id as usize / 64, 1 << (id % 64));
        let (owner, seen) = &mut self.seen_dispatches;
        if std::mem::replace(owner, Owner::of(event)) != *owner {
            seen.clear();
        }
        seen.resize(seen.len().max(word + 1), 0);
        if seen[word] & bit != 0 {
            self.source.note_repeated_dispatch(id);
        }
        seen[word] |= bit;
    }

    fn note_times(&mut self, event: &Event) {
        let Some((start, end)) = event.start.zip(event.end) else { return };
        self.source.span.include(start, end);
        if end < start {
            self.source.files[self.file].inverted.add(|| {
                let name = quoted(name_of(event).unwrap_or(&self.no_name));
                let (position, category) = (event.position, &event.category);
                format!("{position}: {category} {name} starts at {start} and ends at {end}")
            });
        }
    }

    fn report_progress(&mut self) {
        if let Some(progress) = self.options.progress {
            progress(self.unreported);
        }
        self.unreported = 0;
    }

    fn finish(mut self) {
        self.report_progress();
        let source = self.source;
        source.invariants = self.invariants.finish();
        for Lane { category, rows, count } in self.lanes {
            source.counts.insert(category.clone(), count);
            source.rows.insert(category, rows.finish());
        }
        if !self.counter_tracks.is_empty() {
            source.counts.insert(Category::CounterCollection, self.counter_tracks.len() as u64);
        }
        source.side_tables = self.side_tables.finish();
        source.arguments = self.arguments.finish();
        source.samples = self.samples.finish();
        source.annotations = self.annotations.finish();
    }
}
