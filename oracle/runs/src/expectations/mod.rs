//! What a workload must give, since all formats can lose the same records.

mod amount;
mod judge;

use std::collections::BTreeMap;

use rocprof_oracle_formats::Format;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use amount::Amount;

const VERSION: u32 = 1;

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
