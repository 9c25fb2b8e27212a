//! Finding and reading the program of a thread trace.
//!
//! An [`IsaFinder`] gives each trace its [`Program`], from a listing, from rocprofv3's tables of
//! instructions, or from each [`CodeObject`] that the trace enters.
//!
//! This crate is a part of the `rocprof-oracle` command, and exports only what that needs.

#![forbid(unsafe_code)]

mod bundle;
mod code_object;
pub mod code_table;
mod elf;
mod entered;
mod finder;
mod folder;
mod load_address;
mod objdump;
mod program;
pub mod rules;
mod table;
mod trace_name;
mod used_code;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::shown;
use rocprof_oracle_records::{Isa, Listing, NoIsa};
use xxhash_rust::xxh3::xxh3_128;

pub use code_object::{CodeObject, CodeObjectArg};
pub use elf::Function;
pub use finder::IsaFinder;
pub use program::{Absence, IsaSource, Program};
pub use table::read_listing;
pub use trace_name::TraceName;
pub use used_code::UsedCode;

/// A program that two engines can share.
pub trait TraceIsa: Isa + Sync {
    /// Text that changes when the program does, by which a recording knows its own.
    fn fingerprint(&self) -> String;

    /// The whole program, if it is in memory.
    fn listing(&self) -> Option<&Listing> {
        None
    }

    /// Why some of the code that was asked for so far could not be given.
    fn shortfall(&self) -> Option<String> {
        None
    }
}

impl TraceIsa for Listing {
    fn fingerprint(&self) -> String {
        if self.is_empty() {
            return NoIsa.fingerprint();
        }
        // Spelled out here, since recordings hold the result and `Display` may change.
        let mut text = String::new();
        for (pc, size, instruction) in self.iter() {
            _ = writeln!(text, "{} {} {size} {instruction}", pc.code_object, pc.address);
        }
        format!("listing {:032x}", xxh3_128(text.as_bytes()))
    }

    fn listing(&self) -> Option<&Listing> {
        Some(self)
    }
}

impl TraceIsa for NoIsa {
    fn fingerprint(&self) -> String {
        "none".into()
    }
}

/// Why a file gives no instructions.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {cause}", shown(path))]
#[non_exhaustive]
pub struct IsaError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong.
    pub cause: String,
    needs_disassembler: bool,
}

impl IsaError {
    /// Whether the file may be sound, and the machine lacks a tool to read it.
    pub fn needs_disassembler(&self) -> bool {
        self.needs_disassembler
    }

    fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), cause: cause.to_string(), needs_disassembler: false }
    }
}
