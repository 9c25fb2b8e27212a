//! Holding a job against its expectations.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::Category;
use rocprof_oracle_records::Summary;
use rocprof_oracle_runs::{CaptureTotals, Expectations, Run, RunReport};
use rocprof_oracle_traces::{Capture, TraceName, TraceReport, group_captures};

use crate::suggest::did_you_mean;

/// Expectations, and the file that states them.
pub(crate) struct Expected {
    pub(super) file: String,
    pub(super) expectations: Expectations,
}

impl Expected {
    /// Judges what needs the records of all runs at once.
    pub(crate) fn check_records(&self, runs: &[&Run]) -> Result<Vec<Finding>> {
        self.expectations.check_records(runs).with_context(|| self.file.clone())
    }

    /// Judges what the reports of a whole job tell.
    pub(crate) fn check_reports(
        &self,
        runs: &[RunReport],
        traces: &[TraceReport],
    ) -> Result<Vec<Finding>> {
        if let Some(name) = self.expectations.unknown_category(runs) {
            let held = runs.iter().flat_map(|run| run.counts.keys()).map(String::as_str);
            let hint = did_you_mean(name, Category::KNOWN.iter().map(Category::as_str).chain(held));
            bail!("{}: `{name}` is not a known category, and no run has it{hint}", self.file);
        }
        let mut findings = self.expectations.check(runs);
        findings.extend(self.expectations.check_traces(&captures(traces)));
        Ok(findings)
    }
}

fn captures(traces: &[TraceReport]) -> Vec<CaptureTotals> {
    let by_path: HashMap<_, _> =
        traces.iter().map(|it| (Path::new(&it.path), it.summary)).collect();
    let totals = |capture: Capture| {
        let summaries = || capture.traces.iter().map(|path| (path, by_path[path.as_path()]));
        let active = summaries().filter(|(_, summary)| summary.waves + summary.occupancy > 0);
        let sum: Summary = summaries().map(|(_, it)| it).sum();
        let mut totals = CaptureTotals::default();
        totals.shader_engines = shader_engines(capture.traces.iter());
        totals.active_shader_engines = shader_engines(active.map(|(path, _)| path));
        (totals.waves, totals.instructions) = (sum.waves, sum.instructions);
        (totals.stitched, totals.name) = (sum.stitched, capture.name);
        totals
    };
    group_captures(traces.iter().map(|it| it.path.clone().into())).into_iter().map(totals).collect()
}

fn shader_engines<'a>(traces: impl Iterator<Item = &'a PathBuf>) -> u64 {
    let engine = |path: &'a PathBuf| TraceName::of(path).shader_engine.ok_or(path);
    traces.map(engine).collect::<BTreeSet<_>>().len() as u64
}
