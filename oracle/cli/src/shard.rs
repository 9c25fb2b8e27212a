//! Splitting the work between machines.

use std::cmp::Reverse;
use std::fmt;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::policy::{Places, PolicySource};

/// One of several parts of a check, parsed from `K/N`, where K counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub(crate) index: NonZeroU16,
    pub(crate) count: NonZeroU16,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse).filter(|it| it.index <= it.count);
        shard.ok_or("expected K/N, where K is from 1 to N and N is at most 65535")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// What `merge` needs to know of a shard.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ShardRecord {
    #[serde(flatten)]
    pub(crate) shard: Shard,
    /// A digest of the names and sizes of the inputs of all shards.
    pub(crate) corpus: String,
    /// The `--profile` that was given.
    pub(crate) profile: Option<String>,
    pub(crate) policy: PolicySource,
    #[serde(default)]
    pub(crate) places: Places,
}

/// The size of a piece of work, and its name below its PATH. Every machine sees the same.
pub(crate) type Key = (u64, PathBuf);

impl Shard {
    /// The first shard also does what needs the files of all.
    pub(crate) fn is_first(self) -> bool {
        self.index.get() == 1
    }

    /// This shard's part of `work`, and a digest of the whole. The largest piece that is left
    /// always goes to the shard that has the least.
    pub(crate) fn select<T>(self, mut work: Vec<(Key, T)>) -> (Vec<T>, String) {
        work.sort_by_cached_key(|((bytes, name), _)| (Reverse(*bytes), name.clone()));
        let listing: String =
            work.iter().map(|((bytes, name), _)| format!("{bytes} {}\n", name.display())).collect();
        let digest = rocprof_oracle_files::sha256(listing.as_bytes()).unwrap_or_default();

        let mut loads = vec![0_u64; self.count.get().into()];
        let mut selected = Vec::new();
        for ((bytes, _), piece) in work {
            let lightest = (0..loads.len()).min_by_key(|&shard| loads[shard]).unwrap_or_default();
            loads[lightest] += bytes.max(1);
            if lightest + 1 == usize::from(self.index.get()) {
                selected.push(piece);
            }
        }
        (selected, digest)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(rocprof_oracle_testkit::seeded(200))]

        #[test]
        fn shards_are_a_balanced_partition_whatever_the_order_of_discovery(
            sizes in prop::collection::vec(1..1000_u64, 0..40),
            count in 1..7_u16,
        ) {
            let work = || sizes.iter().enumerate().map(|(n, &size)| ((size, n.to_string().into()), n));
            let (mut all, mut loads) = (Vec::new(), Vec::new());
            for index in 1..=count {
                let shard: Shard = format!("{index}/{count}").parse().unwrap();
                let (pieces, digest) = shard.select(work().collect());
                prop_assert_eq!(shard.select(work().rev().collect()), (pieces.clone(), digest));
                loads.push(pieces.iter().map(|&n| sizes[n]).sum::<u64>());
                all.extend(pieces);
            }
            all.sort_unstable();
            prop_assert_eq!(all, Vec::from_iter(0..sizes.len()));
            let spread = loads.iter().max().unwrap() - loads.iter().min().unwrap();
            prop_assert!(spread <= sizes.iter().copied().max().unwrap_or(0));
        }
    }
}
