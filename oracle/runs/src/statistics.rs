//! Stored statistics, recomputed from the records.

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_formats::{Category, Name, Statistic, StatisticSource};

use crate::check::Outcome;
use crate::evidence::{Durations, Evidence, Source, SourceFile, Tally, describe_agent, pack_agent};
use crate::examples::Examples;
use crate::rules;
use crate::text::{counted, quoted};

/// The rows that are stored together, and whose percentages add up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Sheet<'a> {
    source: StatisticSource,
    pid: Option<u64>,
    /// `None` for a sheet over all categories.
    category: Option<&'a Category>,
    /// Whether its rows are whole categories.
    is_totals: bool,
}

/// What a row is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Name(Name),
    Category(Category),
}

impl Subject {
    fn describe(&self) -> String {
        match self {
            Self::Name(name) => quoted(name),
            Self::Category(category) => category.to_string(),
        }
    }
}

#[derive(Default)]
struct Faults {
    wrong: Examples,
    overflowed: Examples,
    compared: u64,
}

pub(crate) fn check_statistics(evidence: &Evidence, outcome: &mut Outcome) {
    for source in &evidence.sources {
        for file in source.files.iter().filter(|file| !file.contents.statistics.is_empty()) {
            let Faults { wrong, overflowed, compared } = check_file(evidence, source, file);
            outcome.report.compared_statistics += compared;
            let wrong = wrong.finding(&rules::STATISTICS, |count| {
                format!("the statistics in {} are wrong in {}", source.label, counted(count, "row"))
            });
            let overflowed = overflowed.finding(&rules::UPSTREAM_DEVIATION, |count| {
                format!(
                    "the standard deviation overflowed in {} of {}",
                    counted(count, "row"),
                    source.label
                )
            });
            outcome.findings.extend(
                wrong.into_iter().chain(overflowed).map(|finding| finding.in_file(&file.path)),
            );
        }
    }
}

fn check_file(evidence: &Evidence, source: &Source, file: &SourceFile) -> Faults {
    let mut faults = Faults::default();
    let mut sheets = BTreeMap::<Sheet, Vec<&Statistic>>::new();
    for row in &file.contents.statistics {
        if row.source == StatisticSource::BusyView {
            check_busy(source, file, row, &mut faults);
            continue;
        }
        let is_totals = row.name.is_none();
        let category =
            row.category.as_ref().filter(|_| !is_totals && row.source != StatisticSource::TopView);
        sheets
            .entry(Sheet { source: row.source, pid: row.pid, category, is_totals })
            .or_default()
            .push(row);
    }
    for (sheet, rows) in sheets {
        let recomputed = Recomputed::of(evidence, source, file, sheet);
        recomputed.check(&rows, file.contents.complete, &mut faults);
    }
    faults
}

/// Whether the tally is of a process that `file` describes. A source can be many databases.
fn belongs_to(
    file: &SourceFile,
    pid: Option<u64>,
    owner_pid: Option<u64>,
    guid: Option<u64>,
) -> bool {
    let mut guids =
        file.contents.processes.iter().filter_map(|process| process.guid.as_ref()).peekable();
    (guids.peek().is_none()
        || guid.is_none()
        || guids.any(|own| Some(crate::evidence::text_key(own)) == guid))
        && (pid.is_none() || owner_pid.is_none() || pid == owner_pid)
}

fn check_busy(source: &Source, file: &SourceFile, row: &Statistic, faults: &mut Faults) {
    let (Some(agent), Some(stored), true) = (row.agent, row.total, file.contents.complete) else {
        return;
    };
    let is_meant = |(owner, its_agent): &(crate::evidence::Owner, _)| {
        *its_agent == agent && belongs_to(file, None, owner.pid, owner.guid)
    };
    let totals: Vec<_> = source
        .tallies
        .agents
        .iter()
        .filter(|(key, _)| is_meant(key))
        .map(|(_, (_, busy))| *busy)
        .collect();
    faults.compared += 1;
    // A merged database has a row for each process.
    if !totals.contains(&stored) {
        let (agent, total) = (describe_agent(pack_agent(agent)), totals.iter().max().unwrap_or(&0));
        faults.wrong.add(|| format!("busy: {agent} has {stored} ns; the records give {total}"));
    }
}

