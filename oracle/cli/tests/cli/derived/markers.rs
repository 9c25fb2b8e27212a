//! Random address blocks from interleaved waves come back the same from every source.

use std::fs;
use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use rocprof_oracle_sqtt::text::assemble;
use rocprof_oracle_testkit::{native_library, seeded};
use serde_json::{Value, json};

use super::capture::{ENABLE_MARKERS, edit_json, load_marker, rules_in};
use super::instrumented::{FOLDER, block, halves, write_code_object, write_json};
use crate::support::{Printed, assert_contains, check, message, oracle};

const KINDS: &str = "load store atomic lds_load lds_store lds_atomic ds_permute ds_bpermute \
    buffer_load buffer_store buffer_atomic struct_buffer_load struct_buffer_store struct_buffer_atomic";

/// A kind's number, EXEC, a value for each lane, and a descriptor and an offset for buffers.
type Access = (usize, u64, Vec<u64>, u64, u32);

/// Code object 1 has 32 lanes and numbers the kinds upwards; 2 has 64 and numbers them downwards.
fn marker_id(code_object: u32, kind: usize) -> u32 {
    if code_object == 1 { 1 + kind as u32 } else { 14 - kind as u32 }
}

/// The words of one access, and the part of its JSON that the test compares, if it has any.
fn encode(code_object: u32, access: &Access) -> (Vec<u32>, Option<Value>) {
    let (kind, exec, values, descriptor, offset) = access;
    let (lanes, name) = (32 * code_object as usize, KINDS.split(' ').nth(*kind).unwrap());
    let (exec, values) = (exec >> (64 - lanes), &values[..lanes]);
    let low = || values.iter().map(|&value| value as u32);
    let buffer = || halves([*descriptor]).chain([*offset]).chain(low());
    let base = descriptor % (1 << 48) + u64::from(*offset);
    let (data, addresses): (Vec<u32>, Vec<String>) = match kind {
        0..3 => (
            halves(values.to_vec()).collect(),
            values.iter().map(|a| format!("{a:#018x}")).collect(),
        ),
        3..8 => (low().collect(), low().map(|address| format!("{address:#010x}")).collect()),
        8..11 => {
            (buffer().collect(), low().map(|a| format!("{:#018x}", base + u64::from(a))).collect())
        }
        _ => (buffer().chain(low()).collect(), Vec::new()),
    };
    let active = addresses.iter().enumerate().filter(|(lane, _)| exec >> lane & 1 == 1);
    let active: Vec<_> = active.map(|(_, address)| address).collect();
    let expected = json!([name, format!("{exec:#018x}"), active]);
    (block(marker_id(code_object, *kind), exec, data), (*kind < 11).then_some(expected))
}

/// Builds a trace and, beside it, the viewer's records.
struct Recorder {
    is_gfx9: bool,
    text: String,
    time: i64,
    occupancy: Vec<Value>,
    shaderdata: Vec<Value>,
}

/// Compute unit, SIMD and slot of wave `number`.
fn place(number: usize) -> [usize; 3] {
    [1 + number % 2, number % 4, number]
}

impl Recorder {
    fn new(architecture: &str) -> Self {
        let (is_gfx9, version) =
            (architecture == "gfx9", if architecture == "gfx11" { 3 } else { 4 });
        let markers = [ENABLE_MARKERS, &load_marker(1), &load_marker(2)].concat();
        let markers = if is_gfx9 { markers.replace("reg", "reg valid=1") } else { markers };
        let text = format!("sqtt 1 {architecture}\nheader version={version}\n{markers}");
        Self { is_gfx9, text, time: 0, occupancy: Vec::new(), shaderdata: Vec::new() }
    }

    fn packet(&mut self, kind: &str, wave: usize, rest: &str) -> (i64, [usize; 3]) {
        let place @ [cu, simd, slot] = place(wave);
        self.text += &format!("{kind} delta=1 cu={cu} simd={simd} slot={slot} {rest}\n");
        self.time += if self.is_gfx9 { 4 } else { 1 };
        (self.time, place)
    }

    fn occupy(&mut self, wave: usize, code_object: u32, start: bool) {
        let register = if self.is_gfx9 { "reg_cs me=1" } else { "reg compute=1" };
        self.text += &format!("{register} address=0xc value={}\n", code_object << 8 | 1);
        let (time, [cu, simd, slot]) =
            self.packet(if start { "wave_start" } else { "wave_end" }, wave, "");
        self.occupancy.push(json!([time, cu, simd, slot, u8::from(start), code_object]));
    }

    fn write_word(&mut self, wave: usize, word: u32) {
        let is_short = !self.is_gfx9 && word < 256;
        let kind = if is_short { "shader_data_short" } else { "shader_data" };
        let (time, [cu, simd, slot]) = self.packet(kind, wave, &format!("value={word}"));
        self.shaderdata.push(json!([time, word, cu, simd, slot, u8::from(is_short)]));
    }

