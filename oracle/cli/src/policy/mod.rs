//! What a team asks of its runs, and what it lets pass: `rocprof-oracle.toml` and the flags that
//! add to it.

mod requirement;
mod source;
mod waiver;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use rocprof_oracle_findings::{Finding, Severity};
use rocprof_oracle_formats::Format;
use rocprof_oracle_runs::Expectations;
use serde::{Deserialize, Serialize};

pub use requirement::Requirement;
pub use source::PolicyFile;
pub(crate) use source::{PolicyOptions, PolicySource};
use waiver::Waiver;

/// A finding that does not count, and why.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Waived {
    /// The finding.
    #[serde(flatten)]
    pub finding: Finding,
    /// The reason that its waiver gives.
    pub reason: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Policy {
    #[serde(rename = "version")]
    _version: u32,
    strict: bool,
    require: BTreeSet<Requirement>,
    #[serde(deserialize_with = "one_table")]
    expect: Vec<Expectations>,
    severity: BTreeMap<String, Severity>,
    #[serde(rename = "waiver")]
    waivers: Vec<Waiver>,
}

fn one_table<'de, D: serde::Deserializer<'de>>(table: D) -> Result<Vec<Expectations>, D::Error> {
    Expectations::deserialize(table).map(|expectations| vec![expectations])
}

impl Policy {
    pub(crate) fn new(source: &PolicySource) -> Result<Self> {
        let mut policy = Self::default();
        if let Some(file) = &source.policy {
            policy = file.parse()?;
            policy.check_rule_ids().with_context(|| file.path.clone())?;
        }
        if let Some(file) = &source.expectations {
            policy.expect.push(file.parse()?);
        }
        policy.strict |= source.strict;
        policy.require.extend(&source.require);
        Ok(policy)
    }

    fn check_rule_ids(&self) -> Result<()> {
        let mut ids = self.severity.keys().chain(self.waivers.iter().map(|waiver| &waiver.rule));
        Ok(ids.try_for_each(|id| crate::rules::find(id).map(drop))?)
    }

    pub(crate) fn required_formats(&self) -> Vec<Format> {
        self.require.iter().filter_map(|requirement| requirement.format()).collect()
    }

    pub(crate) fn requires_native(&self) -> bool {
        self.require.contains(&Requirement::Native)
    }

    pub(crate) fn expectations(&self) -> &[Expectations] {
        &self.expect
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
        for mut finding in std::mem::take(findings) {
            self.set_severity(&mut finding);
            let mut reason = None;
            for (waiver, is_used) in self.waivers.iter().zip(&mut is_used) {
                if waiver.covers(&finding, today) {
                    *is_used = true;
                    reason.get_or_insert_with(|| waiver.reason.clone());
                }
            }
            match reason {
                Some(reason) => waived.push(Waived { finding, reason }),
                None => findings.push(finding),
            }
        }
        for (waiver, is_used) in self.waivers.iter().zip(is_used) {
            if !is_used && could_raise(&waiver.rule) {
                let mut finding = waiver.unused(today);
                self.set_severity(&mut finding);
                findings.push(finding);
            }
        }
        waived
    }

    fn set_severity(&self, finding: &mut Finding) {
        finding.severity = *self.severity.get(&finding.rule).unwrap_or(&finding.severity);
    }
}
