//! Checks that the output formats of a rocprofv3 run agree, record by record.
//!
//! [`group`] sorts files into runs, and [`check`] reads one run and applies the [`rules`].
//! [`Expectations`] are held against the reports of a whole job.

mod check;
mod expectations;
mod job;
mod report;
pub mod rules;
mod text;

pub use check::{Checked, Options, check, check_observed, diff, snapshot};
pub use expectations::{Expectations, ExpectationsError};
pub use job::{Job, Run, group};
pub use report::{ProcessReport, RunReport, Table};
