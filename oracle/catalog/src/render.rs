//! A catalog as text: for people, and for snapshots.

use crate::Catalog;
use crate::model::{Agent, Counter};

impl Catalog {
    /// The text of ROCm 6.4's `rocprofv3-avail`, which leaves out constants.
    pub fn to_text(&self) -> String {
        let mut lines = Vec::new();
        for agent in &self.agents {
            for derived in [false, true] {
                let counters = agent.counters().iter().filter(|counter| !counter.is_constant());
                for counter in counters.filter(|counter| counter.expression.is_some() == derived) {
                    lines.push(format!("gpu-agent:{}", agent.number()));
                    lines.extend(counter_lines(counter));
                    lines.push(String::new());
                }
                lines.push(String::new());
            }
            lines.extend(sampling_lines(agent));
        }
        joined(lines)
    }

    /// Everything but the agents' node ids, sorted, so that equal catalogs give equal text.
    pub fn snapshot(&self) -> String {
        let mut lines = Vec::new();
        for (position, agent) in self.agents.iter().enumerate() {
            lines.push(format!("agent {position}: {}", agent.name.as_deref().unwrap_or("unnamed")));
            let mut configs: Vec<_> = agent.pc_sampling.iter().chain(&agent.spm_sampling).collect();
            configs.sort_by_key(|config| config.to_string());
            lines.extend(configs.iter().map(|config| format!("  sampling: {config}")));
            let mut counters: Vec<_> = agent.counters().iter().collect();
            counters.sort_by_key(|counter| &counter.name);
            // Each line names its counter, so that a line of a diff can be read alone.
            for counter in counters {
                lines.push(format!("  {}", counter.name));
                let line = |(key, value)| format!("  {} {key}: {value}", counter.name);
                lines.extend(counter.fields().into_iter().map(line));
            }
        }
        joined(lines)
    }
}

fn counter_lines(counter: &Counter) -> impl Iterator<Item = String> {
    let fields = [
        ("Name", Some(counter.name.clone())),
        ("Description", counter.description.clone()),
        ("Block", counter.block.clone()),
        ("Expression", counter.expression.clone()),
        ("Dimensions", counter.description.as_ref().map(|_| counter.dimensions_text("\t"))),
    ];
    fields.into_iter().filter_map(|(key, value)| Some(format!("{key}:\t{}", value?)))
}

fn sampling_lines(agent: &Agent) -> Vec<String> {
    let heading =
        format!("List available PC Sample Configurations for node_id\t{}", agent.number());
    let mut lines = vec![heading, String::new()];
    for config in &agent.pc_sampling {
        lines.extend([
            format!("Method:\t{}", config.method),
            format!("Unit:\t{}", config.unit),
            format!("Minimum_Interval:\t{}", config.min_interval),
            format!("Maximum_Interval:\t{}", config.max_interval),
        ]);
    }
    lines.resize(lines.len() + 3, String::new());
    lines
}

/// Ends each line, and keeps a description from starting a line of its own.
fn joined(lines: Vec<String>) -> String {
    lines.iter().map(|line| line.replace(['\n', '\r'], " ") + "\n").collect()
}
