//! One stored row against the durations of its records.

use rocprof_oracle_formats::{Statistic, StatisticSource};

use crate::evidence::Durations;

/// Whether `stored` can be `exact` as CSV prints it.
fn is_printed_from(stored: f64, exact: f64) -> bool {
    (stored - exact).abs() <= 1e-6 + 1e-9 * exact.abs()
}

pub(super) fn is_view(source: StatisticSource) -> bool {
    use StatisticSource::{BusyView, TopKernelsView, TopView};
    matches!(source, TopView | TopKernelsView | BusyView)
}

/// The views divide in integers, and some keep only whole microseconds.
fn is_cut_by_a_view(row: &Statistic, stored: f64, exact: u64) -> bool {
    is_view(row.source)
        && [exact, exact / 1000 * 1000].iter().any(|cut| is_printed_from(stored, *cut as f64))
}

fn is_mean_of(row: &Statistic, mean: f64, total: u64, calls: u64) -> bool {
    is_printed_from(mean, total as f64 / calls as f64) || is_cut_by_a_view(row, mean, total / calls)
}

pub(super) fn mismatch(
    row: &Statistic,
    durations: &Durations,
    on_overflow: impl FnOnce(),
) -> Option<String> {
    let &Durations { count, total, squares, min, max } = durations;
    let integers = [
        ("calls", row.calls, count),
        (
            "total",
            row.total.filter(|stored| !is_view(row.source) || *stored != total / 1000 * 1000),
            total,
        ),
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
pub(super) fn impossibility(row: &Statistic) -> Option<String> {
    if let (Some(min), Some(mean), Some(max)) = (row.min, row.mean, row.max)
        && row.calls != Some(0)
        && !(min as f64 - 1e-6..=max as f64 + 1e-6).contains(&mean)
    {
        return Some(format!(
            "the average {mean} is not between the minimum {min} and the maximum {max}"
        ));
    }
    let (mean, total, calls) = (row.mean?, row.total?, row.calls.filter(|calls| *calls > 0)?);
    (!is_view(row.source) && !is_mean_of(row, mean, total, calls))
        .then(|| format!("the average {mean} is not the total {total} over {calls} calls"))
}

/// CSV prints two decimals, four below 1, and three digits below 0.001.
pub(super) fn percentage_precision(percent: f64) -> f64 {
    if percent >= 1.0 { 0.005 } else { 0.00005 }
}

pub(super) fn wrong_percentage(row: &Statistic, share: f64) -> Option<String> {
    let (stored, exact) = (row.percent?, 100.0 * share);
    ((stored - exact).abs() > percentage_precision(exact) * 1.01)
        .then(|| format!("{stored} percent, but its share is {exact}"))
}
