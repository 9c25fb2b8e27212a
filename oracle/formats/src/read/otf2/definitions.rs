//! The global definitions of an archive, and whether they are sound.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::anchor::Anchor;
use super::buffer::{self, Cursor, Malformed, Parsed, UNDEFINED};
use crate::id_table::{Budget, IdTable};
use crate::model::{FaultKind, Faults, Name, Node, Position, Process, Step, Writer};
use crate::read::text::repair;

const CLOCK_PROPERTIES: u8 = 5;
const STRING: u8 = 10;
const ATTRIBUTE: u8 = 11;
const SYSTEM_TREE_NODE: u8 = 12;
const LOCATION_GROUP: u8 = 13;
const LOCATION: u8 = 14;
const REGION: u8 = 15;
const SYSTEM_TREE_NODE_DOMAIN: u8 = 27;

const PROCESS_GROUP: u8 = 1;
const ACCELERATOR_GROUP: u8 = 2;
const CPU_THREAD: u8 = 1;
const ACCELERATOR_DEVICE_DOMAIN: u8 = 7;

/// A definition that has a name. What `parent` and `detail` are depends on its type.
#[derive(Clone, Copy)]
pub(super) struct Definition {
    pub(super) position: Position,
    pub(super) name: u64,
    kind: u8,
    /// A node's or group's node, or a location's group.
    pub(super) parent: u64,
    /// A node's class, or a location's number of events.
    pub(super) detail: u64,
}

impl Definition {
    pub(super) fn is_thread(&self) -> bool {
        self.kind == CPU_THREAD
    }
}

#[derive(Default)]
pub(super) struct Definitions {
    pub(super) ticks_per_second: Option<u64>,
    pub(super) strings: IdTable<Name>,
    pub(super) highest_string: u64,
    pub(super) attributes: BTreeMap<u64, Definition>,
    /// The string that names each region, and the offset of its definition.
    pub(super) regions: IdTable<[u64; 2]>,
    pub(super) locations: BTreeMap<u64, Definition>,
    nodes: BTreeMap<u64, Definition>,
    groups: BTreeMap<u64, Definition>,
    accelerator_nodes: FxHashSet<u64>,
    count: u64,
}

impl Definitions {
    pub(super) fn read(anchor: &Anchor, budget: &Arc<Budget>, faults: &mut Faults) -> Step<Self> {
        let mut definitions = Self::default();
        let (path, chunk_bytes) = (anchor.definitions_path(), anchor.definition_chunk_bytes);
        buffer::each_definition(&path, chunk_bytes, faults, |kind, body, position, faults| {
            definitions.count += 1;
            definitions.add(kind, body, position, budget, faults)
        })?;

        definitions.check_references(faults);
        definitions.check_accelerators(faults);
        Ok(definitions)
    }

    fn add(
        &mut self,
        record: u8,
        mut body: Cursor<'_>,
        position: Position,
        budget: &Arc<Budget>,
        faults: &mut Faults,
    ) -> Parsed<()> {
        match record {
            CLOCK_PROPERTIES => {
                let ticks = Some(body.number()?).filter(|&ticks| ticks != 0 && ticks != UNDEFINED);
                self.ticks_per_second =
                    Some(ticks.ok_or(Malformed::Invalid("the clock has no resolution"))?);
            }
            STRING => {
                let (id, text) =
                    (body.number()?, Name::from(repair(body.text()?, position, faults)));
                // The converter repeats its definitions for each process.
                if let Some(old) = self.strings.get(id).filter(|old| *old != text) {
                    let cause = format_args!("string {id} is defined as both {old:?} and {text:?}");
                    faults.add(FaultKind::Definitions, position, cause);
                }
                self.strings.insert(id, text, budget);
                self.highest_string = self.highest_string.max(id);
            }
            REGION => {
                let (id, name) = (body.number()?, body.number()?);
                if self.regions.get(id).is_some_and(|[old, _]| old != name) {
                    let cause = format_args!("region {id} is defined with two names");
                    faults.add(FaultKind::Definitions, position, cause);
                }
                let offset = if let Position::Byte(offset) = position { offset } else { 0 };
                self.regions.insert(id, [name, offset], budget);
            }
            SYSTEM_TREE_NODE_DOMAIN => {
                let (node, domain) = (body.number()?, body.byte()?);
                self.accelerator_nodes
                    .extend((domain == ACCELERATOR_DEVICE_DOMAIN).then_some(node));
            }
            ATTRIBUTE..=LOCATION => self.add_named(record, body, position, faults)?,
            _ => {}
        }
        Ok(())
    }

