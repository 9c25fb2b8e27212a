//! `convert --to viewer`.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use assert_cmd::assert::Assert;
use rocprof_oracle_testkit::{corpus, files_under, native_library, repository};
use serde_json::{Value, json};
use tempfile::tempdir;

use super::capture::{Capture, ISA, edit_json};
use super::viewer::agrees;
use super::viewer_writer::{self, FOLDER, STATISTICS};
use crate::support::{Printed, assert_contains, check, copy_folder, oracle};

pub(super) fn convert(input: &Path, formats: &str, output: &Path, flags: &[&str]) -> Assert {
    oracle(["convert", "--to", formats, "-o"]).args([output, input]).args(flags).assert()
}

fn read(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn names_under(folder: &Path) -> Vec<String> {
    let files = files_under(folder, "").into_iter();
    files.map(|file| file.strip_prefix(folder).unwrap().display().to_string()).collect()
}

/// Whether `whole` has every key of `part`, with the same value.
fn holds(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Object(members) => members.iter().all(|(key, value)| holds(&whole[key], value)),
        _ => whole == part,
    }
}

#[test]
fn the_files_hold_what_a_second_writer_makes_of_the_decoded_lines() {
    let (capture, output) = (Capture::new(), tempdir().unwrap());
    let expected = viewer_writer::write(&capture, "0.1.6");
    let printed = convert(capture.path(), "viewer", output.path(), &[]).success().out();
    assert_contains(&printed, "6 waves and 30 instructions from ");
    let folder = output.path().join(FOLDER);
    for name in names_under(&expected).iter().filter(|name| *name != "filenames.json") {
        let (ours, theirs) = (read(folder.join(name)), read(expected.join(name)));
        assert!(holds(&ours, &theirs), "{name}: {ours} lacks {theirs}");
    }
    let [ours, theirs] = [&folder, &expected].map(|folder| read(folder.join("filenames.json")));
    assert_eq!(ours["wave_filenames"], theirs["wave_filenames"]);
    // Each wave stalls once, for 3 cycles, in both shader engines at the same time.
    let stalls = read(folder.join("wstates4.json"));
    assert_eq!(stalls["state"], json!([2, 0, 2, 0, 2, 0]));
    assert_eq!(stalls["time"][1].as_i64().unwrap() - stalls["time"][0].as_i64().unwrap(), 3);
    let statistics = fs::read_to_string(output.path().join(STATISTICS)).unwrap();
    assert_contains(&statistics, "\n1,256,\"; kernel\",0,0,0,0,\"\"\n1,256,\"v_mov_b32\",6,");
}

#[test]
fn fixtures_of_every_architecture_convert_to_files_that_check_accepts() {
    for name in ["gfx9-perf-counters", "gfx10-indirect-jumps", "gfx11-shaderdata", "gfx1250-events"]
    {
        let (folder, fixture) = (tempdir().unwrap(), format!("fixtures/traces/{name}.sqtt"));
        let (fixture, folder) = (repository().join(fixture), folder.path());
        convert(&fixture, "viewer,perfetto", folder, &[]).success();
        assert!(folder.join(format!("ui_output_{name}/code.json")).is_file());
        oracle(["assemble", "-o"]).arg(folder.join("kernel.att")).arg(&fixture).assert().success();
        assert!(agrees(folder)["instructions"].as_u64() > Some(0), "{name}");
    }
}

#[test]
fn text_from_the_program_stays_text() {
    let (capture, output) = (Capture::new(), tempdir().unwrap());
    let text = r#"=HYPERLINK("x"),"</script>\"#;
    capture.write("isa.txt", ISA.replace("v_mov_b32", text));
    convert(capture.path(), "viewer", output.path(), &[]).success();
    let rows = csv::Reader::from_path(output.path().join(STATISTICS)).unwrap().into_records();
    let texts: Vec<_> = rows.map(|row| row.unwrap()[2].to_owned()).collect();
    assert_eq!(texts[1], format!("'{text}"));
    assert_eq!(read(output.path().join(FOLDER).join("code.json"))["code"][1][0], text);
    copy_folder(output.path(), capture.path());
    agrees(capture.path());
}

#[test]
fn an_earlier_conversion_is_replaced_and_nothing_else() {
    let (capture, output) = (Capture::new(), tempdir().unwrap());
    convert(capture.path(), "viewer", output.path(), &[]).success();
    fs::remove_file(capture.trace(1)).unwrap();
    convert(capture.path(), "viewer", output.path(), &[]).success();
    assert!(names_under(output.path()).iter().all(|name| !name.contains("se1_")));

    fs::write(output.path().join(FOLDER).join("notes.txt"), "mine").unwrap();
    let refusal = convert(capture.path(), "viewer", output.path(), &[]).code(2).err();
    assert_contains(&refusal, "holds notes.txt");
    convert(capture.path(), "viewer", capture.path(), &[]).success();
    let refusal = convert(capture.path(), "viewer", capture.path(), &[]).code(2).err();
    assert_contains(&refusal, "lies beside the traces");
}

