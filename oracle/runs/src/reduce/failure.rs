//! Telling whether a copy fails as the run did.

use std::collections::BTreeSet;
use std::path::Path;

use rocprof_oracle_findings::Finding;

use super::excerpt::Excerpt;

/// A rule, and the records that broke it. Leaving records out can break the same rule for other
/// records, which must not count.
pub(super) struct Failure {
    pub(super) rule: String,
    /// The times of the records that the finding shows; none for a fault of a whole file or run.
    times: BTreeSet<u64>,
    /// The index of the file that the finding blames, if it is not the run as a whole.
    pub(super) file: Option<usize>,
}

impl Failure {
    pub(super) fn new(finding: &Finding, excerpt: &Excerpt) -> Self {
        let times = excerpt.records.iter().flat_map(|it| [it.event.start, it.event.end]).flatten();
        let shown: BTreeSet<_> = numbers_in(finding).collect();
        let times = times.filter(|it| shown.contains(it)).collect();
        Self { rule: finding.rule.clone(), times, file: excerpt.file_of(finding) }
    }

    pub(super) fn is(&self, finding: &Finding) -> bool {
        // The copy's runs have names without an extension.
        let blames_a_file = finding.path.iter().any(|path| Path::new(path).extension().is_some());
        finding.rule == self.rule
            && (self.file.is_none() || blames_a_file)
            && (self.times.is_empty() || numbers_in(finding).any(|it| self.times.contains(&it)))
    }

    pub(super) fn is_among(&self, findings: &[Finding]) -> bool {
        findings.iter().any(|finding| self.is(finding))
    }
}

/// The times, ids and offsets by which a finding points at records, among its other numbers.
pub(super) fn numbers_in(finding: &Finding) -> impl Iterator<Item = u64> {
    let texts = finding.examples.iter().chain([&finding.message]);
    let words = texts.flat_map(|text| text.split(|letter: char| !letter.is_ascii_digit()));
    words.filter_map(|digits| digits.parse().ok())
}
