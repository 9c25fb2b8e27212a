//! Viewer folders and statistics against a decode.

use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_testkit::{case, corpus};
use serde_json::{Value, json};

use super::capture::{Capture, bump, edit_json, replace, rules_in};
use super::convert::convert;
use super::viewer_writer::{self, FOLDER, STATISTICS};
use crate::support::{assert_contains, check, copy_folder, message};

fn written() -> (Capture, PathBuf) {
    let capture = Capture::new();
    let folder = viewer_writer::write(&capture, "0.1.6");
    (capture, folder)
}

/// The report on `path`, in which one output agrees with its traces and nothing is wrong.
#[track_caller]
pub(super) fn agrees(path: &Path) -> Value {
    let report = check(path, &[], 0);
    assert_eq!(rules_in(&report, "viewer/"), [""; 0], "{:#}", report["findings"]);
    assert_eq!(report["viewer"][0]["agrees"], true);
    report["viewer"][0].clone()
}

#[test]
fn the_profile_that_wrote_a_folder_is_worked_out() {
    let (capture, _) = written();
    let report = agrees(capture.path());
    assert_eq!((&report["waves"], &report["instructions"]), (&json!(6), &json!(30)));
    assert_eq!(report["profiles"], json!(["0.1.5", "0.1.6", "0.1.7", "0.2"]));

    let capture = Capture::new();
    viewer_writer::write(&capture, "0.1.4");
    assert_eq!(agrees(capture.path())["profiles"], json!(["0.1.4"]));
}

#[test]
fn any_changed_number_is_named() {
    for (file, pointer, words) in [
        ("se1_sm0_sl0_wv1.json", "/wave/instructions/1/2", "instruction 1: stall is 4 where the"),
        ("se1_sm0_sl0_wv1.json", "/wave/instructions/3/4", "instruction 3: line is 5"),
        ("se0_sm0_sl1_wv0.json", "/wave/timeline/2/1", "timeline entry 2: duration"),
        ("se0_sm0_sl1_wv0.json", "/wave/end", "end is"),
        ("occupancy.json", "/1/2/0", "time is"),
        ("occupancy.json", "/1/2/5", "kernel is 2"),
        ("realtime.json", "/SE1/0/1", "realtime clock is 5001"),
        ("shaderdata_1_0.json", "/records/2/1", "value is 78"),
        ("other_simd_se0_0.json", "/instructions/0/1", "duration is"),
        ("filenames.json", "/wave_filenames/1/0/1/0/1", "entry se1_sm0_sl1_wv0.json: begin is"),
        ("filenames.json", "/gfxip", "gfxip is 13"),
    ] {
        let (capture, folder) = written();
        bump(&folder.join(file), pointer);
        let report = check(capture.path(), &[], 1);
        assert_contains(message(&report, "viewer/mismatch"), words);
        assert_contains(message(&report, "viewer/mismatch"), &file[..10]);
    }
}

#[test]
fn a_changed_total_is_named_with_its_instruction() {
    let (capture, folder) = written();
    replace(&capture.path().join(STATISTICS), "global_load_b32,6", "global_load_b32,7");
    let report = check(capture.path(), &[], 1);
    let words = "address 260: hit count is 7 where the decode gives 6 (global_load_b32)";
    assert_contains(message(&report, "viewer/statistics"), words);

    fs::remove_file(capture.path().join(STATISTICS)).unwrap();
    agrees(capture.path());
    bump(&folder.join("code.json"), "/code/4/9");
    assert_contains(message(&check(capture.path(), &[], 1), "viewer/statistics"), "idle is");
}

#[test]
fn a_missing_or_cut_file_fails() {
    for name in ["se1_sm0_sl0_wv0.json", "code.json", "occupancy.json", "shaderdata_0_0.json"] {
        let (capture, folder) = written();
        let whole = fs::read(folder.join(name)).unwrap();
        fs::write(folder.join(name), &whole[..whole.len() / 2]).unwrap();
        let report = check(capture.path(), &[], 1);
        assert_eq!(rules_in(&report, "viewer/"), ["viewer/unreadable"]);
        assert_contains(message(&report, "viewer/unreadable"), name);
        fs::remove_file(folder.join(name)).unwrap();
        assert_contains(message(&check(capture.path(), &[], 1), "viewer/missing-file"), name);
    }
}

