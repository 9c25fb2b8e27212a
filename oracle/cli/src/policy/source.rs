//! The flags and files that a policy comes from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Requirement;
use crate::suggest::did_you_mean;

const DEFAULT_FILE: &str = "rocprof-oracle.toml";
const VERSION: i64 = 1;
const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
pub(crate) struct PolicyArgs {
    /// Fail unless every run has these formats, and (native) every trace meets AMD's library
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    require: Vec<Requirement>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// The formats, ranks, categories and counts that the workload must give
    #[arg(long, value_name = "FILE", visible_alias = "expectations")]
    expect: Option<PathBuf>,
    /// Requirements, severities and waivers [default with a PATH: ./rocprof-oracle.toml]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Do not read ./rocprof-oracle.toml
    #[arg(long, conflicts_with = "policy")]
    no_policy: bool,
}

impl PolicyArgs {
    /// Reads the files. A team's own policy is about its own data, so the built-in corpus has
    /// none unless it is asked for.
    pub(crate) fn read(&self, is_built_in: bool) -> Result<PolicySource> {
        let default = Some(Path::new(DEFAULT_FILE))
            .filter(|file| !is_built_in && !self.no_policy && file.symlink_metadata().is_ok());
        Ok(PolicySource {
            strict: self.strict,
            require: self.require.iter().copied().collect(),
            policy: self.policy.as_deref().or(default).map(TomlFile::read).transpose()?,
            expectations: self.expect.as_deref().map(TomlFile::read).transpose()?,
        })
    }
}

/// A policy as it was given. A shard's report carries it to `merge`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PolicySource {
    pub(super) strict: bool,
    pub(super) require: BTreeSet<Requirement>,
    pub(super) policy: Option<TomlFile>,
    pub(super) expectations: Option<TomlFile>,
}

impl PolicySource {
    pub(crate) fn path(&self) -> Option<String> {
        self.policy.as_ref().map(|file| file.path.clone())
    }
}

#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub(super) struct TomlFile {
    pub(super) path: String,
    text: String,
}

/// Two machines may keep the same file in different places.
impl PartialEq for TomlFile {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl TomlFile {
    fn read(file: &Path) -> Result<Self> {
        let path = file.display().to_string();
        let bytes = rocprof_oracle_files::read_limited(file, MAX_FILE_BYTES)
            .with_context(|| format!("cannot read {path}"))?;
        let text = String::from_utf8(bytes).with_context(|| format!("{path} is not UTF-8"))?;
        Ok(Self { path, text: text.trim_start_matches('\u{feff}').to_owned() })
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
        let hint = typed.map(|typed| did_you_mean(typed, quoted)).unwrap_or_default();
        anyhow!("{}, line {line}: {message}{hint}", self.path)
    }
}
