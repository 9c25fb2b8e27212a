//! Counting the records that share a cause.

use rocprof_oracle_findings::{Finding, MAX_EXAMPLES, Rule};

/// A count, and the first few of what was counted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Examples {
    pub(crate) count: u64,
    texts: Vec<String>,
}

impl Examples {
    pub(crate) fn add(&mut self, describe: impl FnOnce() -> String) {
        self.count += 1;
        if self.texts.len() < MAX_EXAMPLES {
            self.texts.push(describe());
        }
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.texts.extend(other.texts);
        self.texts.truncate(MAX_EXAMPLES);
    }

    /// The examples, each after `label`.
    pub(crate) fn labelled(self, label: &str) -> impl Iterator<Item = String> {
        self.texts.into_iter().map(move |text| format!("{label}: {text}"))
    }

    /// One finding for them all, if there are any. `message` is given their number.
    pub(crate) fn finding(
        self,
        rule: &Rule,
        message: impl FnOnce(u64) -> String,
    ) -> Option<Finding> {
        (self.count > 0).then(|| {
            rule.finding(message(self.count)).with_count(self.count).with_examples(self.texts)
        })
    }
}
