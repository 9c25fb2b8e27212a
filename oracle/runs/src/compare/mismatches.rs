//! What went wrong in one category, grouped by cause, and the findings that say so.

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_findings::{Examples, Finding, counted};
use rocprof_oracle_formats::Category;

use super::lost_fields::LostFields;
use super::vote::{MatchedRecord, Vote};
use crate::differences::{DifferenceCounts, explain_missing_file};
use crate::evidence::{Evidence, Field, Row, Source, Sources};
use crate::rules;

/// A message names fewer process ids than this, so more are not collected.
const MAX_PIDS: usize = 64;

/// The records that one source lacks, adds or repeats.
#[derive(Default)]
pub(super) struct SourceMismatches {
    /// The number of the source's records, by process.
    pub(super) held: Vec<u64>,
    /// The records that the source lacks, by process.
    pub(super) missing: BTreeMap<usize, Examples>,
    pub(super) extra: Examples,
    /// The sources that have the missing records, or lack the extra ones.
    pub(super) contradicted_by: Sources,
    pub(super) duplicates: Examples,
}

/// The records in which the same sources were outvoted on the same field.
#[derive(Default)]
struct Disagreement {
    records: Examples,
    agreeing: Sources,
}

/// The result of comparing one category.
pub(super) struct Mismatches {
    pub(super) sources: Vec<SourceMismatches>,
    /// By field, the odd sources, and whether the vote was a tie.
    fields: BTreeMap<(Field, Sources, bool), Disagreement>,
    /// The records before or after all that the converted files hold, by process.
    pub(super) outside_window: BTreeMap<usize, Examples>,
    /// The converted sources that lack those records.
    pub(super) cut_sources: Sources,
    pub(super) lost_fields: LostFields,
    /// The process ids that the formats agree on.
    pub(super) pids: BTreeSet<u64>,
    /// The sources that share the start time of some record with another source.
    pub(super) aligned_sources: Sources,
    pub(super) differences: DifferenceCounts,
    pub(super) compared_records: u64,
    pub(super) compared_fields: u64,
}

impl Mismatches {
    pub(super) fn new(evidence: &Evidence, category: &Category) -> Self {
        let of_source = |_| SourceMismatches {
            held: vec![0; evidence.processes.all.len()],
            ..SourceMismatches::default()
        };
        Self {
            sources: evidence.sources.iter().map(of_source).collect(),
            fields: BTreeMap::new(),
            outside_window: BTreeMap::new(),
            cut_sources: 0,
            lost_fields: LostFields::new(evidence, category),
            pids: BTreeSet::new(),
            aligned_sources: 0,
            differences: DifferenceCounts::default(),
            compared_records: 0,
            compared_fields: 0,
        }
    }

    pub(super) fn add_vote(&mut self, matched: MatchedRecord, vote: &Vote, agreed: &Row) {
        if vote.odd != 0 {
            let disagreement = self.fields.entry((vote.field, vote.odd, vote.is_tie)).or_default();
            disagreement.agreeing |= vote.agreeing;
            disagreement.records.add(|| matched.describe(vote, agreed));
        }
    }

    #[inline]
    pub(super) fn note_pid(&mut self, pid: u64) {
        if self.pids.first() != Some(&pid) && self.pids.len() < MAX_PIDS {
            self.pids.insert(pid);
        }
    }

    /// The sources that the others contradict. A tie makes neither side the odd one out.
    pub(super) fn odd_sources(&self) -> Sources {
        let has_other_records = |(_, source): &(usize, &SourceMismatches)| {
            !source.missing.is_empty() || source.extra.count + source.duplicates.count > 0
        };
        let by_records = self.sources.iter().enumerate().filter(has_other_records);
        let by_votes = self.fields.keys().filter(|(.., is_tie)| !is_tie).map(|(_, odd, _)| *odd);
        let sets = by_records.map(|(index, _)| 1 << index).chain(by_votes);
        sets.fold(self.lost_fields.sources(), |all, set| all | set)
    }

