//! Reads the tables of records directly, since the stored views hide rows with dangling keys.

use std::path::Path;

use rusqlite::fallible_streaming_iterator::FallibleStreamingIterator;
use rusqlite::{Connection, Rows};

use super::Outcome;
use super::cells::Cells;
use super::columns::{Column, Resolver};
use super::schema::{KNOWN_TABLES, Shard, quote};
use crate::model::{
    AgentRef, Argument, Category, CounterValue, Event, FaultKind, Faults, Position,
};
use crate::read::Output;

/// A table of records, and the columns that they cannot do without.
struct Table {
    name: &'static str,
    /// `None` where each row's kind decides.
    category: Option<Category>,
    required: &'static [&'static str],
}

const TABLES: [Table; 5] = [
    Table { name: "rocpd_region", category: None, required: &["start", "end", "name_id", "tid"] },
    Table { name: "rocpd_sample", category: None, required: &["timestamp", "track_id"] },
    Table {
        name: "rocpd_kernel_dispatch",
        category: Some(Category::KernelDispatch),
        required: &["start", "end", "kernel_id", "agent_id", "dispatch_id", "queue_id"],
    },
    Table {
        name: "rocpd_memory_copy",
        category: Some(Category::MemoryCopy),
        required: &["start", "end", "name_id", "size", "dst_agent_id", "src_agent_id"],
    },
    Table {
        name: "rocpd_memory_allocate",
        category: Some(Category::MemoryAllocation),
        required: &["start", "end", "type", "level", "size"],
    },
];

/// The tables whose keys are checked as their records are read.
pub(super) fn is_read(table: &str) -> bool {
    TABLES.iter().any(|known| known.name.strip_prefix("rocpd_") == Some(table))
}

pub(super) struct Records<'a> {
    pub(super) connection: &'a Connection,
    pub(super) shard: &'a Shard,
    pub(super) resolver: Resolver<'a>,
}

/// What is read beside the rows of a table, from one that refers to the same events.
#[derive(Clone, Copy, PartialEq)]
enum Attached {
    Nothing,
    Arguments,
    Counters,
}

