//! Agents' labels as integers, and what they stand for.

use std::collections::BTreeSet;

use rocprof_oracle_formats::{Agent, AgentKind, AgentRef};

use super::processes::Processes;
use super::source::Source;

pub(crate) fn pack_agent(agent: AgentRef) -> u64 {
    let (tag, number) = match agent {
        AgentRef::Null => (0, 0),
        AgentRef::Node(number) => (1, number),
        AgentRef::Logical(number) => (2, number),
        AgentRef::Index(number) => (3, number),
        AgentRef::Typed(AgentKind::Cpu, number) => (4, number),
        AgentRef::Typed(AgentKind::Gpu, number) => (5, number),
        AgentRef::Typed(_, number) => (6, number),
        AgentRef::Dangling(number) => (7, number),
        _ => (7, 0),
    };
    // The tag goes low, so that the usual agents take one byte.
    number << 3 | tag
}

pub(crate) fn unpack_agent(packed: u64) -> AgentRef {
    let number = packed >> 3;
    match packed & 7 {
        0 => AgentRef::Null,
        1 => AgentRef::Node(number),
        2 => AgentRef::Logical(number),
        3 => AgentRef::Index(number),
        4 => AgentRef::Typed(AgentKind::Cpu, number),
        5 => AgentRef::Typed(AgentKind::Gpu, number),
        6 => AgentRef::Typed(AgentKind::Other, number),
        _ => AgentRef::Dangling(number),
    }
}

pub(crate) fn describe_agent(packed: u64) -> String {
    match unpack_agent(packed) {
        AgentRef::Node(number) => format!("node {number}"),
        AgentRef::Logical(number) | AgentRef::Index(number) => format!("Agent {number}"),
        AgentRef::Typed(kind, number) => format!("{} {number}", format!("{kind:?}").to_uppercase()),
        AgentRef::Dangling(key) => format!("the unknown agent {key}"),
        _ => "no agent".to_owned(),
    }
}

/// One label for all the ways of naming an agent: its node, if `agents` has it.
pub(crate) fn canonical_agent(agents: &[Agent], packed: u64) -> u64 {
    let label = unpack_agent(packed);
    let is_meant = |agent: &&Agent| match label {
        AgentRef::Index(index) | AgentRef::Logical(index) => agent.logical_node_id == index,
        AgentRef::Typed(kind, index) => agent.kind == kind && agent.type_index == index,
        _ => false,
    };
    pack_agent(match (agents.iter().find(is_meant), label) {
        (Some(agent), _) => AgentRef::Node(agent.node_id),
        (None, AgentRef::Logical(index) | AgentRef::Index(index)) if agents.is_empty() => {
            AgentRef::Node(index)
        }
        (None, label) => label,
    })
}

/// Reads `Agent 2` as node 2.
pub(super) fn as_absolute(packed: u64) -> u64 {
    match unpack_agent(packed) {
        AgentRef::Index(node) | AgentRef::Logical(node) => pack_agent(AgentRef::Node(node)),
        _ => packed,
    }
}

/// Files do not record whether `Agent 2` is a relative or an absolute index. This tells by which
/// reading more of the source's records are on agents that the run used.
pub(super) fn has_absolute_indices(source: &Source, exact: &Source, processes: &Processes) -> bool {
    let loads = |source| {
        Source::agent_loads(source)
            .map(|(owner, agent, count)| (processes.index(owner), agent, count))
    };
    let nodes =
        loads(exact).filter(|(_, agent, _)| matches!(unpack_agent(*agent), AgentRef::Node(_)));
    let used: BTreeSet<_> = nodes.map(|(process, agent, _)| (process, agent)).collect();
    let score = |read: fn(u64) -> u64| -> u64 {
        let fits = |(process, agent, _): &(usize, u64, u64)| {
            let agents = &processes.all[*process].agents;
            let node = canonical_agent(agents, read(*agent));
            let exists =
                agents.iter().any(|agent| pack_agent(AgentRef::Node(agent.node_id)) == node);
            exists && (used.is_empty() || used.contains(&(*process, node)))
        };
        loads(source).filter(fits).map(|(.., count)| count).sum()
    };
    score(as_absolute) > score(|agent| agent)
}
