//! The counters of a run, against their definitions.

mod defined;
mod dispatch;
mod gpu;
mod waves;

use std::collections::BTreeMap;
use std::path::Path;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::{self as formats, AgentRef, Category, Event, Name, Process, Sink};

use crate::check::Faults;
use crate::{Catalog, rules};
pub(crate) use defined::catalog_of;
use dispatch::Dispatch;
use gpu::Gpu;

/// Checks a run's counter values as they are read, in memory that does not grow with them.
///
/// Give it the events of one format: JSON if there is one, else rocpd, else CSV after the
/// [`process`](Sink::process) of its `agent_info` file.
#[derive(Debug, Default)]
pub struct CounterCheck<'a> {
    listing: Option<&'a Catalog>,
    processes: Vec<Process>,
    /// By the index of the process, and by the agent label in events.
    gpus: BTreeMap<(Option<usize>, Option<AgentRef>), Gpu>,
    /// CSV has a row for each counter, so a dispatch is complete only when the next begins.
    open: Option<Dispatch>,
    /// For each counter, the number of dispatches in which it was 0; `None` once it was not.
    zeros: BTreeMap<Name, Option<u64>>,
    faults: Faults,
}

impl<'a> CounterCheck<'a> {
    /// Checks against the definitions in the run's own files, and against `listing`.
    pub fn new(listing: Option<&'a Catalog>) -> Self {
        Self { listing, ..Self::default() }
    }

    /// The findings about the run at `path`.
    pub fn finish(mut self, path: &Path) -> Vec<Finding> {
        self.close_dispatch();
        let mut findings = self.faults.into_findings();
        for (name, count) in self.zeros.into_iter().filter_map(|(name, n)| Some((name, n?))) {
            let message = format!("{name} is 0 in every dispatch");
            findings.push(rules::ALWAYS_ZERO.finding(message).with_count(count));
        }
        findings.into_iter().map(|finding| finding.in_file(path)).collect()
    }

    fn process_of(&self, event: &Event) -> Option<usize> {
        let is_owner = |process: &Process| match (&process.guid, &event.guid) {
            (Some(guid), Some(wanted)) => guid == wanted,
            _ => process.pid.is_none() || process.pid == event.pid,
        };
        self.processes.iter().position(is_owner).or(self.processes.len().checked_sub(1))
    }

    fn close_dispatch(&mut self) {
        let Some(dispatch) = self.open.take() else { return };
        let gpu = self.gpus.entry((dispatch.process, dispatch.agent)).or_insert_with(|| {
            let process = dispatch.process.map(|index| &self.processes[index]);
            Gpu::new(process, dispatch.agent, self.listing, &mut self.faults)
        });
        dispatch.check(gpu, &mut self.faults);
        for (name, values) in dispatch.counters {
            let is_constant = gpu.is_constant(&name);
            let zeros = self.zeros.entry(name).or_insert(Some(0));
            *zeros = zeros.filter(|_| values.sum() == 0.0 && !is_constant).map(|count| count + 1);
        }
    }
}

impl Sink for CounterCheck<'_> {
    fn process(&mut self, process: &Process) {
        // The rest, such as a table of 100,000 kernels, is not worth copying.
        let mut kept = formats::Process::default();
        kept.pid = process.pid;
        kept.guid.clone_from(&process.guid);
        kept.agents.clone_from(&process.agents);
        kept.counters.clone_from(&process.counters);
        self.processes.push(kept);
    }

    fn event(&mut self, event: &Event) {
        if event.category != Category::CounterCollection {
            return;
        }
        if !self.open.as_ref().is_some_and(|dispatch| dispatch.continues_with(event)) {
            self.close_dispatch();
            self.open = Some(Dispatch::new(event, self.process_of(event)));
        }
        self.open.iter_mut().for_each(|dispatch| dispatch.add(&event.counters));
    }
}
