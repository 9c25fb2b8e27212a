//! The interface of ROCm 7, which takes handles.

use serde::Deserialize;

use super::Refusal;
use super::symbols::{Output, Symbols};
use crate::model::{Agent, Counter, Dimension, METHOD_PREFIX, Sampling, UNIT_PREFIX};

const GPU: u64 = 2;
const METHODS: &[&str] = &["NONE", "STOCHASTIC", "HOST_TRAP"];
const UNITS: &[&str] = &["NONE", "INSTRUCTIONS", "CYCLES", "TIME"];
const FLAGS: &[&str] = &["none", "interval pow2"];
const SPM_TYPES: &[&str] = &["None", "SAMPLE_INTERVAL_SCLK_CYCLES"];
/// Only the releases that know of the streaming performance monitor have it.
const COUNT_SPM: &str = "get_number_of_spm_configs";

#[derive(Deserialize)]
struct AgentInfo {
    #[serde(rename = "type")]
    kind: u64,
    node_id: Option<u64>,
    logical_node_type_id: Option<u64>,
    name: Option<String>,
}

pub(super) fn agents(library: &Symbols) -> Result<Vec<Agent>, Refusal> {
    let count = library.count("get_number_of_agents", &[])?;
    let mut agents = Vec::new();
    for handle in library.array("agent_handles", [&[], &[]], count)? {
        let [json] = library.outputs("agent_info", &[handle])?;
        let info: AgentInfo = serde_json::from_str(&json.text()).map_err(|error| {
            Refusal::Nonsense(format!("described agent {handle} with bad JSON: {error}"))
        })?;
        if info.kind == GPU {
            agents.push(agent(library, handle, info)?);
        }
    }
    agents.sort_by_key(|agent| (agent.gpu_index, agent.node_id));
    Ok(agents)
}

fn agent(library: &Symbols, handle: u64, info: AgentInfo) -> Result<Agent, Refusal> {
    let count = library.count("get_number_of_agent_counters", &[handle])?;
    let counters = library.array("agent_counter_handles", [&[], &[handle]], count)?.into_iter();
    let pc = 0..library.count("get_number_of_pc_sample_configs", &[handle])?;
    let spm = 0..if library.has(COUNT_SPM) { library.count(COUNT_SPM, &[handle])? } else { 0 };
    Ok(Agent {
        node_id: info.node_id,
        gpu_index: info.logical_node_type_id,
        name: info.name,
        counters: Some(counters.map(|id| counter(library, id)).collect::<Result<_, _>>()?),
        pc_sampling: pc.map(|i| pc_sampling(library, handle, i)).collect::<Result<_, _>>()?,
        spm_sampling: spm.map(|i| spm_sampling(library, handle, i)).collect::<Result<_, _>>()?,
    })
}

fn counter(library: &Symbols, handle: u64) -> Result<Counter, Refusal> {
    // Later releases added the last output under the same name, so it is always offered.
    let [name, description, derived, constant, spm] = library.outputs("counter_info", &[handle])?;
    let mut counter = Counter::described(&name.text(), &description.text());
    let text = |function| library.outputs(function, &[handle]).map(|[text]| Some(text.text()));
    if derived.number() != 0 {
        counter.expression = text("counter_expression")?;
    } else if constant.number() == 0 {
        counter.block = text("counter_block")?;
    } else {
        return Ok(counter);
    }
    if library.has(COUNT_SPM) {
        let support = if spm.number() == 0 { "Not Supported" } else { "Supported" };
        counter.other.insert("SPM".to_owned(), support.to_owned());
    }
    let dimension = |id| {
        let [name, size] = library.outputs("counter_dimension", &[handle, id])?;
        Ok(Dimension { name: name.text(), size: size.number() })
    };
    let count = library.count("get_number_of_dimensions", &[handle])?;
    let ids = library.array("counter_dimension_ids", [&[handle], &[]], count)?;
    counter.dimensions = Some(ids.into_iter().map(dimension).collect::<Result<_, _>>()?);
    Ok(counter)
}

fn pc_sampling(library: &Symbols, agent: u64, index: u64) -> Result<Sampling, Refusal> {
    let [method, unit, min, max, flags] = library.outputs("pc_sample_config", &[agent, index])?;
    Ok(Sampling {
        method: format!("{METHOD_PREFIX}{}", named(method, METHODS)),
        unit: format!("{UNIT_PREFIX}{}", named(unit, UNITS)),
        min_interval: min.number(),
        max_interval: max.number(),
        flags: Some(named(flags, FLAGS)),
    })
}

fn spm_sampling(library: &Symbols, agent: u64, index: u64) -> Result<Sampling, Refusal> {
    let [kind, min, max] = library.outputs("spm_sample_interval_config", &[agent, index])?;
    Ok(Sampling {
        method: named(kind, SPM_TYPES),
        min_interval: min.number(),
        max_interval: max.number(),
        ..Sampling::default()
    })
}

/// The name of a code, or its number if a later release added it.
fn named(code: Output, names: &[&str]) -> String {
    let code = code.number();
    names.get(code as usize).map_or_else(|| code.to_string(), |&name| name.to_owned())
}
