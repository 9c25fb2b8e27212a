//! Where a dispatch ran, and its sizes.

use rocprof_oracle_formats::{AgentKind, AgentRef, Extent, Format};
use rustc_hash::FxHashMap;

use super::Record;
use crate::agents::{Device, Resolved, describe};
use crate::role::Role;
use crate::rules::{KERNEL_LIMITS, LAUNCH_SIZE, UNLIKELY_AGENT, UNNAMED_KERNEL, WRONG_AGENT};
use crate::violations::{Defect, Excuse};

/// The largest workgroup of any GPU, for files that have no table of agents.
const MAX_WORKGROUP: u64 = 1024;
/// A dispatch packet has 32 bits for each axis of the grid.
const MAX_GRID_AXIS: u64 = u32::MAX as u64;
/// No GPU gives a wave more registers of one kind.
const MAX_REGISTERS: u64 = 1024;
/// Further queues are not followed.
const MAX_QUEUES: usize = 1 << 12;

/// The agent of each process's queues.
#[derive(Default)]
pub(super) struct Queues(FxHashMap<(usize, u64), AgentRef>);

pub(super) fn check(record: &mut Record, queues: &mut Queues) {
    let device = check_runs_on_gpu(record);
    check_workgroup(record, device);
    check_grid(record, device);
    check_resources(record, device);
    if record.tables.agents.resolve(record.event.agent).kind() != Some(AgentKind::Cpu) {
        check_code_object(record, device);
        queues.check(record);
    }
    // The converter's empty names are a known defect with a rule of its own.
    if record.event.name.as_deref() == Some("") && !record.is_converted {
        let id = record.event.kernel_id.unwrap_or(0);
        let defect = Defect::new(&UNNAMED_KERNEL, "the kernel's name is empty");
        record.add(defect, format_args!("has the kernel id {id}"));
    }
}

/// Returns the GPU, if the table of agents has it.
pub(super) fn check_runs_on_gpu<'a>(record: &mut Record<'a>) -> Option<&'a Device> {
    let label = record.event.agent;
    let agent = record.tables.agents.resolve(label);
    let defect = match (agent, agent.kind()) {
        (Resolved::Null, _) => {
            Defect::new(&WRONG_AGENT, "there is no agent").unless(Excuse::UnknownToConvert)
        }
        (Resolved::Unlisted, _) => Defect::new(&UNLIKELY_AGENT, "the agent is not in the table"),
        (_, Some(AgentKind::Cpu)) => Defect::new(&WRONG_AGENT, "the agent is a CPU"),
        _ => return agent.device(),
    };
    record.add(defect, format_args!("is on {}", describe(label)));
    None
}

fn show(extent: Extent) -> String {
    match extent {
        Extent::Axes([x, y, z]) => format!("{x} x {y} x {z}"),
        Extent::Product(product) => product.to_string(),
    }
}

fn items(extent: Extent) -> u64 {
    match extent {
        Extent::Axes(axes) => axes.into_iter().fold(1, u64::saturating_mul),
        Extent::Product(product) => product,
    }
}

fn exceeds(axes: [u64; 3], limits: [Option<u64>; 3]) -> bool {
    axes.into_iter().zip(limits).any(|(size, limit)| limit.is_some_and(|limit| size > limit))
}

fn check_workgroup(record: &mut Record, device: Option<&Device>) {
    let Some(workgroup) = record.event.workgroup else { return };
    let limit = device.and_then(|gpu| gpu.max_workgroup).unwrap_or(MAX_WORKGROUP);
    let is_too_long = matches!((workgroup, device), (Extent::Axes(axes), Some(gpu))
        if exceeds(axes, gpu.max_workgroup_axes));
    let defect = match items(workgroup) {
        0 => Defect::new(&LAUNCH_SIZE, "the workgroup is empty").unless(Excuse::UnknownToConvert),
        size if size > limit || is_too_long => {
            Defect::new(&LAUNCH_SIZE, "the workgroup is larger than the GPU allows")
        }
        _ => return,
    };
    record.add(defect, format_args!("has workgroups of {}", show(workgroup)));
}

