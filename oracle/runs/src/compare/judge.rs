//! Judging one record after another, once its rows have been found.

use rocprof_oracle_formats::{Category, Format};

use super::agreed::AgreedWriter;
use super::mismatches::Mismatches;
use super::otf2_end_pairing;
use super::queues::QueueNumbers;
use super::vote::{MatchedRecord, Vote};
use crate::differences::absences::Case;
use crate::differences::{self, Difference};
use crate::evidence::{Evidence, Field, Row, Sources, bits, sources_of};
use crate::sort::Sorter;

pub(super) struct Judge<'a> {
    pub(super) evidence: &'a Evidence,
    pub(super) category: &'a Category,
    /// The sources that were read to the end, so that what they lack counts.
    fully_read: Sources,
    /// Those of them with any row of the category.
    populated: Sources,
    /// The sources that list scratch memory among the allocations.
    with_scratch: Sources,
    converted: Sources,
    origins: Sources,
    otf2: Sources,
    /// The values of the current record that won their votes.
    agreed: Row,
    pub(super) mismatches: Mismatches,
    pub(super) queues: QueueNumbers,
    pub(super) unpaired_ends: Sorter<3>,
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
            origins: evidence.select(|source| source.is_origin),
            otf2: evidence.select(|source| source.format == Format::Otf2),
            agreed: Row::default(),
            mismatches: Mismatches::new(evidence),
            queues: QueueNumbers::default(),
            unpaired_ends: Sorter::new(&evidence.store),
            writer: AgreedWriter::new(evidence, category),
        }
    }

    /// Notes the sources whose rows started at the same time.
    pub(super) fn note_aligned_sources(&mut self, record: &[Row]) {
        if record.len() > 1 && *self.category != Category::CounterCollection {
            self.mismatches.aligned_sources |= sources_of(record);
        }
    }

    /// `rows` share a key, and those of one source are together.
    pub(super) fn find_duplicates(&mut self, rows: &[Row]) {
        if matches!(self.category, Category::PcSampleHostTrap | Category::PcSampleStochastic) {
            return;
        }
        for (at, row) in rows.iter().enumerate() {
            // Without ids, two records are alike if they take no time, or run side by side on a GPU.
            let is_distinctive = row.has(Field::Correlation)
                || !(row.is_zero_length()
                    || matches!(self.category, Category::KernelDispatch | Category::MemoryCopy));
            let mut earlier =
                rows[..at].iter().rev().take_while(|other| other.source == row.source);
            let is_own = !row.has(Field::IsScratch) || *self.category == Category::ScratchMemory;
            if is_distinctive
                && is_own
                && earlier.any(|other| other.held == row.held && other.differing(row) == 0)
            {
                let (evidence, category) = (self.evidence, self.category);
                self.mismatches.sources[row.source]
                    .duplicates
                    .add(|| describe_row(evidence, category, row));
            }
        }
    }

    /// Whether a source may still have a row for `record` under another key.
    pub(super) fn may_gain_rows(&self, record: &[Row]) -> bool {
        let absent = self.expected(record) & self.populated & !sources_of(record);
        bits(absent).any(|source| self.explain_absence(record, source).is_none())
    }

    pub(super) fn judge_record(&mut self, record: &[Row], is_ambiguous: bool) {
        let process = self.evidence.processes.of_record(record);
        self.judge_presence(record, process);
        self.judge_fields(record);
        if *self.category == Category::KernelDispatch {
            self.queues.add(self.evidence, record, &self.agreed, process, is_ambiguous);
        }
        if self.is_scratch_stand_in(record) {
            let holders = bits(sources_of(record) & self.with_scratch);
            holders.for_each(|source| {
                self.mismatches.differences.add_many(&differences::SCRATCH_AS_ALLOCATION, source, 1)
            });
        } else {
            self.writer.add(&self.agreed, process);
        }
    }

    /// Whether it is a scratch record, brought in to match those among the allocations.
    fn is_scratch_stand_in(&self, record: &[Row]) -> bool {
        self.with_scratch != 0 && record[0].has(Field::IsScratch)
    }

    fn expected(&self, record: &[Row]) -> Sources {
        if self.is_scratch_stand_in(record) {
            self.fully_read & self.with_scratch
        } else {
            self.fully_read
        }
    }

    fn explain_absence(&self, record: &[Row], source: usize) -> Option<&'static Difference> {
        let (evidence, category) = (self.evidence, self.category);
        Case { evidence, category, source: &evidence.sources[source], record }.explanation()
    }

    fn judge_presence(&mut self, record: &[Row], process: usize) {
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
        if missing_from & self.converted != 0
            && holders & self.converted == 0
            && evidence.converted_span.could_exclude(&record[0])
        {
            self.mismatches.outside_window.entry(process).or_default().add(describe);
            missing_from &= !self.converted;
        }
        if missing_from != 0 {
            self.attribute_absence(record, missing_from, process);
        }
    }

    /// Takes the side of the majority, else of the origin or the most exact format.
    fn attribute_absence(&mut self, record: &[Row], missing_from: Sources, process: usize) {
        let (evidence, category) = (self.evidence, self.category);
        let holders = sources_of(record);
        let is_real = match holders.count_ones().cmp(&missing_from.count_ones()) {
            _ if holders & self.origins != 0 && missing_from & self.origins == 0 => true,
            std::cmp::Ordering::Equal => {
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
    }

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

    fn vote_on_fields(&mut self, record: &[Row], differing: u64) {
        let (evidence, category) = (self.evidence, self.category);
        let matched = MatchedRecord { evidence, category, record };
        let (mut explained, mut lost) = (Vec::new(), Vec::<Vote>::new());
        for field in Field::each(differing) {
            let vote = matched.vote(field, &mut explained);
            self.agreed.set(field, vote.value);
            for (row, difference) in explained.drain(..) {
                self.mismatches
                    .differences
                    .add(difference, row.source, || describe_row(evidence, category, row));
            }
            if vote.odd != 0 {
                lost.push(vote);
            }
        }
        // One finding for each family: the first that names an odd one out.
        lost.sort_by_key(|vote| (vote.field.family(), vote.is_tie, vote.field));
        lost.dedup_by_key(|vote| vote.field.family());
        for mut vote in lost {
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

pub(super) fn describe_row(evidence: &Evidence, category: &Category, row: &Row) -> String {
    format!(
        "{} in {}",
        evidence.describe(category, row),
        evidence.sources[row.source].place_of(row)
    )
}
