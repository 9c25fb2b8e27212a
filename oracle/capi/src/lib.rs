//! The Rust decoder as a shared library that takes the place of `librocprof-trace-decoder.so`.
//!
//! It has both of AMD's C interfaces, `parse_data` and the handles of release 0.2, and no Rust
//! one. `ROCPROF_ORACLE_PROFILE` names the release whose behaviour it follows.

mod callbacks;
mod code_objects;
mod exports;
mod filter;
mod handles;
mod identity;
mod layouts;
mod parse;
