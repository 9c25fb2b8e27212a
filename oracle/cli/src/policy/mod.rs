//! What a team asks of its runs, and what it lets pass: `rocprof-oracle.toml` and the flags that
//! add to it.

mod baseline;
mod expected;
mod requirement;
mod rule_pattern;
mod source;
mod waiver;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use rocprof_oracle_findings::{Finding, Severity};
use rocprof_oracle_formats::Format;
use rocprof_oracle_runs::Expectations;
use serde::{Deserialize, Serialize};

pub(crate) use baseline::{Baseline, Places};
use expected::Expected;
pub use requirement::Requirement;
use rule_pattern::RulePattern;
pub use source::PolicyFile;
use source::TomlFile;
pub(crate) use source::{PolicyOptions, PolicySource};
use waiver::Waiver;

/// A finding that does not count, and why.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Waived {
    /// The finding.
    #[serde(flatten)]
    pub finding: Finding,
    /// The reason that its waiver gives, or `in the baseline`.
    pub reason: String,
}

/// What a policy file holds.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Keys {
    #[serde(rename = "version")]
    _version: u32,
    strict: bool,
    time_window: bool,
    require: BTreeSet<Requirement>,
    expect: Expectations,
    severity: BTreeMap<RulePattern, Severity>,
    waiver: Vec<Waiver>,
}

pub(crate) struct Policy {
    strict: bool,
    time_window: bool,
    require: BTreeSet<Requirement>,
    expected: Vec<Expected>,
    severity: BTreeMap<RulePattern, Severity>,
    waivers: Vec<Waiver>,
    baseline: Option<Baseline>,
}

impl Policy {
    pub(crate) fn new(source: &PolicySource) -> Result<Self> {
        let keys: Keys =
            source.policy.as_ref().map(TomlFile::parse).transpose()?.unwrap_or_default();
        let mut expected = Vec::new();
        if let Some(file) = source.policy.as_ref().filter(|_| !keys.expect.is_empty()) {
            expected.push(Expected { file: file.path.clone(), expectations: keys.expect });
        }
        if let Some(file) = &source.expectations {
            let expectations: Expectations = file.parse()?;
            ensure!(
                !expectations.is_empty(),
                "{} expects nothing, so any job would meet it",
                file.path
            );
            expected.push(Expected { file: file.path.clone(), expectations });
        }
        Ok(Self {
            strict: keys.strict || source.strict,
            time_window: keys.time_window || source.time_window,
            require: &keys.require | &source.require,
            expected,
            severity: keys.severity,
            waivers: keys.waiver,
            baseline: source.baseline.as_ref().map(TomlFile::parse).transpose()?,
        })
    }

    pub(crate) fn required_formats(&self) -> Vec<Format> {
        self.require.iter().filter_map(|requirement| requirement.format()).collect()
    }

    pub(crate) fn requires_recording(&self) -> bool {
        self.require.contains(&Requirement::Recording)
    }

    pub(crate) fn requires_native(&self) -> bool {
        self.require.contains(&Requirement::Native)
    }

    pub(crate) fn expected(&self) -> &[Expected] {
        &self.expected
    }

    pub(crate) fn baseline(&self) -> Option<&Baseline> {
        self.baseline.as_ref()
    }

    pub(crate) fn has_time_window(&self) -> bool {
        self.time_window
    }

    pub(crate) fn is_strict(&self) -> bool {
        self.strict
    }

    /// Gives `findings` their severities, and takes out those that are waived. A waiver that covers
    /// nothing becomes a finding, if this job `could_raise` its rule.
    pub(crate) fn apply(
        &self,
        findings: &mut Vec<Finding>,
        could_raise: impl Fn(&str) -> bool,
    ) -> Vec<Waived> {
        let today = waiver::today();
        let (mut is_used, mut waived) = (vec![false; self.waivers.len()], Vec::new());
        let mut about_waivers = Vec::new();
        for mut finding in std::mem::take(findings) {
            self.set_severity(&mut finding);
            let (mut reason, mut exceeded) = (None, Vec::new());
            for (waiver, is_used) in self.waivers.iter().zip(&mut is_used) {
                if waiver.matches(&finding, today) {
                    *is_used = true;
                    match waiver.exceeded_by(&finding) {
                        Some(excess) => exceeded.push(excess),
                        None => reason = reason.or_else(|| Some(waiver.reason.clone())),
                    }
                }
            }
            match reason {
                Some(reason) => waived.push(Waived { finding, reason }),
                None => {
                    findings.push(finding);
                    about_waivers.extend(exceeded);
                }
            }
        }
        for (waiver, is_used) in self.waivers.iter().zip(is_used) {
            if !is_used && waiver.rule.ids().any(&could_raise) {
                about_waivers.push(waiver.unused(today));
            }
        }
        about_waivers.iter_mut().for_each(|finding| self.set_severity(finding));
        findings.extend(about_waivers);
        waived
    }

    pub(crate) fn set_severity(&self, finding: &mut Finding) {
        let matching = self.severity.iter().filter(|(rules, _)| rules.matches(&finding.rule));
        if let Some((_, severity)) =
            matching.max_by_key(|(rules, _)| rules.precision(&finding.rule))
        {
            finding.severity = *severity;
        }
    }
}
