//! The columns of the tables of records, and where each goes in an event.

use rusqlite::{Connection, OptionalExtension, Statement};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use super::cells::Cells;
use super::info::Info;
use super::schema::Shard;
use crate::model::{AgentRef, Category, Event, Extent, FaultKind, Interner, Name};
use crate::read::text::excerpt;
use crate::read::{details, labels};

/// Past this, the strings that were looked up are forgotten.
const MAX_CACHED_BYTES: usize = 4 << 20;
const BYTES_PER_CACHED_STRING: usize = 96;

/// What a column holds.
#[derive(Clone, Copy)]
pub(super) enum Column {
    Integer(fn(&mut Event) -> &mut Option<u64>),
    /// The key of a string.
    String(fn(&mut Event) -> &mut Option<Name>),
    Agent(fn(&mut Event) -> &mut Option<AgentRef>),
    Axis(fn(&mut Event) -> &mut Option<Extent>, usize),
    Time,
    Node,
    Process,
    Thread,
    Queue,
    Stream,
    Symbol,
    Kind,
    /// The kind itself, where a table of categories has it.
    KindText,
    /// An event's `extdata`.
    Message,
    /// An allocation's `extdata`.
    Flags,
    /// An allocation's `type`, which must precede its `level`.
    AllocationType,
    AllocationLevel,
    Ignored,
}

impl Column {
    /// `None` for a column that this version does not know.
    pub(super) fn named(table: &str, column: &str) -> Option<Self> {
        Some(match (table, column) {
            (_, "start") => Self::Integer(|event| &mut event.start),
            (_, "end") => Self::Integer(|event| &mut event.end),
            (_, "timestamp") => Self::Time,
            (_, "nid") => Self::Node,
            (_, "pid") => Self::Process,
            (_, "tid") => Self::Thread,
            (_, "name_id") => Self::String(|event| &mut event.operation),
            (_, "agent_id" | "dst_agent_id") => Self::Agent(|event| &mut event.agent),
            (_, "src_agent_id") => Self::Agent(|event| &mut event.source_agent),
            (_, "queue_id") => Self::Queue,
            (_, "stream_id") => Self::Stream,
            (_, "region_name_id") => Self::String(|event| &mut event.rename),
            ("event", "category_id") => Self::Kind,
            ("event", "stack_id") => Self::Integer(|event| &mut event.correlation),
            ("event", "parent_stack_id") => Self::Integer(|event| &mut event.ancestor),
            ("event", "correlation_id") => Self::Integer(|event| &mut event.external_correlation),
            ("event", "extdata") => Self::Message,
            ("memory_allocate", "type") => Self::AllocationType,
            ("memory_allocate", "level") => Self::AllocationLevel,
            ("memory_allocate", "extdata") => Self::Flags,
            ("memory_copy" | "memory_allocate", "size") => Self::Integer(|event| &mut event.bytes),
            (_, "address" | "dst_address") => Self::Integer(|event| &mut event.address),
            (_, "src_address") => Self::Integer(|event| &mut event.source_address),
            (
                _,
                "id" | "guid" | "event_id" | "track_id" | "extdata" | "call_stack" | "line_info",
            ) => Self::Ignored,
            ("event", "parent_id") | ("track", "ppid") => Self::Ignored,
            _ => return Self::of_kernel(column),
        })
    }

    fn of_kernel(column: &str) -> Option<Self> {
        let axis = |name| ["x", "y", "z"].iter().position(|&axis| axis == name);
        Some(match column.rsplit_once('_')? {
            ("kernel", "id") => Self::Symbol,
            ("dispatch", "id") => Self::Integer(|event| &mut event.dispatch_id),
            ("private_segment", "size") => Self::Integer(|event| &mut event.scratch_size),
            ("group_segment", "size") => Self::Integer(|event| &mut event.lds_size),
            ("grid_size", name) => Self::Axis(|event| &mut event.grid, axis(name)?),
            ("workgroup_size", name) => Self::Axis(|event| &mut event.workgroup, axis(name)?),
            _ => return None,
        })
    }
}

#[derive(Deserialize)]
struct Message {
    message: Option<String>,
    kfd: Option<Value>,
}

#[derive(Deserialize)]
struct Flags {
    flags: Option<Value>,
}

