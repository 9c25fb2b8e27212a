//! The command, as users call it.

mod support;

mod usage;
