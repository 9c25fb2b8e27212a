//! AMD's thread-trace decoder libraries, behind a safe interface.
//!
//! [`Library`] calls one in this process, through either of its C interfaces. Loading a library
//! runs its code, so that is for libraries you trust.

mod abi;
mod buffer;
mod callbacks;
mod handle;
mod library;

pub use handle::Handle;
pub use library::{Library, LoadError, Version};
