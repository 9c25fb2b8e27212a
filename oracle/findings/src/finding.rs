use std::fmt::Display;
use std::path::Path;

use rocprof_oracle_files::shown;
use serde::{Deserialize, Serialize};

use crate::{Rule, Severity};

/// How many examples a finding keeps, however many records share its cause.
pub const MAX_EXAMPLES: usize = 20;

/// Everything in one input that broke one rule for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's id.
    pub rule: String,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong, in a line that can be read alone.
    pub message: String,
    /// The file or run that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// How many records share the cause.
    pub count: u64,
    /// For an expected number, how many too few or too many there are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missed_by: Option<u64>,
    /// The first few of the records.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<String>,
    /// Lines to show as they are, such as a diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// A shell command that shows it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduce: Option<String>,
}

impl Rule {
    /// A finding of this rule, with a count of 1.
    pub fn finding(&self, message: impl Into<String>) -> Finding {
        Finding {
            rule: self.id.to_owned(),
            severity: self.severity,
            message: message.into(),
            path: None,
            count: 1,
            missed_by: None,
            examples: Vec::new(),
            detail: None,
            reproduce: None,
        }
    }
}

impl Finding {
    /// Names the file or run.
    pub fn in_file(self, path: impl AsRef<Path>) -> Self {
        Self { path: Some(shown(path)), ..self }
    }

    /// Says how many records share the cause.
    pub fn with_count(self, count: u64) -> Self {
        Self { count, ..self }
    }

    /// Says how far an expected number was missed.
    pub fn with_miss(self, miss: u64) -> Self {
        Self { missed_by: Some(miss), ..self }
    }

    /// How many records it stands for: what waivers and baselines put a limit on.
    pub fn records(&self) -> u64 {
        self.missed_by.unwrap_or(self.count)
    }

    /// Keeps the first [`MAX_EXAMPLES`] of `examples`.
    pub fn with_examples(self, examples: impl IntoIterator<Item = String>) -> Self {
        Self { examples: examples.into_iter().take(MAX_EXAMPLES).collect(), ..self }
    }

    /// Attaches lines to show as they are.
    pub fn with_detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    /// Attaches the `rocprof-oracle` command with these arguments, quoted for a POSIX shell.
    pub fn with_command(self, arguments: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut command = String::from("rocprof-oracle");
        for argument in arguments {
            // Only a NUL cannot be quoted, and no path or flag holds one.
            let quoted = shlex::try_quote(argument.as_ref()).unwrap_or_default();
            command.push(' ');
            command.push_str(&quoted);
        }
        Self { reproduce: Some(command), ..self }
    }
}

/// `1 wave` or `2 waves`, for messages.
pub fn counted(count: u64, noun: impl Display) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    const RULE: Rule = Rule { id: "a/b", severity: Severity::Note, meaning: "", cause: "" };

    #[test]
    fn a_path_stays_one_word_of_the_command() {
        let finding = RULE.finding("x").with_command(["decode", "a b;$(rm).att"]);
        assert_eq!(finding.reproduce.unwrap(), "rocprof-oracle decode 'a b;$(rm).att'");
    }
}
