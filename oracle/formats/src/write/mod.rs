//! Writes a run in any of the five formats.
//!
//! The files have the layout of rocprofv3 7.0, one set for each process, without its quirks: times
//! are never moved, text is escaped, and a field that an event lacks is left out, not made up.
//! Memory does not grow with the number of records or of names.

mod csv;
mod interner;
mod json;
mod options;
mod otf2;
mod perfetto;
mod quirks;
pub(crate) mod rocpd;
mod run;
mod sorter;
mod staging;
mod statistics;
mod timeline;
mod vocabulary;

use std::io;
use std::path::{Path, PathBuf};

pub use options::{AgentIndex, Options};
pub use quirks::Quirks;
pub use rocprof_oracle_files::spreadsheet_text;
use run::Run;
pub(crate) use staging::Staging;

use crate::model::REPLAY_PASS;
use crate::{Category, Event, Format, Process};

/// Why a run could not be written. Nothing of it is left behind.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
#[non_exhaustive]
pub struct WriteError {
    /// The file or folder.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: io::Error,
}

impl WriteError {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self { path: path.to_owned(), cause }
    }
}

/// Writes the events of one process into `folder`, and returns the files, of which an OTF2 archive
/// is its anchor. They appear only when all are complete, and replace files of the same names.
///
/// An event's `name` is what the files call it; its `text`, `pid` and `guid` are not used.
pub fn write_run(
    folder: &Path,
    options: &Options,
    process: &Process,
    events: impl IntoIterator<Item = Event>,
) -> Result<Vec<PathBuf>, WriteError> {
    let staging = Staging::new(folder)?;
    let prefix = options.prefix_for(process, None);
    let mut writer = RunWriter::create(&staging, &prefix, options, process)?;
    events.into_iter().try_for_each(|event| writer.event(event))?;
    let files = writer.finish()?;
    staging.commit(&files)
}

/// Whether `format` has a place for the records of `category`, if only in a counter track.
pub(crate) fn holds(format: Format, category: &Category) -> bool {
    match category {
        Category::PcSampleHostTrap | Category::PcSampleStochastic => {
            matches!(format, Format::Json | Format::Csv)
        }
        Category::SpmCounterCollection => !matches!(format, Format::Perfetto | Format::Otf2),
        Category::ScratchMemory | Category::CounterCollection => format != Format::Otf2,
        _ => true,
    }
}

/// The writer of one format.
trait FormatWriter {
    /// Takes an event that [`Run::complete`] has filled in, of a category that the format holds.
    fn event(&mut self, event: &Event, run: &Run) -> io::Result<()>;

    /// Completes the files, and returns the stems of their names.
    fn finish(self: Box<Self>, run: &Run) -> io::Result<Vec<String>>;
}

/// The files of one process while they are written: `<folder>/<prefix>_<stem>`.
#[derive(Clone)]
struct FileSet {
    folder: PathBuf,
    prefix: String,
    /// The memory of each sorter and table of their writers.
    buffer_bytes: usize,
}

impl FileSet {
    fn sorter(&self) -> sorter::Sorter {
        sorter::Sorter::new(&self.folder, self.buffer_bytes)
    }

    fn interner(&self) -> interner::Interner {
        interner::Interner::new(self.buffer_bytes)
    }

    fn path(&self, stem: &str) -> PathBuf {
        self.folder.join(self.name(stem))
    }

    fn name(&self, stem: &str) -> PathBuf {
        format!("{}_{stem}", self.prefix).into()
    }
}

/// Writes one process in several formats at once.
pub(crate) struct RunWriter {
    run: Run,
    files: FileSet,
    /// Where the files are meant to end up, for messages.
    target: PathBuf,
    writers: Vec<(Format, Box<dyn FormatWriter>)>,
    /// CSV gives the counters of a dispatch one by one, and the other formats want them together.
    counters: Option<Event>,
}

