//! Counter passes: each is an execution of the workload, and is judged alone.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::Expectations;
use crate::job::counter_pass;

/// Written as `2`, or as its folder: `pass_2` or `pmc_2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct PassNumber(pub(super) u32);

impl TryFrom<String> for PassNumber {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::of(&name).ok_or_else(|| format!("`{name}` is not a pass, such as 2, pass_2 or pmc_2"))
    }
}

impl PassNumber {
    pub(super) fn of(name: &str) -> Option<Self> {
        let number = name.strip_prefix("pass_").or(name.strip_prefix("pmc_")).unwrap_or(name);
        number.parse().ok().map(Self)
    }
}

/// The runs of one pass, or those that are in none.
pub(super) struct Execution<'a, R> {
    /// The name of the pass's folder.
    pub(super) pass: Option<&'a str>,
    pub(super) runs: Vec<&'a R>,
}

impl<'a, R> Execution<'a, R> {
    /// Groups `runs` by their paths. A job without runs is one empty execution.
    pub(super) fn all(runs: impl Iterator<Item = (&'a Path, &'a R)>) -> Vec<Self> {
        let mut passes = BTreeMap::<_, Vec<_>>::new();
        runs.for_each(|(path, run)| passes.entry(counter_pass(path)).or_default().push(run));
        if passes.is_empty() {
            passes.insert(None, Vec::new());
        }
        passes.into_iter().map(|(pass, runs)| Self { pass, runs }).collect()
    }

    /// What messages call it.
    pub(super) fn scope(&self) -> &str {
        self.pass.unwrap_or("the job")
    }

    /// `expectations`, and their table for this pass.
    pub(super) fn subject_to<'e>(
        &self,
        expectations: &'e Expectations,
    ) -> impl Iterator<Item = &'e Expectations> + use<'e, R> {
        let number = self.pass.and_then(PassNumber::of);
        let own = number.and_then(|number| expectations.of_passes.get(&number));
        std::iter::once(expectations).chain(own)
    }
}
