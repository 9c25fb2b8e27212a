//! The tables of a process, and looking a record's keys up in them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;

use super::entries;
use super::record::Record;
use super::scanner::Scanner;
use super::schema::{self, CodeObjectEntry, CounterEntry, KindEntry, Metadata, Pair, SymbolEntry};
use crate::id_table::IdTable;
use crate::model::{
    AgentRef, Category, CounterValue, FaultKind, Faults, KernelSymbol, Kind, Name, Process, Step,
    SymbolTable, Symbols, Writer,
};
use crate::read::{ORACLE_MARK, Output};

/// The keys of a process whose values records depend on.
pub(super) const TABLE_KEYS: [&str; 6] =
    ["metadata", "agents", "counters", "strings", "code_objects", "kernel_symbols"];

#[derive(Default)]
pub(super) struct Tables {
    /// Taken by [`publish`](Self::publish).
    process: Process,
    pub(super) pid: Option<u64>,
    kinds: Vec<Kind>,
    node_ids: FxHashMap<u64, u64>,
    /// Likewise taken, to become `symbols`.
    listed_symbols: Symbols,
    symbols: Arc<SymbolTable>,
    counter_names: FxHashMap<u64, Name>,
    marker_texts: IdTable<Name>,
    renames: IdTable<Name>,
    instructions: IdTable<Name>,
    comments: IdTable<Name>,
}

impl Tables {
    /// Reads the value of one of [`TABLE_KEYS`].
    pub(super) fn read(&mut self, key: &str, scanner: &mut Scanner, out: &mut Output<'_>) -> Step {
        let (keeps_caches, symbol_budget) = (out.wants_arguments(), out.symbol_budget.clone());
        let process = &mut self.process;
        match key {
            "agents" => entries::read(key, scanner, out, |properties, IgnoredAny| {
                let properties = schema::agent_properties(properties, keeps_caches);
                process.agents.push(schema::agent(properties, &process.agents));
            }),
            "counters" => entries::read(key, scanner, out, |_, entry: CounterEntry| {
                process.counters.push(entry.into())
            }),
            "code_objects" => entries::read(key, scanner, out, |_, entry: CodeObjectEntry| {
                process.code_objects.push(entry.into());
            }),
            "kernel_symbols" => entries::read(key, scanner, out, |_, entry: SymbolEntry| {
                // The table is indexed by id, and has blank entries for the ids that are not in use.
                let symbol = KernelSymbol::from(entry);
                if symbol.id != 0 || !symbol.mangled.is_empty() {
                    self.listed_symbols.add(symbol, &symbol_budget);
                }
            }),
            "strings" => self.read_strings(scanner, out),
            _ => {
                let metadata: Metadata = scanner.value(&mut out.faults)?.unwrap_or_default();
                if metadata.writer.as_deref() == Some(ORACLE_MARK) {
                    out.contents.writer = Some(Writer::Oracle);
                }
                self.pid = metadata.pid;
                (process.pid, process.parent_pid) = (metadata.pid, metadata.ppid);
                (process.init_time, process.fini_time) = (metadata.init_time, metadata.fini_time);
                (process.command, process.node) = (metadata.command, metadata.node);
                (process.config, process.build_spec) = (metadata.config, metadata.build_spec);
                Ok(())
            }
        }
    }

    fn read_strings(&mut self, scanner: &mut Scanner, output: &mut Output<'_>) -> Step {
        let Output { faults, names, text_budget, .. } = output;
        let mut levels = vec![scanner.object(faults)?];
        while let Some(level) = levels.last_mut() {
            let Some(key) = scanner.key(level, faults)? else {
                levels.pop();
                continue;
            };
            match key.as_str() {
                "buffer_records" => {
                    scanner.each(faults, |entry: KindEntry| self.kinds.push(entry.into()))?
                }
                "correlation_id" if levels.len() == 1 => levels.push(scanner.object(faults)?),
                "marker_api" => scanner.each(faults, |Pair::<String> { key, value }| {
                    self.marker_texts.insert(key, names.intern(&value), text_budget);
                })?,
                "external" => scanner.each(faults, |Pair::<String> { key, value }| {
                    self.renames.insert(key, names.intern(&value), text_budget);
                })?,
                "pc_sample_instructions" | "pc_sample_comments" => {
                    let is_comment = key.ends_with("comments");
                    let table =
                        if is_comment { &mut self.comments } else { &mut self.instructions };
                    let mut index = 0;
                    scanner.each(faults, |text: String| {
                        table.insert(index, names.intern(&text), text_budget);
                        index += 1;
                    })?;
                }
                "code_object_snapshot_filenames" => {
                    scanner.each(faults, |name| self.process.code_object_files.push(name))?
                }
                "att_filenames" => {
                    scanner.each(faults, |name| self.process.thread_trace_files.push(name))?
                }
                _ => scanner.skip(faults)?,
            }
        }
        Ok(())
    }

