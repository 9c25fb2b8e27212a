//! Releases of AMD's decoder, and the switches in which its builds differ.

mod behaviours;
mod row;
mod set;
mod switches;

use std::fmt;
use std::str::FromStr;

pub use behaviours::{Behaviours, Setting};
pub(crate) use set::Switches;
pub use switches::Switch;

/// The release of AMD's decoder whose results the Rust decoder gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// 0.1.2.
    V0_1_2,
    /// 0.1.3.
    V0_1_3,
    /// 0.1.4.
    V0_1_4,
    /// 0.1.5.
    V0_1_5,
    /// 0.1.6, the last release that exists as a binary.
    #[default]
    V0_1_6,
    /// 0.1.7, as its source reads. Not run against a library.
    V0_1_7,
    /// 0.2, as its source reads. Not run against a library.
    V0_2,
}

impl Profile {
    /// Every profile, oldest first.
    pub const ALL: &[Self] = &[
        Self::V0_1_2,
        Self::V0_1_3,
        Self::V0_1_4,
        Self::V0_1_5,
        Self::V0_1_6,
        Self::V0_1_7,
        Self::V0_2,
    ];

    /// `0.1.6` and so on.
    pub const fn name(self) -> &'static str {
        match self {
            Self::V0_1_2 => "0.1.2",
            Self::V0_1_3 => "0.1.3",
            Self::V0_1_4 => "0.1.4",
            Self::V0_1_5 => "0.1.5",
            Self::V0_1_6 => "0.1.6",
            Self::V0_1_7 => "0.1.7",
            Self::V0_2 => "0.2",
        }
    }

    /// The profile to use when none was asked for: the default, or the first that knows
    /// `architecture`.
    pub fn default_for(architecture: crate::Architecture) -> Self {
        match architecture {
            crate::Architecture::Gfx1250 => Self::V0_2,
            _ => Self::default(),
        }
    }

    /// Whether the profile was run against a library of its release.
    pub fn was_run(self) -> bool {
        self <= Self::V0_1_6
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Profile {
    type Err = crate::UnknownName;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        crate::error::find_by_name("profile", name, Self::ALL, |known| known.name())
    }
}