    /// Gives the findings, and adds the differences that occurred to `differences`.
    pub(super) fn findings(
        self,
        evidence: &Evidence,
        category: &Category,
        differences: &mut DifferenceCounts,
    ) -> Vec<Finding> {
        differences.absorb(self.differences);
        let mut findings = self.lost_fields.findings(evidence, category);
        for (source, of_source) in evidence.sources.iter().zip(self.sources) {
            let found = of_source.findings(evidence, source, category, differences);
            findings.extend(
                found.into_iter().map(|finding| evidence.place(finding, source.bit(), category)),
            );
        }
        for ((field, odd, is_tie), Disagreement { records, agreeing }) in self.fields {
            let (field, odd_ones, others) =
                (evidence.label(field), evidence.labels(odd), evidence.labels(agreeing));
            let finding = records.finding(&rules::FIELD, |count| {
                let records = counted(count, format_args!("{category} record"));
                match (is_tie, odd.count_ones()) {
                    (true, _) => format!("{} disagree on the {field} of {records}", evidence.labels(odd | agreeing)),
                    (_, 1) => format!("{odd_ones} is the odd one out: the {field} of {records} differs from {others}"),
                    _ => format!("{odd_ones} are the odd ones out: the {field} of {records} differs from {others}"),
                }
            });
            findings
                .extend(finding.map(|finding| {
                    evidence.place(finding, if is_tie { 0 } else { odd }, category)
                }));
        }
        findings
    }
}

impl SourceMismatches {
    fn findings(
        self,
        evidence: &Evidence,
        source: &Source,
        category: &Category,
        differences: &mut DifferenceCounts,
    ) -> Vec<Finding> {
        let (label, others) = (&source.label, evidence.labels(self.contradicted_by));
        let records = |count| counted(count, format_args!("{category} record"));
        let mut findings = Vec::from_iter(
            self.duplicates
                .finding(&rules::DUPLICATE, |count| format!("{label} repeats {}", records(count))),
        );
        let (mut missing, mut lost, mut lost_processes) =
            (Examples::default(), Examples::default(), Vec::new());
        let holds_any = self.held.iter().any(|held| *held > 0);
        for (process, examples) in self.missing {
            if holds_any && self.held[process] == 0 {
                lost_processes.push(process);
                lost.absorb(examples);
            } else {
                missing.absorb(examples);
            }
        }
        findings.extend(lost.finding(&rules::LOST_PROCESS, |count| {
            let processes = evidence.processes.describe_all(&lost_processes);
            format!("{label} lost {processes}: it lacks {} found in {others}", records(count))
        }));
        let odd_one =
            if self.contradicted_by.count_ones() > 1 { " is the odd one out: it" } else { "" };
        let held = records(source.row_count(category));
        let (lacks, adds) = (missing.count, self.extra.count);
        let (rule, message) = match (lacks, adds) {
            (0, 0) => return findings,
            (_, 0) if source.file_of(category).is_none() => {
                let reason = explain_missing_file(source, category, lacks);
                reason.inspect(|reason| differences.add_many(reason, source.index, 1));
                (
                    if reason.is_some() { &rules::MISSING_FILE } else { &rules::COUNT },
                    format!("{label}{odd_one} has no file for the {} of {others}", records(lacks)),
                )
            }
            (_, 0) => (
                &rules::COUNT,
                format!("{label}{odd_one} holds {held}, and lacks {lacks} found in {others}"),
            ),
            (0, _) => (
                &rules::COUNT,
                format!("{label}{odd_one} holds {held}, with {adds} not found in {others}"),
            ),
            _ => (
                if lacks == adds { &rules::UNMATCHED } else { &rules::COUNT },
                format!(
                    "{label}{odd_one} holds {held}, but lacks {lacks} found in {others} and has {adds} of its own"
                ),
            ),
        };
        let examples = missing.labelled("missing").take(2).chain(self.extra.labelled("extra"));
        findings.push(rule.finding(message).with_count(lacks + adds).with_examples(examples));
        findings
    }
}
