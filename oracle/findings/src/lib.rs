//! Rules, and the findings that they raise.
//!
//! A crate defines its rules once, with [`rules!`]. That definition feeds the reports, `explain`
//! and the policy file.

mod finding;
mod rule;

pub use finding::{Finding, MAX_EXAMPLES};
pub use rule::{Rule, Severity};
