//! An OTF2 3.0 archive: the anchor, the global definitions, and a file of events for each location.

mod chunks;
mod definitions;
mod events;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use super::run::{Run, node_id, shown_name};
use super::timeline::{Slice, Timeline, Tracks};
use super::{FileSet, FormatWriter, refusal, times, vocabulary};
use crate::read::ORACLE_MARK;
use crate::{AgentRef, Category, Event};
use definitions::{Definitions, Place};
use events::EventFile;

const STEM: &str = "results.otf2";

/// What the records of one location share. Only its name can say so.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Location {
    thread: Option<u64>,
    /// `None` for calls, which are on the thread itself.
    work: Option<Category>,
    agent: Option<AgentRef>,
    queue: Option<u64>,
}

impl Location {
    fn of(event: &Event) -> Self {
        let (thread, agent, work) = (event.thread, event.agent, Some(event.category.clone()));
        match event.category {
            Category::KernelDispatch | Category::HipEvent => {
                Self { thread, work, agent, queue: event.queue }
            }
            Category::MemoryCopy | Category::MemoryAllocation => {
                Self { thread, work, agent, queue: None }
            }
            _ => Self { thread, work: None, agent: None, queue: None },
        }
    }

    fn name(&self, run: &Run) -> String {
        let agent = match run.agents.label(self.agent) {
            Some(label) => format!("{} {}-{}", label.kind, label.word, label.number),
            None => "UNK 0".to_owned(),
        };
        let work = self.work.as_ref().map(|work| match work {
            Category::KernelDispatch => format!("Compute on {agent}"),
            Category::HipEvent => format!("HIP Event on {agent}"),
            Category::MemoryCopy => format!("Copy to {agent}"),
            _ => format!("Memory Operation at {agent}"),
        });
        let thread = self.thread.map(|thread| format!("Thread {thread}"));
        let queue = self.queue.map(|queue| format!("Queue {queue}"));
        [thread, work, queue].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

pub(super) struct Otf2Writer {
    files: FileSet,
    locations: Tracks<Location>,
    categories: Tracks<Category>,
    /// The data of a slice is the number of its category, then its name.
    timeline: Timeline,
}

impl Otf2Writer {
    pub(super) fn new(files: FileSet) -> Self {
        let timeline = Timeline::new(&files);
        Self { files, locations: Tracks::default(), categories: Tracks::default(), timeline }
    }
}

impl FormatWriter for Otf2Writer {
    fn event(&mut self, event: &Event, _: &Run) -> io::Result<()> {
        if vocabulary::is_mark(event) {
            return Ok(());
        }
        let (start, end) = times(event)?;
        let name = shown_name(event);
        if end < start {
            return Err(refusal(event, &format!("at {start} ns ends before it starts")));
        } else if name.contains('\0') {
            return Err(refusal(event, "has a NUL in its name"));
        }
        let category = self.categories.number(event.category.clone()).to_ne_bytes();
        let location = self.locations.number(Location::of(event));
        self.timeline.push(location, start, end, &[&category, name.as_bytes()].concat())
    }

    fn finish(self: Box<Self>, run: &Run) -> io::Result<Vec<String>> {
        let mut archive = Archive::create(&self.files, run)?;
        self.timeline.drain(|slice, data| {
            let (category, name) = data.split_first_chunk().expect("it was pushed with a category");
            let category = self.categories.get(u32::from_ne_bytes(*category));
            archive.record(slice, self.locations.get(slice.track), category, name)
        })?;
        fs::write(self.files.path(STEM), archive.finish()?)?;
        Ok(vec![STEM.into()])
    }
}

/// An archive that takes its records one lane at a time; each lane is a location.
struct Archive<'a> {
    run: &'a Run,
    folder: PathBuf,
    definitions: Definitions,
    /// The location group of each agent, by node id.
    groups: BTreeMap<u64, u64>,
    lane: Option<(u64, Location, EventFile)>,
}

impl<'a> Archive<'a> {
    fn create(files: &FileSet, run: &'a Run) -> io::Result<Self> {
        let folder = files.path("results");
        fs::create_dir(&folder)?;
        let span = run.span.unwrap_or_default();
        let mut definitions = Definitions::create(files, span)?;
        let host = run.process.node.as_ref().map_or("", |node| &node.hostname);
        let process = run.process.pid.map_or("Process".to_owned(), |pid| format!("Process {pid}"));
        definitions.group(Place::Host, &host.replace('\0', ""), &process)?;
        Ok(Self { run, folder, definitions, groups: BTreeMap::new(), lane: None })
    }

    fn record(
        &mut self,
        slice: Slice,
        location: &Location,
        category: &Category,
        name: &[u8],
    ) -> io::Result<()> {
        let lane = slice.row();
        if self.lane.as_ref().is_some_and(|(open, ..)| *open != lane) {
            self.close_lane()?;
        }
        let (.., events) = match &mut self.lane {
            Some(open) => open,
            closed => {
                let events = EventFile::create(&self.folder, self.definitions.locations)?;
                closed.insert((lane, location.clone(), events))
            }
        };
        let region = self.definitions.region(category, name)?;
        events.record(slice, region, self.definitions.string(category.as_str().as_bytes())?)
    }

    fn close_lane(&mut self) -> io::Result<()> {
        let Some((_, location, events)) = self.lane.take() else { return Ok(()) };
        let mut group = 0;
        if let Some(agent) = self.run.agents.get(node_id(location.agent)) {
            if !self.groups.contains_key(&agent.node_id) {
                let name = agent.name.replace('\0', "");
                let id = self.definitions.group(Place::Accelerator, &name, &name)?;
                self.groups.insert(agent.node_id, id);
            }
            group = self.groups[&agent.node_id];
        }
        self.definitions.location(&location.name(self.run), group, events.finish()?)
    }

    /// Completes the other files, and returns the content of the anchor.
    fn finish(mut self) -> io::Result<Vec<u8>> {
        self.close_lane()?;
        if self.definitions.locations == 0 {
            // OTF2's own reader refuses an archive without a location.
            let events = EventFile::create(&self.folder, 0)?.finish()?;
            let name = format!("Thread {}", self.run.process.pid.unwrap_or(0));
            self.definitions.location(&name, 0, events)?;
        }
        Ok(anchor(self.definitions.locations, self.definitions.finish()?, self.run.digest()))
    }
}

fn anchor(locations: u64, definitions: u64, trace_id: u64) -> Vec<u8> {
    const ANCHOR_FORMAT_AND_LIBRARY_VERSIONS: [u8; 5] = [3, 2, 3, 0, 2];
    const POSIX_AND_UNCOMPRESSED: [u8; 2] = [1, 1];
    let no_properties = [0; 4];
    let no_snapshots_or_thumbnails = [0; 8];
    let machine_creator_and_description = format!("\0{ORACLE_MARK}\0\0");
    [
        &chunks::CHUNK_START[..],
        b"OTF2\0",
        &ANCHOR_FORMAT_AND_LIBRARY_VERSIONS,
        &(events::CHUNK_BYTES as u64).to_le_bytes(),
        &(definitions::CHUNK_BYTES as u64).to_le_bytes(),
        &POSIX_AND_UNCOMPRESSED,
        &locations.to_le_bytes(),
        &definitions.to_le_bytes(),
        machine_creator_and_description.as_bytes(),
        &no_properties,
        &trace_id.to_le_bytes(),
        &no_snapshots_or_thumbnails,
        &chunks::END_OF_FILE,
        &[0],
    ]
    .concat()
}