struct Recomputed<'a> {
    source: &'a Source,
    sheet: Sheet<'a>,
    subjects: BTreeMap<Subject, Durations>,
    /// The categories whose records are all known, name by name.
    known: BTreeSet<&'a Category>,
    /// Whether that is every category that the sheet covers.
    is_whole: bool,
}

impl<'a> Recomputed<'a> {
    fn of(evidence: &'a Evidence, source: &'a Source, file: &SourceFile, sheet: Sheet<'a>) -> Self {
        let is_view =
            matches!(sheet.source, StatisticSource::TopView | StatisticSource::TopKernelsView);
        let covers = |category: &Category| match sheet.source {
            StatisticSource::TopKernelsView => *category == Category::KernelDispatch,
            StatisticSource::TopView => {
                matches!(
                    category,
                    Category::KernelDispatch | Category::MemoryCopy | Category::Other(_)
                ) || category.is_api()
            }
            _ => sheet.category.is_none_or(|only| only == category),
        };
        let mut this = Self {
            source,
            sheet,
            subjects: BTreeMap::new(),
            known: BTreeSet::new(),
            is_whole: true,
        };
        for category in evidence.categories().into_iter().filter(|category| covers(category)) {
            // Statistics may have been kept without their own trace file.
            let has_own =
                sheet.source != StatisticSource::Csv || source.counts.contains_key(category);
            let basis = if has_own { Some(source) } else { evidence.best_source(category) };
            let is_sound = |basis: &&Source| {
                basis.is_complete(category)
                    && (sheet.is_totals || !basis.tallies.overflowed.contains(category))
            };
            let Some(basis) = basis.filter(is_sound) else {
                this.is_whole = false;
                continue;
            };
            this.known.insert(category);
            this.is_whole &= !matches!(category, Category::Other(_));
            let is_counted = |tally: &&Tally| {
                !(is_view && tally.is_instant)
                    && belongs_to(file, sheet.pid, tally.owner.pid, tally.owner.guid)
            };
            for tally in basis.tallies_of(category).filter(is_counted) {
                let name = if is_view { &tally.plain } else { &tally.shown };
                let subject = if sheet.is_totals {
                    Subject::Category(category.clone())
                } else {
                    Subject::Name(name.clone())
                };
                this.subjects.entry(subject).or_default().add(&tally.durations);
            }
        }
        this.is_whole &= !this.known.is_empty();
        this
    }

    fn check(mut self, rows: &[&Statistic], is_complete: bool, faults: &mut Faults) {
        let stored_total: f64 =
            rows.iter().filter_map(|row| row.total).map(|total| total as f64).sum();
        let is_named = !self.sheet.is_totals
            && (self.sheet.category.is_some() || self.sheet.source != StatisticSource::Csv);
        for row in rows {
            let Some(subject) =
                row.name.clone().map(Subject::Name).or(row.category.clone().map(Subject::Category))
            else {
                continue;
            };
            let is_known = row
                .category
                .as_ref()
                .map_or(self.is_whole && is_named, |category| self.known.contains(category));
            let mut problem = match self.subjects.remove(&subject) {
                Some(durations) if is_known || self.is_whole => {
                    faults.compared += 1;
                    mismatch(row, &durations, || faults.overflowed.add(|| subject.describe()))
                }
                None if is_known && row.calls != Some(0) => {
                    Some("there is no such record".to_owned())
                }
                _ => None,
            };
            problem = problem.or_else(|| impossibility(row, is_complete.then_some(stored_total)));
            if let Some(problem) = problem {
                faults.wrong.add(|| format!("{}: {}: {problem}", row.position, subject.describe()));
            }
        }
        // Counters and PC samples have no durations to sum up.
        let is_due = |subject: &Subject| match subject {
            Subject::Name(_) => is_named && self.is_whole,
            Subject::Category(category) => {
                *category <= Category::ScratchMemory && self.source.counts.contains_key(category)
            }
        };
        for (subject, durations) in
            self.subjects.iter().filter(|(subject, _)| is_complete && is_due(subject))
        {
            faults.wrong.add(|| {
                format!(
                    "{} has {}, and no row",
                    subject.describe(),
                    counted(durations.count, "record")
                )
            });
        }
    }
}

