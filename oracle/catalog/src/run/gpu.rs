//! What is known of the GPU that a dispatch ran on.

use std::collections::BTreeMap;

use rocprof_oracle_formats::{self as formats, AgentKind, AgentRef, Process, Properties};

use super::defined::definitions;
use crate::check::{Faults, check_agent};
use crate::expression::Expression;
use crate::model::{Agent, is_agent_property};
use crate::{Catalog, rules};

#[derive(Debug, Default)]
pub(super) struct Gpu {
    pub(super) name: String,
    properties: Properties,
    /// From the run's own files.
    own: BTreeMap<String, Definition>,
    /// From the listing, if that has this GPU.
    listed: Option<BTreeMap<String, Definition>>,
    listing_is_complete: bool,
}

#[derive(Debug)]
pub(super) struct Definition {
    pub(super) instances: Option<u64>,
    pub(super) dimensions: String,
    /// With its text.
    pub(super) expression: Option<(Expression, String)>,
    is_constant: bool,
}

impl Gpu {
    /// Gathers the definitions, and reports what is wrong with them.
    pub(super) fn new(
        process: Option<&Process>,
        reference: Option<AgentRef>,
        listing: Option<&Catalog>,
        faults: &mut Faults,
    ) -> Self {
        let mut gpu = Self { name: "the run's GPU".to_owned(), ..Self::default() };
        let agent = process.and_then(|process| resolve(&process.agents, reference?));
        if let (Some(process), Some(agent)) = (process, agent) {
            let own = definitions(process, agent);
            check_agent(&own, true, faults);
            gpu.name.clone_from(&agent.name);
            gpu.properties.clone_from(&agent.properties);
            gpu.own = by_name(&own);
        }
        if let Some(listing) = listing {
            gpu.listing_is_complete = !listing.partial;
            gpu.listed = listed_as(listing, agent).map(by_name);
            if gpu.listed.is_none() {
                let message = format!("the listing has no counters for {}", gpu.name);
                faults.add(&rules::UNLISTED_GPU, message, || gpu.name.clone());
            }
        }
        gpu
    }

    /// The run's own definition first, and then the listing's.
    pub(super) fn definitions(&self, name: &str) -> impl Iterator<Item = &Definition> {
        self.own.get(name).into_iter().chain(self.listed.as_ref().and_then(|all| all.get(name)))
    }

    pub(super) fn is_unlisted(&self, name: &str) -> bool {
        self.listing_is_complete
            && self.listed.as_ref().is_some_and(|all| !all.contains_key(name))
            && !is_agent_property(name)
    }

    pub(super) fn is_constant(&self, name: &str) -> bool {
        self.definitions(name).any(|definition| definition.is_constant)
    }

    pub(super) fn property(&self, name: &str) -> Option<u64> {
        self.properties.get(name)?.as_u64()
    }
}

fn resolve(agents: &[formats::Agent], reference: AgentRef) -> Option<&formats::Agent> {
    let find = |id: u64, of: fn(&formats::Agent) -> u64| {
        agents.iter().find(|agent| agent.kind == AgentKind::Gpu && of(agent) == id)
    };
    match reference {
        AgentRef::Node(id) => find(id, |agent| agent.node_id),
        AgentRef::Logical(id) | AgentRef::Index(id) => {
            find(id, |agent| agent.logical_node_id).or(find(id, |agent| agent.node_id))
        }
        AgentRef::Typed(_, id) => find(id, |agent| agent.type_index),
        _ => None,
    }
}

/// The listing's entry for `gpu`: by architecture, or by node where the listing has no names.
fn listed_as<'a>(listing: &'a Catalog, gpu: Option<&formats::Agent>) -> Option<&'a Agent> {
    let listed = || listing.agents.iter().filter(|agent| agent.counters.is_some());
    let first = listed().next()?;
    let if_all_equal = || listed().all(|agent| agent.counters == first.counters).then_some(first);
    let Some(gpu) = gpu else { return if_all_equal() };
    if first.name.is_none() {
        return listed().find(|agent| agent.node_id == Some(gpu.node_id)).or_else(if_all_equal);
    }
    // GPUs of one architecture can differ in their dimensions.
    let same_name = || listed().filter(|agent| agent.name.as_ref() == Some(&gpu.name));
    same_name().find(|agent| agent.gpu_index == Some(gpu.type_index)).or(same_name().next())
}

fn by_name(agent: &Agent) -> BTreeMap<String, Definition> {
    let parsed = |text: &String| Some((text.parse().ok()?, text.clone()));
    let entries = agent.counters().iter().map(|counter| {
        let definition = Definition {
            instances: counter.instances(),
            dimensions: counter.dimensions_text(" "),
            expression: counter.expression.as_ref().and_then(parsed),
            is_constant: counter.is_constant(),
        };
        (counter.name.clone(), definition)
    });
    entries.collect()
}
