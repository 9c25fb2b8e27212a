//! The intended differences between formats, and upstream's known defects.
//!
//! Nothing else excuses a disagreement about records. [`values`] has the differences in a field,
//! [`absences`] the reasons to lack a record, [`files`] the reasons to lack a file, [`arguments`]
//! the differences in those, and this file the ones that take a whole file to predict.
//!
//! An entry that loses data is a defect, and gets a warning. An entry that occurs outside its
//! releases is an error. `tests` must have a scenario for every entry.

pub(crate) mod absences;
pub(crate) mod arguments;
mod files;
pub(crate) mod instances;
#[cfg(test)]
mod tests;
pub(crate) mod values;

use std::ptr;

use rocprof_oracle_findings::{Examples, Finding, Rule, counted};
use rocprof_oracle_formats::Writer;

pub(crate) use files::{explain_missing_file, was_left_behind};

use crate::evidence::{Evidence, Source};
use crate::provenance::{Release, Releases};
use crate::{RunReport, rules};

/// The releases that have rocpd, its converters and streams.
const SINCE_7_0: Releases = Releases::since(Release::V7_0);

/// A known way in which a writer departs from the records: by intent, or by a defect.
#[derive(Debug)]
#[non_exhaustive]
pub struct Difference {
    /// The difference's key in [`RunReport::differences`].
    pub name: &'static str,
    /// What differs, and why.
    pub reason: &'static str,
    /// The rule that reports the difference, if it is a defect.
    pub defect: Option<&'static Rule>,
    releases: Releases,
}

impl Difference {
    const fn intended(name: &'static str, reason: &'static str) -> Self {
        Self { name, reason, defect: None, releases: Releases::ALL }
    }

    const fn defect(name: &'static str, reason: &'static str, rule: &'static Rule) -> Self {
        Self { name, reason, defect: Some(rule), releases: Releases::ALL }
    }

    const fn only_in(self, releases: Releases) -> Self {
        Self { releases, ..self }
    }

    /// Whether `source` may be from a release that has the difference.
    fn applies_to(&self, source: &Source) -> bool {
        self.releases.overlaps(source.releases)
    }

    /// The releases of ROCm that have the difference, such as `7.0 or later`.
    pub fn releases(&self) -> String {
        self.releases.to_string()
    }

    /// Every difference that the comparison knows.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        let absences = absences::ABSENCES.iter().map(|entry| &entry.difference);
        let values = values::VALUES.iter().map(|entry| &entry.difference);
        absences
            .chain(values)
            .chain(PREDICTED)
            .chain([&files::SMALL_CSV_DROPPED, &files::SOME_CSV_KEPT])
            .chain([&arguments::STRING_ARGUMENTS, &arguments::INSTANT_ARGUMENTS])
    }
}

/// The repair came between 6.4 and 7.0, and no file tells a patch release of 6.4 from the first.
pub(crate) static MOVED_KERNELS: Difference = Difference::intended(
    "moved-kernels",
    "Perfetto's writers move the facing ends of overlapping kernels until they meet",
)
.only_in(Releases::since(Release::V6_4));
pub(crate) static LOWERED_QUEUE: Difference =
    Difference::intended("lowered-queue", "direct Perfetto gives a queue's handle less 1")
        .only_in(SINCE_7_0);
pub(crate) static QUEUE_ORDINAL: Difference = Difference::intended(
    "queue-ordinal",
    "OTF2's C++ writers number queues from 0: by handle, or when converting by first use",
)
.only_in(Releases::since(Release::V6_3));
pub(crate) static COPIED_QUEUE_NUMBER: Difference = Difference::intended(
    "copied-queue-number",
    "our convert takes OTF2's queue numbers for handles, since OTF2 has no others",
);
pub(crate) static UNNESTED_REGIONS: Difference = Difference::intended(
    "unnested-regions",
    "OTF2 does not say which end belongs to which start when records of one name overlap",
)
.only_in(Releases::since(Release::V6_3));
pub(crate) static SCRATCH_AS_ALLOCATION: Difference = Difference::intended(
    "scratch-as-allocation",
    "converted files list scratch memory among the allocations",
)
.only_in(SINCE_7_0);
pub(crate) static COUNTER_TOTALS: Difference = Difference::defect(
    "counter-totals",
    "converted Perfetto shows a counter's total over the process in place of each dispatch's value",
    &rules::UPSTREAM_COUNTER_TOTALS,
)
.only_in(SINCE_7_0);
pub(crate) static TIME_WINDOW: Difference = Difference::intended(
    "time-window",
    "rocpd convert --start and --end leave out the records around a window; needs --time-window",
)
.only_in(SINCE_7_0);
pub(crate) static REPLAY_TIMES: Difference = Difference::intended(
    "replay-times",
    "rocpd has one kernel for all passes of a kernel replay, with the times of the first",
)
.only_in(SINCE_7_0);
pub(crate) static REPLAY_SUMS: Difference = Difference::defect(
    "replay-sums",
    "rocpd adds up a counter that was collected in several passes of a kernel replay",
    &rules::UPSTREAM_REPLAY_SUMS,
)
.only_in(SINCE_7_0);

