//! The rules that a catalog must meet by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use rocprof_oracle_files::shown;
use rocprof_oracle_findings::{Examples, Finding, Rule};
use serde::{Deserialize, Serialize};

use crate::expression::Expression;
use crate::model::{Agent, Counter, is_agent_property};
use crate::{Catalog, rules};

/// What [`check_listing`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checked {
    /// How much was checked.
    pub report: CatalogReport,
    /// What is wrong.
    pub findings: Vec<Finding>,
}

/// The size of a catalog. Each count is over all its agents.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CatalogReport {
    /// Its first file.
    pub path: String,
    /// GPUs.
    pub agents: usize,
    /// Basic counters, derived counters and constants.
    pub counters: usize,
    /// Derived counters.
    pub expressions: usize,
    /// PC-sampling configurations.
    pub pc_sampling: usize,
}

impl fmt::Display for CatalogReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, agents, counters, expressions, pc_sampling } = self;
        write!(f, "{path}: GPUs {agents}, counters {counters} ({expressions} derived), ")?;
        write!(f, "PC-sampling configurations {pc_sampling}")
    }
}

/// Reads and checks one group from [`group_listings`](crate::group_listings).
pub fn check_listing(files: &[PathBuf]) -> Checked {
    let path = files.first().cloned().unwrap_or_default();
    let (catalog, findings) = match Catalog::read(files) {
        Ok(catalog) => {
            let findings = catalog.check().into_iter().map(|found| found.in_file(&path)).collect();
            (Some(catalog), findings)
        }
        Err(error) => (None, vec![rules::UNREADABLE.finding(error.cause).in_file(error.path)]),
    };
    let agents = || catalog.iter().flat_map(|catalog| &catalog.agents);
    let counters = || agents().flat_map(Agent::counters);
    let report = CatalogReport {
        path: shown(path),
        agents: agents().count(),
        counters: counters().count(),
        expressions: counters().filter(|counter| counter.expression.is_some()).count(),
        pc_sampling: agents().map(|agent| agent.pc_sampling.len()).sum(),
    };
    Checked { report, findings }
}

impl Catalog {
    /// Applies the rules for a catalog by itself.
    pub fn check(&self) -> Vec<Finding> {
        let lists_nothing = |agent: &Agent| {
            agent.counters.is_none()
                && agent.pc_sampling.is_empty()
                && agent.spm_sampling.is_empty()
        };
        if self.agents.iter().all(lists_nothing) {
            return vec![rules::EMPTY.finding("no GPU has a counter or a sampling configuration")];
        }
        let mut faults = Faults::default();
        for agent in &self.agents {
            if agent.counters.as_ref().is_some_and(|all| all.iter().all(Counter::is_constant)) {
                faults.add(&rules::EMPTY, format!("{agent} has no counter"), || agent.to_string());
            }
            check_agent(agent, self.partial, &mut faults);
        }
        faults.into_findings()
    }
}

/// Faults by rule and message. Each group becomes one finding.
#[derive(Debug, Default)]
pub(crate) struct Faults(BTreeMap<(&'static str, String), (Rule, Examples)>);

impl Faults {
    pub(crate) fn add(&mut self, rule: &Rule, message: String, example: impl FnOnce() -> String) {
        self.0.entry((rule.id, message)).or_insert((*rule, Examples::default())).1.add(example);
    }

    pub(crate) fn into_findings(self) -> Vec<Finding> {
        let groups = self.0.into_iter();
        groups.filter_map(|((_, message), (rule, all))| all.finding(&rule, |_| message)).collect()
    }
}

pub(crate) fn check_agent(agent: &Agent, partial: bool, faults: &mut Faults) {
    let mut report = |rule, message: &str, example: String| {
        faults.add(rule, message.to_owned(), || format!("{agent}: {example}"));
    };
    let mut names = BTreeSet::new();
    let mut expressions = BTreeMap::new();
    for counter @ Counter { name, .. } in agent.counters() {
        if !names.insert(name.as_str()) {
            report(&rules::DUPLICATE, "a counter is defined more than once", name.clone());
        }
        if !has_sound_dimensions(counter) {
            let example = format!("{name} has {}", counter.dimensions_text(" "));
            report(&rules::DIMENSION, "a dimension is empty or repeated", example);
        }
        let Some(text) = &counter.expression else { continue };
        match text.parse::<Expression>() {
            Ok(expression) => _ = expressions.insert(name.as_str(), expression),
            Err(cause) => {
                report(
                    &rules::EXPRESSION,
                    "an expression does not parse",
                    format!("{name}: {cause}"),
                );
            }
        }
    }
    let is_unknown = |input: &&str| !partial && !names.contains(input) && !is_agent_property(input);
    for (name, expression) in &expressions {
        for input in expression.inputs().filter(is_unknown).collect::<BTreeSet<_>>() {
            let message = "an expression names a counter that is not listed";
            report(&rules::UNKNOWN_INPUT, message, format!("{name} needs {input}"));
        }
    }
    for cycle in cycles(&expressions) {
        report(&rules::CYCLE, "a derived counter depends on itself", cycle.join(" -> "));
    }
    for config in agent.pc_sampling.iter().chain(&agent.spm_sampling) {
        if !(1..=config.max_interval).contains(&config.min_interval) {
            report(
                &rules::INTERVAL,
                "a range of sampling intervals is unusable",
                config.to_string(),
            );
        }
    }
}

fn has_sound_dimensions(counter: &Counter) -> bool {
    let mut names = BTreeSet::new();
    counter.dimensions.iter().flatten().all(|axis| axis.size > 0 && names.insert(&axis.name))
}

/// Cycles that share no counter, each as a path that ends where it starts.
fn cycles<'a>(expressions: &'a BTreeMap<&'a str, Expression>) -> Vec<Vec<&'a str>> {
    let mut cycles = Vec::new();
    // For each counter reached, its place on the path while it is on it.
    let mut reached = BTreeMap::<&str, Option<usize>>::new();
    for (&root, expression) in expressions {
        if reached.contains_key(root) {
            continue;
        }
        reached.insert(root, Some(0));
        let mut path = vec![(root, expression.inputs())];
        while let Some((name, inputs)) = path.last_mut() {
            let Some(input) = inputs.next() else {
                reached.insert(name, None);
                path.pop();
                continue;
            };
            match (reached.get(input), expressions.get(input)) {
                (Some(&Some(start)), _) => {
                    let cycle: Vec<_> = path.drain(start..).map(|(name, _)| name).collect();
                    reached.extend(cycle.iter().map(|&name| (name, None)));
                    cycles.push([&cycle[..], &[input]].concat());
                }
                (None, Some(expression)) => {
                    reached.insert(input, Some(path.len()));
                    path.push((input, expression.inputs()));
                }
                _ => {}
            }
        }
    }
    cycles
}
