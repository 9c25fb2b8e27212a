//! What a JSON file says about the process. rocpd stores the same objects beside its rows.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::object::write_array;
use crate::read::ORACLE_MARK;
use crate::write::run::Run;
use crate::write::statistics::{Durations, RankedDomain};
use crate::{Agent, AgentKind, CodeObject, Counter, KernelSymbol};

/// Writes the members of the process's object that come before its strings and records.
pub(super) fn write_members(run: &Run, output: &mut impl Write) -> io::Result<()> {
    let process = &run.process;
    for (key, value) in [
        ("metadata", metadata(run)),
        ("agents", run.agents.iter().map(agent).collect()),
        ("counters", process.counters.iter().map(|it| counter(it, run)).collect()),
        ("code_objects", process.code_objects.iter().map(|it| code_object(it, run)).collect()),
    ] {
        write!(output, r#""{key}":{value},"#)?;
    }
    let blank = (!run.symbols.contains(0)).then(Default::default);
    output.write_all(br#""kernel_symbols":"#)?;
    let symbols = blank.into_iter().chain(run.symbols.iter());
    write_array(output, symbols, |output, it| write!(output, "{}", symbol(&it)))?;
    output.write_all(br#","host_functions":[],"summary":"#)?;
    write_array(output, run.summary.iter().flat_map(|it| &it.domains), write_domain)?;
    output.write_all(b",")
}

fn metadata(run: &Run) -> Value {
    let process = &run.process;
    without_unknown(json!({
        "writer": ORACLE_MARK,
        "node": process.node,
        "pid": process.pid,
        "init_time": process.init_time,
        "fini_time": process.fini_time,
        "command": process.command,
        "config": run.config(),
    }))
}

pub(in crate::write) fn agent(agent: &Agent) -> Value {
    let mut object = Value::Object(agent.properties.clone());
    object["id"] = json!({ "handle": agent.handle });
    object["type"] = json!(match agent.kind {
        AgentKind::Cpu => 1,
        AgentKind::Gpu => 2,
        AgentKind::Other => agent.properties.get("type").and_then(Value::as_u64).unwrap_or(0),
    });
    object["name"] = json!(agent.name);
    object["node_id"] = json!(agent.node_id);
    object["logical_node_id"] = json!(agent.logical_node_id);
    object["logical_node_type_id"] = json!(agent.type_index);
    object
}

fn agent_id(node: Option<u64>, run: &Run) -> Option<Value> {
    run.agents.get(node).map(|agent| json!({ "handle": agent.handle }))
}

pub(in crate::write) fn counter(counter: &Counter, run: &Run) -> Value {
    let dimensions = counter.dimensions.iter();
    let dimensions =
        dimensions.map(|it| json!({ "id": it.id, "instance_size": it.size, "name": it.name }));
    without_unknown(json!({
        "agent_id": agent_id(counter.agent, run),
        "id": { "handle": counter.id },
        "is_constant": u8::from(counter.is_constant),
        "is_derived": u8::from(counter.is_derived),
        "name": *counter.name,
        "description": counter.description,
        "block": counter.block,
        "expression": counter.expression,
        "dimensions": dimensions.collect::<Value>(),
    }))
}

pub(in crate::write) fn code_object(object: &CodeObject, run: &Run) -> Value {
    without_unknown(json!({
        "code_object_id": object.id,
        "agent_id": agent_id(object.agent, run),
        "uri": object.uri,
        "load_base": object.load_base,
        "load_size": object.load_size,
        "load_delta": object.load_delta,
    }))
}

pub(in crate::write) fn symbol(symbol: &KernelSymbol) -> Value {
    without_unknown(json!({
        "kernel_id": symbol.id,
        "code_object_id": symbol.code_object_id,
        "kernel_name": *symbol.mangled,
        "formatted_kernel_name": *symbol.formatted,
        "demangled_kernel_name": symbol.demangled.as_deref(),
        "truncated_kernel_name": symbol.truncated.as_deref(),
        "kernel_object": symbol.kernel_object,
        "kernarg_segment_size": symbol.kernarg_segment_size,
        "kernarg_segment_alignment": symbol.kernarg_segment_alignment,
        "group_segment_size": symbol.group_segment_size,
        "private_segment_size": symbol.private_segment_size,
        "sgpr_count": symbol.sgpr_count,
        "arch_vgpr_count": symbol.vgpr_count,
        "accum_vgpr_count": symbol.accum_vgpr_count,
    }))
}

fn write_domain(output: &mut impl Write, domain: &RankedDomain) -> io::Result<()> {
    let mut stats = durations(&domain.total);
    stats["operations"] = json!([]);
    let text =
        json!({ "domain": domain.category.as_str().to_uppercase(), "stats": stats }).to_string();
    // There can be millions of names, so they are streamed in place of the empty array.
    let (before, after) = text.rsplit_once("[]").expect("the statistics have an array");
    output.write_all(before.as_bytes())?;
    write_array(output, domain.names(), |output, (name, it)| {
        write!(output, "{}", json!({ "key": *name, "value": durations(&it) }))
    })?;
    output.write_all(after.as_bytes())
}

fn durations(durations: &Durations) -> Value {
    without_unknown(json!({
        "count": durations.count,
        "sum": u64::try_from(durations.sum).ok(),
        "sqr": u64::try_from(durations.squares).ok(),
        "min": durations.min,
        "max": durations.max,
        "mean": durations.mean(),
        "stddev": durations.variance().sqrt(),
        "variance": durations.variance(),
    }))
}

fn without_unknown(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null());
    }
    object
}