static PREDICTED: [&Difference; 10] = [
    &REPLAY_TIMES,
    &REPLAY_SUMS,
    &MOVED_KERNELS,
    &LOWERED_QUEUE,
    &QUEUE_ORDINAL,
    &COPIED_QUEUE_NUMBER,
    &UNNESTED_REGIONS,
    &SCRATCH_AS_ALLOCATION,
    &COUNTER_TOTALS,
    &TIME_WINDOW,
];

/// How often each source showed each difference.
#[derive(Debug, Default)]
pub(crate) struct DifferenceCounts(Vec<(&'static Difference, usize, Examples)>);

impl DifferenceCounts {
    /// Counts one occurrence, and describes it if it is among the first.
    pub(crate) fn add(
        &mut self,
        difference: &'static Difference,
        source: usize,
        describe: impl FnOnce() -> String,
    ) {
        self.entry(difference, source).add(describe);
    }

    pub(crate) fn add_many(&mut self, difference: &'static Difference, source: usize, count: u64) {
        if count > 0 {
            self.entry(difference, source).count += count;
        }
    }

    pub(crate) fn add_examples(
        &mut self,
        difference: &'static Difference,
        source: usize,
        examples: Examples,
    ) {
        if examples.count > 0 {
            self.entry(difference, source).absorb(examples);
        }
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        for (difference, source, examples) in other.0 {
            self.entry(difference, source).absorb(examples);
        }
    }

    fn entry(&mut self, difference: &'static Difference, source: usize) -> &mut Examples {
        let known = self.0.iter().position(|seen| ptr::eq(seen.0, difference) && seen.1 == source);
        let index = known.unwrap_or_else(|| {
            self.0.push((difference, source, Examples::default()));
            self.0.len() - 1
        });
        &mut self.0[index].2
    }

    /// Counts every difference in `report`. Gives a finding for each defect, and for each
    /// difference in a file of a release that should not have it.
    pub(crate) fn report(self, evidence: &Evidence, report: &mut RunReport) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (difference, source, examples) in self.0 {
            *report.differences.entry(difference.name.to_owned()).or_default() += examples.count;
            let (source, Difference { name, reason, releases, .. }) =
                (&evidence.sources[source], difference);
            let (label, times) = (&source.label, counted(examples.count, "time"));
            let finding = match difference.defect {
                _ if !difference.applies_to(source) => examples.finding(&rules::REGRESSION, |_| {
                    format!(
                        "{label} is from ROCm {}, and has {times} the difference {name} of ROCm \
                         {releases}: {reason}",
                        source.releases
                    )
                }),
                // Our convert keeps to rocpd's schema, and so loses what the schema has no place for.
                Some(rule) if source.writer != Writer::Oracle => {
                    examples.finding(rule, |_| format!("{label}, {times}: {reason}"))
                }
                _ => None,
            };
            let path = if let [file] = &source.files[..] { &file.path } else { &evidence.name };
            findings.extend(finding.map(|finding| finding.in_file(path)));
        }
        findings
    }
}

/// The first of the `explaining` differences that applies to `source`; else the first of all, so
/// that a defect which has come back is reported by its name.
fn best_for(
    source: &Source,
    mut explaining: impl Iterator<Item = &'static Difference>,
) -> Option<&'static Difference> {
    let first = explaining.next()?;
    if first.applies_to(source) {
        return Some(first);
    }
    explaining.find(|difference| difference.applies_to(source)).or(Some(first))
}
