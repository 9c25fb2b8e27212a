//! The rules that tie records together. Each sorts the few fields that it needs, within the memory
//! budget, and goes through them once when all files have been read.

mod calls;
mod dispatch_entries;
mod dispatches;
mod graphs;
mod memory;

use std::sync::Arc;

use rocprof_oracle_formats::{Event, Format};
use rocprof_oracle_sort::Store;

use crate::processes::Processes;
use crate::records::CounterSet;
use crate::role::Role;
use crate::violations::Violations;

pub(crate) struct Joins {
    format: Format,
    is_converted: bool,
    calls: calls::Calls,
    dispatches: dispatch_entries::Entries,
    graphs: graphs::Graphs,
    memory: memory::Memory,
}

impl Joins {
    pub(crate) fn new(store: &Arc<Store>, format: Format, is_converted: bool) -> Self {
        Self {
            format,
            is_converted,
            calls: calls::Calls::new(store),
            dispatches: dispatch_entries::Entries::new(store),
            graphs: graphs::Graphs::new(store),
            memory: memory::Memory::new(store),
        }
    }

    pub(crate) fn add(&mut self, event: &Event, role: Role, process: u64, counters: CounterSet) {
        match role {
            Role::Kernel => {
                self.dispatches.add_kernel(event, process);
                self.graphs.add_kernel(event, process);
                if !event.counters.is_empty() {
                    self.dispatches.add_counters(event, process, counters);
                }
            }
            // CSV has a row for each counter of a dispatch.
            Role::Counters if !self.dispatches.add_counters(event, process, counters) => return,
            Role::Sample => self.dispatches.add_sample(event, process),
            Role::GraphLaunch => self.graphs.add_launch(event, process),
            Role::Allocation => self.memory.add_allocation(event, process),
            Role::Scratch => self.memory.add_scratch(event, process),
            _ => {}
        }
        self.calls.add(event, role, process);
    }

    pub(crate) fn finish(self, processes: &Processes, violations: &mut Violations) {
        self.calls.finish(processes, violations);
        let files = dispatches::Files {
            may_be_unrelated: self.format == Format::Csv && !self.is_converted,
            may_start_late: self.is_converted,
        };
        dispatches::check(&self.dispatches.finish(), files, processes, violations);
        self.graphs.finish(processes, violations);
        self.memory.finish(processes, violations);
    }
}
