//! Counter tracks: bytes in flight, bytes allocated, scratch memory and hardware counters.

use std::io;

use super::messages::{COUNTER, CounterDescriptor, TrackDescriptor, TrackEvent, UNIT_BYTES};
use super::output::{Id, Output};
use crate::write::FileSet;
use crate::write::run::{Run, counter_sums, node_id};
use crate::write::sorter::Sorter;
use crate::write::timeline::Tracks;
use crate::write::vocabulary::allocates;
use crate::{AgentRef, Category, Event, Name};

/// Tracks of bytes count in kibibytes, rounded down, as rocprofv3's do.
const BYTES_PER_UNIT: i64 = 1024;
/// How long after a copy its track is sampled without it, as in rocprofv3's.
const COPY_MARGIN_NS: u64 = 1000;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Track {
    category: Category,
    agent: Option<AgentRef>,
    counter: Option<Name>,
}

/// How an edge changes its track. Of the edges at one time, those listed later apply later.
#[derive(Clone, Copy)]
enum Change {
    Clear,
    Set,
    Add,
    /// Takes effect once the track has been sampled at its time.
    SubtractAfter,
}

pub(super) struct CounterTracks {
    tracks: Tracks<Track>,
    /// Amounts, by track, time and [`Change`].
    edges: Sorter,
    /// Allocations and frees by address and time, since only the allocation has agent and size.
    memory: Sorter,
}

impl CounterTracks {
    pub(super) fn new(files: &FileSet) -> Self {
        Self { tracks: Tracks::default(), edges: files.sorter(), memory: files.sorter() }
    }

    pub(super) fn add(&mut self, event: &Event) -> io::Result<()> {
        let Some((start, end)) = event.start.zip(event.end) else { return Ok(()) };
        let allocates = event.name.as_deref().is_some_and(allocates);
        match (&event.category, event.bytes, event.address) {
            (Category::MemoryCopy, Some(bytes), _) => {
                let track = self.track(event, None);
                span(&mut self.edges, track, (start, end), bytes as f64)?;
                edge(&mut self.edges, track, end, Change::SubtractAfter, bytes as f64)?;
                edge(&mut self.edges, track, end.saturating_add(COPY_MARGIN_NS), Change::Add, 0.0)
            }
            (Category::MemoryAllocation, Some(bytes), Some(address)) if allocates => {
                let allocation = [self.track(event, None), bytes].map(u64::to_ne_bytes);
                self.memory.push([address, start, end], allocation.as_flattened())
            }
            (Category::MemoryAllocation, _, Some(address)) if !allocates => {
                self.memory.push([address, start, end], &[])
            }
            (Category::ScratchMemory, Some(bytes), _) if node_id(event.agent).is_some() => {
                let (track, size) = (self.track(event, None), if allocates { bytes } else { 0 });
                edge(&mut self.edges, track, start, Change::Set, size as f64)?;
                edge(&mut self.edges, track, end, Change::Set, size as f64)
            }
            (Category::CounterCollection, ..) => counter_sums(event).iter().try_for_each(|sum| {
                let track = self.track(event, Some(sum.0));
                edge(&mut self.edges, track, start, Change::Set, sum.1)?;
                edge(&mut self.edges, track, end, Change::Clear, 0.0)
            }),
            _ => Ok(()),
        }
    }

    fn track(&mut self, event: &Event, counter: Option<&Name>) -> u64 {
        let (category, agent) = (event.category.clone(), event.agent);
        self.tracks.number(Track { category, agent, counter: counter.cloned() }).into()
    }

    pub(super) fn write(mut self, output: &mut Output, run: &Run) -> io::Result<()> {
        add_allocations(self.memory, &mut self.edges)?;
        let (mut latest, mut level) = (None::<Sample>, 0.0);
        self.edges.drain(|[number, time, change], amount| {
            let track = self.tracks.get(number as u32);
            let uuid = Id::CounterTrack.of(output.process, number);
            if let Some(done) = latest.filter(|it| (it.uuid, it.time) != (uuid, time)) {
                done.write(output)?;
            }
            if latest.is_none_or(|before| before.uuid != uuid) {
                output.track(track.descriptor(uuid, output.process, run))?;
                level = 0.0;
            }
            let amount = f64::from_ne_bytes(amount.as_chunks().0[0]);
            if change == Change::SubtractAfter as u64 {
                level -= amount;
            } else {
                level = if change == Change::Add as u64 { level + amount } else { amount };
                latest =
                    Some(Sample { uuid, time, value: level, is_bytes: track.counter.is_none() });
            }
            Ok(())
        })?;
        latest.map_or(Ok(()), |last| last.write(output))
    }
}

fn edge(edges: &mut Sorter, track: u64, time: u64, change: Change, by: f64) -> io::Result<()> {
    edges.push([track, time, change as u64], &by.to_ne_bytes())
}

/// Adds `bytes` at the start of a record, and samples the track again at its end.
fn span(edges: &mut Sorter, track: u64, (start, end): (u64, u64), bytes: f64) -> io::Result<()> {
    edge(edges, track, start, Change::Add, bytes)?;
    edge(edges, track, end, Change::Add, 0.0)
}

/// Pairs each free with the latest allocation of its address.
fn add_allocations(memory: Sorter, edges: &mut Sorter) -> io::Result<()> {
    let mut live = None;
    memory.drain(|[address, start, end], allocation| {
        if let &[track, bytes] = allocation.as_chunks().0 {
            let (track, bytes) = (u64::from_ne_bytes(track), u64::from_ne_bytes(bytes) as f64);
            live = Some((address, track, bytes));
            return span(edges, track, (start, end), bytes);
        }
        match live.take_if(|(allocated, ..)| *allocated == address) {
            Some((_, track, bytes)) => span(edges, track, (start, end), -bytes),
            None => Ok(()),
        }
    })
}

impl Track {
    fn descriptor(&self, uuid: u64, process: u64, run: &Run) -> TrackDescriptor {
        let (agent, kind) = match run.agents.label(self.agent) {
            Some(label) => (format!("{} [{}]", label.word, label.number), label.kind),
            None => ("Agent".to_owned(), "UNK"),
        };
        let name = match (&self.counter, &self.category) {
            (Some(counter), _) => format!("{agent} PMC {counter}"),
            (_, Category::MemoryCopy) => format!("COPY BYTES to {agent} ({kind})"),
            (_, Category::MemoryAllocation) => format!("ALLOCATE BYTES on {agent} ({kind})"),
            _ => format!("SCRATCH MEMORY on {agent} ({kind})"),
        };
        let is_bytes = self.counter.is_none();
        let counter = CounterDescriptor {
            unit: is_bytes.then_some(UNIT_BYTES),
            unit_multiplier: is_bytes.then_some(BYTES_PER_UNIT),
        };
        TrackDescriptor {
            uuid: Some(uuid),
            parent_uuid: Some(process),
            name: Some(name),
            counter: Some(counter),
            ..TrackDescriptor::default()
        }
    }
}

#[derive(Clone, Copy)]
struct Sample {
    uuid: u64,
    time: u64,
    value: f64,
    is_bytes: bool,
}

impl Sample {
    fn write(self, output: &mut Output) -> io::Result<()> {
        let event = TrackEvent {
            kind: Some(COUNTER),
            track_uuid: Some(self.uuid),
            counter_value: self.is_bytes.then_some(self.value as i64 / BYTES_PER_UNIT),
            double_counter_value: (!self.is_bytes).then_some(self.value),
            ..TrackEvent::default()
        };
        output.event(self.time, &event)
    }
}
