//! `parse` without an ISA callback, on code objects that the handle was given.

use std::process::Command;

use rocprof_oracle_native::{Handle, Library};
use rocprof_oracle_records::{Pc, Records, Status};
use rocprof_oracle_sqtt::text::assemble;
use rocprof_oracle_testkit::run;

use crate::library;

const LOAD_ADDRESS: u64 = 0x1000;
/// One wave that starts at the load address, and runs one vector instruction.
const TRACE: &str = "sqtt 1 gfx9
header version=5 simd_mask=15
reg_cs me=1 address=12 value=16
reg_cs me=1 address=13 value=0
wave_start delta=1 slot=0
issue delta=1 slots=2
inst delta=1 slot=0 op=5
wave_end delta=1 slot=0
";

fn code_object(source: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kernel.s"), source).unwrap();
    let flags = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "-o", "kernel.o"];
    run(Command::new("llvm-mc-22").args(flags).arg("kernel.s").current_dir(&folder));
    std::fs::read(folder.path().join("kernel.o")).unwrap()
}

/// The status, and the PC of the first instruction.
fn parse(handle: &mut Handle) -> (Status, Pc) {
    let mut records = Records::default();
    let status = handle.parse(&assemble(TRACE).unwrap().bytes, None, &mut records);
    (status, records.waves[0].instructions[0].pc)
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_code_object_gives_pcs_until_it_is_unloaded() {
    let library = Library::load(&library()).unwrap();
    let mut handle = library.create_handle().unwrap();
    let elf = code_object("v_mov_b32 v0, 0\ns_endpgm\n");
    handle.load_code_object(7, LOAD_ADDRESS, 0x100, &elf).unwrap();
    assert_eq!(parse(&mut handle), (Status::SUCCESS, Pc::new(0, LOAD_ADDRESS)));
    handle.unload_code_object(7).unwrap();
    assert_eq!(parse(&mut handle), (Status::SUCCESS, Pc::UNKNOWN));
    assert_eq!(handle.unload_code_object(7), Err(Status::ERROR));
}

#[test]
#[ignore = "needs LLVM 22"]
fn code_that_no_disassembler_knows_is_not_implemented() {
    let library = Library::load(&library()).unwrap();
    let mut handle = library.create_handle().unwrap();
    handle.load_code_object(7, LOAD_ADDRESS, 0x100, &code_object(".long -1\n")).unwrap();
    assert_eq!(parse(&mut handle), (Status::NOT_IMPLEMENTED, Pc::UNKNOWN));
}

#[test]
fn a_broken_code_object_is_no_success() {
    let library = Library::load(&library()).unwrap();
    let mut handle = library.create_handle().unwrap();
    assert_eq!(handle.load_code_object(7, 0, 8, b"text"), Err(Status::INVALID_ARGUMENT));
    handle.load_code_object(7, LOAD_ADDRESS, 0x100, b"\x7fELF, cut").unwrap();
    assert_eq!(parse(&mut handle), (Status::ERROR, Pc::UNKNOWN));
}