impl RunWriter {
    pub(crate) fn create(
        staging: &Staging,
        prefix: &str,
        options: &Options,
        process: &Process,
    ) -> Result<Self, WriteError> {
        let target = staging.target().join(prefix);
        let (folder, buffer_bytes) = (staging.prepare(prefix)?, options.buffer_bytes());
        let files = FileSet { folder, prefix: prefix.to_owned(), buffer_bytes };
        let run = Run::new(process, &files, options);
        let mut writers = Vec::new();
        for &format in Format::ALL.iter().filter(|format| options.formats.contains(format)) {
            let writer = open(format, files.clone(), &run).map_err(in_format(&target, format))?;
            writers.push((format, writer));
        }
        Ok(Self { run, files, target, writers, counters: None })
    }

    pub(crate) fn event(&mut self, mut event: Event) -> Result<(), WriteError> {
        if event.category == Category::CounterCollection {
            if let Some(held) = self.counters.as_mut().filter(|held| continues(held, &event)) {
                held.counters.append(&mut event.counters);
                return Ok(());
            }
            return self.counters.replace(event).map_or(Ok(()), |held| self.write(held));
        }
        if event.category != Category::KernelDispatch || event.counters.is_empty() {
            return self.write(event);
        }
        let counters = Event { category: Category::CounterCollection, ..event.clone() };
        self.write(event)?;
        self.write(counters)
    }

    fn write(&mut self, mut event: Event) -> Result<(), WriteError> {
        self.run.complete(&mut event);
        for (format, writer) in &mut self.writers {
            if holds(*format, &event.category) {
                writer.event(&event, &self.run).map_err(in_format(&self.target, *format))?;
            }
        }
        Ok(())
    }

    /// Completes the files, and returns their names within the staging folder.
    pub(crate) fn finish(mut self) -> Result<Vec<PathBuf>, WriteError> {
        if let Some(held) = self.counters.take() {
            self.write(held)?;
        }
        self.run.rank_statistics();
        let mut names = Vec::new();
        for (format, writer) in self.writers {
            let stems = writer.finish(&self.run).map_err(in_format(&self.target, format))?;
            names.extend(stems.iter().map(|stem| self.files.name(stem)));
        }
        self.run.check_scratch_files().map_err(WriteError::at(&self.target))?;
        Ok(names)
    }
}

/// Whether `row` is a further counter of the dispatch that `held` is about.
fn continues(held: &Event, row: &Event) -> bool {
    let identity = |event: &Event| {
        (event.dispatch_id, event.correlation, event.start, event.number(REPLAY_PASS))
    };
    let [value] = row.counters.as_slice() else { return false };
    identity(held) == identity(row) && held.counters.iter().all(|other| other.name != value.name)
}

fn open(format: Format, files: FileSet, run: &Run) -> io::Result<Box<dyn FormatWriter>> {
    Ok(match format {
        Format::Json => Box::new(json::JsonWriter::new(files, run)),
        Format::Perfetto => Box::new(perfetto::PerfettoWriter::new(files, run)),
        Format::Otf2 => Box::new(otf2::Otf2Writer::new(files)),
        Format::Rocpd => Box::new(rocpd::RocpdWriter::create(&files, run)?),
        Format::Csv => Box::new(csv::CsvWriter::new(files)),
    })
}

fn in_format(target: &Path, format: Format) -> impl FnOnce(io::Error) -> WriteError {
    move |error| WriteError::at(target)(io::Error::new(error.kind(), format!("{format}: {error}")))
}

/// The start and end of a record that must be placed in time.
fn times(event: &Event) -> io::Result<(u64, u64)> {
    event.start.zip(event.end).ok_or_else(|| refusal(event, "has no start or no end"))
}

fn refusal(event: &Event, cause: &str) -> io::Error {
    let name = run::shown_name(event);
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!("{} record {name:?} {cause}", event.category),
    )
}
