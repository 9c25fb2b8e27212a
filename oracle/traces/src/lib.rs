//! Cross-checks of thread-trace decoders.
//!
//! An [`Engine`] turns a [`Trace`] into records: the Rust decoder, a library in a child process, or
//! a recording of one. [`compare`] sets any two against each other, and a [`Checker`] does that for
//! the files of a capture, with the program that an [`IsaFinder`] finds beside them.
//!
//! This crate is a part of the `rocprof-oracle` command, and exports only what that needs.

#![forbid(unsafe_code)]

mod capture;
mod check;
mod compare;
mod engine;
mod explain;
mod probe;
pub mod rules;
mod snapshot;
mod trace;
mod unknown_packets;

pub use capture::{Capture, group_captures, is_trace, looks_like_trace};
pub use check::{
    Checked, Checker, ComparisonReport, TraceReport, check_capture, check_pairs, check_pairs_with,
};
pub use compare::{
    Compared, Comparison, Disagreement, WavePair, WaveView, compare, compare_observed,
    compare_records, records_as_text,
};
pub use engine::{
    Ending, Engine, EngineKind, Identity, LibraryOptions, RecordingError, ReleaseFault,
    recording_name, serve_library, write_recording,
};
pub use explain::{Change, Example, Explainer};
pub use probe::{Baseline, SavedProbe, describe_difference, unverified_profile};
pub use rocprof_oracle_isa::{
    CodeObjectArg, IsaError, IsaFinder, IsaSource, Program, TraceIsa, TraceName, code_table,
    read_listing,
};
pub use rocprof_oracle_native::child::{Failure, FailureKind};
pub use rocprof_oracle_native::{LoadError, find_library};
pub use snapshot::Snapshot;
pub use trace::Trace;
pub use unknown_packets::UnknownPackets;
