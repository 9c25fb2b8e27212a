//! The process that is being written, with tables that grow to cover what its events refer to.

mod agents;
mod symbols;

use std::io;

use rustc_hash::FxHashMap;

pub(super) use agents::Agents;
use symbols::Symbols;

use super::statistics::{Statistics, Summary};
use super::{FileSet, Options, vocabulary};
use crate::{AgentRef, Category, Counter, Event, KernelSymbol, Name, Process, Properties};

pub(super) struct Run {
    /// Its agents and symbols have moved to the fields below.
    pub(super) process: Process,
    pub(super) agents: Agents,
    pub(super) symbols: Symbols,
    pub(super) group_by_queue: bool,
    statistics: Option<Statistics>,
    /// The statistics, once all records are in.
    pub(super) summary: Option<Summary>,
    /// The earliest and the latest time of any record.
    pub(super) span: Option<(u64, u64)>,
    prefix: String,
    renames_kernels: bool,
    queue_agents: FxHashMap<u64, u64>,
    counter_ids: FxHashMap<(Option<u64>, Name), u64>,
}

impl Run {
    pub(super) fn new(process: &Process, files: &FileSet, options: &Options) -> Self {
        let symbols = Symbols::new(process, files);
        let mut process = process.clone();
        process.drop_symbols();
        let counters = process.counters.iter();
        Self {
            counter_ids: counters.map(|it| ((it.agent, it.name.clone()), it.id)).collect(),
            agents: Agents::new(std::mem::take(&mut process.agents), options.agent_index),
            symbols,
            group_by_queue: options.group_by_queue
                || process.setting("group_by_queue") == Some(true),
            statistics: options.statistics.then(|| Statistics::new(files)),
            summary: None,
            span: None,
            prefix: files.prefix.clone(),
            renames_kernels: process.setting("kernel_rename") == Some(true),
            queue_agents: FxHashMap::default(),
            process,
        }
    }

    pub(super) fn rank_statistics(&mut self) {
        self.summary = self.statistics.take().map(Statistics::rank);
    }

    /// Fails if symbols or statistics were lost.
    pub(super) fn check_scratch_files(&self) -> io::Result<()> {
        self.symbols.check().and(self.summary.as_ref().map_or(Ok(()), Summary::check))
    }

    /// A number that tells this process from others, and is the same whenever it is written.
    pub(super) fn digest(&self) -> u64 {
        let Process { pid, guid, node, init_time, .. } = &self.process;
        let host = node.as_ref().map(|node| &node.hostname);
        Name::from(format!("{pid:?} {guid:?} {host:?} {init_time:?} {}", self.prefix)).digest()
    }

    /// The settings that say how to read the records.
    pub(super) fn config(&self) -> Properties {
        let mut config = self.process.config.clone();
        config.insert("kernel_rename".into(), self.renames_kernels.into());
        config
    }

    /// Gives `event` the shape that it would have in JSON, whichever format it came from: a kind,
    /// an operation apart from a marker's text, agents by node id, a symbol, and counter ids.
    pub(super) fn complete(&mut self, event: &mut Event) {
        let (source, destination) = vocabulary::agent_kinds(event);
        event.agent = event.agent.map(|agent| self.agents.resolve(agent, destination));
        event.source_agent = event.source_agent.map(|agent| self.agents.resolve(agent, source));
        if event.kind.is_none() {
            event.kind = Some(vocabulary::kind_of(&event.category, shown_name(event)).into());
        }
        match event.category {
            Category::MarkerApi => complete_marker(event),
            Category::KernelDispatch => self.complete_dispatch(event),
            Category::CounterCollection | Category::SpmCounterCollection => {
                self.complete_dispatch(event);
                self.complete_counters(event);
            }
            _ => {
                // rocprofv3's databases lose the name of a call of no length.
                event.name = event.name.take().or_else(|| event.kind.clone());
                event.operation = event.name.clone();
            }
        }
        if event.category == Category::ScratchMemory {
            self.complete_scratch(event);
        }
        for time in [event.start, event.end].into_iter().flatten() {
            let (first, last) = self.span.unwrap_or((time, time));
            self.span = Some((first.min(time), last.max(time)));
        }
        if let Some(statistics) = &mut self.statistics {
            statistics.add(event);
        }
    }

