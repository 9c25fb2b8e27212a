//! The known defects of AMD's decoder: the switches that are marked as such, and the faults below.

use std::ops::RangeInclusive;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_sqtt::Behaviours;
use rocprof_oracle_sqtt::Profile::{self, V0_1_2, V0_1_3, V0_1_4, V0_1_5};

use super::identity::UNKNOWN_VERSION;
use crate::{Identity, rules};

/// A fault of some releases that is no switch, since the Rust decoder cannot repeat it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReleaseFault {
    /// Its stable name.
    pub name: &'static str,
    /// What goes wrong.
    pub description: &'static str,
    /// The releases that have it.
    pub releases: RangeInclusive<Profile>,
}

impl ReleaseFault {
    /// A crash on a trace that is shorter than a header.
    pub const SHORT_HEADER: Self = Self {
        name: "short-header",
        description: "a trace of fewer than 8 bytes crashes or hangs the decoder",
        releases: V0_1_4..=V0_1_5,
    };
    /// Uninitialised times.
    pub const RESET_WITHOUT_TIMESTAMP: Self = Self {
        name: "reset-without-timestamp",
        description: "on gfx9, times after a clock reset that no timestamp follows are uninitialised",
        releases: V0_1_2..=V0_1_3,
    };
    /// State that outlives a decode.
    pub const FIRST_FP64_RATE: Self = Self {
        name: "first-fp64-rate",
        description: "on gfx12, 64-bit floats keep the rate of the first trace that the process decoded",
        releases: V0_1_2..=V0_1_2,
    };
    const LARGE_TRACE: Self = Self {
        name: "large-trace",
        description: "traces of a gigabyte or more do not parse",
        releases: V0_1_2..=V0_1_2,
    };
    const ALL: [Self; 4] = [
        Self::SHORT_HEADER,
        Self::RESET_WITHOUT_TIMESTAMP,
        Self::FIRST_FP64_RATE,
        Self::LARGE_TRACE,
    ];
}

/// One finding that lists the defects of a library, if it has any.
pub(super) fn finding(identity: &Identity, behaviours: &Behaviours) -> Option<Finding> {
    let switches = (behaviours.defects().into_iter())
        .map(|defect| format!("{}: {}", defect.switch, defect.switch.sentence()));
    let faults = (ReleaseFault::ALL.into_iter())
        // No probe shows these, so they are named only for a build that is a release.
        .filter(|_| identity.version != UNKNOWN_VERSION)
        .filter(|fault| fault.releases.contains(&behaviours.release()))
        .map(|fault| format!("{}: {}.", fault.name, fault.description));
    let defects: Vec<_> = switches.chain(faults).collect();
    let message = format!("{identity} has known defects. {}", defects.join(" "));
    (!defects.is_empty())
        .then(|| rules::KNOWN_DEFECTS.finding(message).with_count(defects.len() as u64))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Engine;

    #[test]
    fn a_release_has_the_defects_of_its_switches_and_its_faults() {
        let of = |release| {
            let engine = Engine::rust(release);
            finding(engine.identity(), &engine.behaviours()).unwrap().message
        };
        for (defect, releases) in [
            ("time-bias-of-eight", V0_1_2..=V0_1_4),
            // 0.1.2 has no shaderdata records to get wrong.
            ("shaderdata-array-in-bit-3", V0_1_3..=V0_1_5),
            ("short-header", V0_1_4..=V0_1_5),
        ] {
            for release in Profile::ALL {
                assert_eq!(of(*release).contains(defect), releases.contains(release), "{defect}");
            }
        }
    }
}
