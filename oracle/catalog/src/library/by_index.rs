//! The interface of ROCm 6.4, which takes a node id and an index.

use super::Refusal;
use super::symbols::Symbols;
use crate::model::{Agent, Counter, Dimension, Sampling};

pub(super) fn agents(library: &Symbols) -> Result<Vec<Agent>, Refusal> {
    library.outputs::<0>("avail_tool_init", &[])?;
    let agent = |index| {
        let node = library.number("get_agent_node_id", &[index])?;
        let counters = 0..library.count("get_number_of_counters", &[node])?;
        let configs = 0..library.count("get_number_of_pc_sample_configs", &[node])?;
        Ok(Agent {
            counters: Some(counters.map(|i| counter(library, node, i)).collect::<Result<_, _>>()?),
            pc_sampling: configs.map(|i| sampling(library, node, i)).collect::<Result<_, _>>()?,
            ..Agent::with_node_id(node)
        })
    };
    (0..library.count("get_number_of_agents", &[])?).map(agent).collect()
}

fn counter(library: &Symbols, node: u64, index: u64) -> Result<Counter, Refusal> {
    let [id, name, description, derived] = library.outputs("get_counters_info", &[node, index])?;
    let mut counter = Counter::described(&name.text(), &description.text());
    if derived.number() != 0 {
        let [expression] = library.outputs("get_counter_expression", &[node, index])?;
        counter.expression = Some(expression.text());
    } else {
        let [block] = library.outputs("get_counter_block", &[node, index])?;
        counter.block = Some(block.text()).filter(|block| !block.is_empty());
    }
    if !counter.is_constant() {
        let dimension = |axis| {
            let [_, name, last] = library.outputs("get_counter_dimension", &[id.number(), axis])?;
            Ok(Dimension::with_last(&name.text(), last.number()))
        };
        let axes = 0..library.count("get_number_of_dimensions", &[id.number()])?;
        counter.dimensions = Some(axes.map(dimension).collect::<Result<_, _>>()?);
    }
    Ok(counter)
}

fn sampling(library: &Symbols, node: u64, index: u64) -> Result<Sampling, Refusal> {
    let [method, unit, min, max] = library.outputs("get_pc_sample_config", &[node, index])?;
    Ok(Sampling {
        method: method.text(),
        unit: unit.text(),
        min_interval: min.number(),
        max_interval: max.number(),
        flags: None,
    })
}
