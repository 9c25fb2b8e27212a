//! Checks of what is derived from a thread trace: the viewer's files, the health of a capture,
//! and the markers and address traces of instrumented kernels.
//!
//! This crate is a part of the `rocprof-oracle` command, and exports only what that needs.

mod error;
pub mod health;
mod json;
pub mod markers;
mod output;
mod pairing;
pub mod rules;
mod viewer;

pub use output::{Output, OutputReport};
pub use pairing::{find_outputs, is_output};
