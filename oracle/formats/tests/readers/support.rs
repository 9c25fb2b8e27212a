//! Making files, and reading them whole.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::Options;
use rocprof_oracle_formats::{
    Category, Contents, Event, FaultKind, Format, Position, Sink, TrackSample, read,
};
use tempfile::TempDir;

#[derive(Default)]
pub(crate) struct Reading {
    pub(crate) events: Vec<Event>,
    pub(crate) samples: Vec<TrackSample>,
    pub(crate) contents: Contents,
}

impl Sink for Reading {
    fn event(&mut self, event: &Event) {
        self.events.push(event.clone());
    }

    fn track_sample(&mut self, sample: &TrackSample) {
        self.samples.push(sample.clone());
    }

    fn wants_arguments(&self) -> bool {
        true
    }
}

impl Reading {
    pub(crate) fn of(path: &Path, format: Format) -> Self {
        let mut reading = Self::default();
        reading.contents = read(path, format, &mut reading);
        reading
    }

    pub(crate) fn of_bytes(name: &str, format: Format, bytes: impl AsRef<[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        Self::of(&save(&folder, name, bytes), format)
    }

    pub(crate) fn kinds(&self) -> Vec<FaultKind> {
        self.contents.faults.iter().map(|fault| fault.kind).collect()
    }

    /// The first example of the only fault, which must be of this kind.
    #[track_caller]
    pub(crate) fn only_fault(&self, kind: FaultKind) -> String {
        assert_eq!(self.kinds(), [kind], "{:#?}", self.contents.faults);
        self.contents.faults[0].examples[0].to_string()
    }

    /// The events without their positions, from a file that must be faultless.
    #[track_caller]
    pub(crate) fn clean(&self) -> Vec<Event> {
        assert!(
            self.contents.faults.is_empty() && self.contents.complete,
            "{:#?}",
            self.contents.faults
        );
        let mut events = self.events.clone();
        events.iter_mut().for_each(|event| event.position = Position::Whole);
        events
    }

    pub(crate) fn of_category(&self, category: &Category) -> Vec<&Event> {
        self.events.iter().filter(|event| event.category == *category).collect()
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.events.iter().map(|event| event.name.as_deref().unwrap_or_default()).collect()
    }
}

pub(crate) fn save(folder: &TempDir, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    path
}

/// A small made-up run in `formats`, with the prefix `70000`.
pub(crate) fn sample_run(formats: &[Format]) -> TempDir {
    let folder = TempDir::new().unwrap();
    let mut sample = Sample::new(1);
    (sample.steps, sample.counters) = (2, true);
    sample.write(folder.path(), &Options::new(formats)).unwrap();
    folder
}

pub(crate) fn output(folder: &TempDir, stem: &str) -> PathBuf {
    folder.path().join(format!("70000_{stem}"))
}

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

pub(crate) fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
