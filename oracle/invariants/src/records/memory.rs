//! Copies, allocations and scratch memory, one record at a time.

use rocprof_oracle_formats::AgentKind::{Cpu, Gpu};
use rocprof_oracle_formats::{AgentRef, Format};

use super::kernels::check_runs_on_gpu;
use super::{Record, is_free};
use crate::agents::{Resolved, describe};
use crate::rules::{COPY_DIRECTION, MEMORY_SIZE, UNLIKELY_AGENT, WRONG_AGENT};
use crate::violations::{Defect, Excuse};

/// The size of the address space.
const MAX_BYTES: u64 = 1 << 48;
/// The runtime gives a queue at most 4 GiB of scratch memory on each of 8 chiplets.
const USUAL_MAX_SCRATCH: u64 = 32 << 30;
/// More than the memory of any GPU.
const MAX_SCRATCH: u64 = 1 << 40;

const NO_BYTES: Defect =
    Defect::new(&MEMORY_SIZE, "the size is 0").unless(Excuse::UnknownToConvert);
const TOO_LARGE: Defect = Defect::new(&MEMORY_SIZE, "the size is more than there can be");

pub(super) fn check_copy(record: &mut Record) {
    let labels = [record.event.source_agent, record.event.agent];
    let agents = labels.map(|label| record.tables.agents.resolve(label));
    let direction = match record.operation().trim_start_matches("MEMORY_COPY_") {
        "HOST_TO_HOST" => Some([Cpu, Cpu]),
        "HOST_TO_DEVICE" => Some([Cpu, Gpu]),
        "DEVICE_TO_HOST" => Some([Gpu, Cpu]),
        "DEVICE_TO_DEVICE" => Some([Gpu, Gpu]),
        _ => None,
    };
    let fits = |side: usize| direction.zip(agents[side].kind()).is_none_or(|(d, it)| d[side] == it);
    let defect = agents.into_iter().find_map(missing_agent).or_else(|| {
        let defect = Defect::new(&COPY_DIRECTION, "the direction does not fit the agents");
        (!fits(0) || !fits(1)).then_some(defect)
    });
    if let Some(defect) = defect {
        let [from, to] = [0, 1].map(|side| match agents[side].kind() {
            Some(Cpu) => describe(labels[side]) + ", a CPU,",
            Some(_) => describe(labels[side]) + ", a GPU,",
            None => describe(labels[side]),
        });
        record.add(defect, format_args!("goes from {from} to {}", to.trim_end_matches(',')));
    }
    match record.event.bytes {
        Some(0) => record.add(NO_BYTES, "has 0 bytes"),
        Some(bytes @ MAX_BYTES..) => {
            record.add(TOO_LARGE.error(), format_args!("has {bytes} bytes"))
        }
        _ => {}
    }
}

fn missing_agent(agent: Resolved) -> Option<Defect> {
    match agent {
        Resolved::Null => {
            Some(Defect::new(&WRONG_AGENT, "there is no agent").unless(Excuse::UnknownToConvert))
        }
        Resolved::Unlisted => Some(Defect::new(&UNLIKELY_AGENT, "the agent is not in the table")),
        _ => None,
    }
}

/// All are warnings, since a call that fails is recorded too.
pub(super) fn check_allocation(record: &mut Record) {
    let event = record.event;
    // The converter shows scratch memory as allocations at address 0.
    if is_free(record.operation()) || (record.is_converted && event.address.unwrap_or(0) == 0) {
        return;
    }
    // In CSV, no agent is an empty cell.
    let label = event.agent.or((record.format == Format::Csv).then_some(AgentRef::Null));
    if let Some(defect) = missing_agent(record.tables.agents.resolve(label)) {
        record.add(defect.warning(), format_args!("is on {}", describe(event.agent)));
    }
    match (event.bytes, event.address) {
        (Some(0), _) => record.add(NO_BYTES, "has 0 bytes"),
        (Some(bytes @ MAX_BYTES..), _) => record.add(TOO_LARGE, format_args!("has {bytes} bytes")),
        (_, Some(0)) => {
            let defect = Defect::new(&MEMORY_SIZE, "the address is 0");
            record.add(defect.unless(Excuse::UnknownToConvert), "is at address 0");
        }
        _ => {}
    }
}

pub(super) fn check_scratch(record: &mut Record) {
    // rocpd has no agent for a free, and its converter prints the first.
    if is_free(record.operation()) {
        return;
    }
    let memory = check_runs_on_gpu(record).and_then(|gpu| gpu.memory_bytes);
    let Some(bytes) = record.event.bytes else { return };
    let defect = match bytes {
        0 => NO_BYTES,
        MAX_SCRATCH.. => TOO_LARGE.error(),
        _ if bytes > memory.unwrap_or(u64::MAX).min(USUAL_MAX_SCRATCH) => {
            Defect::new(&MEMORY_SIZE, "the size is more than the GPU gives a queue")
        }
        _ => return,
    };
    record.add(defect, format_args!("has {bytes} bytes"));
}
