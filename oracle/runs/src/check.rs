//! Checking one run.

use std::io;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::{Format, Sink};

use crate::{Job, Run, RunReport};

/// How to check a run.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options<'a> {
    /// The bytes of memory to stay under. Records beyond that go to a file in `TMPDIR`.
    pub memory: u64,
    /// How many threads to use.
    pub threads: usize,
    /// The formats that the run must have.
    pub required: Vec<Format>,
    /// Whether a run with no event passes, as one beside thread traces does.
    pub may_be_empty: bool,
    /// Called now and then with the number of records read since the last call.
    pub progress: Option<&'a (dyn Fn(u64) + Sync)>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Self { memory: 1 << 30, threads, required: Vec::new(), may_be_empty: false, progress: None }
    }
}

/// The outcome of checking a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// What it holds.
    pub report: RunReport,
    /// What is wrong with it.
    pub findings: Vec<Finding>,
}

fn unavailable<T>() -> io::Result<T> {
    Err(io::Error::other("records cannot be compared yet"))
}

/// Reads every file of `run` and applies the rules.
pub fn check(_run: &Run, _options: &Options) -> io::Result<Checked> {
    unavailable()
}

/// Like [`check`], and shows `observer` the richest format as it is read.
pub fn check_observed(
    _run: &Run,
    _options: &Options,
    _observer: &mut (dyn Sink + Send),
) -> io::Result<Checked> {
    unavailable()
}

/// The text of a golden.
pub fn snapshot(_run: &Run, _options: &Options) -> io::Result<String> {
    unavailable()
}

/// What changed between two jobs.
pub fn diff(_old: &Job, _new: &Job, _options: &Options) -> io::Result<Vec<Finding>> {
    unavailable()
}
