//! What can be checked in a CSV file of statistics whose records were not kept.

use rocprof_oracle_formats::{Category, Statistic};

use super::Subject;
use super::row::percentage_precision;
use crate::evidence::Source;

/// The row of `domain_stats.csv` for `category`.
pub(super) fn total_of<'a>(source: &'a Source, category: &Category) -> Option<&'a Statistic> {
    let mut rows = source.files.iter().flat_map(|file| &file.contents.statistics);
    rows.find(|row| matches!(Subject::of(row), Some(Subject::Category(of)) if of == *category))
}

/// How `rows` fail to add up to `total`.
pub(super) fn wrong_sum(rows: &[&Statistic], total: &Statistic) -> Option<String> {
    let differs = |label, value: fn(&Statistic) -> Option<u64>| {
        let sum = rows.iter().try_fold(0_u64, |sum, row| Some(sum.wrapping_add(value(row)?)))?;
        let stored = value(total).filter(|stored| *stored != sum)?;
        Some(format!("the rows add up to {sum} {label}, but the file of totals has {stored}"))
    };
    differs("calls", |row| row.calls).or_else(|| differs("ns", |row| row.total))
}

/// The total that every percentage is a share of, if it is more than the rows add up to: people
/// keep only the top of a long file.
pub(super) fn total_before_trimming(rows: &[&Statistic]) -> Option<f64> {
    let (mut sum, mut least, mut most) = (0.0, 0.0_f64, f64::INFINITY);
    for row in rows {
        let (total, percent) = (row.total? as f64, row.percent?);
        let error = percentage_precision(percent);
        sum += total;
        least = least.max(100.0 * total / (percent + error));
        most = most.min(100.0 * total / (percent - error).max(0.0));
    }
    (sum < least && least <= most).then_some(least)
}
