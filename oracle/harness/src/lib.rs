//! The targets of coverage-guided fuzzing: one for each parser that this project wrote.
//!
//! `ci/fuzz-parsers.sh` runs them under libFuzzer. Here they are plain functions, so that every
//! build checks that they compile and that their starting inputs reach the parsers.

mod catalogs;
mod formats;
mod markers;
mod programs;
mod settings;
mod traces;

use std::fs;
use std::path::Path;

use rocprof_oracle_files::Scratch;

/// One parser, with what must hold of its results.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Its name on the command line.
    pub name: &'static str,
    /// Parses an input, and says whether it was well formed. A panic is a find.
    pub run: fn(&[u8]) -> bool,
    /// Well-formed inputs to start from.
    pub inputs: fn() -> Vec<Vec<u8>>,
}

/// Every target.
pub const TARGETS: &[Target] = &[
    traces::PACKETS,
    traces::DECODER,
    traces::PACKET_TEXT,
    programs::ELF,
    programs::BUNDLE,
    programs::LISTING,
    formats::JSON,
    formats::OTF2,
    formats::PERFETTO,
    formats::CSV,
    markers::FUNCMAP,
    catalogs::CATALOG,
    catalogs::EXPRESSION,
    settings::POLICY,
    settings::PROBE,
];

/// Between the parts of an input that stands for several files.
const SEPARATOR: &[u8] = b"\n-8<-\n";

fn joined(parts: &[impl AsRef<[u8]>]) -> Vec<u8> {
    parts.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(SEPARATOR)
}

/// The first part of `input`, and the rest.
fn split(input: &[u8]) -> (&[u8], &[u8]) {
    match input.windows(SEPARATOR.len()).position(|window| window == SEPARATOR) {
        Some(at) => (&input[..at], &input[at + SEPARATOR.len()..]),
        None => (input, &[]),
    }
}

/// The content of each file in `fixtures/<folder>` whose name ends in `suffix`.
fn fixtures(folder: &str, suffix: &str) -> Vec<Vec<u8>> {
    files_in(&repository().join("fixtures").join(folder), suffix)
}

fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

fn scratch() -> Scratch {
    Scratch::new().expect("a scratch folder")
}

fn save(path: &Path, content: &[u8]) {
    fs::write(path, content).expect("a writable scratch folder");
}

/// Calls `read` on a file of this name that holds `content`.
fn with_file<T>(name: &str, content: &[u8], read: impl FnOnce(&Path) -> T) -> T {
    let folder = scratch();
    let path = folder.path().join(name);
    save(&path, content);
    read(&path)
}

fn files_in(folder: &Path, suffix: &str) -> Vec<Vec<u8>> {
    let entries = fs::read_dir(folder).expect("a readable folder").flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.to_string_lossy().ends_with(suffix));
    paths.sort();
    paths.iter().map(|path| fs::read(path).expect("a readable file")).collect()
}

#[cfg(test)]
mod tests {
    use super::TARGETS;

    /// The `-max_len` of `ci/fuzz-parsers.sh`, at which libFuzzer cuts a starting input off.
    const MAX_INPUT_BYTES: usize = 64 << 10;

    #[test]
    fn every_target_accepts_its_starting_inputs_and_refuses_junk() {
        for target in TARGETS {
            let inputs = (target.inputs)();
            let accepted = inputs.iter().filter(|input| (target.run)(input)).count();
            assert!(accepted > 0 && accepted == inputs.len(), "{}: {accepted}", target.name);
            assert!(inputs.iter().all(|input| input.len() <= MAX_INPUT_BYTES), "{}", target.name);
            assert!(!(target.run)(&[0xff; 64]), "{} accepts junk", target.name);
        }
    }
}
