//! A test oracle for AMD's ROCm profilers: the jobs of the `rocprof-oracle` command, as a library.
//!
//! [`Check`] finds the runs and thread traces under some paths, applies every rule that fits, and
//! gives the [`Report`] that `rocprof-oracle check --format json` prints.
//!
//! ```
//! use rocprof_oracle::{Check, render};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
//! # let library = std::env::var("DOC_TEST_DECODER").unwrap_or("rust".into());
//! // `library` is the path of a librocprof-trace-decoder.so, or `rust` for none.
//! let report = Check::new(["fixtures/runs/basic", "fixtures/traces"]).decoder(library).run()?;
//! for finding in &report.findings {
//!     println!("{}: {}", finding.rule, finding.message);
//! }
//! assert!(report.passed() && !report.runs.is_empty() && !report.traces.is_empty());
//! assert!(render::json(&report).contains(r#""verdict": "pass""#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A decoder library runs in a child process, so that its crash is a finding. That process is the
//! `rocprof-oracle` command, which is found on `PATH` unless [`Check::worker`] names it.
//!
//! [`Goldens`] keeps and compares snapshots, [`DecoderDiff`] and [`OutputDiff`] explain what changed
//! between releases, [`Probe`] measures a build of the decoder, [`merge`] joins the reports of
//! shards, and [`render`] writes any report as text, JSON, JUnit, Markdown or HTML. Nothing here
//! prints or exits.

// In the order in which data flows. A module uses only those above it.
mod error;

mod pattern;
mod suggest;

pub mod rules;

#[doc(hidden)]
pub mod discovery;

mod decoding;

mod policy;

mod shard;

mod report;

mod causes;
mod judge;
mod unsound;

mod check;
mod diff;
mod golden;
mod merge;
mod probe;

#[doc(hidden)]
pub mod whole_files;

pub mod render;

pub use check::{Check, Progress};
pub use decoding::DecoderOptions;
pub use diff::{BuildChange, DecoderDiff, DecoderDiffReport, OutputDiff, OutputDiffReport};
pub use error::Error;
pub use golden::{GoldenReport, Goldens};
pub use merge::merge;
pub use policy::{PolicyFile, Requirement, Waived};
pub use probe::{Probe, ProbeReport};
pub use report::{Cause, Report, Verdict};
pub use rocprof_oracle_findings::{Finding, Rule, Severity};
pub use rocprof_oracle_sqtt::{Behaviours, Profile};
pub use shard::Shard;
