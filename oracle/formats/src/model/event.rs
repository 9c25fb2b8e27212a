//! One record of a run.

use std::sync::Arc;

use super::{AgentKind, Category, KernelSymbol, Name, Position};

/// One record, as its file states it: `None` means that the file does not hold the field, and no
/// difference between formats has been undone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// What sort of record it is.
    pub category: Category,
    /// Where it is in its file.
    pub position: Position,
    /// What the file calls it: the function, marker text, kernel name or memory operation. In JSON
    /// and rocpd a kernel has its formatted name, and a marker with no text its operation.
    pub name: Option<Name>,
    /// The kind, such as `HIP_RUNTIME_API_EXT`.
    pub kind: Option<Name>,
    /// The kind's number, which only the run's JSON can name.
    pub kind_id: Option<u32>,
    /// The operation, where the file has it apart from the name: `hipMalloc`, `roctxMarkA`,
    /// `MEMORY_COPY_HOST_TO_DEVICE`.
    pub operation: Option<Name>,
    /// The operation's number within its kind.
    pub operation_id: Option<u32>,
    /// A marker's text, in the formats that keep it apart from the operation.
    pub text: Option<Name>,
    /// The name that `--kernel-rename` gives a kernel, in the formats that keep both.
    pub rename: Option<Name>,
    /// When it began, in nanoseconds. A PC sample's time is both its start and its end.
    pub start: Option<u64>,
    /// When it ended, in nanoseconds.
    pub end: Option<u64>,
    /// Whether it is stored as a point in time: a rocpd sample or a Perfetto instant.
    pub instant: bool,
    /// The process id.
    pub pid: Option<u64>,
    /// The process's id in rocpd, and in CSV converted from it.
    pub guid: Option<Name>,
    /// The host thread.
    pub thread: Option<u64>,
    /// The internal correlation id, which a call shares with the work that it launched.
    pub correlation: Option<u64>,
    /// The external correlation id.
    pub external_correlation: Option<u64>,
    /// The correlation id of the enclosing call.
    pub ancestor: Option<u64>,
    /// Where it ran or allocated; for a copy, the destination.
    pub agent: Option<AgentRef>,
    /// The source of a copy.
    pub source_agent: Option<AgentRef>,
    /// The queue, in the numbering of the file.
    pub queue: Option<u64>,
    /// The HIP stream.
    pub stream: Option<u64>,
    /// The dispatch id.
    pub dispatch_id: Option<u64>,
    /// The id of the kernel's symbol.
    pub kernel_id: Option<u64>,
    /// That symbol, in the formats with a symbol table.
    pub symbol: Option<Arc<KernelSymbol>>,
    /// The grid size.
    pub grid: Option<Extent>,
    /// The workgroup size.
    pub workgroup: Option<Extent>,
    /// The group segment size, in bytes.
    pub lds_size: Option<u64>,
    /// The private segment size, in bytes.
    pub scratch_size: Option<u64>,
    /// The kernel's architectural vector registers.
    pub vgpr_count: Option<u64>,
    /// The kernel's accumulation registers.
    pub accum_vgpr_count: Option<u64>,
    /// The kernel's scalar registers.
    pub sgpr_count: Option<u64>,
    /// The bytes copied or allocated.
    pub bytes: Option<u64>,
    /// The address allocated or freed; for a copy, the destination.
    pub address: Option<u64>,
    /// The address copied from.
    pub source_address: Option<u64>,
    /// The flags of a scratch allocation.
    pub flags: Option<u64>,
    /// The name of its Perfetto track or OTF2 location.
    pub track: Option<Name>,
    /// Counter values: one for each hardware instance in JSON and rocpd, the one sum of a CSV row,
    /// or the sums on a Perfetto kernel.
    pub counters: Vec<CounterValue>,
    /// The arguments of a call, if [`Sink::wants_arguments`](crate::Sink::wants_arguments).
    pub arguments: Vec<Argument>,
    /// What only a PC sample has.
    pub pc_sample: Option<Box<PcSample>>,
    /// The id of the Perfetto flow that joins it to other slices; the first, if it has several.
    pub flow: Option<u64>,
    /// Its further fields, such as `graph_exec_id`, whether or not this version knows them.
    pub details: Vec<Detail>,
}

impl Event {
    /// A record that holds no field.
    pub fn new(category: Category) -> Self {
        Self {
            category,
            position: Position::Whole,
            name: None,
            kind: None,
            kind_id: None,
            operation: None,
            operation_id: None,
            text: None,
            rename: None,
            start: None,
            end: None,
            instant: false,
            pid: None,
            guid: None,
            thread: None,
            correlation: None,
            external_correlation: None,
            ancestor: None,
            agent: None,
            source_agent: None,
            queue: None,
            stream: None,
            dispatch_id: None,
            kernel_id: None,
            symbol: None,
            grid: None,
            workgroup: None,
            lds_size: None,
            scratch_size: None,
            vgpr_count: None,
            accum_vgpr_count: None,
            sgpr_count: None,
            bytes: None,
            address: None,
            source_address: None,
            flags: None,
            track: None,
            counters: Vec::new(),
            arguments: Vec::new(),
            pc_sample: None,
            flow: None,
            details: Vec::new(),
        }
    }

