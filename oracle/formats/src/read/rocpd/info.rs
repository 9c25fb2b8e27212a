//! The `info` tables of a shard: processes, threads, agents, symbols and counters.

use std::sync::Arc;

use rusqlite::Connection;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::cells::Cells;
use super::schema::Shard;
use crate::id_table::Budget;
use crate::model::{
    Agent, CodeObject, Counter, Faults, KernelSymbol, Name, Node, Process, SymbolTable, Symbols,
};
use crate::read::{json, labels};

/// What records refer to, by row id.
#[derive(Default)]
pub(super) struct Info {
    pub(super) nodes: FxHashMap<u64, Node>,
    /// The pid and guid.
    pub(super) processes: FxHashMap<u64, (Option<u64>, Option<Name>)>,
    pub(super) threads: FxHashMap<u64, u64>,
    /// The node id.
    pub(super) agents: FxHashMap<u64, u64>,
    pub(super) queues: FxHashSet<u64>,
    pub(super) streams: FxHashSet<u64>,
    pub(super) symbols: Arc<SymbolTable>,
    pub(super) counters: FxHashMap<u64, Name>,
}

pub(super) struct InfoReader<'a> {
    pub(super) connection: &'a Connection,
    pub(super) shard: &'a Shard,
    pub(super) keeps_caches: bool,
    pub(super) symbol_budget: &'a Arc<Budget>,
    pub(super) faults: &'a mut Faults,
}

#[derive(Default, Deserialize)]
struct Spellings {
    demangled_kernel_name: Option<String>,
    truncated_kernel_name: Option<String>,
}

