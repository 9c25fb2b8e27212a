//! Finding the rows of the different formats that are one record.
//!
//! Rows are matched by start time first. A record that some format then lacks is set aside, and
//! matched again by its end, its correlation id and its length. So a record with one wrong field is
//! still found, and the field is named.

use rocprof_oracle_formats::{Category, Format};

use super::judge::Judge;
use crate::differences::values::Case;
use crate::evidence::{
    Evidence, Field, Row, Source, first_value, mix, pack_rows, sources_of, unpack_rows,
};
use crate::sort::{Cursor, Sorted, Sorter};

/// Pairing is quadratic in the rows that share a key, so larger groups are cut into batches.
const MAX_ROWS_AT_ONCE: usize = 128;

type Record = Vec<Row>;
type Key = fn(&[Row]) -> Option<[u64; 2]>;

fn key_of<const N: usize>(record: &[Row], first: Field, rest: [Field; N]) -> Option<[u64; 2]> {
    let rest = rest.map(|field| first_value(record, field).unwrap_or(0));
    Some([first_value(record, first)?, mix(rest)])
}

fn length_and_thread(record: &[Row]) -> Option<[u64; 2]> {
    let [start, end] = record[0].or_zero([Field::Start, Field::End]);
    Some([end.wrapping_sub(start), first_value(record, Field::Thread).unwrap_or(0)])
}

fn further_keys(category: &Category) -> &'static [Key] {
    match category {
        Category::CounterCollection => &[
            |record| key_of(record, Field::DispatchId, []),
            |record| key_of(record, Field::Correlation, [Field::Counter]),
        ],
        Category::PcSampleHostTrap | Category::PcSampleStochastic => &[
            // The database has no instruction, so its samples miss the others in the first round.
            |record| key_of(record, Field::Start, [Field::DispatchId, Field::PcOffset]),
            |record| key_of(record, Field::Start, []),
            |record| key_of(record, Field::DispatchId, [Field::ExecMask, Field::Instruction]),
        ],
        Category::SpmCounterCollection => &[
            |record| key_of(record, Field::Start, [Field::DispatchId, Field::Counter]),
            |record| key_of(record, Field::Start, []),
            |record| key_of(record, Field::DispatchId, [Field::Counter, Field::Value]),
        ],
        _ => &[
            |record| key_of(record, Field::End, []),
            |record| key_of(record, Field::Start, []),
            |record| key_of(record, Field::Correlation, []),
            length_and_thread,
        ],
    }
}

/// How alike two sets of rows with the same key must be to count as one record.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    Any,
    Mostly,
    Exactly,
}

pub(super) struct Matcher<'a, 'j> {
    evidence: &'a Evidence,
    category: &'a Category,
    judge: &'j mut Judge<'a>,
    keys: &'static [Key],
    /// The incomplete records, by whether they lack the next round's key and then by that key.
    set_aside: Sorter<3>,
}

impl<'a, 'j> Matcher<'a, 'j> {
    /// Shows `judge` every record of `inputs`.
    pub(super) fn run(judge: &'j mut Judge<'a>, inputs: &[(&Source, &Sorted<2>)]) {
        let (evidence, category) = (judge.evidence, judge.category);
        let (keys, set_aside) = (further_keys(category), Sorter::new(&evidence.store));
        let mut matcher = Self { evidence, category, judge, keys, set_aside };
        matcher.first_round(inputs);
        while let [_, rest @ ..] = matcher.keys {
            let records = std::mem::replace(&mut matcher.set_aside, Sorter::new(&evidence.store));
            matcher.keys = rest;
            matcher.further_round(records.finish().cursor());
        }
    }

    fn first_round(&mut self, inputs: &[(&Source, &Sorted<2>)]) {
        let mut cursors: Vec<_> =
            inputs.iter().map(|(source, rows)| (*source, rows.cursor())).collect();
        let mut buffer = Vec::<Row>::new();
        let mut crowded_key = None;
        while let Some(key) = cursors.iter().filter_map(|(_, cursor)| cursor.key()).min().copied() {
            let mut length = 0;
            for (source, cursor) in &mut cursors {
                let limit = length + MAX_ROWS_AT_ONCE;
                while cursor.key() == Some(&key) && length < limit {
                    if length == buffer.len() {
                        buffer.push(Row::default());
                    }
                    source.unpack(&key, cursor.payload(), &mut buffer[length]);
                    cursor.next();
                    length += 1;
                }
                if length == limit {
                    crowded_key = Some(key);
                }
            }
            let rows = &buffer[..length];
            if sources_of(rows).count_ones() as usize == length {
                self.judge.note_aligned_sources(rows);
                self.offer(rows, false);
            } else {
                self.judge.find_duplicates(rows);
                let likeness =
                    if crowded_key == Some(key) { Likeness::Exactly } else { Likeness::Any };
                for record in
                    self.join(rows.iter().map(|row| vec![row.clone()]).collect(), likeness)
                {
                    self.judge.note_aligned_sources(&record);
                    self.offer(&record, true);
                }
            }
        }
    }

