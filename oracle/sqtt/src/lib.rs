//! A pure-Rust decoder and encoder of AMD GPU thread traces (SQTT).
//!
//! [`Decoder`] does the whole job. Its layers can be used alone: [`packet`] splits a trace,
//! [`waves`] turns packets into records, and [`stitch`] gives each instruction its PC, which is
//! the only step that needs the program. [`text`] prints packets and assembles them again.

#![forbid(unsafe_code)]

mod architecture;
mod decoder;
mod error;
pub mod packet;
mod profile;
pub mod stitch;
pub mod text;
pub mod waves;

pub use architecture::Architecture;
pub use decoder::Decoder;
pub use error::{Cause, DecodeError, UnknownName};
pub use profile::{Behaviours, Profile, Setting, Switch};
pub use waves::count_packets;
