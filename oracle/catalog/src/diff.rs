//! What changed between two catalogs.

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_findings::Finding;

use crate::model::{Agent, Counter, Sampling};
use crate::{Catalog, rules};

/// The differences, with one finding for each kind. Its `detail` names every counter concerned.
///
/// A field that only one side has at all is one difference, and so is a change that several GPUs
/// share.
pub fn diff(old: &Catalog, new: &Catalog) -> Vec<Finding> {
    let pairs = pair(&old.agents, &new.agents);
    // Few kinds of GPU share a machine, so a list will do.
    let mut groups: Vec<(Change, Vec<String>)> = Vec::new();
    for &(old, new) in &pairs {
        let agent = new.or(old).map(Agent::to_string).unwrap_or_default();
        for change in changes(old, new) {
            match groups.iter_mut().find(|(known, _)| *known == change) {
                Some((_, agents)) => agents.push(agent.clone()),
                None => groups.push((change, vec![agent.clone()])),
            }
        }
    }
    groups.into_iter().map(|(change, agents)| change.finding(&agents)).collect()
}

#[derive(PartialEq)]
struct Change {
    what: String,
    /// One for each counter or configuration concerned.
    lines: Vec<String>,
}

impl Change {
    fn whole(what: impl Into<String>) -> Self {
        Self { what: what.into(), lines: Vec::new() }
    }

    fn of(what: impl Into<String>, lines: impl IntoIterator<Item = String>) -> Option<Self> {
        let lines: Vec<_> = lines.into_iter().collect();
        (!lines.is_empty()).then(|| Self { what: what.into(), lines })
    }

    fn finding(self, agents: &[String]) -> Finding {
        let finding = rules::CHANGED.finding(format!("{}: {}", agents.join(", "), self.what));
        if self.lines.is_empty() {
            return finding;
        }
        finding.with_count(self.lines.len() as u64).with_detail(self.lines.join("\n"))
    }
}

/// Pairs agents of one architecture in order, and then the rest, since ids differ by machine.
fn pair<'a>(old: &'a [Agent], new: &'a [Agent]) -> Vec<(Option<&'a Agent>, Option<&'a Agent>)> {
    let mut unpaired: Vec<_> = new.iter().collect();
    let mut take = |agent: &Agent| {
        let position = unpaired.iter().position(|other| other.name == agent.name)?;
        Some(unpaired.remove(position))
    };
    let same_name: Vec<_> = old.iter().map(|agent| (agent, take(agent))).collect();
    let mut rest = unpaired.into_iter();
    let mut pairs: Vec<_> =
        same_name.into_iter().map(|(old, new)| (Some(old), new.or_else(|| rest.next()))).collect();
    pairs.extend(rest.map(|agent| (None, Some(agent))));
    pairs
}

fn changes(old: Option<&Agent>, new: Option<&Agent>) -> Vec<Change> {
    let (Some(old), Some(new)) = (old, new) else {
        return vec![Change::whole(if new.is_some() { "GPU added" } else { "GPU removed" })];
    };
    let mut changes = Vec::new();
    if let (Some(before), Some(after)) = (&old.name, &new.name)
        && before != after
    {
        changes.push(Change::whole(format!("the architecture was {before}")));
    }
    let (before, after) = (by_name(old), by_name(new));
    changes.extend(only_in(&before, &after, "removed"));
    changes.extend(only_in(&after, &before, "added"));
    changes.extend(field_changes(&before, &after));
    changes.extend(sampling_change("PC sampling", &old.pc_sampling, &new.pc_sampling));
    changes.extend(sampling_change("counter streaming", &old.spm_sampling, &new.spm_sampling));
    changes
}

type Counters<'a> = BTreeMap<(&'a str, usize), &'a Counter>;

/// A name that is defined again gets a key of its own, so that a new duplicate is a difference.
fn by_name(agent: &Agent) -> Counters<'_> {
    let mut seen = BTreeMap::<&str, usize>::new();
    let mut counters = Counters::new();
    for counter in agent.counters() {
        let repeats = seen.entry(&counter.name).and_modify(|count| *count += 1).or_default();
        counters.insert((&counter.name, *repeats), counter);
    }
    counters
}

fn only_in(counters: &Counters, others: &Counters, verb: &str) -> impl Iterator<Item = Change> {
    let missing = counters.iter().filter(|(key, _)| !others.contains_key(*key)).map(|(_, &c)| c);
    let (constants, counters): (Vec<_>, Vec<_>) = missing.partition(|c| c.is_constant());
    let names = |all: Vec<&Counter>| all.iter().map(|c| c.name.clone()).collect::<Vec<_>>();
    let counters = Change::of(format!("counters {verb}"), names(counters));
    counters.into_iter().chain(Change::of(format!("constants {verb}"), names(constants)))
}

fn field_changes(old: &Counters, new: &Counters) -> Vec<Change> {
    let keys = |counters: &Counters| -> BTreeSet<String> {
        counters.values().flat_map(|counter| counter.fields().into_keys()).map(Into::into).collect()
    };
    let (old_keys, new_keys) = (keys(old), keys(new));
    let mut lines = BTreeMap::<&str, Vec<String>>::new();
    for (name, before) in old {
        let Some(after) = new.get(name) else { continue };
        let (before, after) = (before.fields(), after.fields());
        for key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            if before.get(key) != after.get(key) {
                let [was, is] = [&before, &after].map(|side| side.get(key).map_or("", |text| text));
                lines.entry(key).or_default().push(format!(
                    "{}: {}",
                    name.0,
                    describe_change(key, was, is)
                ));
            }
        }
    }
    let change = |(key, lines): (&str, Vec<String>)| {
        let count = lines.len();
        match (old_keys.contains(key), new_keys.contains(key)) {
            (false, _) => Change::whole(format!("new field {key}, on {count} of the counters")),
            (_, false) => {
                Change::whole(format!("field {key} is gone, from {count} of the counters"))
            }
            _ => Change { what: format!("{key} changed"), lines },
        }
    };
    lines.into_iter().map(change).collect()
}

/// One counter's change in one field.
fn describe_change(key: &str, was: &str, is: &str) -> String {
    if key != "dimensions" {
        return format!("\"{was}\" became \"{is}\"");
    }
    let [was, is] = [was, is].map(|text| text.split_whitespace().collect::<BTreeSet<_>>());
    let lost = was.difference(&is).map(|dimension| format!("lost {dimension}"));
    let gained = is.difference(&was).map(|dimension| format!("gained {dimension}"));
    lost.chain(gained).collect::<Vec<_>>().join(", ")
}

fn sampling_change(what: &str, old: &[Sampling], new: &[Sampling]) -> Option<Change> {
    let [old, new] =
        [old, new].map(|all| all.iter().map(|c| c.to_string()).collect::<BTreeSet<_>>());
    let removed = old.difference(&new).map(|config| format!("removed: {config}"));
    let added = new.difference(&old).map(|config| format!("added: {config}"));
    Change::of(format!("{what} configurations changed"), removed.chain(added))
}
