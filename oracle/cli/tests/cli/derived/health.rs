//! The health rules, each on a planted defect that a profiler has shipped or could ship.

use std::fs;

use rocprof_oracle_testkit::corpus;
use serde_json::Value;

use super::capture::{Capture, ENABLE_MARKERS, ISA, engine, load_marker, rules_in};
use crate::support::{assert_contains, check, findings, message};

/// Checks that `capture` passes with exactly these health warnings, and fails under `--strict`.
#[track_caller]
fn warns(capture: &Capture, rules: &[&str]) -> Value {
    let report = check(capture.path(), &[], 0);
    assert_eq!(rules_in(&report, "health/"), rules, "{:#}", report["findings"]);
    check(capture.path(), &["--strict"], i32::from(!rules.is_empty()));
    report
}

fn with_isa(from: &str, to: &str) -> Capture {
    let capture = Capture::new();
    capture.write("isa.txt", ISA.replace(from, to));
    capture
}

#[test]
fn the_clean_twin_of_every_test_here_is_quiet() {
    warns(&Capture::new(), &[]);
}

#[test]
fn an_idle_shader_engine_is_quiet() {
    let capture = Capture::new();
    capture.set_engine(1, &engine()[..engine().find("wave_start").unwrap()]);
    warns(&capture, &[]);
}

#[test]
fn packet_loss_that_takes_a_wave_end_unbalances_the_waves() {
    let capture = Capture::new().plant("wave_end delta=3 slot=1", "timestamp lost=1 value=3");
    let report = warns(&capture, &["health/lost-packets", "health/open-waves"]);
    assert_contains(message(&report, "health/lost-packets"), "first at offset 1");
    assert_contains(message(&report, "health/open-waves"), "ends with 1 of its 3 waves open");
}

#[test]
fn corrupt_data_ends_in_a_report() {
    let capture = Capture::new();
    let mut bytes = fs::read(capture.trace(1)).unwrap();
    bytes.extend((0..20_000u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 24) as u8));
    fs::write(capture.trace(1), bytes).unwrap();
    message(&check(capture.path(), &["--strict"], 1), "health/open-waves");
}

#[test]
fn immediate_packets_stitch_in_place_of_an_instruction_but_not_beside_it() {
    warns(&Capture::new().plant("valu delta=2", "imm_one delta=2"), &[]);
    let capture = Capture::new().plant("imm_one delta=1", "imm_one repeat=4 delta=1");
    let report = warns(&capture, &["health/unstitched"]);
    assert_contains(message(&report, "health/unstitched"), "3 of 33 instructions (9.1%)");
}

#[test]
fn a_mnemonic_that_the_decoder_does_not_know_is_named() {
    let report = warns(&with_isa("global_load_b32", "qq_prefetch"), &["health/unstitched"]);
    let message = message(&report, "health/unstitched");
    assert_contains(message, "instruction 1 (VMEM, t=4) of cu 0 simd 0 slot 0");
    assert_contains(message, "after `v_mov_b32` at 1:0x100; the ISA goes on with `qq_prefetch`");
}

#[test]
fn stitching_that_does_not_recover_from_lost_packets_is_measured() {
    let lost = "inst delta=3 slot=0 op=33\ntime delta=2\nimm_one delta=1 slot=0";
    let capture = Capture::new().plant(lost, "timestamp lost=1 value=10");
    let report = warns(&capture, &["health/lost-packets", "health/unstitched"]);
    assert_contains(message(&report, "health/unstitched"), "2 of 28 instructions");
}

#[test]
fn a_hole_that_the_disassembler_left_is_named() {
    let report = warns(&with_isa("1 268 4 s_wait_loadcnt\n", ""), &["health/unstitched"]);
    assert_contains(message(&report, "health/unstitched"), "has no instruction at 1:0x10c");
    let report = warns(&with_isa("global_load_b32", ".long 0xee05007c"), &["health/unstitched"]);
    assert_contains(message(&report, "health/unstitched"), "did not know the word at 1:0x104");
}

