//! The reports of shards, as the report of one check.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rocprof_oracle_findings::Finding;
use serde::Deserialize;

use crate::policy::{Places, Policy};
use crate::report::{Report, SCHEMA};
use crate::rules::MISSING_SHARD;
use crate::shard::ShardRecord;
use crate::{Error, causes, judge};

const MAX_REPORT_BYTES: u64 = 1 << 30;

/// Joins the JSON reports of [shards](crate::Check::shard) into that of the whole check. A shard
/// that has no report fails it.
pub fn merge(reports: &[PathBuf]) -> Result<Report, Error> {
    join(reports).map_err(Error)
}

/// The report of a shard that ran to its end.
struct Part<'a> {
    file: &'a Path,
    record: ShardRecord,
    report: Report,
}

fn join(files: &[PathBuf]) -> Result<Report> {
    let (mut parts, mut lost) = (BTreeMap::<u16, Part<'_>>::new(), Vec::new());
    for file in files {
        match read(file).with_context(|| file.display().to_string())? {
            Err(why) => lost.push(format!("{}: {why}", file.display())),
            Ok(part) => {
                parts.values().try_for_each(|other| check_fit(&part, other))?;
                parts.insert(part.record.shard.index.get(), part);
            }
        }
    }
    let Some(first) = parts.values().next() else {
        bail!("no shard finished: {}", lost.join("; "));
    };
    let policy = Policy::new(&first.record.policy)?;
    let mut merged = Report::new();
    merged.policy = first.record.policy.path();
    merged.decoders = first.report.decoders.clone();
    let missing = missing_shards(&parts, first.record.shard.count.get(), lost);
    let places = Places::join(parts.values().map(|part| &part.record.places));
    parts.into_values().for_each(|part| merged.absorb(part.report));
    judge::conclude(&mut merged, &policy);
    if let Some(baseline) = policy.baseline() {
        judge::apply_baseline(&mut merged, &policy, baseline, &places);
    }
    causes::group(&mut merged);
    if let Some(finding) = missing {
        merged.fail(finding);
    }
    Ok(merged)
}

/// The inner error says why a file holds no results, as when its job was lost.
fn read(file: &Path) -> Result<Result<Part<'_>, String>> {
    #[derive(Deserialize)]
    struct Version {
        schema: u32,
    }

    let bytes = match rocprof_oracle_files::read_limited(file, MAX_REPORT_BYTES) {
        Ok(bytes) if bytes.is_empty() => return Ok(Err("is empty".to_owned())),
        Ok(bytes) => bytes,
        Err(error) => return Ok(Err(error.to_string())),
    };
    let foreign = "not a JSON report of `check`";
    let Version { schema } = serde_json::from_slice(&bytes).context(foreign)?;
    ensure!(schema == SCHEMA, "has schema {schema}, and this rocprof-oracle reads {SCHEMA}");
    let mut report: Report = serde_json::from_slice(&bytes).context(foreign)?;
    match (report.shard.take(), &report.error) {
        (Some(record), _) => Ok(Ok(Part { file, record, report })),
        (None, Some(error)) => Ok(Err(error.clone())),
        (None, None) => bail!("is not the report of a shard: `check` was run without --shard"),
    }
}

/// Refuses two reports that are not different shards of one check.
fn check_fit(a: &Part<'_>, b: &Part<'_>) -> Result<()> {
    let hashes =
        |part: &Part<'_>| Vec::from_iter(part.report.decoders.iter().map(|it| it.sha256.clone()));
    let conflicts = [
        (a.record.shard.count != b.record.shard.count, "are of different numbers of shards"),
        (a.record.corpus != b.record.corpus, "are of different inputs"),
        (a.record.policy != b.record.policy, "were checked under different policies"),
        (a.record.profile != b.record.profile, "were checked with different profiles"),
        (hashes(a) != hashes(b), "were checked with different decoder libraries"),
        (a.record.shard.index == b.record.shard.index, "are the same shard"),
    ];
    match conflicts.iter().find(|(is_so, _)| *is_so) {
        Some((_, conflict)) => bail!("{} and {} {conflict}", b.file.display(), a.file.display()),
        None => Ok(()),
    }
}

fn missing_shards(
    parts: &BTreeMap<u16, Part<'_>>,
    count: u16,
    lost: Vec<String>,
) -> Option<Finding> {
    let missing = (1..=count).filter(|index| !parts.contains_key(index));
    let missing: Vec<_> = missing.map(|index| format!("{index}/{count}")).collect();
    let message = match missing.is_empty() {
        true if lost.is_empty() => return None,
        true => "a report that was named holds no results".to_owned(),
        false => format!("there are no results of shard {}", missing.join(", ")),
    };
    Some(MISSING_SHARD.finding(message).with_count(missing.len().max(1) as u64).with_examples(lost))
}
