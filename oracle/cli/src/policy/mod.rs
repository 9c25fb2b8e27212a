//! What a team asks of its runs, and what it lets pass: `rocprof-oracle.toml` and the flags that
//! add to it.

mod source;
mod waiver;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use rocprof_oracle_findings::{Finding, Severity};
use rocprof_oracle_formats::Format;
use rocprof_oracle_runs::Expectations;
use serde::{Deserialize, Serialize};

use crate::report::{Report, Waived};
pub(crate) use source::{PolicyArgs, PolicySource};
use waiver::Waiver;

/// The values of `--require`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Requirement {
    Json,
    Perfetto,
    Otf2,
    Rocpd,
    Csv,
    Native,
}

impl Requirement {
    fn format(self) -> Option<Format> {
        match self {
            Self::Json => Some(Format::Json),
            Self::Perfetto => Some(Format::Perfetto),
            Self::Otf2 => Some(Format::Otf2),
            Self::Rocpd => Some(Format::Rocpd),
            Self::Csv => Some(Format::Csv),
            Self::Native => None,
        }
    }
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
        ids.try_for_each(|id| crate::rules::find(id).map(drop))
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

    /// Sets waived findings aside, gives the rest their severities, and settles the verdict.
    pub(crate) fn judge(&self, report: &mut Report) {
        let today = waiver::today();
        let mut is_used = vec![false; self.waivers.len()];
        for mut finding in std::mem::take(&mut report.findings) {
            self.set_severity(&mut finding);
            let mut reason = None;
            for (waiver, is_used) in self.waivers.iter().zip(&mut is_used) {
                if waiver.covers(&finding, today) {
                    *is_used = true;
                    reason.get_or_insert_with(|| waiver.reason.clone());
                }
            }
            match reason {
                Some(reason) => report.waived.push(Waived { finding, reason }),
                None => report.findings.push(finding),
            }
        }
        // One shard cannot tell whether another used a waiver.
        if report.is_whole() {
            let unused = self.waivers.iter().zip(is_used).filter(|&(_, is_used)| !is_used);
            for mut finding in unused.map(|(waiver, _)| waiver.unused(today)) {
                self.set_severity(&mut finding);
                report.findings.push(finding);
            }
        }
        report.settle(self.strict);
    }

    fn set_severity(&self, finding: &mut Finding) {
        finding.severity = *self.severity.get(&finding.rule).unwrap_or(&finding.severity);
    }
}
