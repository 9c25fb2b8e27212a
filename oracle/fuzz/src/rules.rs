//! The rules on generated traces and on fixtures.

pub use rocprof_oracle_fixture::rules::{
    FIXTURE_NEEDS_LIBRARY, FIXTURE_UNUSABLE, INVARIANT, UNSTABLE, UNTRUE,
};

rocprof_oracle_findings::rules! {
    [UNTRUE, INVARIANT, UNSTABLE, FIXTURE_UNUSABLE, FIXTURE_NEEDS_LIBRARY]
    NO_WAVES = Error "fuzz/no-waves" {
        meaning: "No case of an architecture yielded a wave, so that agreement proves nothing.",
        cause: "The budget was too small, the given traces hold no wave, or the decoder finds none.",
    }
    KNOWN_DEFECT = Note "fuzz/known-defect" {
        meaning: "Some cases met a defect that this release of AMD's decoder is known to have.",
        cause: "docs/fuzzing.md lists each, with a fixture. Another build is never excused.",
    }
}
