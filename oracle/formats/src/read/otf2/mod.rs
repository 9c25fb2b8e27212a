//! The reader of OTF2 archives: an anchor, global definitions, and two files for each location.

mod anchor;
mod buffer;
mod definitions;
mod events;
mod local;
mod origin;
mod pairing;

use std::path::Path;

use anchor::Anchor;
pub(super) use anchor::is_anchor;
use buffer::Chunks;
use definitions::{Definition, Definitions};
use events::Events;
use local::Local;
use pairing::Pairing;

use super::{Output, labels};
use crate::model::{AgentRef, Category, Event, FaultKind, Position, Step, Stop, Writer};

pub(super) fn read(path: &Path, output: &mut Output<'_>) -> Step {
    let anchor = Anchor::read(path, &mut output.faults)?;
    output.contents.schema_version = Some(anchor.version.clone());
    let definitions = Definitions::read(&anchor, &output.text_budget, &mut output.faults)?;
    output.contents.writer = origin::writer(&anchor, &definitions);
    definitions.check_counts(&anchor, output.contents.writer, &mut output.faults);
    output.contents.processes = definitions.processes();
    for attribute in definitions.attributes.values() {
        output.column("attributes", &definitions.text(attribute.name));
    }
    let archive = Archive { anchor, definitions };
    let mut outcome = Ok(());
    // One broken file does not keep the others from being read.
    for (&id, location) in &archive.definitions.locations {
        outcome = archive.read_location(id, location, output).and(outcome);
        if output.is_done() {
            return Err(Stop);
        }
    }
    archive.check_for_strays(output);
    outcome
}

struct Archive {
    anchor: Anchor,
    definitions: Definitions,
}

impl Archive {
    fn read_location(&self, id: u64, location: &Definition, output: &mut Output<'_>) -> Step {
        let Self { anchor, definitions } = self;
        let path = anchor.location_path(id, "evt");
        let declared = location.detail;
        if declared == 0 && !path.exists() {
            return Ok(());
        }
        let faults = &mut output.faults;
        let local =
            Local::read(&anchor.location_path(id, "def"), anchor.definition_chunk_bytes, faults)?;
        let chunks = Chunks::open(&path, anchor.event_chunk_bytes, faults)?;
        let writer = output.contents.writer;
        let is_upstream = !matches!(writer, None | Some(Writer::Oracle));
        let pairing =
            Pairing::new(id, self.template(location), location.is_thread() || !is_upstream);
        let found = Events::new(definitions, local, pairing).read(chunks, output)?;
        if found != declared {
            let is_known = writer == Some(Writer::ConvertedCpp) && !location.is_thread();
            let kind =
                if is_known { FaultKind::DeclaredEventCount } else { FaultKind::Definitions };
            let name = definitions.text(location.name);
            let cause =
                format_args!("location {id}, {name:?}, declares {declared} events and has {found}");
            output.faults.enter(&anchor.definitions_path());
            output.faults.add(kind, location.position, cause);
        }
        Ok(())
    }

    /// An event with what a name such as `Thread 7, Compute on GPU Agent-2, Queue 1` gives.
    fn template(&self, location: &Definition) -> Event {
        let mut event = Event::new(Category::HipApi);
        event.track = self.definitions.strings.get(location.name);
        event.pid = self.definitions.pid(location);
        for part in self.definitions.text(location.name).split(", ") {
            let agent = [" on ", " to ", " at "].into_iter().find_map(|word| part.split_once(word));
            if let Some(thread) = part.strip_prefix("Thread ") {
                event.thread = thread.parse().ok();
            } else if let Some(queue) = part.strip_prefix("Queue ") {
                event.queue = queue.parse().ok();
            } else if let Some((_, label)) = agent {
                event.agent = labels::agent(label);
            } else if part.starts_with("Memory Deallocate") {
                event.agent = Some(AgentRef::Null);
            }
        }
        event
    }

    /// Events of a location that is not defined are lost to every reader.
    fn check_for_strays(&self, output: &mut Output<'_>) {
        let entries = std::fs::read_dir(&self.anchor.folder).into_iter().flatten().flatten();
        let id = |entry: std::fs::DirEntry| {
            entry.file_name().to_str()?.strip_suffix(".evt")?.parse().ok()
        };
        let mut strays: Vec<u64> = entries.filter_map(id).collect();
        strays.retain(|id| !self.definitions.locations.contains_key(id));
        strays.sort_unstable();
        for id in strays {
            output.faults.enter(&self.anchor.location_path(id, "evt"));
            let cause = format_args!("location {id} has an event file, but is not defined");
            output.faults.add(FaultKind::Definitions, Position::Whole, cause);
        }
    }
}