/// Whether `stored` can be `exact` as CSV prints it.
fn is_printed_from(stored: f64, exact: f64) -> bool {
    (stored - exact).abs() <= 1e-6 + 1e-9 * exact.abs()
}

/// The views divide in integers.
fn is_mean_of(row: &Statistic, mean: f64, total: u64, calls: u64) -> bool {
    let is_view = !matches!(row.source, StatisticSource::Csv | StatisticSource::JsonSummary);
    is_printed_from(mean, total as f64 / calls as f64)
        || (is_view && is_printed_from(mean, (total / calls) as f64))
}

fn mismatch(row: &Statistic, durations: &Durations, on_overflow: impl FnOnce()) -> Option<String> {
    let &Durations { count, total, squares, min, max } = durations;
    let integers = [
        ("calls", row.calls, count),
        ("total", row.total, total),
        ("minimum", row.min, min),
        ("maximum", row.max, max),
        ("sum of squares", row.squares, squares as u64),
    ];
    for (label, stored, exact) in integers {
        if let Some(stored) = stored.filter(|stored| *stored != exact) {
            return Some(format!("{label} {stored}, but the records give {exact}"));
        }
    }
    if let Some(mean) = row.mean.filter(|mean| !is_mean_of(row, *mean, total, count)) {
        return Some(format!(
            "average {mean}, but the records give {}",
            total as f64 / count as f64
        ));
    }
    let [exact, in_64_bits] = variances(durations);
    let fits = |variance: f64| {
        row.variance.is_none_or(|stored| is_printed_from(stored, variance))
            && row.deviation.is_none_or(|stored| is_printed_from(stored, variance.abs().sqrt()))
    };
    if fits(exact) {
        return None;
    }
    if !fits(in_64_bits) {
        let stored = row.deviation.unwrap_or(f64::NAN);
        return Some(format!(
            "standard deviation {stored} or its variance, but the records give {}",
            exact.sqrt()
        ));
    }
    if total.checked_mul(total).is_none() {
        on_overflow();
    }
    None
}

/// The sample variance, and what rocprofv3's arithmetic makes of it.
fn variances(&Durations { count, total, squares, .. }: &Durations) -> [f64; 2] {
    if count < 2 {
        return [0.0; 2];
    }
    let (n, square_of_total) = (count as f64, u128::from(total).pow(2));
    let (whole, rest) = (square_of_total / u128::from(count), square_of_total % u128::from(count));
    let exact = squares.wrapping_sub(whole) as f64 - rest as f64 / n;
    let in_64_bits = squares as u64 as f64 - square_of_total as u64 as f64 / n;
    [exact / (n - 1.0), in_64_bits / (n - 1.0)]
}

/// What is wrong with a row whatever the records are.
fn impossibility(row: &Statistic, sheet_total: Option<f64>) -> Option<String> {
    if let (Some(min), Some(mean), Some(max)) = (row.min, row.mean, row.max)
        && row.calls != Some(0)
        && !(min as f64 - 1e-6..=max as f64 + 1e-6).contains(&mean)
    {
        return Some(format!(
            "the average {mean} is not between the minimum {min} and the maximum {max}"
        ));
    }
    if let (Some(mean), Some(total), Some(calls @ 1..)) = (row.mean, row.total, row.calls)
        && !is_mean_of(row, mean, total, calls)
    {
        return Some(format!("the average {mean} is not the total {total} over {calls} calls"));
    }
    let (stored, share) =
        (row.percent?, 100.0 * row.total? as f64 / sheet_total.filter(|total| *total > 0.0)?);
    // CSV prints two decimals, four below 1, and three digits below 0.001.
    let precision = if share >= 1.0 { 0.005 } else { 0.00005 };
    ((stored - share).abs() > precision * 1.01)
        .then(|| format!("{stored} percent, but its share is {share}"))
}
