//! `addresses` on shaderdata JSON: its output, and the faults that it reports.

use std::fs;
use std::path::Path;

use assert_cmd::assert::Assert;
use serde_json::{Value, json};

use super::capture::{edit_json, rules_in};
use super::instrumented::{FOLDER, block, halves, one_wave, write_code_object, write_json};
use crate::support::{Printed, assert_contains, check, oracle};

const FUNCMAP: &str = "W:32\nK:kernel\nF:1:_Z4stepi@a.hip:3\nP:2:addr_trace_load@é.hip:7 -> b.hip:9\n\
                       P:3:addr_trace_lds_store\nP:4:note\nR:4:extra_payload_count=2\n";
const ENTER: u32 = 1 << 2 | 2;
const EXIT: u32 = 1;

fn addresses(folder: impl AsRef<Path>, flags: &[&str], status: i32) -> Assert {
    oracle(["addresses"]).arg(folder.as_ref()).args(flags).assert().code(status)
}

fn load(exec: u64) -> Vec<u32> {
    block(2, exec, halves((0..32).map(|lane| 0x7f00_0000_1000 + 16 * lane)))
}

fn store(exec: u64) -> Vec<u32> {
    block(3, exec, (0..32).map(|lane| 4 * lane))
}

fn column(run: &Assert, key: &str) -> Value {
    run.json().as_array().unwrap().iter().map(|trace| trace[key].clone()).collect()
}

#[test]
fn the_json_and_the_summary_are_spelled_as_upstream_spells_them() {
    let words = [vec![ENTER], load(0b1011), vec![4 << 2, 8, 12], store(0), vec![EXIT]].concat();
    let run = addresses(one_wave(FUNCMAP, &words), &["--summary"], 0);
    let start = |kind, id, time| {
        format!(
            "  {{\n    \"kind\": \"{kind}\",\n    \"marker_id\": {id},\n    \"time\": {time},\n    \
             \"shader_engine\": 0,\n    \"cu\": 2,\n    \"simd\": 1,\n    \"wave\": 3,\n"
        )
    };
    let json = [
        "[\n",
        &start("load", 2, 101),
        r#"    "exec_mask": "0x000000000000000b",
    "active_lanes": 3,
    "addresses": [
      "0x00007f0000001000",
      "0x00007f0000001010",
      "0x00007f0000001030"
    ],
    "source": "\u00e9.hip:7 -> b.hip:9"
  },
"#,
        &start("lds_store", 3, 171),
        r#"    "exec_mask": "0x0000000000000000",
    "active_lanes": 0,
    "addresses": []
  }
]
"#,
    ];
    assert_eq!(run.out(), json.concat());
    let summary = "Found 1 trace dir(s), 1 code object(s)
  ui_output_agent_9_dispatch_3: 107 records, 2 address traces
Total: 107 records, 2 address traces (after filters)

Address trace summary:
  Total operations: 2
  Total addresses:  3
  Shader engines:  [0]
  CUs seen:         [2]
  SIMDs seen:       [1]
  By kind:
    lds_store: 1
    load: 1

  Hierarchical breakdown:

  marker#3  (lds_store, 1 ops)
    marker_id=3  (1 samples)
      wave SE=0 CU=2 SIMD=1 wave=3  (1 samples)
        t=171 lanes=0 (no addresses)

  é.hip:7 -> b.hip:9  (load, 1 ops)
    marker_id=2  (1 samples)
      wave SE=0 CU=2 SIMD=1 wave=3  (1 samples)
        t=101 lanes=3 range=[0x00007f0000001000..0x00007f0000001030] deltas=[16,32]
";
    assert_eq!(run.err(), summary);
}

