//! The agents of a process, and their labels.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::node_id;
use crate::write::{AgentIndex, vocabulary};
use crate::{Agent, AgentKind, AgentRef};

/// Handles are opaque, so an agent that came without one gets its node id plus this.
const FIRST_HANDLE: u64 = 1000;

pub(in crate::write) struct Agents {
    by_node: BTreeMap<u64, Agent>,
    resolved: FxHashMap<AgentRef, u64>,
    index: AgentIndex,
}

/// How an agent is shown: `Agent` or its type, and a number.
pub(in crate::write) struct Label {
    pub(in crate::write) word: &'static str,
    pub(in crate::write) number: u64,
    /// `CPU`, `GPU` or `UNK`.
    pub(in crate::write) kind: &'static str,
}

impl Agents {
    pub(super) fn new(agents: Vec<Agent>, index: AgentIndex) -> Self {
        let mut table = Self { by_node: BTreeMap::new(), resolved: FxHashMap::default(), index };
        agents.into_iter().for_each(|agent| table.insert(agent));
        table
    }

    fn insert(&mut self, mut agent: Agent) {
        agent.handle.get_or_insert(agent.node_id.wrapping_add(FIRST_HANDLE));
        self.by_node.insert(agent.node_id, agent);
    }

    pub(in crate::write) fn iter(&self) -> impl Iterator<Item = &Agent> {
        self.by_node.values()
    }

    pub(in crate::write) fn get(&self, node: Option<u64>) -> Option<&Agent> {
        self.by_node.get(&node?)
    }

    pub(in crate::write) fn label(&self, agent: Option<AgentRef>) -> Option<Label> {
        let agent = self.get(node_id(agent))?;
        let kind = vocabulary::agent_type(agent.kind);
        let (word, number) = match self.index {
            AgentIndex::Absolute => ("Agent", agent.node_id),
            AgentIndex::Relative => ("Agent", agent.logical_node_id),
            AgentIndex::TypeRelative => (kind, agent.type_index),
        };
        Some(Label { word, number, kind })
    }

    /// `reference` by node id. An agent that the table lacks is added, as one of this `kind`.
    pub(super) fn resolve(&mut self, reference: AgentRef, kind: AgentKind) -> AgentRef {
        if matches!(reference, AgentRef::Null | AgentRef::Dangling(_)) {
            return reference;
        }
        let node = self.resolved.get(&reference).copied().unwrap_or_else(|| {
            let node = self.find(reference).unwrap_or_else(|| self.add(reference));
            *self.resolved.entry(reference).or_insert(node)
        });
        if kind != AgentKind::Other && self.by_node[&node].kind == AgentKind::Other {
            let type_index = self.iter().filter(|agent| agent.kind == kind).count() as u64;
            self.insert(Agent { kind, type_index, ..self.by_node[&node].clone() });
        }
        AgentRef::Node(node)
    }

    fn find(&self, reference: AgentRef) -> Option<u64> {
        let logical = |index| self.iter().find(|agent| agent.logical_node_id == index);
        let agent = match reference {
            AgentRef::Node(node) => self.get(Some(node)),
            AgentRef::Logical(index) => logical(index),
            AgentRef::Index(index) => logical(index).or_else(|| self.get(Some(index))),
            AgentRef::Typed(kind, index) => {
                self.iter().find(|agent| (agent.kind, agent.type_index) == (kind, index))
            }
            AgentRef::Null | AgentRef::Dangling(_) => None,
        };
        agent.map(|agent| agent.node_id)
    }

    fn add(&mut self, reference: AgentRef) -> u64 {
        let unused = (0..).find(|node| !self.by_node.contains_key(node)).unwrap_or(0);
        let agent = match reference {
            AgentRef::Typed(kind, type_index) => {
                // Its other numbers are unknown, so only this label is true.
                self.index = AgentIndex::TypeRelative;
                Agent {
                    kind,
                    type_index,
                    node_id: unused,
                    logical_node_id: unused,
                    ..Agent::default()
                }
            }
            AgentRef::Node(index) | AgentRef::Logical(index) | AgentRef::Index(index) => {
                let node_id = if self.by_node.contains_key(&index) { unused } else { index };
                Agent { node_id, logical_node_id: index, ..Agent::default() }
            }
            AgentRef::Null | AgentRef::Dangling(_) => return unused,
        };
        let node = agent.node_id;
        self.insert(agent);
        node
    }
}
