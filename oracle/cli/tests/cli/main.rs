//! The command, as users call it.

mod goldens;
mod inputs;
mod support;

mod archives;
mod avail;
mod baseline;
mod cases;
mod catalogs;
mod causes;
mod check;
mod convert;
mod convert_references;
mod copies;
mod derived;
mod faults;
mod fuzz;
mod library;
mod other_files;
mod packets;
mod pipelines;
mod policy;
mod query;
mod reduce;
mod reduce_run;
mod released;
mod reports;
mod rules;
mod shards;
mod traces;
mod usage;
mod workflows;