    fn add_named(
        &mut self,
        record: u8,
        mut body: Cursor<'_>,
        position: Position,
        faults: &mut Faults,
    ) -> Parsed<()> {
        let (id, name) = (body.number()?, body.number()?);
        let (table, kind, detail, parent) = match record {
            SYSTEM_TREE_NODE => (&mut self.nodes, 0, body.number()?, body.number()?),
            LOCATION_GROUP => (&mut self.groups, body.byte()?, 0, body.number()?),
            LOCATION => (&mut self.locations, body.byte()?, body.number()?, body.number()?),
            _ => (&mut self.attributes, 0, 0, UNDEFINED),
        };
        let old = table.insert(id, Definition { position, name, kind, parent, detail });
        // Groups are numbered by agent handle, which processes can share by chance.
        if record == LOCATION && old.is_some() {
            let cause = format_args!("location {id} is defined twice");
            faults.add(FaultKind::Definitions, position, cause);
        }
        Ok(())
    }

    pub(super) fn check_counts(
        &self,
        anchor: &Anchor,
        writer: Option<Writer>,
        faults: &mut Faults,
    ) {
        // The Python converter writes the clock once more than it keeps.
        let is_known =
            writer == Some(Writer::ConvertedPython) && anchor.definitions == self.count + 1;
        let kind = if is_known { FaultKind::DeclaredEventCount } else { FaultKind::Definitions };
        let counts = [
            (FaultKind::Definitions, "locations", anchor.locations, self.locations.len() as u64),
            (kind, "definitions", anchor.definitions, self.count),
        ];
        for (kind, what, declared, found) in
            counts.into_iter().filter(|(.., declared, found)| declared != found)
        {
            let cause =
                format_args!("the anchor declares {declared} {what}, and there are {found}");
            faults.add(kind, Position::Whole, cause);
        }
        if self.ticks_per_second.is_none() {
            faults.add(FaultKind::Definitions, Position::Whole, "the clock is not defined");
        }
    }

    fn check_references(&self, faults: &mut Faults) {
        let tables = [
            ("attribute", &self.attributes, None),
            ("system tree node", &self.nodes, Some(("system tree node", &self.nodes))),
            ("location group", &self.groups, Some(("system tree node", &self.nodes))),
            ("location", &self.locations, Some(("location group", &self.groups))),
        ];
        let mut check =
            |(what, id): (&str, u64), position, (other, key): (&str, u64), exists: bool| {
                if !exists && key != UNDEFINED {
                    let cause =
                        format_args!("{what} {id} refers to {other} {key}, which is not defined");
                    faults.add(FaultKind::Definitions, position, cause);
                }
            };
        let is_string = |id| self.strings.get(id).is_some();
        for (id, [name, offset]) in self.regions.iter() {
            check(("region", id), Position::Byte(offset), ("string", name), is_string(name));
        }
        for (what, table, parents) in tables {
            for (&id, &Definition { position, name, parent, .. }) in table {
                check((what, id), position, ("string", name), is_string(name));
                if let Some((other, parents)) = parents {
                    check((what, id), position, (other, parent), parents.contains_key(&parent));
                }
            }
        }
    }

    fn check_accelerators(&self, faults: &mut Faults) {
        for (id, group) in self.accelerators() {
            if !self.accelerator_nodes.contains(&group.parent) {
                let name = self.text(group.name);
                let cause =
                    format_args!("location group {id}, {name:?}, is under no accelerator device");
                faults.add(FaultKind::NoAcceleratorNode, group.position, cause);
            }
        }
    }

    /// The location groups of agents.
    pub(super) fn accelerators(&self) -> impl Iterator<Item = (&u64, &Definition)> {
        self.groups.iter().filter(|(_, group)| group.kind == ACCELERATOR_GROUP)
    }

    /// The string with this id; empty if there is none, which has been reported.
    pub(super) fn text(&self, id: u64) -> Name {
        self.strings.get(id).unwrap_or_default()
    }

    /// The id of the attribute that rocprofv3 puts on each Enter.
    pub(super) fn category_attribute(&self) -> Option<u64> {
        let mut attributes = self.attributes.iter();
        attributes
            .find(|(_, attribute)| *self.text(attribute.name) == *"category")
            .map(|(&id, _)| id)
    }

    /// The id of the process that a location is in. Only this project's archives state it.
    pub(super) fn pid(&self, location: &Definition) -> Option<u64> {
        let group = self.groups.get(&location.parent)?;
        self.pid_of_group(group).or_else(|| {
            let mut processes = self.groups.values().filter(|group| group.kind == PROCESS_GROUP);
            processes
                .next()
                .filter(|_| processes.next().is_none())
                .and_then(|only| self.pid_of_group(only))
        })
    }

    fn pid_of_group(&self, group: &Definition) -> Option<u64> {
        self.text(group.name).strip_prefix("Process ")?.parse().ok()
    }

    /// rocprofv3 names a node after the program, and gives the host name as its class.
    pub(super) fn processes(&self) -> Vec<Process> {
        let process = |group: &Definition| {
            let node = self.nodes.get(&group.parent);
            Process {
                pid: self.pid_of_group(group),
                command: node.map(|node| self.text(node.name).to_string()).into_iter().collect(),
                node: node.map(|node| Node {
                    hostname: self.text(node.detail).to_string(),
                    ..Node::default()
                }),
                ..Process::default()
            }
        };
        self.groups.values().filter(|group| group.kind == PROCESS_GROUP).map(process).collect()
    }
}
