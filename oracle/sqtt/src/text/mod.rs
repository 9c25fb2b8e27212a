//! A packet stream as text: a dump, a hand-written test and a bug report in one form.
//!
//! ```text
//! sqtt 1 gfx12
//! code 0 4096 4 v_nop                # a line of the program, as in isa.txt
//! header version=4 dp_rate=1
//! @8 t=2 valu delta=2 slot=0         # offset and time are for the reader
//! raw 0f3                            # groups of 4 bits, in stream order
//! ```
//!
//! [`print()`] and then [`assemble`] give back the same bytes, whatever they were.

mod parse;
mod print;

pub use parse::{Assembled, TextError, assemble, assemble_into};
pub use print::{print, print_with, to_string};

/// The first word of the form, by which a file is recognised.
pub const SIGNATURE: &str = "sqtt";
const VERSION: u32 = 1;
/// Stands for the architecture when the bytes announce none.
const NO_ARCHITECTURE: &str = "unknown";