/// Looks up the keys of rows.
pub(super) struct Resolver<'a> {
    pub(super) info: &'a Info,
    /// Strings are fetched as they are needed, since there can be one for each record.
    string_query: Statement<'a>,
    strings: FxHashMap<u64, Name>,
    cached_bytes: usize,
    categories: FxHashMap<Name, Category>,
    pub(super) names: Interner,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(
        connection: &'a Connection,
        shard: &Shard,
        info: &'a Info,
    ) -> rusqlite::Result<Self> {
        let sql = format!("SELECT id, string FROM {} WHERE id = ?", shard.table("string"));
        Ok(Self {
            info,
            string_query: connection.prepare(&sql)?,
            strings: FxHashMap::default(),
            cached_bytes: 0,
            categories: FxHashMap::default(),
            names: Interner::default(),
        })
    }

    #[inline]
    fn string(&mut self, row: &mut Cells<'_>) -> rusqlite::Result<Option<Name>> {
        let Some(id) = row.integer() else { return Ok(None) };
        if let Some(known) = self.strings.get(&id) {
            return Ok(Some(known.clone()));
        }
        if self.cached_bytes > MAX_CACHED_BYTES {
            self.cached_bytes = 0;
            self.strings.clear();
        }
        let found = self.string_query.query_row([id.cast_signed()], |found| {
            Ok(Name::from(Cells::new(found, "rocpd_string", row.faults).string()))
        });
        let found = found.optional()?;
        match &found {
            Some(text) => {
                self.cached_bytes += text.len() + BYTES_PER_CACHED_STRING;
                self.strings.insert(id, text.clone());
            }
            None => row.dangling("string", id),
        }
        Ok(found)
    }

    /// The category that a kind stands for.
    #[inline]
    pub(super) fn category(&mut self, kind: &Name) -> Category {
        if let Some(known) = self.categories.get(kind) {
            return known.clone();
        }
        self.categories.entry(kind.clone()).or_insert(Category::from_kind(kind)).clone()
    }

    /// Stores the row's next cell.
    #[inline]
    pub(super) fn store(
        &mut self,
        column: Column,
        row: &mut Cells<'_>,
        event: &mut Event,
    ) -> rusqlite::Result<()> {
        match column {
            Column::Integer(field) => *field(event) = row.integer(),
            Column::String(field) => *field(event) = self.string(row)?,
            Column::Kind => event.kind = self.string(row)?,
            Column::KindText => event.kind = row.text().map(|text| self.names.intern(&text)),
            Column::Time => {
                (event.start, event.instant) = (row.integer(), true);
                event.end = event.start;
            }
            Column::Axis(field, axis) => {
                if let Some(value) = row.integer()
                    && let Extent::Axes(axes) = field(event).get_or_insert(Extent::Axes([0; 3]))
                {
                    axes[axis] = value;
                }
            }
            Column::Message => {
                if let Some(Message { message, kfd }) = row.json() {
                    event.text = message.map(|text| self.names.intern(&text));
                    kfd.iter().for_each(|members| self.store_kfd(members, event));
                }
            }
            Column::Flags => {
                let flags = row.json::<Flags>().and_then(|extdata| extdata.flags);
                event.flags = flags
                    .and_then(|flags| flags.as_u64().or_else(|| labels::address(flags.as_str()?)));
            }
            Column::AllocationType => {
                event.operation = row.text().map(|text| self.names.intern(&text))
            }
            Column::AllocationLevel => self.name_allocation(row, event),
            _ => self.store_key(column, row, event),
        }
        Ok(())
    }

    /// Stores the fields of a KFD record, which its event has as text.
    fn store_kfd(&mut self, members: &Value, event: &mut Event) {
        for (key, value) in members.as_object().into_iter().flatten() {
            let Some(text) = value.as_str() else { continue };
            match key.as_str() {
                "agent_id" => {
                    event.agent = Some(text.parse().map_or(AgentRef::Null, AgentRef::Node))
                }
                "address" => event.address = labels::address(text),
                _ => {
                    let Some(name) = details::name(key) else { continue };
                    details::add(event, &name, details::parse(text, &mut self.names));
                }
            }
        }
    }

    /// Stores a key of one of the `info` tables.
    #[inline]
    fn store_key(&self, column: Column, row: &mut Cells<'_>, event: &mut Event) {
        let info = self.info;
        let Some(key) = row.integer() else { return };
        let (table, is_found) = match column {
            Column::Node => ("info_node", info.nodes.contains_key(&key)),
            Column::Process => {
                let process = info.processes.get(&key);
                (event.pid, event.guid) = process.cloned().unwrap_or((Some(key), None));
                ("info_process", process.is_some())
            }
            Column::Thread => {
                let thread = info.threads.get(&key);
                event.thread = Some(*thread.unwrap_or(&key));
                ("info_thread", thread.is_some())
            }
            Column::Agent(field) => {
                let node_id = info.agents.get(&key);
                *field(event) =
                    Some(node_id.map_or(AgentRef::Dangling(key), |&id| AgentRef::Node(id)));
                ("info_agent", node_id.is_some())
            }
            Column::Queue => ("info_queue", info.queues.contains(event.queue.insert(key))),
            Column::Stream => ("info_stream", info.streams.contains(event.stream.insert(key))),
            Column::Symbol => {
                let symbol = info.symbols.get(*event.kernel_id.insert(key));
                ("info_kernel_symbol", symbol.map(|symbol| event.set_symbol(&symbol)).is_some())
            }
            _ => return,
        };
        if !is_found {
            row.dangling(table, key);
        }
    }

    /// Joins the type and level of an allocation into the operation that JSON has.
    fn name_allocation(&mut self, row: &mut Cells<'_>, event: &mut Event) {
        let (kind, level) = (event.operation.take().unwrap_or_default(), row.string());
        let level = level.as_str();
        if !matches!(level, "REAL" | "VIRTUAL" | "SCRATCH") {
            let cause = format_args!("level {:?} is not REAL, VIRTUAL or SCRATCH", excerpt(level));
            row.faults.add(FaultKind::BadValue, row.position, cause);
        }
        let (prefix, kind) = match (level, kind.as_str()) {
            ("SCRATCH", "RECLAIM") => ("SCRATCH_MEMORY", "ASYNC_RECLAIM"),
            ("SCRATCH", kind) => ("SCRATCH_MEMORY", kind),
            ("VIRTUAL", "ALLOC") => ("MEMORY_ALLOCATION_VMEM", "ALLOCATE"),
            ("VIRTUAL", kind) => ("MEMORY_ALLOCATION_VMEM", kind),
            (_, "ALLOC") => ("MEMORY_ALLOCATION", "ALLOCATE"),
            (_, kind) => ("MEMORY_ALLOCATION", kind),
        };
        if level == "SCRATCH" {
            event.category = Category::ScratchMemory;
        }
        event.operation = Some(self.names.intern(&format!("{prefix}_{kind}")));
    }
}
