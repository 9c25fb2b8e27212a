//! The intended differences between formats, and upstream's known defects.
//!
//! Nothing else excuses a disagreement. [`values`] has the differences in a field, [`absences`]
//! the reasons to lack a record, and this file the differences that take a whole file to predict.

pub(crate) mod absences;
pub(crate) mod values;

use std::ptr;

use rocprof_oracle_findings::{Examples, Finding, Rule, counted};

use crate::evidence::Evidence;
use crate::{RunReport, rules};

/// A way in which formats differ although each was written as its writer intends.
#[derive(Debug)]
#[non_exhaustive]
pub struct Difference {
    /// The difference's key in [`RunReport::differences`].
    pub name: &'static str,
    /// What differs, and why.
    pub reason: &'static str,
    /// The rule that reports the difference, if it is a defect.
    pub defect: Option<&'static Rule>,
}

impl Difference {
    const fn intended(name: &'static str, reason: &'static str) -> Self {
        Self { name, reason, defect: None }
    }

    const fn defect(name: &'static str, reason: &'static str, rule: &'static Rule) -> Self {
        Self { name, reason, defect: Some(rule) }
    }

    /// Every difference that the comparison knows.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        let absences = absences::ABSENCES.iter().map(|entry| &entry.difference);
        let values = values::VALUES.iter().map(|entry| &entry.difference);
        absences.chain(values).chain(PREDICTED)
    }
}

pub(crate) static MOVED_KERNELS: Difference = Difference::intended(
    "moved-kernels",
    "Perfetto's writers move the facing ends of overlapping kernels until they meet",
);
pub(crate) static LOWERED_QUEUE: Difference = Difference::intended(
    "lowered-queue",
    "direct Perfetto, from ROCm 7.0, gives a queue's handle less 1",
);
pub(crate) static QUEUE_ORDINAL: Difference = Difference::intended(
    "queue-ordinal",
    "OTF2's C++ writers number queues from 0: by handle, or when converting by first use",
);
pub(crate) static UNNESTED_REGIONS: Difference = Difference::intended(
    "unnested-regions",
    "OTF2 does not say which end belongs to which start when records of one name overlap",
);
pub(crate) static SCRATCH_AS_ALLOCATION: Difference = Difference::intended(
    "scratch-as-allocation",
    "converted files list scratch memory among the allocations",
);
pub(crate) static COUNTER_TOTALS: Difference = Difference::defect(
    "counter-totals",
    "converted Perfetto shows a counter's total over the process in place of each dispatch's value",
    &rules::UPSTREAM_COUNTER_TOTALS,
);

static PREDICTED: [&Difference; 6] = [
    &MOVED_KERNELS,
    &LOWERED_QUEUE,
    &QUEUE_ORDINAL,
    &UNNESTED_REGIONS,
    &SCRATCH_AS_ALLOCATION,
    &COUNTER_TOTALS,
];

/// How often each source showed each difference.
#[derive(Debug, Default)]
pub(crate) struct DifferenceCounts(Vec<(&'static Difference, usize, Examples)>);

impl DifferenceCounts {
    /// Counts one occurrence. Only a defect needs an example.
    pub(crate) fn add(
        &mut self,
        difference: &'static Difference,
        source: usize,
        describe: impl FnOnce() -> String,
    ) {
        match difference.defect {
            Some(_) => self.entry(difference, source).add(describe),
            None => self.add_many(difference, source, 1),
        }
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

    /// Counts every difference in `report`, and gives a finding for each defect.
    pub(crate) fn report(self, evidence: &Evidence, report: &mut RunReport) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (difference, source, examples) in self.0 {
            *report.differences.entry(difference.name.to_owned()).or_default() += examples.count;
            let Some(rule) = difference.defect else { continue };
            let (source, reason) = (&evidence.sources[source], difference.reason);
            let message = |count| format!("{}, {}: {reason}", source.label, counted(count, "time"));
            let path = if let [file] = &source.files[..] { &file.path } else { &evidence.name };
            findings.extend(examples.finding(rule, message).map(|finding| finding.in_file(path)));
        }
        findings
    }
}
