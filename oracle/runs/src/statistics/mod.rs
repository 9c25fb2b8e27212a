//! Stored statistics, recomputed from the records.

mod missing;
mod row;
mod summary;
mod sums;
mod without_records;

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_findings::{Examples, counted};
use rocprof_oracle_formats::{
    Category, FaultKind, Format, Name, NameChecksum, Statistic, StatisticSource, Writer,
};

use row::{impossibility, is_view, mismatch, wrong_percentage};
pub(crate) use summary::check_summaries;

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
        outcome.findings.extend(missing::missing_files(evidence, source));
        for file in &source.files {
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
    let required = missing::required_sheets(evidence, source, file).into_iter();
    let mut sheets: BTreeMap<_, Vec<&Statistic>> = required.map(|it| (it, Vec::new())).collect();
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
    check_busy_agents(source, file, &mut faults);
    for (sheet, rows) in sheets {
        let mut recomputed = Recomputed::of(evidence, agreed, source, file, sheet);
        let is_alone = sheet.source == StatisticSource::Csv
            && !sheet.is_totals
            && sheet.category.is_none_or(|it| !evidence.categories().contains(it));
        if is_alone && file.contents.complete {
            // A renamed file may be of another run than the totals beside it.
            let category = sheet.category.filter(|_| missing::is_statistics_file(file));
            match category.and_then(|it| without_records::total_of(source, it)) {
                Some(total) => {
                    let problem = without_records::wrong_sum(&rows, total);
                    problem.into_iter().for_each(|problem| faults.wrong.add(|| problem));
                }
                None => recomputed.untrimmed_total = without_records::total_before_trimming(&rows),
            }
        }
        recomputed.check(&rows, file.contents.complete, &mut faults);
    }
    faults
}

/// The source whose records of `category` a sheet of `source` is judged against: its own, unless
/// it has none or the other formats outvote it.
fn basis<'a>(
    evidence: &'a Evidence,
    agreed: &Agreed,
    (source, sheet): (&'a Source, Sheet),
    category: &Category,
) -> Option<&'a Source> {
    // Statistics may have been kept without their own trace file.
    let has_own = sheet.source != StatisticSource::Csv || source.counts.contains_key(category);
    // A view is computed from the tables beside it, right or wrong.
    if is_view(sheet.source) || (has_own && !agreed.is_outvoted(evidence, source, category)) {
        return Some(source);
    }
    let keeps_names_and_times = |other: &Source| match other.format {
        Format::Json => true,
        Format::Csv => !other.is_converted(),
        // A call of no length loses its name in a database.
        Format::Rocpd => {
            *category == Category::MarkerApi || !other.tallies_of(category).any(|it| it.is_instant)
        }
        // Its kernels have other names, and are moved where they overlap.
        Format::Perfetto => !other.is_converted() && *category != Category::KernelDispatch,
        _ => false,
    };
    let holders = evidence.select(|other| other.row_count(category) > 0);
    let mut undisputed = evidence.each(holders & !agreed.disputed(category));
    undisputed.find(|other| keeps_names_and_times(other) && other.is_complete(category))
}

