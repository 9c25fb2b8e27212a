//! Stored statistics, recomputed from the records.

mod row;

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_findings::{Examples, counted};
use rocprof_oracle_formats::{Category, Name, Statistic, StatisticSource};

use row::{impossibility, is_view, mismatch, wrong_percentage};

use crate::check::Outcome;
use crate::compare::Agreed;
use crate::evidence::{
    Durations, Evidence, Owner, Source, SourceFile, Tally, describe_agent, pack_agent, text_key,
};
use crate::rules;
use crate::text::{full_category_name, quoted};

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
    fn of(row: &Statistic) -> Option<Self> {
        Some(match (&row.name, &row.category) {
            (Some(name), _) => Self::Name(name.clone()),
            // ROCm 6.2 calls the markers' domain `MARKER`.
            (None, category) => {
                Self::Category(Category::from_name(full_category_name(category.as_ref()?.as_str())))
            }
        })
    }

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

pub(crate) fn check_statistics(evidence: &Evidence, agreed: &Agreed, outcome: &mut Outcome) {
    for source in &evidence.sources {
        for file in source.files.iter().filter(|file| !file.contents.statistics.is_empty()) {
            let Faults { wrong, overflowed, compared } = check_file(evidence, agreed, source, file);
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

fn check_file(evidence: &Evidence, agreed: &Agreed, source: &Source, file: &SourceFile) -> Faults {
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
        let recomputed = Recomputed::of(evidence, agreed, source, file, sheet);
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
    (guids.peek().is_none() || guid.is_none() || guids.any(|own| Some(text_key(own)) == guid))
        && (pid.is_none() || owner_pid.is_none() || pid == owner_pid)
}

fn check_busy(source: &Source, file: &SourceFile, row: &Statistic, faults: &mut Faults) {
    let (Some(agent), Some(stored), true) = (row.agent, row.total, file.contents.complete) else {
        return;
    };
    let is_meant = |(owner, its_agent): &(Owner, _)| {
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
    fn of(
        evidence: &'a Evidence,
        agreed: &Agreed,
        source: &'a Source,
        file: &SourceFile,
        sheet: Sheet<'a>,
    ) -> Self {
        let is_view = is_view(sheet.source);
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
            // A view is computed from the tables beside it, right or wrong.
            let outvoted = agreed.outvoted.get(category).filter(|_| !is_view).unwrap_or(&0);
            let is_sound = |basis: &&Source| {
                basis.is_complete(category)
                    && outvoted & basis.bit() == 0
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
        let true_total: f64 = self.subjects.values().map(|durations| durations.total as f64).sum();
        let is_named = !self.sheet.is_totals
            && (self.sheet.category.is_some() || self.sheet.source != StatisticSource::Csv);
        for row in rows {
            let Some(subject) = Subject::of(row) else {
                continue;
            };
            let category = if let Subject::Category(category) = &subject {
                Some(category)
            } else {
                row.category.as_ref()
            };
            let is_known = category
                .map_or(self.is_whole && is_named, |category| self.known.contains(category));
            let durations = self.subjects.remove(&subject);
            // A view's own totals may be too coarse for its percentages.
            let share = match is_view(row.source) {
                true => {
                    durations.filter(|_| self.is_whole).map(|own| own.total as f64 / true_total)
                }
                false => row.total.filter(|_| is_complete).map(|total| total as f64 / stored_total),
            };
            let problem = match durations {
                Some(durations) if is_known || self.is_whole => {
                    faults.compared += 1;
                    mismatch(row, &durations, || faults.overflowed.add(|| subject.describe()))
                }
                None if is_known && row.calls != Some(0) => {
                    Some("there is no such record".to_owned())
                }
                _ => None,
            };
            if let Some(problem) =
                problem.or_else(|| impossibility(row)).or_else(|| wrong_percentage(row, share?))
            {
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
