//! Markers and address traces, which instrumented kernels write with `s_ttracedata`.
//!
//! A [`Source`] gives the [`Words`] of a capture, and [`Funcmaps`] say what they mean. The
//! resulting [`AddressTrace`]s go to a [`JsonWriter`] and a [`Summary`].

mod block;
mod check;
mod code_objects;
mod faults;
mod finder;
mod funcmap;
mod json_writer;
mod parser;
mod source;
mod spool;
mod summary;
mod words;

pub use block::{AddressTrace, Slot};
pub(crate) use check::check_output;
pub use check::{check_traces, check_traces_with};
pub use code_objects::Funcmaps;
pub use finder::FuncmapFinder;
pub use json_writer::JsonWriter;
pub use source::{Found, Source};
pub use summary::Summary;
pub use words::Words;
