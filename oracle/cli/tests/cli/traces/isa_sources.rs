//! Where the program comes from, when no disassembler is needed.

use std::fs;

use super::{Capture, TRACE};
use crate::support::{Printed, assert_contains, check, message, oracle};

const CODE_JSON: &str = "ui_output_agent_42_dispatch_3/code.json";

fn without_listing() -> Capture {
    let capture = Capture::one_wave();
    fs::remove_file(capture.path("isa.txt")).unwrap();
    capture
}

/// Out of order, as rocprofv3 writes the rows, and with a label.
fn code_json(counts: &str) -> String {
    let rows = [("s_endpgm", 4104), ("; kernel", 4096), ("v_nop", 4096), ("v_nop", 4100)];
    let rows =
        rows.map(|(text, address)| format!(r#"["{text}",0,1,"a.hip:3",0,{address},{counts}]"#));
    format!(r#"{{"code":[{}],"version":"3.0.0"}}"#, rows.join(","))
}

#[test]
fn without_a_program_waves_are_decoded_and_the_lack_is_explained() {
    let decoded = without_listing().decode(&["--summary"]).assert().code(0);
    assert_eq!(
        (&decoded.json()["instructions"], &decoded.json()["stitched"]),
        (&3.into(), &0.into())
    );
    assert_contains(
        &decoded.err(),
        "PCs are missing for 3 of 3 instructions (ISA: none: no isa.txt",
    );
}

#[test]
fn both_layouts_of_code_json_serve() {
    for counts in ["1,4", "1,4,0,0"] {
        let capture = without_listing();
        capture.write("ui_output_agent_42_dispatch_4/code.json", code_json(counts));
        assert_eq!(capture.stitched(&[]), 0);
        capture.write(CODE_JSON, code_json(counts));
        assert_eq!(capture.stitched(&[]), 3);
    }
}

#[test]
fn packets_takes_the_programs_that_decode_takes() {
    let capture = without_listing();
    let code_json = capture.write(CODE_JSON, code_json("0,0"));
    let printed = oracle(["packets", &capture.path(TRACE), "--isa", &code_json]).assert().code(0);
    assert_contains(
        &printed.out(),
        "code 0 4096 4 v_nop\ncode 0 4100 4 v_nop\ncode 0 4104 4 s_endpgm\n",
    );
}

#[test]
fn a_statistics_csv_serves_as_a_spreadsheet_saves_it() {
    let capture = without_listing();
    let rows = "0;0x1000;v_nop;1\n0;4100;v_nop;n/a\n;;;\n0;4104;s_endpgm;1\n";
    capture
        .write("host/control.csv", format!("A title\nCodeObj;Vaddr;Instruction;Hitcount\n{rows}"));
    assert_eq!(capture.stitched(&[]), 3);
}

#[test]
fn a_comment_does_not_turn_a_listing_into_a_csv() {
    let capture = Capture::one_wave();
    let listing = fs::read_to_string(capture.path("isa.txt")).unwrap();
    capture.write("isa.txt", format!("# CodeObj, Vaddr, Size, Instruction\n{listing}"));
    assert_eq!(capture.stitched(&[]), 3);
}

#[test]
fn a_statistics_csv_serves() {
    let capture = without_listing();
    let rows = "0,4096,\"; k\",0\r\n0,4096,v_nop,1\r\n0,4100,\"v_mov_b32 v0, 0\",1\r\n0,4104,s_endpgm,1\r\n";
    capture
        .write("host/control.csv", format!("\u{feff}CodeObj,Vaddr,Instruction,Hitcount\r\n{rows}"));
    assert_eq!(capture.stitched(&[]), 3);
}

#[test]
fn the_statistics_of_its_dispatch_serve_from_the_folder_above_with_unescaped_quotes() {
    let capture = without_listing();
    let rows = "0,4096,v_nop,1,\"a \"b\", c\"\n0,4100,v_nop,1,\n0,4104,s_endpgm,1,\n";
    let statistics = format!("CodeObj,Vaddr,Instruction,Hitcount,Source\n{rows}");
    capture.write("stats_ui_output_agent_42_dispatch_30.csv", &statistics);
    assert_eq!(capture.stitched(&[]), 0);
    capture.write("stats_ui_output_agent_42_dispatch_3.csv", &statistics);
    assert_eq!(capture.stitched(&[]), 3);
}

#[test]
fn the_flag_comes_first_then_the_nearest_listing_then_code_json() {
    let capture = without_listing();
    let code_json = capture.write(CODE_JSON, code_json("0,0"));
    capture.write("isa.txt", "0 4096 4 v_nop\n0 4100 4 v_nop");
    assert_eq!(capture.stitched(&[]), 2);
    capture.write("host/isa.txt", "0 4096 4 v_nop");
    assert_eq!(capture.stitched(&[]), 1);
    assert_eq!(capture.stitched(&["--isa", &code_json]), 3);
}

#[test]
fn a_listing_is_found_from_a_relative_path() {
    let capture = Capture::one_wave();
    let mut command = oracle(["decode", "--summary", "7_42_shader_engine_0_3.att"]);
    assert_eq!(command.current_dir(capture.path("host")).assert().code(0).json()["stitched"], 3);
}

#[test]
fn a_damaged_listing_is_named_with_its_line() {
    let capture = Capture::one_wave();
    let listing = capture.write("isa.txt", "0 4096 4 v_nop\n0 0x1004 4 v_nop");
    assert_contains(message(&check(capture.root(), &[], 1), "isa/unreadable"), "isa.txt: line 2");
    assert_contains(&capture.decode(&["--isa", &listing]).assert().code(2).err(), "line 2");
}

#[test]
fn a_code_object_that_cannot_be_read_is_named_and_code_json_stands_in() {
    let capture = without_listing();
    capture.write("host/slurm-1.out", "a job's log");
    capture.write("host/7_gfx1200_code_object_id_9.out", "never entered, so never read");
    capture.write(CODE_JSON, code_json("0,0"));
    assert_eq!(capture.stitched(&[]), 3);
    capture.write("host/7_gfx1200_code_object_id_0.out", "");
    let decoded = capture.decode(&["--summary"]).assert().code(1);
    assert_contains(&decoded.err(), "id_0.out: not a whole 64-bit ELF file (0 bytes)");
    assert_eq!(decoded.json()["stitched"], 3);
}

#[test]
fn code_object_flags_that_cannot_work_are_refused() {
    let capture = Capture::one_wave();
    let [a, b] = ["a.co", "b.co"].map(|name| capture.write(name, "\x7fELF"));
    let refusal = capture.decode(&["--code-object", &a, "--code-object", &b]).assert().code(2);
    assert_contains(&refusal.err(), "@0xLOAD");
    capture.decode(&["--code-object", &format!("{a}@4096")]).assert().code(2);
    capture.decode(&["--code-object", &capture.path("isa.txt")]).assert().code(2);
}

#[test]
fn packet_text_is_decoded_with_the_program_that_it_holds() {
    let capture = Capture::one_wave();
    let text = "sqtt 1 gfx12\ncode 0 256 4 v_nop\ncode 0 260 4 s_endpgm\nheader version=4\n\
                reg compute=1 address=0xc value=1\nwave_start\nvalu delta=2\nwave_end delta=5";
    let decode = |text| oracle(["decode", "--summary", &capture.write("a.sqtt", text)]).assert();
    assert_eq!(decode(text).code(0).json()["stitched"], 2);
    assert_contains(&decode("sqtt 1 gfx12\nno_packet").code(2).err(), "a.sqtt: line 2");
}
