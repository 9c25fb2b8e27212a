//! The CSV files of `rocpd summary`, against the databases that they lie beside.
//!
//! A summary does not say which databases or which time window it covers. So wrong figures are an
//! error only in a file that is plainly about the same calls.

use std::collections::BTreeMap;

use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::{Examples, Finding, counted};
use rocprof_oracle_formats::{Category, Event, Format, Sink, Statistic, read};

use super::row::{mismatch, wrong_percentage};
use crate::Run;
use crate::check::Outcome;
use crate::evidence::{Durations, Evidence, Source, Tally, bytes_for_names};
use crate::files::fault_finding;
use crate::job::SummaryFile;
use crate::rules;
use crate::text::quoted;

/// What a file of totals is called. Its rows are named after the other files.
const TOTALS: &str = "domain";

/// By process id (if the file is by rank) and name.
type Expected = BTreeMap<(Option<u64>, String), Durations>;

/// Reads a summary in this many bytes.
struct Limit(usize);

impl Sink for Limit {
    fn event(&mut self, _: &Event) {}

    fn statistics_limit(&self) -> usize {
        self.0
    }
}

pub(crate) fn check_summaries(run: &Run, evidence: &Evidence, memory: u64, outcome: &mut Outcome) {
    let is_whole = |source: &&Source| source.files.iter().all(|file| file.contents.complete);
    let mut databases = evidence.sources.iter().filter(|source| source.format == Format::Rocpd);
    let Some(database) = databases.next().filter(is_whole) else { return };
    for summary in &run.summaries {
        let contents = read(&summary.path, Format::Csv, &mut Limit(bytes_for_names(memory)));
        outcome.findings.extend(contents.faults.iter().filter_map(fault_finding));
        if contents.faults.is_empty() {
            let finding = check_summary(summary, contents.statistics, database, outcome);
            outcome.findings.extend(finding.map(|finding| finding.in_file(&summary.path)));
        }
    }
}

fn check_summary(
    summary: &SummaryFile,
    mut rows: Vec<Statistic>,
    database: &Source,
    outcome: &mut Outcome,
) -> Option<Finding> {
    let name = file_name(&summary.path).to_lowercase();
    let (stem, end) = name.rsplit_once("_summary")?;
    // A folded sheet has lost its ranks.
    let is_by_rank = end.starts_with("_by_rank") && rows.iter().all(|row| row.folded.is_none());
    let not_compared = |why| Some(rules::UNKNOWN.finding(format!("not compared: {why}")));
    if is_by_rank && summary.has_other_databases {
        rows.retain(|row| database.processes().any(|process| process.pid == row.pid));
    }
    let expected = if stem.rsplit('_').next() == Some(TOTALS) {
        // Upstream adds up the averages and the deviations of the names, which means nothing.
        rows.iter_mut().for_each(|row| (row.mean, row.deviation) = (None, None));
        totals(&mut rows, database, is_by_rank)
    } else {
        let Some(categories) = categories_of(stem, database, &rows) else {
            return not_compared("this version does not know what the summary is of");
        };
        by_name(&mut rows, database, &categories, is_by_rank)
    };
    let Differences { in_calls, in_figures, same_totals } = compare(&rows, expected);
    let is_of_these_calls = in_calls.count == 0 && 2 * same_totals >= rows.len();
    if !is_of_these_calls && summary.has_other_databases {
        return not_compared("the summary may cover the databases of other runs");
    }
    outcome.report.compared_statistics += rows.len() as u64;
    let (rule, mut wrong) = match is_of_these_calls {
        true => (&rules::STATISTICS, Examples::default()),
        false => (&rules::SUMMARY, in_calls),
    };
    wrong.absorb(in_figures);
    wrong.finding(rule, |count| {
        format!("the summary differs from {} in {}", database.label, counted(count, "row"))
    })
}

/// The categories that a summary with this name is of. It is named after a view, or after the
/// first word of some kinds of region.
fn categories_of(stem: &str, database: &Source, rows: &[Statistic]) -> Option<Vec<Category>> {
    let is =
        |word: &str| stem.strip_suffix(word).is_some_and(|it| it.is_empty() || it.ends_with('_'));
    let views = [
        ("kernels", Category::KernelDispatch),
        ("memory_copies", Category::MemoryCopy),
        ("memory_allocations", Category::MemoryAllocation),
        ("scratch_memory", Category::ScratchMemory),
        ("markers", Category::MarkerApi),
    ];
    let calls = Category::KNOWN.iter().chain(database.counts.keys());
    let mut calls = calls.filter(|it| it.as_str().strip_suffix("_api").is_some_and(is));
    let view = views.into_iter().find(|(view, _)| is(view)).map(|(_, category)| category);
    let category = view.or_else(|| calls.next().cloned())?;
    // Releases differ in whether the view of allocations has scratch memory.
    let stored: u64 = rows.iter().filter_map(|row| row.calls).fold(0, u64::saturating_add);
    let has_scratch =
        category == Category::MemoryAllocation && stored > database.row_count(&category);
    Some([category].into_iter().chain(has_scratch.then_some(Category::ScratchMemory)).collect())
}

