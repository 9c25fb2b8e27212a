//! The CSV files of `rocpd summary`, which are about databases and belong to no one run.

use std::path::Path;

use super::header::{Header, Layout};
use super::rows::Rows;
use super::statistic::StatisticColumns;
use crate::model::{Faults, Statistic, StatisticSource, Step};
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
    let pid_column = header.column("processid");
    let columns = StatisticColumns::find(
        header,
        ["calls", "durationnsec", "minnsec", "maxnsec"],
        ["averagensec", "percentinc", "stddev"],
    );
    let mut sheet = Sheet::new(output.sink.statistics_limit());
    while let Some(row) = rows.next(&mut output.faults)? {
        let pid = pid_column.and_then(|column| row.integer(column, &mut output.faults));
        // The deviation of a single call is an empty cell.
        let statistic = columns.read(&row, &mut output.faults);
        sheet.push(Statistic { source: StatisticSource::RocpdSummary, pid, ..statistic });
    }
    output.contents.statistics = sheet.finish();
    Ok(())
}