    fn save(self, folder: &Path) {
        let bytes = assemble(&(self.text + "raw 0000000000000000\n")).unwrap().bytes;
        fs::write(folder.join("70_9_shader_engine_0_3.att"), bytes).unwrap();
        write_json(folder, "shaderdata_0_0.json", &json!({ "records": self.shaderdata }));
        let names = json!({"1": "kernel1", "2": "kernel2"});
        write_json(folder, "occupancy.json", &json!({"0": self.occupancy, "dispatches": names}));
        for id in [1, 2] {
            let row = |(kind, name)| format!("P:{}:addr_trace_{name}\n", marker_id(id, kind));
            let rows: String = KINDS.split(' ').enumerate().map(row).collect();
            write_code_object(folder, id, &format!("K:kernel{id}\nW:{}\n{rows}", 32 * id));
        }
    }
}

/// Lets the waves take `turns` at writing, and returns what each should give.
fn record(folder: &Path, architecture: &str, waves: &Waves, turns: &[usize]) -> Vec<Vec<Value>> {
    let mut recorder = Recorder::new(architecture);
    let (mut queues, mut expected) = (Vec::new(), Vec::new());
    for (number, (code_object, accesses)) in waves.iter().enumerate() {
        recorder.occupy(number, *code_object, true);
        let (words, traces): (Vec<_>, Vec<_>) =
            accesses.iter().map(|a| encode(*code_object, a)).unzip();
        queues.push(words.concat().into_iter());
        expected.push(traces.into_iter().flatten().collect());
    }
    let mut turns = turns.iter().copied().chain(0..waves.len()).cycle();
    while queues.iter().any(|queue| queue.len() > 0) {
        let wave = turns.next().unwrap() % waves.len();
        queues[wave].next().into_iter().for_each(|word| recorder.write_word(wave, word));
    }
    waves.iter().enumerate().for_each(|(number, wave)| recorder.occupy(number, wave.0, false));
    recorder.save(folder);
    expected
}

/// The code object and the accesses of each wave.
type Waves = Vec<(u32, Vec<Access>)>;

fn waves() -> impl Strategy<Value = Waves> {
    // Small values look like markers.
    let value = prop_oneof![any::<u64>(), 0..64u64];
    let exec = prop_oneof![any::<u64>(), Just(!0), Just(0)];
    let access = (0..14usize, exec, vec(value, 64), any::<u64>(), any::<u32>());
    vec((1..=2u32, vec(access, 1..5)), 1..6)
}

fn round_trip(waves: &Waves, turns: &[usize], decoder: &Path) {
    for architecture in ["gfx9", "gfx11", "gfx12"] {
        let folder = tempfile::tempdir().unwrap();
        let expected = record(folder.path(), architecture, waves, turns);
        let command = || oracle([Path::new("addresses"), folder.path(), Path::new("--strict")]);
        let from_json = command().assert().code(0).json();
        let from_trace = command().arg("--decoder").arg(decoder).assert().code(0).json();
        assert_eq!(from_json, from_trace, "{architecture}");
        let mut found = vec![Vec::new(); waves.len()];
        for trace in from_json.as_array().unwrap() {
            let wave = trace["wave"].as_u64().unwrap() as usize;
            found[wave].push(json!([trace["kind"], trace["exec_mask"], trace["addresses"]]));
        }
        assert_eq!(found, expected, "{architecture}");
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_rust_decoder_and_the_json_give_the_lanes_back(waves in waves(), turns in vec(0..6usize, 0..40)) {
        round_trip(&waves, &turns, Path::new("rust"));
    }

    #[test]
    #[ignore = "needs AMD's libraries"]
    fn live_native_gives_the_lanes_back(waves in waves(), turns in vec(0..6usize, 0..40)) {
        round_trip(&waves, &turns, &native_library("0.1.6"));
    }
}

#[test]
fn check_compares_the_sources_and_reads_raw_traces_alone() {
    let folder = tempfile::tempdir().unwrap();
    let waves = vec![(1, vec![(0, !0, vec![0x5000; 64], 0, 0); 2])];
    record(folder.path(), "gfx12", &waves, &[]);
    let report = check(&folder, &[], 0);
    assert_eq!(rules_in(&report, "markers/"), [""; 0]);
    assert_eq!(report["viewer"][0]["address_traces"], 2);

    let file = folder.path().join(FOLDER).join("shaderdata_0_0.json");
    edit_json(&file, |json| json["records"][9][1] = json!(0x5004));
    assert_contains(message(&check(&folder, &[], 1), "markers/sources"), "has 2 in both");

    fs::remove_dir_all(folder.path().join(FOLDER)).unwrap();
    check(&folder, &[], 0);
    let trace = folder.path().join("70_9_shader_engine_0_3.att");
    fs::write(&trace, &fs::read(&trace).unwrap()[..700]).unwrap();
    message(&check(&folder, &[], 1), "markers/cut-block");
}
