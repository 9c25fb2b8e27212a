//! The columns of each CSV file, in the order of rocprofv3 7.0.

use serde_json::Value;

use super::Cell;
use crate::write::run::{Run, shown_name};
use crate::write::vocabulary;
use crate::{Agent, AgentRef, Category, Event, Extent, Name, PcSample};

/// LDS is allocated in blocks of this many bytes.
const LDS_BLOCK: u64 = 512;

pub(super) struct Row<'a> {
    pub(super) event: &'a Event,
    pub(super) run: &'a Run,
    pub(super) counter: Option<(&'a Name, f64)>,
    /// When a streamed counter was read.
    pub(super) time: Option<u64>,
}

type Getter = for<'a> fn(&Row<'a>) -> Cell<'a>;
pub(super) type Column = (&'static str, Getter);

const KIND: Getter = |row| row.event.kind.as_deref().into();
const NAME: Getter = |row| shown_name(row.event).into();
const AGENT: Getter = |row| row.label(row.event.agent);

const TIMES: &[Column] = &[
    ("Start_Timestamp", |row| row.event.start.into()),
    ("End_Timestamp", |row| row.event.end.into()),
];
const CORRELATION: Column = ("Correlation_Id", |row| row.event.correlation.into());
const PROCESS: Column = ("Process_Id", |row| row.run.process.pid.into());
const THREAD: Column = ("Thread_Id", |row| row.event.thread.into());
const QUEUE: Column = ("Queue_Id", |row| row.event.queue.into());
const STREAM: Column = ("Stream_Id", |row| row.event.stream.into());
const DISPATCH: Column = ("Dispatch_Id", |row| row.event.dispatch_id.into());
const SIZE: Column = ("Allocation_Size", |row| row.event.bytes.into());
const KERNEL: &[Column] = &[("Kernel_Id", |row| row.event.kernel_id.into()), ("Kernel_Name", NAME)];
const OPERATION: &[Column] = &[("Kind", KIND), ("Operation", NAME), ("Agent_Id", AGENT)];

const RESOURCES: &[Column] = &[
    ("LDS_Block_Size", |row| row.lds_block_size().into()),
    ("Scratch_Size", |row| row.event.scratch_size.into()),
    ("VGPR_Count", |row| row.event.vgpr_count.into()),
    ("Accum_VGPR_Count", |row| row.event.accum_vgpr_count.into()),
    ("SGPR_Count", |row| row.event.sgpr_count.into()),
];

const CALLS: &[&[Column]] =
    &[&[("Domain", KIND), ("Function", NAME), PROCESS, THREAD, CORRELATION], TIMES];

const KERNELS: &[&[Column]] = &[
    &[("Kind", KIND), ("Agent_Id", AGENT), QUEUE, STREAM, THREAD, DISPATCH],
    KERNEL,
    &[CORRELATION],
    TIMES,
    RESOURCES,
    &[
        ("Workgroup_Size_X", |row| axis(row.event.workgroup, 0)),
        ("Workgroup_Size_Y", |row| axis(row.event.workgroup, 1)),
        ("Workgroup_Size_Z", |row| axis(row.event.workgroup, 2)),
        ("Grid_Size_X", |row| axis(row.event.grid, 0)),
        ("Grid_Size_Y", |row| axis(row.event.grid, 1)),
        ("Grid_Size_Z", |row| axis(row.event.grid, 2)),
    ],
];

const COPIES: &[&[Column]] = &[
    &[("Kind", KIND), ("Direction", NAME), STREAM],
    &[("Source_Agent_Id", |row| row.label(row.event.source_agent))],
    &[("Destination_Agent_Id", AGENT), CORRELATION],
    TIMES,
];

const ALLOCATIONS: &[&[Column]] = &[
    OPERATION,
    &[SIZE, ("Address", |row| row.event.address.map(|it| format!("{it:#018x}")).into())],
    &[CORRELATION],
    TIMES,
];

const SCRATCH: &[&[Column]] =
    &[OPERATION, &[QUEUE, THREAD, ("Alloc_Flags", |row| row.event.flags.into())], TIMES, &[SIZE]];

const COUNTERS: &[&[Column]] = &[
    &[CORRELATION, DISPATCH, ("Agent_Id", AGENT), QUEUE, PROCESS, THREAD],
    &[("Grid_Size", |row| row.event.grid.map(Extent::product).into())],
    KERNEL,
    &[("Workgroup_Size", |row| row.event.workgroup.map(Extent::product).into())],
    RESOURCES,
    &[
        ("Counter_Name", |row| row.counter.map(|(name, _)| name.as_str()).into()),
        ("Counter_Value", |row| row.counter.map(|(_, sum)| Cell::Real(sum)).into()),
    ],
];
const STREAMED: &[Column] = &[("Timestamp", |row| row.time.into())];

const QUEUED: &[&[Column]] = &[OPERATION, &[QUEUE, STREAM, THREAD, CORRELATION], TIMES];

const PC_SAMPLES: &[Column] = &[
    ("Sample_Timestamp", |row| row.event.start.into()),
    ("Exec_Mask", |row| row.sampled(|sample| sample.exec_mask)),
    DISPATCH,
    ("Instruction", |row| row.sampled(|sample| sample.instruction.as_deref())),
    ("Instruction_Comment", |row| row.sampled(|sample| sample.comment.as_deref())),
    CORRELATION,
];

const STOCHASTIC: &[Column] = &[
    ("Wave_Issued_Instruction", |row| row.sampled(|sample| sample.wave_issued.map(u64::from))),
    ("Instruction_Type", |row| row.sampled(|sample| sample.instruction_type.as_deref())),
    ("Stall_Reason", |row| row.sampled(|sample| sample.stall_reason.as_deref())),
    ("Wave_Count", |row| row.sampled(|sample| sample.wave_count)),
];

pub(super) fn of(category: &Category) -> Vec<Column> {
    match category {
        Category::KernelDispatch => KERNELS,
        Category::MemoryCopy => COPIES,
        Category::MemoryAllocation => ALLOCATIONS,
        Category::ScratchMemory => SCRATCH,
        Category::CounterCollection => return [&COUNTERS.concat(), TIMES].concat(),
        Category::SpmCounterCollection => return [&COUNTERS.concat(), STREAMED].concat(),
        Category::HipGraph | Category::HipEvent => QUEUED,
        Category::PcSampleHostTrap => &[PC_SAMPLES],
        Category::PcSampleStochastic => &[PC_SAMPLES, STOCHASTIC],
        _ => CALLS,
    }
    .concat()
}

impl<'a> Row<'a> {
    fn label(&self, agent: Option<AgentRef>) -> Cell<'a> {
        match self.run.agents.label(agent) {
            Some(label) => format!("{} {}", label.word, label.number).into(),
            None => agent.map(|_| "").into(),
        }
    }

    fn lds_block_size(&self) -> Option<u64> {
        let bytes = self.event.symbol.as_ref()?.group_segment_size;
        // A source without kernel ids has no sizes either.
        self.event.kernel_id.and(bytes.checked_next_multiple_of(LDS_BLOCK))
    }

    fn sampled<T: Into<Cell<'a>>>(&self, field: fn(&'a PcSample) -> Option<T>) -> Cell<'a> {
        self.event.pc_sample.as_deref().and_then(field).into()
    }
}

