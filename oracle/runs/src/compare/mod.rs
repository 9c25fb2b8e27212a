//! Comparing the formats of a run, record by record.
//!
//! For each category, [`matching`] finds the rows that are one record, [`judge`] compares them, and
//! [`mismatches`] turns what differs into findings. `docs/comparing-runs.md` has the whole path.

mod agreed;
mod judge;
mod matching;
mod mismatches;
mod otf2_end_pairing;
mod queues;
mod vote;

use std::collections::BTreeMap;

use rocprof_oracle_findings::{Examples, Finding, counted};
use rocprof_oracle_formats::Category;

pub(crate) use agreed::{Agreed, Shown};
use judge::Judge;
use matching::Matcher;
use mismatches::Mismatches;

use crate::check::Outcome;
use crate::differences::LOWERED_QUEUE;
use crate::evidence::{Evidence, Source, Sources};
use crate::rules;
use crate::sort::Sorted;

/// Compares the categories in parallel.
pub(crate) fn compare(evidence: &Evidence, threads: usize, outcome: &mut Outcome) -> Agreed {
    let categories =
        evidence.categories().into_iter().filter(|category| Category::KNOWN.contains(category));
    let judged = rocprof_oracle_parallel::map(threads, categories.collect(), |category| {
        let judge = judge_category(evidence, category);
        (
            category,
            judge.mismatches,
            judge.queues,
            judge.unpaired_ends.finish(),
            judge.writer.finish(),
        )
    });
    let (mut agreed, mut unpaired_ends) = (Agreed::default(), Sorted::default());
    let (mut by_category, mut queue_findings) = (BTreeMap::new(), Vec::new());
    for (category, mismatches, queues, ends, records) in judged {
        by_category.insert(category, mismatches);
        queue_findings.extend(queues.findings(evidence, &mut outcome.differences));
        unpaired_ends.absorb(ends);
        agreed.absorb(records);
    }
    otf2_end_pairing::pair_ends(evidence, &unpaired_ends, &mut by_category);
    outcome.findings.extend(different_executions(evidence, &by_category));
    agreed.has_window =
        by_category.values().any(|mismatches| !mismatches.outside_window.is_empty());
    outcome.findings.extend(time_window(evidence, &mut by_category));
    for (category, mut mismatches) in by_category {
        outcome.report.compared_records += mismatches.compared_records;
        outcome.report.compared_fields += mismatches.compared_fields;
        outcome.differences.absorb(std::mem::take(&mut mismatches.differences));
        outcome.findings.extend(mismatches.findings(evidence, category));
    }
    outcome.findings.extend(queue_findings);
    for source in evidence
        .sources
        .iter()
        .filter(|source| source.lowers_queues() && evidence.sources.len() > 1)
    {
        outcome.differences.add_many(
            &LOWERED_QUEUE,
            source.index,
            source.row_count(&Category::KernelDispatch),
        );
    }
    agreed
}

fn judge_category<'a>(evidence: &'a Evidence, category: &'a Category) -> Judge<'a> {
    let rows = |source: &'a Source, category| Some((source, source.rows.get(category)?));
    let mut inputs: Vec<_> =
        evidence.sources.iter().filter_map(|source| rows(source, category)).collect();
    let mut with_scratch = 0;
    if *category == Category::MemoryAllocation
        && let Some(exact) =
            evidence.best_source(&Category::ScratchMemory).filter(|source| !source.is_converted())
    {
        let allocations = exact.row_count(category);
        with_scratch = evidence
            .select(|source| source.is_converted() && source.row_count(category) > allocations);
        if with_scratch != 0 {
            inputs.extend(rows(exact, &Category::ScratchMemory));
            inputs.sort_by_key(|(source, _)| source.index);
        }
    }
    let mut judge = Judge::new(evidence, category, with_scratch);
    Matcher::run(&mut judge, &inputs);
    judge
}

/// Says in one line why nothing agrees, when a source shares no start time with any other.
fn different_executions(
    evidence: &Evidence,
    by_category: &BTreeMap<&Category, Mismatches>,
) -> Option<Finding> {
    let aligned_sources =
        by_category.values().fold(0, |sources, mismatches| sources | mismatches.aligned_sources);
    let shares_categories = |source: &Source| {
        let is_shared = |category: &&&Category| {
            ***category != Category::CounterCollection
                && evidence.select(|other| other.row_count(category) > 0) & !source.bit() != 0
        };
        by_category.keys().filter(is_shared).map(|category| source.row_count(category)).sum::<u64>()
            > 1
    };
    let unaligned_sources = evidence.select(shares_categories) & !aligned_sources;
    let message = match (unaligned_sources, aligned_sources) {
        (0, _) => return None,
        (_, 0) => {
            format!("no record of {} starts at the same time", evidence.labels(unaligned_sources))
        }
        _ => format!(
            "no record of {} starts when one of {} does",
            evidence.labels(unaligned_sources),
            evidence.labels(aligned_sources)
        ),
    };
    let message = message + ": they seem to be from different executions";
    Some(rules::DIFFERENT_EXECUTIONS.finding(message).in_file(&evidence.name))
}

/// Reports the records before or after all converted ones. A whole process is lost, not cut off.
fn time_window(
    evidence: &Evidence,
    by_category: &mut BTreeMap<&Category, Mismatches>,
) -> Vec<Finding> {
    let converted: Sources = evidence.select(Source::is_converted);
    let mut outside = BTreeMap::<usize, Examples>::new();
    for (process, records) in by_category
        .values_mut()
        .flat_map(|mismatches| std::mem::take(&mut mismatches.outside_window))
    {
        outside.entry(process).or_default().absorb(records);
    }
    let (mut cut, mut lost, mut lost_processes) =
        (Examples::default(), Examples::default(), Vec::new());
    for (process, records) in outside {
        let has_some = |mismatches: &Mismatches| {
            evidence
                .each(converted)
                .any(|source| mismatches.sources[source.index].held[process] > 0)
        };
        if by_category.values().any(has_some) {
            cut.absorb(records);
        } else {
            lost.absorb(records);
            lost_processes.push(process);
        }
    }
    let (span, labels) = (evidence.converted_span, evidence.labels(converted));
    let cut = cut.finding(&rules::TIME_WINDOW, |count| {
        let (from, to) = (span.starts.0, span.ends.1);
        format!(
            "converted {labels} cover only {from} to {to} ns, which leaves out {}",
            counted(count, "record")
        )
    });
    let lost = lost.finding(&rules::LOST_PROCESS, |_| {
        format!(
            "converted {labels} hold nothing of {}",
            evidence.processes.describe_all(&lost_processes)
        )
    });
    cut.into_iter().chain(lost).map(|finding| finding.in_file(&evidence.name)).collect()
}
