//! The program text that a decoder stitches instructions to.

use std::borrow::Cow;

use crate::Pc;

/// One disassembled instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IsaInstruction<'a> {
    /// LLVM's spelling, with a branch's operand as a decimal number.
    pub text: Cow<'a, str>,
    /// Bytes to the next instruction.
    pub size: u64,
}

/// Answers a decoder's questions about the traced program.
pub trait Isa {
    /// The instruction that starts at `pc`, or `None` if there is no code there.
    fn instruction_at(&self, pc: Pc) -> Option<IsaInstruction<'_>>;
}

/// No program at all: waves are decoded, and their instructions get no PC.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoIsa;

impl Isa for NoIsa {
    fn instruction_at(&self, _pc: Pc) -> Option<IsaInstruction<'_>> {
        None
    }
}
