//! Code objects as tinygrad writes them, in captures without code object markers.

use std::fs;

use serde_json::Value;

use super::{Capture, TRACE, json_lines};
use crate::support::{Printed, assert_contains, check, message, oracle};

const V_NOP: u32 = 0x7e00_0000;
const S_MOV: u32 = 0xbe80_0080;
const S_ENDPGM: u32 = 0xbfb0_0000;
/// What the wave of [`capture`] runs, and another kernel that starts alike.
const KERNEL: &[u32] = &[V_NOP, V_NOP, S_ENDPGM];
const OTHER: &[u32] = &[V_NOP, S_MOV, S_ENDPGM];
const TEXT: u64 = 0x100;
const LOAD: u64 = 0x2000_0100_5000;
const EXECUTABLE: u64 = 6;

/// An ELF file with no null section, symbol or program header, and a header that is all but blank.
fn elf(code: &[u32], address: u64, flags: u64) -> Vec<u8> {
    let mut file = b"\x7fELF\x02".to_vec();
    file.resize(TEXT as usize, 0);
    file.extend(code.iter().flat_map(|word| word.to_le_bytes()));
    let (names, size) = (file.len() as u64, 4 * code.len() as u64);
    file.extend(b"\0.text\0.strtab\0\0");
    let table = file.len() as u64;
    file[40..48].copy_from_slice(&table.to_le_bytes());
    file[60..64].copy_from_slice(&[2, 0, 1, 0]);
    for section in [[1 | 1 << 32, flags, address, TEXT, size], [7 | 3 << 32, 0, 0, names, 15]] {
        file.extend(section.into_iter().chain([0; 3]).flat_map(u64::to_le_bytes));
    }
    file
}

/// One wave of two vector instructions at a raw address, beside these code objects.
fn capture(files: &[(&str, Vec<u8>)]) -> Capture {
    let entry = (LOAD + TEXT) >> 8;
    let capture = Capture::of(&format!(
        "sqtt 1 gfx12\nheader version=4
         reg compute=1 address=0xc value={}\nreg compute=1 address=0xd value={}
         wave_start delta=1\nvalu delta=2\nvalu delta=2\nwave_end delta=5",
        entry & 0xffff_ffff,
        entry >> 32,
    ));
    for (name, content) in files {
        capture.write(&format!("host/{name}"), content);
    }
    capture
}

fn kernel() -> Vec<u8> {
    elf(KERNEL, TEXT, EXECUTABLE)
}

fn check_without_llvm(capture: &Capture, flags: &[&str], status: i32) -> Value {
    let mut command = oracle(["check", "--format", "json", &capture.path("host")]);
    command.args(flags).env("ROCPROF_ORACLE_OBJDUMP", capture.path("no-objdump"));
    command.assert().code(status).json()
}

/// The rules that say why PCs are missing.
fn diagnosis(report: &Value) -> Vec<&str> {
    let rules = report["findings"].as_array().unwrap().iter().filter_map(|it| it["rule"].as_str());
    let symptoms = ["health/unstitched", "health/silent-pc-loss"];
    rules.filter(|it| it.starts_with(['h', 'i']) && !symptoms.contains(it)).collect()
}

#[test]
fn without_llvm_the_tool_is_blamed_and_not_the_capture() {
    let report = check_without_llvm(&capture(&[("k.elf", kernel())]), &[], 0);
    assert_eq!(diagnosis(&report), ["isa/no-disassembler"]);
    assert_contains(report["traces"][0]["isa"].as_str().unwrap(), &format!("k.elf@{LOAD:#x}"));
}

#[test]
fn a_code_object_without_code_or_cut_short_is_an_error() {
    for (content, words) in [
        (elf(KERNEL, TEXT, 2), "k.elf: no code was found"),
        (elf(&[], TEXT, EXECUTABLE), "k.elf: no code was found"),
        (kernel()[..300].to_vec(), "byte 300: the file ends before its section table"),
    ] {
        let report = check_without_llvm(&capture(&[("k.elf", content)]), &[], 1);
        assert_eq!(diagnosis(&report), ["isa/unreadable"]);
        assert_contains(message(&report, "isa/unreadable"), words);
    }
}

#[test]
fn the_raw_address_is_printed_where_no_code_object_fits() {
    let report = check_without_llvm(&capture(&[("k.elf", elf(KERNEL, 0x200, EXECUTABLE))]), &[], 0);
    assert_eq!(diagnosis(&report), ["isa/no-load-address"]);
    let words = format!("raw address {:#x}, and no code object fits", LOAD + TEXT);
    assert_contains(message(&report, "isa/no-load-address"), &words);
}

