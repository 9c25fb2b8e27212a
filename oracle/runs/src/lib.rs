//! Checks that the output formats of a rocprofv3 run agree, record by record.
//!
//! [`group`] sorts files into runs, and [`check`] reads one run and applies the [`rules`].
//! [`Expectations`] are held against the reports of a whole job.
//!
//! This crate is a part of the `rocprof-oracle` command, and exports only what that needs.

mod arguments;
mod check;
mod compare;
mod coverage;
mod differences;
mod evidence;
mod expectations;
mod files;
mod fingerprint;
mod flows;
mod invariants;
mod job;
mod launches;
mod majority;
mod perfetto_overlap;
mod provenance;
pub mod reduce;
mod replay;
mod report;
pub mod rules;
mod side_tables;
mod statistics;
mod text;
mod tracks;

use rocprof_oracle_sort as sort;

pub use check::{Checked, Options, check, check_observed};
pub use differences::Difference;
pub use expectations::{CaptureTotals, Expectations, QueryError};
pub use fingerprint::{diff, golden, snapshot};
pub use job::{Job, Run, group};
pub use report::{ProcessReport, RunReport, Table, WriterReport};
