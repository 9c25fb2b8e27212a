//! The tables of a process, and the kinds of its records.

use std::fs;

use rocprof_oracle_findings::Severity::{Error, Warning};
use rocprof_oracle_formats::Category::{HipApi, MemoryCopy};
use rocprof_oracle_formats::Format::{Json, Perfetto};
use rocprof_oracle_invariants::rules::*;
use serde_json::json;

use super::{ALL, TABULAR, WITH_IDS, has, invariants_of, trips};
use crate::lab::{Lab, plain_sample};

#[test]
fn agents_that_no_machine_has() {
    let table = |severity, words| (AGENT_TABLE, severity, words);
    trips(table(Error, "a GPU has no SIMDs"), TABULAR, |run| {
        run.set_on_gpus("simd_count", json!(0));
    });
    trips(table(Error, "a CPU has SIMDs"), TABULAR, |run| {
        run.process.agents[0].properties.insert("simd_count".into(), json!(64));
    });
    trips(table(Error, "another agent's"), TABULAR, |run| {
        run.process.agents[2].logical_node_id = 1;
    });
    for (key, value) in [
        ("cpu_cores_count", 8),
        ("cu_count", 152),
        ("wave_front_size", 16),
        ("gfx_target_version", 90010),
    ] {
        trips(table(Warning, "contradicts"), TABULAR, |run| run.set_on_gpus(key, json!(value)));
    }
}

#[test]
fn a_kind_or_operation_that_does_not_fit() {
    trips((WRONG_KIND, Error, "another category's"), &[Json, Perfetto], |run| {
        run.first(HipApi).kind = Some("KERNEL_DISPATCH".into());
    });
    trips((WRONG_KIND, Error, "another category's"), WITH_IDS, |run| {
        run.first(MemoryCopy).kind = Some("KERNEL_DISPATCH".into());
    });
    trips((WRONG_KIND, Error, "NONE"), ALL, |run| {
        run.first(MemoryCopy).name = Some("MEMORY_COPY_NONE".into());
    });
}

#[test]
fn a_symbol_of_no_code_object() {
    // In rocpd, that is a dangling key.
    trips((SYMBOL_TABLE, Error, "names no code object"), &[Json], |run| {
        run.symbol(|symbol| symbol.code_object_id = 9);
    });
}

#[test]
fn host_functions_against_their_kernels() {
    let findings = |kernel: u64| {
        let function = json!({
            "host_function_id": 1, "kernel_id": kernel, "code_object_id": 1,
            "device_function": "softmax_rows",
        });
        let lab = Lab::of(plain_sample(), &[Json]);
        lab.replace(".json", r#""host_functions":[]"#, format!(r#""host_functions":[{function}]"#));
        invariants_of(lab.verdict())
    };
    assert_eq!(findings(3), []);
    assert!(has(&findings(2), &(SYMBOL_TABLE, Warning, "names another kernel")));
    assert!(has(&findings(99), &(SYMBOL_TABLE, Error, "names no kernel")));
}

#[test]
fn listed_files_must_be_there() {
    let (trace, object) = ("1_shader_engine_0_1.att", "1_gfx942_code_object_id_1.out");
    let lists = format!(
        r#""strings":{{"att_filenames":["{trace}"],"code_object_snapshot_filenames":["{object}"],"#
    );
    let lab = Lab::of(plain_sample(), &[Json]);
    lab.replace(".json", r#""strings":{"#, lists);
    for (file, words) in [(trace, "thread trace"), (object, "code object")] {
        assert!(has(&invariants_of(lab.verdict()), &(MISSING_FILE, Warning, words)));
        fs::write(lab.folder().join(file), [0; 8]).unwrap();
    }
    assert_eq!(invariants_of(lab.verdict()), []);
}
