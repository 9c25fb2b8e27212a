//! The code objects that a handle was given, as an [`Isa`].

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rocprof_oracle_isa::CodeObject;
use rocprof_oracle_records::{Isa, IsaInstruction, Pc, Status};
use rocprof_oracle_sqtt::Architecture;

const ELF_MAGIC: &[u8] = b"\x7fELF";

pub(crate) struct LoadedObject {
    /// Where it is in the GPU's memory.
    addresses: Range<u64>,
    code: CodeObject,
    /// Set once code that a trace entered could not be disassembled.
    failure: OnceLock<Status>,
}

impl LoadedObject {
    pub(crate) fn new(elf: &[u8], address: u64, size: u64) -> Result<Self, Status> {
        if !elf.starts_with(ELF_MAGIC) {
            return Err(Status::INVALID_ARGUMENT);
        }
        let code = CodeObject::from_bytes(elf).map_err(|_| Status::OUT_OF_RESOURCES)?;
        Ok(Self {
            addresses: address..address.saturating_add(size),
            code,
            failure: OnceLock::new(),
        })
    }

    fn instruction_at(&self, elf_address: u64) -> Option<IsaInstruction<'_>> {
        self.code.instruction_at(elf_address).unwrap_or_else(|error| {
            let status =
                if error.needs_disassembler() { Status::NOT_IMPLEMENTED } else { Status::ERROR };
            _ = self.failure.set(status);
            None
        })
    }
}

#[derive(Clone, Default)]
pub(crate) struct CodeObjects(BTreeMap<u64, Arc<LoadedObject>>);

impl CodeObjects {
    pub(crate) fn load(&mut self, id: u64, object: LoadedObject) {
        self.0.insert(id, Arc::new(object));
    }

    pub(crate) fn unload(&mut self, id: u64) -> Result<(), Status> {
        self.0.remove(&id).map(drop).ok_or(Status::ERROR)
    }

    /// Names the GPU for the objects whose headers do not.
    pub(crate) fn assume(&self, architecture: Architecture) {
        self.0.values().for_each(|object| object.code.assume(architecture));
    }

    /// Fails if code that a trace entered could not be disassembled.
    pub(crate) fn were_readable(&self) -> Result<(), Status> {
        self.0.values().find_map(|object| object.failure.get().copied()).map_or(Ok(()), Err)
    }
}

impl Isa for CodeObjects {
    fn instruction_at(&self, pc: Pc) -> Option<IsaInstruction<'_>> {
        let (object, elf_address) = if pc.code_object == 0 {
            let object = self.0.values().find(|object| object.addresses.contains(&pc.address))?;
            (object, pc.address - object.addresses.start)
        } else {
            (self.0.get(&pc.code_object)?, pc.address)
        };
        object.instruction_at(elf_address)
    }
}
