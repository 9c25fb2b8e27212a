//! `diff OLD NEW`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use rocprof_oracle_catalog::{Catalog, group_listings};
use rocprof_oracle_findings::Finding;
use rocprof_oracle_runs::{Options, group};
use serde_json::json;

use crate::commands::Outcome;
use crate::commands::verdict::conclude;
use crate::discovery::{Inputs, discover};
use crate::golden::{UNUSABLE_INPUT, unsound_runs};
use crate::output::OutputFormat;
use crate::relabel::relabel;

pub(super) fn run(paths: [&PathBuf; 2], format: OutputFormat) -> Result<Outcome> {
    let [old, new] = paths.map(|path| discover(std::slice::from_ref(path)));
    let inputs = [old?, new?];
    let mut findings: Vec<Finding> = inputs.iter().flat_map(|it| it.findings.clone()).collect();
    let jobs = inputs.each_ref().map(|inputs| group(&inputs.run_files));
    let has_runs = jobs.iter().all(|job| !job.runs.is_empty());
    let listings = inputs.iter().filter(|inputs| !inputs.catalogs.is_empty()).count();
    // A listing can also be compared with the counters inside a run.
    let has_catalogs = listings == 2 || listings == 1 && !has_runs;
    if has_runs {
        findings.extend(rocprof_oracle_runs::diff(&jobs[0], &jobs[1], &Options::default())?);
        for (job, inputs) in jobs.iter().zip(&inputs) {
            findings.extend(unsound_runs(job, !inputs.traces.is_empty())?);
        }
    }
    if has_catalogs {
        match [catalog(paths[0], &inputs[0])?, catalog(paths[1], &inputs[1])?] {
            [Ok(old), Ok(new)] => findings.extend(rocprof_oracle_catalog::diff(&old, &new)),
            read => findings.extend(read.into_iter().filter_map(|it| it.err().map(|it| *it))),
        }
    }
    if !has_runs && !has_catalogs && findings.is_empty() {
        let lacking = paths[usize::from(!jobs[0].runs.is_empty())].display();
        bail!("{lacking} holds no run or catalog; for thread traces, give --old and --new");
    }
    for inputs in &inputs {
        findings = relabel(findings, inputs, &[])?;
    }
    let [old, new] = paths.map(|path| path.display().to_string());
    let summary = format!("{} difference(s) from {old} to {new}", findings.len());
    conclude(format, &findings, &summary, json!({"old": old, "new": new}))
}

/// The one catalog of `inputs`. That it cannot be read is a finding.
fn catalog(path: &PathBuf, inputs: &Inputs) -> Result<Result<Catalog, Box<Finding>>> {
    let read = match &group_listings(inputs.catalogs.iter().cloned())[..] {
        // This also finds the other CSV files of its prefix.
        [files] if files[..] == [path.clone()] => Catalog::open(path),
        [files] => Catalog::read(files),
        [] if inputs.run_files.len() == 1 => Catalog::read(&inputs.run_files),
        all => bail!("{} holds {} catalogs, and not one", path.display(), all.len()),
    };
    Ok(read.map_err(|error| Box::new(UNUSABLE_INPUT.finding(error.to_string()).in_file(path))))
}
