//! File handling that every part of the oracle needs to get right in the same way: output appears
//! whole or not at all, scratch space never outlives the process, and gzip is transparent.
//!
//! This crate is a part of the `rocprof-oracle` command, and exports only what that needs.

mod atomic;
mod input;
mod names;
mod scratch_failure;
mod shown;
mod spreadsheet;
mod staging;
mod temporary;
mod text;
mod unpacked;

pub use atomic::{AtomicFile, fill_folder, write_atomically};
pub use input::{file_name, open, read_limited, sha256};
pub use names::{common_folder, entries, stem};
pub use scratch_failure::{ScratchWatch, copy_to_scratch, scratch_failure};
pub use shown::{folder_shown_as, shown, shown_path};
pub use spreadsheet::spreadsheet_text;
pub use staging::StagingFolder;
pub use temporary::{Scratch, remove_temporaries_and};
pub use text::{read_text, text, utf8_reader};
pub use unpacked::{first_bytes, plain_file, scratch_copy};
