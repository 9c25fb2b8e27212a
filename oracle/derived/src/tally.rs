//! Many records with one cause become one finding.

use rocprof_oracle_findings::{Finding, MAX_EXAMPLES, Rule};

/// How often something happened, and the first few times in words.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) count: u64,
    examples: Vec<String>,
}

impl Tally {
    pub(crate) fn add(&mut self, example: impl FnOnce() -> String) {
        self.count += 1;
        if self.examples.len() < MAX_EXAMPLES {
            self.examples.push(example());
        }
    }

    /// A finding that reads `<what>: <first example>`, unless nothing was added.
    pub(crate) fn finding(self, rule: &Rule, what: &str) -> Option<Finding> {
        let mut examples = self.examples.into_iter();
        let finding = rule.finding(format!("{what}: {}", examples.next()?));
        Some(finding.with_count(self.count).with_examples(examples))
    }
}

impl FromIterator<String> for Tally {
    fn from_iter<T: IntoIterator<Item = String>>(examples: T) -> Self {
        let mut tally = Self::default();
        examples.into_iter().for_each(|example| tally.add(|| example));
        tally
    }
}
