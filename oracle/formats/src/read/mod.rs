//! The five readers. Each streams events into a [`Sink`] and goes on after a fault where it can.

mod csv;
mod details;
mod json;
mod labels;
mod otf2;
mod output;
mod perfetto;
mod recognise;
mod rocpd;
mod sheet;
mod stamp;
mod text;
mod window;

use std::path::Path;

pub use csv::is_summary;
use output::Output;
pub use recognise::recognise;
pub(crate) use rocpd::Database;
use rocprof_oracle_files::scratch_failure;
pub use stamp::Stamp;

use crate::model::{
    ArgumentDigest, Category, Contents, Event, FaultKind, Faults, Format, Position, Process,
    TableEntry, TrackSample,
};

const PEEKED_STATISTICS_BYTES: usize = 1 << 20;

/// What this project's writers sign their files with.
pub(crate) const ORACLE_MARK: &str = "rocprof-oracle";
/// For the tables of names of [`peek`] and [`read_events`].
const SMALL_MEMORY: u64 = 16 << 20;

/// Receives the records of a file, in the file's order.
pub trait Sink {
    /// A process of a JSON file or a database, before any of its events.
    fn process(&mut self, _process: &Process) {}

    /// One record.
    fn event(&mut self, event: &Event);

    /// One sample of a Perfetto counter track.
    fn track_sample(&mut self, _sample: &TrackSample) {}

    /// Whether to fill [`Event::arguments`] and keep the caches of agents, which is costly.
    fn wants_arguments(&self) -> bool {
        false
    }

    /// One entry of a side table of a JSON file or a database.
    fn table_entry(&mut self, _entry: &TableEntry<'_>) {}

    /// The arguments of the call with this correlation id, or some of them, if
    /// [`compares_formats`](Self::compares_formats). They come apart from the call's event.
    fn argument_digest(&mut self, _: &Category, _correlation: u64, _: ArgumentDigest) {}

    /// Whether to give digests of arguments, and the caches in the entries of agents. Both cost
    /// time, and serve only to compare a file with another.
    fn compares_formats(&self) -> bool {
        false
    }

    /// The bytes that the rows of one sheet of statistics may take: those of a CSV file, of a view,
    /// or of one category in JSON. A larger sheet is [folded](crate::Statistic::folded) into one
    /// row. With 0, no statistics are kept.
    fn statistics_limit(&self) -> usize {
        usize::MAX
    }

    /// Asked after each event and track sample; `true` ends the reading.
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
pub fn read(path: &Path, format: Format, sink: &mut dyn Sink) -> Contents {
    read_within(path, format, u64::MAX, sink)
}

/// As [`read`], but the file's tables of names and symbols take about `memory` bytes at most. What
/// does not fit goes to `TMPDIR`.
pub fn read_within(path: &Path, format: Format, memory: u64, sink: &mut dyn Sink) -> Contents {
    let stamp = Stamp::of(path);
    let mut output = Output::new(path, memory, sink);
    let outcome = match format {
        Format::Json => json::read(path, &mut output),
        Format::Perfetto => perfetto::read(path, &mut output),
        Format::Otf2 => otf2::read(path, &mut output),
        Format::Rocpd => rocpd::read(path, &mut output),
        Format::Csv => csv::read(path, &mut output),
    };
    // Either of these two may have caused any other fault.
    let (kind, cause) = if let Err(error) = output.check_budgets() {
        (FaultKind::Unreadable, scratch_failure(error).to_string())
    } else if let Err(change) = stamp.check() {
        (FaultKind::Changed, change.cause)
    } else {
        return output.finish(outcome);
    };
    output.faults = Faults::new(path);
    let stop = output.faults.stop(kind, Position::Whole, cause);
    output.finish(Err(stop))
}

/// Like [`read`], for a caller that wants only the events. It keeps no statistics, and few names
/// in memory.
pub fn read_events(path: &Path, format: Format, visit: impl FnMut(&Event)) -> Contents {
    struct Events<F>(F);
    impl<F: FnMut(&Event)> Sink for Events<F> {
        fn event(&mut self, event: &Event) {
            self.0(event);
        }

        fn statistics_limit(&self) -> usize {
            0
        }
    }
    read_within(path, format, SMALL_MEMORY, &mut Events(visit))
}

/// Tells quickly who wrote a file and which processes it is about, from what precedes its first
/// record. Only a database is sure to name all its processes by then.
pub fn peek(path: &Path, format: Format) -> Contents {
    struct First;
    impl Sink for First {
        fn event(&mut self, _: &Event) {}

        fn statistics_limit(&self) -> usize {
            PEEKED_STATISTICS_BYTES
        }

        fn is_done(&self) -> bool {
            true
        }
    }
    read_within(path, format, SMALL_MEMORY, &mut First)
}