#[test]
fn a_missing_trace_fails_and_an_extra_wave_file_too() {
    let (capture, folder) = written();
    fs::copy(folder.join("se0_sm0_sl0_wv1.json"), folder.join("se0_sm0_sl0_wv2.json")).unwrap();
    assert_contains(message(&check(capture.path(), &[], 1), "viewer/mismatch"), "wv2.json");
    fs::remove_file(capture.trace(0)).unwrap();
    assert_eq!(rules_in(&check(capture.path(), &[], 1), "viewer/"), ["viewer/missing-file"]);
}

#[test]
fn lost_shaderdata_records_fail() {
    let (capture, folder) = written();
    let file = folder.join("shaderdata_0_0.json");
    edit_json(&file, |json| drop(json["records"].as_array_mut().unwrap().pop()));
    assert_contains(message(&check(capture.path(), &[], 1), "viewer/mismatch"), "lacks a row");
}

#[test]
fn a_null_program_and_a_header_only_csv_fail_when_waves_ran() {
    let (capture, folder) = written();
    edit_json(&folder.join("code.json"), |json| json["code"] = Value::Null);
    capture.write(STATISTICS, "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n");
    assert_contains(message(&check(capture.path(), &[], 1), "viewer/statistics"), "lacks a row");
}

#[test]
fn the_older_layout_is_compared_at_its_own_precision() {
    let (capture, folder) = written();
    edit_json(&folder.join("code.json"), |json| {
        let rows = json["code"].as_array_mut().unwrap();
        rows.iter_mut().for_each(|row| row.as_array_mut().unwrap().truncate(8));
    });
    edit_json(&folder.join("occupancy.json"), |json| {
        for engine in ["0", "1"] {
            let rows: Vec<[u64; 6]> = serde_json::from_value(json[engine].take()).unwrap();
            let pack = |[time, cu, simd, slot, start, kernel]: [u64; 6]| {
                (time / 8) << 23 | cu << 19 | start << 18 | slot << 14 | simd << 12 | kernel
            };
            json[engine] = rows.into_iter().map(pack).collect();
        }
    });
    agrees(capture.path());
    edit_json(&folder.join("occupancy.json"), |json| {
        json["1"][0] = json!(json["1"][0].as_u64().unwrap() + (1 << 23));
    });
    assert_contains(message(&check(capture.path(), &[], 1), "viewer/mismatch"), "time is 8");
}

#[test]
fn what_cannot_be_compared_is_said() {
    let (capture, folder) = written();
    fs::remove_file(folder.join("realtime.json")).unwrap();
    assert_contains(message(&check(capture.path(), &[], 0), "viewer/not-compared"), "realtime");

    assert_contains(message(&check(&folder, &[], 0), "viewer/not-compared"), "not cross-checked");
    bump(&folder.join("code.json"), "/code/1/6");
    assert_contains(message(&check(&folder, &[], 1), "viewer/statistics"), "the waves give 6");
}

#[test]
fn control_files_are_added_up_and_serve_as_the_isa() {
    let (capture, folder) = written();
    let (root, rows) = (tempfile::tempdir().unwrap(), capture.path().join(STATISTICS));
    let rows = fs::read_to_string(rows).unwrap();
    fs::remove_dir_all(folder).unwrap();
    for name in [STATISTICS, "isa.txt"] {
        fs::remove_file(capture.path().join(name)).unwrap();
    }
    // Two runs, and a control file for each; one went through a spreadsheet.
    copy_folder(capture.path(), &root.path().join("data/navi4/first"));
    copy_folder(capture.path(), &root.path().join("data/navi4/second"));
    let control = root.path().join("control/navi4");
    fs::create_dir_all(&control).unwrap();
    fs::write(control.join("a.csv"), &rows).unwrap();
    assert_contains(message(&check(root.path(), &[], 1), "viewer/statistics"), "hit count is 6");
    let saved = format!("\u{feff}Totals\n\n{rows}\n").replace(',', ";").replace('\n', "\r\n");
    fs::write(control.join("b.csv"), saved.replace("CodeObj", "CODEOBJ")).unwrap();
    assert_eq!(agrees(root.path())["statistics"], 5);
}

