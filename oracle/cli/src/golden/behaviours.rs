//! The golden of a library's behaviours, which sees changes that no trace of the PATH shows.
//!
//! Goldens that were made without a library have none, and are checked without.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rocprof_oracle_findings::Finding;
use rocprof_oracle_traces::{Engine, SavedProbe, describe_difference};

use crate::rules::{GOLDEN_MISMATCH, GOLDEN_UNREADABLE};

const FILE: &str = "decoder-behaviours.json";

pub(super) fn check(folder: &Path, library: Option<&Engine>) -> Vec<Finding> {
    let path = folder.join(FILE);
    let Some(library) = library.filter(|_| path.exists()) else { return Vec::new() };
    let mismatch = |words| GOLDEN_MISMATCH.finding(format!("{} {words}", library.identity()));
    let findings = match (SavedProbe::read(&path), library.saved_probe()) {
        (Err(error), _) => vec![GOLDEN_UNREADABLE.finding(error.to_string())],
        (Ok(_), None) => vec![mismatch("could not be measured by the probes".to_owned())],
        (Ok(golden), Some(found)) => (golden.differences_of(&found).iter())
            .map(|difference| mismatch(describe_difference(difference, "the golden")))
            .collect(),
    };
    findings.into_iter().map(|finding| finding.in_file(&path)).collect()
}

/// Says what was done to which file, if anything. A new build that behaves the same changes nothing.
pub(super) fn update(
    folder: &Path,
    library: Option<&Engine>,
) -> Result<Option<(&'static str, PathBuf)>> {
    let path = folder.join(FILE);
    let Some(found) = library.and_then(Engine::saved_probe) else { return Ok(None) };
    if SavedProbe::read(&path).is_ok_and(|golden| golden.differences_of(&found).is_empty()) {
        return Ok(None);
    }
    let what = if path.exists() { "updated" } else { "added" };
    found.write(&path).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(Some((what, path)))
}
