//! The `rocpd_info_*` tables, which describe the process.

use std::collections::BTreeSet;

use rusqlite::Result;
use serde_json::Value;

use super::database::Database;
use crate::write::json::tables;
use crate::write::run::Run;
use crate::write::vocabulary;
use crate::{AgentKind, CodeObject, Name};

/// The threads, queues and streams that records have named.
#[derive(Default)]
pub(super) struct Mentioned {
    pub(super) threads: BTreeSet<u64>,
    pub(super) queues: BTreeSet<u64>,
    pub(super) streams: BTreeSet<u64>,
}

/// The id of the machine, which is the same for all its processes.
pub(super) fn node_id(run: &Run) -> u64 {
    let node = run.process.node.clone().unwrap_or_default();
    Name::from(node.machine_id + &node.hostname).digest() >> 33
}

pub(super) fn write(database: &mut Database, run: &Run, mentioned: &Mentioned) -> Result<()> {
    write_process(database, run)?;
    for &thread in &mentioned.threads {
        let (id, parent) = (thread, run.process.parent_pid);
        database.insert("info_thread", &[("id", &id), ("tid", &id), ("ppid", &parent)])?;
    }
    for (table, word, ids) in
        [("info_queue", "Queue", &mentioned.queues), ("info_stream", "Stream", &mentioned.streams)]
    {
        for &id in ids {
            let name = if id == 0 { format!("Default {word}") } else { format!("{word} {id}") };
            database.insert(table, &[("id", &id), ("name", &name)])?;
        }
    }
    write_agents(database, run)?;
    write_code(database, run)?;
    write_counters(database, run)
}

fn write_process(database: &mut Database, run: &Run) -> Result<()> {
    let process = &run.process;
    let (node, node_id) = (process.node.clone().unwrap_or_default(), node_id(run));
    database.insert(
        "info_node",
        &[
            ("id", &node_id),
            ("hash", &node_id),
            ("machine_id", &node.machine_id),
            ("system_name", &node.system_name),
            ("hostname", &node.hostname),
            ("release", &node.release),
            ("version", &node.version),
            ("hardware_name", &node.hardware_name),
            ("domain_name", &node.domain_name),
        ],
    )?;
    database.insert(
        "info_process",
        &[
            ("id", &process.pid.unwrap_or(0)),
            ("nid", &node_id),
            ("ppid", &process.parent_pid),
            ("pid", &process.pid),
            ("init", &process.init_time),
            ("fini", &process.fini_time),
            ("start", &process.init_time),
            ("end", &process.fini_time),
            ("command", &process.command.join(" ")),
            ("extdata", &Value::Object(run.config())),
        ],
    )?;
    Ok(())
}

fn write_agents(database: &mut Database, run: &Run) -> Result<()> {
    for agent in run.agents.iter() {
        let property = |key| agent.properties.get(key).cloned();
        let kind = (agent.kind != AgentKind::Other).then(|| vocabulary::agent_type(agent.kind));
        database.insert(
            "info_agent",
            &[
                ("id", &agent.node_id),
                ("type", &kind),
                ("absolute_index", &agent.node_id),
                ("logical_index", &agent.logical_node_id),
                ("type_index", &agent.type_index),
                ("uuid", &property("device_id")),
                ("name", &agent.name),
                ("model_name", &property("model_name")),
                ("vendor_name", &property("vendor_name")),
                ("product_name", &property("product_name")),
                ("user_name", &property("product_name")),
                ("extdata", &tables::agent(agent)),
            ],
        )?;
    }
    Ok(())
}

fn write_code(database: &mut Database, run: &Run) -> Result<()> {
    let mut unlisted: BTreeSet<_> = run.symbols.iter().map(|it| it.code_object_id).collect();
    for object in &run.process.code_objects {
        unlisted.remove(&object.id);
        write_code_object(database, object, run)?;
    }
    for id in unlisted {
        write_code_object(database, &CodeObject { id, ..CodeObject::default() }, run)?;
    }
    for symbol in run.symbols.iter() {
        database.insert(
            "info_kernel_symbol",
            &[
                ("id", &symbol.id),
                ("code_object_id", &symbol.code_object_id),
                ("kernel_name", &symbol.mangled),
                ("display_name", &symbol.formatted),
                ("kernel_object", &symbol.kernel_object),
                ("kernarg_segment_size", &symbol.kernarg_segment_size),
                ("kernarg_segment_alignment", &symbol.kernarg_segment_alignment),
                ("group_segment_size", &symbol.group_segment_size),
                ("private_segment_size", &symbol.private_segment_size),
                ("sgpr_count", &symbol.sgpr_count),
                ("arch_vgpr_count", &symbol.vgpr_count),
                ("accum_vgpr_count", &symbol.accum_vgpr_count),
                ("extdata", &tables::symbol(&symbol)),
            ],
        )?;
    }
    Ok(())
}

fn write_code_object(database: &mut Database, object: &CodeObject, run: &Run) -> Result<u64> {
    database.insert(
        "info_code_object",
        &[
            ("id", &object.id),
            ("agent_id", &run.agents.get(object.agent).and(object.agent)),
            ("uri", &object.uri),
            ("load_base", &object.load_base),
            ("load_size", &object.load_size),
            ("load_delta", &object.load_delta.cast_unsigned()),
            ("extdata", &tables::code_object(object, run)),
        ],
    )
}

fn write_counters(database: &mut Database, run: &Run) -> Result<()> {
    for counter in &run.process.counters {
        database.insert(
            "info_pmc",
            &[
                ("id", &counter.id),
                ("agent_id", &run.agents.get(counter.agent).and(counter.agent)),
                ("target_arch", &"GPU"),
                ("name", &counter.name),
                ("symbol", &counter.name),
                ("description", &counter.description),
                ("component", &"rocm"),
                ("value_type", &"ABS"),
                ("block", &counter.block),
                ("expression", &counter.expression),
                ("is_constant", &u64::from(counter.is_constant)),
                ("is_derived", &u64::from(counter.is_derived)),
                ("extdata", &tables::counter(counter, run)),
            ],
        )?;
    }
    Ok(())
}