#[test]
fn a_placed_object_without_a_kernel_at_the_entry_is_another_build() {
    let capture = capture(&[("k.elf", elf(KERNEL, 0x200, EXECUTABLE))]);
    let placed = format!("{}@{LOAD:#x}", capture.path("host/k.elf"));
    let report = check_without_llvm(&capture, &["--code-object", &placed], 0);
    assert_eq!(diagnosis(&report), ["health/other-build"]);
    assert_contains(message(&report, "health/other-build"), "where k.elf has none");
}

#[test]
fn the_objects_that_rocprofv3_saved_are_placed_by_markers_alone() {
    let saved = ("7_gfx1200_code_object_id_1.out", kernel());
    let report = check_without_llvm(&capture(&[saved, ("k.elf", kernel())]), &[], 0);
    assert_eq!(diagnosis(&report), ["health/markers-not-enabled"]);
    assert_contains(message(&report, "health/markers-not-enabled"), &format!("{:#x}", LOAD + TEXT));
}

#[test]
fn no_listing_is_written_of_code_that_cannot_be_read() {
    let capture = capture(&[("k.elf", kernel())]);
    let mut command = oracle(["isa", &capture.path("host")]);
    command.env("ROCPROF_ORACLE_OBJDUMP", capture.path("no-objdump"));
    assert_contains(&command.assert().code(2).err(), "no-objdump failed");
    fs::remove_file(capture.path("host/k.elf")).unwrap();
    assert_contains(&command.assert().code(2).err(), "nothing to write");
    assert!(!capture.root().join("host/isa.txt").exists());
}

#[test]
fn a_listing_does_not_replace_a_trace() {
    let capture = capture(&[("k.elf", kernel())]);
    let mut command = oracle(["isa", &capture.path("host"), "-o", &capture.path(TRACE)]);
    assert_contains(&command.assert().code(2).err(), "is an input");
}

#[test]
#[ignore = "needs LLVM"]
fn it_is_read_however_little_its_header_says() {
    let edited = |offset: usize, bytes: &[u8]| {
        let mut file = kernel();
        file[offset..][..bytes.len()].copy_from_slice(bytes);
        file
    };
    let mut finished = edited(0, b"\x7fELF\x02\x01\x01\x40\x02\0\0\0\0\0\0\0\x03\0\xe0\0\x01");
    (finished[48], finished[52], finished[58]) = (0x48, 64, 64);
    for file in [kernel(), edited(0, &[0; 5]), finished] {
        let capture = capture(&[("k.elf", file)]);
        assert_eq!(diagnosis(&check(capture.root(), &["--strict"], 0)), [""; 0]);
        let placed = format!("{}@{LOAD:#x}", capture.path("host/k.elf"));
        assert_eq!(capture.stitched(&["--code-object", &placed]), 3);
        let lines = json_lines(&capture.decode(&[]).assert().code(0).out());
        let wave = lines.iter().find(|line| line["record"] == "wave").unwrap();
        assert_eq!(wave["instructions"][2][5], LOAD + TEXT + 8);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn of_several_objects_the_only_one_that_stitches_is_taken() {
    let capture = capture(&[("a.elf", elf(OTHER, TEXT, EXECUTABLE)), ("b.elf", kernel())]);
    let report = check(capture.root(), &["--strict"], 0);
    assert_eq!(report["traces"][0]["isa"], format!("2 code objects (placed as b.elf@{LOAD:#x})"));

    capture.write("host/c.elf", elf(&[V_NOP, V_NOP, S_ENDPGM, V_NOP], TEXT, EXECUTABLE));
    let report = check(capture.root(), &[], 0);
    assert_contains(message(&report, "isa/no-load-address"), &format!("b.elf@{LOAD:#x}, c.elf@"));
    assert_eq!(capture.stitched(&[]), 0);
}

#[test]
#[ignore = "needs LLVM"]
fn a_written_listing_stands_in_for_llvm() {
    let capture = capture(&[("k.elf", elf(&[KERNEL, &[S_MOV]].concat(), TEXT, EXECUTABLE))]);
    let before = capture.decode(&[]).assert().code(0).out();
    let write = || oracle(["isa", &capture.path(TRACE)]).assert();
    assert_contains(&write().code(0).err(), "isa.txt: 4 instructions");
    assert_contains(&write().code(2).err(), "exists already");
    check_without_llvm(&capture, &["--strict"], 0);
    assert_eq!(capture.decode(&[]).assert().code(0).out(), before);
}
