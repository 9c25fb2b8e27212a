use std::fs;
use std::path::PathBuf;

use rocprof_oracle_files::Scratch;
use rocprof_oracle_fuzz::{Error, Reducer, Reduction, replay};
use rocprof_oracle_sqtt::{Profile, text};
use rocprof_oracle_traces::Checker;

use crate::against;

/// A trace in a scratch folder, with a program that names its owner.
struct Capture(Scratch);

impl Capture {
    fn of(text: &str) -> Self {
        let capture = Self(Scratch::new().unwrap());
        fs::write(capture.path("secret.att"), text::assemble(text).unwrap().bytes).unwrap();
        fs::write(capture.path("isa.txt"), "0 4096 4 v_secret\n0 4100 4 s_branch 65534\n").unwrap();
        capture
    }

    /// 60 KB of one wave, with `middle` two thirds of the way in.
    fn around(middle: &str) -> Self {
        let rounds = |count| "valu delta=1\ninst delta=2 op=3\n".repeat(count);
        let start = "sqtt 1 gfx11\nheader version=3\nreg compute=1 address=12 value=16\nwave_start";
        Self::of(&format!("{start}\n{}{middle}\n{}wave_end delta=5", rounds(10_000), rounds(5000)))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn reduce(&self, checker: &Checker, signature: Option<&str>) -> Result<Reduction, Error> {
        let mut reducer = Reducer::default();
        reducer.signature = signature.map(Into::into);
        reducer.reduce(&[self.path("secret.att")], checker, &self.path("out"))
    }
}

#[test]
fn one_packet_deep_in_a_trace_is_all_that_is_left() {
    let capture = Capture::around("shader_data sa=1 cu=5 simd=2 slot=9 value=1234");
    let reduction = capture.reduce(&against(Profile::V0_1_5), None).unwrap();
    assert_eq!((reduction.signature.as_str(), reduction.bytes), ("shaderdata.cu", 15));
    for file in rocprof_oracle_testkit::files_under(&capture.path("out"), "") {
        let content = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        let folder = capture.0.path().to_str().unwrap();
        assert!(!content.contains("secret") && !content.contains(folder), "{content}");
    }
}

#[test]
fn a_signature_that_is_not_there_is_answered_with_those_that_are() {
    let capture = Capture::around("shader_data sa=1");
    let error = capture.reduce(&against(Profile::V0_1_5), Some("crash")).unwrap_err();
    assert_eq!(error.to_string(), "no trace fails with `crash`; found: shaderdata.cu");
}

#[test]
fn a_sound_trace_leaves_no_fixture() {
    let capture = Capture::around("");
    assert!(matches!(capture.reduce(&against(Profile::V0_1_5), None), Err(Error::NoFailure(_))));
    assert!(!capture.path("out").exists());
}

#[test]
fn a_folder_that_holds_anything_is_not_written_to() {
    let capture = Capture::around("shader_data sa=1");
    fs::create_dir_all(capture.path("out/work")).unwrap();
    let error = capture.reduce(&against(Profile::V0_1_5), None).unwrap_err();
    assert!(error.to_string().ends_with("out: the folder is not empty"), "{error}");
}

#[test]
fn a_corrupt_trace_is_reduced_to_the_packet_that_is_refused() {
    let filler = "misc delta=1 repeat=3000";
    let capture =
        Capture::of(&format!("sqtt 1 gfx9\nheader version=5\n{filler}\ninst slot=12\n{filler}"));
    let reduction = capture.reduce(&Checker::default(), None).unwrap();
    assert!(reduction.signature.starts_with("refused.") && reduction.bytes == 10, "{reduction:?}");
    assert_eq!(
        replay(&capture.path("out"), &Checker::default()).findings[0].rule,
        "trace/unreadable"
    );
}
