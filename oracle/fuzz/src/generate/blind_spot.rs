//! What an execution can hold that keeps a release from reporting the truth.
//!
//! The Rust decoder repeats a release's mistakes under that release's profile, so these decide
//! which checks apply to either. They never excuse a difference between two decoders.

use rocprof_oracle_sqtt::Profile;
use serde::{Deserialize, Serialize};

/// A part of a decoder's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aspect {
    /// Which waves ran and when, and what they wrote.
    Waves,
    Pcs,
    /// Timelines, and the order of instruction times.
    Timing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum BlindSpot {
    /// `wave_start_ext` is passed over.
    ExtendedStart,
    /// A marker that follows a wave's start is applied to its occupancy records alone.
    LateMarker,
    /// On gfx9 a message other than the last gets no record, and the next wait takes its PC.
    Message,
    /// On gfx9 the time of a second attempt after a page fault can be counted twice.
    Replay,
    /// A wait beside an `s_barrier_wait` that may have no packet: the stitcher has to guess.
    WaitAtBarrier,
}

impl BlindSpot {
    pub(super) fn hides(self, aspect: Aspect, profile: Profile) -> bool {
        use Aspect::*;
        let (aspects, fixed_in): (&[_], _) = match self {
            Self::ExtendedStart => (&[Waves, Pcs, Timing], Some(Profile::V0_1_7)),
            Self::LateMarker => (&[Pcs], Some(Profile::V0_1_7)),
            Self::Message => (&[Pcs, Timing], Some(Profile::V0_1_7)),
            Self::Replay => (&[Timing], None),
            Self::WaitAtBarrier => (&[Pcs, Timing], None),
        };
        aspects.contains(&aspect) && fixed_in.is_none_or(|fixed_in| profile < fixed_in)
    }
}
