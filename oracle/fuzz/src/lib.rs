//! Generators, differential fuzzing and shrinking of thread traces.
//!
//! A [`Generator`] makes traces, and a [`Campaign`] sets two decoders against each other on them.
//! Whatever fails there, or in a user's capture ([`Reducer`]), is shrunk to a fixture folder that
//! [`replay`] checks again. All three take their decoders from a
//! [`Checker`](rocprof_oracle_traces::Checker): two libraries are compared with each other, one
//! with the Rust decoder, and with none the Rust decoder is held to the generator's truth.
//!
//! This crate is a part of the `rocprof-oracle` command, and exports only what that needs.

#![forbid(unsafe_code)]

mod campaign;
mod error;
mod generate;
mod known_defects;
mod reduce;
pub mod rules;
mod shrink;
mod splice;
#[cfg(test)]
mod tests;

pub use campaign::{ArchitectureReport, Campaign, FailureReport, Reach, Report};
pub use error::Error;
pub use generate::{Generator, Level};
pub use reduce::{Reducer, Reduction};
pub use rocprof_oracle_fixture::{Case, assemble_fixture, is_fixture, replay};
