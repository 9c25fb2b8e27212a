//! The families of GPUs whose traces differ.

use std::fmt;
use std::str::FromStr;

/// A trace format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Architecture {
    /// MI200, MI300 and MI350.
    Gfx9,
    /// RDNA 1 and 2.
    Gfx10,
    /// RDNA 3 and 3.5.
    Gfx11,
    /// RDNA 4.
    Gfx12,
    /// MI400.
    Gfx1250,
}

/// How many bytes [`Architecture::detect`] looks at.
pub(crate) const HEADER_BYTES: usize = 8;

impl Architecture {
    /// Every architecture, oldest first.
    pub const ALL: &[Self] = &[Self::Gfx9, Self::Gfx10, Self::Gfx11, Self::Gfx12, Self::Gfx1250];

    /// The architecture that the start of `trace` announces.
    ///
    /// Like AMD's decoder it tests few bits, so that about one random file in twelve passes.
    pub fn detect(trace: &[u8]) -> Option<Self> {
        let header = u64::from_le_bytes(*trace.first_chunk::<HEADER_BYTES>()?);
        let (signature, generation) = (header & 0x1fff, header >> 13 & 7);
        if matches!(signature, 0 | 0x11) && (4..=6).contains(&generation) {
            return Some(Self::Gfx9);
        }
        match signature >> 7 {
            1 | 2 => Some(Self::Gfx10),
            3 => Some(Self::Gfx11),
            4 => Some(Self::Gfx12),
            5 => Some(Self::Gfx1250),
            _ => None,
        }
    }

    /// The major version that a decoder reports.
    pub const fn gfxip(self) -> u64 {
        match self {
            Self::Gfx9 => 9,
            Self::Gfx10 => 10,
            Self::Gfx11 => 11,
            Self::Gfx12 | Self::Gfx1250 => 12,
        }
    }

    /// `gfx9` and so on.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Gfx9 => "gfx9",
            Self::Gfx10 => "gfx10",
            Self::Gfx11 => "gfx11",
            Self::Gfx12 => "gfx12",
            Self::Gfx1250 => "gfx1250",
        }
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Architecture {
    type Err = crate::UnknownName;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        crate::error::find_by_name("architecture", name, Self::ALL, |known| known.name())
    }
}
