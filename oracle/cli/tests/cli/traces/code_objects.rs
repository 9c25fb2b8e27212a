//! Code objects that are assembled and linked here, read through `llvm-objdump`.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use rocprof_oracle_records::{Isa, Pc};
use rocprof_oracle_testkit::{files_under, link_code_object, llvm_tool};
use rocprof_oracle_traces::IsaFinder;
use serde_json::json;

use super::{Capture, gzip, json_lines};
use crate::support::{Printed, assert_contains, message, oracle};

/// It starts at 0x10000, and its `s_endpgm` is at 0x10010.
const KERNEL: &str = "
    .text
    .globl kernel
    .type kernel,@function
kernel:
    v_nop
again:
    v_mov_b32 v0, 0x12345678
    s_cbranch_scc1 again
    s_endpgm
";
/// Longer than the 64 bytes that a library first offers.
const LONG: &str =
    "v_pk_fma_f16 v200, v201, v202, v203 op_sel:[1,1,1] op_sel_hi:[0,0,0] neg_lo:[1,1,1] clamp";
const SAVED: &str = "host/7_gfx1200_code_object_id_5.out";
const LOAD: u64 = 0x7f00_0000_0000;

/// A wave that goes twice round the loop of [`KERNEL`]. With `marked`, the trace says that code
/// object 5 is at [`LOAD`].
fn capture(marked: bool) -> Capture {
    let (low, high) = (LOAD & 0xffff_ffff, LOAD >> 32);
    let marker = [0x434f_5200, 0x104, 0x20000, 0x404, 0, 0x204, low, 0x304, high, 0x004, 5 << 2];
    let marker = marker.map(|word| format!("reg address=0xc342 value={word}\n")).concat();
    let entry = (LOAD + 0x10000) >> 8;
    Capture::of(&format!(
        "sqtt 1 gfx12\nheader version=4\n{}
         reg compute=1 address=0xc value={}\nreg compute=1 address=0xd value={}
         wave_start delta=1\nvalu delta=2\nvalu delta=2\ninst delta=2 op=3
         valu delta=2\ninst delta=2 op=4\nwave_end delta=5",
        if marked { &marker } else { "" },
        entry & 0xffff_ffff,
        entry >> 32,
    ))
}

fn link(capture: &Capture, name: &str, processor: &str, source: &str) -> String {
    link_code_object(processor, source, capture.path(name).as_ref());
    capture.path(name)
}

#[track_caller]
fn assert_follows_the_loop(mut decode: assert_cmd::Command, id: u64, base: u64) {
    let lines = json_lines(&decode.assert().code(0).out());
    let wave = lines.iter().find(|line| line["record"] == "wave").unwrap();
    let places: Vec<_> =
        wave["instructions"].as_array().unwrap().iter().map(|it| json!([it[4], it[5]])).collect();
    assert_eq!(places, [0, 4, 12, 4, 12, 16].map(|offset| json!([id, base + 0x10000 + offset])));
}

#[test]
#[ignore = "needs LLVM"]
fn viewer_files_take_names_and_whole_functions_from_symbols() {
    let capture = capture(true);
    let source = KERNEL.replace("kernel", "_Z5scalePf") + "v_nop\n.size _Z5scalePf, 24\n";
    link(&capture, SAVED, "gfx1200", &source);
    let root = capture.path("");
    oracle(["convert", &root, "--to", "viewer", "-o", &root]).assert().success();
    let [code, occupancy] = ["code.json", "occupancy.json"].map(|name| {
        let text = fs::read(&files_under(root.as_ref(), name)[0]).unwrap();
        serde_json::from_slice::<serde_json::Value>(&text).unwrap()
    });
    assert_eq!(occupancy["dispatches"]["1"], "_Z5scalePf");
    assert_eq!(
        code["code"][0],
        json!(["; _Z5scalePf", 0, 0, "scale(float*)", 5, 65536, 0, 0, 0, 0])
    );
    assert_eq!(code["code"][5], json!(["v_nop", 0, 5, "", 5, 65556, 0, 0, 0, 0]));
    oracle(["check", "--strict", &root]).assert().success();
}

