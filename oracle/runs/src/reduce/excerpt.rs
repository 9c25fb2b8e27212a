//! The records of a run that its findings point at, from every format that has them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::shown;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::write::Quirks;
use rocprof_oracle_formats::{Category, Contents, Event, Format, Position, Sink, read};

use super::failure::numbers_in;
use super::scrub::Scrubber;
use crate::Run;

/// The first records of each category show that it was traced, and that a format holds it.
const CONTEXT_RECORDS: usize = 2;
/// Past this many records of one file, only their times can draw in more.
const MAX_RELATED_RECORDS: usize = 2000;
const MAX_RECORDS_OF_A_FILE: usize = 10_000;
const MAX_PASSES: usize = 6;
const MAX_ROW_BYTES: u64 = 1 << 20;

pub(super) struct Excerpt {
    pub(super) files: Vec<File>,
    pub(super) records: Vec<Record>,
    /// The number of groups; the copies of one record in all formats are in the same one.
    pub(super) groups: usize,
}

pub(super) struct File {
    path: PathBuf,
    pub(super) format: Format,
    /// rocprofv3's part of its name, unless it was renamed.
    pub(super) stem: Option<String>,
    /// Whether the run's own files were converted from it.
    pub(super) is_origin: bool,
    pub(super) contents: Contents,
    /// Of a CSV file: all that precedes its first record.
    pub(super) header: Vec<u8>,
    first_offset: Option<u64>,
}

pub(super) struct Record {
    pub(super) file: usize,
    pub(super) group: usize,
    pub(super) event: Event,
    /// Of a CSV file: its bytes up to the next record, which takes in rows that could not be read.
    pub(super) row: Vec<u8>,
    offsets: Option<Range<u64>>,
}

/// What two formats' copies of a record have in common, unless that field is the one at fault.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Start(u64),
    End(u64),
    Correlation(u64),
}

fn keys(event: &Event) -> impl Iterator<Item = Key> + use<> {
    let correlation = event.correlation.filter(|id| *id != 0 && event.pc_sample.is_none());
    [event.start.map(Key::Start), event.end.map(Key::End), correlation.map(Key::Correlation)]
        .into_iter()
        .flatten()
}

impl Excerpt {
    pub(super) fn gather(run: &Run, findings: &[Finding]) -> io::Result<Self> {
        let inputs =
            run.own.iter().map(|it| (it, false)).chain(run.origin.iter().map(|it| (it, true)));
        let files = inputs.map(|(input, is_origin)| File {
            path: input.path.clone(),
            format: input.format,
            stem: input.prefix.as_ref().map(|_| input.part.clone()),
            is_origin,
            contents: Contents::default(),
            header: Vec::new(),
            first_offset: None,
        });
        let mut excerpt = Self { files: files.collect(), records: Vec::new(), groups: 0 };
        let (numbers, mut wanted) =
            (findings.iter().flat_map(numbers_in).collect(), BTreeSet::new());
        excerpt.read_related(&numbers, &mut wanted);
        // `rocpd convert` moves the kernels of a Perfetto trace where they overlap, so the cause of
        // a fault there is in other records.
        let mut blamed = findings.iter().filter_map(|finding| excerpt.file_of(finding));
        let has_moved_kernels = !run.origin.is_empty()
            && blamed.any(|file| excerpt.files[file].format == Format::Perfetto);
        if has_moved_kernels {
            wanted.extend(excerpt.overlapping_kernels());
            excerpt.read_related(&numbers, &mut wanted);
        }
        excerpt.group(has_moved_kernels);
        excerpt.prepare()?;
        Ok(excerpt)
    }

    /// The index of the file that `finding` blames.
    pub(super) fn file_of(&self, finding: &Finding) -> Option<usize> {
        self.files.iter().position(|file| finding.path.as_ref() == Some(&shown(&file.path)))
    }

    /// Reads the records that are mentioned or wanted, and their copies in the other files.
    fn read_related(&mut self, numbers: &BTreeSet<u64>, wanted: &mut BTreeSet<Key>) {
        for _ in 0..MAX_PASSES {
            self.read(numbers, wanted);
            let known = wanted.len();
            wanted.extend(self.records.iter().flat_map(|record| keys(&record.event)));
            if wanted.len() == known {
                break;
            }
        }
    }

    /// The index and times of each kernel that was gathered from the run's origin.
    fn original_kernels(&self) -> Vec<(usize, Range<u64>)> {
        let original =
            self.records.iter().enumerate().filter(|(_, it)| self.files[it.file].is_origin);
        original.filter_map(|(index, it)| Some((index, kernel_times(&it.event)?))).collect()
    }

    /// The kernels of the run's origin that overlap one that was gathered.
    fn overlapping_kernels(&self) -> Vec<Key> {
        let (gathered, mut found) = (self.original_kernels(), Vec::new());
        for file in self.files.iter().filter(|file| file.is_origin) {
            read(&file.path, file.format, &mut |event: &Event| {
                if let Some(times) =
                    kernel_times(event).filter(|_| found.len() < MAX_RELATED_RECORDS)
                    && gathered.iter().any(|(_, other)| overlap(&times, other))
                {
                    found.push(Key::Start(times.start));
                }
            });
        }
        found
    }

    fn read(&mut self, numbers: &BTreeSet<u64>, wanted: &BTreeSet<Key>) {
        self.records.clear();
        for (index, file) in self.files.iter_mut().enumerate() {
            let mut sieve = Sieve::new(index, numbers, wanted);
            file.contents = read(&file.path, file.format, &mut sieve);
            sieve.sift(None);
            file.first_offset = sieve.first_offset;
            self.records.append(&mut sieve.records);
        }
    }

