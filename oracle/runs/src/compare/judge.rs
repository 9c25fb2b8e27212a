//! Decides, one record at a time, whether the formats of a run agree.
//!
//! A *source* is one format of the run, such as all its CSV files. A *row* is one source's copy of
//! a record, with each field as an integer, and a *record* is the slice of rows that `matching` has
//! found to belong together. Sources are numbered from the most exact format to the least, a
//! record's rows are in that order, and [`Sources`] is a bit set of those numbers.
//!
//! [`Judge::judge_record`] asks two questions:
//! 1. Does every source have the record? If not, a majority decides between missing and extra.
//!    A record from before or after all that a converter wrote is left to `time_window`.
//! 2. Do the rows have the same values? If not, a majority names the odd one out, field by field.
//!    A row may lack a field, unless its writer always gives that field.
//!
//! An entry of [`differences`] can explain either kind of disagreement. The rest are counted in
//! [`Mismatches`], which makes the findings once the whole category has been judged.

use std::cmp::Ordering;

use rocprof_oracle_formats::{Category, Format};

use super::agreed::AgreedWriter;
use super::mismatches::Mismatches;
use super::otf2_end_pairing;
use super::queues::QueueNumbers;
use super::vote::{MatchedRecord, Vote};
use crate::differences::absences::Case;
use crate::differences::{self, Difference, was_left_behind};
use crate::evidence::{Evidence, Field, Fields, Row, Sources, bits, sources_of};
use crate::sort::Sorter;

