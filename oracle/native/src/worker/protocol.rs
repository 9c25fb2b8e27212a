//! What the two ends say to each other.
//!
//! The parent sends the library's path, and gets a `Result<Description, LoadError>`. Each
//! [`Request`] is then answered by [`Reply`]s, up to one that holds a status, a fold or a failure.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::Path;

use rocprof_oracle_records::{Batch, Listing, Pc, Records, Wave};
use serde::{Deserialize, Serialize};

use crate::Version;
use crate::child::Failure;

/// What a loaded library says about itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Description {
    /// See [`Library::version`](crate::Library::version).
    pub version: Option<Version>,
    /// See [`Library::has_handle_api`](crate::Library::has_handle_api).
    pub has_handle_api: bool,
    /// See [`Library::oracle_identity`](crate::Library::oracle_identity).
    pub oracle_identity: Option<String>,
}

/// Where a trace is.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// In memory.
    Bytes(&'a [u8]),
    /// In a plain file, which the child maps.
    File(&'a Path),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Source<'a> {
    Bytes(Cow<'a, [u8]>),
    File(OsString),
}

impl<'a> From<Input<'a>> for Source<'a> {
    fn from(input: Input<'a>) -> Self {
        match input {
            Input::Bytes(bytes) => Self::Bytes(bytes.into()),
            Input::File(path) => Self::File(path.into()),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Request<'a> {
    pub(super) source: Source<'a>,
    /// The whole program, if it is small. Otherwise the child asks for parts of it.
    pub(super) listing: Option<Cow<'a, Listing>>,
    /// Whether the records stay in the child, and only their fold is sent.
    pub(super) fold: bool,
    pub(super) memory: Option<u64>,
    pub(super) record_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply<Fold> {
    /// Asks for the [`Code`] from here on.
    NeedCode(Pc),
    /// Some records. The last of a trace hold its status.
    Records(Box<Records>),
    Folded(Fold),
    Failed(Failure),
}

/// The size and text of consecutive instructions.
pub(super) type Code<'a> = Vec<(u64, Cow<'a, str>)>;

/// The memory that the records of `batch` take.
pub fn batch_bytes(batch: Batch<'_>) -> u64 {
    let bytes = match batch {
        Batch::Wave(wave) => {
            size_of::<Wave>() + size_of_val(&*wave.timeline) + size_of_val(&*wave.instructions)
        }
        Batch::Occupancy(records) => size_of_val(records),
        Batch::PerfEvents(records) => size_of_val(records),
        Batch::Events(records) => size_of_val(records),
        Batch::ShaderData(records) => size_of_val(records),
        Batch::Realtime(records) => size_of_val(records),
        Batch::OtherSimd(records) => size_of_val(records),
        Batch::Dispatches(records) => size_of_val(records),
        single => size_of_val(&single),
    };
    bytes as u64
}
