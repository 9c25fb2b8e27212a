//! AMD's thread-trace decoder libraries, behind a safe interface.
//!
//! [`Library`] calls one in this process, through either of its C interfaces. Loading a library
//! runs its code, so that is for libraries you trust. A library under test belongs in a
//! [`worker`], where a crash, a hang or an exit is a result like any other.
//!
//! ```no_run
//! use rocprof_oracle_native::{Library, find_library};
//! use rocprof_oracle_records::{Listing, Records, Status};
//!
//! let library = Library::load(&find_library().ok_or("no decoder library is installed")?)?;
//! let program: Listing = std::fs::read_to_string("isa.txt")?.parse()?;
//! let mut records = Records::default();
//! let status = library.parse(&std::fs::read("kernel.att")?, &program, &mut records);
//! assert_eq!(status, Status::SUCCESS);
//! for wave in &records.waves {
//!     println!("cu {}: {} instructions", wave.cu, wave.instructions.len());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
