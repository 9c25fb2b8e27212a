//! `avail`, against small C libraries with the symbols of ROCm's.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use rocprof_oracle_testkit::{compile_c_library, files_under, repository};
use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::support::{Printed, assert_contains, oracle};

const TEXT: &str = "gpu-agent:4
Name:\tSQ_WAVES
Description:\tWaves\\u{1b}[2J
Block:\tSQ
Dimensions:\tDIMENSION_INSTANCE[0:0]\tDIMENSION_XCC[0:7]


gpu-agent:4
Name:\tPerCu
Description:\tWaves, \"per\" CU
Expression:\treduce(SQ_WAVES,sum)/simd_count
Dimensions:\tDIMENSION_INSTANCE[0:0]


List available PC Sample Configurations for node_id\t4

Method:\tROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP
Unit:\tROCPROFILER_PC_SAMPLING_UNIT_TIME
Minimum_Interval:\t512
Maximum_Interval:\t18446744073709551615



";

/// A ROCm installation that holds only the library.
struct Rocm(TempDir);

impl Rocm {
    fn new(flags: &[&str]) -> Self {
        let rocm = Self(tempdir().unwrap());
        fs::create_dir_all(rocm.library().parent().unwrap()).unwrap();
        let source = repository().join("oracle/cli/tests/cli/stubs/list_avail.c");
        compile_c_library(&source, &rocm.library(), flags);
        rocm
    }

    fn library(&self) -> PathBuf {
        self.0.path().join("libexec/rocprofiler-sdk/librocprofv3-list-avail.so")
    }

    fn avail(&self, flags: &[&str]) -> Command {
        let mut command = oracle(["avail"]);
        command.env("ROCPROF_LIST_AVAIL_TOOL_LIBRARY", self.library()).args(flags);
        command
    }
}

#[test]
fn every_interface_gives_the_same_text() {
    for flags in [&[][..], &["-DHANDLES"], &["-DHANDLES", "-DSPM"]] {
        assert_eq!(Rocm::new(flags).avail(&[]).assert().code(0).out(), TEXT, "{flags:?}");
    }
}

#[test]
fn the_library_is_found_under_rocm_path() {
    let rocm = Rocm::new(&[]);
    assert_eq!(oracle(["avail"]).env("ROCM_PATH", rocm.0.path()).assert().code(0).out(), TEXT);
}

#[test]
fn json_holds_what_the_text_leaves_out() {
    let rocm = Rocm::new(&["-DHANDLES", "-DSPM"]);
    let listed = rocm.avail(&["--format", "json", "--device", "0"]).assert().code(0).json();
    let gpu = &listed["agents"][0];
    assert_eq!(
        (&gpu["name"], &gpu["counters"][2]["name"]),
        (&json!("gfx942"), &json!("simd_count"))
    );
    assert_eq!(gpu["counters"][0]["other"], json!({"SPM": "Not Supported"}));
    assert_eq!(gpu["counters"][1]["other"], json!({"SPM": "Supported"}));
    assert_eq!(gpu["pc_sampling"][0]["flags"], "interval pow2");
    assert_eq!(gpu["spm_sampling"][0]["max_interval"], 65504);
    assert_contains(&rocm.avail(&["--device", "1"]).assert().code(2).err(), "there is no GPU 1");
}

#[test]
fn the_scripts_variables_give_its_three_files_which_read_back() {
    let (rocm, folder) = (Rocm::new(&[]), tempdir().unwrap());
    let mut command = rocm.avail(&[]);
    command.env("ROCPROF_OUTPUT_LIST_AVAIL_FILE", "1").env("ROCPROF_OUTPUT_PATH", folder.path());
    let out = command.env("ROCPROF_OUTPUT_FILE_NAME", "host/7").assert().code(0).out();
    assert_eq!(out.matches("Opened result file: ").count(), 3);
    assert_eq!(files_under(folder.path(), "").len(), 3);
    let derived = folder.path().join("host/7_derived_metrics.csv");
    assert_eq!(
        fs::read_to_string(&derived).unwrap(),
        "Agent_Id,Name,Description,Expression,Dimensions\r\n\
         4,PerCu,\"Waves, \"\"per\"\" CU\",\"reduce(SQ_WAVES,sum)/simd_count\",\
         DIMENSION_INSTANCE[0:0]\r\n"
    );
    assert_eq!(oracle(["avail"]).arg(derived).assert().code(0).out(), TEXT);
}

#[test]
fn a_library_that_fails_is_a_finding() {
    let faults = [
        ("abort()", "SIGABRT"),
        ("exit(0)", "exit"),
        ("sleep(600)", "timed out"),
        ("return -1", "past the limit"),
    ];
    for (fault, told) in faults {
        let rocm = Rocm::new(&[&format!("-DFAULT={fault}")]);
        let timeout = if fault.starts_with("sleep") { "1" } else { "600" };
        let failure = rocm.avail(&["--timeout", timeout]).assert().code(1);
        assert_contains(&failure.err(), "catalog/library-failed");
        assert_contains(&failure.err(), told);
        assert_eq!(failure.out(), "");
    }
}

#[test]
fn what_cannot_list_counters_is_status_2() {
    let refusal = |flags: &[&str], path: &Path| oracle(flags).arg(path).assert().code(2).err();
    let (other, licence) = (Rocm::new(&["-fvisibility=hidden"]), repository().join("LICENSE"));
    assert_contains(
        &refusal(&["avail", "--library"], &other.library()),
        "it has no avail_tool_init",
    );
    assert_contains(&refusal(&["avail", "--library"], &licence), "cannot be loaded");
    assert_contains(&refusal(&["avail"], &licence), "not a listing of counters");
    assert_contains(&Rocm::new(&["-DFAULT=return 0"]).avail(&[]).assert().code(2).err(), "no GPU");
}