    /// The number among its [`details`](Self::details) that has this name.
    pub fn number(&self, name: &str) -> Option<u64> {
        match self.details.iter().find(|detail| *detail.name == *name)?.value {
            DetailValue::Number(number) => Some(number),
            DetailValue::Text(_) => None,
        }
    }

    /// The numbers among its details that the table of categories lists for `category`.
    pub(crate) fn known_numbers(
        &self,
        category: &Category,
    ) -> impl Iterator<Item = (&'static str, u64)> {
        let fields = category.definition().map_or(&[][..], |row| row.fields);
        fields.iter().filter_map(|name| Some((*name, self.number(name)?)))
    }

    /// Adds one of its [`details`](Self::details), or gives it a new value.
    pub fn set_detail(&mut self, name: impl Into<Name>, value: DetailValue) {
        let name = name.into();
        match self.details.iter_mut().find(|detail| detail.name == name) {
            Some(detail) => detail.value = value,
            None => self.details.push(Detail { name, value }),
        }
    }

    /// Gives a dispatch its symbol, with the name and register counts that follow from it.
    pub(crate) fn set_symbol(&mut self, symbol: &Arc<KernelSymbol>) {
        self.name = Some(symbol.formatted.clone());
        self.vgpr_count = symbol.vgpr_count;
        self.accum_vgpr_count = symbol.accum_vgpr_count;
        self.sgpr_count = symbol.sgpr_count;
        self.symbol = Some(symbol.clone());
    }
}

/// How a record names an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum AgentRef {
    /// By `node_id`: JSON's handles and rocpd's keys, looked up in the file's own table.
    Node(u64),
    /// By `logical_node_id`: the bare numbers of ROCm 6.
    Logical(u64),
    /// `Agent 2`, which is the logical id, or the node id with `--agent-index absolute`.
    Index(u64),
    /// `GPU 0`: by its place among the agents of its kind.
    Typed(AgentKind, u64),
    /// The record says that it has no agent, as a free does.
    Null,
    /// A handle or key that the file's table lacks.
    Dangling(u64),
}

/// The size of a grid or workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Extent {
    /// Along x, y and z.
    Axes([u64; 3]),
    /// Only their product.
    Product(u64),
}

impl Extent {
    /// The number of work-items, modulo 2^64.
    pub fn product(self) -> u64 {
        match self {
            Self::Axes([x, y, z]) => x.wrapping_mul(y).wrapping_mul(z),
            Self::Product(product) => product,
        }
    }
}

/// One value of a counter.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CounterValue {
    /// The counter's name.
    pub name: Name,
    /// Its [`Counter::id`](super::Counter::id), in JSON and rocpd.
    pub id: Option<u64>,
    /// The value.
    pub value: f64,
    /// When a streamed value was read, in nanoseconds.
    pub time: Option<u64>,
}

/// A field that only some categories or releases have.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detail {
    /// Its name as JSON spells it: in lower case, with underscores.
    pub name: Name,
    /// Its value.
    pub value: DetailValue,
}

/// The value of a [`Detail`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DetailValue {
    /// A whole number, a flag or a handle. A negative number is kept by its bits.
    Number(u64),
    /// Text.
    Text(Name),
}

/// One argument of a call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// The parameter's name.
    pub name: Name,
    /// Its type: mangled in JSON, demangled in rocpd.
    pub type_name: Name,
    /// Its value, as text.
    pub value: Name,
}

/// The fields that only a PC sample has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PcSample {
    /// The lanes that were active.
    pub exec_mask: Option<u64>,
    /// The instruction's text.
    pub instruction: Option<Name>,
    /// Its source line, or why it has no text.
    pub comment: Option<Name>,
    /// The code object of the program counter.
    pub code_object_id: Option<u64>,
    /// The program counter's offset in it.
    pub code_object_offset: Option<u64>,
    /// Stochastic only: whether the wave issued the instruction.
    pub wave_issued: Option<bool>,
    /// Stochastic only: the instruction's class.
    pub instruction_type: Option<Name>,
    /// Stochastic only: why it was not issued.
    pub stall_reason: Option<Name>,
    /// Stochastic only: the waves active on the compute unit.
    pub wave_count: Option<u64>,
    /// Stochastic only, in JSON: what the arbiter was doing.
    pub arbiter: Option<Arbiter>,
    /// In JSON: the chiplet that the wave ran on.
    pub chiplet: Option<u64>,
    /// In JSON: its SIMD in the compute unit.
    pub simd: Option<u64>,
    /// In JSON: its slot in that SIMD.
    pub wave_slot: Option<u64>,
    /// In JSON: its workgroup's place in the grid.
    pub workgroup: Option<[u64; 3]>,
    /// In JSON: its place in that workgroup.
    pub wave_in_group: Option<u64>,
}

/// The state of the pipes at a stochastic sample, with one bit for each of [`PIPES`](Self::PIPES).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Arbiter {
    /// The pipes that an instruction was issued to.
    pub issued: u16,
    /// The pipes that did not take it.
    pub stalled: u16,
    /// Whether two vector instructions were issued.
    pub dual_issue: bool,
}

impl Arbiter {
    /// The pipes, from the lowest bit, as JSON names them.
    pub const PIPES: [&str; 10] = [
        "valu",
        "matrix",
        "lds",
        "lds_direct",
        "scalar",
        "vmem_tex",
        "flat",
        "exp",
        "misc",
        "brmsg",
    ];
}
