//! Comparing the formats of a run, record by record.

mod agreed;
mod judge;
mod ledger;
mod loose_ends;
mod matching;
mod queues;
mod vote;

use std::collections::BTreeMap;

use rocprof_oracle_findings::{Examples, Finding, counted};
use rocprof_oracle_formats::Category;

pub(crate) use agreed::{Agreed, Shown};
use judge::Judge;
use ledger::Ledger;
use matching::Matcher;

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
        (category, judge.ledger, judge.queues, judge.loose_ends.finish(), judge.writer.finish())
    });
    let (mut agreed, mut loose_ends) = (Agreed::default(), Sorted::default());
    let (mut ledgers, mut queue_findings) = (BTreeMap::new(), Vec::new());
    for (category, ledger, queues, ends, records) in judged {
        ledgers.insert(category, ledger);
        queue_findings.extend(queues.findings(evidence, &mut outcome.met));
        loose_ends.absorb(ends);
        agreed.absorb(records);
    }
    loose_ends::settle(evidence, &loose_ends, &mut ledgers);
    outcome.findings.extend(different_executions(evidence, &ledgers));
    agreed.has_window = ledgers.values().any(|ledger| !ledger.outside_window.is_empty());
    outcome.findings.extend(time_window(evidence, &mut ledgers));
    for (category, mut ledger) in ledgers {
        outcome.report.compared_records += ledger.compared_records;
        outcome.report.compared_fields += ledger.compared_fields;
        outcome.met.absorb(std::mem::take(&mut ledger.met));
        outcome.findings.extend(ledger.findings(evidence, category));
    }
    outcome.findings.extend(queue_findings);
    for source in evidence
        .sources
        .iter()
        .filter(|source| source.lowers_queues() && evidence.sources.len() > 1)
    {
        outcome.met.add_many(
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
    ledgers: &BTreeMap<&Category, Ledger>,
) -> Option<Finding> {
    let in_step = ledgers.values().fold(0, |sources, ledger| sources | ledger.in_step);
    let shares_categories = |source: &Source| {
        let is_shared = |category: &&&Category| {
            ***category != Category::CounterCollection
                && evidence.select(|other| other.row_count(category) > 0) & !source.bit() != 0
        };
        ledgers.keys().filter(is_shared).map(|category| source.row_count(category)).sum::<u64>() > 1
    };
    let strangers = evidence.select(shares_categories) & !in_step;
    let message = match (strangers, in_step) {
        (0, _) => return None,
        (_, 0) => format!("no record of {} starts at the same time", evidence.labels(strangers)),
        _ => format!(
            "no record of {} starts when one of {} does",
            evidence.labels(strangers),
            evidence.labels(in_step)
        ),
    };
    let message = message + ": they seem to be from different executions";
    Some(rules::DIFFERENT_EXECUTIONS.finding(message).in_file(&evidence.name))
}

/// Reports the records that the converter never saw. A window does not explain a whole process.
fn time_window(evidence: &Evidence, ledgers: &mut BTreeMap<&Category, Ledger>) -> Vec<Finding> {
    let converted: Sources = evidence.select(Source::is_converted);
    let mut outside = BTreeMap::<usize, Examples>::new();
    for (process, records) in
        ledgers.values_mut().flat_map(|ledger| std::mem::take(&mut ledger.outside_window))
    {
        outside.entry(process).or_default().absorb(records);
    }
    let (mut cut, mut lost, mut lost_processes) =
        (Examples::default(), Examples::default(), Vec::new());
    for (process, records) in outside {
        let has_some = |ledger: &Ledger| {
            evidence.each(converted).any(|source| ledger.sources[source.index].held[process] > 0)
        };
        if ledgers.values().any(has_some) {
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
