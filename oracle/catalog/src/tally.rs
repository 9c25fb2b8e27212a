//! Turns many faults into one finding for each cause.

use rocprof_oracle_findings::{Finding, MAX_EXAMPLES, Rule};

#[derive(Debug, Default)]
pub(crate) struct Tally(std::collections::BTreeMap<(&'static str, String), Finding>);

impl Tally {
    /// Counts a fault. Those with the same rule and message share a finding.
    pub(crate) fn add(&mut self, rule: &Rule, message: String, example: impl FnOnce() -> String) {
        let entry = self.0.entry((rule.id, message));
        let finding = entry.or_insert_with_key(|(_, message)| rule.finding(message).with_count(0));
        finding.count += 1;
        if finding.examples.len() < MAX_EXAMPLES {
            finding.examples.push(example());
        }
    }

    pub(crate) fn into_findings(self) -> Vec<Finding> {
        self.0.into_values().collect()
    }
}
