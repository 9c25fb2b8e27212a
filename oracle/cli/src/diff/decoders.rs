//! What changed from each build of the decoder to the next.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rocprof_oracle_files::shown;
use rocprof_oracle_findings::{Finding, counted};
use rocprof_oracle_traces::{Change, Compared, EngineKind, Explainer, Identity, IsaFinder, rules};
use serde::Serialize;

use super::build::Build;
use crate::decoding::{DecoderOptions, RUST, unverified_remarks, with_trace};
use crate::discovery::{Inputs, discover};
use crate::policy::PolicyFile;
use crate::report::{Report, has_error};
use crate::rules::DECODERS_DIFFER;
use crate::{Error, judge};

/// The job of `rocprof-oracle diff --decoder A --decoder B ...`: what changed between builds of the
/// decoder, and which build first has each change.
#[derive(Clone, Debug)]
pub struct DecoderDiff {
    builds: Vec<PathBuf>,
    paths: Vec<PathBuf>,
    decoding: DecoderOptions,
    policy: PolicyFile,
}

/// The result of a [`DecoderDiff`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DecoderDiffReport {
    /// The verdict, and a finding for each change.
    #[serde(flatten)]
    pub report: Report,
    /// The first build.
    pub old: Identity,
    /// The last build.
    pub new: Identity,
    /// All builds, in order.
    pub builds: Vec<Identity>,
    /// What the last build gave.
    pub compared: Compared,
    /// The changes, by build, and then with causes before their likely consequences.
    pub changes: Vec<BuildChange>,
}

/// A change from one build to the next.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BuildChange {
    /// What changed.
    #[serde(flatten)]
    pub change: Change,
    /// The first build that has it, such as `native 0.1.4`.
    pub first_in: String,
    /// The index of that build.
    pub build: usize,
}

impl AsRef<Report> for DecoderDiffReport {
    fn as_ref(&self) -> &Report {
        &self.report
    }
}