    fn complete_dispatch(&mut self, event: &mut Event) {
        event.operation = Some("KERNEL_DISPATCH_COMPLETE".into());
        let name = event.name.clone().unwrap_or_default();
        let symbol = self.symbols.of(event, &name);
        event.rename = event.rename.take().filter(|rename| !rename.is_empty());
        // One symbol under two names is what CSV shows of `--kernel-rename`.
        if symbol.formatted != name {
            event.rename.get_or_insert(name);
        }
        self.renames_kernels |= event.rename.is_some();
        event.vgpr_count = event.vgpr_count.or(symbol.vgpr_count);
        event.accum_vgpr_count = event.accum_vgpr_count.or(symbol.accum_vgpr_count);
        event.sgpr_count = event.sgpr_count.or(symbol.sgpr_count);
        event.symbol = Some(symbol);
    }

    /// rocprofv3's databases give a free no agent, but a queue belongs to one.
    fn complete_scratch(&mut self, event: &mut Event) {
        let Some(queue) = event.queue else { return };
        if let Some(node) = node_id(event.agent) {
            self.queue_agents.insert(queue, node);
        } else if let (Some(AgentRef::Null), Some(node)) =
            (event.agent, self.queue_agents.get(&queue))
        {
            event.agent = Some(AgentRef::Node(*node));
        }
    }

    fn complete_counters(&mut self, event: &mut Event) {
        let agent = node_id(event.agent);
        for value in &mut event.counters {
            let counters = &mut self.process.counters;
            let id = self.counter_ids.entry((agent, value.name.clone())).or_insert_with(|| {
                if let Some(known) = counters.iter().find(|counter| counter.name == value.name) {
                    return known.id;
                }
                let id = counters.iter().map(|it| it.id).max().map_or(1, |id| id.wrapping_add(1));
                counters.push(Counter {
                    id,
                    agent,
                    name: value.name.clone(),
                    ..Counter::default()
                });
                id
            });
            value.id = Some(*id);
        }
    }
}

fn complete_marker(event: &mut Event) {
    let name = event.name.clone().unwrap_or_default();
    if event.operation.is_none() && vocabulary::is_marker_call(&name) {
        event.operation = Some(name.clone());
    } else if event.operation.is_none() && event.instant {
        event.operation = Some(vocabulary::MARK.into());
    }
    event.text = match &event.operation {
        Some(operation) if *operation != name => Some(name),
        // rocpd stores no text in place of an empty one.
        Some(operation) => vocabulary::takes_text(operation).then(Name::default),
        None => Some(name),
    };
    event.name = event.text.clone().or_else(|| event.operation.clone());
}

/// The symbol of a kernel, or else as much of one as its record tells.
pub(super) fn symbol_of(event: &Event) -> KernelSymbol {
    let name = event.name.clone().unwrap_or_default();
    event.symbol.as_deref().cloned().unwrap_or_else(|| KernelSymbol {
        mangled: format!("{name}.kd").into(),
        formatted: name,
        group_segment_size: event.lds_size.unwrap_or(0),
        private_segment_size: event.scratch_size.unwrap_or(0),
        vgpr_count: event.vgpr_count,
        accum_vgpr_count: event.accum_vgpr_count,
        sgpr_count: event.sgpr_count,
        ..KernelSymbol::default()
    })
}

/// What the formats with one name for a record call it.
pub(super) fn shown_name(event: &Event) -> &str {
    event.rename.as_deref().or(event.name.as_deref()).unwrap_or_default()
}

/// The node id of the agent of a completed event.
pub(super) fn node_id(agent: Option<AgentRef>) -> Option<u64> {
    match agent? {
        AgentRef::Node(node) => Some(node),
        _ => None,
    }
}

/// The sum over the instances of each counter, in the order of first occurrence.
pub(super) fn counter_sums(event: &Event) -> Vec<(&Name, f64)> {
    let mut sums: Vec<(&Name, f64)> = Vec::new();
    for counter in &event.counters {
        match sums.iter_mut().rfind(|(name, _)| **name == counter.name) {
            Some((_, sum)) => *sum += counter.value,
            None => sums.push((&counter.name, counter.value)),
        }
    }
    sums
}
