//! Goldens: snapshots of results, kept in a folder and compared with later ones.

mod snap;
mod store;
mod subjects;

pub(crate) use store::Store;
pub(crate) use subjects::{Decoding, Subjects, unsound_runs};

rocprof_oracle_findings::rules! {
    MISMATCH = Error "golden/mismatch" {
        meaning: "A result differs from its golden.",
        cause: "The profiler, the decoder or the workload changed. If that is intended, run \
                `golden update` and review the difference.",
    }
    MISSING = Error "golden/missing" {
        meaning: "A capture, run or catalog has no golden.",
        cause: "It is new or was renamed. `golden update` writes one.",
    }
    ORPHAN = Error "golden/orphan" {
        meaning: "A golden has no capture, run or catalog.",
        cause: "That output is no longer produced, or PATH is not the one that the goldens were \
                made from. `golden update` removes the goldens that it wrote.",
    }
    UNREADABLE = Error "golden/unreadable" {
        meaning: "A golden is damaged, or was written by a newer rocprof-oracle.",
        cause: "A bad merge or edit, or an old command. Restore the file or upgrade.",
    }
    UNUSABLE_INPUT = Error "golden/unusable-input" {
        meaning: "An input cannot be read or holds nothing, so a golden of it would prove nothing.",
        cause: "The profiler failed. `check` says more.",
    }
}
