//! Thread traces through `decode` and `check`.

mod bad_traces;
mod behaviours;
mod code_objects;
mod hand_assembled;
mod isa_sources;
mod libraries;
mod live_native;
mod recordings;
mod standalone;

use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_sqtt::text;
use rocprof_oracle_testkit::{compile_c_library, repository};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Printed, oracle};

const TRACE: &str = "host/7_42_shader_engine_0_3.att";
/// Makes the one-wave library say that it is 0.1.6, so that it is not probed.
const AS_0_1_6: [&str; 2] = ["-DMINOR=1", "-DPATCH=6"];

/// A folder laid out as rocprofv3 leaves it, with one trace.
struct Capture(TempDir);

impl Capture {
    /// The trace that the one-wave library knows, with its `isa.txt`.
    fn one_wave() -> Self {
        Self::of(&fs::read_to_string(stubs().join("one_wave.sqtt")).unwrap())
    }

    /// The trace of this packet text, with an `isa.txt` if it has code.
    fn of(packets: &str) -> Self {
        let (capture, assembled) =
            (Self(TempDir::new().unwrap()), text::assemble(packets).unwrap());
        capture.write(TRACE, assembled.bytes);
        if !assembled.listing.is_empty() {
            capture.write("isa.txt", assembled.listing.to_string());
        }
        capture
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn path(&self, name: &str) -> String {
        self.root().join(name).display().to_string()
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        fs::create_dir_all(self.root().join(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    /// Builds `one_wave.c` into the folder.
    fn library(&self, flags: &[&str]) -> String {
        self.build("one_wave.c", "stub.so", flags)
    }

    fn build(&self, source: &str, name: &str, flags: &[&str]) -> String {
        let output = self.write(name, "");
        compile_c_library(&stubs().join(source), output.as_ref(), flags);
        output
    }

    fn decode(&self, flags: &[&str]) -> assert_cmd::Command {
        let mut command = oracle(["decode", &self.path(TRACE)]);
        command.args(flags);
        command
    }

    /// How many instructions `decode` gives a PC.
    fn stitched(&self, flags: &[&str]) -> Value {
        self.decode(flags).arg("--summary").assert().code(0).json()["stitched"].clone()
    }
}

fn stubs() -> PathBuf {
    repository().join("oracle/native/tests/stubs")
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    std::io::Write::write_all(&mut packer, bytes).unwrap();
    packer.finish().unwrap()
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
