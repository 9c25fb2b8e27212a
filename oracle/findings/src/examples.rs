use crate::{Finding, MAX_EXAMPLES, Rule};

/// How many records share a cause, and the first few of them in words.
#[derive(Clone, Debug, Default)]
pub struct Examples {
    /// All that were added, whether or not their words were kept.
    pub count: u64,
    texts: Vec<String>,
}

impl Examples {
    /// Counts a record, and describes it if it is among the first.
    pub fn add(&mut self, describe: impl FnOnce() -> String) {
        self.count += 1;
        if self.texts.len() < MAX_EXAMPLES {
            self.texts.push(describe());
        }
    }

    /// Adds the records of `other`, after its own.
    pub fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.texts.extend(other.texts);
        self.texts.truncate(MAX_EXAMPLES);
    }

    /// The examples, each after `label`.
    pub fn labelled(self, label: &str) -> impl Iterator<Item = String> {
        self.texts.into_iter().map(move |text| format!("{label}: {text}"))
    }

    /// One finding for them all, if there are any. `message` is given their number.
    pub fn finding(self, rule: &Rule, message: impl FnOnce(u64) -> String) -> Option<Finding> {
        (self.count > 0).then(|| {
            rule.finding(message(self.count)).with_count(self.count).with_examples(self.texts)
        })
    }

    /// The same, with the message `<what>: <first example>`.
    pub fn finding_with_first(mut self, rule: &Rule, what: &str) -> Option<Finding> {
        let first = (!self.texts.is_empty()).then(|| self.texts.remove(0))?;
        self.finding(rule, |_| format!("{what}: {first}"))
    }
}

impl FromIterator<String> for Examples {
    fn from_iter<T: IntoIterator<Item = String>>(texts: T) -> Self {
        let mut examples = Self::default();
        texts.into_iter().for_each(|text| examples.add(|| text));
        examples
    }
}