    /// Numbers the sets of records that are linked by their keys within a category.
    fn group(&mut self, joins_overlapping_kernels: bool) {
        let mut parents: Vec<usize> = (0..self.records.len()).collect();
        let mut owners = BTreeMap::new();
        for (index, Record { event, .. }) in self.records.iter().enumerate() {
            // rocpd makes kernels of counter records, so these two go together.
            let is_counters = event.category == Category::CounterCollection;
            let category = if is_counters { &Category::KernelDispatch } else { &event.category };
            for key in keys(event) {
                let owner = root(&mut parents, *owners.entry((category, key)).or_insert(index));
                let own = root(&mut parents, index);
                parents[own] = owner;
            }
        }
        let mut kernels =
            if joins_overlapping_kernels { self.original_kernels() } else { Vec::new() };
        kernels.sort_by_key(|(_, times)| times.start);
        kernels.into_iter().reduce(|(first, so_far), (index, times)| {
            if !overlap(&so_far, &times) {
                return (index, times);
            }
            let own = root(&mut parents, index);
            parents[own] = root(&mut parents, first);
            (first, so_far.start..so_far.end.max(times.end))
        });
        let mut numbers = BTreeMap::new();
        for (index, record) in self.records.iter_mut().enumerate() {
            let next = numbers.len();
            record.group = *numbers.entry(root(&mut parents, index)).or_insert(next);
        }
        self.groups = numbers.len();
    }

    /// Fetches the rows of CSV files, and makes everything fit to be written and published.
    fn prepare(&mut self) -> io::Result<()> {
        let scrubber = Scrubber::new(self.files.iter().flat_map(|file| &file.contents.processes));
        for (index, file) in self.files.iter_mut().enumerate() {
            let records = self.records.iter_mut().filter(|record| record.file == index);
            if file.format != Format::Csv {
                let quirks = Quirks::of(file.format, &file.contents);
                for record in records {
                    quirks.undo(&mut record.event);
                    scrubber.event(&mut record.event);
                }
                continue;
            }
            let mut bytes = Bytes::open(&file.path)?;
            file.header = scrubber.bytes(&bytes.take(0..file.first_offset.unwrap_or(u64::MAX)));
            for record in records {
                record.row =
                    scrubber.bytes(&bytes.take(record.offsets.clone().unwrap_or_default()));
            }
        }
        Ok(())
    }
}

fn kernel_times(event: &Event) -> Option<Range<u64>> {
    (event.category == Category::KernelDispatch).then_some(event.start?..event.end?)
}

fn overlap(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start < other.end && other.start < one.end
}

fn root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}

/// Keeps the records of one file that are mentioned, wanted or context.
struct Sieve<'a> {
    file: usize,
    numbers: &'a BTreeSet<u64>,
    wanted: &'a BTreeSet<Key>,
    seen: BTreeMap<(Category, Option<u64>), usize>,
    /// It is judged when the next one shows where it ends.
    latest: Option<Event>,
    first_offset: Option<u64>,
    records: Vec<Record>,
}

impl<'a> Sieve<'a> {
    fn new(file: usize, numbers: &'a BTreeSet<u64>, wanted: &'a BTreeSet<Key>) -> Self {
        let (seen, records) = Default::default();
        Self { file, numbers, wanted, seen, latest: None, first_offset: None, records }
    }

    fn sift(&mut self, next: Option<&Event>) {
        let Some(event) = std::mem::replace(&mut self.latest, next.cloned()) else { return };
        let end = next.and_then(offset).unwrap_or(u64::MAX);
        let offsets = offset(&event).map(|start| start..end.clamp(start, start + MAX_ROW_BYTES));
        self.first_offset = self.first_offset.or(offset(&event));
        let seen = self.seen.entry((event.category.clone(), event.pid)).or_default();
        *seen += 1;
        let follows_ids = self.records.len() < MAX_RELATED_RECORDS;
        let is_kept = *seen <= CONTEXT_RECORDS
            || offsets.clone().is_some_and(|bytes| self.numbers.range(bytes).next().is_some())
            || keys(&event).filter(|key| follows_ids || !matches!(key, Key::Correlation(_))).any(
                |key| {
                    let (Key::Start(number) | Key::End(number) | Key::Correlation(number)) = key;
                    self.numbers.contains(&number) || self.wanted.contains(&key)
                },
            );
        if is_kept && self.records.len() < MAX_RECORDS_OF_A_FILE {
            self.records.push(Record {
                file: self.file,
                group: 0,
                event,
                row: Vec::new(),
                offsets,
            });
        }
    }
}

impl Sink for Sieve<'_> {
    fn event(&mut self, event: &Event) {
        self.sift(Some(event));
    }

    fn wants_arguments(&self) -> bool {
        true
    }
}

fn offset(event: &Event) -> Option<u64> {
    match event.position {
        Position::Byte(offset) | Position::Line(_, offset) => Some(offset),
        _ => None,
    }
}

/// A file from which parts are taken in order.
struct Bytes {
    input: Box<dyn io::BufRead + Send>,
    offset: u64,
}

impl Bytes {
    fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { input: rocprof_oracle_files::open(path)?, offset: 0 })
    }

    /// As much of `part` as can be read, up to the size of a long row.
    fn take(&mut self, part: Range<u64>) -> Vec<u8> {
        let (gap, length) = (part.start.saturating_sub(self.offset), part.end - part.start);
        let mut bytes = Vec::new();
        // A cut gzip file fails here as it did for the reader, which has reported it.
        let _ = io::copy(&mut self.input.by_ref().take(gap), &mut io::sink());
        let _ = self.input.by_ref().take(length.min(MAX_ROW_BYTES)).read_to_end(&mut bytes);
        self.offset += gap + bytes.len() as u64;
        bytes
    }
}