#[test]
fn a_damaged_or_empty_capture_writes_nothing() {
    let (capture, output) = (Capture::new(), tempdir().unwrap());
    fs::write(capture.trace(1), b"not a trace at all").unwrap();
    let error = convert(capture.path(), "viewer,perfetto", output.path(), &[]).code(1).err();
    assert_contains(&error, "shader_engine_1_3.att: byte 0");
    (0..2).for_each(|engine| capture.set_engine(engine, "sqtt 1 gfx12\nheader version=4\n"));
    let error = convert(capture.path(), "viewer", output.path(), &[]).code(2).err();
    assert_contains(&error, "no trace holds a wave");
    assert_eq!(fs::read_dir(output.path()).unwrap().count(), 0);
}

#[test]
fn each_format_is_written_from_the_inputs_that_it_can_hold() {
    let (capture, output) = (Capture::new(), tempdir().unwrap());
    let (run, output) = (repository().join("fixtures/runs/basic"), output.path());
    assert_contains(&convert(&run, "csv,viewer", output, &[]).code(2).err(), "hold none");
    assert_contains(&convert(capture.path(), "csv", output, &[]).code(2).err(), "only thread");
    assert_eq!(names_under(output), [""; 0]);

    copy_folder(&run, capture.path());
    convert(capture.path(), "perfetto", output, &[]).success();
    assert_eq!(files_under(output, "_results.pftrace").len(), 1);
    assert!(output.join("timeline_agent_9_dispatch_3.pftrace").is_file());
    assert_eq!(check(output, &[], 0)["runs"].as_array().unwrap().len(), 1);
}

/// Blanks what neither a trace nor the corpus's listings hold. Those lack the operands of waits.
fn without_names(path: &Path) -> Value {
    edit_json(path, |json| {
        for pointer in ["/counter_names", "/wave/waitcnt", "/dispatches"] {
            json.pointer_mut(pointer).map(Value::take);
        }
        if path.ends_with("occupancy.json") {
            // rocprofv3 numbers kernels through the whole process, of which a capture is a part.
            let engines = json.as_object_mut().unwrap().values_mut();
            let mut ids = HashMap::new();
            for row in engines.filter_map(Value::as_array_mut).flatten() {
                let next = ids.len();
                row[5] = json!(ids.entry(row[5].as_u64()).or_insert(next));
            }
        }
        for row in json.get_mut("code").and_then(Value::as_array_mut).into_iter().flatten() {
            row[3].take();
            if row[0].as_str().unwrap().starts_with(';') {
                row[0].take();
            }
        }
    });
    read(path)
}

#[test]
#[ignore = "needs the reference corpus"]
fn real_traces_alone_give_the_files_of_rocprofv3() {
    for (name, profile) in [
        ("gfx942-load-a", "0.1.6"),
        ("gfx942-load-b", "0.1.6"),
        ("gfx942-load-c", "0.1.6"),
        ("gfx950-three-dispatches", "0.1.2"),
        ("gfx950-perf-counters", "0.1.2"),
    ] {
        let (real, output) = (tempdir().unwrap(), tempdir().unwrap());
        let (real, output) = (real.path(), output.path());
        copy_folder(&corpus("traces").join(name), real);
        convert(&real.join("host"), "viewer", output, &["--profile", profile]).success();
        let mut names = names_under(real);
        names.retain(|name| name.contains("ui_output"));
        assert_eq!(names_under(output), names);
        for file in names.iter().filter(|file| file.ends_with(".json")) {
            let [ours, theirs] = [output, real].map(|root| without_names(&root.join(file)));
            assert!(ours == theirs, "{name}/{file}");
        }
        // With rocprofv3's folder among the inputs, the labels are known too.
        convert(&corpus("traces").join(name), "viewer", output, &["--profile", profile]).success();
        for file in names.iter().filter(|file| file.ends_with(".csv")) {
            let [ours, theirs] = [output, real].map(|root| {
                let rows = csv::Reader::from_path(root.join(file)).unwrap().into_records();
                Vec::from_iter(
                    rows.map(|row| csv::StringRecord::from_iter(row.unwrap().iter().take(7))),
                )
            });
            assert!(ours == theirs, "{name}/{file}");
        }
    }
}

#[test]
#[ignore = "needs AMD's libraries"]
fn live_native_both_decoders_give_the_same_files() {
    let library = native_library("0.1.6");
    let fixture = repository().join("fixtures/traces/gfx11-shaderdata.sqtt");
    let [rust, native] = ["rust", library.to_str().unwrap()].map(|decoder| {
        let output = tempdir().unwrap();
        convert(&fixture, "viewer,perfetto", output.path(), &["--decoder", decoder]).success();
        let names = names_under(output.path()).into_iter();
        Vec::from_iter(names.map(|name| (fs::read(output.path().join(&name)).unwrap(), name)))
    });
    assert!(rust.len() > 8 && rust == native);
}
