//! How reports name an engine.

use std::fmt;

use rocprof_oracle_sqtt::{Behaviours, Setting};
use serde::{Deserialize, Serialize};

/// The version of a library that behaves like no release.
pub(super) const UNKNOWN_VERSION: &str = "unknown";

/// Whose code gives an engine's records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EngineKind {
    /// The Rust decoder.
    Rust,
    /// A library that is not ours, run live.
    Native,
    /// The Rust decoder behind the C interface.
    DropIn,
    /// A native library's stored results.
    Recording,
}

/// An engine's name in a report. It displays as `native 0.1.6`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Identity {
    /// Whose code it is.
    pub kind: EngineKind,
    /// The release, or `unknown`.
    pub version: String,
    /// The Rust decoder's profile for it.
    pub profile: String,
    /// The switches that are set otherwise than in `profile`, such as `+global-is-flat@gfx11`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub switches: Vec<String>,
    /// Where the version comes from: `version call`, `hash`, `probes` and so on.
    pub detected_by: String,
    /// The file of the library, or of the recording.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The SHA-256 of the library.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

impl Identity {
    pub(super) fn of_rust(behaviours: Behaviours) -> Self {
        let profile = behaviours.release();
        Self {
            kind: EngineKind::Rust,
            version: profile.to_string(),
            profile: profile.to_string(),
            switches: behaviours.changes().iter().map(Setting::to_string).collect(),
            detected_by: "choice".into(),
            path: None,
            sha256: None,
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            EngineKind::Rust => "rust",
            EngineKind::Native => "native",
            EngineKind::DropIn => "drop-in",
            EngineKind::Recording => "recording of",
        };
        match self.version.as_str() {
            UNKNOWN_VERSION => write!(f, "{kind} (unknown release)"),
            version => write!(f, "{kind} {version}"),
        }
    }
}
