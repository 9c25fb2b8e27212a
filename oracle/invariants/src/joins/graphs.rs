//! The launches of each graph, against the kernels that name it.

use std::sync::Arc;

use rocprof_oracle_formats::Event;
use rocprof_oracle_sort::{Sorter, Store};

use crate::processes::Processes;
use crate::role::Role;
use crate::rules::GRAPH;
use crate::violations::{Defect, Excuse, Violations};

const LAUNCH: u64 = 0;
const KERNEL: u64 = 1;

/// Keys are the process, the graph, the sort of entry, and the kernels that it stands for.
pub(super) struct Graphs(Sorter<4>);

impl Graphs {
    pub(super) fn new(store: &Arc<Store>) -> Self {
        Self(Sorter::new(store))
    }

    pub(super) fn add_kernel(&mut self, event: &Event, process: u64) {
        if let Some(graph @ 1..) = event.number("graph_exec_id") {
            self.0.push([process, graph, KERNEL, 1]);
        }
    }

    pub(super) fn add_launch(&mut self, event: &Event, process: u64) {
        if let (Some(graph @ 1..), Some(kernels)) =
            (event.number("graph_exec_id"), event.number("kernel_dispatch_count"))
        {
            self.0.push([process, graph, LAUNCH, kernels]);
        }
    }

    pub(super) fn finish(self, processes: &Processes, violations: &mut Violations) {
        let sorted = self.0.finish();
        let mut cursor = sorted.cursor();
        while let Some(&[process, graph, ..]) = cursor.key() {
            let [counted, found] = [LAUNCH, KERNEL].map(|tag| {
                let entries = std::iter::from_fn(|| cursor.next_under(&[process, graph, tag]));
                entries.map(|key| key[3]).reduce(u64::saturating_add)
            });
            let found = found.unwrap_or(0);
            let defect = match counted {
                None => Defect::new(&GRAPH, "kernels have no launch").warning(),
                Some(counted) if found > counted => {
                    Defect::new(&GRAPH, "there are more kernels than the launches count")
                }
                Some(counted) if found < counted => {
                    Defect::new(&GRAPH, "there are fewer kernels than the launches count").warning()
                }
                Some(_) => continue,
            };
            let defect = defect.unless(Excuse::Filtered).lacking(Role::Kernel);
            violations.add(defect, Role::GraphLaunch, || {
                let counted = counted.unwrap_or(0);
                processes.label(process, format!("graph {graph} has {found} of {counted}"))
            });
        }
    }
}
