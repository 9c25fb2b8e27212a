//! Shows the sink the rows of the side tables, and the digests of `rocpd_arg`.

use std::collections::BTreeMap;

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use rustc_hash::FxHashMap;
use serde_json::Value;
use serde_json::value::RawValue;

use super::info::Info;
use super::schema::Shard;
use crate::model::{ArgumentDigest, Category, Properties, TableEntry};
use crate::read::{Output, json};

struct Table {
    name: &'static str,
    key_in_json: &'static str,
    /// A counter's `extdata` is its agent's, and not a copy of the entry.
    has_copy: bool,
    /// The columns that JSON has under the same name.
    same: &'static str,
    /// Further columns, and their keys in JSON.
    renamed: &'static [(&'static str, &'static str)],
}

const AGENT_HANDLE: &str = "agent_id_handle";

/// The agents come first, since code objects refer to them.
const TABLES: [Table; 4] = [
    Table {
        name: "info_agent",
        key_in_json: "agents",
        has_copy: true,
        same: "type name model_name vendor_name product_name",
        renamed: &[
            ("absolute_index", "node_id"),
            ("logical_index", "logical_node_id"),
            ("type_index", "logical_node_type_id"),
            ("user_name", "product_name"),
        ],
    },
    Table {
        name: "info_code_object",
        key_in_json: "code_objects",
        has_copy: true,
        same: "uri load_base load_size load_delta",
        renamed: &[("id", "code_object_id"), ("agent_id", AGENT_HANDLE)],
    },
    Table {
        name: "info_kernel_symbol",
        key_in_json: "kernel_symbols",
        has_copy: true,
        same: "code_object_id kernel_name kernel_object kernarg_segment_size \
            kernarg_segment_alignment group_segment_size private_segment_size sgpr_count \
            arch_vgpr_count accum_vgpr_count",
        renamed: &[("id", "kernel_id"), ("display_name", "formatted_kernel_name")],
    },
    Table {
        name: "info_pmc",
        key_in_json: "counters",
        has_copy: false,
        same: "name symbol description block expression is_constant is_derived",
        renamed: &[],
    },
];

/// Reading the same rows into [`Info`] has reported their faults.
pub(super) fn read_entries(
    connection: &Connection,
    shard: &Shard,
    info: &Info,
    output: &mut Output<'_>,
) -> rusqlite::Result<()> {
    let guid = info.processes.values().find_map(|(_, guid)| guid.as_ref());
    let mut agent_handles = FxHashMap::default();
    for table in TABLES.iter().filter(|table| shard.tables.contains_key(table.name)) {
        let same = table.same.split(' ').map(|column| (column, column));
        let (mut names, keys): (Vec<_>, Vec<_>) = same.chain(table.renamed.iter().copied()).unzip();
        names.extend(["id", if table.has_copy { "extdata" } else { "id" }]);
        let list = shard.columns(table.name, "t", &names);
        let mut query =
            connection.prepare(&format!("SELECT {list} FROM {} t", shard.table(table.name)))?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let extdata = row.get_ref(keys.len() + 1)?.as_bytes().unwrap_or_default();
            let object = object(extdata, output.sink.compares_formats());
            if table.key_in_json == "agents" {
                let id = row.get_ref(keys.len())?.as_i64().ok();
                agent_handles.extend(id.zip(json::agent_handle(&object)));
            }
            let mut columns = Vec::with_capacity(keys.len());
            for (index, &key) in keys.iter().enumerate() {
                let value = match row.get_ref(index)? {
                    ValueRef::Integer(id) if key == AGENT_HANDLE => {
                        agent_handles.get(&id).copied().into()
                    }
                    ValueRef::Integer(number) => number.into(),
                    ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
                    _ => Value::Null,
                };
                columns.push((key, value));
            }
            let table = table.key_in_json;
            output.sink.table_entry(&TableEntry {
                table,
                guid,
                object: &object,
                columns: &columns,
            });
        }
    }
    Ok(())
}

fn object(extdata: &[u8], with_caches: bool) -> Properties {
    let text = String::from_utf8_lossy(extdata);
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(&text).unwrap_or_default();
    let members = members.into_iter().filter(|(key, _)| with_caches || key != "caches");
    members.filter_map(|(key, raw)| Some((key, serde_json::from_str(raw.get()).ok()?))).collect()
}

/// Goes through `rocpd_arg` as it is stored, since sorting it to follow the regions is slow.
pub(super) fn read_argument_digests(
    connection: &Connection,
    shard: &Shard,
    output: &mut Output<'_>,
) -> rusqlite::Result<()> {
    if !shard.has("arg", "event_id") || !shard.tables.contains_key("event") {
        return Ok(());
    }
    let mut query = connection.prepare(&format!(
        "SELECT {}, {} FROM {} a CROSS JOIN {} e ON e.id = a.event_id",
        shard.columns("event", "e", &["category_id", "stack_id"]),
        shard.columns("arg", "a", &["name", "type", "value"]),
        shard.table("arg"),
        shard.table("event"),
    ))?;
    let mut kind_query = connection
        .prepare(&format!("SELECT string FROM {} WHERE id = ?", shard.table("string")))?;
    let mut categories = FxHashMap::default();
    let mut emit = |[kind, correlation]: [i64; 2], digest: ArgumentDigest| {
        let category = categories.entry(kind).or_insert_with(|| {
            let name = kind_query.query_row([kind], |row| row.get::<_, String>(0));
            name.ok().map(|name| Category::from_kind(&name))
        });
        if let Some(category) = category.as_ref().filter(|_| digest.count > 0) {
            output.sink.argument_digest(category, correlation.cast_unsigned(), digest);
        }
    };
    let (mut rows, mut call, mut digest) = (query.query([])?, [0; 2], ArgumentDigest::default());
    while let Some(row) = rows.next()? {
        let cell = |index| row.get_ref(index).unwrap_or(ValueRef::Null);
        let next = [0, 1].map(|index| cell(index).as_i64().unwrap_or_default());
        if next != call {
            emit(std::mem::replace(&mut call, next), std::mem::take(&mut digest));
        }
        let [name, kind, value] = [2, 3, 4].map(|index| cell(index).as_bytes().unwrap_or_default());
        digest.add(name, kind, value);
    }
    emit(call, digest);
    Ok(())
}
