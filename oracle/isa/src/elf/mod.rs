//! What an ELF file says about its code, before any of it is disassembled.

mod header;
mod layout;
mod unnamed;

pub(crate) use header::{Header, likely_processors};
pub use layout::Function;
pub(crate) use layout::Layout;
pub(crate) use unnamed::UnnamedFile;
