//! Writes a viewer folder and its statistics from the lines that `decode` prints.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::capture::{Capture, ISA};
use crate::support::{Printed, oracle};

pub(super) const FOLDER: &str = "ui_output_agent_9_dispatch_3";
pub(super) const STATISTICS: &str = "stats_ui_output_agent_9_dispatch_3.csv";

#[derive(Default)]
struct Writer {
    files: BTreeMap<String, Value>,
    waves_in_slot: HashMap<String, u32>,
    /// By address.
    totals: HashMap<i64, [i64; 4]>,
}

/// Gives `capture` the output of a rocprofv3 with the decoder of `profile`.
pub(super) fn write(capture: &Capture, profile: &str) -> PathBuf {
    let mut writer = Writer::default();
    for engine in 0..2 {
        let decode = oracle(["decode", "--profile", profile]).arg(capture.trace(engine)).assert();
        for line in decode.out().lines() {
            writer.add(engine, &serde_json::from_str(line).unwrap());
        }
    }
    writer.file("occupancy")["dispatches"] = json!({"0": "0 / 0x0", "1": "kernel"});
    writer.file("filenames")["gfxip"] = json!(12);
    capture.write(STATISTICS, writer.add_code());
    let folder = capture.path().join(FOLDER);
    fs::create_dir_all(&folder).unwrap();
    for (stem, contents) in writer.files {
        fs::write(folder.join(stem + ".json"), contents.to_string()).unwrap();
    }
    folder
}

fn push(list: &mut Value, row: Value) {
    let mut rows = list.as_array().cloned().unwrap_or_default();
    rows.push(row);
    *list = rows.into();
}

/// Address and text of each instruction, whose line numbers count from 1.
fn program() -> impl Iterator<Item = (i64, &'static str)> {
    ISA.lines().map(|line| (line[2..5].parse().unwrap(), &line[8..]))
}

impl Writer {
    fn file(&mut self, stem: &str) -> &mut Value {
        self.files.entry(stem.to_owned()).or_default()
    }

    fn add(&mut self, engine: u32, record: &Value) {
        let row = |keys: &str| keys.split(' ').map(|key| record[key].clone()).collect::<Value>();
        match record["record"].as_str().unwrap() {
            "wave" => self.add_wave(engine, record),
            "occupancy" => {
                let mut row = row("time cu simd wave_id start");
                push(&mut row, json!(1));
                push(&mut self.file("occupancy")[engine.to_string()], row);
            }
            "realtime" => {
                let row = row("shader_clock realtime_clock");
                push(&mut self.file("realtime")[format!("SE{engine}")], row);
            }
            "shaderdata" => {
                let (stem, row) =
                    (format!("shaderdata_{engine}_0"), row("time value cu simd wave_id flags"));
                push(&mut self.file(&stem)["records"], row);
                let listed = json!([[stem + ".json", 0, 0]]);
                self.file("filenames")["shaderdata_filenames"][engine.to_string()] = listed;
            }
            "other_simd" => {
                let row = row("time cycles category");
                push(&mut self.file(&format!("other_simd_se{engine}_0"))["instructions"], row);
            }
            _ => {}
        }
    }

    fn add_wave(&mut self, engine: u32, wave: &Value) {
        let (simd, slot) = (&wave["simd"], &wave["wave_id"]);
        let (begin, end) = (&wave["begin_time"], &wave["end_time"]);
        let place = format!("se{engine}_sm{simd}_sl{slot}");
        let id = *self.waves_in_slot.entry(place.clone()).and_modify(|id| *id += 1).or_default();
        let stem = format!("{place}_wv{id}");
        let mut latest = begin.as_i64().unwrap();
        let mut instructions = Vec::new();
        let records: Vec<[i64; 6]> = serde_json::from_value(wave["instructions"].clone()).unwrap();
        for [time, category, stall, duration, _, address] in records {
            let line = 1 + program().position(|(known, _)| known == address).unwrap();
            instructions.push(json!([time, category, stall, duration, line]));
            let counts = [1, duration, stall, (time - latest).max(0)];
            let totals = self.totals.entry(address).or_default();
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
            latest = latest.max(time + duration);
        }
        *self.file(&stem) = json!({"num_insts": instructions.len(), "wave": {
            "cu": wave["cu"], "id": id, "simd": simd, "slot": slot, "begin": begin, "end": end,
            "timeline": wave["timeline"], "instructions": instructions,
        }});
        let of_engine = &mut self.file("filenames")["wave_filenames"][engine.to_string()];
        of_engine[simd.to_string()][slot.to_string()][id.to_string()] =
            json!([stem + ".json", begin, end]);
    }

    /// Adds `code.json`, and returns the same as CSV.
    fn add_code(&mut self) -> String {
        let mut rows = vec![json!(["; kernel", 0, 0, "", 1, 256, 0, 0, 0, 0])];
        let mut csv = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n".to_owned();
        csv += "1,256,\"; kernel\",0,0,0,0,\"kernel(int, int)\"\n";
        for (line, (address, text)) in (1..).zip(program()) {
            let [hits, latency, stall, idle] = self.totals[&address];
            rows.push(json!([text, 0, line, "", 1, address, hits, latency, stall, idle]));
            csv += &format!("1,{address},{text},{hits},{latency},{stall},{idle},\n");
        }
        *self.file("code") = json!({ "code": rows });
        csv
    }
}
