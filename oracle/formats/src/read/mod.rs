//! The five readers. Each streams events into a [`Sink`] and goes on after a fault where it can.

mod recognise;

use std::path::Path;

pub use recognise::recognise;

use crate::model::{Contents, Event, FaultKind, Faults, Format, Position, Process, TrackSample};

/// Receives the records of a file, in the file's order.
pub trait Sink {
    /// A process of a JSON file or a database, before any of its events.
    fn process(&mut self, _process: &Process) {}

    /// One record.
    fn event(&mut self, event: &Event);

    /// One sample of a Perfetto counter track.
    fn track_sample(&mut self, _sample: &TrackSample) {}

    /// Whether to fill [`Event::arguments`], which takes time.
    fn wants_arguments(&self) -> bool {
        false
    }

    /// Asked after each event; `true` ends the reading.
    fn is_done(&self) -> bool {
        false
    }
}

impl<F: FnMut(&Event)> Sink for F {
    fn event(&mut self, event: &Event) {
        self(event);
    }
}

/// Reads the file at `path`, gzipped or not, and changes nothing in or beside it. Whatever goes
/// wrong is in [`Contents::faults`].
pub fn read(path: &Path, format: Format, _sink: &mut dyn Sink) -> Contents {
    let mut faults = Faults::new(path);
    faults.add(FaultKind::Unsupported, Position::Whole, format_args!("no reader for {format}"));
    Contents { faults: faults.finish(), ..Contents::default() }
}

/// Tells quickly who wrote a file and which processes it is about, from its start alone.
pub fn peek(path: &Path, format: Format) -> Contents {
    read(path, format, &mut |_: &Event| {})
}
