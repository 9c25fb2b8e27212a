//! What a workload must give, since all formats can lose the same records.

mod amount;
mod judge;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rocprof_oracle_formats::Format;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use amount::Amount;

const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 16 << 20;

/// The formats, ranks and counts that a job must have. `docs/runs.md` describes the keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expectations {
    #[serde(deserialize_with = "known_version")]
    version: (),
    #[serde(deserialize_with = "formats")]
    formats: Vec<Format>,
    #[serde(deserialize_with = "formats")]
    absent_formats: Vec<Format>,
    ranks: Option<Amount>,
    max_clock_skew_ns: Option<u64>,
    categories: Vec<String>,
    counts: BTreeMap<String, Amount>,
    kernels: BTreeMap<String, Amount>,
    operations: BTreeMap<String, Amount>,
    per_rank: Amounts,
}

/// What can be expected of one process as well as of a job.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Amounts {
    categories: Vec<String>,
    counts: BTreeMap<String, Amount>,
    kernels: BTreeMap<String, Amount>,
    operations: BTreeMap<String, Amount>,
}

/// Why a file of expectations cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct ExpectationsError {
    path: PathBuf,
    cause: String,
}

impl Expectations {
    /// Reads a TOML file that holds nothing else.
    pub fn load(path: &Path) -> Result<Self, ExpectationsError> {
        let error = |cause: String| ExpectationsError { path: path.to_owned(), cause };
        let bytes = rocprof_oracle_files::read_limited(path, MAX_FILE_BYTES)
            .map_err(|cause| error(cause.to_string()))?;
        let text = String::from_utf8(bytes).map_err(|cause| error(cause.to_string()))?;
        toml::from_str(&text).map_err(|cause| error(cause.to_string().trim_end().to_owned()))
    }
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(()),
        version => Err(Error::custom(format_args!(
            "these expectations have version {version}, and this program reads version {VERSION}"
        ))),
    }
}

fn formats<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Format>, D::Error> {
    let parse = |name: String| {
        Format::ALL.iter().copied().find(|format| format.as_str() == name).ok_or_else(|| {
            Error::unknown_variant(&name, &["json", "perfetto", "otf2", "rocpd", "csv"])
        })
    };
    Vec::<String>::deserialize(deserializer)?.into_iter().map(parse).collect()
}
