//! The shared library, through clients that know only AMD's interface.

mod binding;
mod clients;
mod code_objects;
mod filter;

use std::path::PathBuf;

use rocprof_oracle_fuzz::{Case, Generator, Level};
use rocprof_oracle_records::{Sink, jsonl};
use rocprof_oracle_sqtt::Architecture;

/// What the library follows when no profile is named.
const DEFAULT: &str = "0.1.6,+events-and-dispatches,+event-me-is-one-bit,+gfx9-loads-are-per-pipe";

/// Cargo builds it beside this test.
fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("librocprof_oracle_capi.so")
}

/// Traces of every architecture, well-formed and not.
fn generated(each: u64) -> Vec<Case> {
    let levels =
        |&architecture| [Level::Executions, Level::Packets].map(|level| (architecture, level));
    let generators = Architecture::ALL.iter().flat_map(levels).map(|(a, l)| Generator::new(a, l));
    generators
        .flat_map(|generator| (0..each).map(move |number| generator.case(1, number)))
        .collect()
}

/// What `deliver` gives its sink, as JSON lines in that order.
fn lines(deliver: impl FnOnce(&mut dyn Sink)) -> String {
    let mut writer = jsonl::Writer::new(Vec::new());
    deliver(&mut writer);
    String::from_utf8(writer.finish().unwrap()).unwrap()
}
