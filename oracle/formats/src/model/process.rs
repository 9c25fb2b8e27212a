//! What a file says about the profiled process, apart from its records.

use std::sync::Arc;

use super::{Name, SymbolTable};
use crate::id_table::IdTable;

/// Further fields of an object, under their keys in rocprofv3's JSON.
pub type Properties = serde_json::Map<String, serde_json::Value>;

/// A profiled process. What the file does not hold is `None` or empty.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Process {
    /// The process id.
    pub pid: Option<u64>,
    /// Its parent's id.
    pub parent_pid: Option<u64>,
    /// Its id in rocpd.
    pub guid: Option<Name>,
    /// The command line; a format that holds it as one text gives one word.
    pub command: Vec<String>,
    /// The machine.
    pub node: Option<Node>,
    /// When profiling began, in nanoseconds.
    pub init_time: Option<u64>,
    /// When it ended, in nanoseconds.
    pub fini_time: Option<u64>,
    /// rocprofv3's settings, such as `kernel_rename` and `group_by_queue`.
    pub config: Properties,
    /// The `build_spec` of JSON, which names the release of rocprofv3 that wrote it.
    pub build_spec: Properties,
    /// The CPUs and GPUs.
    pub agents: Vec<Agent>,
    /// The loaded code objects.
    pub code_objects: Vec<CodeObject>,
    /// The kernel symbols. [`read_within`](crate::read_within) and [`peek`](crate::peek) give only
    /// those that fit in their memory.
    pub kernel_symbols: Vec<Arc<KernelSymbol>>,
    /// The symbols by id, if a reader listed them.
    pub(crate) symbol_table: Option<Arc<SymbolTable>>,
    /// The counter definitions.
    pub counters: Vec<Counter>,
    /// JSON's table of kinds, indexed by [`Event::kind_id`](super::Event::kind_id).
    pub kinds: Vec<Kind>,
    /// The thread-trace files that the run says it wrote.
    pub thread_trace_files: Vec<String>,
    /// The files that it says it saved its code objects in.
    pub code_object_files: Vec<String>,
    pub(crate) host_functions: Option<Arc<IdTable<HostFunction>>>,
}

impl Process {
    /// A yes-or-no setting of [`config`](Self::config).
    pub(crate) fn setting(&self, key: &str) -> Option<bool> {
        self.config.get(key)?.as_bool()
    }
}

/// A machine, as `uname` describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Node {
    /// The content of `/etc/machine-id`.
    pub machine_id: String,
    /// The operating system.
    pub system_name: String,
    /// The host name.
    pub hostname: String,
    /// The kernel's release.
    pub release: String,
    /// The kernel's build.
    pub version: String,
    /// The processor architecture.
    pub hardware_name: String,
    /// The NIS domain.
    pub domain_name: String,
}

/// What sort of device an agent is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum AgentKind {
    /// A CPU.
    Cpu,
    /// A GPU.
    Gpu,
    /// Anything else, such as a network card.
    #[default]
    Other,
}

/// A CPU or GPU, with all four of its numbers.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Agent {
    /// What sort of device it is.
    pub kind: AgentKind,
    /// The opaque handle, which differs between processes. CSV lacks it.
    pub handle: Option<u64>,
    /// The absolute index.
    pub node_id: u64,
    /// The relative index.
    pub logical_node_id: u64,
    /// Its place among the agents of its kind; counted, where the file does not state it.
    pub type_index: u64,
    /// The architecture of a GPU, such as `gfx950`, or the model of a CPU.
    pub name: String,
    /// What the file says of it. CSV's columns are here in lower case.
    pub properties: Properties,
}

/// A loaded code object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeObject {
    /// Its id within the process.
    pub id: u64,
    /// The `node_id` of the agent that it was loaded on.
    pub agent: Option<u64>,
    /// Where it was loaded from.
    pub uri: String,
    /// The address that it was loaded at.
    pub load_base: u64,
    /// Its size in memory.
    pub load_size: u64,
    /// Loaded addresses less ELF addresses.
    pub load_delta: i64,
}

/// A kernel, with every spelling of its name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelSymbol {
    /// Its id within the process.
    pub id: u64,
    /// The code object that holds it.
    pub code_object_id: u64,
    /// The symbol, which ends in `.kd`.
    pub mangled: Name,
    /// The name that the run's options chose, which most formats show.
    pub formatted: Name,
    /// The demangled symbol, which direct Perfetto shows.
    pub demangled: Option<Name>,
    /// The name without namespace, template arguments and parameters.
    pub truncated: Option<Name>,
    /// The address of its descriptor.
    pub kernel_object: u64,
    /// The bytes of its arguments.
    pub kernarg_segment_size: u64,
    /// Their alignment.
    pub kernarg_segment_alignment: u64,
    /// Its static LDS bytes.
    pub group_segment_size: u64,
    /// Its scratch bytes for each work-item.
    pub private_segment_size: u64,
    /// Architectural vector registers.
    pub vgpr_count: Option<u64>,
    /// Accumulation registers.
    pub accum_vgpr_count: Option<u64>,
    /// Scalar registers.
    pub sgpr_count: Option<u64>,
}

/// The function on the host that stands for a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HostFunction {
    /// Its id within the process.
    pub host_function_id: u64,
    /// The [`KernelSymbol::id`] of its kernel.
    pub kernel_id: u64,
    /// The code object of that kernel.
    pub code_object_id: u64,
    /// The kernel's mangled name, without `.kd`.
    pub device_function: String,
}

/// The definition of a counter on one agent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counter {
    /// Its id within the process.
    pub id: u64,
    /// The `node_id` of its agent.
    pub agent: Option<u64>,
    /// Its name.
    pub name: Name,
    /// What it counts.
    pub description: String,
    /// The hardware block of a basic counter; else empty.
    pub block: String,
    /// The formula of a derived counter; else empty.
    pub expression: String,
    /// Whether it is a property of the agent.
    pub is_constant: bool,
    /// Whether it is computed from others.
    pub is_derived: bool,
    /// The axes along which it has instances.
    pub dimensions: Vec<Dimension>,
}

/// One axis of a counter's instances.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dimension {
    /// Its id.
    pub id: u64,
    /// Its name, such as `DIMENSION_XCC`.
    pub name: String,
    /// The number of instances along it.
    pub size: u64,
}

/// A kind of record, with its operations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kind {
    /// Its name, such as `HSA_CORE_API`.
    pub name: Name,
    /// Indexed by [`Event::operation_id`](super::Event::operation_id).
    pub operations: Vec<Name>,
}
