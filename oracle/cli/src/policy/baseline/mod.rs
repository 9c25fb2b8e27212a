//! The findings that a corpus is known to have, so that only new and grown ones fail.

mod places;
mod subject;

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rocprof_oracle_findings::{Finding, Severity};
use serde::Deserialize;

use super::{TomlFile, Waived};
use crate::rules::{BASELINE_GROWN, BASELINE_SHRUNK};
pub(crate) use places::Places;

const COMMENT: &str = "# Known findings, for `rocprof-oracle check --baseline`.";
const REASON: &str = "in the baseline";

/// What makes findings of two captures the same. Messages hold times, ids and counts, and do not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    rule: String,
    path: String,
    about: String,
    severity: Severity,
}

impl Key {
    /// Notes fail nothing, and have none.
    fn of(finding: &Finding, places: &Places) -> Option<Self> {
        (finding.severity > Severity::Note).then(|| Self {
            rule: finding.rule.clone(),
            path: finding.path.as_deref().map(|path| places.stable(path)).unwrap_or_default(),
            about: subject::of(finding),
            severity: finding.severity,
        })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.rule)?;
        if !self.about.is_empty() {
            write!(formatter, " ({})", self.about)?;
        }
        if !self.path.is_empty() {
            write!(formatter, " in {}", self.path)?;
        }
        Ok(())
    }
}

/// The number of records behind the findings of each key.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "Stored")]
pub(crate) struct Baseline(BTreeMap<Key, u64>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(rename = "version")]
    _version: u32,
    findings: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    rule: String,
    #[serde(default)]
    path: String,
    #[serde(default)]
    about: String,
    severity: Severity,
    count: u64,
}

impl From<Stored> for Baseline {
    fn from(stored: Stored) -> Self {
        let entry = |Entry { rule, path, about, severity, count }| {
            (Key { rule, path, about, severity }, count)
        };
        Self::summing(stored.findings.into_iter().map(entry))
    }
}

impl Baseline {
    pub(crate) fn of(findings: &[Finding], places: &Places) -> Self {
        Self::summing(
            findings.iter().filter_map(|it| Some((Key::of(it, places)?, it.records().max(1)))),
        )
    }

    fn summing(entries: impl Iterator<Item = (Key, u64)>) -> Self {
        let mut counts = BTreeMap::<_, u64>::new();
        for (key, count) in entries {
            let sum = counts.entry(key).or_default();
            // TOML has no larger integer.
            *sum = sum.saturating_add(count).min(i64::MAX as u64);
        }
        Self(counts)
    }

    /// Takes out of `findings` those that it knows, unless there are more of them in `current`.
    pub(crate) fn take_known(
        &self,
        current: &Self,
        findings: &mut Vec<Finding>,
        places: &Places,
    ) -> Vec<Waived> {
        let is_known = |finding: &mut Finding| {
            Key::of(finding, places).is_some_and(|key| self.0.get(&key) >= current.0.get(&key))
        };
        let known = findings.extract_if(.., is_known);
        known.map(|finding| Waived { finding, reason: REASON.to_owned() }).collect()
    }

    /// A note for each entry that has another count in `current`.
    pub(crate) fn changes(&self, current: &Self) -> Vec<Finding> {
        let change = |(key, &before): (&Key, &u64)| match current.0.get(key).copied() {
            None => Some(BASELINE_SHRUNK.finding(format!("{key} is gone; it was {before}"))),
            Some(count) if count < before => {
                Some(BASELINE_SHRUNK.finding(format!("{key} has shrunk from {before} to {count}")))
            }
            Some(count) if count > before => {
                Some(BASELINE_GROWN.finding(format!("{key} has grown from {before} to {count}")))
            }
            Some(_) => None,
        };
        self.0.iter().filter_map(change).collect()
    }

    /// Fails if `file` holds something else, which [`write`](Self::write) would destroy.
    pub(crate) fn check_target(file: &Path) -> Result<()> {
        let has_content = file.metadata().is_ok_and(|it| it.is_dir() || it.len() > 0);
        // The comment marks one that a merge has left with conflicts.
        let is_baseline =
            |old: TomlFile| old.text.starts_with(COMMENT) || old.parse::<Self>().is_ok();
        ensure!(
            !has_content || TomlFile::read(file).is_ok_and(is_baseline),
            "{} is there and is not a baseline; give the baseline another name",
            file.display()
        );
        Ok(())
    }

    /// Writes one line for each entry, so that a change reads well in a diff.
    pub(crate) fn write(self, file: &Path) -> Result<Self> {
        let mut text = format!("{COMMENT}\nversion = 1\nfindings = [\n");
        for (Key { rule, path, about, severity }, count) in &self.0 {
            text += "  { ";
            for (key, value) in [("rule", rule), ("path", path), ("about", about)] {
                if !value.is_empty() {
                    write!(text, "{key} = {}, ", toml::Value::from(value.as_str()))?;
                }
            }
            writeln!(text, "severity = \"{severity}\", count = {count} }},")?;
        }
        file.parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| rocprof_oracle_files::write_atomically(file, text + "]\n"))
            .with_context(|| format!("cannot write the baseline {}", file.display()))?;
        Ok(self)
    }
}
