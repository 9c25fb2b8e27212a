//! `reduce` on thread traces.

use std::fs;

use rocprof_oracle_sqtt::text::assemble;
use rocprof_oracle_testkit::{corpus, files_under};
use tempfile::tempdir;

use crate::fuzz::release;
use crate::support::{Printed, assert_contains, check, message, oracle};

fn gfx9_text(packet: &str) -> String {
    let wave = "wave_start\nmisc delta=1 repeat=999\nwave_end";
    format!("sqtt 1 gfx9\nheader version=5\n{wave}\n{packet}\n{wave}")
}

fn gfx9_trace(packet: &str) -> Vec<u8> {
    assemble(&gfx9_text(packet)).unwrap().bytes
}

#[test]
fn the_one_corrupt_trace_of_a_capture_becomes_a_fixture() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("capture")).unwrap();
    fs::write(folder.path().join("capture/k_shader_engine_0_1.att"), gfx9_trace("")).unwrap();
    let reduce = || oracle(["reduce", "capture", "-o", "bug"]).current_dir(&folder).assert();
    assert_contains(&reduce().code(2).err(), "every trace decodes");

    fs::write(folder.path().join("capture/k_shader_engine_1_1.att"), gfx9_trace("inst slot=11"))
        .unwrap();
    assert_contains(
        &reduce().code(0).out(),
        "k_shader_engine_1_1.att: reduced from 4018 bytes to 10 bytes",
    );
    assert_contains(message(&check(folder.path().join("bug"), &[], 1), "trace/unreadable"), "slot");
    assert_contains(&reduce().code(2).err(), "bug: the folder is not empty");
}

#[test]
fn packet_text_is_reduced_like_the_trace_that_it_stands_for() {
    let folder = tempdir().unwrap();
    let reduce = |text: &str| {
        fs::write(folder.path().join("a.sqtt"), text).unwrap();
        oracle(["reduce", "a.sqtt", "-o", "bug"]).current_dir(&folder).assert()
    };
    assert_contains(&reduce("sqtt 1 gfx9\nno_packet").code(2).err(), "a.sqtt: line 2");
    assert_contains(
        &reduce(&gfx9_text("inst slot=11")).code(0).out(),
        "a.sqtt: reduced from 4018 bytes to 10 bytes",
    );
    assert_contains(message(&check(folder.path().join("bug"), &[], 1), "trace/unreadable"), "slot");
    let again = oracle(["reduce", "bug", "-o", "again"]).current_dir(&folder).assert().code(0);
    assert_contains(&again.out(), "bug: reduced from 10 bytes");
}

#[test]
fn a_folder_with_nothing_to_reduce_exits_2() {
    let folder = tempdir().unwrap();
    let mut command = oracle(["reduce", ".", "-o", "bug"]);
    assert_contains(
        &command.current_dir(&folder).assert().code(2).err(),
        "no thread trace or rocprofv3 output",
    );
}

#[test]
#[ignore = "needs AMD's libraries and the corpus"]
fn live_native_a_megabyte_that_an_old_release_gets_wrong_becomes_a_few_packets() {
    let (capture, old) = (corpus("traces/gfx1200-large"), release("0.1.4"));
    for profile in [&["--profile", "0.1.6"][..], &[]] {
        let out = tempdir().unwrap();
        let mut command = oracle(["reduce", "--decoder", &old, "-o"]);
        command.arg(out.path()).arg(&capture).args(profile).assert().code(0);
        assert!(fs::read(out.path().join("trace.att")).unwrap().len() < 256);
        for file in files_under(out.path(), "") {
            let content = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
            let places = ["gfx1200-large", "shader_engine", ".cache", out.path().to_str().unwrap()];
            assert!(!places.iter().any(|place| content.contains(place)), "{file:?}");
        }
        check(out.path(), &[], 1);
        check(out.path(), &["--decoder", &old], 1);
        check(out.path(), &["--decoder", &release("0.1.6")], 0);
    }
}
