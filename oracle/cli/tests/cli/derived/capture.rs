//! A small, sound gfx12 capture, as text in which a test can plant a defect.

use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_sqtt::text::assemble;
use tempfile::TempDir;

use crate::support::assert_contains;

pub(super) const ENABLE_MARKERS: &str = "reg address=0xc342 value=0x434f5200\n";

pub(super) const ISA: &str = "\
1 256 4 v_mov_b32
1 260 8 global_load_b32
1 268 4 s_wait_loadcnt
1 272 4 v_add_f32
1 276 4 s_endpgm
";

/// The register writes that load code object `id` at `id << 16`.
pub(super) fn load_marker(id: u32) -> String {
    let words = [0x104, 0x1000, 0x404, 0, 0x204, id << 16, 0x304, 0, 0x4, id << 2 | 2];
    words.map(|word| format!("reg address=0xc342 value={word}\n")).concat()
}

/// One wave that runs [`ISA`], and stalls for 3 cycles on its load.
pub(super) fn wave(slot: u32) -> String {
    format!(
        "wave_start delta=1 slot={slot} count=32
valu delta=2 slot={slot}
wave_ready delta=1 slots={}
inst delta=3 slot={slot} op=33
time delta=2
imm_one delta=1 slot={slot}
valu delta=2 slot={slot}
shader_data delta=1 slot={slot} value=77
wave_end delta=3 slot={slot}
",
        1 << slot
    )
}

/// The trace of one shader engine: three waves, two of them in one slot.
pub(super) fn engine() -> String {
    [
        "sqtt 1 gfx12\nheader version=4 dp_rate=1\n",
        ENABLE_MARKERS,
        &load_marker(1),
        "reg compute=1 address=0xc value=0x101\ntimestamp realtime=1 value=5000\n",
        &wave(0),
        &wave(1),
        &wave(0),
        "inst delta=1 op=189\nnop repeat=32\n",
    ]
    .concat()
}

/// A folder with two shader engines and their ISA.
pub(super) struct Capture(TempDir);

impl Capture {
    pub(super) fn new() -> Self {
        let capture = Self(tempfile::tempdir().unwrap());
        capture.write("isa.txt", ISA);
        capture.set_engine(0, &engine());
        capture.set_engine(1, &engine());
        capture
    }

    pub(super) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(super) fn trace(&self, engine: u32) -> PathBuf {
        self.path().join(format!("70_9_shader_engine_{engine}_3.att"))
    }

    pub(super) fn set_engine(&self, engine: u32, text: &str) {
        fs::write(self.trace(engine), assemble(text).unwrap().bytes).unwrap();
    }

    /// Replaces the first `from` in shader engine 1.
    #[track_caller]
    pub(super) fn plant(self, from: &str, to: &str) -> Self {
        assert!(engine().contains(from), "{from}");
        self.set_engine(1, &engine().replacen(from, to, 1));
        self
    }

    pub(super) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path().join(name), contents).unwrap();
    }
}

/// Changes a JSON file in place.
pub(super) fn edit_json(path: &Path, edit: impl FnOnce(&mut serde_json::Value)) {
    let mut value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    edit(&mut value);
    fs::write(path, value.to_string()).unwrap();
}

/// Adds 1 to a number in a JSON file.
pub(super) fn bump(file: &Path, pointer: &str) {
    edit_json(file, |json| {
        let number = json.pointer_mut(pointer).unwrap();
        *number = (number.as_i64().unwrap() + 1).into();
    });
}

#[track_caller]
pub(super) fn replace(file: &Path, from: &str, to: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert_contains(&text, from);
    fs::write(file, text.replacen(from, to, 1)).unwrap();
}

/// The distinct rules of a report that start with `area`.
pub(super) fn rules_in<'a>(report: &'a serde_json::Value, area: &str) -> Vec<&'a str> {
    let rules = report["findings"].as_array().unwrap().iter().filter_map(|f| f["rule"].as_str());
    let mut rules: Vec<_> = rules.filter(|rule| rule.starts_with(area)).collect();
    rules.sort_unstable();
    rules.dedup();
    rules
}
