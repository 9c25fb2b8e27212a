//! AMD's libraries on the reference corpus.

use std::fs;
use std::io::read_to_string;

use rocprof_oracle_records::{NoIsa, Records, jsonl};
use rocprof_oracle_testkit::{NATIVE_RELEASES, corpus, files_under, native_library};
use rocprof_oracle_traces::compare_records;
use serde_json::json;

use super::Capture;
use crate::support::{Printed, check, findings, oracle};

#[test]
#[ignore = "needs AMD's libraries and the corpus"]
fn every_release_decodes_every_case() {
    for release in NATIVE_RELEASES {
        let mut command = oracle(["decode", "--summary", "--decoder"]);
        let totals =
            command.arg(native_library(release)).arg(corpus("traces")).assert().code(0).json();
        assert!(totals["stitched"].as_u64().unwrap() > 1_000_000, "{release}: {totals}");
    }
}

#[test]
#[ignore = "needs AMD's libraries and the corpus"]
fn release_0_1_6_gives_the_expected_records() {
    let records = |text: &str| {
        let mut records = Records::default();
        jsonl::read(text.as_bytes(), &mut records).unwrap();
        records
    };
    for case in fs::read_dir(corpus("traces")).unwrap().map(Result::unwrap) {
        for trace in files_under(&case.path(), ".att") {
            let name = trace.with_extension("jsonl.gz");
            let expected =
                corpus("expected").join(case.file_name()).join(name.file_name().unwrap());
            let expected = read_to_string(rocprof_oracle_files::open(&expected).unwrap()).unwrap();
            let mut command = oracle(["decode", "--decoder"]);
            let decoded = command.arg(native_library("0.1.6")).arg(&trace).assert().code(0).out();
            assert_eq!(
                compare_records(&records(&expected), &records(&decoded), &NoIsa),
                [],
                "{trace:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs AMD's libraries and the corpus"]
fn every_release_agrees_with_its_profile_on_every_case() {
    for release in NATIVE_RELEASES {
        let library = native_library(release).display().to_string();
        let report = check(corpus("traces"), &["--decoder", &library, "--require", "native"], 0);
        for trace in report["traces"].as_array().unwrap() {
            // Viewer files, where a capture has them, come second.
            assert_eq!(trace["compared_with"][0], json!(format!("native {release}")));
        }
    }
}

#[test]
#[ignore = "needs AMD's libraries and the corpus"]
fn the_wrong_profile_disagrees() {
    let library = native_library("0.1.3").display().to_string();
    let report =
        check(corpus("traces/gfx1100-gemm"), &["--decoder", &library, "--profile", "0.1.4"], 1);
    let found = findings(&report, "decoder/disagreement");
    let category =
        found.iter().find(|it| it["message"].as_str().unwrap().contains("VMEM against FLAT"));
    assert_eq!(category.unwrap()["count"], 528);
}

#[test]
#[ignore = "needs AMD's libraries"]
fn a_copy_with_a_byte_appended_is_known_by_the_probes() {
    let capture = Capture::one_wave();
    for release in NATIVE_RELEASES {
        let copy = capture
            .write("copy.so", [fs::read(native_library(release)).unwrap(), vec![0]].concat());
        let report = check(capture.root(), &["--decoder", &copy], 0);
        let decoder = &report["traces"][0]["comparisons"][0]["decoder"];
        assert_eq!(
            (&decoder["version"], &decoder["detected_by"]),
            (&json!(release), &json!("probes"))
        );
    }
}
