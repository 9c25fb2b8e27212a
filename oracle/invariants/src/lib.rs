//! What must hold in any one output of rocprofv3, whatever the workload.
//!
//! A [`Checker`] is a sink for the files of one format. It checks each record as it passes
//! (`records`), and sorts the few fields that tie records together (`joins`). [`findings`] turns
//! what the formats of a run have shown into one finding for each fault. A [`TraceChecker`] does the
//! same for the records of a thread trace.
//!
//! This crate is a part of the `rocprof-oracle` command, and exports only what that needs.

mod agents;
mod checker;
mod joins;
mod processes;
mod records;
mod report;
mod role;
pub mod rules;
mod settings;
mod tables;
mod thread_trace;
mod violations;

pub use checker::{Checked, Checker};
pub use report::findings;
pub use settings::Settings;
pub use thread_trace::TraceChecker;
