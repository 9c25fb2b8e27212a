//! rocprofv3's names for kinds and operations, for the sources that do not state them.

use crate::{AgentKind, Category, Event, Kind};

pub(super) const MARK: &str = "roctxMarkA";

/// The marker operations whose records are named by the user's text.
const TEXT_OPERATIONS: [&str; 5] =
    [MARK, "roctxThreadRangeA", "roctxProcessRangeA", "roctxRangePushA", "roctxRangeStartA"];

/// The first kinds in ROCm 7.0's order, so that scripts that know their numbers work. The operations
/// of these are the kind's name and one of the endings; those of APIs are numbered as they occur.
const KINDS: [(&str, &[&str]); 17] = [
    ("NONE", &[]),
    ("HSA_CORE_API", &[]),
    ("HSA_AMD_EXT_API", &[]),
    ("HSA_IMAGE_EXT_API", &[]),
    ("HSA_FINALIZE_EXT_API", &[]),
    ("HIP_RUNTIME_API", &[]),
    ("HIP_COMPILER_API", &[]),
    ("MARKER_CORE_API", &[]),
    ("MARKER_CONTROL_API", &[]),
    ("MARKER_NAME_API", &[]),
    (
        "MEMORY_COPY",
        &["NONE", "HOST_TO_HOST", "HOST_TO_DEVICE", "DEVICE_TO_HOST", "DEVICE_TO_DEVICE"],
    ),
    ("KERNEL_DISPATCH", &["NONE", "ENQUEUE", "COMPLETE"]),
    ("SCRATCH_MEMORY", &["NONE", "ALLOC", "FREE", "ASYNC_RECLAIM"]),
    ("CORRELATION_ID_RETIREMENT", &[]),
    ("RCCL_API", &[]),
    ("OMPT", &[]),
    ("MEMORY_ALLOCATION", &["NONE", "ALLOCATE", "VMEM_ALLOCATE", "FREE", "VMEM_FREE"]),
];

pub(super) fn standard_kinds() -> Vec<Kind> {
    let kind = |(name, endings): (&str, &[&str])| Kind {
        name: name.into(),
        operations: endings.iter().map(|ending| format!("{name}_{ending}").into()).collect(),
    };
    KINDS.map(kind).into()
}

/// The kind of the record of `category` that is called `name`.
pub(super) fn kind_of(category: &Category, name: &str) -> String {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match category {
        Category::HipApi if starts(&["__hip"]) => "HIP_COMPILER_API_EXT",
        Category::HipApi => "HIP_RUNTIME_API_EXT",
        Category::HsaApi if starts(&["hsa_amd_"]) => "HSA_AMD_EXT_API",
        Category::HsaApi if starts(&["hsa_ext_program"]) => "HSA_FINALIZE_EXT_API",
        Category::HsaApi if starts(&["hsa_ext_"]) => "HSA_IMAGE_EXT_API",
        Category::HsaApi => "HSA_CORE_API",
        Category::MarkerApi if starts(&["roctxProfiler"]) => "MARKER_CONTROL_API",
        Category::MarkerApi if starts(&["roctxName"]) => "MARKER_NAME_API",
        Category::MarkerApi => "MARKER_CORE_RANGE_API",
        Category::RocdecodeApi => "ROCDECODE_API_EXT",
        Category::CounterCollection | Category::SpmCounterCollection => "KERNEL_DISPATCH",
        _ => return category.as_str().to_uppercase(),
    }
    .to_owned()
}

pub(super) fn takes_text(operation: &str) -> bool {
    TEXT_OPERATIONS.contains(&operation)
}

/// Whether a marker record called `name` is a call of that name, not a range with that text.
pub(super) fn is_marker_call(name: &str) -> bool {
    ["roctxProfiler", "roctxName", "roctxGetThreadId"].iter().any(|call| name.starts_with(call))
}

pub(super) fn is_mark(event: &Event) -> bool {
    event.category == Category::MarkerApi && event.operation.as_deref() == Some(MARK)
}

/// Whether a memory operation takes memory instead of giving it back.
pub(super) fn allocates(operation: &str) -> bool {
    operation.ends_with("_ALLOCATE") || operation.ends_with("_ALLOC")
}

/// What the source and the destination of a record must be, going by the record alone.
pub(super) fn agent_kinds(event: &Event) -> (AgentKind, AgentKind) {
    let name = event.name.as_deref().unwrap_or_default();
    let side = |host: &str, device: &str| match (name.contains(host), name.contains(device)) {
        (true, _) => AgentKind::Cpu,
        (_, true) => AgentKind::Gpu,
        _ => AgentKind::Other,
    };
    match event.category {
        Category::MemoryCopy => (side("HOST_TO", "DEVICE_TO"), side("TO_HOST", "TO_DEVICE")),
        Category::MemoryAllocation | Category::Kfd => (AgentKind::Other, AgentKind::Other),
        _ => (AgentKind::Other, AgentKind::Gpu),
    }
}

pub(super) fn agent_type(kind: AgentKind) -> &'static str {
    match kind {
        AgentKind::Cpu => "CPU",
        AgentKind::Gpu => "GPU",
        AgentKind::Other => "UNK",
    }
}