/// The name under which the summary has the records, if it has them.
fn name_in_summary(tally: &Tally) -> Option<&str> {
    match tally.category {
        // Markers are grouped by their text. Those with none show their operation, and are left out.
        Category::MarkerApi => (tally.shown != tally.plain || !tally.shown.starts_with("roctx"))
            .then_some(&tally.shown),
        Category::MemoryAllocation | Category::ScratchMemory => ["RECLAIM", "FREE", "ALLOC"]
            .into_iter()
            .find(|word| tally.plain.rsplit('_').next().is_some_and(|last| last.starts_with(word))),
        _ => Some(&tally.plain),
    }
}

fn add_records(
    expected: &mut Expected,
    (database, categories): (&Source, &[Category]),
    is_by_rank: bool,
    one_name: Option<&str>,
) {
    for tally in categories.iter().flat_map(|category| database.tallies_of(category)) {
        if let Some(name) = name_in_summary(tally) {
            let key = (tally.owner.pid.filter(|_| is_by_rank), one_name.unwrap_or(name).to_owned());
            expected.entry(key).or_default().add(&tally.durations);
        }
    }
}

fn by_name(
    rows: &mut Vec<Statistic>,
    database: &Source,
    categories: &[Category],
    is_by_rank: bool,
) -> Expected {
    let mut expected = Expected::new();
    add_records(&mut expected, (database, categories), is_by_rank, None);
    // Options truncate or mangle the kernels' names, and then only the sums can be compared.
    let is_renamed = categories == [Category::KernelDispatch]
        && rows.iter().any(|row| !expected.contains_key(&key_of(row)));
    let is_folded = rows.iter().any(|row| row.folded.is_some());
    if is_renamed || is_folded || database.tallies.overflowed.contains(&categories[0]) {
        const ALL: &str = "all names";
        expected.clear();
        add_records(&mut expected, (database, categories), is_by_rank, Some(ALL));
        let mut sums = BTreeMap::<_, Statistic>::new();
        for row in rows.drain(..) {
            let sum = sums.entry(row.pid).or_default();
            (sum.source, sum.pid, sum.name) = (row.source, row.pid, Some(ALL.into()));
            let add =
                |sum: Option<u64>, one: Option<u64>| Some(sum.unwrap_or(0).wrapping_add(one?));
            (sum.calls, sum.total) = (add(sum.calls, row.calls), add(sum.total, row.total));
        }
        rows.extend(sums.into_values());
    }
    expected
}

/// `--region-categories` chooses the rows, so none is required.
fn totals(rows: &mut Vec<Statistic>, database: &Source, is_by_rank: bool) -> Expected {
    let (all, mut expected) = (rows.clone(), Expected::new());
    let mut names: Vec<_> = all.iter().map(|row| key_of(row).1).collect();
    names.sort();
    names.dedup();
    for name in names {
        let own: Vec<_> = all.iter().filter(|row| key_of(row).1 == name).cloned().collect();
        if let Some(categories) = categories_of(&name.to_lowercase(), database, &own) {
            add_records(&mut expected, (database, &categories), is_by_rank, Some(&name));
        } else {
            rows.retain(|row| key_of(row).1 != name);
            rows.iter_mut().for_each(|row| row.percent = None);
        }
    }
    expected
}

fn key_of(row: &Statistic) -> (Option<u64>, String) {
    (row.pid, row.name.as_deref().unwrap_or_default().to_owned())
}

#[derive(Default)]
struct Differences {
    /// The rows that are missing, are extra, or count other calls.
    in_calls: Examples,
    in_figures: Examples,
    /// The number of rows whose total duration is right.
    same_totals: usize,
}

fn compare(rows: &[Statistic], mut expected: Expected) -> Differences {
    let (mut differences, mut totals) = (Differences::default(), BTreeMap::<_, f64>::new());
    for ((pid, _), durations) in &expected {
        *totals.entry(*pid).or_default() += durations.total as f64;
    }
    for row in rows {
        let key = key_of(row);
        let describe = |problem| format!("{}: {}: {problem}", row.position, quoted(&key.1));
        let Some(durations) = expected.remove(&key) else {
            differences.in_calls.add(|| describe("there is no such record".to_owned()));
            continue;
        };
        differences.same_totals += usize::from(row.total == Some(durations.total));
        let share = durations.total as f64 / totals[&row.pid];
        if let Some(problem) =
            mismatch(row, &durations, || {}).or_else(|| wrong_percentage(row, share))
        {
            let has_same_calls = row.calls == Some(durations.count);
            let group = if has_same_calls {
                &mut differences.in_figures
            } else {
                &mut differences.in_calls
            };
            group.add(|| describe(problem));
        }
    }
    for ((_, name), durations) in expected {
        let records = counted(durations.count, "record");
        differences.in_calls.add(|| format!("{} has {records}, and no row", quoted(&name)));
    }
    differences
}
