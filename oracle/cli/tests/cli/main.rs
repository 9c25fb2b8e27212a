//! The command, as users call it.

mod support;

mod avail;
mod derived;
mod fuzz;
mod reduce;
mod traces;
mod usage;
