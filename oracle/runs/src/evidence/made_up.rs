//! Sources that are given as events, so that a test can stand in for any writer.

use std::path::Path;

use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::{self, write_run};
use rocprof_oracle_formats::{ArgumentDigest, Contents, Event, Format, Sink, Writer, read};

use super::{Evidence, Source, SourceFile, ingest};
use crate::Options;
use crate::sort::Store;

/// One source, with one file.
#[derive(Clone)]
pub(crate) struct MadeUp {
    pub(crate) format: Format,
    pub(crate) writer: Writer,
    pub(crate) events: Vec<Event>,
    pub(crate) is_origin: bool,
    /// Whether a CSV file has a table of agents beside it.
    pub(crate) has_agent_table: bool,
    /// Whether the events go through a real file, as they must to give Perfetto counter tracks.
    pub(crate) is_written: bool,
}

/// The process that the events are of.
pub(crate) fn sample() -> Sample {
    let mut sample = Sample::new(1);
    (sample.steps, sample.counters) = (2, true);
    sample
}

impl MadeUp {
    fn read(&self, path: &Path, sink: &mut dyn Sink) -> Contents {
        if self.is_written {
            let (folder, options) =
                (tempfile::tempdir().unwrap(), write::Options::new(&[self.format]));
            let files =
                write_run(folder.path(), &options, &sample().process(), self.events.clone());
            return read(&files.unwrap()[0], self.format, sink);
        }
        let mut contents = Contents::default();
        (contents.complete, contents.processes) = (true, vec![sample().process()]);
        for event in self.events.iter().filter(|_| !path.ends_with("agent_info")) {
            sink.event(event);
            let mut digest = ArgumentDigest::default();
            for it in &event.arguments {
                digest.add(it.name.as_bytes(), it.type_name.as_bytes(), it.value.as_bytes());
            }
            if let Some(id) = event.correlation.filter(|_| digest.count > 0) {
                sink.argument_digest(&event.category, id, digest);
            }
            contents.categories.push(event.category.clone());
        }
        contents
    }
}

impl Evidence {
    /// `made_up` must be in the order of exactness.
    pub(crate) fn made_up(made_up: &[MadeUp]) -> Self {
        let options = Options::default();
        let store = Store::new(options.memory);
        let has_origin = made_up.iter().any(|source| source.is_origin);
        let source = |(index, made_up): (usize, &MadeUp)| {
            let parts =
                ["results"].into_iter().chain(made_up.has_agent_table.then_some("agent_info"));
            let files = parts.map(|part| SourceFile::unread(part.into(), part.into())).collect();
            let mut source = Source::new(made_up.format, made_up.writer, files, options.memory);
            (source.index, source.is_origin) = (index, made_up.is_origin);
            source.is_our_conversion = has_origin && made_up.writer == Writer::Oracle;
            let read = |path: &Path, _, sink: &mut dyn Sink| made_up.read(path, sink);
            ingest::ingest(&mut source, &store, &options, None, &read);
            source
        };
        let sources = made_up.iter().enumerate().map(source).collect();
        Self::of("made-up".into(), sources, store)
    }
}
