//! What the stored views show: whether they have every row, rightly, and their summaries.

use std::collections::BTreeSet;

use rusqlite::{ErrorCode, OptionalExtension};

use super::audit::Audit;
use super::cells::Cells;
use super::expected_views::{self, VIEWS, View};
use super::schema::{Shard, quote};
use crate::model::{AgentRef, FaultKind, Name, Position, Statistic, StatisticSource};
use crate::read::sheet::Sheet;

/// In a merged database, each row of a view that joins tables takes SQLite time in the square of
/// the number of shards. Past this many, only the views that unite the shards are counted.
const MAX_JOINED_SHARDS: usize = 16;

/// A view that is costly is not counted if its table has more rows than this.
const MAX_ROWS_OF_COSTLY_VIEW: i64 = 100_000;
/// A view treats all its rows alike, so the values of only the first are compared.
const ROWS_COMPARED: u32 = 1000;
/// The views that every schema has had, and that users' scripts start from.
const ESSENTIAL_VIEWS: [&str; 4] = ["regions", "kernels", "memory_copies", "memory_allocations"];

const SUMMARIES: [(&str, StatisticSource); 3] = [
    ("top", StatisticSource::TopView),
    ("top_kernels", StatisticSource::TopKernelsView),
    ("busy", StatisticSource::BusyView),
];

impl Audit<'_> {
    pub(super) fn check_views(&mut self) -> rusqlite::Result<()> {
        let schema = self.schema;
        let tables: BTreeSet<_> = schema.shards.iter().flat_map(|it| it.tables.keys()).collect();
        for table in tables {
            let view = format!("rocpd_{table}");
            if schema.has_view(&view) {
                let outcome = self.check_count(&view, table, expected_views::all);
                self.report(&view, outcome)?;
            }
        }
        for view in VIEWS.iter().filter(|_| schema.shards.len() <= MAX_JOINED_SHARDS) {
            let outcome = self.check_view(view);
            self.report(view.name, outcome)?;
        }
        Ok(())
    }

    fn check_view(&mut self, view: &View) -> rusqlite::Result<()> {
        let (name, stored) = (view.name, self.count_in_shards(&[view.table])?);
        if !self.schema.has_view(name) {
            let has_others = ESSENTIAL_VIEWS.iter().any(|other| self.schema.has_view(other));
            if stored > 0 && has_others && ESSENTIAL_VIEWS.contains(&name) {
                let cause =
                    format_args!("there is no view {name} for the {stored} rows of its table");
                self.faults.add(FaultKind::HiddenRows, Position::Whole, cause);
            }
            return Ok(());
        }
        if view.is_costly && stored > MAX_ROWS_OF_COSTLY_VIEW {
            return Ok(());
        }
        self.check_count(name, view.table, view.rows)?;
        // Ids repeat between the shards of a merged database.
        match &self.schema.shards[..] {
            [shard] if stored > 0 && !view.columns.is_empty() => self.check_values(view, shard),
            _ => Ok(()),
        }
    }

    fn check_values(&mut self, view: &View, shard: &Shard) -> rusqlite::Result<()> {
        let name = view.name;
        let shown = self.connection.prepare(&format!("SELECT * FROM {name}"))?;
        let has = |column| shown.column_names().any(|it| it.eq_ignore_ascii_case(column));
        let columns: Vec<_> = (view.columns.split(' '))
            .map(|column| column.split_once('=').unwrap_or((column, column)))
            .filter(|(column, stored)| {
                has(column) && stored.split('-').all(|it| shard.has(view.table, it))
            })
            .collect();
        if columns.is_empty() || !has("id") {
            return Ok(());
        }
        let cases = columns.iter().map(|(column, stored)| {
            let stored = stored.split('-').map(|it| format!("t.{}", quote(it)));
            format!(
                "WHEN v.{} IS NOT {} THEN '{column}' ",
                quote(column),
                Vec::from_iter(stored).join(" - ")
            )
        });
        let (cases, table) = (String::from_iter(cases), shard.table(view.table));
        let query = format!(
            "SELECT v.id, CASE {cases} END AS wrong FROM (SELECT * FROM {name} LIMIT {ROWS_COMPARED}) v \
             CROSS JOIN {table} t ON t.id = v.id WHERE wrong IS NOT NULL"
        );
        let read = |row: &rusqlite::Row<'_>| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?));
        if let Some((id, column)) = self.connection.query_row(&query, [], read).optional()? {
            let table = view.table;
            let cause = format_args!(
                "the view {name} shows a wrong {column} for row {id} of rocpd_{table}"
            );
            self.faults.add(FaultKind::Inconsistent, Position::Whole, cause);
        }
        Ok(())
    }

    pub(super) fn read_summaries(&mut self) -> rusqlite::Result<()> {
        if self.statistics_limit == 0 {
            return Ok(());
        }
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

    fn check_count(
        &mut self,
        view: &str,
        table: &str,
        rows: fn(&Shard, String) -> [String; 2],
    ) -> rusqlite::Result<()> {
        let (mut least, mut most) = (0, 0);
        let shards = self.schema.shards.iter().filter(|shard| shard.tables.contains_key(table));
        for [fewest, all] in shards.map(|shard| rows(shard, shard.table(table))) {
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
        let most = self.count_in_shards(&["string", "info_kernel_symbol", "info_agent"])?;
        // `busy` has a row for each agent, and so needs no limit.
        let is_by_name = source != StatisticSource::BusyView;
        let mut sheet = Sheet::new(if is_by_name { self.statistics_limit } else { usize::MAX });
        let mut count = 0;
        self.each(&format!("SELECT 0, {columns} FROM {view} LIMIT {most} + 1"), |row, faults| {
            let mut row = Cells::new(row, view, faults);
            count += 1;
            row.position = Position::Row(view, count);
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
            sheet.push(Statistic { percent: row.real(), ..statistic });
            Ok(())
        })?;
        if count as i64 > most {
            let cause =
                format_args!("the view {view} has more rows than there are names and agents");
            self.faults.add(FaultKind::Inconsistent, Position::Whole, cause);
        }
        let summed: &[_] = match source {
            StatisticSource::TopView => &["kernel_dispatch", "memory_copy", "region"],
            StatisticSource::BusyView => &["kernel_dispatch", "memory_copy"],
            _ => &["kernel_dispatch"],
        };
        if count == 0 && self.count_in_shards(summed)? > 0 {
            let cause = format_args!("the view {view} is empty, and the tables are not");
            self.faults.add(FaultKind::HiddenRows, Position::Whole, cause);
        }
        self.statistics.extend(sheet.finish());
        Ok(())
    }

    /// The rows of these tables, in the shards that have them.
    fn count_in_shards(&self, tables: &[&str]) -> rusqlite::Result<i64> {
        let all =
            self.schema.shards.iter().flat_map(|shard| tables.iter().map(move |it| (shard, it)));
        let present = all.filter(|(shard, table)| shard.tables.contains_key(**table));
        present.map(|(shard, table)| self.count(&shard.table(table))).sum()
    }
}
