//! The code objects that a handle was given, as an [`Isa`].

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process;
use std::sync::Arc;

use rocprof_oracle_records::{Isa, IsaInstruction, Pc, Status};
use rocprof_oracle_traces::{IsaFinder, Program, rules};

const ELF_MAGIC: &[u8] = b"\x7fELF";

pub(crate) struct CodeObject {
    /// Where it is in the GPU's memory.
    loaded: Range<u64>,
    /// Its instructions by ELF address, under id 0.
    program: Arc<Program>,
    /// It has no name, so nothing is left behind if the caller never destroys its handle.
    _file: File,
}

impl CodeObject {
    pub(crate) fn new(elf: &[u8], address: u64, size: u64) -> Result<Self, Status> {
        if !elf.starts_with(ELF_MAGIC) {
            return Err(Status::INVALID_ARGUMENT);
        }
        let file = tempfile::tempfile().and_then(|mut file| file.write_all(elf).map(|()| file));
        let file = file.map_err(|_| Status::OUT_OF_RESOURCES)?;
        let placed = format!("/proc/{}/fd/{}@0x0", process::id(), file.as_raw_fd());
        let placed = placed.parse().map_err(|_| Status::ERROR)?;
        let finder = IsaFinder::with_flags(None, &[placed]).map_err(|_| Status::ERROR)?;
        let program = finder.find(Path::new(""));
        Ok(Self { loaded: address..address.saturating_add(size), program, _file: file })
    }
}

#[derive(Clone, Default)]
pub(crate) struct CodeObjects(BTreeMap<u64, Arc<CodeObject>>);

impl CodeObjects {
    pub(crate) fn load(&mut self, id: u64, object: CodeObject) {
        self.0.insert(id, Arc::new(object));
    }

    pub(crate) fn unload(&mut self, id: u64) -> Result<(), Status> {
        self.0.remove(&id).map(drop).ok_or(Status::ERROR)
    }

    /// Fails if code that a trace entered could not be disassembled.
    pub(crate) fn were_readable(&self) -> Result<(), Status> {
        match self.0.values().flat_map(|object| object.program.findings()).next() {
            None => Ok(()),
            Some(found) if found.rule == rules::NO_DISASSEMBLER.id => Err(Status::NOT_IMPLEMENTED),
            Some(_) => Err(Status::ERROR),
        }
    }
}

impl Isa for CodeObjects {
    fn instruction_at(&self, pc: Pc) -> Option<IsaInstruction<'_>> {
        let (object, elf_address) = if pc.code_object == 0 {
            let object = self.0.values().find(|object| object.loaded.contains(&pc.address))?;
            (object, pc.address - object.loaded.start)
        } else {
            (self.0.get(&pc.code_object)?, pc.address)
        };
        object.program.instruction_at(Pc::new(0, elf_address))
    }
}
