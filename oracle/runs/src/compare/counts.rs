//! The categories whose records cannot be matched, which are compared by their number.

use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::Category;

use crate::evidence::{Evidence, Field, Source};
use crate::rules;
use crate::text::listed;

/// Records are matched by their start, which a format may give an unknown category another name for.
pub(super) fn can_match(evidence: &Evidence, category: &Category) -> bool {
    let has_start =
        |source: &Source| source.first_row(category).is_none_or(|row| row.has(Field::Start));
    !matches!(category, Category::Other(_)) || evidence.sources.iter().all(has_start)
}

pub(super) fn compare_counts(evidence: &Evidence, category: &Category) -> Option<Finding> {
    let holders = evidence.select(|source| {
        (source.row_count(category) > 0 || source.declares(category))
            && source.is_complete(category)
    });
    let counts = || evidence.each(holders).map(|source| (source, source.row_count(category)));
    let (_, most) = counts().max_by_key(|(_, count)| *count)?;
    let (_, least) = counts().min_by_key(|(_, count)| *count)?;
    let numbers = listed(counts().map(|(source, count)| format!("{count} in {}", source.label)));
    let finding = rules::COUNT
        .finding(format!("the formats hold different numbers of {category} records: {numbers}"));
    let fewer = counts().filter(|(_, count)| *count < most).map(|(source, _)| source.bit()).sum();
    (least < most).then(|| evidence.place(finding.with_count(most - least), fewer, category))
}
