//! What the stored views show: whether they have every row, and their summaries.

use rusqlite::ErrorCode;

use super::audit::Audit;
use super::cells::Cells;
use super::schema::{KNOWN_TABLES, Shard, quote};
use crate::model::{AgentRef, FaultKind, Name, Position, Statistic, StatisticSource};

/// A view, and SQL for the least and the most rows that it should have from one shard.
type Expectation = (String, Box<dyn Fn(&Shard) -> Option<[String; 2]>>);

/// In a merged database, each row of a view that joins tables takes SQLite time in the square of
/// the number of shards. Past this many, only the views that unite the shards are counted.
const MAX_JOINED_SHARDS: usize = 16;

const SUMMARIES: [(&str, StatisticSource); 3] = [
    ("top", StatisticSource::TopView),
    ("top_kernels", StatisticSource::TopKernelsView),
    ("busy", StatisticSource::BusyView),
];

impl Audit<'_> {
    pub(super) fn check_views(&mut self) -> rusqlite::Result<()> {
        let joins_are_cheap = self.schema.shards.len() <= MAX_JOINED_SHARDS;
        let is_checked = |view: &str| {
            self.schema.has_view(view) && (joins_are_cheap || view.starts_with("rocpd_"))
        };
        for (view, rows) in expectations().iter().filter(|(view, _)| is_checked(view)) {
            let outcome = self.check_view(view, rows);
            self.report(view, outcome)?;
        }
        Ok(())
    }

    pub(super) fn read_summaries(&mut self) -> rusqlite::Result<()> {
        for (view, source) in SUMMARIES.into_iter().filter(|(view, _)| self.schema.has_view(view)) {
            let outcome = self.read_summary(view, source);
            self.report(view, outcome)?;
        }
        Ok(())
    }

    /// A view whose SQL is at fault does not keep the others from being checked.
    fn report(&mut self, view: &str, outcome: rusqlite::Result<()>) -> rusqlite::Result<()> {
        match outcome {
            Err(error) if matches!(error.sqlite_error_code(), None | Some(ErrorCode::Unknown)) => {
                let cause =
                    format_args!("the view {view} cannot be read: {}", super::message(&error));
                self.faults.add(FaultKind::Corrupt, Position::Whole, cause);
                Ok(())
            }
            outcome => outcome,
        }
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
        let (mut statistics, most) = (Vec::new(), self.count_names()?);
        self.each(&format!("SELECT 0, {columns} FROM {view} LIMIT {most} + 1"), |row, faults| {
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
        if statistics.len() as i64 > most {
            let cause =
                format_args!("the view {view} has more rows than there are names and agents");
            self.faults.add(FaultKind::Inconsistent, Position::Whole, cause);
        }
        self.statistics.append(&mut statistics);
        Ok(())
    }

    /// The most rows that a summary can have.
    fn count_names(&self) -> rusqlite::Result<i64> {
        let tables = |shard: &Shard| {
            ["string", "info_kernel_symbol", "info_agent"].map(|table| shard.table(table))
        };
        self.schema.shards.iter().flat_map(tables).map(|table| self.count(&table)).sum()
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
