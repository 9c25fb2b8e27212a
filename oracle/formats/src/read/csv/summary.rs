//! The CSV files of `rocpd summary`, which are about databases and belong to no one run.

use std::path::Path;

use super::header::{Header, Layout};
use super::rows::Rows;
use crate::model::{Faults, Name, Statistic, StatisticSource, Step};
use crate::read::Output;
use crate::read::recognise::plain_name;
use crate::read::sheet::Sheet;
use crate::read::text::TextWindow;

/// Whether `rocpd summary` wrote this CSV file. [`recognise`](crate::recognise) leaves such files
/// out, and [`read`](crate::read()) gives their rows as statistics.
pub fn is_summary(path: &Path) -> bool {
    let name = plain_name(path);
    let header = || Header::find(TextWindow::open(path, &mut Faults::new(path)).ok()?.text());
    (name.ends_with("_summary.csv") || name.ends_with("_summary_by_rank.csv"))
        && header().is_some_and(|header| header.layout == Layout::Summary)
}

pub(super) fn read(header: &Header, rows: &mut Rows<'_>, output: &mut Output<'_>) -> Step {
    let integers = ["processid", "calls", "durationnsec", "minnsec", "maxnsec"];
    let integers = integers.map(|key| header.column(key));
    let reals = ["averagensec", "percentinc", "stddev"].map(|key| header.column(key));
    let mut sheet = Sheet::new(output.sink.statistics_limit());
    while let Some(row) = rows.next(&mut output.faults)? {
        let faults = &mut output.faults;
        let [pid, calls, total, min, max] = integers.map(|column| row.integer(column?, faults));
        // The deviation of a single call is an empty cell.
        let [mean, percent, deviation] = reals.map(|column| row.real(column?, faults));
        sheet.push(Statistic {
            source: StatisticSource::RocpdSummary,
            position: row.position,
            pid,
            name: header.column("name").map(|column| Name::from(&*row.text(column))),
            calls,
            total,
            min,
            max,
            mean,
            percent,
            deviation,
            ..Statistic::default()
        });
    }
    output.contents.statistics = sheet.finish();
    Ok(())
}
