//! A pure-Rust decoder and encoder of AMD GPU thread traces (SQTT).

#![forbid(unsafe_code)]

mod architecture;
mod error;
pub mod packet;
mod profile;
pub mod text;

pub use architecture::Architecture;
pub use error::{Cause, DecodeError, UnknownName};
pub use profile::Profile;