#[test]
fn filters_select_and_output_goes_to_a_file() {
    let folder = one_wave(FUNCMAP, &load(1));
    let file = folder.path().join("out.json");
    let flags = ["--cu", "2", "--simd", "1", "--wave", "3", "-o", file.to_str().unwrap()];
    assert_contains(&addresses(&folder, &flags, 0).err(), "Wrote 1 traces to");
    assert_eq!(fs::read_to_string(&file).unwrap(), addresses(&folder, &[], 0).out());
    for flag in ["--cu", "--simd", "--wave"] {
        let run = addresses(&folder, &[flag, "0", "-s"], 0);
        assert_eq!(run.out(), "[]\n");
        assert_contains(&run.err(), "No address traces found.");
    }
}

#[test]
fn packed_clocks_are_taken_off_known_markers_only() {
    let funcmap = format!("{FUNCMAP}M:shader_clock_bits=12;shader_clock_shift=4\n");
    let mut words = [vec![ENTER | 0xabc << 20], load(1), vec![EXIT | 0xdef << 20]].concat();
    words[1] |= 0xabd << 20;
    assert_eq!(
        column(&addresses(one_wave(&funcmap, &words), &["--strict"], 0), "marker_id"),
        json!([2])
    );
    let run = addresses(one_wave(&funcmap, &[0x1234_5678 << 2]), &[], 0);
    assert_contains(&run.err(), "id 305419896");
}

#[test]
fn records_are_sorted_and_those_of_trap_handlers_dropped() {
    let folder = one_wave(FUNCMAP, &[load(1), store(2)].concat());
    let clean = addresses(&folder, &[], 0).out();
    edit_json(&folder.path().join(FOLDER).join("shaderdata_0_0.json"), |json| {
        let records = json["records"].as_array_mut().unwrap();
        records.push(json!([110, 999, 2, 1, 3, 2]));
        records.reverse();
    });
    assert_eq!(addresses(&folder, &["--strict"], 0).out(), clean);
}

#[test]
fn a_lost_word_costs_one_block_and_is_reported() {
    let whole = [load(!0 >> 32), store(!0 >> 32), load(6), store(5)].concat();
    addresses(one_wave(FUNCMAP, &whole), &["--strict"], 0);
    for (lost, kept) in [(10..11, [3, 2, 3]), (1..21, [3, 2, 3]), (80..82, [2, 2, 3])] {
        let (mut words, count) = (whole.clone(), lost.len());
        words.drain(lost);
        let run = addresses(one_wave(FUNCMAP, &words), &[], 1);
        assert_contains(&run.err(), "markers/lost-word");
        assert_contains(&run.err(), &format!("in SE=0 CU=2 SIMD=1 wave=3 lacks {count} of its"));
        assert_eq!(column(&run, "marker_id"), json!(kept));
    }
}

#[test]
fn a_cut_block_is_reported_and_spares_the_next_wave() {
    let cut = [store(1), load(1)[..30].to_vec()].concat();
    let run = addresses(one_wave(FUNCMAP, &cut), &[], 1);
    assert_contains(&run.err(), "markers/cut-block");
    assert_contains(&run.err(), "ends after 29 of its 66 words");
    assert_eq!(column(&run, "marker_id"), json!([3]));

    let folder = one_wave(FUNCMAP, &[cut, load(3)].concat());
    let launches = json!({"0": [[90, 2, 1, 3, 1, 1], [165, 2, 1, 3, 1, 1]]});
    write_json(folder.path(), "occupancy.json", &launches);
    assert_eq!(column(&addresses(&folder, &[], 1), "time"), json!([100, 165]));
    assert_contains(&addresses(one_wave(FUNCMAP, &[4 << 2, 8]), &[], 1).err(), "after 1 of its 2");
}

#[test]
fn odd_markers_are_warnings_and_cost_no_block() {
    for (words, rule, text) in [
        (vec![ENTER], "markers/unbalanced", "step(int) (id 1) at t=135"),
        (vec![EXIT], "markers/unbalanced", "with no scope open"),
        (vec![99 << 2, 98 << 2, 97 << 2], "markers/unknown-id", "id 99"),
    ] {
        let folder = one_wave(FUNCMAP, &[store(!0 >> 32), words, store(1)].concat());
        let run = addresses(&folder, &["--demangle"], 0);
        assert_eq!(column(&run, "marker_id"), json!([3, 3]));
        assert_contains(&run.err(), text);
        assert_eq!(rules_in(&check(&folder, &["--strict"], 1), "markers/"), [rule]);
    }
}

