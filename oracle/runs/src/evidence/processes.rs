//! The processes of a run. Ids of calls, queues and agents mean something only within a process.

use std::collections::BTreeSet;

use rocprof_oracle_formats::{Agent, Format};
use rustc_hash::FxHashMap;

use super::dictionary::text_key;
use super::field::Field;
use super::row::{Row, first_value};
use super::source::Source;
use super::tally::Owner;
use crate::text::listed;

#[derive(Debug, Default)]
pub(crate) struct Identity {
    pub(crate) owner: Owner,
    pub(crate) agents: Vec<Agent>,
}

/// A process is known by its index in `all`, which is never empty.
#[derive(Debug, Default)]
pub(crate) struct Processes {
    pub(crate) all: Vec<Identity>,
    by_guid: FxHashMap<u64, usize>,
    by_pid: FxHashMap<u64, usize>,
}

impl Processes {
    pub(super) fn of(sources: &[Source]) -> Self {
        let mut processes = Self::default();
        let declares = |source: &&Source| matches!(source.format, Format::Json | Format::Rocpd);
        // Formats that disagree about the one process of a run still have just one.
        let fullest =
            sources.iter().rev().filter(declares).max_by_key(|source| source.processes().count());
        // A file that was not read to its end may have only some of the agents, so it comes last.
        for contents in fullest.into_iter().flat_map(|it| &it.files).map(|file| &file.contents) {
            for process in &contents.processes {
                let owner = Owner { pid: process.pid, guid: process.guid.as_ref().map(text_key) };
                let agents = if contents.complete { &process.agents[..] } else { &[] };
                processes.add(Identity { owner, agents: numbers_only(agents) });
            }
        }
        if processes.all.is_empty() {
            processes.add_owners_of_records(sources);
        }
        let mut files = Vec::from_iter(sources.iter().flat_map(|source| &source.files));
        files.sort_by_key(|file| !file.contents.complete);
        let mut tables = files.iter().flat_map(|it| &it.contents.processes).map(|it| &it.agents);
        if let Some(agents) = tables.find(|agents| !agents.is_empty()) {
            for process in processes.all.iter_mut().filter(|process| process.agents.is_empty()) {
                process.agents = numbers_only(agents);
            }
        }
        processes
    }

    fn add_owners_of_records(&mut self, sources: &[Source]) {
        let tallies = sources.iter().flat_map(|source| source.tallies.iter());
        let owners: BTreeSet<_> = tallies.map(|tally| tally.owner).collect();
        let most = if sources.iter().any(Source::is_converted) { usize::MAX } else { 1 };
        // A lone pid cannot be linked to a lone guid, so only the most complete owners count.
        let fullness = |owner: &Owner| (owner.pid.is_some(), owner.guid.is_some());
        let fullest = owners.iter().map(fullness).max();
        let owners = owners.into_iter().filter(|owner| Some(fullness(owner)) == fullest);
        owners.take(most).for_each(|owner| self.add(Identity { owner, agents: Vec::new() }));
        if self.all.is_empty() {
            self.add(Identity::default());
        }
    }

    fn add(&mut self, identity: Identity) {
        self.by_guid.extend(identity.owner.guid.map(|guid| (guid, self.all.len())));
        self.by_pid.extend(identity.owner.pid.map(|pid| (pid, self.all.len())));
        self.all.push(identity);
    }

    pub(crate) fn index(&self, owner: Owner) -> usize {
        if self.all.len() == 1 {
            return 0;
        }
        let by_guid = owner.guid.and_then(|guid| self.by_guid.get(&guid));
        by_guid.or_else(|| self.by_pid.get(&owner.pid?)).copied().unwrap_or(0)
    }

    pub(crate) fn with_pid(&self, pid: u64) -> usize {
        self.index(Owner { pid: Some(pid), guid: None })
    }

    pub(crate) fn of_record(&self, rows: &[Row]) -> usize {
        self.index(Owner {
            pid: first_value(rows, Field::Pid),
            guid: first_value(rows, Field::Guid),
        })
    }

    /// Whether processes of different machines have the same id.
    pub(crate) fn share_a_pid(&self) -> bool {
        self.all.len() > 1 && self.by_pid.len() < self.all.len()
    }

    pub(crate) fn describe_all(&self, indices: &[usize]) -> String {
        const MAX_NAMED: usize = 4;
        let describe = |index: &usize| match self.all[*index].owner.pid {
            Some(pid) => format!("process {pid}"),
            None => format!("process number {}", index + 1),
        };
        let more = indices.len().checked_sub(MAX_NAMED).filter(|more| *more > 0);
        listed(
            indices
                .iter()
                .take(MAX_NAMED)
                .map(describe)
                .chain(more.map(|more| format!("{more} more"))),
        )
    }
}

fn numbers_only(agents: &[Agent]) -> Vec<Agent> {
    let mut agents = agents.to_vec();
    agents.iter_mut().for_each(|agent| agent.properties.clear());
    agents
}
