//! Generators, differential fuzzing and shrinking of thread traces.

#![forbid(unsafe_code)]

mod failure;
mod fragments;
mod generate;

pub use generate::{Case, Generator, Level};
