//! `convert --to perfetto` of thread traces, as Perfetto's own classes read it.

use std::path::Path;

use rocprof_oracle_testkit::{corpus, python, repository, run};
use serde_json::Value;
use tempfile::tempdir;

use super::capture::{Capture, ISA};
use super::convert::convert;
use crate::support::{Printed, oracle};

/// Returns the names of the instructions' slices.
fn assert_adds_up(input: &Path) -> Value {
    let output = tempdir().unwrap();
    convert(input, "perfetto", output.path(), &[]).success();
    let script = repository().join("oracle/cli/tests/cli/derived/read_timeline.py");
    let mut read: Value =
        serde_json::from_str(&run(python().arg(script).arg(output.path()))).unwrap();
    let mut summary = oracle(["decode", "--summary"]).arg(input).assert().success().json();
    summary.as_object_mut().unwrap().remove("occupancy");
    assert_eq!(read["totals"], summary, "{}", input.display());
    read["names"].take()
}

#[test]
#[ignore = "needs Python with perfetto"]
fn slices_add_up_to_the_summary_and_bear_their_text() {
    let capture = Capture::new();
    let text = "v_add_f32 \"</b>\" \u{1b}[31m é";
    capture.write("isa.txt", ISA.replace("v_add_f32", text));
    assert_eq!(assert_adds_up(capture.path())[text], 6);
    for name in ["gfx9-context-switch", "gfx11-loss", "gfx12-trap"] {
        assert_adds_up(&repository().join(format!("fixtures/traces/{name}.sqtt")));
    }
}

#[test]
#[ignore = "needs the reference corpus and Python with perfetto"]
fn slices_of_real_captures_add_up_to_the_summary() {
    for name in ["gfx942-load-c", "gfx1100-gemm", "gfx1201-sync-unstitched"] {
        assert_adds_up(&corpus("traces").join(name));
    }
}
