//! A decoder library in a child process that stays alive from one trace to the next.
//!
//! The child runs [`serve`], and the parent holds a [`Worker`]. The child asks the parent for
//! instruction text as the library needs it, so both decoders read the same program.

mod client;
mod protocol;
mod server;

pub use client::{Job, Limits, Worker};
pub use protocol::{Description, Input, batch_bytes};
pub use server::serve;