fn check_grid(record: &mut Record, device: Option<&Device>) {
    let Some(grid) = record.event.grid else { return };
    let empty = Defect::new(&LAUNCH_SIZE, "the grid is empty").unless(Excuse::UnknownToConvert);
    // The listed maxima are HIP's, in workgroups, and the runtime does not enforce them all.
    let is_over_listed = |gpu: &Device| {
        let is_too_long = match (grid, record.event.workgroup) {
            (Extent::Axes(grid), Some(Extent::Axes(group))) => {
                exceeds([0, 1, 2].map(|i| grid[i].div_ceil(group[i].max(1))), gpu.max_grid_axes)
            }
            _ => false,
        };
        is_too_long || gpu.max_grid.is_some_and(|limit| items(grid) > limit)
    };
    let defect = match grid {
        // The writers multiply in 32 bits.
        Extent::Product(0) => empty.warning(),
        _ if items(grid) == 0 => empty,
        Extent::Axes(axes) if exceeds(axes, [Some(MAX_GRID_AXIS); 3]) => {
            Defect::new(&LAUNCH_SIZE, "the grid is larger than a dispatch can be")
        }
        _ if device.is_some_and(is_over_listed) => {
            Defect::new(&KERNEL_LIMITS, "the grid is larger than the GPU lists")
        }
        _ => return,
    };
    record.add(defect, format_args!("has a grid of {}", show(grid)));
}

fn check_resources(record: &mut Record, device: Option<&Device>) {
    let event = record.event;
    if let Some(lds) = event.lds_size {
        let declared = event.symbol.as_ref().map_or(0, |symbol| symbol.group_segment_size);
        if let Some(limit) = device.and_then(|gpu| gpu.lds_bytes).filter(|limit| lds > *limit) {
            let defect = Defect::new(&KERNEL_LIMITS, "the LDS is larger than the GPU's");
            record.add(defect, format_args!("has {lds} bytes of {limit}"));
        } else if lds < declared {
            let defect = Defect::new(&KERNEL_LIMITS, "the LDS is smaller than the symbol's");
            record.add(defect, format_args!("has {lds} bytes, and declares {declared}"));
        }
    }
    let registers = [event.vgpr_count, event.accum_vgpr_count, event.sgpr_count];
    if let Some(count) = registers.into_iter().flatten().find(|count| *count > MAX_REGISTERS) {
        let defect = Defect::new(&KERNEL_LIMITS, "a register count is beyond any GPU's");
        record.add(defect, format_args!("has {count} registers"));
    }
}

fn check_code_object(record: &mut Record, device: Option<&Device>) {
    let Some((symbol, gpu)) = record.event.symbol.as_ref().zip(device) else { return };
    let loaded_on = record.tables.code_object_nodes.get(&symbol.code_object_id);
    if let Some(node) = loaded_on.filter(|node| **node != gpu.node_id) {
        let defect = Defect::new(&UNLIKELY_AGENT, "the agent is not that of the code object");
        record.add(defect, format_args!("is on node {}, its code on node {node}", gpu.node_id));
    }
}

impl Queues {
    fn check(&mut self, record: &mut Record) {
        let (event, process) = (record.event, record.process);
        // OTF2 numbers the queues of each agent anew.
        let has_ids = record.format != Format::Otf2 && record.role == Role::Kernel;
        let (true, Some(process), Some(queue @ 1..), Some(agent)) =
            (has_ids, process, event.queue, event.agent)
        else {
            return;
        };
        match self.0.get(&(process, queue)) {
            Some(first) if *first != agent => {
                let defect = Defect::new(&UNLIKELY_AGENT, "the agent is not that of the queue");
                let [own, first] = [agent, *first].map(|label| describe(Some(label)));
                record.add(defect, format_args!("is on {own}; queue {queue} was on {first}"));
            }
            None if self.0.len() < MAX_QUEUES => _ = self.0.insert((process, queue), agent),
            _ => {}
        }
    }
}
