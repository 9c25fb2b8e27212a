//! What the table says about each switch.

use std::fmt;
use std::str::FromStr;

use super::{Profile, Switch};
use crate::{Architecture, UnknownName};

/// The releases that have a behaviour.
#[derive(Clone, Copy)]
pub(super) struct Releases {
    first: usize,
    /// Past every profile, if the behaviour holds from `first` on.
    last: usize,
}

pub(super) const NO_RELEASE: Releases = Releases { first: usize::MAX, last: 0 };

/// `first` and every later release, those still to come included.
pub(super) const fn since(first: Profile) -> Releases {
    Releases { first: first as usize, last: usize::MAX }
}

pub(super) const fn until(last: Profile) -> Releases {
    between(Profile::ALL[0], last)
}

pub(super) const fn only(release: Profile) -> Releases {
    between(release, release)
}

pub(super) const fn between(first: Profile, last: Profile) -> Releases {
    Releases { first: first as usize, last: last as usize }
}

pub(super) struct Row {
    name: &'static str,
    releases: Releases,
    architectures: &'static [Architecture],
    is_defect: bool,
    pub(super) needs: Option<Switch>,
    pub(super) unless: &'static [Switch],
}

pub(super) const fn row(
    name: &'static str,
    releases: Releases,
    architectures: &'static [Architecture],
) -> Row {
    Row { name, releases, architectures, is_defect: false, needs: None, unless: &[] }
}

impl Row {
    /// The behaviour gives wrong results on sound captures.
    pub(super) const fn defect(self) -> Self {
        Self { is_defect: true, ..self }
    }

    /// The switch has an effect only while `other` is on.
    pub(super) const fn needs(self, other: Switch) -> Self {
        Self { needs: Some(other), ..self }
    }

    /// The switch has no effect while one of `others` is on for the same architecture.
    pub(super) const fn unless(self, others: &'static [Switch]) -> Self {
        Self { unless: others, ..self }
    }
}

macro_rules! switches {
    ($($(#[doc = $sentence:literal])+ $name:ident = $row:expr;)*) => {
        /// A behaviour that only some builds of AMD's decoder have.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Switch {
            $($(#[doc = $sentence])+ $name,)*
        }

        impl Switch {
            /// Every switch.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// What a decoder does while the switch is on, in one sentence.
            pub fn sentence(self) -> &'static str {
                [$(concat!($($sentence),+)),*][self as usize].trim_start()
            }

            pub(super) const fn row(self) -> &'static Row {
                use Switch::*;
                const ROWS: &[Row] = &[$($row),*];
                &ROWS[self as usize]
            }
        }
    };
}
pub(super) use switches;

impl Switch {
    /// Its stable name, such as `time-bias-of-eight`.
    pub const fn name(self) -> &'static str {
        self.row().name
    }

    /// The architectures whose traces it changes.
    pub const fn architectures(self) -> &'static [Architecture] {
        self.row().architectures
    }

    /// Whether the behaviour gives wrong results on sound captures.
    pub const fn is_defect(self) -> bool {
        self.row().is_defect
    }

    /// Whether `release` has the behaviour.
    pub const fn is_on_in(self, release: Profile) -> bool {
        let Releases { first, last } = self.row().releases;
        first <= release as usize && release as usize <= last
    }

    /// Whether a release that was run as a library has this setting. Otherwise the setting rests on
    /// upstream's source alone.
    pub fn was_run(self, is_on: bool) -> bool {
        Profile::ALL.iter().any(|&release| release.was_run() && self.is_on_in(release) == is_on)
    }
}

impl fmt::Display for Switch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Switch {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        crate::error::find_by_name("switch", name, Self::ALL, |known| known.name())
    }
}
