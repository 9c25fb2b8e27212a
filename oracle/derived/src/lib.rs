//! What is derived from a thread trace: checks of the viewer's files, of the health of a capture,
//! and of the markers and address traces of instrumented kernels; and captures written as viewer
//! files, timelines and tables.
//!
//! This crate is a part of the `rocprof-oracle` command, and exports only what that needs.

mod error;
pub mod export;
pub mod health;
mod json;
pub mod markers;
mod output;
mod pairing;
pub mod rules;
mod viewer;

pub use output::{Output, OutputReport};
pub use pairing::{find_outputs, is_output};
