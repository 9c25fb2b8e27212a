//! Goldens: snapshots of results, kept in a folder and compared with later ones.

mod behaviours;
mod snap;
mod store;
mod subjects;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use rocprof_oracle_files::ScratchWatch;
use rocprof_oracle_findings::counted;
use rocprof_oracle_runs::Options;
use serde::Serialize;
use store::Store;
use subjects::{Decoding, Subjects};

use crate::decoding::{DecoderOptions, RUST, unverified_remarks};
use crate::discovery::{self, discover_with};
use crate::error::attempt;
use crate::policy::PolicyFile;
use crate::report::{Report, has_error};
use crate::unsound::{InputWatch, unsound_runs};
use crate::{Error, judge};

/// The jobs of `rocprof-oracle golden`: snapshots of the captures, runs and catalogs under a path.
#[derive(Clone, Debug)]
pub struct Goldens {
    path: PathBuf,
    folder: PathBuf,
    decoder: PathBuf,
    decoding: DecoderOptions,
    policy: PolicyFile,
    memory: Option<u64>,
    exclude: Vec<String>,
}

/// The result of checking or updating [`Goldens`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GoldenReport {
    /// The verdict and the findings.
    #[serde(flatten)]
    pub report: Report,
    /// How many snapshots the path gave.
    pub snapshots: usize,
    /// What an update did, such as `added FILE`.
    pub changes: Vec<String>,
}

impl AsRef<Report> for GoldenReport {
    fn as_ref(&self) -> &Report {
        &self.report
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Check,
    Update,
}

impl Goldens {
    /// The goldens of `path`, which are kept in `folder` with no others.
    pub fn new(path: impl Into<PathBuf>, folder: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            folder: folder.into(),
            decoder: RUST.into(),
            decoding: DecoderOptions::default(),
            policy: PolicyFile::Default,
            memory: None,
            exclude: Vec::new(),
        }
    }

    /// Leaves out the files and folders of this name, as [`Check::exclude`](crate::Check::exclude) does.
    pub fn exclude(mut self, pattern: impl Into<String>) -> Self {
        self.exclude.push(pattern.into());
        self
    }

    /// Decodes thread traces with this library in place of the Rust decoder.
    pub fn decoder(self, library: impl Into<PathBuf>) -> Self {
        Self { decoder: library.into(), ..self }
    }

    /// Says how traces are decoded.
    pub fn decoder_options(self, decoding: DecoderOptions) -> Self {
        Self { decoding, ..self }
    }

    /// Chooses the policy whose waivers and severities apply to [`check`](Self::check).
    pub fn policy(self, policy: PolicyFile) -> Self {
        Self { policy, ..self }
    }

    /// Sets the memory for reading runs, 1 GiB by default. What does not fit goes to `TMPDIR`.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Compares the results with the goldens. A missing or orphaned golden fails too.
    pub fn check(&self) -> Result<GoldenReport, Error> {
        attempt(|| self.perform(Action::Check))
    }

    /// Adds, replaces and removes goldens. If an input is unusable, nothing is written.
    pub fn update(&self) -> Result<GoldenReport, Error> {
        attempt(|| self.perform(Action::Update))
    }

    fn perform(&self, action: Action) -> Result<GoldenReport> {
        let scratch = ScratchWatch::start();
        let search = discovery::Options::excluding(&self.exclude)?;
        // Stored goldens have one for each copy.
        let search = discovery::Options { keeps_copies: true, ..search };
        let inputs = discover_with(std::slice::from_ref(&self.path), search)?;
        let watch = InputWatch::start(&inputs.run_files);
        let library = (self.decoder != *RUST).then(|| self.decoding.load(&self.decoder));
        let decoding = Decoding {
            library: library.transpose()?,
            profile: self.decoding.profile,
            isa: self.decoding.isa_finder()?,
        };
        let Subjects { list, mut findings, profiles } =
            Subjects::of(&inputs, &self.path, &decoding);
        let path = self.path.display();
        ensure!(
            !list.is_empty() || has_error(&findings),
            "no trace, run or catalog under {path}{}",
            inputs.passed_over()
        );

        let mut options = Options::default();
        options.memory = self.memory.unwrap_or(options.memory);
        findings.extend(match action {
            Action::Check => {
                let store = Store::open(&self.folder, &list, action)?;
                [store.check(&options)?, behaviours::check(&self.folder, decoding.library.as_ref())]
                    .concat()
            }
            Action::Update => {
                let job = rocprof_oracle_runs::group(&inputs.run_files);
                unsound_runs(&job, !inputs.traces.is_empty(), &options)?
            }
        });
        let mut findings = watch.changes_or(findings);
        let Decoding { library, profile, isa } = &decoding;
        inputs.reproduce_from_archives(&mut findings, library.as_slice(), *profile, isa);
        // No waiver makes an unusable input fit to be stored.
        let policy = if action == Action::Check { &self.policy } else { &PolicyFile::None };
        let mut report = judge::conclude_comparison(findings, policy, judge::GOLDEN_RULES)?;

        let (count, folder) = (list.len() as u64, self.folder.display());
        let mut changes = Vec::new();
        let summary = match action {
            Action::Check => {
                let found = counted(report.findings.len() as u64, "finding");
                format!("{} compared with {folder}, {found}", counted(count, "snapshot"))
            }
            Action::Update if !report.passed() => format!("nothing was written to {folder}"),
            Action::Update => {
                let store = Store::open(&self.folder, &list, action)?;
                let mut done =
                    store.update(&options, || watch.check().and(Ok(scratch.check()?)))?;
                let measured = behaviours::update(&self.folder, library.as_ref())?;
                done.extend(measured.as_ref().map(|(what, file)| (*what, file.as_path())));
                changes
                    .extend(done.iter().map(|(what, file)| format!("{what} {}", file.display())));
                let changed = counted(changes.len() as u64, "file");
                format!("{} in {folder}, {changed} changed", counted(count, "golden"))
            }
        };
        report.summary = Some(summary + &unverified_remarks(profiles));
        Ok(GoldenReport { report, snapshots: list.len(), changes })
    }
}
