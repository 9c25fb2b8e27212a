//! Why a category may have no CSV file. Files cannot prove either reason, so both leave a warning.

use rocprof_oracle_formats::{Category, Format};

use super::Difference;
use crate::evidence::{Source, SourceFile};
use crate::provenance::{Release, Releases};

pub(super) static SMALL_CSV_DROPPED: Difference = Difference::intended(
    "small-csv-dropped",
    "--minimum-output-data drops the CSV files of the smallest categories",
)
.only_in(Releases::since(Release::V7_0));

pub(super) static SOME_CSV_KEPT: Difference = Difference::intended(
    "some-csv-kept",
    "CSV files without their table of agents, or statistics without any trace, were picked from a \
     larger set; or --exclude left one out",
);

/// Whether `source` has no file of `category`, and is plainly a part of what was written.
pub(crate) fn was_left_behind(source: &Source, category: &Category) -> bool {
    let has = |test: fn(&SourceFile) -> bool| source.files.iter().any(test);
    let has_only_statistics = has(SourceFile::is_statistics) && !has(SourceFile::is_of_records);
    source.format == Format::Csv
        && source.file_of(category).is_none()
        && (!has(SourceFile::is_agent_table)
            || has_only_statistics
            || source.excluded.contains(category))
}

/// Why `source` has no file for the `records` that other formats hold of `category`.
pub(crate) fn explain_missing_file(
    source: &Source,
    category: &Category,
    records: u64,
) -> Option<&'static Difference> {
    if was_left_behind(source, category) {
        return Some(&SOME_CSV_KEPT);
    }
    // The option drops a category's statistics too, and keeps every larger category.
    let mut statistics = source.files.iter().flat_map(|file| &file.contents.statistics);
    let was_dropped = SMALL_CSV_DROPPED.applies_to(source)
        && source.format == Format::Csv
        && !source.is_converted()
        && source.holds_records()
        && source.counts.values().all(|kept| *kept > records)
        && !statistics.any(|row| row.name.is_some() && row.category.as_ref() == Some(category));
    was_dropped.then_some(&SMALL_CSV_DROPPED)
}
