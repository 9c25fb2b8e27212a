//! The command, as users call it.

mod support;

mod avail;
mod catalogs;
mod convert;
mod convert_references;
mod derived;
mod fuzz;
mod query;
mod reduce;
mod reduce_run;
mod traces;
mod usage;
