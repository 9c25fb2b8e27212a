//! The counters that a run's own files define.

use std::path::Path;

use rocprof_oracle_formats::{self as formats, AgentKind, Format, Process};

use crate::model::{Agent, Counter, Dimension};
use crate::{Catalog, Error};

/// The catalog inside a JSON file or a rocpd database; of a merged one, its first process's.
pub(crate) fn catalog_of(path: &Path) -> Result<Catalog, Error> {
    let Some(format @ (Format::Json | Format::Rocpd)) = formats::recognise(path) else {
        return Err(Error::new(path, "not a listing of counters, nor a run's JSON or rocpd file"));
    };
    let contents = formats::peek(path, format);
    let Some(process) = contents.processes.iter().find(|process| !process.counters.is_empty())
    else {
        let fault = contents.faults.iter().flat_map(|fault| &fault.examples).next();
        return Err(match fault {
            Some(fault) => Error::new(path, format!("{}: {}", fault.position, fault.cause)),
            None => Error::new(path, "the run defines no counter"),
        });
    };
    let gpus = process.agents.iter().filter(|agent| agent.kind == AgentKind::Gpu);
    let mut agents: Vec<_> = gpus.map(|gpu| definitions(process, gpu)).collect();
    agents.sort_by_key(|agent| agent.gpu_index);
    Ok(Catalog { agents, partial: true })
}

/// What `process` defines for `gpu`.
pub(super) fn definitions(process: &Process, gpu: &formats::Agent) -> Agent {
    let of = |node| process.counters.iter().filter(move |c| c.agent.is_none_or(|id| id == node));
    // rocpd stores each counter once, under any one of the GPUs that share it.
    let alike = process.agents.iter().filter(|other| other.name == gpu.name);
    let owner = std::iter::once(gpu).chain(alike).find(|agent| of(agent.node_id).next().is_some());
    Agent {
        gpu_index: Some(gpu.type_index),
        name: Some(gpu.name.clone()),
        counters: owner.map(|owner| of(owner.node_id).map(counter).collect()),
        ..Agent::with_node_id(gpu.node_id)
    }
}

fn counter(defined: &formats::Counter) -> Counter {
    let dimension =
        |axis: &formats::Dimension| Dimension { name: axis.name.clone(), size: axis.size };
    let dimensions: Vec<_> = defined.dimensions.iter().map(dimension).collect();
    Counter {
        block: Some(defined.block.clone()).filter(|block| !block.is_empty()),
        expression: defined.is_derived.then(|| defined.expression.clone()),
        dimensions: (!dimensions.is_empty() && !defined.is_constant).then_some(dimensions),
        ..Counter::described(&defined.name, &defined.description)
    }
}
