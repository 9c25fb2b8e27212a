//! Each limit, with a trace that stays within it and one that passes it.

use rocprof_oracle_records::{Records, Status};
use rocprof_oracle_sqtt::{Decoder, Profile, text};

/// The error, if any, of a trace that stays within a limit or passes it.
fn limit_passed_by(source: &str) -> Option<String> {
    let (trace, mut records) =
        (text::assemble(&source.replace(';', "\n")).unwrap(), Records::default());
    let result =
        Decoder::new(Profile::default(), &trace.listing).decode(&trace.bytes, &mut records);
    let error = result.err().map(|error| error.to_string());
    let status = if error.is_some() { Status::OUT_OF_RESOURCES } else { Status::SUCCESS };
    assert_eq!(records.status, Some(status));
    error.map(|error| error.split_once("past the limit of ").unwrap().1.to_owned())
}

fn marker(value: u32) -> String {
    format!("reg address=0xc342 value={value};")
}

const MARKERS_ON: u32 = 0x434f_5200;

#[test]
fn too_many_code_objects_are_refused() {
    let loads: String = (1..110_000).map(|id| marker(4) + &marker(id << 2)).collect();
    let trace = format!("sqtt 1 gfx12; header version=4; {}{loads}", marker(MARKERS_ON));
    assert_eq!(limit_passed_by(&trace).unwrap(), "100000 loaded code objects");
}

#[test]
fn an_instruction_that_is_dropped_long_after_its_issue_is_refused() {
    let lagging = |lag: u32| {
        format!("sqtt 1 gfx9; header version=5; wave_start; issue slots=2 repeat={lag}; inst op=8")
    };
    assert_eq!(limit_passed_by(&lagging(4097)), None);
    assert!(limit_passed_by(&lagging(4098)).unwrap().starts_with("4096 instructions between"));
}

#[test]
fn intervals_that_multiply_the_counter_samples_are_refused() {
    let samples = "perf delta=1; misc delta=255 repeat=512;".repeat(200);
    let announcing = |intervals: u32| {
        let halving: String = (0..intervals).map(|n| marker(1 << (30 - n) | 0x106)).collect();
        format!("sqtt 1 gfx9; header version=5; {}{samples}{halving}", marker(MARKERS_ON))
    };
    assert_eq!(limit_passed_by(&announcing(4)), None);
    assert!(limit_passed_by(&announcing(19)).unwrap().starts_with("4194304 counter samples"));
}

#[test]
fn endless_announcements_of_the_interval_are_refused() {
    let announcing = |times: usize| {
        let (on, interval) = (marker(MARKERS_ON), marker(0x4000_0106).repeat(times));
        format!("sqtt 1 gfx9; header version=5; {on} perf delta=1 repeat=70000; {interval}")
    };
    assert_eq!(limit_passed_by(&announcing(50)), None);
    assert!(limit_passed_by(&announcing(1100)).unwrap().starts_with("1000 announcements"));
}

#[test]
fn a_wave_of_nothing_but_traps_is_refused() {
    let trapping = |times: usize| {
        let traps = "issue slots=2; inst op=29; inst op=7;".repeat(times);
        format!("sqtt 1 gfx9; header version=5; wave_start; {traps}")
    };
    assert_eq!(limit_passed_by(&trapping(1000)), None);
    assert!(limit_passed_by(&trapping(12_000)).unwrap().starts_with("67108864 pairs"));
}

#[test]
fn anchors_that_send_the_stitcher_back_again_and_again_are_refused() {
    let going_back = |times: usize| {
        let jumps = "inst op=7; new_pc address=65; new_pc address=999; inst op=12;".repeat(times);
        format!(
            "sqtt 1 gfx9; code 0 256 4 s_mov_b32; code 0 260 4 s_branch 65534; header version=5;\
             reg_cs address=12 me=1 value=1; wave_start; issue slots=2 repeat={}; {jumps}\
             issue slots=2; inst op=1",
            2 * times
        )
    };
    assert_eq!(limit_passed_by(&going_back(100)), None);
    assert!(limit_passed_by(&going_back(3000)).unwrap().starts_with("1000 visits"));
}