impl Records<'_> {
    pub(super) fn read(&mut self, output: &mut Output<'_>) -> Outcome {
        let shard = self.shard;
        for table in &TABLES {
            let short = table.name.trim_start_matches("rocpd_");
            let mut required = ["id", "event_id"].iter().chain(table.required);
            if let Some(column) = required.find(|column| !shard.has(short, column)) {
                let cause =
                    format_args!("{} is missing, or lacks the column {column}", shard.name(short));
                return Err(output
                    .faults
                    .stop(FaultKind::Unsupported, Position::Whole, cause)
                    .into());
            }
            let has_arguments =
                table.category.is_none() && output.wants_arguments() && shard.has("arg", "value");
            let attached = if has_arguments { Attached::Arguments } else { Attached::Nothing };
            self.read_table((table.name, short), table.category.clone(), attached, output)?;
        }
        if shard.has("pmc_event", "value") && self.has_rows("pmc_event")? {
            let table = ("rocpd_kernel_dispatch", "kernel_dispatch");
            self.read_table(table, Some(Category::CounterCollection), Attached::Counters, output)?;
        }
        for short in shard.tables.keys().filter(|table| !KNOWN_TABLES.contains(&table.as_str())) {
            output.unknown(format!("table rocpd_{short}"));
            if ["id", "event_id", "start", "end"].iter().all(|column| shard.has(short, column)) {
                self.read_table(("a new table", short), None, Attached::Nothing, output)?;
            }
        }
        Ok(())
    }

    fn has_rows(&self, table: &str) -> rusqlite::Result<bool> {
        self.connection.prepare(&format!("SELECT 1 FROM {}", self.shard.table(table)))?.exists([])
    }

    /// A query of the row's id, its event's key, that event's id, and then `columns`.
    fn query(&self, table: &str, by_event: bool, output: &mut Output<'_>) -> (String, Vec<Column>) {
        let (mut list, mut columns) = (String::from("t.id, t.event_id, e.id"), Vec::new());
        let mut joins = format!("LEFT JOIN {} e ON e.id = t.event_id", self.shard.table("event"));
        let mut sources = vec![("t", table), ("e", "event")];
        if table == "sample" {
            joins += &format!(" LEFT JOIN {} k ON k.id = t.track_id", self.shard.table("track"));
            sources.push(("k", "track"));
        }
        for (alias, source) in sources {
            for name in self.shard.tables.get(source).into_iter().flatten() {
                match Column::named(source, name) {
                    Some(Column::Ignored) => {}
                    Some(column) => {
                        list += &format!(", {alias}.{}", quote(name));
                        columns.push(column);
                    }
                    None => output.unknown(format!("column rocpd_{source}.{name}")),
                }
            }
        }
        let order = if by_event { " ORDER BY t.event_id" } else { "" };
        (format!("SELECT {list} FROM {} t {joins}{order}", self.shard.table(table)), columns)
    }

    fn attached_query(&self, attached: Attached) -> String {
        let shard = self.shard;
        match attached {
            Attached::Nothing => "SELECT NULL WHERE 0".to_owned(),
            Attached::Arguments => {
                let columns =
                    shard.columns("arg", "t", &["id", "event_id", "name", "type", "value"]);
                format!("SELECT {columns} FROM {} t ORDER BY t.event_id, t.id", shard.table("arg"))
            }
            Attached::Counters => {
                // Rows with a sample are streaming counters, not those of a dispatch.
                let sample = shard.columns("pmc_event", "t", &["sample_id"]);
                let table = shard.table("pmc_event");
                format!(
                    "SELECT id, event_id, pmc_id, value FROM {table} t WHERE {sample} IS NULL ORDER BY event_id, id"
                )
            }
        }
    }

    fn read_table(
        &mut self,
        (name, table): (&'static str, &str),
        category: Option<Category>,
        attached: Attached,
        output: &mut Output<'_>,
    ) -> Outcome {
        let (sql, columns) = self.query(table, attached != Attached::Nothing, output);
        let mut query = self.connection.prepare(&sql)?;
        let mut attached_query = self.connection.prepare(&self.attached_query(attached))?;
        let (mut rows, mut attached_rows) = (query.query([])?, attached_query.query([])?);
        attached_rows.next()?;
        let initial = category.clone().unwrap_or_else(|| Category::from_name("uncategorised"));
        let mut counters = Vec::new();
        // A dispatch that is read again for its counters has had its faults reported.
        let mut repeated = Faults::new(Path::new(""));
        while let Some(row) = rows.next()? {
            let faults =
                if attached == Attached::Counters { &mut repeated } else { &mut output.faults };
            let mut row = Cells::new(row, name, faults);
            let mut event =
                Event { position: row.position, counters, ..Event::new(initial.clone()) };
            let (key, found) = (row.integer(), row.integer());
            if let (Some(key), None) = (key, found) {
                row.dangling("event", key);
            }
            for &column in &columns {
                self.resolver.store(column, &mut row, &mut event)?;
            }
            self.complete(&mut event, category.is_none());
            self.attach(&mut attached_rows, attached, key, &mut event, &mut output.faults)?;
            if attached != Attached::Counters || !event.counters.is_empty() {
                output.event(&event)?;
            }
            counters = event.counters;
            counters.clear();
        }
        Ok(())
    }

    /// Derives what no one column gives.
    #[inline]
    fn complete(&mut self, event: &mut Event, kind_decides: bool) {
        if let Some(kind) = event.kind.as_ref().filter(|_| kind_decides) {
            event.category = self.resolver.category(kind);
        }
        // A sample's track is named after its kind, and the operation is lost.
        event
            .operation
            .take_if(|operation| event.instant && event.kind.as_ref() == Some(operation));
        event.rename.take_if(|rename| rename.is_empty());
        if event.kernel_id.is_none() {
            event.name = event.text.as_ref().or(event.operation.as_ref()).cloned();
        }
        match event.category {
            Category::MemoryAllocation | Category::ScratchMemory => {
                event.agent = event.agent.or(Some(AgentRef::Null))
            }
            Category::CounterCollection => event.kind = None,
            _ => {}
        }
    }

    /// Moves through `rows`, which are in the order of events, and takes those of the event `key`.
    #[inline]
    fn attach(
        &mut self,
        rows: &mut Rows<'_>,
        attached: Attached,
        key: Option<u64>,
        event: &mut Event,
        faults: &mut Faults,
    ) -> rusqlite::Result<()> {
        let table = if attached == Attached::Counters { "rocpd_pmc_event" } else { "rocpd_arg" };
        let key = key.map(u64::cast_signed);
        while let Some(row) = rows.get() {
            let mut row = Cells::new(row, table, faults);
            match row.integer().map(u64::cast_signed) {
                owner if owner > key => break,
                owner if owner < key || key.is_none() => {}
                _ if attached == Attached::Counters => {
                    let id = row.number();
                    let name = self.resolver.info.counters.get(&id).cloned();
                    let name = name.unwrap_or_else(|| format!("counter {id}").into());
                    event.counters.push(CounterValue {
                        name,
                        id: Some(id),
                        value: row.real().unwrap_or(f64::NAN),
                    });
                }
                _ => {
                    let mut text = || self.resolver.names.intern(&row.text().unwrap_or_default());
                    event.arguments.push(Argument {
                        name: text(),
                        type_name: text(),
                        value: text(),
                    });
                }
            }
            rows.advance()?;
        }
        Ok(())
    }
}
