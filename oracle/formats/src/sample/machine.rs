//! The made-up process: its machine, kernels and counters.

use std::sync::Arc;

use serde_json::json;

use super::Sample;
use crate::{Agent, AgentKind, CodeObject, Counter, Dimension, KernelSymbol, Node, Process};

pub(super) const INIT_TIME: u64 = 500_000_000_000_000;
/// No step takes longer, in nanoseconds.
pub(super) const STEP_TIME: u64 = 1_000_000;
pub(super) const SHADER_ENGINES: u64 = 4;
pub(super) const CPU: u64 = 0;

/// Symbols, and their demangled names.
const KERNELS: [(&str, Option<&str>); 3] = [
    ("_Z5saxpyfPKfPfi", Some("saxpy(float, float const*, float*, int)")),
    ("_Z4gemmIdLi16EEvPT_", Some("void gemm<double, 16>(double*)")),
    ("softmax_rows", None),
];
const AWKWARD_KERNELS: [(&str, Option<&str>); 2] =
    [("<img src=x onerror=alert(1)>", None), ("=SUM(A1), \"größe\"", None)];

pub(super) fn pid(sample: &Sample) -> u64 {
    70_000 + 300 * u64::from(sample.rank)
}

/// The node id of a GPU. As under a cgroup, it is not the GPU's logical id.
pub(super) fn gpu_node(gpu: u64) -> u64 {
    2 * gpu + 2
}

pub(super) fn process(sample: &Sample) -> Process {
    let gpus = || 0..u64::from(sample.gpus.max(1));
    let node = Node {
        system_name: "Linux".into(),
        hostname: format!("node{}", sample.rank / 8),
        hardware_name: "x86_64".into(),
        ..Node::default()
    };
    let counted = gpus().filter(|_| sample.counters);
    Process {
        pid: Some(pid(sample)),
        parent_pid: Some(69_999),
        command: vec!["./sample".into(), format!("--seed={}", sample.seed)],
        node: Some(node),
        init_time: Some(INIT_TIME),
        fini_time: Some(
            INIT_TIME.saturating_add(sample.steps.saturating_add(1).saturating_mul(STEP_TIME)),
        ),
        agents: [cpu()].into_iter().chain(gpus().map(gpu)).collect(),
        code_objects: gpus().map(code_object).collect(),
        kernel_symbols: gpus().flat_map(|gpu| symbols(sample, gpu)).collect(),
        counters: counted.flat_map(counters).collect(),
        ..Process::default()
    }
}

fn cpu() -> Agent {
    Agent { kind: AgentKind::Cpu, node_id: CPU, name: "Made-up CPU".into(), ..Agent::default() }
}

fn gpu(gpu: u64) -> Agent {
    let properties = [
        ("vendor_name", json!("AMD")),
        ("product_name", json!("Made-up GPU")),
        ("gfx_target_version", json!(90402)),
        ("cu_count", json!(304)),
        ("simd_count", json!(1216)),
        ("wave_front_size", json!(64)),
    ];
    Agent {
        kind: AgentKind::Gpu,
        handle: None,
        node_id: gpu_node(gpu),
        logical_node_id: gpu + 1,
        type_index: gpu,
        name: "gfx942".into(),
        properties: properties.into_iter().map(|(key, value)| (key.into(), value)).collect(),
    }
}

fn code_object(gpu: u64) -> CodeObject {
    let load_base = 0x7f00_0000_0000 + (gpu << 20);
    CodeObject {
        id: gpu + 1,
        agent: Some(gpu_node(gpu)),
        uri: "file:///opt/sample/bin/sample#offset=8192&size=32768".into(),
        load_base,
        load_size: 32768,
        load_delta: load_base.cast_signed(),
    }
}

pub(super) fn symbols(sample: &Sample, gpu: u64) -> Vec<Arc<KernelSymbol>> {
    let awkward = AWKWARD_KERNELS.into_iter().filter(|_| sample.awkward);
    let kernels: Vec<_> = KERNELS.into_iter().chain(awkward).collect();
    let first_id = 1 + gpu * kernels.len() as u64;
    let symbol = |((mangled, demangled), index): ((&str, Option<&str>), u64)| KernelSymbol {
        id: first_id + index,
        code_object_id: gpu + 1,
        mangled: format!("{mangled}.kd").into(),
        formatted: demangled.unwrap_or(mangled).into(),
        demangled: Some(
            demangled.map_or(format!("{mangled}.kd"), |name| format!("{name} [clone .kd]")).into(),
        ),
        truncated: None,
        kernel_object: code_object(gpu).load_base + 64 * index,
        kernarg_segment_size: 32,
        kernarg_segment_alignment: 8,
        group_segment_size: 1000 * index,
        private_segment_size: 16 * (index % 2),
        vgpr_count: Some(8 + 12 * index),
        accum_vgpr_count: Some(4 * (index % 2)),
        sgpr_count: Some(32 + 16 * (index % 3)),
    };
    kernels.into_iter().zip(0..).map(symbol).map(Arc::new).collect()
}

/// `SQ_WAVES` for each shader engine, `GRBM_COUNT`, and `WAVES_PER_CYCLE`, derived from both.
pub(super) fn counters(gpu: u64) -> [Counter; 3] {
    let counter = |index, name: &str, block: &str, (axis, size): (&str, u64)| Counter {
        id: 10 * gpu + index,
        agent: Some(gpu_node(gpu)),
        name: name.into(),
        description: format!("A made-up {name}"),
        block: block.into(),
        dimensions: vec![Dimension { id: size, name: axis.into(), size }],
        ..Counter::default()
    };
    let single = ("DIMENSION_INSTANCE", 1);
    [
        counter(1, "SQ_WAVES", "SQ", ("DIMENSION_SHADER_ENGINE", SHADER_ENGINES)),
        counter(2, "GRBM_COUNT", "GRBM", single),
        Counter {
            expression: "reduce(SQ_WAVES,sum)/GRBM_COUNT".into(),
            is_derived: true,
            ..counter(3, "WAVES_PER_CYCLE", "", single)
        },
    ]
}
