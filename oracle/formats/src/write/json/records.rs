//! The records of a JSON file.

use super::object::Object;
use crate::write::run::{Run, node_id};
use crate::{AgentRef, Arbiter, Category, Event, Extent};

/// An event, with the numbers that the file's tables of strings gave it.
pub(super) struct Record<'a> {
    pub(super) event: &'a Event,
    pub(super) run: &'a Run,
    pub(super) kind: Option<usize>,
    pub(super) operation: Option<usize>,
    pub(super) external_correlation: Option<u64>,
    pub(super) instruction: Option<u64>,
}

impl Record<'_> {
    pub(super) fn write(&self, record: &mut Object) {
        match self.event.category {
            Category::CounterCollection | Category::SpmCounterCollection => self.counters(record),
            Category::PcSampleHostTrap | Category::PcSampleStochastic => {
                record.object("record", |sample| self.pc_sample(sample));
                record.field("inst_index", Some(self.instruction.map_or(-1, u64::cast_signed)));
            }
            _ => self.traced(record),
        }
        record.handle("stream_id", self.event.stream);
        for (name, number) in self.event.known_numbers(&self.event.category) {
            record.field(name, Some(number));
        }
    }

    fn traced(&self, record: &mut Object) {
        let event = self.event;
        record.field("kind", self.kind);
        record.field("operation", self.operation);
        record.field("thread_id", event.thread);
        self.correlation(record, "correlation_id");
        self.times(record);
        match event.category {
            Category::KernelDispatch => record.object("dispatch_info", |info| self.dispatch(info)),
            Category::MemoryCopy => {
                record.handle("dst_agent_id", self.handle(event.agent));
                record.handle("src_agent_id", self.handle(event.source_agent));
                record.field("bytes", event.bytes);
            }
            Category::MemoryAllocation => {
                record.handle("agent_id", self.handle(event.agent));
                record.field("address", event.address.map(|address| format!("{address:#018x}")));
                record.field("allocation_size", event.bytes);
            }
            Category::ScratchMemory => {
                record.handle("agent_id", self.handle(event.agent));
                record.handle("queue_id", event.queue);
                record.field("flags", event.flags);
                record.field("allocation_size", event.bytes);
            }
            _ if event.agent.is_some() || event.queue.is_some() => {
                record.handle("agent_id", self.handle(event.agent));
                record.handle("queue_id", event.queue);
                record.field("address", event.address);
            }
            _ if event.arguments.is_empty() => {}
            _ => record.array("args", &event.arguments, |object, argument| {
                object.field("type", Some(&*argument.type_name));
                object.field("name", Some(&*argument.name));
                object.field("value", Some(&*argument.value));
            }),
        }
    }

    fn counters(&self, record: &mut Object) {
        record.field("thread_id", self.event.thread);
        record.object("dispatch_data", |data| {
            self.correlation(data, "correlation_id");
            self.times(data);
            data.object("dispatch_info", |info| self.dispatch(info));
        });
        record.array("records", &self.event.counters, |object, counter| {
            object.handle("counter_id", counter.id);
            object.field("value", Some(counter.value));
            object.field("timestamp", counter.time);
        });
    }

    fn pc_sample(&self, record: &mut Object) {
        record.field("timestamp", self.event.start);
        record.field("dispatch_id", self.event.dispatch_id);
        self.correlation(record, "corr_id");
        let Some(sample) = &self.event.pc_sample else { return };
        if sample.code_object_id.is_some() {
            record.object("pc", |pc| {
                pc.field("code_object_id", sample.code_object_id);
                pc.field("code_object_offset", sample.code_object_offset);
            });
        }
        record.field("exec_mask", sample.exec_mask);
        record.field("wave_issued", sample.wave_issued.map(u8::from));
        record.field("inst_type", sample.instruction_type.as_deref());
        record.field("wave_cnt", sample.wave_count);
        record.field("wave_in_grp", sample.wave_in_group);
        if let Some(place) = sample.workgroup {
            record.object("wrkgrp_id", |id| {
                ["x", "y", "z"].iter().zip(place).for_each(|(key, n)| id.field(key, Some(n)));
            });
        }
        if sample.chiplet.or(sample.simd).or(sample.wave_slot).is_some() {
            record.object("hw_id", |id| {
                id.field("chiplet", sample.chiplet);
                id.field("wave_id", sample.wave_slot);
                id.field("simd_id", sample.simd);
            });
        }
        if sample.stall_reason.is_some() || sample.arbiter.is_some() {
            record.object("snapshot", |snapshot| {
                snapshot.field("stall_reason", sample.stall_reason.as_deref());
                sample.arbiter.into_iter().for_each(|arbiter| arbiter_state(arbiter, snapshot));
            });
        }
    }

    fn dispatch(&self, info: &mut Object) {
        let event = self.event;
        info.handle("agent_id", self.handle(event.agent));
        info.handle("queue_id", event.queue);
        info.field("kernel_id", event.symbol.as_ref().map(|symbol| symbol.id));
        info.field("dispatch_id", event.dispatch_id);
        info.field("private_segment_size", event.scratch_size);
        info.field("group_segment_size", event.lds_size);
        for (key, extent) in [("workgroup_size", event.workgroup), ("grid_size", event.grid)] {
            if let Some(Extent::Axes(axes)) = extent {
                info.object(key, |size| {
                    ["x", "y", "z"].iter().zip(axes).for_each(|(key, n)| size.field(key, Some(n)));
                });
            }
        }
    }

    fn correlation(&self, record: &mut Object, key: &str) {
        if self.event.correlation.or(self.external_correlation).is_some() {
            record.object(key, |ids| {
                ids.field("internal", self.event.correlation);
                ids.field("external", self.external_correlation);
                ids.field("ancestor", self.event.ancestor);
            });
        }
    }

    fn times(&self, record: &mut Object) {
        record.field("start_timestamp", self.event.start);
        record.field("end_timestamp", self.event.end);
    }

    fn handle(&self, agent: Option<AgentRef>) -> Option<u64> {
        match agent? {
            AgentRef::Null => Some(0),
            AgentRef::Dangling(handle) => Some(handle),
            _ => self.run.agents.get(node_id(agent))?.handle,
        }
    }
}

fn arbiter_state(arbiter: Arbiter, snapshot: &mut Object) {
    snapshot.field("dual_issue_valu", Some(u8::from(arbiter.dual_issue)));
    for (state, bits) in [("issue", arbiter.issued), ("stall", arbiter.stalled)] {
        for (bit, pipe) in Arbiter::PIPES.iter().enumerate() {
            snapshot.field(&format!("arb_state_{state}_{pipe}"), Some(bits >> bit & 1));
        }
    }
}
