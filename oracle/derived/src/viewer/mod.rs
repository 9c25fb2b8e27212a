//! rocprofv3's `ui_output_*` folders and instruction statistics, against a decode.
//!
//! Both sides are turned into the same tables of integer rows. Only digests of those are kept, so
//! that the files are read once however many profiles are tried; the few parts that differ are
//! then fetched again to say how. What needs no decode is checked apart: the text of instructions,
//! and the lists of waits.

pub(crate) mod code;
mod compare;
mod coverage;
mod difference;
mod expected;
mod files;
mod fit;
pub(crate) mod folder;
mod kernels;
pub(crate) mod model;
pub(crate) mod occupancy;
pub(crate) mod rocprofv2;
pub(crate) mod statistics;
mod table;
mod texts;
mod unconfirmed;
mod wait_lists;

pub(crate) use compare::compare;
