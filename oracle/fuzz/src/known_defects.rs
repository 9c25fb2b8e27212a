//! Faults of AMD's releases that the Rust decoder cannot repeat, such as a crash.
//!
//! An entry excuses a failure only for the very binaries that it names, with one of its
//! signatures, on a case that holds its trigger. Each has a fixture in `fixtures/defects/`.

use std::ops::RangeInclusive;

use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::Engine;

use crate::Case;
use crate::judge::{Failure, Judge};

pub(crate) struct KnownDefect {
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
    releases: RangeInclusive<Profile>,
    signatures: &'static [&'static str],
    is_triggered_by: fn(&Case) -> bool,
}

const KNOWN_DEFECTS: &[KnownDefect] = &[KnownDefect {
    name: "short-header",
    description: "a trace of fewer than 8 bytes is read past its end, and taken for a whole header",
    releases: Profile::V0_1_2..=Profile::V0_1_6,
    signatures: &["gfxip.extra", "status.code"],
    is_triggered_by: |case| (1..8).contains(&case.bytes.len()),
}];

/// The known defect that accounts for `failure` of `case`, if one does.
pub(crate) fn explain(
    judge: &Judge,
    case: &Case,
    failure: &Failure,
) -> Option<&'static KnownDefect> {
    let suspects = match failure.culprit {
        Some(side) => &judge.engines[side..=side],
        None => &judge.engines[..],
    };
    KNOWN_DEFECTS.iter().find(|defect| {
        defect.signatures.contains(&failure.signature.as_str())
            && suspects.iter().any(|engine| defect.afflicts(engine))
            && (defect.is_triggered_by)(case)
    })
}

impl KnownDefect {
    fn afflicts(&self, engine: &Engine) -> bool {
        engine.is_live_native()
            && engine.identity().detected_by == "hash"
            && self.releases.contains(&engine.profile())
    }
}
