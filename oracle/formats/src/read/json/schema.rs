//! The entries of a process's tables, as JSON spells them.

use serde::Deserialize;
use serde_json::Value;

use super::record::{Handle, Lenient};
use crate::model::{
    Agent, AgentKind, CodeObject, Counter, Dimension, KernelSymbol, Kind, Name, Node, Properties,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    pub(super) pid: Option<u64>,
    pub(super) ppid: Option<u64>,
    pub(super) init_time: Option<u64>,
    pub(super) fini_time: Option<u64>,
    pub(super) command: Vec<String>,
    pub(super) node: Option<Node>,
    pub(super) config: Properties,
    pub(super) build_spec: Properties,
    pub(super) writer: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Pair<T> {
    pub(super) key: u64,
    pub(super) value: T,
}

#[derive(Deserialize)]
pub(super) struct KindEntry {
    kind: String,
    #[serde(default)]
    operations: Vec<String>,
}

impl From<KindEntry> for Kind {
    fn from(KindEntry { kind, operations }: KindEntry) -> Self {
        Self { name: kind.into(), operations: operations.into_iter().map(Name::from).collect() }
    }
}

/// An entry of `agents`, which follows the agents `before`.
pub(super) fn agent(properties: Properties, before: &[Agent]) -> Agent {
    let number = |key| properties.get(key).and_then(Value::as_u64);
    let kind = match number("type") {
        Some(1) => AgentKind::Cpu,
        Some(2) => AgentKind::Gpu,
        _ => AgentKind::Other,
    };
    let place = before.len() as u64;
    Agent {
        kind,
        handle: agent_handle(&properties),
        node_id: number("node_id").unwrap_or(place),
        logical_node_id: number("logical_node_id").unwrap_or(place),
        type_index: number("logical_node_type_id")
            .unwrap_or_else(|| before.iter().filter(|agent| agent.kind == kind).count() as u64),
        name: properties.get("name").and_then(Value::as_str).unwrap_or_default().to_owned(),
        properties,
    }
}

/// The list of caches takes a megabyte for each GPU, which adds up over the ranks of a job.
pub(in crate::read) fn agent_properties(
    mut properties: Properties,
    keeps_caches: bool,
) -> Properties {
    properties.retain(|key, _| keeps_caches || key != "caches");
    properties
}

/// The handle in an agent's JSON, which rocpd stores too.
pub(in crate::read) fn agent_handle(properties: &Properties) -> Option<u64> {
    properties.get("id")?.get("handle")?.as_u64()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CodeObjectEntry {
    code_object_id: u64,
    agent_id: Option<Handle>,
    rocp_agent: Option<Handle>,
    uri: String,
    load_base: u64,
    load_size: u64,
    load_delta: i64,
}

/// The agent is still a handle.
impl From<CodeObjectEntry> for CodeObject {
    fn from(entry: CodeObjectEntry) -> Self {
        let CodeObjectEntry { code_object_id: id, uri, load_base, load_size, load_delta, .. } =
            entry;
        let agent = entry.agent_id.or(entry.rocp_agent).map(|agent| agent.handle);
        Self { id, agent, uri, load_base, load_size, load_delta }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SymbolEntry {
    kernel_id: u64,
    code_object_id: u64,
    kernel_name: String,
    formatted_kernel_name: Option<String>,
    demangled_kernel_name: Option<String>,
    truncated_kernel_name: Option<String>,
    kernel_object: u64,
    kernarg_segment_size: u64,
    kernarg_segment_alignment: u64,
    group_segment_size: u64,
    private_segment_size: u64,
    arch_vgpr_count: Option<u64>,
    accum_vgpr_count: Option<u64>,
    sgpr_count: Option<u64>,
}

impl From<SymbolEntry> for KernelSymbol {
    fn from(entry: SymbolEntry) -> Self {
        let mangled = Name::from(entry.kernel_name);
        Self {
            id: entry.kernel_id,
            code_object_id: entry.code_object_id,
            formatted: entry.formatted_kernel_name.map_or_else(|| mangled.clone(), Name::from),
            mangled,
            demangled: entry.demangled_kernel_name.map(Name::from),
            truncated: entry.truncated_kernel_name.map(Name::from),
            kernel_object: entry.kernel_object,
            kernarg_segment_size: entry.kernarg_segment_size,
            kernarg_segment_alignment: entry.kernarg_segment_alignment,
            group_segment_size: entry.group_segment_size,
            private_segment_size: entry.private_segment_size,
            vgpr_count: entry.arch_vgpr_count,
            accum_vgpr_count: entry.accum_vgpr_count,
            sgpr_count: entry.sgpr_count,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CounterEntry {
    id: Handle,
    agent_id: Option<Handle>,
    name: String,
    description: String,
    block: String,
    expression: String,
    is_constant: Option<Lenient>,
    is_derived: Option<Lenient>,
    dimensions: Vec<DimensionEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DimensionEntry {
    id: u64,
    name: String,
    instance_size: u64,
}

/// The agent is still a handle.
impl From<CounterEntry> for Counter {
    fn from(entry: CounterEntry) -> Self {
        let is_set = |flag: Option<Lenient>| matches!(flag, Some(Lenient(Some(1..))));
        let dimension =
            |DimensionEntry { id, name, instance_size: size }| Dimension { id, name, size };
        Self {
            id: entry.id.handle,
            agent: entry.agent_id.map(|agent| agent.handle),
            name: entry.name.into(),
            description: entry.description,
            block: entry.block,
            expression: entry.expression,
            is_constant: is_set(entry.is_constant),
            is_derived: is_set(entry.is_derived),
            dimensions: entry.dimensions.into_iter().map(dimension).collect(),
        }
    }
}
