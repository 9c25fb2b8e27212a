//! Files that are not whole traces.

use super::{Capture, TRACE, gzip, json_lines};
use crate::support::{Printed, assert_contains, check, findings, message, oracle};

const OTHER: &str = "host/7_42_shader_engine_1_3.att";

#[test]
fn each_gives_its_file_offset_and_cause_and_the_rest_is_checked() {
    let good = Capture::one_wave().read(TRACE);
    let packed = gzip(&good);
    let headless = [&[good[0] & 0x80], &good[1..]].concat();
    for (bytes, rule, words) in [
        (&[][..], "trace/cut", "byte 0: the file is empty"),
        (&good[..5], "trace/cut", "byte 5: the file is cut off inside its header"),
        (b"\x7f\x7fnot a trace", "trace/unreadable", "byte 0: not a thread trace"),
        (&headless, "trace/unreadable", "byte 0: not a thread trace: it has no header"),
        (&packed[..packed.len() - 9], "trace/unreadable", "of the content"),
        (&good[..18], "trace/cut", "byte 16: the file is cut off inside a packet"),
    ] {
        let capture = Capture::one_wave();
        capture.write(OTHER, bytes);
        let report = check(capture.root(), &[], 1);
        assert_contains(message(&report, rule), words);
        assert_eq!(findings(&report, rule)[0]["path"], capture.path(OTHER));
        assert_eq!(report["traces"][0]["summary"]["stitched"], 3);
    }
}

#[test]
fn a_cut_between_packets_is_a_warning() {
    let capture = Capture::one_wave();
    assert!(findings(&check(capture.root(), &[], 0), "trace/possibly-cut").is_empty());
    capture.write(TRACE, &capture.read(TRACE)[..23]);
    assert_contains(message(&check(capture.root(), &[], 0), "trace/possibly-cut"), "byte 23");
}

#[test]
fn a_whole_buffer_may_end_inside_a_packet_once_its_waves_have_ended() {
    let capture = Capture::one_wave();
    let mut bytes = capture.read(TRACE);
    *bytes.last_mut().unwrap() = 0x09;
    capture.write(TRACE, bytes);
    assert!(findings(&check(capture.root(), &[], 0), "trace/possibly-cut").is_empty());
    assert_eq!(capture.decode(&[]).assert().code(0).err(), "");
}

#[test]
fn an_idle_shader_engine_passes_and_an_idle_capture_fails() {
    let idle = Capture::of("sqtt 1 gfx12\nheader version=4\nnop repeat=48");
    assert_contains(message(&check(idle.root(), &[], 1), "trace/empty-capture"), "no trace");
    let busy = Capture::one_wave();
    busy.write(OTHER, idle.read(TRACE));
    check(busy.root(), &[], 0);
}

#[test]
fn decode_prints_the_status_of_a_foreign_file_and_exits_1() {
    let capture = Capture::one_wave();
    capture.write(TRACE, [0x7f; 64]);
    let refusal = capture.decode(&[]).assert().code(1);
    assert_eq!(json_lines(&refusal.out())[0]["code"], 4);
    assert_contains(&refusal.err(), "not a thread trace");
    capture.write(TRACE, &gzip(&[0x7f; 64])[..12]);
    capture.decode(&[]).assert().code(1);
    oracle(["decode", &capture.path("absent.att")]).assert().code(2);
}

#[test]
fn decode_does_not_pass_a_cut_file_in_silence() {
    for (length, status) in [(0, 1), (5, 1), (8, 0), (18, 1)] {
        let capture = Capture::one_wave();
        capture.write(TRACE, &capture.read(TRACE)[..length]);
        assert_contains(&capture.decode(&[]).assert().code(status).err(), ": the file is ");
    }
}

#[test]
fn decode_takes_gzip_a_pipe_and_for_totals_a_folder() {
    let capture = Capture::one_wave();
    let (plain, bytes) = (capture.decode(&[]).assert().code(0).out(), capture.read(TRACE));
    let mut piped = oracle(["decode", "/dev/stdin", "--isa", &capture.path("isa.txt")]);
    assert_eq!(piped.write_stdin(bytes.clone()).assert().code(0).out(), plain);
    let packed = capture.write("host/7_42_shader_engine_1_3.att.gz", gzip(&bytes));
    assert_eq!(oracle(["decode", &packed]).assert().code(0).out(), plain);

    let totals = oracle(["decode", "--summary", &capture.path("")]).assert().code(0).out();
    let expected =
        r#"{"waves":2,"occupancy":4,"instructions":6,"stitched":6,"stall":0,"duration":12}"#;
    assert_eq!(totals.trim_end(), expected);
    oracle(["decode", &capture.path("")]).assert().code(2);
}
