//! What a workload must give, since all formats can lose the same records.
//!
//! Counts are judged from the reports of runs, so that shards can be merged. What needs the records
//! themselves reads the runs again.

mod amount;
mod counted_kernels;
mod dispatches;
mod judge;
mod names;
mod nesting;
mod passes;
mod periods;
mod query;
mod records;
mod traces;
mod value;

use std::collections::BTreeMap;

use rocprof_oracle_formats::Format;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use amount::Amount;
pub(crate) use counted_kernels::CountedKernels;
use names::{NamePattern, formats};
use passes::PassNumber;
pub use records::QueryError;
pub use traces::CaptureTotals;

const VERSION: u32 = 1;

/// What the runs and thread traces of a job must hold. `docs/expectations.md` describes the keys.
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
    passes: Option<Amount>,
    max_clock_skew_ns: Option<u64>,
    categories: Vec<String>,
    counts: BTreeMap<String, Amount>,
    kernels: BTreeMap<NamePattern, Amount>,
    operations: BTreeMap<NamePattern, Amount>,
    only_kernels: Option<Vec<NamePattern>>,
    only_counters: Option<Vec<NamePattern>>,
    per_rank: Amounts,
    #[serde(rename = "dispatch")]
    dispatches: Vec<dispatches::Dispatches>,
    nesting: Vec<nesting::Nesting>,
    collection: Option<periods::Collection>,
    #[serde(rename = "query")]
    queries: Vec<query::Query>,
    traces: traces::Traces,
    #[serde(rename = "pass", deserialize_with = "of_single_passes")]
    of_passes: BTreeMap<PassNumber, Expectations>,
}

/// What can be expected of one process as well as of a job.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Amounts {
    categories: Vec<String>,
    counts: BTreeMap<String, Amount>,
    kernels: BTreeMap<NamePattern, Amount>,
    operations: BTreeMap<NamePattern, Amount>,
}

impl Expectations {
    /// Whether any job would meet them.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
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

fn of_single_passes<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<PassNumber, Expectations>, D::Error> {
    let passes = BTreeMap::<_, Expectations>::deserialize(deserializer)?;
    let is_about_the_job = |pass: &Expectations| {
        pass.passes.is_some() || !pass.of_passes.is_empty() || pass.traces != Default::default()
    };
    if passes.values().any(is_about_the_job) {
        return Err(Error::custom("`passes`, `pass` and `traces` are about the job, not one pass"));
    }
    Ok(passes)
}