impl InfoReader<'_> {
    /// Calls `visit` with these columns of each row. A table that is absent has none.
    fn each(
        &mut self,
        table: &'static str,
        columns: &str,
        mut visit: impl FnMut(&mut Cells<'_>),
    ) -> rusqlite::Result<()> {
        let short = table.trim_start_matches("rocpd_");
        if !self.shard.tables.contains_key(short) {
            return Ok(());
        }
        let columns = self.shard.columns(short, "t", &columns.split(' ').collect::<Vec<_>>());
        let mut query = self
            .connection
            .prepare(&format!("SELECT {columns} FROM {} t", self.shard.table(short)))?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            visit(&mut Cells::new(row, table, self.faults));
        }
        Ok(())
    }

    pub(super) fn read(&mut self) -> rusqlite::Result<(Info, Vec<Process>)> {
        let mut info = Info::default();
        self.each("rocpd_info_thread", "id tid", |row| {
            _ = info.threads.insert(row.id, row.number())
        })?;
        self.each("rocpd_info_queue", "id", |row| _ = info.queues.insert(row.id))?;
        self.each("rocpd_info_stream", "id", |row| _ = info.streams.insert(row.id))?;
        self.nodes(&mut info)?;
        // The processes of a shard, of which rocprofv3 writes one, share its numbering.
        let mut shared = Process { agents: self.agents(&mut info)?, ..Process::default() };
        shared.code_objects = self.code_objects(&info)?;
        info.symbols = self.symbols()?.finish(&mut shared);
        shared.counters = self.counters(&mut info)?;
        let processes = self.processes(&mut info, shared)?;
        Ok((info, processes))
    }

    fn nodes(&mut self, info: &mut Info) -> rusqlite::Result<()> {
        let columns =
            "id machine_id system_name hostname release version hardware_name domain_name";
        self.each("rocpd_info_node", columns, |row| {
            let node = Node {
                machine_id: row.string(),
                system_name: row.string(),
                hostname: row.string(),
                release: row.string(),
                version: row.string(),
                hardware_name: row.string(),
                domain_name: row.string(),
            };
            info.nodes.insert(row.id, node);
        })
    }

    fn processes(
        &mut self,
        info: &mut Info,
        mut shared: Process,
    ) -> rusqlite::Result<Vec<Process>> {
        let mut processes = Vec::new();
        self.each("rocpd_info_process", "id pid guid ppid nid init fini command extdata", |row| {
            let process = Process {
                pid: row.integer(),
                guid: row.text().map(|guid| Name::from(&*guid)),
                parent_pid: row.integer(),
                node: row.integer().and_then(|id| info.nodes.get(&id).cloned()),
                init_time: row.integer(),
                fini_time: row.integer(),
                command: row
                    .text()
                    .filter(|text| !text.is_empty())
                    .map(String::from)
                    .into_iter()
                    .collect(),
                config: row.json().unwrap_or_default(),
                ..std::mem::take(&mut shared)
            };
            info.processes.insert(row.id, (process.pid, process.guid.clone()));
            processes.push(process);
        })?;
        Ok(processes)
    }

    fn agents(&mut self, info: &mut Info) -> rusqlite::Result<Vec<Agent>> {
        let (mut agents, keeps_caches) = (Vec::new(), self.keeps_caches);
        self.each(
            "rocpd_info_agent",
            "id extdata type absolute_index logical_index type_index name",
            |row| {
                let properties =
                    json::agent_properties(row.json().unwrap_or_default(), keeps_caches);
                let agent = Agent {
                    kind: labels::agent_kind(&row.string()),
                    handle: json::agent_handle(&properties),
                    node_id: row.integer().unwrap_or(row.id),
                    logical_node_id: row.number(),
                    type_index: row.number(),
                    name: row.string(),
                    properties,
                };
                info.agents.insert(row.id, agent.node_id);
                agents.push(agent);
            },
        )?;
        Ok(agents)
    }

    fn code_objects(&mut self, info: &Info) -> rusqlite::Result<Vec<CodeObject>> {
        let mut objects = Vec::new();
        self.each(
            "rocpd_info_code_object",
            "id agent_id uri load_base load_size load_delta",
            |row| {
                objects.push(CodeObject {
                    id: row.id,
                    agent: row.integer().and_then(|id| info.agents.get(&id).copied()),
                    uri: row.string(),
                    load_base: row.number(),
                    load_size: row.number(),
                    load_delta: row.number().cast_signed(),
                });
            },
        )?;
        Ok(objects)
    }

    fn symbols(&mut self) -> rusqlite::Result<Symbols> {
        let columns = "id extdata code_object_id kernel_name display_name kernel_object \
            kernarg_segment_size kernarg_segment_alignment group_segment_size private_segment_size \
            arch_vgpr_count accum_vgpr_count sgpr_count";
        let (mut symbols, budget) = (Symbols::default(), self.symbol_budget);
        self.each("rocpd_info_kernel_symbol", columns, |row| {
            let spellings: Spellings = row.json().unwrap_or_default();
            let symbol = KernelSymbol {
                id: row.id,
                code_object_id: row.number(),
                mangled: row.string().into(),
                formatted: row.string().into(),
                demangled: spellings.demangled_kernel_name.map(Name::from),
                truncated: spellings.truncated_kernel_name.map(Name::from),
                kernel_object: row.number(),
                kernarg_segment_size: row.number(),
                kernarg_segment_alignment: row.number(),
                group_segment_size: row.number(),
                private_segment_size: row.number(),
                vgpr_count: row.integer(),
                accum_vgpr_count: row.integer(),
                sgpr_count: row.integer(),
            };
            symbols.add(symbol, budget);
        })?;
        Ok(symbols)
    }

    fn counters(&mut self, info: &mut Info) -> rusqlite::Result<Vec<Counter>> {
        let mut counters = Vec::new();
        let columns = "id agent_id name description block expression is_constant is_derived";
        self.each("rocpd_info_pmc", columns, |row| {
            let counter = Counter {
                id: row.id,
                agent: row.integer().and_then(|id| info.agents.get(&id).copied()),
                name: row.string().into(),
                description: row.string(),
                block: row.string(),
                expression: row.string(),
                is_constant: row.number() != 0,
                is_derived: row.number() != 0,
                dimensions: Vec::new(),
            };
            info.counters.insert(row.id, counter.name.clone());
            counters.push(counter);
        })?;
        Ok(counters)
    }

    /// The tags of `rocpd_metadata`.
    pub(super) fn metadata(&mut self) -> rusqlite::Result<FxHashMap<String, String>> {
        let mut tags = FxHashMap::default();
        self.each("rocpd_metadata", "id tag value", |row| {
            drop(tags.insert(row.string(), row.string()))
        })?;
        Ok(tags)
    }
}
