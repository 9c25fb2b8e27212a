//! The query of a table of records, fitted to the columns that the database has.
//!
//! Schema 4 moves a record's process, thread, agent, queue and stream to its track, its kind to a
//! table of categories, and in 4.0 its times to a table of timestamps.

use super::columns::Column;
use super::schema::{Shard, quote};
use crate::model::Name;
use crate::read::{Output, details};

/// Selects a row's id, the key of its event, that event's id, the `columns`, and the `details`.
pub(super) struct Query {
    pub(super) sql: String,
    pub(super) columns: Vec<Column>,
    pub(super) details: Vec<Name>,
}

impl Query {
    pub(super) fn new(shard: &Shard, table: &str, by_event: bool, output: &mut Output<'_>) -> Self {
        let mut joins = format!("LEFT JOIN {} e ON e.id = t.event_id", shard.table("event"));
        let mut sources = vec![("t", table), ("e", "event")];
        if shard.has(table, "track_id") {
            joins += &format!(" LEFT JOIN {} k ON k.id = t.track_id", shard.table("track"));
            // What the record says itself is stored later, and so counts.
            sources.insert(0, ("k", "track"));
        }
        let (mut columns, mut details) = (Vec::new(), Vec::new());
        for (alias, source) in sources {
            for name in shard.tables.get(source).into_iter().flatten() {
                let (name, mut sql) = match name.strip_suffix("_id") {
                    Some(time @ ("start" | "end" | "timestamp")) => {
                        (time, shard.time(source, alias, time))
                    }
                    _ => (name.as_str(), format!("{alias}.{}", quote(name))),
                };
                match Column::named(source, name) {
                    Some(Column::Ignored) => {}
                    // Only a sample is named by its track.
                    Some(_) if (source, name) == ("track", "name_id") && table != "sample" => {}
                    Some(Column::Kind) if shard.has("info_category", "name") => {
                        let kinds = shard.table("info_category");
                        sql = format!("(SELECT c.name FROM {kinds} c WHERE c.id = {sql})");
                        columns.push((sql, Column::KindText));
                    }
                    Some(column) => columns.push((sql, column)),
                    None => {
                        let detail = details::name(name).filter(|_| source == table);
                        if !detail.as_deref().is_some_and(details::is_known) {
                            output.unknown(format!("column rocpd_{source}.{name}"));
                        }
                        details.extend(detail.map(|detail| (sql, detail)));
                    }
                }
            }
        }
        let (mut list, columns): (Vec<_>, _) = columns.into_iter().unzip();
        let (further, details): (Vec<_>, _) = details.into_iter().unzip();
        list.extend(further);
        let (list, table) = (list.join(", "), shard.table(table));
        let order = if by_event { " ORDER BY t.event_id" } else { "" };
        let sql = format!("SELECT t.id, t.event_id, e.id, {list} FROM {table} t {joins}{order}");
        Self { sql, columns, details }
    }
}
