//! `results.pftrace`: a slice for each call, kernel and copy, and counter tracks for the rest.

mod annotations;
mod counters;
mod messages;
mod output;

use std::io;

use prost::Message;

use super::run::{Run, shown_name};
use super::sorter::Sorter;
use super::timeline::{Timeline, Tracks};
use super::{FileSet, FormatWriter, times};
use crate::{AgentRef, Category, Event};
use counters::CounterTracks;
use messages::{ThreadDescriptor, TrackDescriptor, TrackEvent};
use output::{Id, Output};

const STEM: &str = "results.pftrace";

#[derive(Clone, PartialEq, Eq, Hash)]
enum Track {
    Thread(Option<u64>),
    Stream(u64),
    Queue(Option<AgentRef>, Option<u64>),
    CopiesTo(Option<AgentRef>),
}

impl Track {
    fn of(event: &Event, run: &Run) -> Self {
        match (&event.category, event.stream.filter(|_| !run.group_by_queue)) {
            (
                Category::KernelDispatch | Category::MemoryCopy | Category::HipEvent,
                Some(stream),
            ) => Self::Stream(stream),
            (Category::KernelDispatch | Category::HipEvent, None) => {
                Self::Queue(event.agent, event.queue)
            }
            (Category::MemoryCopy, None) => Self::CopiesTo(event.agent),
            _ => Self::Thread(event.thread),
        }
    }

    fn descriptor(&self, uuid: u64, lane: u32, process: u64, run: &Run) -> TrackDescriptor {
        let track =
            TrackDescriptor { uuid: Some(uuid), parent_uuid: Some(process), ..Default::default() };
        let number = |number: Option<u64>| number.map_or("?".to_owned(), |it| it.to_string());
        let agent = |agent| match run.agents.label(agent) {
            Some(label) => format!("{} [{}] ({})", label.word, label.number, label.kind),
            None => "Agent [?]".to_owned(),
        };
        let name = match *self {
            Self::Thread(thread) => {
                let tid = thread.and_then(|thread| thread.try_into().ok()).filter(|_| lane == 0);
                if let Some((pid, tid)) = output::pid(run).zip(tid) {
                    return TrackDescriptor {
                        thread: Some(ThreadDescriptor { pid, tid }),
                        ..track
                    };
                }
                format!("THREAD ({})", number(thread))
            }
            Self::Stream(stream) => format!("STREAM [{stream}]"),
            Self::Queue(on, queue) => format!("COMPUTE {} QUEUE [{}]", agent(on), number(queue)),
            Self::CopiesTo(destination) => format!("COPY to {}", agent(destination)),
        };
        TrackDescriptor { name: Some(name), ..track }
    }
}

pub(super) struct PerfettoWriter {
    files: FileSet,
    process: u64,
    tracks: Tracks<Track>,
    /// The data of a slice is the length of its name, the name, and its encoded fields.
    timeline: Timeline,
    /// By dispatch id, the encoded counters of a kernel and then its slice: track, times and data.
    dispatches: Sorter,
    counter_tracks: CounterTracks,
}

const COUNTERS: u64 = 0;
const KERNEL: u64 = 1;

impl PerfettoWriter {
    pub(super) fn new(files: FileSet, run: &Run) -> Self {
        Self {
            process: run.digest(),
            tracks: Tracks::default(),
            timeline: Timeline::new(&files),
            dispatches: files.sorter(),
            counter_tracks: CounterTracks::new(&files),
            files,
        }
    }

    fn slice(&mut self, event: &Event, run: &Run) -> io::Result<()> {
        let (start, end) = times(event)?;
        let track = self.tracks.number(Track::of(event, run));
        let flow = event.correlation.filter(|correlation| *correlation != 0);
        let mut fields = TrackEvent {
            categories: vec![event.category.to_string()],
            annotations: annotations::of_record(event, run),
            flow_ids: flow.map(|id| Id::Flow.of(self.process, id)).into_iter().collect(),
            ..TrackEvent::default()
        };
        if event.dispatch_id.is_none() {
            fields.annotations.extend(annotations::of_counters(event));
        }
        let name = shown_name(event).as_bytes();
        let data = [&name.len().to_ne_bytes(), name, &fields.encode_to_vec()].concat();
        let Some(dispatch) = event.dispatch_id else {
            return self.timeline.push(track, start, end, &data);
        };
        let place = [track.into(), start, end].map(u64::to_ne_bytes);
        self.dispatches.push([dispatch, KERNEL, 0], &[place.as_flattened(), &data].concat())
    }
}

impl FormatWriter for PerfettoWriter {
    fn event(&mut self, event: &Event, run: &Run) -> io::Result<()> {
        self.counter_tracks.add(event)?;
        match (&event.category, event.dispatch_id) {
            (Category::CounterCollection, Some(dispatch)) => {
                let annotations = annotations::of_counters(event);
                let fields = TrackEvent { annotations, ..TrackEvent::default() };
                self.dispatches.push([dispatch, COUNTERS, 0], &fields.encode_to_vec())
            }
            (
                Category::CounterCollection | Category::MemoryAllocation | Category::ScratchMemory,
                _,
            ) => Ok(()),
            _ => self.slice(event, run),
        }
    }

    fn finish(mut self: Box<Self>, run: &Run) -> io::Result<Vec<String>> {
        join_counters(self.dispatches, &mut self.timeline)?;
        let mut output = Output::create(&self.files.path(STEM), self.files.interner(), run)?;
        let mut described = None;
        self.timeline.drain(|slice, data| {
            let uuid = Id::SliceTrack.of(self.process, slice.row());
            if described.replace(uuid) != Some(uuid) {
                let track = self.tracks.get(slice.track);
                output.track(track.descriptor(uuid, slice.lane, self.process, run))?;
            }
            let (length, data) = data.split_first_chunk().expect("it was pushed with a length");
            let (name, fields) = data.split_at(usize::from_ne_bytes(*length));
            output.slice(uuid, slice, name, fields)
        })?;
        self.counter_tracks.write(&mut output, run)?;
        output.finish()?;
        Ok(vec![STEM.into()])
    }
}

/// Moves the kernels to the timeline, each with the counters of its dispatch.
fn join_counters(dispatches: Sorter, timeline: &mut Timeline) -> io::Result<()> {
    let mut counters = (None, Vec::new());
    dispatches.drain(|[dispatch, part, _], data| {
        if counters.0 != Some(dispatch) {
            counters = (Some(dispatch), Vec::new());
        }
        if part == COUNTERS {
            counters.1.extend_from_slice(data);
            return Ok(());
        }
        let (place, data) = data.split_at(size_of::<[u64; 3]>());
        let [track, start, end] = [0, 1, 2].map(|at| u64::from_ne_bytes(place.as_chunks().0[at]));
        timeline.push(track as u32, start, end, &[data, &counters.1].concat())
    })
}