#[test]
fn a_decoder_that_loses_pcs_in_silence_is_told_from_one_that_reports_it() {
    let capture = Capture::new();
    let raw = engine().replace(&load_marker(1), "").replace(ENABLE_MARKERS, "");
    (0..2).for_each(|engine| capture.set_engine(engine, &raw));
    capture.write("isa.txt", "0 65792 4 v_mov_b32\n");
    warns(&capture, &["health/silent-pc-loss", "health/unstitched"]);
    let older = check(capture.path(), &["--profile", "0.1.4"], 0);
    assert_eq!(rules_in(&older, "health/"), ["health/unstitched"]);
}

#[test]
fn markers_that_one_shader_engine_never_enabled_are_the_cause() {
    let rules = ["health/markers-not-enabled", "health/silent-pc-loss", "health/unstitched"];
    let report = warns(&Capture::new().plant(ENABLE_MARKERS, ""), &rules);
    assert_contains(message(&report, rules[0]), "in 1 of 2 shader engines' files");
    assert_contains(message(&report, rules[0]), "shader_engine_1_3.att has 1 code object marker");
}

#[test]
fn a_missing_or_different_header_names_its_shader_engine() {
    let capture = Capture::new();
    fs::write(capture.trace(1), &fs::read(capture.trace(1)).unwrap()[8..]).unwrap();
    let report = check(capture.path(), &["--strict"], 1);
    assert_contains(message(&report, "health/header"), "engine_1_3.att does not start with one");

    let report = warns(&Capture::new().plant("dp_rate=1", "dp_rate=2"), &["health/header"]);
    assert_contains(message(&report, "health/header"), "has dp_rate=2 where the others have");
}

#[test]
fn zero_fill_is_an_error_only_where_nothing_else_was_captured() {
    let capture = Capture::new().plant("nop repeat=32", "nop repeat=200000");
    assert_contains(message(&warns(&capture, &["health/zero-fill"]), "health/zero-fill"), "10000");

    let blank = "sqtt 1 gfx11\nheader version=3\nnop repeat=200000\nvalu slot=1\n";
    (0..2).for_each(|engine| capture.set_engine(engine, blank));
    let report = check(capture.path(), &[], 1);
    assert_eq!(findings(&report, "health/zero-fill")[0]["severity"], "error");
}

#[test]
fn shaderdata_that_overflows_the_buffer_shows_a_full_buffer() {
    let flood = "shader_data delta=1 slot=0 value=77 repeat=2000";
    let capture = Capture::new().plant("shader_data delta=1 slot=0 value=77", flood);
    warns(&capture, &[]);
    let whole = fs::read(capture.trace(1)).unwrap();
    fs::write(capture.trace(1), &whole[..8192]).unwrap();
    warns(&capture, &["health/full-buffer", "health/open-waves"]);
    fs::write(capture.trace(1), &whole[..8000]).unwrap();
    warns(&capture, &["health/open-waves"]);
}

#[test]
fn a_missing_code_object_is_named_by_its_id() {
    let capture = Capture::new();
    capture.write("isa.txt", "2 256 4 s_endpgm\n");
    let report = warns(&capture, &["health/missing-code-object", "health/unstitched"]);
    assert_contains(message(&report, "health/missing-code-object"), "runs code object 1");
    fs::remove_file(capture.path().join("isa.txt")).unwrap();
    let report = warns(&capture, &["health/missing-code-object", "health/no-isa"]);
    assert_contains(message(&report, "health/no-isa"), "30 of 30 instructions");
}

#[test]
#[ignore = "needs the reference corpus"]
fn real_captures_are_quiet_unless_they_are_known_to_be_bad() {
    for case in fs::read_dir(corpus("traces")).unwrap().map(|entry| entry.unwrap().path()) {
        let name = case.file_name().unwrap().to_str().unwrap();
        let expected: &[&str] = match name {
            "gfx950-perf-counters" => {
                &["health/markers-not-enabled", "health/silent-pc-loss", "health/unstitched"]
            }
            "gfx9-rocprofv2-incomplete" => &["health/open-waves"],
            "gfx9-rocprofv2-no-isa" => &["health/missing-code-object", "health/no-isa"],
            _ if name.ends_with("-unstitched") => &["health/silent-pc-loss", "health/unstitched"],
            _ => &[],
        };
        assert_eq!(rules_in(&check(&case, &[], 0), "health/"), expected, "{name}");
    }
}