#[test]
#[ignore = "needs LLVM"]
fn text_and_sizes_are_right_on_every_architecture() {
    let folder = capture(false);
    let source = format!(
        "{KERNEL}
        .fill 6, 4, 0
        .long 0xffffffff
    \"a label with branch // in it\":
        s_branch ahead
        {LONG}
    ahead:
        s_endpgm"
    );
    for processor in ["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1151", "gfx1201"] {
        let object = link(&folder, "k_3.co", processor, &source);
        let program =
            IsaFinder::with_flags(None, &[object.parse().unwrap()]).unwrap().find("".as_ref());
        let at = |offset: u64| {
            let found = program.instruction_at(Pc::new(3, 0x10000 + offset));
            found.map(|it| (it.text.into_owned(), it.size))
        };
        assert_eq!(at(4), Some(("v_mov_b32_e32 v0, 0x12345678".into(), 8)), "{processor}");
        assert_eq!(at(8), None, "{processor}");
        assert_eq!(at(12), Some(("s_cbranch_scc1 65533".into(), 4)), "{processor}");
        assert!((20..44).step_by(4).all(|zero| at(zero).is_some()), "{processor}");
        assert_eq!(at(44), Some((".long 0xffffffff".into(), 4)), "{processor}");
        assert_eq!(at(48), Some(("s_branch 2".into(), 4)), "{processor}");
        assert_eq!(at(52), Some((LONG.into(), 8)), "{processor}");
        assert_eq!(program.findings(), []);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn saved_code_objects_are_matched_by_id_and_process() {
    let capture = capture(true);
    let decoy = ".text\ns_endpgm";
    link(&capture, "host/6_gfx1200_code_object_id_5.out", "gfx1200", decoy);
    link(&capture, "host/7_gfx1200_code_object_id_4.out", "gfx1200", decoy);
    link(&capture, SAVED, "gfx1200", KERNEL);
    assert_follows_the_loop(capture.decode(&[]), 5, 0);
}

#[test]
#[ignore = "needs LLVM"]
fn load_addresses_place_code_objects_in_a_trace_without_markers() {
    let capture = capture(false);
    let kernel = format!("{}@{LOAD:#x}", link(&capture, "k@1.co", "gfx1200", KERNEL));
    let other = format!("{}@0x1000", link(&capture, "other.co", "gfx1200", ".text\ns_endpgm"));
    assert_follows_the_loop(
        capture.decode(&["--code-object", &other, "--code-object", &kernel]),
        0,
        LOAD,
    );
}

#[test]
#[ignore = "needs LLVM"]
fn a_load_address_is_worked_out_from_the_symbols() {
    let capture = capture(false);
    link(&capture, "host/k.hsaco", "gfx1200", KERNEL);
    assert_follows_the_loop(capture.decode(&[]), 0, LOAD);
}

#[test]
#[ignore = "needs LLVM"]
fn a_build_whose_kernel_is_elsewhere_is_another_one() {
    let capture = capture(true);
    let source = format!("{KERNEL}.size kernel, 20");
    link(&capture, SAVED, "gfx1200", &source);
    let function = IsaFinder::default()
        .find(capture.path(super::TRACE).as_ref())
        .function_at(Pc::new(5, 0x10004));
    assert_eq!(
        function.map(|it| (it.name, it.addresses)),
        Some(("kernel".into(), 0x10000..0x10014))
    );

    let mut moved = capture.read(SAVED);
    let address = 0x10000_u64.to_le_bytes();
    for at in 0..moved.len() - 8 {
        if moved[at..].starts_with(&address) {
            moved[at + 2] = 2;
        }
    }
    capture.write(SAVED, moved);
    let report = crate::support::check(capture.root(), &[], 0);
    assert_contains(message(&report, "health/other-build"), "5:0x10000, where 7_gfx1200_code");
}

fn bundle(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut table =
        [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &(entries.len() as u64).to_le_bytes()].concat();
    let mut contents = Vec::<u8>::new();
    for (target, object) in entries {
        let numbers = [4096 + contents.len(), object.len(), target.len()];
        table.extend(
            numbers.iter().flat_map(|&number| (number as u64).to_le_bytes()).chain(target.bytes()),
        );
        contents.extend(*object);
    }
    table.resize(4096, 0);
    [table, contents].concat()
}

#[test]
#[ignore = "needs LLVM"]
fn the_right_object_is_taken_from_a_bundle_packed_or_not() {
    let capture = capture(true);
    let kernel = fs::read(link(&capture, "kernel.elf", "gfx1200", KERNEL)).unwrap();
    let entries: [(_, &[u8]); 3] = [
        ("host-x86_64-unknown-linux--", &[]),
        ("hipv4-amdgcn-amd-amdhsa--gfx942:xnack-", b"another GPU's"),
        ("hipv4-amdgcn-amd-amdhsa--gfx1200", &kernel),
    ];
    let plain = bundle(&entries);
    let header = [&b"CCOB\x02\0\0\0"[..], &[0; 16]].concat();
    let mut compressed = flate2::write::ZlibEncoder::new(header, Default::default());
    compressed.write_all(&plain).unwrap();
    for contents in [gzip(&plain), compressed.finish().unwrap(), plain] {
        capture.write("host/fat_5.hsaco", contents);
        assert_follows_the_loop(capture.decode(&[]), 5, 0);
    }

    let ambiguous = bundle(&[("hipv4-amdgcn-amd-amdhsa--gfx1201", b"another GPU's"), entries[2]]);
    capture.write("host/fat_5.hsaco", &ambiguous);
    assert_contains(&capture.decode(&[]).assert().code(1).err(), "[gfx1201, gfx1200]");
    capture.write(SAVED, ambiguous);
    assert_follows_the_loop(capture.decode(&[]), 5, 0);
}

/// A disassembler that logs its name and arguments, and then does `action`.
fn tool(capture: &Capture, name: &str, action: &str) {
    let script = format!("#!/bin/sh\necho {name} \"$@\" >> '{}'\n{action}\n", capture.path("log"));
    fs::set_permissions(capture.write(name, script), Permissions::from_mode(0o755)).unwrap();
}

#[test]
#[ignore = "needs LLVM"]
fn disassemblers_are_tried_in_order_and_only_on_what_the_trace_enters() {
    let capture = capture(true);
    link(
        &capture,
        SAVED,
        "gfx1200",
        &format!("{KERNEL}\n.p2align 8\nnever_run:\n.fill 1000000, 4, 0"),
    );
    tool(&capture, "rocm/llvm/bin/llvm-objdump", "kill -s ABRT $$");
    tool(&capture, "bin/llvm-objdump-9", "echo 'error: unknown target' >&2; exit 1");
    tool(&capture, "bin/llvm-objdump-100", "printf '\\t.long 0x7e000000 // 10000: 7E000000\\n'");
    let environment = [("ROCM_HOME", capture.path("rocm")), ("PATH", capture.path("bin"))];
    let mut check = oracle(["check", "--format", "json", &capture.path("host")]);
    let report = check.envs(environment.clone()).assert().json();
    assert_contains(
        message(&report, "isa/no-disassembler"),
        "llvm-objdump-9 failed: error: unknown target",
    );

    tool(
        &capture,
        "bin/llvm-objdump",
        &format!("exec '{}' \"$@\"", llvm_tool("llvm-objdump").display()),
    );
    capture.write("log", "");
    let mut decode = capture.decode(&[]);
    decode.envs(environment);
    assert_follows_the_loop(decode, 5, 0);
    let log = String::from_utf8(capture.read("log")).unwrap();
    let tried: Vec<_> = log.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(
        tried,
        [
            "rocm/llvm/bin/llvm-objdump",
            "bin/llvm-objdump-100",
            "bin/llvm-objdump-9",
            "bin/llvm-objdump"
        ]
    );
    assert_contains(&log, "--start-address=65536 --stop-address=65792");
}

#[test]
#[ignore = "needs LLVM"]
fn a_long_function_is_read_across_an_instruction_that_straddles_two_parts() {
    let folder = capture(false);
    let source = ".text\nv_nop\n.rept 33000\nv_mov_b32 v0, 0x7e000000\n.endr\ns_endpgm";
    let object = link(&folder, "long.co", "gfx1200", source);
    let program =
        IsaFinder::with_flags(None, &[object.parse().unwrap()]).unwrap().find("".as_ref());
    let size_at =
        |offset: u64| program.instruction_at(Pc::new(0, 0x10000 + offset)).map(|it| it.size);
    let part = 256 << 10;
    assert_eq!([part + 4, part, part - 4].map(size_at), [Some(8), None, Some(8)]);
}

#[test]
#[ignore = "needs LLVM and AMD's libraries"]
fn live_native_gets_the_same_code_as_the_rust_decoder() {
    let capture = capture(true);
    link(&capture, SAVED, "gfx1200", &KERNEL.replace("v_mov_b32 v0, 0x12345678", LONG));
    let library = rocprof_oracle_testkit::native_library("0.1.6").display().to_string();
    assert_follows_the_loop(capture.decode(&["--decoder", &library]), 5, 0);
    crate::support::check(capture.root(), &["--decoder", &library, "--require", "native"], 0);
}
