//! Findings that a team has decided to let pass.

use std::time::SystemTime;

use chrono::{DateTime, NaiveDate, Utc};
use rocprof_oracle_findings::Finding;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::rule_pattern::RulePattern;
use crate::pattern::PathPattern;
use crate::rules::{EXCEEDED_WAIVER, EXPIRED_WAIVER, UNUSED_WAIVER};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Waiver {
    pub(super) rule: RulePattern,
    #[serde(deserialize_with = "pattern")]
    scope: PathPattern,
    /// Text that the finding's message must hold.
    #[serde(default)]
    message: String,
    #[serde(deserialize_with = "not_blank")]
    pub(super) reason: String,
    /// The most records that a finding may stand for.
    max_count: Option<u64>,
    /// The last day on which it applies.
    #[serde(default, deserialize_with = "date")]
    expires: Option<NaiveDate>,
}

pub(super) fn today() -> NaiveDate {
    DateTime::<Utc>::from(SystemTime::now()).date_naive()
}

impl Waiver {
    /// Whether it is about `finding`, whatever its count.
    pub(super) fn matches(&self, finding: &Finding, today: NaiveDate) -> bool {
        self.rule.matches(&finding.rule)
            && self.expiry_before(today).is_none()
            && finding.message.contains(&self.message)
            && self.scope.matches(finding.path.as_deref().unwrap_or_default())
    }

    /// What to say when a finding that it matches stands for too many records.
    pub(super) fn exceeded_by(&self, finding: &Finding) -> Option<Finding> {
        let max = self.max_count.filter(|max| finding.records() > *max)?;
        let message = format!(
            "{} covers a count of at most {max}, and the finding has {}",
            self.name(),
            finding.records()
        );
        let mut exceeded = EXCEEDED_WAIVER.finding(message);
        exceeded.path.clone_from(&finding.path);
        Some(exceeded)
    }

    fn name(&self) -> String {
        format!("the waiver of {} in `{}` ({})", self.rule, self.scope, self.reason)
    }

    /// What to say when it matched nothing.
    pub(super) fn unused(&self, today: NaiveDate) -> Finding {
        let name = self.name();
        match self.expiry_before(today) {
            Some(day) => EXPIRED_WAIVER.finding(format!("{name} expired after {day}")),
            None => UNUSED_WAIVER.finding(format!("{name} matched no finding")),
        }
    }

    fn expiry_before(&self, today: NaiveDate) -> Option<NaiveDate> {
        self.expires.filter(|&day| day < today)
    }
}

fn not_blank<'de, D: Deserializer<'de>>(value: D) -> Result<String, D::Error> {
    let text = String::deserialize(value)?;
    if text.trim().is_empty() {
        return Err(D::Error::custom("a waiver needs a scope and a reason that are not empty"));
    }
    Ok(text)
}

fn pattern<'de, D: Deserializer<'de>>(value: D) -> Result<PathPattern, D::Error> {
    not_blank(value)?.parse().map_err(D::Error::custom)
}

fn date<'de, D: Deserializer<'de>>(value: D) -> Result<Option<NaiveDate>, D::Error> {
    let text = match toml::Value::deserialize(value)? {
        toml::Value::String(text) => text,
        toml::Value::Datetime(date) => date.to_string(),
        other => other.to_string(),
    };
    let refusal = |_| D::Error::custom(format!("`{text}` is not a date such as 2030-01-31"));
    text.parse().map(Some).map_err(refusal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_waiver_holds_through_its_last_day() {
        let text = "rule = 'input/left-out'\nscope = '*'\nreason = 'r'\nexpires = 2030-01-31";
        let waiver: Waiver = toml::from_str(text).unwrap();
        let finding = crate::rules::LEFT_OUT.finding("");
        assert!(waiver.matches(&finding, "2030-01-31".parse().unwrap()));
        assert!(!waiver.matches(&finding, "2030-02-01".parse().unwrap()));
    }
}
