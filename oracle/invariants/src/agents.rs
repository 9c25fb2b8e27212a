//! The agents of a process, with the limits that records are held to.

use rocprof_oracle_formats::{Agent, AgentKind, AgentRef};
use serde_json::Value;

/// An agent. A limit is `None` where the file does not state it, or states 0.
#[derive(Clone, Debug, Default)]
pub(crate) struct Device {
    pub(crate) kind: AgentKind,
    pub(crate) node_id: u64,
    logical_node_id: u64,
    type_index: u64,
    pub(crate) name: String,
    pub(crate) max_workgroup: Option<u64>,
    pub(crate) max_workgroup_axes: [Option<u64>; 3],
    pub(crate) max_grid: Option<u64>,
    pub(crate) max_grid_axes: [Option<u64>; 3],
    pub(crate) lds_bytes: Option<u64>,
    pub(crate) memory_bytes: Option<u64>,
    pub(crate) clock_mhz: Option<u64>,
    pub(crate) chiplets: Option<u64>,
    pub(crate) wave_size: Option<u64>,
    pub(crate) waves_per_simd: Option<u64>,
    pub(crate) waves_per_cu: Option<u64>,
}

pub(crate) fn property(agent: &Agent, key: &str) -> Option<u64> {
    agent.properties.get(key)?.as_u64()
}

impl Device {
    fn new(agent: &Agent) -> Self {
        let limit = |key: &str| property(agent, key).filter(|limit| *limit > 0);
        // JSON nests what CSV flattens.
        let axes = |key: &str| {
            ["x", "y", "z"].map(|axis| {
                let nested = agent.properties.get(key).and_then(|axes| axes.get(axis)?.as_u64());
                nested.filter(|limit| *limit > 0).or_else(|| limit(&format!("{key}_{axis}")))
            })
        };
        let banks = agent.properties.get("mem_banks").and_then(Value::as_array).into_iter();
        let memory = banks.flatten().filter_map(|bank| bank.get("size_in_bytes")?.as_u64());
        Self {
            kind: agent.kind,
            node_id: agent.node_id,
            logical_node_id: agent.logical_node_id,
            type_index: agent.type_index,
            name: agent.name.clone(),
            max_workgroup: limit("workgroup_max_size"),
            max_workgroup_axes: axes("workgroup_max_dim"),
            max_grid: limit("grid_max_size"),
            max_grid_axes: axes("grid_max_dim"),
            lds_bytes: limit("lds_size_in_kb").map(|kib| kib.saturating_mul(1024)),
            memory_bytes: memory.reduce(u64::saturating_add).filter(|bytes| *bytes > 0),
            clock_mhz: limit("max_engine_clk_fcompute"),
            chiplets: limit("num_xcc"),
            wave_size: limit("wave_front_size"),
            waves_per_simd: limit("max_waves_per_simd"),
            waves_per_cu: limit("max_waves_per_cu"),
        }
    }
}

/// What a record's label for an agent tells.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Resolved<'a> {
    Device(&'a Device),
    /// Only its type: the label states it, or fits two agents of it.
    Kind(AgentKind),
    /// The record says that it has no agent.
    Null,
    /// There is a table, and the label fits none of its agents.
    Unlisted,
    Unknown,
}

impl<'a> Resolved<'a> {
    pub(crate) fn device(self) -> Option<&'a Device> {
        if let Self::Device(device) = self { Some(device) } else { None }
    }

    /// Whether it is a CPU or a GPU, if that is known.
    pub(crate) fn kind(self) -> Option<AgentKind> {
        let kind = match self {
            Self::Device(device) => device.kind,
            Self::Kind(kind) => kind,
            _ => return None,
        };
        (kind != AgentKind::Other).then_some(kind)
    }
}

/// The GPUs that take stochastic PC samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Gfx9,
    Gfx12,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Agents {
    devices: Vec<Device>,
    /// The loosest limits of any GPU, for PC samples, which name no agent.
    pub(crate) any_gpu: Device,
    /// The family of all the GPUs, if they have one.
    pub(crate) family: Option<Family>,
}

impl Agents {
    pub(crate) fn new(agents: &[Agent]) -> Self {
        let devices: Vec<_> = agents.iter().map(Device::new).collect();
        let gpus = || devices.iter().filter(|device| device.kind == AgentKind::Gpu);
        let loosest = |limit: fn(&Device) -> Option<u64>| {
            gpus().map(limit).reduce(|a, b| a.zip(b).map(|(a, b)| a.max(b))).flatten()
        };
        let any_gpu = Device {
            chiplets: loosest(|gpu| gpu.chiplets),
            wave_size: loosest(|gpu| gpu.wave_size),
            waves_per_simd: loosest(|gpu| gpu.waves_per_simd),
            waves_per_cu: loosest(|gpu| gpu.waves_per_cu),
            ..Device::default()
        };
        let are_all = |name| gpus().count() > 0 && gpus().all(|gpu| gpu.name.starts_with(name));
        let families = [("gfx9", Family::Gfx9), ("gfx12", Family::Gfx12)];
        let family = families.into_iter().find(|it| are_all(it.0)).map(|it| it.1);
        Self { devices, any_gpu, family }
    }

    pub(crate) fn resolve(&self, label: Option<AgentRef>) -> Resolved<'_> {
        let find = |fits: &dyn Fn(&Device) -> bool| self.devices.iter().find(|device| fits(device));
        let by_node = |node| find(&|device| device.node_id == node);
        match label {
            Some(AgentRef::Null) => Resolved::Null,
            Some(AgentRef::Node(node)) => by_node(node).map_or(Resolved::Unknown, Resolved::Device),
            Some(AgentRef::Typed(kind, index)) => {
                find(&|device| (device.kind, device.type_index) == (kind, index))
                    .map_or(Resolved::Kind(kind), Resolved::Device)
            }
            // No file records whether such a number is a logical id or a node id.
            Some(AgentRef::Index(index) | AgentRef::Logical(index)) if !self.devices.is_empty() => {
                match (find(&|device| device.logical_node_id == index), by_node(index)) {
                    (Some(one), Some(other)) if one.kind != other.kind => Resolved::Unknown,
                    (Some(one), Some(other)) if one.name != other.name => Resolved::Kind(one.kind),
                    (one, other) => one.or(other).map_or(Resolved::Unlisted, Resolved::Device),
                }
            }
            _ => Resolved::Unknown,
        }
    }
}

/// A label as its file has it, for messages.
pub(crate) fn describe(label: Option<AgentRef>) -> String {
    match label {
        Some(AgentRef::Node(node)) => format!("node {node}"),
        Some(AgentRef::Index(index) | AgentRef::Logical(index)) => format!("Agent {index}"),
        Some(AgentRef::Typed(kind, index)) => format!("{kind:?} {index}").to_uppercase(),
        _ => "no agent".to_owned(),
    }
}

/// The number in a label. Within one format, different agents have different ones.
pub(crate) fn number(label: Option<AgentRef>) -> Option<u64> {
    match label? {
        AgentRef::Node(number)
        | AgentRef::Index(number)
        | AgentRef::Logical(number)
        | AgentRef::Typed(_, number) => Some(number),
        _ => None,
    }
}