fn axis<'a>(extent: Option<Extent>, index: usize) -> Cell<'a> {
    match extent {
        Some(Extent::Axes(axes)) => axes[index].into(),
        _ => Cell::Unknown,
    }
}

const AGENT_COLUMNS: &str = "Node_Id Logical_Node_Id Agent_Type Cpu_Cores_Count Simd_Count \
    Cpu_Core_Id_Base Simd_Id_Base Max_Waves_Per_Simd Lds_Size_In_Kb Gds_Size_In_Kb Num_Gws \
    Wave_Front_Size Num_Xcc Cu_Count Array_Count Num_Shader_Banks Simd_Arrays_Per_Engine \
    Cu_Per_Simd_Array Simd_Per_Cu Max_Slots_Scratch_Cu Gfx_Target_Version Vendor_Id Device_Id \
    Location_Id Domain Drm_Render_Minor Num_Sdma_Engines Num_Sdma_Xgmi_Engines \
    Num_Sdma_Queues_Per_Engine Num_Cp_Queues Max_Engine_Clk_Ccompute Max_Engine_Clk_Fcompute \
    Sdma_Fw_Version Fw_Version Capability Cu_Per_Engine Max_Waves_Per_Cu Family_Id \
    Workgroup_Max_Size Grid_Max_Size Local_Mem_Size Hive_Id Gpu_Id Workgroup_Max_Dim_X \
    Workgroup_Max_Dim_Y Workgroup_Max_Dim_Z Grid_Max_Dim_X Grid_Max_Dim_Y Grid_Max_Dim_Z Name \
    Vendor_Name Product_Name Model_Name";

pub(super) fn agent_header() -> impl Iterator<Item = &'static str> {
    AGENT_COLUMNS.split(' ')
}

pub(super) fn agent_row(agent: &Agent) -> impl Iterator<Item = Cell<'_>> {
    agent_header().map(|column| match column {
        "Node_Id" => agent.node_id.into(),
        "Logical_Node_Id" => agent.logical_node_id.into(),
        "Agent_Type" => vocabulary::agent_type(agent.kind).into(),
        "Name" => agent.name.as_str().into(),
        _ => match property(agent, &column.to_lowercase()) {
            Some(Value::String(text)) => text.as_str().into(),
            other => other.and_then(Value::as_u64).into(),
        },
    })
}

/// JSON keeps in objects what CSV has as `Grid_Max_Dim_X` and `Fw_Version`.
fn property<'a>(agent: &'a Agent, key: &str) -> Option<&'a Value> {
    match agent.properties.get(key) {
        Some(Value::Object(parts)) => parts.get("uCode").or_else(|| parts.get("uCodeSDMA")),
        Some(value) => Some(value),
        None => key.rsplit_once('_').and_then(|(key, axis)| agent.properties.get(key)?.get(axis)),
    }
}
