use std::fmt;

use serde::{Deserialize, Serialize};

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing; never fails a check.
    Note,
    /// Fails a check only under `--strict`.
    Warning,
    /// Fails a check.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// One thing that the oracle checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Rule {
    /// `area/name`. It never changes, since waivers and scripts hold it.
    pub id: &'static str,
    /// The severity of its findings, unless a policy says otherwise.
    pub severity: Severity,
    /// What a finding means, in one sentence.
    pub meaning: &'static str,
    /// The likely cause, and what to do.
    pub cause: &'static str,
}

/// Defines a constant for each rule, and `RULES`, which lists them all. Rules that another crate
/// defines join that list from a leading `[NAME, ...]`.
///
/// ```
/// rocprof_oracle_findings::rules! {
///     COUNT = Error "formats/count" {
///         meaning: "Two formats hold different numbers of records.",
///         cause: "A writer lost or doubled records.",
///     }
/// }
/// assert_eq!(RULES, [&COUNT]);
/// ```
#[macro_export]
macro_rules! rules {
    ($([$($imported:ident),*])? $($name:ident = $severity:ident $id:literal {
        meaning: $meaning:literal,
        cause: $cause:literal,
    })*) => {
        $(
            #[doc = $meaning]
            pub const $name: $crate::Rule = $crate::Rule {
                id: $id,
                severity: $crate::Severity::$severity,
                meaning: $meaning,
                cause: $cause,
            };
        )*

        /// Every rule of this module.
        pub const RULES: &[&$crate::Rule] = &[$(&$name,)* $($(&$imported),*)?];
    };
}
