//! Reads the tables of records directly, since the stored views hide rows with dangling keys.

use std::path::Path;

use rusqlite::fallible_streaming_iterator::FallibleStreamingIterator;
use rusqlite::{Connection, Rows};

use super::cells::Cells;
use super::columns::Resolver;
use super::query::Query;
use super::schema::{KNOWN_TABLES, Shard};
use super::{Outcome, counters, pc_samples};
use crate::model::{AgentRef, Argument, Category, Event, FaultKind, Faults, Name, Position};
use crate::read::{Output, details};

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
            if let Some(column) = required.find(|column| !shard.provides(short, column)) {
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
        self.read_counters(output)?;
        for short in shard.tables.keys().filter(|table| !KNOWN_TABLES.contains(&table.as_str())) {
            self.read_later_table(short, output)?;
        }
        Ok(())
    }

    fn read_counters(&mut self, output: &mut Output<'_>) -> Outcome {
        if !self.shard.has("pmc_event", "value") || !self.has_rows("pmc_event")? {
            return Ok(());
        }
        let table = ("rocpd_kernel_dispatch", "kernel_dispatch");
        self.read_table(table, Some(Category::CounterCollection), Attached::Counters, output)?;
        if self.shard.has("pmc_event", "sample_id") && self.has_rows("sample")? {
            let streamed = Some(Category::SpmCounterCollection);
            self.read_table(table, streamed, Attached::Counters, output)?;
        }
        Ok(())
    }

    /// Reads a table that came after schema 3.0.0, known or not, if it has records.
    fn read_later_table(&mut self, short: &str, output: &mut Output<'_>) -> Outcome {
        let is_its_table = |table: &str| table.strip_prefix("rocpd_") == Some(short);
        if let Some(table) = pc_samples::TABLES.into_iter().find(|table| is_its_table(table)) {
            output.declare(&Category::PcSampleHostTrap);
            output.declare(&Category::PcSampleStochastic);
            return pc_samples::read(
                self.connection,
                self.shard,
                table,
                &mut self.resolver,
                output,
            );
        }
        let known: Vec<_> = Category::rows().filter(|(_, row)| is_its_table(row.table)).collect();
        known.iter().for_each(|(category, _)| output.declare(category));
        let has = |columns: &[&str]| columns.iter().all(|it| self.shard.provides(short, it));
        let has_records =
            has(&["id", "event_id"]) && (has(&["start", "end"]) || has(&["timestamp"]));
        match known.first() {
            Some((category, row)) => self.read_table(
                (row.table, short),
                Some((*category).clone()),
                Attached::Nothing,
                output,
            ),
            None => {
                output.unknown(format!("table rocpd_{short}"));
                if has_records {
                    self.read_table(("a new table", short), None, Attached::Nothing, output)?;
                }
                Ok(())
            }
        }
    }

    fn has_rows(&self, table: &str) -> rusqlite::Result<bool> {
        self.connection.prepare(&format!("SELECT 1 FROM {}", self.shard.table(table)))?.exists([])
    }

    fn attached_query(&self, attached: Attached, category: &Category) -> String {
        let shard = self.shard;
        match attached {
            Attached::Nothing => "SELECT NULL WHERE 0".to_owned(),
            Attached::Arguments => {
                let columns =
                    shard.columns("arg", "t", &["id", "event_id", "name", "type", "value"]);
                format!("SELECT {columns} FROM {} t ORDER BY t.event_id, t.id", shard.table("arg"))
            }
            Attached::Counters => counters::query(shard, category),
        }
    }

    fn read_table(
        &mut self,
        (name, table): (&'static str, &str),
        category: Option<Category>,
        attached: Attached,
        output: &mut Output<'_>,
    ) -> Outcome {
        let Query { sql, columns, details } =
            Query::new(self.shard, table, attached != Attached::Nothing, output);
        let fallback = if KNOWN_TABLES.contains(&table) { "uncategorised" } else { table };
        let initial = category.clone().unwrap_or_else(|| Category::from_name(fallback));
        let mut query = self.connection.prepare(&sql)?;
        let mut attached_query =
            self.connection.prepare(&self.attached_query(attached, &initial))?;
        let (mut rows, mut attached_rows) = (query.query([])?, attached_query.query([])?);
        attached_rows.next()?;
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
            for name in &details {
                details::add(&mut event, name, row.detail(&mut self.resolver.names));
            }
            self.complete(&mut event, category.is_none());
            if attached == Attached::Counters {
                counters::pass_on(&mut attached_rows, key, &mut event, self.resolver.info, output)?;
            } else if !(event.instant && event.category == Category::KernelDispatch) {
                // A sample on the event of a kernel is only the time of streamed counters.
                self.attach_arguments(&mut attached_rows, key, &mut event, &mut output.faults)?;
                output.event(&event)?;
            }
            counters = event.counters;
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
        // Schema 4 names a marker by its text, and has the operation as its message.
        let is_call = |name: &Option<Name>| name.as_ref().is_some_and(|it| it.starts_with("roctx"));
        if is_call(&event.text)
            && !is_call(&event.operation)
            && self.shard.has("info_category", "name")
        {
            std::mem::swap(&mut event.text, &mut event.operation);
        }
        event.rename.take_if(|rename| rename.is_empty());
        if event.kernel_id.is_none() {
            event.name = event.text.as_ref().or(event.operation.as_ref()).cloned();
        }
        if matches!(event.category, Category::MemoryAllocation | Category::ScratchMemory) {
            event.agent = event.agent.or(Some(AgentRef::Null));
        }
    }

    /// Moves through `rows`, which are in the order of events, and takes those of the event `key`.
    #[inline]
    fn attach_arguments(
        &mut self,
        rows: &mut Rows<'_>,
        key: Option<u64>,
        event: &mut Event,
        faults: &mut Faults,
    ) -> rusqlite::Result<()> {
        let key = key.map(u64::cast_signed);
        while let Some(row) = rows.get() {
            let mut row = Cells::new(row, "rocpd_arg", faults);
            match row.integer().map(u64::cast_signed) {
                owner if owner > key => break,
                owner if owner < key || key.is_none() => {}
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
