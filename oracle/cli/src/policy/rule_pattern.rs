//! A rule's id, or a pattern for several, such as `upstream/*`.

use std::fmt;

use glob::Pattern;
use serde::Deserialize;

use crate::rules;

/// It matches at least one rule, so that a mistyped one is not passed over.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct RulePattern(Pattern);

impl TryFrom<String> for RulePattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let pattern = Self(Pattern::new(&text).map_err(|error| format!("`{text}`: {error}"))?);
        if pattern.ids().next().is_none() {
            rules::find(&text).map_err(|error| error.to_string())?;
        }
        Ok(pattern)
    }
}

impl RulePattern {
    pub(super) fn matches(&self, id: &str) -> bool {
        self.0.matches(id)
    }

    /// The rules that it matches.
    pub(super) fn ids(&self) -> impl Iterator<Item = &'static str> {
        rules::catalogue().into_iter().map(|rule| rule.id).filter(|id| self.matches(id))
    }

    /// Of two patterns that match a rule, the one with more of this decides: the id itself, or
    /// else the longer one.
    pub(super) fn precision(&self, id: &str) -> (bool, usize) {
        (self.0.as_str() == id, self.0.as_str().len())
    }
}

impl fmt::Display for RulePattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
