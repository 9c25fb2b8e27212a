//! Agents' labels as integers, and what they stand for.

use rocprof_oracle_formats::{Agent, AgentKind, AgentRef};

const TAG_SHIFT: u32 = 56;
const NUMBER_MASK: u64 = (1 << TAG_SHIFT) - 1;

/// Files do not record whether `Agent 2` is a relative or an absolute index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Numbering {
    Relative,
    Absolute,
}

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
    (number & NUMBER_MASK) << 3 | tag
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
pub(crate) fn canonical_agent(agents: &[Agent], packed: u64, numbering: Numbering) -> u64 {
    let label = unpack_agent(packed);
    let is_meant = |agent: &&Agent| match (label, numbering) {
        (AgentRef::Index(node), Numbering::Absolute) => agent.node_id == node,
        (AgentRef::Index(index) | AgentRef::Logical(index), _) => agent.logical_node_id == index,
        (AgentRef::Typed(kind, index), _) => agent.kind == kind && agent.type_index == index,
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
