//! Which process a record belongs to. Ids and agents mean something only within one.

use rocprof_oracle_formats::{Event, Name, Process};
use rustc_hash::FxHashMap;

use crate::agents::Agents;

/// The records of further processes are checked one by one only.
const MAX_PROCESSES: usize = 1 << 14;

/// What the rules need of a process's tables.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    pub(crate) pid: Option<u64>,
    pub(crate) agents: Agents,
    pub(crate) init_time: Option<u64>,
    pub(crate) fini_time: Option<u64>,
    /// The node that each code object was loaded on.
    pub(crate) code_object_nodes: FxHashMap<u64, u64>,
}

#[derive(Debug, Default)]
pub(crate) struct Processes {
    all: Vec<Tables>,
    by_guid: FxHashMap<Name, usize>,
    /// For the records of no known process.
    nobody: Tables,
    /// Whether a file may hold several processes without declaring them, as converted ones do.
    is_merged: bool,
    /// Whether files that should be of one process name several, so that their ids collide.
    pub(crate) are_mixed: bool,
}

impl Processes {
    pub(crate) fn new(is_merged: bool) -> Self {
        Self { is_merged, ..Self::default() }
    }

    pub(crate) fn declare(&mut self, process: &Process) {
        let objects = process.code_objects.iter();
        self.by_guid.extend(process.guid.clone().map(|guid| (guid, self.all.len())));
        self.all.push(Tables {
            pid: process.pid,
            agents: Agents::new(&process.agents),
            init_time: process.init_time.filter(|time| *time > 0),
            fini_time: process.fini_time.filter(|time| *time > 0),
            code_object_nodes: objects.filter_map(|it| Some((it.id, it.agent?))).collect(),
        });
    }

    /// The number of the record's process, unless its file cannot tell it from others.
    pub(crate) fn number_of(&mut self, event: &Event) -> Option<usize> {
        if let Some(guid) = &event.guid {
            return self.by_guid.get(guid).copied().or_else(|| self.add(guid, event.pid));
        }
        // Processes of different machines can have one pid.
        if self.is_merged {
            return None;
        }
        if self.all.is_empty() {
            self.all.push(Tables::default());
        }
        let last = self.all.len() - 1;
        if let Some(pid) = event.pid {
            self.are_mixed |= *self.all[last].pid.get_or_insert(pid) != pid;
        }
        Some(last)
    }

    fn add(&mut self, guid: &Name, pid: Option<u64>) -> Option<usize> {
        let number = Some(self.all.len()).filter(|number| *number < MAX_PROCESSES)?;
        self.by_guid.insert(guid.clone(), number);
        self.all.push(Tables { pid, ..Tables::default() });
        Some(number)
    }

    pub(crate) fn tables(&self, number: Option<usize>) -> &Tables {
        number.map_or(&self.nobody, |number| &self.all[number])
    }

    /// `text`, after the process that it is about if there are several.
    pub(crate) fn label(&self, number: u64, text: String) -> String {
        match self.all.get(number as usize).filter(|_| self.all.len() > 1) {
            Some(Tables { pid: Some(pid), .. }) => format!("process {pid}: {text}"),
            Some(_) => format!("process number {}: {text}", number + 1),
            None => text,
        }
    }
}
