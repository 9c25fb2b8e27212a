//! The values of `--require`.

use rocprof_oracle_formats::Format;
use serde::{Deserialize, Serialize};

/// What must be there for a check to pass.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Requirement {
    /// Every run has JSON
    Json,
    /// Every run has a Perfetto trace
    #[serde(alias = "pftrace")]
    #[value(alias = "pftrace")]
    Perfetto,
    /// Every run has an OTF2 archive
    Otf2,
    /// Every run has a rocpd database
    Rocpd,
    /// Every run has CSV files
    Csv,
    /// Every trace is compared with one of AMD's libraries
    Native,
    /// Every trace is compared with a recording of one of them
    Recording,
}

impl Requirement {
    pub(super) fn format(self) -> Option<Format> {
        match self {
            Self::Json => Some(Format::Json),
            Self::Perfetto => Some(Format::Perfetto),
            Self::Otf2 => Some(Format::Otf2),
            Self::Rocpd => Some(Format::Rocpd),
            Self::Csv => Some(Format::Csv),
            Self::Native | Self::Recording => None,
        }
    }
}