/// The comparison of one category.
pub(super) struct Judge<'a> {
    pub(super) evidence: &'a Evidence,
    pub(super) category: &'a Category,
    /// The sources that were read to the end. A damaged file is not also blamed for lost records.
    fully_read: Sources,
    /// The sources with at least one row of the category.
    populated: Sources,
    /// The converted sources that list scratch memory among the allocations.
    with_scratch: Sources,
    /// The sources that `rocpd convert` wrote.
    converted: Sources,
    /// Those of them that a time window could have cut: a file that was not kept shows no window.
    windowed: Sources,
    /// The sources that other files of the run were converted or merged from.
    origins: Sources,
    otf2: Sources,
    /// The current record, with the majority's value for each field.
    agreed: Row,
    pub(super) mismatches: Mismatches,
    /// OTF2's queue numbers, which can be checked only once every queue is known.
    pub(super) queues: QueueNumbers,
    /// OTF2's end times that differ, but may belong to an overlapping record of the same name.
    pub(super) unpaired_ends: Sorter<3>,
    /// Keeps the agreed records for the checks of launches and counter tracks.
    pub(super) writer: AgreedWriter<'a>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        evidence: &'a Evidence,
        category: &'a Category,
        with_scratch: Sources,
    ) -> Self {
        Self {
            evidence,
            category,
            fully_read: evidence.select(|source| source.is_complete(category)),
            populated: evidence.select(|source| source.row_count(category) > 0),
            with_scratch,
            converted: evidence.select(|source| source.is_converted()),
            windowed: evidence
                .select(|source| source.is_converted() && !was_left_behind(source, category)),
            origins: evidence.select(|source| source.is_origin),
            otf2: evidence.select(|source| source.format == Format::Otf2),
            agreed: Row::default(),
            mismatches: Mismatches::new(evidence, category),
            queues: QueueNumbers::default(),
            unpaired_ends: Sorter::new(&evidence.store),
            writer: AgreedWriter::new(evidence, category),
        }
    }

    /// Notes that the sources of `record` share a start time, and so are from one execution.
    /// Counter records prove nothing here, since they are matched by dispatch id.
    pub(super) fn note_aligned_sources(&mut self, record: &[Row]) {
        if record.len() > 1 && *self.category != Category::CounterCollection {
            self.mismatches.aligned_sources |= sources_of(record);
        }
    }

    /// Counts the rows that repeat an earlier row of their source. All of `rows` start at the same
    /// time, and they are grouped by source. Samples and the driver's events can be alike in all
    /// that is compared, and so can the passes of a replay and the records of an unknown category.
    pub(super) fn find_duplicates(&mut self, rows: &[Row]) {
        let may_be_alike = match self.category {
            Category::CounterCollection => self.evidence.select(|it| it.has_replay_passes) != 0,
            Category::Kfd | Category::Ompt | Category::Other(_) => true,
            category => !category.has_durations(),
        };
        if may_be_alike {
            return;
        }
        for (at, row) in rows.iter().enumerate() {
            // Without an id, distinct records can be equal: instants, or GPU work side by side.
            let is_distinctive = row.has(Field::Correlation)
                || !(row.is_zero_length()
                    || matches!(self.category, Category::KernelDispatch | Category::MemoryCopy));
            let mut earlier =
                rows[..at].iter().rev().take_while(|other| other.source == row.source);
            if is_distinctive
                && !self.is_scratch_stand_in(row)
                && earlier.any(|other| other.held == row.held && other.differing(row) == 0)
            {
                let (evidence, category) = (self.evidence, self.category);
                self.mismatches.sources[row.source]
                    .duplicates
                    .add(|| describe_row(evidence, category, row));
            }
        }
    }

    /// Whether a source lacks `record` for no known reason, so that matching should look further.
    pub(super) fn may_gain_rows(&self, record: &[Row]) -> bool {
        let absent = self.expected(record) & self.populated & !sources_of(record);
        bits(absent).any(|source| self.explain_absence(record, source).is_none())
    }

    /// `is_ambiguous` says that several records started at once, so their rows may be swapped.
    pub(super) fn judge_record(&mut self, record: &[Row], is_ambiguous: bool) {
        let process = self.evidence.processes.of_record(record);
        let is_real = self.judge_presence(record, process);
        self.judge_fields(record);
        if let Some(pid) = self.agreed.get(Field::Pid) {
            self.mismatches.note_pid(pid);
        }
        if *self.category == Category::KernelDispatch {
            self.queues.add(self.evidence, record, &self.agreed, process, is_ambiguous);
        }
        if self.is_scratch_stand_in(&record[0]) {
            let holders = bits(sources_of(record) & self.with_scratch);
            holders.for_each(|source| {
                self.mismatches.differences.add_many(&differences::SCRATCH_AS_ALLOCATION, source, 1)
            });
        } else {
            self.find_lost_fields(record);
            // What is derived from the records must not be blamed for one that a format invented.
            if is_real {
                self.writer.add(&self.agreed, process);
            }
        }
    }

    /// Whether `row` is a scratch record that was added to the allocations, so that the copies
    /// which converted files list there have something to match.
    fn is_scratch_stand_in(&self, row: &Row) -> bool {
        self.with_scratch != 0 && row.has(Field::IsScratch)
    }

    /// The sources that should have `record`.
    fn expected(&self, record: &[Row]) -> Sources {
        if self.is_scratch_stand_in(&record[0]) {
            self.fully_read & self.with_scratch
        } else {
            self.fully_read
        }
    }

    /// The known difference, if any, by which `source` lacks `record`.
    fn explain_absence(&self, record: &[Row], source: usize) -> Option<&'static Difference> {
        let (evidence, category) = (self.evidence, self.category);
        Case { evidence, category, source: &evidence.sources[source], record }.explanation()
    }

    /// Counts `record` against each source that should have it and does not, and says whether the
    /// record is real.
    fn judge_presence(&mut self, record: &[Row], process: usize) -> bool {
        let (evidence, category) = (self.evidence, self.category);
        let describe = || describe_row(evidence, category, &record[0]);
        let holders = sources_of(record);
        bits(holders).for_each(|source| self.mismatches.sources[source].held[process] += 1);
        let mut missing_from = self.expected(record) & !holders;
        for source in bits(missing_from) {
            if let Some(difference) = self.explain_absence(record, source) {
                self.mismatches.differences.add(difference, source, describe);
                missing_from &= !(1 << source);
            }
        }
        // Records before or after all that was converted get one finding for the whole run.
        if missing_from & self.windowed != 0
            && holders & self.converted == 0
            && evidence.converted_span.could_exclude(&record[0])
        {
            self.mismatches.outside_window.entry(process).or_default().add(describe);
            self.mismatches.cut_sources |= missing_from & self.windowed;
            missing_from &= !self.windowed;
        }
        missing_from == 0 || self.attribute_absence(record, missing_from, process)
    }

    /// Decides whether `record` is real and missing from some sources, or extra in the others.
    ///
    /// A record in the origin of a conversion is real. Otherwise the majority decides. In a tie
    /// the most exact format does, unless the sources without the record lack its whole category.
    fn attribute_absence(&mut self, record: &[Row], missing_from: Sources, process: usize) -> bool {
        let (evidence, category) = (self.evidence, self.category);
        let holders = sources_of(record);
        let is_real = match holders.count_ones().cmp(&missing_from.count_ones()) {
            _ if holders & self.origins != 0 && missing_from & self.origins == 0 => true,
            Ordering::Equal => {
                holders.trailing_zeros() < missing_from.trailing_zeros()
                    || missing_from & self.populated == 0
            }
            order => order.is_gt(),
        };
        if is_real {
            for source in bits(missing_from) {
                let of_source = &mut self.mismatches.sources[source];
                of_source
                    .missing
                    .entry(process)
                    .or_default()
                    .add(|| describe_row(evidence, category, &record[0]));
                of_source.contradicted_by |= holders;
            }
        } else {
            for row in record {
                let of_source = &mut self.mismatches.sources[row.source];
                of_source.extra.add(|| describe_row(evidence, category, row));
                of_source.contradicted_by |= missing_from;
            }
        }
        is_real
    }

    /// Fills `self.agreed` from the most exact row that has each field, and votes where rows differ.
    fn judge_fields(&mut self, record: &[Row]) {
        let agreed = &mut self.agreed;
        agreed.held = 0;
        let mut differing = 0;
        for row in record {
            differing |= agreed.differing(row);
            self.mismatches.compared_fields +=
                u64::from((agreed.held & row.held & Field::COMPARED).count_ones());
            bits(row.held & !agreed.held).for_each(|at| agreed.values[at] = row.values[at]);
            agreed.held |= row.held;
        }
        self.mismatches.compared_records += u64::from(record.len() > 1);
        if differing != 0 {
            self.vote_on_fields(record, differing);
        }
    }

    /// Counts the rows that lack a field which another row of `record` has.
    fn find_lost_fields(&mut self, record: &[Row]) {
        let (evidence, category) = (self.evidence, self.category);
        for row in record {
            let describe = || describe_row(evidence, category, row);
            self.mismatches.lost_fields.add(row, self.agreed.held, describe);
        }
    }

    /// Takes the majority's value for each field in `differing`, and counts the outvoted sources.
    fn vote_on_fields(&mut self, record: &[Row], differing: Fields) {
        let (evidence, category) = (self.evidence, self.category);
        let matched = MatchedRecord { evidence, category, record };
        let (mut explained, mut disputed) = (Vec::new(), Vec::<Vote>::new());
        for field in Field::each(differing) {
            let vote = matched.vote(field, &mut explained);
            self.agreed.set(field, vote.value);
            for (row, difference) in explained.drain(..) {
                self.mismatches
                    .differences
                    .add(difference, row.source, || describe_row(evidence, category, row));
            }
            if vote.odd != 0 {
                disputed.push(vote);
            }
        }
        // Fields of one family restate one fact, as a grid's size does its axes. Only one is
        // reported, and one with a clear majority is preferred to a tie.
        disputed.sort_by_key(|vote| (vote.field.family(), vote.is_tie, vote.field));
        disputed.dedup_by_key(|vote| vote.field.family());
        for mut vote in disputed {
            // OTF2's reader may have paired this start with another record's end.
            if vote.field == Field::End {
                for row in record.iter().filter(|row| vote.odd & self.otf2 & 1 << row.source != 0) {
                    otf2_end_pairing::set_aside(&mut self.unpaired_ends, matched, row, vote.value);
                }
                vote.odd &= !self.otf2;
            }
            self.mismatches.add_vote(matched, &vote, &self.agreed);
        }
    }
}

/// Names a row's record, and its place in its file.
pub(super) fn describe_row(evidence: &Evidence, category: &Category, row: &Row) -> String {
    format!(
        "{} in {}",
        evidence.describe(category, row),
        evidence.sources[row.source].place_of(row)
    )
}
