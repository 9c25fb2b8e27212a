//! The command, as users call it.

mod support;

mod avail;
mod convert;
mod convert_references;
mod derived;
<<<<<<< HEAD
mod fuzz;
mod reduce;
=======
mod query;
mod reduce_run;
>>>>>>> 2a9844d (Document info, query and convert)
mod traces;
mod usage;
