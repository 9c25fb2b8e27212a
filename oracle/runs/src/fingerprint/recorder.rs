//! The sink that sums up one format's records by name, in bounded memory.
//!
//! It keeps the names that sort first, and the lowest values of each field. The others are added up.
//! What is kept depends only on the records, and not on their order.

use std::collections::BTreeMap;
use std::fmt::Write;

use rocprof_oracle_formats::{Category, Event, Name, Sink, TrackSample};

use super::fields::{LABELS, Record, Value, shortened};
use super::is_sampled;
use super::names::{Names, Share, VALUE_SEPARATOR};
use crate::text::without_descriptor_suffix;

// These decide what a golden lists, so a change of them is a change of its version.
const BYTES_PER_NAME: usize = 160;
const BYTES_PER_VALUE: usize = 48;
const BYTES_FOR_OTHER_NAMES: usize = 256 << 10;
const MAX_VALUES: usize = 256;
const MAX_CATEGORIES: usize = 32;
const MAX_COUNTERS: usize = 4096;

/// The bytes for the categories whose names are the workload's own.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// Also those for counters, which list their kernels.
    pub(super) kernels: usize,
    pub(super) markers: usize,
}

pub(super) struct Recorder {
    limits: Limits,
    categories: BTreeMap<Category, Table>,
    /// Whether each counter was ever above 0.
    pub(super) counters: BTreeMap<Name, bool>,
    no_name: Name,
}

impl Recorder {
    pub(super) fn new(limits: Limits) -> Self {
        let (categories, counters, no_name) = Default::default();
        Self { limits, categories, counters, no_name }
    }

    /// Adds what was recorded to `records`, as the share of `format`.
    pub(super) fn add_to(self, records: &mut BTreeMap<String, Names>, format: &str) {
        for (category, table) in self.categories {
            let names = records.entry(category.as_str().escape_debug().to_string()).or_default();
            for (name, entry) in table.listed {
                let shares = names.listed.entry(name.to_string()).or_default();
                shares.insert(format.to_owned(), entry.into_share());
            }
            if let Some(cutoff) = table.cutoff {
                names.rest.entry(format.to_owned()).or_default().add(&table.rest);
                names.fold_from(&cutoff);
            } else if let Some(cutoff) = names.cutoff.clone() {
                names.fold_from(&cutoff);
            }
        }
    }

    fn note_counter(&mut self, name: &Name, has_counted: bool) {
        *self.counters.entry(shortened(name)).or_default() |= has_counted;
        if self.counters.len() > MAX_COUNTERS {
            self.counters.pop_last();
        }
    }
}

impl Sink for Recorder {
    fn event(&mut self, event: &Event) {
        for same in event.counters.chunk_by(|one, other| one.name == other.name) {
            self.note_counter(&same[0].name, same.iter().any(|counter| counter.value > 0.0));
        }
        if is_sampled(&event.category) {
            return;
        }
        let table = self.categories.entry(event.category.clone()).or_default();
        let limit = match event.category {
            Category::KernelDispatch | Category::CounterCollection => self.limits.kernels,
            Category::MarkerApi => self.limits.markers,
            _ => BYTES_FOR_OTHER_NAMES,
        };
        Record::each_of(event, &self.no_name, |record| table.add(&record, limit));
        // Unknown categories sort last.
        if self.categories.len() > MAX_CATEGORIES {
            self.categories.pop_last();
        }
    }

    fn track_sample(&mut self, sample: &TrackSample) {
        if let Some(name) = &sample.counter {
            self.note_counter(name, sample.value > 0.0);
        }
    }
}

/// The names of one category.
#[derive(Default)]
struct Table {
    listed: BTreeMap<Name, Entry>,
    bytes: usize,
    /// The first name that is not listed.
    cutoff: Option<Name>,
    rest: Share,
}

impl Table {
    fn add(&mut self, record: &Record, limit: usize) {
        // Direct Perfetto's spelling shares the kernel's entry, and is one of its fields.
        let bare = without_descriptor_suffix(record.shown);
        let is_spelled_otherwise =
            record.event.category == Category::KernelDispatch && bare.len() < record.shown.len();
        let name = if is_spelled_otherwise { bare.into() } else { record.shown.clone() };
        let (key, digest) = (shortened(&name), record.digest() as u32);
        let share = Share { count: 1, digest, fields: String::new() };
        if self.cutoff.as_ref().is_some_and(|cutoff| key >= *cutoff) {
            return self.rest.add(&share);
        }
        let bytes_of_name = BYTES_PER_NAME + key.len();
        let entry = self.listed.entry(key).or_default();
        self.bytes -= entry.bytes;
        entry.share.add(&share);
        let values = record.values(&name).into_iter().enumerate();
        values.filter_map(|(field, value)| Some((field, value?))).for_each(|it| entry.add(it));
        entry.bytes = bytes_of_name + entry.values.len() * BYTES_PER_VALUE;
        self.bytes += entry.bytes;
        while self.bytes > limit
            && let Some((name, entry)) = self.listed.pop_last()
        {
            self.bytes -= entry.bytes;
            self.rest.add(&entry.share);
            self.cutoff = Some(name);
        }
    }
}

/// A field's place in [`LABELS`], and a value of it.
type FieldValue = (usize, Value);

/// The records of one name.
#[derive(Default)]
struct Entry {
    share: Share,
    /// Sorted, each with its number of records.
    values: Vec<(FieldValue, u64)>,
    /// For each field with too many values, the number of records with the others, and their sum.
    further: BTreeMap<usize, (u64, u64)>,
    bytes: usize,
}

impl Entry {
    fn add(&mut self, value: FieldValue) {
        let field = value.0;
        match self.values.binary_search_by(|(known, _)| known.cmp(&value)) {
            Ok(at) => return self.values[at].1 += 1,
            Err(at) => self.values.insert(at, (value, 1)),
        }
        let end_of = |field| self.values.partition_point(|((known, _), _)| *known < field);
        let (start, end) = (end_of(field), end_of(field + 1));
        if end - start > MAX_VALUES {
            let ((_, highest), count) = self.values.remove(end - 1);
            let (records, sum) = self.further.entry(field).or_default();
            *records += count;
            *sum = sum.wrapping_add(highest.summand().wrapping_mul(count));
        }
    }

    fn into_share(self) -> Share {
        let mut fields = String::new();
        for same in self.values.chunk_by(|one, other| one.0.0 == other.0.0) {
            let field = same[0].0.0;
            let values = same.iter().map(|((_, value), count)| match *count {
                _ if *count == self.share.count => value.to_string(),
                1 => format!("{value} (once)"),
                _ => format!("{value} ({count} times)"),
            });
            let further = self.further.get(&field);
            let further = further.map(|(count, sum)| format!("{count} more, with a sum of {sum}"));
            let values = Vec::from_iter(values.chain(further)).join(VALUE_SEPARATOR);
            let _ = writeln!(fields, "{}: {values}", LABELS[field]);
        }
        Share { fields, ..self.share }
    }
}