    /// Indexes the tables, and hands the process on.
    pub(super) fn publish(&mut self, output: &mut Output<'_>) {
        let mut process = std::mem::take(&mut self.process);
        // Like symbols, code objects have blank entries.
        process.code_objects.retain(|object| object.id != 0);
        let agents = process.agents.iter();
        self.node_ids = agents.filter_map(|agent| Some((agent.handle?, agent.node_id))).collect();
        let objects = process.code_objects.iter_mut().map(|object| &mut object.agent);
        for agent in objects.chain(process.counters.iter_mut().map(|counter| &mut counter.agent)) {
            *agent = agent.and_then(|handle| self.node_ids.get(&handle).copied());
        }
        self.symbols = std::mem::take(&mut self.listed_symbols).finish(&mut process);
        let counters = process.counters.iter();
        self.counter_names = counters.map(|counter| (counter.id, counter.name.clone())).collect();
        process.kinds = self.kinds.clone();
        output.process(process);
    }

    /// Completes the record's event.
    pub(super) fn resolve(&self, record: &mut Record, faults: &mut Faults) {
        let position = record.event.position;
        let is_known = record.event.category.has_fixed_layout();
        let mut missing = |what: &str, key: u64| {
            if is_known {
                let cause = format_args!("the record refers to {what} {key}, which the file lacks");
                faults.add(FaultKind::DanglingKey, position, cause);
            }
        };
        self.resolve_names(record, &mut missing);
        self.resolve_instruction(record, &mut missing);
        let mut agent = |handle| match self.node_ids.get(&handle) {
            Some(&node_id) => AgentRef::Node(node_id),
            None if handle == 0 || handle == u64::MAX => AgentRef::Null,
            None => {
                missing("the agent", handle);
                AgentRef::Dangling(handle)
            }
        };
        let event = &mut record.event;
        event.agent = record.agent.map(&mut agent);
        event.source_agent = record.source_agent.map(&mut agent);
        event.pid = self.pid;
        for counter in &record.counters {
            let id = counter.counter_id.handle;
            let name = self.counter_names.get(&id).cloned().unwrap_or_else(|| {
                missing("the counter", id);
                format!("counter {id}").into()
            });
            event.counters.push(CounterValue {
                name,
                id: Some(id),
                value: counter.value,
                time: counter.timestamp,
            });
        }
    }

    fn resolve_names(&self, record: &mut Record, missing: &mut impl FnMut(&str, u64)) {
        let event = &mut record.event;
        if let Some(id) = event.kind_id {
            let kind = self.kinds.get(id as usize);
            event.kind = kind.map(|kind| kind.name.clone());
            match (kind, event.operation_id) {
                (None, _) => missing("the kind", id.into()),
                (Some(kind), Some(id)) => match kind.operations.get(id as usize) {
                    // A graph launch has an operation's number, but no format needs its name.
                    None if event.category == Category::HipGraph => {}
                    None => missing("the operation", id.into()),
                    operation => event.operation = operation.cloned(),
                },
                (Some(_), None) => {}
            }
        }
        if event.category == Category::MarkerApi {
            event.text = event.correlation.and_then(|id| self.marker_texts.get(id));
        }
        let Some(id) = event.kernel_id else {
            event.name = event.text.as_ref().or(event.operation.as_ref()).cloned();
            return;
        };
        event.rename = event.external_correlation.and_then(|id| self.renames.get(id));
        match self.symbols.get(id) {
            Some(symbol) => event.set_symbol(&symbol),
            None => missing("the kernel symbol", id),
        }
    }

    fn resolve_instruction(&self, record: &mut Record, missing: &mut impl FnMut(&str, u64)) {
        // A negative index means that the program counter is in no known code object.
        let Some(Ok(index)) = record.instruction.map(u64::try_from) else { return };
        let sample = record.sample();
        sample.instruction = self.instructions.get(index);
        sample.comment = self.comments.get(index);
        if sample.instruction.is_none() {
            missing("the instruction", index);
        }
    }
}
