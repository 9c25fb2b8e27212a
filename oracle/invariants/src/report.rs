//! From what the formats of a run have shown to its findings.

use std::path::Path;

use rocprof_oracle_findings::{Examples, Finding, counted};

use crate::records::quoted;
use crate::role::Role;
use crate::rules::MISSING_COUNTERS;
use crate::violations::{Excuse, Violation};
use crate::{Checked, Settings};

/// The findings about the run called `name`, whose `formats` are given with the most exact first.
///
/// Each sort of record is judged in the first format that holds it, so a fault that all formats
/// repeat is reported once. One that only another format has is a disagreement between formats.
pub fn findings(formats: &[&Checked], settings: &Settings, name: &Path) -> Vec<Finding> {
    let run = Run { formats, settings };
    let mut findings = Vec::new();
    for (index, format) in formats.iter().enumerate() {
        for violation in format.violations.iter().filter(|it| run.counts_against(index, it)) {
            // No one file is to blame for what the others agree with.
            let file = violation.file.as_deref().or(format.only_file.as_deref());
            let path = file.filter(|_| formats.len() == 1).unwrap_or(name);
            findings.extend(finding(violation, format).map(|finding| finding.in_file(path)));
        }
    }
    findings.extend(run.uncollected_counters().map(|finding| finding.in_file(name)));
    findings
}

fn finding(violation: &Violation, format: &Checked) -> Option<Finding> {
    let Violation { defect, role, examples, .. } = violation;
    let mut finding = examples.clone().finding(defect.rule, |count| {
        format!("{} ({})", defect.what, counted(count, role.noun()))
    })?;
    let thousandths = examples.count.saturating_mul(1000) / format.counts[*role].max(1);
    finding.severity = match defect.when_rare {
        Some((limit, severity)) if thousandths < limit => severity?,
        _ => defect.severity,
    };
    Some(finding)
}

struct Run<'a> {
    formats: &'a [&'a Checked],
    settings: &'a Settings,
}

impl Run<'_> {
    /// The index of the first format with records of `role`.
    fn holder(&self, role: Role) -> Option<usize> {
        self.formats.iter().position(|format| format.counts[role] > 0)
    }

    /// rocprofv3 goes on without a counter that it cannot collect.
    fn uncollected_counters(&self) -> Option<Finding> {
        let format = self.formats[self.holder(Role::Counters)?];
        // With few dispatches, some groups never have their turn.
        if self.settings.multiplexes_counters || format.is_damaged[Role::Counters] {
            return None;
        }
        let held = format.counter_names.as_ref()?;
        let asked = self.settings.counters.iter();
        let missing = asked.filter(|name| !held.iter().any(|held| held.as_str() == *name));
        missing.map(|name| quoted(name)).collect::<Examples>().finding(&MISSING_COUNTERS, |count| {
            format!("no dispatch has {} that the run asked for", counted(count, "counter"))
        })
    }

    fn counts_against(&self, index: usize, violation: &Violation) -> bool {
        let (format, defect) = (self.formats[index], &violation.defect);
        let speaks_for = |role| self.holder(role) == Some(index) && !format.is_damaged[role];
        let was_traced = |role| match self.holder(role) {
            Some(_) => speaks_for(role),
            None => self.settings.traces[role] == Some(true) && !format.is_damaged[role],
        };
        speaks_for(violation.role)
            && defect.lacks.is_none_or(was_traced)
            && !defect.excuse.is_some_and(|excuse| self.applies(excuse, format, violation))
    }

    fn applies(&self, excuse: Excuse, format: &Checked, violation: &Violation) -> bool {
        let settings = self.settings;
        let is_interrupted = settings.is_interrupted || self.formats.iter().any(|it| it.was_paused);
        match excuse {
            Excuse::Interrupted => is_interrupted,
            Excuse::Filtered => is_interrupted || settings.filters_kernels,
            Excuse::Multiplexed => settings.multiplexes_counters,
            Excuse::StreamingCounters => self.holder(Role::StreamingCounters).is_some(),
            Excuse::UnknownToConvert => {
                format.is_ours && violation.examples.count == format.counts[violation.role]
            }
            Excuse::KernelsNotLost => {
                settings.traces[Role::Kernel] == Some(false)
                    || settings.filters_kernels
                    || is_interrupted
                    || self.holder(Role::Kernel).is_some()
                    || format.is_damaged[Role::Kernel]
            }
        }
    }
}