#[test]
fn each_wave_takes_the_funcmap_of_its_own_code_object() {
    let folder = one_wave(FUNCMAP, &[store(1), store(1)].concat());
    write_code_object(folder.path(), 2, "W:32\nK:other\nP:3:addr_trace_ds_permute\n");
    assert_contains(&addresses(&folder, &[], 0).err(), "markers/ambiguous");
    let launches = [[105, 2, 1, 3, 1, 1], [134, 2, 1, 3, 0, 1], [135, 2, 1, 3, 1, 2]];
    let names = json!({"1": "kernel", "2": "2 / 0x1700"});
    write_json(folder.path(), "occupancy.json", &json!({"0": launches, "dispatches": names}));
    let run = addresses(&folder, &["--strict"], 0);
    assert_eq!(column(&run, "kind"), json!(["lds_store", "ds_permute"]));
}

#[test]
fn a_bad_funcmap_is_reported() {
    let run = addresses(one_wave(&FUNCMAP.replace("W:32", ""), &store(1)), &[], 1);
    assert_contains(&run.err(), "markers/funcmap");
    let folder = one_wave(&format!("{FUNCMAP}P:x:y\nR:3:extra_payload_count=66\nZ:new"), &store(1));
    let messages = addresses(&folder, &[], 0).err();
    assert_contains(&messages, "row 8 is malformed");
    assert_contains(&messages, "marker 3 declares 66 words and has 34");
    fs::write(folder.path().join("code_object_id_2.out"), "text").unwrap();
    assert_contains(&addresses(&folder, &[], 1).err(), "not an ELF file");
}

#[test]
fn damaged_files_are_findings_and_nothing_to_read_is_an_error() {
    let folder = one_wave(FUNCMAP, &store(1));
    let file = folder.path().join(FOLDER).join("shaderdata_0_0.json");
    edit_json(&file, |json| json["records_count"] = json!(36));
    assert_contains(&addresses(&folder, &[], 1).err(), "holds 35 records and says 36");
    fs::write(&file, "{\"records\": [[1, 2, 300, 0, 0, 0]]}").unwrap();
    assert_contains(&addresses(&folder, &[], 1).err(), "line 1 column");
    fs::write(folder.path().join("shader_engine_0_1.att"), "no trace at all").unwrap();
    assert_contains(&addresses(&folder, &["--decoder", "rust"], 1).err(), "markers/undecoded");

    assert_contains(&addresses(folder.path().join(FOLDER), &[], 2).err(), "no code objects");
    assert_contains(&addresses(tempfile::tempdir().unwrap(), &[], 2).err(), "no shaderdata");
    addresses(&file, &[], 2);
}

#[test]
fn only_the_files_that_the_index_lists_are_read() {
    let folder = one_wave(FUNCMAP, &store(1));
    let files = folder.path().join(FOLDER);
    fs::copy(files.join("shaderdata_0_0.json"), files.join("shaderdata_1_0.json")).unwrap();
    assert_eq!(column(&addresses(&folder, &[], 0), "shader_engine"), json!([0, 1]));
    let index = json!({"shaderdata_filenames": {"1": ["shaderdata_1_0.json"]}});
    write_json(folder.path(), "filenames.json", &index);
    let run = addresses(&folder, &[], 0);
    assert_eq!(column(&run, "shader_engine"), json!([1]));
    assert_contains(&run.err(), "viewer/unlisted-file");
}

#[test]
fn a_source_name_cannot_reach_the_terminal() {
    let folder = one_wave("W:32\nP:3:addr_trace_lds_store@\x1b[2J\"a.hip:1", &store(1));
    let run = addresses(&folder, &["-s"], 0);
    assert_eq!(column(&run, "source"), json!(["\x1b[2J\"a.hip:1"]));
    assert!(!run.err().contains('\x1b'));
}
