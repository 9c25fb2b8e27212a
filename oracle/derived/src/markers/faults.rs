//! What was wrong with the markers of one capture.

use std::path::Path;

use rocprof_oracle_findings::{Examples, Finding};

use crate::rules;

#[derive(Debug, Default)]
pub(super) struct Faults {
    pub(super) lost: Examples,
    pub(super) cut: Examples,
    pub(super) no_wave_size: Examples,
    pub(super) unknown: Examples,
    pub(super) unbalanced: Examples,
    pub(super) ambiguous: Examples,
}

impl Faults {
    pub(super) fn findings(self, path: &Path) -> Vec<Finding> {
        [
            (self.lost, &rules::LOST_WORD, "a block lost words and is left out"),
            (self.cut, &rules::CUT_BLOCK, "a block is cut off and left out"),
            (self.no_wave_size, &rules::FUNCMAP, "the funcmap gives no wave size for a block"),
            (self.unknown, &rules::UNKNOWN_ID, "a marker id is missing from the funcmap"),
            (self.unbalanced, &rules::UNBALANCED, "scopes are unbalanced"),
            (self.ambiguous, &rules::AMBIGUOUS, "several code objects could own a marker"),
        ]
        .into_iter()
        .filter_map(|(examples, rule, what)| {
            Some(examples.finding_with_first(rule, what)?.in_file(path))
        })
        .collect()
    }
}
