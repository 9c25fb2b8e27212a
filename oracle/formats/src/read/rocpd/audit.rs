//! What SQLite can tell about a database: its integrity, its keys, and what its views show.

use rusqlite::{Connection, Row};

use super::cells::Cells;
use super::records;
use super::schema::{KNOWN_TABLES, Schema, Shard, quote};
use crate::model::{AgentRef, FaultKind, Faults, Name, Position, Statistic, StatisticSource};

const MAX_INTEGRITY_ERRORS: u32 = 20;

/// A view, and SQL for the least and the most rows that it should have from one shard.
type Expectation = (String, Box<dyn Fn(&Shard) -> Option<[String; 2]>>);

pub(super) struct Audit<'a> {
    pub(super) connection: &'a Connection,
    pub(super) schema: &'a Schema,
    pub(super) faults: Faults,
    pub(super) statistics: Vec<Statistic>,
}

impl Audit<'_> {
    pub(super) fn run(&mut self) -> rusqlite::Result<()> {
        if !self.check_integrity()? {
            return Ok(());
        }
        for shard in &self.schema.shards {
            self.check_keys(shard)?;
            self.check_text(shard, "rocpd_string", "string")?;
            self.check_text(shard, "rocpd_arg", "value")?;
        }
        for (view, rows) in expectations().iter().filter(|(view, _)| self.schema.has_view(view)) {
            let outcome = self.check_view(view, rows);
            self.report(view, outcome)?;
        }
        let summaries = [
            ("top", StatisticSource::TopView),
            ("top_kernels", StatisticSource::TopKernelsView),
            ("busy", StatisticSource::BusyView),
        ];
        for (view, source) in summaries.into_iter().filter(|(view, _)| self.schema.has_view(view)) {
            let outcome = self.read_summary(view, source);
            self.report(view, outcome)?;
        }
        Ok(())
    }

    /// A view that SQLite rejects does not keep the others from being checked.
    fn report(&mut self, view: &str, outcome: rusqlite::Result<()>) -> rusqlite::Result<()> {
        match outcome {
            Err(error) if !super::is_interrupt(&error) => {
                let cause =
                    format_args!("the view {view} cannot be read: {}", super::message(&error));
                self.faults.add(FaultKind::Corrupt, Position::Whole, cause);
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn each(
        &mut self,
        sql: &str,
        mut visit: impl FnMut(&Row<'_>, &mut Faults) -> rusqlite::Result<()>,
    ) -> rusqlite::Result<()> {
        let mut query = self.connection.prepare(sql)?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            visit(row, &mut self.faults)?;
        }
        Ok(())
    }

    fn check_integrity(&mut self) -> rusqlite::Result<bool> {
        let mut is_sound = true;
        self.each(&format!("PRAGMA integrity_check({MAX_INTEGRITY_ERRORS})"), |row, faults| {
            let message = String::from_utf8_lossy(row.get_ref(0)?.as_bytes()?);
            for line in message.lines().filter(|line| *line != "ok" && !line.starts_with("***")) {
                is_sound = false;
                faults.add(
                    FaultKind::Integrity,
                    Position::Whole,
                    format_args!("SQLite's integrity check: {line}"),
                );
            }
            Ok(())
        })?;
        Ok(is_sound)
    }

    fn check_keys(&mut self, shard: &Shard) -> rusqlite::Result<()> {
        // Reading checks the keys of records, but not the track of a sample.
        let is_left = |table: &&String| *table == "sample" || !records::is_read(table);
        for table in shard.tables.keys().filter(is_left) {
            self.each(
                &format!("PRAGMA foreign_key_check({})", shard.table(table)),
                |row, faults| {
                    let (id, parent) = (
                        row.get::<_, Option<i64>>(1)?.unwrap_or_default(),
                        row.get::<_, String>(2)?,
                    );
                    let cause = format_args!(
                        "row {id} of rocpd_{table} refers to a row that {parent} lacks"
                    );
                    faults.add(FaultKind::DanglingKey, Position::Whole, cause);
                    Ok(())
                },
            )?;
        }
        Ok(())
    }

    /// Checks the encoding of text that reading the records may not come across.
    fn check_text(
        &mut self,
        shard: &Shard,
        table: &'static str,
        column: &str,
    ) -> rusqlite::Result<()> {
        let short = table.trim_start_matches("rocpd_");
        if !shard.has(short, column) {
            return Ok(());
        }
        self.each(&format!("SELECT rowid, {column} FROM {}", shard.table(short)), |row, faults| {
            if row.get_ref(1)?.as_bytes().is_ok_and(|bytes| !bytes.is_ascii()) {
                Cells::new(row, table, faults).text();
            }
            Ok(())
        })
    }

    fn count(&self, source: &str) -> rusqlite::Result<i64> {
        self.connection.query_row(&format!("SELECT count(*) FROM {source}"), [], |row| row.get(0))
    }

    fn check_view(
        &mut self,
        view: &str,
        rows: &dyn Fn(&Shard) -> Option<[String; 2]>,
    ) -> rusqlite::Result<()> {
        let (mut least, mut most) = (0, 0);
        for [fewest, all] in self.schema.shards.iter().filter_map(rows) {
            let count = self.count(&all)?;
            most += count;
            least += if count == 0 || fewest == all { count } else { self.count(&fewest)? };
        }
        let shown = self.count(&quote(view))?;
        if !(least..=most).contains(&shown) {
            let stored = shown.clamp(least.min(most), most);
            let cause =
                format_args!("the view {view} shows {shown} rows where the tables hold {stored}");
            self.faults.add(FaultKind::HiddenRows, Position::Whole, cause);
        }
        Ok(())
    }

    fn read_summary(
        &mut self,
        view: &'static str,
        source: StatisticSource,
    ) -> rusqlite::Result<()> {
        let columns = match source {
            StatisticSource::BusyView => "agent_id, GpuTime, Busy",
            _ => "name, total_calls, total_duration, average, percentage",
        };
        let mut statistics = Vec::new();
        self.each(&format!("SELECT 0, {columns} FROM {view}"), |row, faults| {
            let mut row = Cells::new(row, view, faults);
            row.position = Position::Row(view, statistics.len() as u64 + 1);
            let mut statistic =
                Statistic { source, position: row.position, ..Statistic::default() };
            if source == StatisticSource::BusyView {
                (statistic.agent, statistic.total) =
                    (row.integer().map(AgentRef::Node), row.integer());
            } else {
                (statistic.name, statistic.calls) = (Some(Name::from(row.string())), row.integer());
                statistic.total =
                    row.real().map(|microseconds| (microseconds * 1e3).round() as u64);
                statistic.mean = row.real().map(|microseconds| microseconds * 1e3);
            }
            statistics.push(Statistic { percent: row.real(), ..statistic });
            Ok(())
        })?;
        self.statistics.append(&mut statistics);
        Ok(())
    }
}

/// Each view that shows the rows of a table. Where the two numbers differ, releases do.
fn expectations() -> Vec<Expectation> {
    fn expect(
        view: &str,
        table: &'static str,
        rows: impl Fn(&Shard, String) -> [String; 2] + 'static,
    ) -> Expectation {
        let rows = move |shard: &Shard| {
            shard.tables.contains_key(table).then(|| rows(shard, shard.table(table)))
        };
        (view.to_owned(), Box::new(rows))
    }
    let all = |_: &Shard, table: String| [table.clone(), table];
    let mut views: Vec<_> =
        KNOWN_TABLES.iter().map(|table| expect(&format!("rocpd_{table}"), table, all)).collect();
    views.extend([
        expect("regions", "region", all),
        expect("kernels", "kernel_dispatch", all),
        expect("memory_copies", "memory_copy", all),
        expect("kernel_symbols", "info_kernel_symbol", all),
        expect("samples", "sample", samples),
        expect("sample_regions", "sample", samples),
        expect("memory_allocations", "memory_allocate", |_, table| {
            [format!("{table} WHERE level IS NOT 'SCRATCH'"), table]
        }),
        expect("scratch_memory", "memory_allocate", |_, table| {
            [(); 2].map(|()| format!("{table} WHERE level = 'SCRATCH'"))
        }),
        expect("pmc_events", "pmc_event", |shard, table| [dispatch_counters(shard, &table), table]),
        expect("counters_collection", "pmc_event", |shard, table| {
            [dispatch_counters(shard, &table), format!("{table} p")]
                .map(|rows| format!("(SELECT DISTINCT p.event_id, p.pmc_id FROM {rows})"))
        }),
    ]);
    views
}

/// Samples that belong to no thread, such as streaming counters, need not be shown.
fn samples(shard: &Shard, table: String) -> [String; 2] {
    let tracks = shard.table("track");
    [format!("{table} WHERE track_id NOT IN (SELECT id FROM {tracks} WHERE tid IS NULL)"), table]
}

/// The counter values of dispatches, without those of page migrations and streaming counters.
fn dispatch_counters(shard: &Shard, table: &str) -> String {
    let (events, strings) = (shard.table("event"), shard.table("string"));
    let sample = shard.columns("pmc_event", "p", &["sample_id"]);
    format!(
        "{table} p LEFT JOIN {events} e ON e.id = p.event_id LEFT JOIN {strings} s ON s.id = e.category_id \
         WHERE {sample} IS NULL AND ifnull(s.string, 'KERNEL_DISPATCH') = 'KERNEL_DISPATCH'"
    )
}
