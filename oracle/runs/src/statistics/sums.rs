//! A sheet with more names than memory holds, against the checksums of its records.

use rocprof_oracle_formats::{NameChecksum, Statistic};

use super::row::is_view;
use crate::evidence::Durations;

/// What is wrong with `rows` as a whole, if `records` are all that they should count.
pub(super) fn mismatch(
    rows: &[&Statistic],
    (records, expected): (Durations, NameChecksum),
) -> Option<String> {
    let (mut calls, mut total, mut stored) = (0_u64, 0_u64, NameChecksum::default());
    for row in rows {
        let (its_calls, its_total) = (row.calls.unwrap_or(0), row.total.unwrap_or(0));
        (calls, total) = (calls.wrapping_add(its_calls), total.wrapping_add(its_total));
        let own = || Some(NameChecksum::of(row.name.as_ref()?, its_calls, its_total));
        stored.add(row.folded.or_else(own).unwrap_or_default());
    }
    // A view rounds each total.
    let has_totals = !rows.iter().any(|row| is_view(row.source));
    if calls != records.count {
        Some(format!("the rows count {calls} calls, but there are {} records", records.count))
    } else if has_totals && total != records.total {
        Some(format!("the rows total {total} ns, but the records give {}", records.total))
    } else {
        (stored.calls != expected.calls || (has_totals && stored.total != expected.total)).then(|| {
            "some row has another name, count or total than its records; more --memory shows which"
                .to_owned()
        })
    }
}
