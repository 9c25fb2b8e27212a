//! The readers of JSON, OTF2, Perfetto and CSV, which take files.

use std::fs;
use std::path::Path;

use rocprof_oracle_files::Scratch;
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::Options;
use rocprof_oracle_formats::{Event, Format, Sink, read};

use crate::{Target, files_in, joined, save, scratch, split, with_file};

pub(crate) const JSON: Target = Target {
    name: "json",
    run: |input| read_one(input, "results.json", Format::Json),
    inputs: || contents(Format::Json, ".json"),
};
pub(crate) const OTF2: Target = Target { name: "otf2", run: otf2, inputs: otf2_inputs };
pub(crate) const PERFETTO: Target = Target {
    name: "perfetto",
    run: |input| read_one(input, "results.pftrace", Format::Perfetto),
    inputs: || contents(Format::Perfetto, ".pftrace"),
};
pub(crate) const CSV: Target = Target { name: "csv", run: csv, inputs: csv_inputs };

const PREFIX: &str = "run";
/// More than the made-up runs have.
const MAX_LOCATIONS: usize = 16;

/// Made-up runs in `format`, plain and awkward, each in its own folder.
fn samples(format: Format) -> [Scratch; 2] {
    [false, true].map(|awkward| {
        let mut sample = Sample::new(1);
        (sample.steps, sample.threads, sample.gpus) = (1, 1, 1);
        (sample.awkward, sample.counters, sample.pc_samples) = (awkward, awkward, awkward);
        let mut options = Options::new(&[format]);
        (options.prefix, options.statistics) = (Some(PREFIX.to_owned()), true);
        let folder = scratch();
        sample.write(folder.path(), &options).expect("a writable scratch folder");
        folder
    })
}

fn contents(format: Format, suffix: &str) -> Vec<Vec<u8>> {
    let folders = samples(format);
    folders.iter().flat_map(|folder| files_in(folder.path(), suffix)).collect()
}

fn read_one(input: &[u8], name: &str, format: Format) -> bool {
    with_file(name, input, |path| is_sound(path, format))
}

/// Asks for the parts that readers otherwise skip, and keeps nothing.
struct Everything;

impl Sink for Everything {
    fn event(&mut self, _: &Event) {}

    fn wants_arguments(&self) -> bool {
        true
    }
}

/// A reader that stops early says why.
fn is_sound(path: &Path, format: Format) -> bool {
    let contents = read(path, format, &mut Everything);
    assert!(contents.complete || !contents.faults.is_empty(), "stopped without a fault");
    contents.faults.is_empty()
}

/// Under a name that says nothing, so that the header decides what the rows are.
fn csv(input: &[u8]) -> bool {
    read_one(input, "table.csv", Format::Csv)
}

fn csv_inputs() -> Vec<Vec<u8>> {
    contents(Format::Csv, ".csv")
}

/// The anchor, the definitions, and then the events and definitions of each location from 0.
fn otf2_names() -> impl Iterator<Item = String> {
    let of_location = |id| ["evt", "def"].map(|kind| format!("/{id}.{kind}"));
    let ends = [".otf2", ".def"].map(str::to_owned).into_iter();
    let ends = ends.chain((0..MAX_LOCATIONS).flat_map(of_location));
    ends.map(|end| format!("{PREFIX}_results{end}"))
}

fn otf2_inputs() -> Vec<Vec<u8>> {
    let packed = |folder: &Scratch| {
        let part = |name| fs::read(folder.path().join(name)).unwrap_or_default();
        joined(&otf2_names().map(part).collect::<Vec<_>>())
    };
    samples(Format::Otf2).iter().map(packed).collect()
}

fn otf2(mut input: &[u8]) -> bool {
    let folder = scratch();
    let archive = folder.path().join(format!("{PREFIX}_results"));
    fs::create_dir(&archive).expect("a writable scratch folder");
    for name in otf2_names() {
        let part;
        (part, input) = split(input);
        if !part.is_empty() {
            save(&folder.path().join(name), part);
        }
    }
    is_sound(&archive.with_extension("otf2"), Format::Otf2)
}
