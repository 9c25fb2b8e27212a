//! The tables of agents in JSON, rocpd and CSV.

use rocprof_oracle_findings::{Examples, Finding, counted};
use rocprof_oracle_formats::{Agent, Process};
use serde_json::Value;

use crate::evidence::{Evidence, Source};
use crate::rules;

/// Holds each table against that of the most exact format.
pub(crate) fn check_agents(evidence: &Evidence) -> Vec<Finding> {
    // The converter's table may be of any of the processes.
    if evidence.processes.all.len() > 1 {
        return Vec::new();
    }
    let table = |source| {
        Some((source, Source::processes(source).find(|process| !process.agents.is_empty())?))
    };
    let mut tables = evidence
        .sources
        .iter()
        .filter(|source| source.files.iter().all(|file| file.contents.complete))
        .filter_map(table);
    let Some((exact, truth)) = tables.next() else { return Vec::new() };
    let finding = |(source, process): (&Source, &Process)| {
        let differences =
            compare_tables([&exact.label, &source.label], [&truth.agents, &process.agents]);
        differences.finding(&rules::AGENT, |count| {
            format!(
                "{} and {} differ in {} about the agents",
                exact.label,
                source.label,
                counted(count, "fact")
            )
        })
    };
    tables.filter_map(finding).map(|finding| finding.in_file(&evidence.name)).collect()
}

fn compare_tables(labels: [&str; 2], tables: [&[Agent]; 2]) -> Examples {
    let mut differences = Examples::default();
    let find = |side: usize, node| tables[side].iter().find(|agent| agent.node_id == node);
    for (side, table) in tables.iter().enumerate() {
        for agent in table.iter().filter(|agent| find(1 - side, agent.node_id).is_none()) {
            differences.add(|| format!("only {} has node {}", labels[side], agent.node_id));
        }
    }
    for (one, other) in tables[0].iter().filter_map(|one| Some((one, find(1, one.node_id)?))) {
        let numbers = |agent: &Agent| {
            [Value::from(format!("{:?}", agent.kind)), agent.logical_node_id.into()]
        };
        let (own, others) = (numbers(one), numbers(other));
        let basics = ["type", "logical_node_id"].into_iter().zip(own.iter().zip(&others));
        let shared =
            one.properties.iter().filter(|(key, _)| *key != "logical_node_id").filter_map(
                |(key, value)| Some((key.as_str(), (value, other.properties.get(key)?))),
            );
        for (key, (left, right)) in
            basics.chain(shared).filter(|(_, (left, right))| contradict(left, right))
        {
            differences.add(|| {
                format!(
                    "{key} of node {}: {} has {left}; {} has {right}",
                    one.node_id, labels[0], labels[1]
                )
            });
        }
    }
    differences
}

/// CSV flattens what JSON nests, so only numbers and texts are compared.
fn contradict(left: &Value, right: &Value) -> bool {
    match (left, right) {
        // A spreadsheet keeps 15 digits, and ids of hives have more.
        (Value::Number(left), Value::Number(right)) => left
            .as_f64()
            .zip(right.as_f64())
            .is_some_and(|(left, right)| left != right && left.abs().max(right.abs()) < 1e15),
        (Value::String(left), Value::String(right)) => left.trim() != right.trim(),
        _ => false,
    }
}
