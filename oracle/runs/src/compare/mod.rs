//! Comparing the formats of a run, record by record.
//!
//! For each category, [`matching`] finds the rows that are one record, [`judge`] compares them, and
//! [`mismatches`] turns what differs into findings. `docs/comparing-runs.md` has the whole path.

mod agreed;
mod counts;
mod judge;
mod lost_fields;
mod matching;
mod mismatches;
mod otf2_end_pairing;
mod queues;
mod time_window;
mod vote;

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::{Category, Format};

pub(crate) use agreed::{Agreed, Shown};
use judge::Judge;
use matching::Matcher;
use mismatches::Mismatches;

use crate::check::Outcome;
use crate::differences::LOWERED_QUEUE;
use crate::evidence::{Evidence, Source};
use crate::sort::Sorted;
use crate::text::some_of;
use crate::{Options, rules};

/// Compares the categories in parallel.
pub(crate) fn compare(evidence: &Evidence, options: &Options, outcome: &mut Outcome) -> Agreed {
    let (categories, unmatched): (Vec<_>, Vec<_>) =
        evidence.categories().into_iter().partition(|it| counts::can_match(evidence, it));
    outcome.findings.extend(unmatched.iter().filter_map(|it| counts::compare_counts(evidence, it)));
    let judged = rocprof_oracle_parallel::map(options.threads, categories, |category| {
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
    outcome.findings.extend(mixed_processes(evidence, &by_category));
    agreed.has_window = by_category.values().any(|mismatches| mismatches.cut_sources != 0);
    time_window::report(evidence, &mut by_category, options.time_window, outcome);
    for (category, mut mismatches) in by_category {
        mismatches.lost_fields.add_unproven(evidence, category);
        let cut = if options.time_window { 0 } else { mismatches.cut_sources };
        let odd = mismatches.odd_sources() | cut;
        if odd != 0 && evidence.sources.len() > 1 {
            let labels = evidence.each(odd).map(|source| source.label.clone());
            outcome.report.odd_ones_out.insert(category.to_string(), labels.collect());
            agreed.outvoted.insert(category.clone(), odd);
        }
        outcome.report.compared_records += mismatches.compared_records;
        outcome.report.compared_fields += mismatches.compared_fields;
        outcome.findings.extend(mismatches.findings(evidence, category, &mut outcome.differences));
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

/// Files of one process whose records have several process ids. A wrong id that the other formats
/// have outvoted is not among them.
fn mixed_processes(
    evidence: &Evidence,
    by_category: &BTreeMap<&Category, Mismatches>,
) -> Option<Finding> {
    let is_of_one_process = |source: &Source| {
        !source.is_converted()
            && (source.format == Format::Csv
                || source.files.len() == 1 && source.processes().count() <= 1)
    };
    let sources = evidence.sources.iter().filter(|source| is_of_one_process(source));
    let tallies = sources.flat_map(|source| source.tallies.iter());
    let mut pids: BTreeSet<_> = tallies.filter_map(|tally| tally.owner.pid).collect();
    pids.retain(|pid| by_category.values().any(|mismatches| mismatches.pids.contains(pid)));
    let message = format!("the files of one process have the process ids {}", some_of(pids.iter()));
    (pids.len() > 1).then(|| rules::MIXED_PROCESSES.finding(message).in_file(&evidence.name))
}
