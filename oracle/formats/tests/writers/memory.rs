//! A memory budget changes where names are kept, and nothing that is read or written.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rocprof_oracle_formats::rocpd_api::convert;
use rocprof_oracle_formats::write::{Options, write_run};
use rocprof_oracle_formats::{
    Category, Contents, Event, Format, KernelSymbol, Process, Sink, read, read_within,
};
use rocprof_oracle_testkit::files_under;
use tempfile::{TempDir, tempdir};

use crate::everything;

const MARKERS: u64 = 1200;

#[derive(Debug, Default, PartialEq)]
struct Found {
    events: Vec<Event>,
    symbols: Vec<Arc<KernelSymbol>>,
}

impl Sink for Found {
    fn process(&mut self, process: &Process) {
        self.symbols.extend(process.all_symbols());
    }

    fn event(&mut self, event: &Event) {
        self.events.push(event.clone());
    }
}

/// A run in all formats, with more marker texts than the writers remember. Each text comes twice.
fn run_with_many_names() -> TempDir {
    let sample = everything(3);
    let range = |event: &Event| event.category == Category::MarkerApi && event.start < event.end;
    let model = sample.events().find(range).unwrap();
    let markers = (0..2 * MARKERS).map(|index| {
        let mut marker = model.clone();
        marker.name = Some(format!("step {}", index % MARKERS).into());
        marker.correlation = Some(10_000 + index);
        (marker.start, marker.end) = (Some(index << 16), Some((index << 16) + 1 + index));
        marker
    });
    let (folder, events) = (tempdir().unwrap(), sample.events().chain(markers));
    write_run(folder.path(), &Options::default(), &sample.process(), events).unwrap();
    folder
}

fn files_of(folder: &Path, format: Format) -> Vec<PathBuf> {
    let mut files = files_under(folder, "");
    files.retain(|file| rocprof_oracle_formats::recognise(file) == Some(format));
    files
}

fn read_all(folder: &Path, format: Format) -> (Found, Vec<Contents>) {
    let mut found = Found::default();
    let files = files_of(folder, format);
    let contents = Vec::from_iter(files.iter().map(|file| read(file, format, &mut found)));
    assert!(contents.iter().all(|contents| contents.faults.is_empty()), "{format}");
    (found, contents)
}

#[test]
fn a_reader_with_little_memory_or_none_gives_the_same_records_and_symbols() {
    let run = run_with_many_names();
    for format in [Format::Json, Format::Perfetto, Format::Otf2, Format::Rocpd] {
        let (expected, _) = read_all(run.path(), format);
        for memory in [0, 4 << 10] {
            let mut found = Found::default();
            let contents =
                read_within(&files_of(run.path(), format)[0], format, memory, &mut found);
            assert_eq!(contents.faults, []);
            assert!(found == expected, "{format} within {memory}");
            let held = contents.processes[0].kernel_symbols.len();
            assert!(held < expected.symbols.len().max(1), "{format} within {memory}");
        }
    }
}

#[test]
fn a_conversion_with_no_memory_gives_the_same_records_symbols_and_statistics() {
    let run = run_with_many_names();
    for source in [Format::Json, Format::Rocpd, Format::Otf2] {
        let [roomy, frugal] = [1 << 30, 0].map(|memory| {
            let (folder, mut options) = (tempdir().unwrap(), Options::default());
            (options.memory, options.statistics) = (memory, true);
            convert(&files_of(run.path(), source), folder.path(), &options).unwrap();
            folder
        });
        assert_eq!(fs::read_dir(&roomy).unwrap().count(), fs::read_dir(&frugal).unwrap().count());
        for &format in Format::ALL {
            let [expected, found] = [&roomy, &frugal].map(|folder| {
                let (mut found, contents) = read_all(folder.path(), format);
                found.events.iter_mut().for_each(|event| event.position = Default::default());
                let statistics = contents.into_iter().flat_map(|contents| contents.statistics);
                let mut statistics = Vec::from_iter(statistics.map(|mut row| {
                    row.position = Default::default();
                    format!("{row:?}")
                }));
                statistics.sort();
                (found, statistics)
            });
            assert!(found == expected, "{source} to {format}");
        }
    }
}
