//! A record's ids and kind.

use rocprof_oracle_formats::Format;

use super::Record;
use crate::role::Role;
use crate::rules::{ANCESTOR, GRAPH, WRONG_KIND, ZERO_ID};
use crate::violations::{Defect, Excuse};

/// How the kinds of each category begin.
const KINDS: [(&str, &str); 10] = [
    ("hip_api", "HIP_"),
    ("hsa_api", "HSA_"),
    ("marker_api", "MARKER_"),
    ("kernel_dispatch", "KERNEL_DISPATCH"),
    ("memory_copy", "MEMORY_COPY"),
    ("memory_allocation", "MEMORY_ALLOCATION"),
    ("scratch_memory", "SCRATCH_MEMORY"),
    ("rccl_api", "RCCL_"),
    ("rocdecode_api", "ROCDECODE_"),
    ("rocjpeg_api", "ROCJPEG_"),
];

pub(super) fn check(record: &mut Record) {
    check_zeros(record);
    check_kind(record);
    let event = record.event;
    // Ids are handed out in order, so the enclosing call has a lower one.
    if let (Role::Call, Some(id @ 1..), Some(ancestor)) =
        (record.role, event.correlation, event.ancestor)
        && ancestor >= id
    {
        let defect = Defect::new(&ANCESTOR, "the ancestor is not an earlier call");
        record.add(defect, format_args!("has the id {id} and the ancestor {ancestor}"));
    }
    if event.number("graph_exec_id") == Some(0) {
        let defect = Defect::new(&GRAPH, "the graph id is 0");
        if record.role == Role::GraphLaunch {
            record.add(defect, "launches graph 0");
        } else if let Some(node @ 1..) = event.number("graph_node_id") {
            record.add(defect.warning(), format_args!("is node {node} of graph 0"));
        }
    }
}

fn check_zeros(record: &mut Record) {
    let (event, role) = (record.event, record.role);
    let is_dispatch = matches!(role, Role::Kernel | Role::Counters);
    // The timelines number their queues from 0.
    let has_handles = !matches!(record.format, Format::Perfetto | Format::Otf2);
    // The runtime takes scratch memory outside any call, and `rocpd convert` shows that among the
    // allocations. A range of the whole process has no thread.
    let has_call = match role {
        Role::Scratch | Role::Sample => false,
        Role::Allocation => !record.is_converted,
        _ => true,
    };
    let ids = [
        (event.correlation, has_call, "the correlation id is 0"),
        (event.thread, !matches!(role, Role::Marker | Role::Sample), "the thread id is 0"),
        (event.queue, has_handles && (is_dispatch || role == Role::Scratch), "the queue id is 0"),
        (event.dispatch_id, is_dispatch, "the dispatch id is 0"),
        (event.kernel_id, is_dispatch, "the kernel id is 0"),
        (event.pid, record.format == Format::Csv, "the process id is 0"),
    ];
    for (id, is_needed, what) in ids {
        if id == Some(0) && is_needed {
            let defect = Defect::new(&ZERO_ID, what).unless(Excuse::UnknownToConvert);
            record.add(defect, format_args!("at {}", event.start.unwrap_or(0)));
        }
    }
}

fn check_kind(record: &mut Record) {
    let event = record.event;
    if matches!(record.role, Role::Copy | Role::Allocation | Role::Scratch)
        && record.operation().ends_with("_NONE")
    {
        record.add(Defect::new(&WRONG_KIND, "the operation is NONE"), "does nothing");
    }
    // The converter's allocations include scratch memory.
    let Some(kind) = event.kind.as_deref().filter(|_| !record.is_converted) else { return };
    let category = event.category.as_str();
    let Some((_, own)) = KINDS.iter().find(|(name, _)| *name == category) else { return };
    // A kind that is not known may be a newer name for the category's own.
    let is_foreign = || kind == "NONE" || KINDS.iter().any(|(_, other)| kind.starts_with(other));
    if !kind.starts_with(own) && is_foreign() {
        let defect = Defect::new(&WRONG_KIND, "the kind is another category's");
        record.add(defect, format_args!("is in {category}, and has the kind {kind:?}"));
    }
}