/// Whether a spreadsheet rounded the records, so that sound statistics no longer fit them.
fn has_lost_digits(source: &Source, category: &Category) -> bool {
    let mut faults = source.file_of(category).into_iter().flat_map(|file| &file.contents.faults);
    faults.any(|fault| fault.kind == FaultKind::LostDigits)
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

/// Whether `--stats` sums the category up. It does so for those that get a CSV file of durations.
fn has_statistics(category: &Category) -> bool {
    category.has_durations() && !category.may_be_absent_from(Format::Csv, Writer::Direct)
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

/// Finds the agents that did work, and that `busy` leaves out.
fn check_busy_agents(source: &Source, file: &SourceFile, faults: &mut Faults) {
    let rows =
        file.contents.statistics.iter().filter(|row| row.source == StatisticSource::BusyView);
    let shown: BTreeSet<_> = rows.filter_map(|row| row.agent).collect();
    let is_missing = |((owner, agent), (_, busy)): &(&(Owner, _), &(u64, u64))| {
        *busy > 0 && !shown.contains(agent) && belongs_to(file, None, owner.pid, owner.guid)
    };
    let missing: BTreeSet<_> =
        source.tallies.agents.iter().filter(is_missing).map(|it| it.0.1).collect();
    for agent in missing.into_iter().filter(|_| !shown.is_empty() && file.contents.complete) {
        faults
            .wrong
            .add(|| format!("busy: {} has work, and no row", describe_agent(pack_agent(agent))));
    }
}

fn is_in_top(file: &SourceFile, name: &Name) -> bool {
    let mut rows = file.contents.statistics.iter();
    rows.any(|row| row.source == StatisticSource::TopView && row.name.as_ref() == Some(name))
}

struct Recomputed<'a> {
    source: &'a Source,
    sheet: Sheet<'a>,
    subjects: BTreeMap<Subject, Durations>,
    /// The categories whose records are all known.
    known: BTreeSet<&'a Category>,
    /// Whether that is every category that the sheet covers.
    is_whole: bool,
    /// Whether some records are tallied only among further names.
    lacks_names: bool,
    checksum: NameChecksum,
    /// What the percentages are shares of, if rows were cut off the sheet.
    untrimmed_total: Option<f64>,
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
                matches!(category, Category::KernelDispatch | Category::MemoryCopy)
                    || source.tallies_of(category).any(|tally| tally.is_region)
                    // A later schema may add one of its new tables to the view.
                    || (matches!(category, Category::Other(_))
                        && source.tallies_of(category).any(|it| is_in_top(file, &it.plain)))
            }
            _ => sheet.category.is_none_or(|only| only == category),
        };
        let mut this = Self {
            source,
            sheet,
            subjects: BTreeMap::new(),
            known: BTreeSet::new(),
            is_whole: true,
            lacks_names: false,
            checksum: NameChecksum::default(),
            untrimmed_total: None,
        };
        for category in evidence.categories().into_iter().filter(|category| covers(category)) {
            let basis = basis(evidence, agreed, (source, sheet), category);
            let basis = basis.filter(|basis| !has_lost_digits(basis, category));
            let Some(basis) = basis.filter(|basis| basis.is_complete(category)) else {
                this.is_whole = false;
                continue;
            };
            this.known.insert(category);
            this.lacks_names |= !sheet.is_totals && basis.tallies.overflowed.contains(category);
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
                this.checksum.add(tally.checksum(is_view));
                this.subjects.entry(subject).or_default().add(&tally.durations);
            }
        }
        this.is_whole &= !this.known.is_empty();
        this
    }

    /// Whether the rows are the names of categories that the sheet tells.
    fn is_named(&self) -> bool {
        !self.sheet.is_totals
            && (self.sheet.category.is_some() || self.sheet.source != StatisticSource::Csv)
    }

    fn check_sums(self, rows: &[&Statistic], is_complete: bool, faults: &mut Faults) {
        let mut records = Durations::default();
        self.subjects.values().for_each(|durations| records.add(durations));
        for (row, problem) in rows.iter().filter_map(|row| Some((row, impossibility(row)?))) {
            faults.wrong.add(|| format!("{}: {problem}", row.position));
        }
        if is_complete && self.is_whole && self.is_named() {
            faults.compared += 1;
            if let Some(problem) = sums::mismatch(rows, (records, self.checksum)) {
                let place = rows.first().map(|row| format!("from {}: ", row.position));
                faults.wrong.add(|| place.unwrap_or_default() + &problem);
            }
        }
    }

    fn check(mut self, rows: &[&Statistic], is_complete: bool, faults: &mut Faults) {
        if self.lacks_names || rows.iter().any(|row| row.folded.is_some()) {
            return self.check_sums(rows, is_complete, faults);
        }
        let stored_totals = rows.iter().filter_map(|row| row.total).map(|total| total as f64);
        let stored_total = self.untrimmed_total.unwrap_or_else(|| stored_totals.sum());
        let true_total: f64 = self.subjects.values().map(|durations| durations.total as f64).sum();
        let is_named = self.is_named();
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
        let is_due = |subject: &Subject| match subject {
            Subject::Name(_) => is_named && self.is_whole,
            Subject::Category(category) => {
                has_statistics(category) && self.source.counts.contains_key(category)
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
