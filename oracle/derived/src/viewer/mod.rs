//! rocprofv3's `ui_output_*` folders and instruction statistics, against a decode.
//!
//! Both sides are turned into the same tables of integer rows. Only digests of those are kept, so
//! that the files are read once however many profiles are tried; the few parts that differ are
//! then fetched again to say how.

mod code;
mod compare;
mod coverage;
mod decoded;
mod difference;
mod files;
pub(crate) mod folder;
pub(crate) mod occupancy;
pub(crate) mod statistics;
mod table;

pub(crate) use compare::compare;
