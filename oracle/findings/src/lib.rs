//! Rules, and the findings that they raise.
//!
//! A crate defines its rules once, with [`rules!`]. That definition feeds the reports, `explain`
//! and the policy file.
//!
//! This crate is a part of the `rocprof-oracle` command, and exports only what that needs.

mod columns;
mod examples;
mod finding;
mod rule;

pub use columns::Columns;
pub use examples::Examples;
pub use finding::{Finding, MAX_EXAMPLES, counted};
pub use rule::{Rule, Severity};
