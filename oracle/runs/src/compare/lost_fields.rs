//! Fields that a source lacks, although its writer gives them to every record.

use std::collections::BTreeMap;

use rocprof_oracle_findings::{Examples, Finding, counted};
use rocprof_oracle_formats::Category;

use super::judge::describe_row;
use crate::evidence::{Evidence, Field, Fields, Row, Sources};
use crate::provenance::written_fields;
use crate::rules;
use crate::text::listed;

/// The lost fields of one category.
pub(super) struct LostFields {
    /// By source, the fields that its writer always gives.
    written: Vec<Fields>,
    /// By source, the fields that any of its rows has.
    seen: Vec<Fields>,
    /// By source and set of fields, the records that lack those fields and have them elsewhere.
    lost: BTreeMap<(usize, Fields), Examples>,
}

impl LostFields {
    pub(super) fn new(evidence: &Evidence, category: &Category) -> Self {
        let written = evidence.sources.iter().map(|source| written_fields(source, category));
        let seen = vec![0; evidence.sources.len()];
        Self { written: written.collect(), seen, lost: BTreeMap::new() }
    }

    /// Checks `row` for the fields that are `proven` to exist, by other rows of its record.
    #[inline]
    pub(super) fn add(&mut self, row: &Row, proven: Fields, describe: impl FnOnce() -> String) {
        self.seen[row.source] |= row.held;
        let lost = self.written[row.source] & proven & !row.held;
        if lost != 0 {
            self.lost.entry((row.source, lost)).or_default().add(describe);
        }
    }

    /// Adds the fields that are gone from every record, where no other format can prove them.
    /// That takes a file that stores rocprofv3's settings: other tools write the same formats with
    /// fewer fields, and people cut columns out of CSV files.
    pub(super) fn add_unproven(&mut self, evidence: &Evidence, category: &Category) {
        for source in evidence.sources.iter().filter(|source| source.stores_settings()) {
            let index = source.index;
            let reported = self.lost.keys().filter(|(of, _)| *of == index);
            let known = reported.fold(self.seen[index], |known, (_, fields)| known | fields);
            let gone = self.written[index] & !known;
            if let Some(first) = source.first_row(category).filter(|_| gone != 0) {
                let records = self.lost.entry((index, gone)).or_default();
                records.add(|| describe_row(evidence, category, &first));
                records.count = source.row_count(category);
            }
        }
    }

    pub(super) fn sources(&self) -> Sources {
        self.lost.keys().fold(0, |sources, (source, _)| sources | 1 << source)
    }

    pub(super) fn findings(self, evidence: &Evidence, category: &Category) -> Vec<Finding> {
        let finding = |((source, fields), records): ((usize, Fields), Examples)| {
            let finding = records.finding(&rules::LOST_FIELD, |count| {
                format!(
                    "{} lacks the {} of {}, which its writer always gives",
                    evidence.sources[source].label,
                    listed(Field::each(fields).map(Field::label)),
                    counted(count, format_args!("{category} record"))
                )
            })?;
            Some(evidence.place(finding, 1 << source, category))
        };
        self.lost.into_iter().filter_map(finding).collect()
    }
}