#[test]
fn a_folder_with_only_an_isa_is_no_output() {
    let (capture, folder) = written();
    let code = fs::read(folder.join("code.json")).unwrap();
    fs::remove_dir_all(&folder).unwrap();
    fs::remove_file(capture.path().join(STATISTICS)).unwrap();
    fs::create_dir(&folder).unwrap();
    capture.write(&format!("{FOLDER}/code.json"), code);
    assert_eq!(rules_in(&check(capture.path(), &[], 0), "viewer/"), [""; 0]);
}

#[test]
fn each_of_many_dispatches_in_one_folder_gets_its_own_traces() {
    let capture = Capture::new();
    let second = capture.path().join("70_9_shader_engine_0_4.att");
    let other_agent = capture.path().join("70_8_shader_engine_0_3.att");
    for trace in [&second, &other_agent] {
        fs::copy(capture.trace(0), trace).unwrap();
    }
    convert(capture.path(), "viewer", capture.path(), &[]).success();
    let report = check(capture.path(), &["--strict"], 0);
    let traces = report["viewer"].as_array().unwrap().iter().map(|output| &output["traces"]);
    let expected =
        [json!([other_agent]), json!([capture.trace(0), capture.trace(1)]), json!([second])];
    assert_eq!(Vec::from_iter(traces.cloned()), expected);
}

#[test]
fn a_folder_of_rocprof_v2_is_named_and_only_parsed() {
    let root = tempfile::tempdir().unwrap();
    let file = |name: &str| root.path().join("kernel_v0_ui").join(name);
    fs::create_dir(file("")).unwrap();
    fs::write(file("filenames.json"), r#"{"se_filenames": ["se0_info.json"]}"#).unwrap();
    fs::write(file("se0_sm0_sl0_wv0.json"), r#"{"wave": {"instructions": []}}"#).unwrap();
    let report = check(root.path(), &["--strict"], 0);
    assert_contains(message(&report, "viewer/other-tool"), "rocprof v2");

    fs::write(file("se0_sm0_sl1_wv0.json"), r#"{"wave": {"instr"#).unwrap();
    assert_contains(message(&check(root.path(), &[], 0), "viewer/incomplete"), "sl1_wv0.json");
    fs::remove_file(file("se0_sm0_sl0_wv0.json")).unwrap();
    check(root.path(), &[], 2);
}

#[test]
#[ignore = "needs the reference corpus"]
fn the_folders_of_other_writers_pass() {
    let report = check(case("stray-files/rocprofv2-viewer"), &[], 0);
    assert_eq!(rules_in(&report, "viewer/"), ["viewer/other-tool"]);
    assert_eq!(agrees(&case("decoder-0.2/viewer-gfx942"))["profiles"], json!(["0.2"]));
}

#[test]
#[ignore = "needs the reference corpus"]
fn every_real_folder_agrees() {
    let report = check(corpus("traces"), &[], 0);
    assert_eq!(rules_in(&report, "viewer/"), [""; 0]);
    let outputs = report["viewer"].as_array().unwrap();
    assert!(outputs.iter().all(|output| output["agrees"] == true));
    assert_eq!(outputs.iter().map(|output| output["waves"].as_u64().unwrap()).sum::<u64>(), 560);
    assert_eq!(agrees(&corpus("traces/gfx950-perf-counters"))["profiles"], json!(["0.1.2"]));
}

#[test]
#[ignore = "needs the reference corpus"]
fn one_change_to_a_real_folder_fails() {
    let folder = Path::new("ui_output_agent_32617_dispatch_3");
    for (file, pointer, rule) in [
        ("se22_sm2_sl1_wv0.json", Some("/wave/instructions/9/0"), "viewer/mismatch"),
        ("se7_perfcounter.json", Some("/data/3/1"), "viewer/mismatch"),
        ("code.json", Some("/code/70/6"), "viewer/statistics"),
        ("se22_sm2_sl1_wv0.json", None, "viewer/missing-file"),
    ] {
        let copy = tempfile::tempdir().unwrap();
        copy_folder(&corpus("traces/gfx950-perf-counters"), copy.path());
        let path = copy.path().join(folder).join(file);
        pointer.map_or_else(|| fs::remove_file(&path).unwrap(), |pointer| bump(&path, pointer));
        let report = check(copy.path(), &[], 1);
        assert_eq!(rules_in(&report, "viewer/"), [rule]);
        assert_contains(message(&report, rule), file);
    }
}