    fn further_round(&mut self, mut cursor: Cursor<3>) {
        while let Some(&key) = cursor.key() {
            let most = if key[0] == 0 { 4 * MAX_ROWS_AT_ONCE } else { 1 };
            let mut records = Vec::new();
            while cursor.key() == Some(&key) && records.len() < most {
                records.push(unpack_rows(cursor.payload()));
                cursor.next();
            }
            let is_ambiguous = records.len() > 2;
            for record in self.join(records, Likeness::Mostly) {
                // Samples that start together can still miss each other in the first round.
                if record.iter().all(|row| row.get(Field::Start) == record[0].get(Field::Start)) {
                    self.judge.note_aligned_sources(&record);
                }
                self.offer(&record, is_ambiguous);
            }
        }
    }

    /// Passes `record` to the judge, or sets it aside if a later round may complete it.
    fn offer(&mut self, record: &[Row], is_ambiguous: bool) {
        match self.keys.first().filter(|_| self.judge.may_gain_rows(record)) {
            None => self.judge.judge_record(record, is_ambiguous),
            Some(key) => {
                let key = key(record).map_or([1, 0, 0], |[first, second]| [0, first, second]);
                self.set_aside.push_with(key, |out| pack_rows(record, out));
            }
        }
    }

    /// Joins parts of records, the most alike first.
    fn join(&self, mut parts: Vec<Record>, likeness: Likeness) -> Vec<Record> {
        parts.sort_by_key(|part| {
            let sources = sources_of(part);
            (sources.trailing_zeros(), sources)
        });
        let mut records = Vec::<Record>::new();
        let mut parts = parts.into_iter().peekable();
        while let Some(sources) = parts.peek().map(|part| sources_of(part)) {
            let same = std::iter::from_fn(|| parts.next_if(|part| sources_of(part) == sources));
            let mut batch: Vec<Record> = same.collect();
            for (record, part) in self.pairs(&records, &batch, likeness) {
                if !batch[part].is_empty() && sources_of(&records[record]) & sources == 0 {
                    records[record].append(&mut batch[part]);
                    records[record].sort_by_key(|row| row.source);
                }
            }
            records.extend(batch.into_iter().filter(|part| !part.is_empty()));
        }
        records
    }

    /// The indices of a record and a part that may be joined, best first.
    fn pairs(
        &self,
        records: &[Record],
        parts: &[Record],
        likeness: Likeness,
    ) -> Vec<(usize, usize)> {
        let distance =
            |record: usize, part: usize| self.distance(&records[record], &parts[part], likeness);
        // Formats tend to list records in one order.
        if parts.len() <= records.len() && (0..parts.len()).all(|at| distance(at, at) == Some(0)) {
            return (0..parts.len()).map(|at| (at, at)).collect();
        }
        let all =
            (0..records.len()).flat_map(|record| (0..parts.len()).map(move |part| (record, part)));
        let mut pairs: Vec<_> = all
            .filter_map(|(record, part)| Some((distance(record, part)?, record, part)))
            .collect();
        pairs.sort_unstable();
        pairs.into_iter().map(|(_, record, part)| (record, part)).collect()
    }

    /// How much `record` and `part` conflict; `None` if they cannot be one record.
    fn distance(&self, record: &[Row], part: &[Row], likeness: Likeness) -> Option<u32> {
        if sources_of(record) & sources_of(part) != 0 {
            return None;
        }
        let (one, other) = (&record[0], &part[0]);
        let is_explained = |field, row, truth| {
            let (evidence, category) = (self.evidence, self.category);
            Case { evidence, category, record, field, row, truth }.explanation().is_some()
        };
        let has_otf2 =
            [one, other].iter().any(|row| self.evidence.sources[row.source].format == Format::Otf2);
        let conflicts = Field::each(one.differing(other))
            .filter(|field| !is_explained(*field, other, one) && !is_explained(*field, one, other));
        // OTF2 may have paired a start with another record's end.
        let distance: u32 =
            conflicts.map(|field| if field == Field::End && has_otf2 { 1 } else { 2 }).sum();
        let shared = (one.held & other.held & Field::COMPARED).count_ones();
        match likeness {
            Likeness::Any => Some(distance),
            Likeness::Mostly => (distance <= shared).then_some(distance),
            Likeness::Exactly => (distance <= 1).then_some(distance),
        }
    }
}
