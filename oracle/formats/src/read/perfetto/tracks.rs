//! Tracks, and what their names say.

use rustc_hash::FxHashMap;

use super::wire::{self, Malformed};
use crate::model::{AgentRef, Category, Event, Name, Position, Process};
use crate::read::{Output, labels};

/// How far up the search for a track's process goes.
const MAX_DEPTH: usize = 8;

#[derive(Default)]
pub(super) struct Track {
    pub(super) name: Option<Name>,
    parent: Option<u64>,
    pid: Option<u64>,
    /// The thread that its name gives, or else that of its first slice.
    thread: Option<u64>,
    is_thread: bool,
    stream: Option<u64>,
    pub(super) agent: Option<AgentRef>,
    /// For a counter track, what it follows.
    pub(super) category: Option<Category>,
    pub(super) counter: Option<Name>,
    pub(super) multiplier: Option<u64>,
}

#[derive(Default)]
pub(super) struct Tracks {
    tracks: FxHashMap<u64, Track>,
    /// In the order of their first descriptors.
    pub(super) processes: Vec<Process>,
}

impl Tracks {
    /// Merges a descriptor with the earlier ones of its track, since a repeat may omit parts.
    pub(super) fn describe(
        &mut self,
        descriptor: &[u8],
        position: Position,
        output: &mut Output<'_>,
    ) -> Result<&Track, Malformed> {
        let [uuid, parent] = wire::integers(descriptor, [1, 5])?;
        let track = self.tracks.entry(uuid.unwrap_or_default()).or_default();
        track.parent = parent.filter(|&uuid| uuid != 0).or(track.parent);
        if let Some(name) = wire::last(descriptor, 2)?.or(wire::last(descriptor, 10)?) {
            track.rename(output.name(name, position));
        }
        if let Some(thread) = wire::last(descriptor, 4)? {
            track.pid = wire::integers(thread, [1])?[0].or(track.pid);
            track.is_thread = true;
        }
        if let Some(counter) = wire::last(descriptor, 8)? {
            track.multiplier = wire::integers(counter, [4])?[0].or(track.multiplier);
        }
        if let Some(process) = wire::last(descriptor, 3)?.filter(|_| track.pid.is_none()) {
            let [pid, init_time] = wire::integers(process, [1, 7])?;
            let mut command = Vec::new();
            wire::each(process, 2, |word| {
                command.push(String::from_utf8_lossy(word).into_owned());
                Ok(())
            })?;
            track.pid = pid;
            self.processes.extend(pid.map(|_| Process {
                pid,
                init_time,
                command,
                ..Process::default()
            }));
        }
        Ok(track)
    }

    /// A track, with the id of the process that it is under.
    #[inline]
    pub(super) fn get(&mut self, uuid: u64) -> Option<(&mut Track, Option<u64>)> {
        let parent = |track: &&Track| self.tracks.get(&track.parent?);
        let lineage = std::iter::successors(self.tracks.get(&uuid), parent);
        let pid = lineage.take(MAX_DEPTH).find_map(|track| track.pid);
        Some((self.tracks.get_mut(&uuid)?, pid))
    }
}

impl Track {
    fn rename(&mut self, name: Name) {
        // The agent's label and index, as in `Agent [2]`.
        let agent = |rest: &str| labels::agent(rest.split_once(']')?.0);
        let followed = [
            ("COPY BYTES to ", Category::MemoryCopy),
            ("ALLOCATE BYTES on ", Category::MemoryAllocation),
            ("FREE BYTES", Category::MemoryAllocation),
            ("SCRATCH MEMORY on ", Category::ScratchMemory),
        ];
        let follows = |(prefix, category)| Some((name.strip_prefix::<&str>(prefix)?, category));
        if let Some((rest, category)) = followed.into_iter().find_map(follows) {
            (self.category, self.agent) = (Some(category), agent(rest));
        } else if let Some((_, counter)) = name.split_once("] PMC ") {
            (self.category, self.agent) = (Some(Category::CounterCollection), agent(&name));
            self.counter = Some(counter.into());
        } else if let Some(rest) = name.strip_prefix("COMPUTE ") {
            self.agent = agent(rest);
        } else if let Some(rest) = name.strip_prefix("STREAM [") {
            self.stream = labels::first_number(rest);
        } else if let Some((_, rest)) =
            name.strip_prefix("THREAD ").and_then(|it| it.split_once('('))
        {
            (self.thread, self.is_thread) = (labels::first_number(rest), true);
        }
        self.name = Some(name);
    }

    /// The annotation of `event` that says that it belongs on another track.
    #[inline]
    pub(super) fn contradiction(&mut self, event: &Event) -> Option<&'static str> {
        let differ =
            |one: Option<u64>, other: Option<u64>| one.zip(other).is_some_and(|(a, b)| a != b);
        let index = |agent| match agent? {
            AgentRef::Logical(index) | AgentRef::Index(index) | AgentRef::Typed(_, index) => {
                Some(index)
            }
            _ => None,
        };
        // A thread's descriptor is no guide: rocprofv3 describes the thread that writes the file.
        if self.is_thread && self.thread.is_none() {
            self.thread = event.thread;
        }
        let checks = [
            (differ(self.thread, event.thread), "thread"),
            (differ(self.stream, event.stream), "stream"),
            (differ(index(self.agent), index(event.agent)), "agent"),
        ];
        checks.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }
}
