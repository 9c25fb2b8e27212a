//! The tables and views of a rocpd database, expanded from the SQL files beside this one.

pub(crate) const VERSION: &str = "3";

/// Column groups that `tables.sql` names with a `$`.
const TABLE_PARTS: [(&str, &str); 7] = [
    (
        "$owned",
        "$keyed, nid INTEGER DEFAULT $nid REFERENCES rocpd_info_node@ (id), \
         pid INTEGER DEFAULT $pid REFERENCES rocpd_info_process@ (id)",
    ),
    ("$keyed", "id INTEGER PRIMARY KEY, guid TEXT NOT NULL DEFAULT '$guid'"),
    ("$thread", "tid INTEGER REFERENCES rocpd_info_thread@ (id)"),
    ("$times", "start BIGINT, \"end\" BIGINT"),
    (
        "$lanes",
        "queue_id INTEGER REFERENCES rocpd_info_queue@ (id), \
         stream_id INTEGER REFERENCES rocpd_info_stream@ (id)",
    ),
    ("$event", "event_id INTEGER REFERENCES rocpd_event@ (id)"),
    ("$extdata", "extdata JSONB NOT NULL DEFAULT '{}'"),
];

/// Column groups and joins that `views.sql` names with a `$`. They call the main table `record`.
const VIEW_PARTS: [(&str, &str); 10] = [
    ("$span", "record.start, record.\"end\", record.\"end\" - record.start AS duration"),
    ("$correlation", "event.stack_id, event.parent_stack_id, event.correlation_id AS corr_id"),
    (
        "$agent_numbers",
        "agent.absolute_index AS agent_abs_index, agent.logical_index AS agent_log_index, \
         agent.type_index AS agent_type_index, agent.type AS agent_type",
    ),
    // Microseconds; the average is cut to whole nanoseconds first, as in rocprofv3's databases.
    (
        "$ranking",
        "name, count(*) AS total_calls, sum(duration) / 1e3 AS total_duration, \
         sum(duration) / count(*) / 1e3 AS average, \
         1e2 * sum(duration) / sum(sum(duration)) OVER () AS percentage",
    ),
    (
        "$readings",
        "rocpd_pmc_event reading
JOIN rocpd_kernel_dispatch record
  ON (record.guid, record.event_id) = (reading.guid, reading.event_id)
LEFT JOIN rocpd_info_pmc counter ON (counter.guid, counter.id) = (reading.guid, reading.pmc_id)",
    ),
    (
        "$event",
        "
LEFT JOIN rocpd_event event ON (event.guid, event.id) = (record.guid, record.event_id)
LEFT JOIN rocpd_string category ON (category.guid, category.id) = (event.guid, event.category_id)",
    ),
    (
        "$agent",
        "
LEFT JOIN rocpd_info_agent agent ON (agent.guid, agent.id) = (record.guid, record.agent_id)",
    ),
    (
        "$lanes",
        "
LEFT JOIN rocpd_info_queue queue ON (queue.guid, queue.id) = (record.guid, record.queue_id)
LEFT JOIN rocpd_info_stream stream ON (stream.guid, stream.id) = (record.guid, record.stream_id)",
    ),
    (
        "$symbol",
        "
LEFT JOIN rocpd_info_kernel_symbol symbol
  ON (symbol.guid, symbol.id) = (record.guid, record.kernel_id)",
    ),
    (
        "$renamed",
        "
LEFT JOIN rocpd_string renamed
  ON (renamed.guid, renamed.id) = (record.guid, record.region_name_id)",
    ),
];

/// The end of the name of every table of the process with this `guid`.
pub(super) fn suffix(guid: &str) -> String {
    format!("_{}", guid.replace('-', "_"))
}

/// Statements that create the tables of one process, each with a view of its plain name.
/// `guid` must be hexadecimal digits and hyphens.
pub(super) fn tables(guid: &str, node: i64, pid: i64) -> String {
    create(include_str!("tables.sql"), guid, node, pid)
}

/// As [`tables`], for one `table` of work on a queue that a later schema added.
pub(super) fn later_table(table: &str, guid: &str, node: i64, pid: i64) -> String {
    let columns = "$owned, $thread, $times, name_id INTEGER REFERENCES rocpd_string@ (id), \
        agent_id INTEGER REFERENCES rocpd_info_agent@ (id), $lanes, $event, $extdata";
    create(&format!("CREATE TABLE {table}@ ({columns});\n"), guid, node, pid)
}

fn create(tables: &str, guid: &str, node: i64, pid: i64) -> String {
    let mut sql = expand(tables, &TABLE_PARTS)
        .replace("$guid", guid)
        .replace("$nid", &node.to_string())
        .replace("$pid", &pid.to_string());
    for line in tables.lines() {
        if let Some((name, _)) = line.strip_prefix("CREATE TABLE ").and_then(|x| x.split_once('@'))
        {
            sql += &format!("CREATE VIEW {name} AS SELECT * FROM {name}@;\n");
        }
    }
    sql.replace('@', &suffix(guid))
}

/// The name of each data and summary view, and the statement that creates it.
pub(crate) fn views() -> Vec<(String, String)> {
    expand(include_str!("views.sql"), &VIEW_PARTS)
        .split_terminator(';')
        .filter_map(|sql| Some((sql.split_whitespace().nth(2)?.to_owned(), sql.trim().to_owned())))
        .collect()
}

/// Statements that keep streamed counters out of the views of a dispatch's counters.
pub(super) fn views_without_streamed_counters() -> String {
    let (all, own) = (
        "rocpd_pmc_event reading",
        "(SELECT * FROM rocpd_pmc_event WHERE sample_id IS NULL) reading",
    );
    let views = views().into_iter().filter(|(_, sql)| sql.contains(all));
    views.map(|(name, sql)| format!("DROP VIEW {name}; {};", sql.replace(all, own))).collect()
}

fn expand(file: &str, parts: &[(&str, &str)]) -> String {
    let code: String = file.split_inclusive('\n').filter(|line| !line.starts_with("--")).collect();
    parts.iter().fold(code, |sql, (name, text)| sql.replace(name, text))
}
