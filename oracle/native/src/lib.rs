//! AMD's thread-trace decoder libraries, behind a safe interface.
//!
//! [`Library`] calls one in this process, through either of its C interfaces. Loading a library
//! runs its code, so that is for libraries you trust. A library under test belongs in a
//! [`worker`], where a crash, a hang or an exit is a result like any other.

mod abi;
mod buffer;
mod callbacks;
pub mod child;
mod handle;
mod library;
pub mod worker;

pub use handle::Handle;
pub use library::{Library, LoadError, Version};
pub use rocprof_oracle_rocm::{find_library, locate_library, rocm_roots};
