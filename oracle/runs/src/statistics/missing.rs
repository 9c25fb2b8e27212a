//! Statistics that a run should have, and that no row or file speaks for.

use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::{Category, FileName, Format, StatisticSource, Writer};

use super::{Sheet, has_statistics};
use crate::evidence::{Evidence, Source, SourceFile};
use crate::rules;
use crate::text::listed;

const TOTALS_FILE: &str = "domain_stats";

pub(super) fn is_statistics_file(file: &SourceFile) -> bool {
    file.part.ends_with("_stats")
}

/// The category of a file such as `kernel_stats.csv`.
fn category_of(file: &SourceFile) -> Option<Category> {
    FileName::parse(&file.part)?.category.filter(|_| is_statistics_file(file))
}

/// The sheets that `file` must have, even if it has no row of them.
pub(super) fn required_sheets<'a>(
    evidence: &'a Evidence,
    source: &Source,
    file: &'a SourceFile,
) -> Vec<Sheet<'a>> {
    let rows = &file.contents.statistics;
    let sheet = |source, pid, category: Option<&'a Category>| Sheet {
        source,
        pid,
        category,
        is_totals: category.is_none(),
    };
    match source.format {
        Format::Csv if rows.is_empty() && is_statistics_file(file) => {
            let named = category_of(file);
            let category = evidence.categories().into_iter().find(|it| named.as_ref() == Some(it));
            let is_known = category.is_some() || file.part == TOTALS_FILE;
            Vec::from_iter(is_known.then(|| sheet(StatisticSource::Csv, None, category)))
        }
        Format::Json if rows.is_empty() && was_written_with_statistics(evidence, source) => {
            vec![sheet(StatisticSource::JsonSummary, None, None)]
        }
        // Under each total, JSON has a row for each name.
        Format::Json => {
            let totals = rows.iter().filter_map(|row| Some((row.pid, row.category.as_ref()?)));
            let totals = totals.filter(|(_, category)| has_statistics(category));
            totals.map(|(pid, it)| sheet(StatisticSource::JsonSummary, pid, Some(it))).collect()
        }
        _ => Vec::new(),
    }
}

/// JSON does not record `--stats`, but the CSV files that it was written with show it.
fn was_written_with_statistics(evidence: &Evidence, json: &Source) -> bool {
    let asked_for_csv =
        json.processes().any(|it| it.config.get("csv_output") == Some(&true.into()));
    let mut csv = evidence.sources.iter().filter(|source| source.is_direct(Format::Csv));
    json.writer == Writer::Direct
        && asked_for_csv
        && csv.any(|source| source.files.iter().any(|file| !file.contents.statistics.is_empty()))
}

/// `--stats` writes a file for each category and one of totals. Files without their table of
/// agents were picked by hand.
pub(super) fn missing_files(evidence: &Evidence, source: &Source) -> Option<Finding> {
    let has = |part| source.files.iter().any(|file| file.part == part);
    if !source.files.iter().any(is_statistics_file) || !has("agent_info") {
        return None;
    }
    let kept: Vec<_> = source.files.iter().filter_map(category_of).collect();
    let traced = source.counts.keys().filter(|it| has_statistics(it) && !kept.contains(it));
    let mut missing: Vec<_> = traced.map(Category::to_string).collect();
    missing.extend((!has(TOTALS_FILE)).then(|| "the totals".to_owned()));
    let message = || format!("csv has statistics, but no file of them for {}", listed(&missing));
    (!missing.is_empty()).then(|| rules::MISSING_FILE.finding(message()).in_file(&evidence.name))
}
