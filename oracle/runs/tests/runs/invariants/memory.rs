//! Copies, allocations and scratch memory.

use rocprof_oracle_findings::Severity::{Error, Warning};
use rocprof_oracle_formats::AgentRef::{Node, Null};
use rocprof_oracle_formats::Category::{MemoryAllocation, MemoryCopy, ScratchMemory};
use rocprof_oracle_formats::Format::{Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_invariants::rules::*;

use super::{TABULAR, trips};
use crate::lab::remove;

#[test]
fn a_copy_against_its_agents() {
    trips((COPY_DIRECTION, Error, "1 copy record"), TABULAR, |run| {
        let copy = run.first(MemoryCopy);
        std::mem::swap(&mut copy.agent, &mut copy.source_agent);
    });
    trips((COPY_DIRECTION, Error, "1 copy record"), TABULAR, |run| {
        run.first(MemoryCopy).name = Some("MEMORY_COPY_DEVICE_TO_DEVICE".into());
    });
    trips((WRONG_AGENT, Error, "no agent"), &[Json], |run| {
        run.first(MemoryCopy).source_agent = Some(Null);
    });
}

#[test]
fn sizes_and_addresses() {
    // CSV has no size for a copy.
    let with_sizes = &[Json, Rocpd, Perfetto];
    let (empty, huge) = ((MEMORY_SIZE, Warning, "size is 0"), (MEMORY_SIZE, Error, "can be"));
    trips(empty, with_sizes, |run| run.first(MemoryCopy).bytes = Some(0));
    trips(huge, with_sizes, |run| run.first(MemoryCopy).bytes = Some(1 << 50));
    trips(empty, TABULAR, |run| run.first(MemoryAllocation).bytes = Some(0));
    trips(empty, TABULAR, |run| run.first(ScratchMemory).bytes = Some(0));
    trips(huge, TABULAR, |run| run.first(ScratchMemory).bytes = Some(1 << 41));
    trips((MEMORY_SIZE, Warning, "gives a queue"), TABULAR, |run| {
        run.first(ScratchMemory).bytes = Some(33 << 30);
    });
    trips((MEMORY_SIZE, Warning, "address is 0"), TABULAR, |run| {
        run.first(MemoryAllocation).address = Some(0);
    });
}

#[test]
fn memory_on_the_wrong_agent() {
    trips((WRONG_AGENT, Warning, "memory record"), &[Json, Rocpd, Csv, Otf2], |run| {
        run.first(MemoryAllocation).agent = Some(Null);
    });
    trips((WRONG_AGENT, Error, "scratch record"), TABULAR, |run| {
        run.first(ScratchMemory).agent = Some(Node(0));
    });
    trips((ZERO_ID, Error, "queue id"), TABULAR, |run| run.first(ScratchMemory).queue = Some(0));
}

#[test]
fn allocations_and_frees_that_do_not_pair() {
    trips((UNPAIRED_MEMORY, Warning, "a free has no allocation"), TABULAR, |run| {
        run.named("MEMORY_ALLOCATION_FREE").address = Some(4096);
    });
    trips((UNPAIRED_MEMORY, Warning, "follows another"), TABULAR, |run| {
        run.each(MemoryAllocation, |event| event.address = Some(4096));
        remove(&mut run.events, "MEMORY_ALLOCATION_FREE");
    });
    trips((UNPAIRED_SCRATCH, Warning, "a free has no allocation"), TABULAR, |run| {
        remove(&mut run.events, "SCRATCH_MEMORY_ALLOC");
    });
    trips((UNPAIRED_SCRATCH, Warning, "follows another"), TABULAR, |run| {
        let free = run.named("SCRATCH_MEMORY_FREE");
        (free.name, free.bytes) = (Some("SCRATCH_MEMORY_ALLOC".into()), Some(4096));
    });
}
