//! `info` and `query` on thread traces, and the manual of their records.

use std::fs;
use std::path::Path;

use rocprof_oracle_records::{Category, EventKind, Info, Status, WaveState};
use rocprof_oracle_testkit::repository;
use serde_json::{Value, json};

use super::capture::{Capture, ISA, engine, wave};
use crate::support::{Printed, assert_contains, copy_folder, oracle};

fn query(input: &Path, sql: &str) -> Value {
    oracle(["query", "--format", "json"]).arg(input).arg(sql).assert().success().json()
}

#[test]
fn the_tables_add_up_to_the_summary() {
    let capture = Capture::new();
    let summary = oracle(["decode", "--summary"]).arg(capture.path()).assert().json();
    let sql = "SELECT count(DISTINCT wave_id) AS waves, count(*) AS instructions, \
               count(text) AS stitched, sum(stall) AS stall, sum(duration) AS duration, \
               (SELECT count(*) FROM occupancy) AS occupancy FROM instructions";
    assert_eq!(query(capture.path(), sql), json!([summary]));
    let sql = "SELECT shader_engine, slot, count(*) AS n FROM waves WHERE slot = 0 GROUP BY 1";
    assert_eq!(query(capture.path(), sql)[1], json!({"shader_engine": 1, "slot": 0, "n": 2}));
}

#[test]
fn info_shows_dispatches_and_the_longest_waves_and_stalls() {
    let capture = Capture::new();
    capture.set_engine(1, &engine().replacen(&wave(0), &wave(0).repeat(8), 1));
    let info = |flags: &[&str]| oracle(["info"]).arg(capture.path()).args(flags).assert().success();
    let text = info(&[]).out();
    assert_contains(&text, "dispatches: 1\n");
    assert_contains(&text, "waves: 13 (the 10 longest; --show waves lists all)\n");
    let lists = info(&["--format", "json"]).json();
    assert_eq!(lists["dispatches"][0]["name"], "agent_9_dispatch_3");
    assert_eq!(lists["waves"].as_array().unwrap().len(), 13);
    let stalls = lists["stalls"].as_array().unwrap().iter().map(|it| [&it["text"], &it["stall"]]);
    assert_eq!(
        json!(Vec::from_iter(stalls)),
        json!([["s_wait_loadcnt", 78], ["global_load_b32", 39]])
    );
    let chosen = info(&["--where", "slot = 1"]).out();
    assert!(chosen.starts_with("waves: 2\n") && !chosen.contains("stalls"), "{chosen}");
}

#[test]
fn a_run_beside_a_capture_keeps_its_own_tables() {
    let (capture, run) = (Capture::new(), repository().join("fixtures/runs/basic"));
    copy_folder(&run, capture.path());
    let kernels = "SELECT count(*) FROM kernels";
    assert_eq!(query(capture.path(), kernels), query(&run, kernels));
    assert_eq!(query(capture.path(), "SELECT count(*) AS n FROM waves"), json!([{"n": 6}]));
    let lists = oracle(["info", "--format", "json"]).arg(capture.path()).assert().json();
    assert!(lists["agents"].is_array() && lists["waves"].is_array());
    let refusal = oracle(["info", "--show", "waves"]).arg(&run).assert().code(2).err();
    assert_contains(&refusal, "the inputs hold none");
}

#[test]
fn text_stays_text_and_a_query_only_reads() {
    let capture = Capture::new();
    let text = "=1+1'); DROP TABLE waves; \u{1b}[2J";
    capture.write("isa.txt", ISA.replace("v_mov_b32", text));
    let sql = "SELECT text FROM code WHERE address = 256";
    let run =
        |format, sql| oracle(["query", "--format", format]).arg(capture.path()).arg(sql).assert();
    assert_eq!(run("json", sql).json(), json!([{"text": text}]));
    assert_contains(&run("csv", sql).out(), "\"'=1+1");
    assert!(!run("table", sql).success().out().contains('\u{1b}'));
    run("table", "DELETE FROM waves").code(2);

    fs::write(capture.trace(1), b"not a trace at all").unwrap();
    assert_contains(&run("table", sql).code(1).err(), "shader_engine_1_3.att");
}

#[test]
fn the_manual_has_every_key_and_code_that_decode_prints() {
    let page = fs::read_to_string(repository().join("docs/records.md")).unwrap();
    for code in 0..=u8::MAX {
        let names = [
            Status(code.into()).name(),
            Info(code.into()).name(),
            WaveState(code.into()).name(),
            Category(code).name(),
            EventKind(code.into()).name(),
        ];
        names
            .iter()
            .flatten()
            .for_each(|name| assert_contains(&page, &format!("| {code} | `{name}`")));
    }
    for name in [
        "gfx9-perf-counters",
        "gfx12-events",
        "gfx12-opcodes",
        "gfx12-realtime",
        "gfx1250-extended-start",
        "gfx11-shaderdata",
    ] {
        let fixture = repository().join(format!("fixtures/traces/{name}.sqtt"));
        for line in oracle(["decode", "--profile", "0.2"]).arg(fixture).assert().out().lines() {
            let record: serde_json::Map<String, Value> = serde_json::from_str(line).unwrap();
            let start = format!("| `{}` |", record["record"].as_str().unwrap());
            let row = page.lines().find(|row| row.starts_with(&start)).expect(&start);
            let keys = record.keys().filter(|key| *key != "record");
            keys.for_each(|key| assert_contains(row, &format!("`{key}`")));
        }
    }
}
