//! What can go wrong.

use std::io;

use rocprof_oracle_records::Pc;

/// Why a trace could not be decoded to its end. The records before the fault were delivered.
#[derive(Debug, thiserror::Error)]
#[error("byte {offset}: {cause}")]
#[non_exhaustive]
pub struct DecodeError {
    /// Where in the trace.
    pub offset: u64,
    /// What is wrong there.
    pub cause: Cause,
}

/// The cause of a [`DecodeError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The input failed.
    #[error("cannot read: {0}")]
    Io(io::Error),
    /// The first 8 bytes, which name no architecture.
    #[error("not a thread trace: {0:#018x} is the header of no known architecture")]
    UnknownHeader(u64),
    /// The length of a trace that has nothing after its header, or not even that.
    #[error("the trace is cut off after {0} bytes, before its first packet")]
    NoPackets(u64),
    /// The release that the profile stands for is older than the trace's architecture.
    #[error("profile {0} predates {1}; use profile 0.2")]
    UnsupportedArchitecture(crate::Profile, crate::Architecture),
    /// A wave slot that the hardware does not have.
    #[error("a packet names wave slot {0}, and a gfx9 SIMD has only 10")]
    NoSuchSlot(u64),
    /// The packets contradict each other.
    #[error("{0}")]
    Inconsistent(&'static str),
    /// The place of an instruction from which execution goes on where the ISA has nothing.
    #[error("the ISA has no code where execution goes on after {0}")]
    NoCodeAfter(Pc),
    /// A stated limit was passed.
    #[error("past the limit of {limit} {what}")]
    Limit {
        /// The limit.
        limit: usize,
        /// What it counts.
        what: &'static str,
    },
}

impl Cause {
    pub(crate) fn at(self, offset: u64) -> DecodeError {
        DecodeError { offset, cause: self }
    }
}

/// A word that names none of the things that it should.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown {what} {name:?}; expected one of: {known}")]
pub struct UnknownName {
    what: &'static str,
    name: String,
    known: String,
}

pub(crate) fn find_by_name<T: Copy>(
    what: &'static str,
    name: &str,
    known: &[T],
    name_of: impl Fn(&T) -> &'static str,
) -> Result<T, UnknownName> {
    known.iter().copied().find(|item| name_of(item) == name).ok_or_else(|| UnknownName {
        what,
        name: name.chars().take(40).collect(),
        known: known.iter().map(&name_of).collect::<Vec<_>>().join(", "),
    })
}
