//! Shrinks the examples of a campaign's failures, and keeps them as fixtures.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use proptest::strategy::ValueTree;

use rocprof_oracle_fixture::Fixture;

use super::source::Source;
use super::tally::{Example, Tally};
use super::{Campaign, FailureReport};
use crate::shrink::Shrinker;
use crate::{Case, Error, known_defects};

/// Far more than a case needs, unless each attempt is a hang.
const TIME_PER_EXAMPLE: Duration = Duration::from_secs(20);

/// One report for each signature of each architecture, the most frequent first.
pub(super) fn keep_all(
    campaign: &Campaign,
    sources: &[Source],
    tally: &Tally,
) -> Result<Vec<FailureReport>, Error> {
    let examples: Vec<_> = tally.failures.values().flat_map(|group| &group.examples).collect();
    let keep = |example: &Example| keep(campaign, &sources[example.source], example);
    let mut kept = rocprof_oracle_parallel::map(campaign.threads, examples, keep).into_iter();

    let mut reports = Vec::new();
    for ((architecture, signature), group) in &tally.failures {
        let mut kept = kept.by_ref().take(group.examples.len()).collect::<Result<Vec<_>, _>>()?;
        kept.sort_by(|a, b| (a.bytes, &a.folder).cmp(&(b.bytes, &b.folder)));
        kept.dedup_by(|a, b| a.folder == b.folder);
        reports.push(FailureReport {
            architecture: architecture.to_string(),
            signature: signature.clone(),
            rule: group.examples[0].failure.rule,
            cases: group.cases,
            message: kept[0].message.clone(),
            bytes: kept[0].bytes as u64,
            fixtures: kept.into_iter().map(|kept| kept.folder).collect(),
        });
    }
    reports.sort_by_key(|report| Reverse(report.cases));
    Ok(reports)
}

struct Kept {
    folder: PathBuf,
    bytes: usize,
    message: String,
}

fn keep(campaign: &Campaign, source: &Source, example: &Example) -> Result<Kept, Error> {
    let (judge, signature) = (&source.judge, &example.failure.signature);
    let tree = source.generator().tree(campaign.seed, example.number);
    let mut failure = example.failure.clone();
    // Replaced as soon as a case fails again.
    failure.message += " (it did not recur, so an earlier case may be the cause)";
    let mut fails = |case: &Case| {
        let found = judge.find(case, signature);
        let unexplained =
            found.filter(|found| known_defects::explain(judge, case, found).is_none());
        unexplained.map(|found| failure = found).is_some()
    };
    fails(&tree.current());
    let shrinker = Shrinker::new(tree.current(), fails, Instant::now() + TIME_PER_EXAMPLE);
    let case = if example.failure.needs_truth() {
        shrinker.by_scenario(tree)
    } else {
        shrinker.by_packets()
    };

    let content = [&case.bytes[..], case.listing.to_string().as_bytes()].concat();
    let digest = xxhash_rust::xxh3::xxh3_64(&content) as u32;
    let folder = campaign.out.join(format!(
        "{}-{}-{digest:08x}",
        source.architecture,
        signature.replace('.', "-")
    ));
    let origin = source.origin(campaign.seed, example.number);
    Fixture { case: &case, judge, failure: &failure, origin }.write(&folder)?;
    Ok(Kept { folder, bytes: case.bytes.len(), message: failure.message })
}