impl DecoderDiff {
    /// Compares two or more builds, the oldest first, on the traces under `paths`. Each is a library,
    /// a recording or a folder of recordings, `rust@VERSION`, or `rust`, which follows the first
    /// library.
    pub fn new(
        builds: impl IntoIterator<Item = impl Into<PathBuf>>,
        paths: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Self {
        Self {
            builds: builds.into_iter().map(Into::into).collect(),
            paths: paths.into_iter().map(Into::into).collect(),
            decoding: DecoderOptions::default(),
            policy: PolicyFile::Default,
        }
    }

    /// Says how traces are decoded.
    pub fn decoder_options(self, decoding: DecoderOptions) -> Self {
        Self { decoding, ..self }
    }

    /// Chooses the policy whose waivers and severities apply.
    pub fn policy(self, policy: PolicyFile) -> Self {
        Self { policy, ..self }
    }

    /// Decodes every trace with every build.
    pub fn run(&self) -> Result<DecoderDiffReport, Error> {
        crate::error::attempt(|| self.report())
    }

    fn report(&self) -> Result<DecoderDiffReport> {
        ensure!(self.builds.len() >= 2, "give at least two decoders, the oldest first");
        let inputs = discover(&self.paths)?;
        let traces = inputs.traces.len() + inputs.fixtures.len();
        ensure!(traces > 0, "no thread trace was found");
        let builds = Build::open_all(&self.builds, &self.decoding)?;
        let finder = self.decoding.isa_finder()?;
        let (steps, mut findings) = explain(&finder, &inputs, &builds)?;
        let engines: Vec<_> = builds.iter().filter_map(Build::decoder).cloned().collect();
        let of_rust = engines.iter().filter(|engine| engine.identity().kind == EngineKind::Rust);
        let remarks = unverified_remarks(of_rust.map(|engine| engine.behaviours()));
        inputs.reproduce_from_archives(&mut findings, &engines, self.decoding.profile, &finder);

        let names = self.names(&builds);
        let mut changes = Vec::new();
        for (step, build) in steps.iter().zip(1..) {
            let first_in = &names[build];
            let of_build = |change| BuildChange { change, first_in: first_in.clone(), build };
            changes.extend(step.changes().into_iter().map(of_build));
        }
        findings.extend(changes.iter().map(|change| self.finding(change, &builds, &finder)));

        let last = builds.len() - 1;
        let compared = steps[last - 1].compared();
        let mut report =
            judge::conclude_comparison(findings, &self.policy, judge::DECODER_DIFF_RULES)?;
        report.summary = Some(format!(
            "{} from {} to {} in {}, {}, {}{remarks}",
            counted(changes.len() as u64, "change"),
            names[0],
            names[last],
            counted(traces as u64, "trace"),
            counted(compared.waves, "wave"),
            counted(compared.instructions, "instruction"),
        ));
        let builds: Vec<_> = builds.iter().map(|build| build.identity().clone()).collect();
        let (old, new) = (builds[0].clone(), builds[last].clone());
        Ok(DecoderDiffReport { report, old, new, builds, compared, changes })
    }

    /// Nightly builds share a version, so where there are many, their paths tell them apart.
    fn names(&self, builds: &[Build]) -> Vec<String> {
        let versions: Vec<_> = builds.iter().map(|build| build.identity().to_string()).collect();
        let name = |(version, given): (&String, &PathBuf)| {
            let is_shared = versions.iter().filter(|other| *other == version).count() > 1;
            match is_shared && builds.len() > 2 {
                true => format!("{version} ({})", given.display()),
                false => version.clone(),
            }
        };
        versions.iter().zip(&self.builds).map(name).collect()
    }

    /// Names a build in the command for one step, where plain `rust` could follow another library.
    fn argument(&self, builds: &[Build], index: usize) -> String {
        let given = self.builds[index].as_path();
        match builds[index].decoder().filter(|_| given == RUST && builds.len() > 2) {
            Some(engine) => format!("{RUST}@{}", engine.behaviours()),
            None => shown(given),
        }
    }

    fn finding(&self, change: &BuildChange, builds: &[Build], finder: &IsaFinder) -> Finding {
        let BuildChange { change, first_in, build } = change;
        // For a trace in an archive, that is the archive.
        let trace = Path::new(&change.example.trace);
        let input = trace.ancestors().find(|path| path.exists()).unwrap_or(trace);
        let (old, new) = (self.argument(builds, build - 1), self.argument(builds, *build));
        let words = ["diff".to_owned(), "--old".into(), old, "--new".into(), new, shown(input)];
        let profile = self.decoding.profile.map(|profile| format!("--profile={profile}"));
        let command = words.into_iter().chain(profile).chain(finder.flags());
        let message = match self.builds.len() {
            2 => change.message.clone(),
            _ => format!("first in {first_in}: {}", change.message),
        };
        let finding = DECODERS_DIFFER.finding(message).with_count(change.count);
        finding.with_detail(change.first_place()).with_command(command)
    }
}

/// The changes from each build to the next, and what kept traces from being compared.
fn explain(
    finder: &IsaFinder,
    inputs: &Inputs,
    builds: &[Build],
) -> Result<(Vec<Explainer>, Vec<Finding>)> {
    let mut steps = Vec::from_iter(builds[1..].iter().map(|_| Explainer::default()));
    let mut findings = inputs.findings.clone();
    for path in inputs.traces.iter().chain(&inputs.fixtures) {
        let engines: Result<Vec<_>, _> = builds.iter().map(|it| it.engine_for(path)).collect();
        let engines = match engines {
            Ok(engines) => engines,
            Err(finding) => {
                findings.push(*finding);
                continue;
            }
        };
        let failures = with_trace(path, finder, &mut findings, |trace| {
            let pairs = steps.iter_mut().zip(engines.windows(2));
            let added = pairs.map(|(step, pair)| step.add(path, trace, [&pair[0], &pair[1]]));
            added.collect::<Result<Vec<_>, _>>()
        });
        let mut failures = match failures {
            Ok(added) => added.with_context(|| format!("cannot compare {}", shown(path)))?.concat(),
            Err(error) => vec![rules::UNREADABLE.finding(format!("{error:#}")).in_file(path)],
        };
        // A build that dies does so in the steps on both sides of it.
        failures.dedup();
        findings.extend(failures);
    }
    if !steps.iter().any(Explainer::saw_waves) && !has_error(&findings) {
        findings.push(rules::EMPTY_CAPTURE.finding("no trace holds a wave or an occupancy record"));
    }
    Ok((steps, findings))
}
