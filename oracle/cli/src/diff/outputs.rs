//! What changed between two runs, or between two counter catalogs.

use std::path::PathBuf;

use anyhow::{Result, bail};
use rocprof_oracle_catalog::{Catalog, group_listings};
use rocprof_oracle_findings::{Finding, Severity, counted};
use rocprof_oracle_runs::{Options, group};
use serde::Serialize;

use crate::discovery::{Inputs, discover};
use crate::policy::PolicyFile;
use crate::report::{Report, has_error};
use crate::rules::UNUSABLE_INPUT;
use crate::unsound::{InputWatch, unsound_runs};
use crate::{Error, judge};

/// The job of `rocprof-oracle diff OLD NEW`: what changed between two runs or two counter catalogs.
#[derive(Clone, Debug)]
pub struct OutputDiff {
    paths: [PathBuf; 2],
    policy: PolicyFile,
    memory: Option<u64>,
}

/// The result of an [`OutputDiff`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OutputDiffReport {
    /// The verdict, and a finding for each difference.
    #[serde(flatten)]
    pub report: Report,
    /// The earlier path.
    pub old: String,
    /// The later path.
    pub new: String,
}

impl AsRef<Report> for OutputDiffReport {
    fn as_ref(&self) -> &Report {
        &self.report
    }
}

impl OutputDiff {
    /// Each path is a folder, an archive or a file.
    pub fn new(old: impl Into<PathBuf>, new: impl Into<PathBuf>) -> Self {
        Self { paths: [old.into(), new.into()], policy: PolicyFile::Default, memory: None }
    }

    /// Chooses the policy whose waivers and severities apply.
    pub fn policy(self, policy: PolicyFile) -> Self {
        Self { policy, ..self }
    }

    /// Sets the memory for reading runs, 1 GiB by default. What does not fit goes to `TMPDIR`.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Compares the two.
    pub fn run(&self) -> Result<OutputDiffReport, Error> {
        let mut options = Options::default();
        options.memory = self.memory.unwrap_or(options.memory);
        let findings = crate::error::attempt(|| differences(self.paths.each_ref(), &options))?;
        let mut report =
            judge::conclude_comparison(findings, &self.policy, judge::OUTPUT_DIFF_RULES)
                .map_err(Error)?;
        let [old, new] = self.paths.each_ref().map(|path| path.display().to_string());
        let is_remark =
            |it: &&Finding| it.severity == Severity::Note && it.rule.starts_with("input/");
        let differences = report.findings.iter().filter(|it| !is_remark(it)).count();
        let differences = counted(differences as u64, "difference");
        report.summary = Some(format!("{differences} from {old} to {new}"));
        Ok(OutputDiffReport { report, old, new })
    }
}

fn differences(paths: [&PathBuf; 2], options: &Options) -> Result<Vec<Finding>> {
    let [old, new] = paths.map(|path| discover(std::slice::from_ref(path)));
    let inputs = [old?, new?];
    let watch = InputWatch::start(inputs.iter().flat_map(|it| &it.run_files));
    let mut findings: Vec<Finding> = inputs.iter().flat_map(|it| it.findings.clone()).collect();
    let jobs = inputs.each_ref().map(|inputs| group(&inputs.run_files));
    let has_runs = jobs.iter().all(|job| !job.runs.is_empty());
    let listings = inputs.iter().filter(|inputs| !inputs.catalogs.is_empty()).count();
    // A listing can also be compared with the counters inside a run.
    let has_catalogs = listings == 2 || listings == 1 && !has_runs;
    if has_runs {
        findings.extend(rocprof_oracle_runs::diff(&jobs[0], &jobs[1], options)?);
        for (job, inputs) in jobs.iter().zip(&inputs) {
            findings.extend(unsound_runs(job, !inputs.traces.is_empty(), options)?);
        }
    }
    if has_catalogs {
        match [catalog(paths[0], &inputs[0])?, catalog(paths[1], &inputs[1])?] {
            [Ok(old), Ok(new)] => findings.extend(rocprof_oracle_catalog::diff(&old, &new)),
            read => findings.extend(read.into_iter().filter_map(|it| it.err().map(|it| *it))),
        }
    }
    if !has_runs && !has_catalogs && !has_error(&findings) {
        let lacking = paths[usize::from(!jobs[0].runs.is_empty())].display();
        bail!("{lacking} holds no run or catalog; for thread traces, give --old and --new");
    }
    Ok(watch.changes_or(findings))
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
