//! What the cases of a campaign came to, in a form that threads can merge in any order.

use std::collections::BTreeMap;

use rocprof_oracle_fixture::{Failure, Verdict};
use rocprof_oracle_sqtt::Architecture;

use super::coverage::Coverage;
use super::source::Source;
use crate::{Case, Level, known_defects};

#[derive(Debug)]
pub(super) struct Tally {
    pub(super) architectures: BTreeMap<Architecture, Counts>,
    /// By architecture and signature.
    pub(super) failures: BTreeMap<(Architecture, String), Group>,
    /// Cases by the name and description of the defect that they met.
    pub(super) known_defects: BTreeMap<(&'static str, &'static str), u64>,
    examples_per_group: usize,
}

#[derive(Debug, Default)]
pub(super) struct Counts {
    pub(super) cases: BTreeMap<Level, u64>,
    pub(super) failed: u64,
    pub(super) with_waves: u64,
    pub(super) held_to_truth: u64,
    pub(super) waves: u64,
    pub(super) instructions: u64,
    pub(super) stitched: u64,
    /// Of the cases with waves only.
    pub(super) coverage: Coverage,
}

#[derive(Debug, Default)]
pub(super) struct Group {
    pub(super) cases: u64,
    /// The shortest cases, the shortest first.
    pub(super) examples: Vec<Example>,
}

/// A failing case, which its source can make again.
#[derive(Debug)]
pub(super) struct Example {
    bytes: usize,
    pub(super) source: usize,
    pub(super) number: u64,
    pub(super) failure: Failure,
}

impl Tally {
    pub(super) fn new(examples_per_group: usize) -> Self {
        let (architectures, failures, known_defects) = Default::default();
        Self {
            architectures,
            failures,
            known_defects,
            examples_per_group: examples_per_group.max(1),
        }
    }

    /// `place` is the source's index and the case's number in it.
    pub(super) fn add(
        &mut self,
        source: &Source,
        place: (usize, u64),
        case: &Case,
        verdict: Verdict,
    ) {
        let Verdict { failures, summary, held_to_truth, .. } = verdict;
        let (mut defects, mut unexplained) = (Vec::new(), Vec::<Failure>::new());
        for failure in failures {
            match known_defects::explain(&source.judge, case, &failure) {
                Some(defect) => defects.push((defect.fault.name, defect.fault.description)),
                None if unexplained.iter().any(|it| it.signature == failure.signature) => {}
                None => unexplained.push(failure),
            }
        }
        defects.dedup();
        defects.into_iter().for_each(|defect| *self.known_defects.entry(defect).or_default() += 1);

        let counts = self.architectures.entry(source.architecture).or_default();
        *counts.cases.entry(source.level).or_default() += 1;
        counts.failed += u64::from(!unexplained.is_empty());
        counts.held_to_truth += u64::from(held_to_truth);
        counts.waves += summary.waves;
        counts.instructions += summary.instructions;
        counts.stitched += summary.stitched;
        if summary.waves > 0 && Architecture::detect(&case.bytes) == Some(source.architecture) {
            counts.with_waves += 1;
            counts.coverage.count(&case.bytes);
        }
        for failure in unexplained {
            let key = (source.architecture, failure.signature.clone());
            let example =
                Example { bytes: case.bytes.len(), source: place.0, number: place.1, failure };
            self.add_group(key, Group { cases: 1, examples: vec![example] });
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (architecture, theirs) in other.architectures {
            self.architectures.entry(architecture).or_default().merge(theirs);
        }
        other.failures.into_iter().for_each(|(key, group)| self.add_group(key, group));
        for (defect, cases) in other.known_defects {
            *self.known_defects.entry(defect).or_default() += cases;
        }
    }

    fn add_group(&mut self, key: (Architecture, String), more: Group) {
        let group = self.failures.entry(key).or_default();
        group.cases += more.cases;
        group.examples.extend(more.examples);
        group.examples.sort_by_key(|example| (example.bytes, example.number, example.source));
        group.examples.truncate(self.examples_per_group);
    }
}

impl Counts {
    fn merge(&mut self, other: Self) {
        for (level, cases) in other.cases {
            *self.cases.entry(level).or_default() += cases;
        }
        self.failed += other.failed;
        self.with_waves += other.with_waves;
        self.held_to_truth += other.held_to_truth;
        self.waves += other.waves;
        self.instructions += other.instructions;
        self.stitched += other.stitched;
        self.coverage.merge(&other.coverage);
    }
}
