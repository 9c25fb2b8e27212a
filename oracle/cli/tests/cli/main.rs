//! The command, as users call it.

mod support;

mod avail;
mod derived;
mod traces;
mod usage;
