//! The options and files that a policy comes from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::requirement::Requirement;
use crate::suggest::did_you_mean;

const DEFAULT_FILE: &str = "rocprof-oracle.toml";
const VERSION: i64 = 1;
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Which policy file applies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PolicyFile {
    /// `rocprof-oracle.toml` in the working folder, if it is there.
    #[default]
    Default,
    /// This file.
    Path(PathBuf),
    /// No file.
    None,
}

impl PolicyFile {
    fn path(&self) -> Option<&Path> {
        match self {
            Self::Default => {
                Some(Path::new(DEFAULT_FILE)).filter(|it| it.symlink_metadata().is_ok())
            }
            Self::Path(file) => Some(file),
            Self::None => None,
        }
    }
}

/// A policy as a caller asks for it, before its files are read.
#[derive(Clone, Debug, Default)]
pub(crate) struct PolicyOptions {
    pub(crate) strict: bool,
    pub(crate) time_window: bool,
    pub(crate) require: BTreeSet<Requirement>,
    pub(crate) file: PolicyFile,
    pub(crate) expectations: Option<PathBuf>,
    pub(crate) baseline: Option<PathBuf>,
}

impl PolicyOptions {
    pub(crate) fn read(&self) -> Result<PolicySource> {
        Ok(PolicySource {
            strict: self.strict,
            time_window: self.time_window,
            require: self.require.clone(),
            policy: self.file.path().map(TomlFile::read).transpose()?,
            baseline: self.baseline.as_deref().map(TomlFile::read).transpose()?,
            expectations: self.expectations.as_deref().map(TomlFile::read).transpose()?,
        })
    }
}

/// A policy as it was given. A shard's report carries it to `merge`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PolicySource {
    pub(super) strict: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) time_window: bool,
    pub(super) require: BTreeSet<Requirement>,
    pub(super) policy: Option<TomlFile>,
    pub(super) expectations: Option<TomlFile>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) baseline: Option<TomlFile>,
}

impl PolicySource {
    pub(crate) fn path(&self) -> Option<String> {
        self.policy.as_ref().map(|file| file.path.clone())
    }
}

#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub(super) struct TomlFile {
    pub(super) path: String,
    pub(super) text: String,
}

/// Two machines may keep the same file in different places.
impl PartialEq for TomlFile {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl TomlFile {
    pub(super) fn read(file: &Path) -> Result<Self> {
        let path = file.display().to_string();
        let text = rocprof_oracle_files::read_text(file, MAX_FILE_BYTES)
            .with_context(|| format!("cannot read {path}"))?;
        Ok(Self { path, text })
    }

    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        // The version comes first, so that a newer file is not blamed for its new keys.
        let table: toml::Table =
            toml::from_str(&self.text).map_err(|error| self.explain(&error))?;
        let version = table.get("version").and_then(toml::Value::as_integer).unwrap_or(VERSION);
        ensure!(
            version == VERSION,
            "{} has version {version}, and this rocprof-oracle reads version {VERSION}",
            self.path
        );
        toml::from_str(&self.text).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &toml::de::Error) -> anyhow::Error {
        let before = error.span().and_then(|span| self.text.get(..span.start)).unwrap_or_default();
        let (line, message) = (before.matches('\n').count() + 1, error.message());
        // serde quotes the unknown key or value, and then those that it knows.
        let mut quoted = message.split('`').skip(1).step_by(2);
        let typed = quoted.next().filter(|_| message.starts_with("unknown "));
        let hint = match typed {
            Some(typed) => did_you_mean(typed, quoted),
            None if message.ends_with("map, expected a sequence") => {
                "; a table that may repeat has double brackets, as in [[waiver]]".to_owned()
            }
            None => String::new(),
        };
        anyhow!("{}, line {line}: {message}{hint}", self.path)
    }
}
