//! The part of a program that decoders ask for.

use std::sync::{Mutex, PoisonError};

use rocprof_oracle_records::{Isa, IsaInstruction, Listing, Pc};

use crate::TraceIsa;

/// A program that keeps each instruction that it hands out. This gives a listing even of code
/// objects, which are disassembled only where a trace enters them.
pub struct UsedCode<'a> {
    program: &'a dyn TraceIsa,
    used: Mutex<Listing>,
}

impl<'a> UsedCode<'a> {
    /// Starts with none of `program` used.
    pub fn of(program: &'a dyn TraceIsa) -> Self {
        Self { program, used: Mutex::default() }
    }

    /// The instructions that were asked for.
    pub fn so_far(&self) -> Listing {
        self.used.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Isa for UsedCode<'_> {
    fn instruction_at(&self, pc: Pc) -> Option<IsaInstruction<'_>> {
        let instruction = self.program.instruction_at(pc)?;
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        used.insert(pc, instruction.size, &*instruction.text);
        Some(instruction)
    }
}

impl TraceIsa for UsedCode<'_> {
    fn fingerprint(&self) -> String {
        self.program.fingerprint()
    }
}
