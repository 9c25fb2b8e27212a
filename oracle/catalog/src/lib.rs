//! Catalogs of hardware counters and PC-sampling configurations.
//!
//! A [`Catalog`] comes from a saved listing, from a run's files or from ROCm's own [`library`].
//! It can be checked, compared with another by [`diff`], and used to check the counters of a run
//! with [`CounterCheck`].
//!
//! ```
//! use rocprof_oracle_catalog::Catalog;
//!
//! let listing = "GPU:0\nName:gfx942\nCounter_Name: A\nExpression: 2*A\n";
//! let findings = Catalog::parse(listing.as_bytes()).unwrap().check();
//! assert_eq!(findings[0].rule, "catalog/cycle");
//! ```
//!
//! This crate is a part of the `rocprof-oracle` command, and exports only what that needs.

mod check;
mod diff;
mod error;
mod expression;
pub mod library;
mod listing;
mod model;
mod render;
pub mod rules;
mod run;

pub use check::{CatalogReport, Checked, check_listing};
pub use diff::diff;
pub use error::Error;
pub use listing::{group_listings, is_listing};
pub use model::Catalog;
pub use run::CounterCheck;
