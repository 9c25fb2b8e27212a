//! The main job: discover, check, judge.
//!
//! The inputs are cut into pieces of work that can be checked apart, on any thread or machine.

mod progress;
mod systems;
mod task;
mod work;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
pub use progress::Progress;
use rocprof_oracle_sqtt::Behaviours;
use rocprof_oracle_traces::{Checker, find_library};
use task::Resources;

use crate::decoding::{DecoderOptions, RUST};
use crate::discovery::{self, Inputs};
use crate::policy::{Baseline, Places, Policy, PolicyFile, PolicyOptions, Requirement};
use crate::report::Report;
use crate::rules::NOTHING_FOUND;
use crate::shard::{Shard, ShardRecord};
use crate::{Error, causes, judge};

/// Each thread holds a few files and child processes open, and many machines allow only 256.
const MAX_DEFAULT_THREADS: usize = 16;
const DEFAULT_MEMORY: u64 = 1 << 30;

/// The job of `rocprof-oracle check`. Each method stands for the flag of that name, and the defaults
/// are the command's.
#[derive(Clone, Debug, Default)]
pub struct Check {
    /// `None` for the built-in corpus.
    paths: Option<Vec<PathBuf>>,
    decoders: Vec<PathBuf>,
    recordings: Vec<PathBuf>,
    exclude: Vec<String>,
    decoding: DecoderOptions,
    policy: PolicyOptions,
    baseline_to_write: Option<PathBuf>,
    shard: Option<Shard>,
    threads: Option<NonZeroUsize>,
    memory: Option<u64>,
    unpack_limit: Option<u64>,
}

impl Check {
    /// A check of folders, files or archives. If there are none, it is an error to run it.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { paths: Some(paths.into_iter().map(Into::into).collect()), ..Self::default() }
    }

    /// A check of the corpus that is part of this library.
    pub fn built_in() -> Self {
        Self::default()
    }

    /// Leaves out the files and folders whose names, anywhere under a path, match this glob.
    pub fn exclude(mut self, pattern: impl Into<String>) -> Self {
        self.exclude.push(pattern.into());
        self
    }

    /// Adds a decoder library to compare with. Without one, that of an installed ROCm is used; the
    /// name `rust` turns that off.
    pub fn decoder(mut self, library: impl Into<PathBuf>) -> Self {
        self.decoders.push(library.into());
        self
    }

    /// Adds a folder of recordings, besides those that lie beside the traces.
    pub fn recordings(mut self, folder: impl Into<PathBuf>) -> Self {
        self.recordings.push(folder.into());
        self
    }

    /// Says how traces are decoded, in place of any earlier [`profile`](Self::profile) and
    /// [`worker`](Self::worker).
    pub fn decoder_options(self, decoding: DecoderOptions) -> Self {
        Self { decoding, ..self }
    }

    /// Sets the release that the Rust decoder imitates. A library that differs from it fails.
    pub fn profile(mut self, profile: impl Into<Behaviours>) -> Self {
        self.decoding.profile = Some(profile.into());
        self
    }

    /// Names the `rocprof-oracle` command, in which libraries run, if it is not on `PATH`.
    pub fn worker(mut self, command: impl Into<PathBuf>) -> Self {
        self.decoding.worker = Some(command.into());
        self
    }

    /// Chooses the policy file.
    pub fn policy(mut self, file: PolicyFile) -> Self {
        self.policy.file = file;
        self
    }

    /// Adds a file of expectations to those of the policy.
    pub fn expect(mut self, file: impl Into<PathBuf>) -> Self {
        self.policy.expectations = Some(file.into());
        self
    }

    /// Lets the findings in this baseline pass, unless they have grown.
    pub fn baseline(mut self, file: impl Into<PathBuf>) -> Self {
        self.policy.baseline = Some(file.into());
        self
    }

    /// Stores the errors and warnings as a baseline. Without another [`baseline`](Self::baseline),
    /// the check is judged by the new one, and so passes.
    pub fn write_baseline(self, file: impl Into<PathBuf>) -> Self {
        Self { baseline_to_write: Some(file.into()), ..self }
    }

    /// Adds requirements to those of the policy.
    pub fn require(mut self, requirements: impl IntoIterator<Item = Requirement>) -> Self {
        self.policy.require.extend(requirements);
        self
    }

    /// Makes warnings fail too.
    pub fn strict(mut self, strict: bool) -> Self {
        self.policy.strict = strict;
        self
    }

    /// States that converted files were cut to a time window on purpose, so that the records
    /// before and after it are not lost.
    pub fn time_window(mut self, is_intended: bool) -> Self {
        self.policy.time_window = is_intended;
        self
    }

    /// Checks only one part of the inputs. [`merge`](crate::merge) joins the reports.
    pub fn shard(self, shard: Shard) -> Self {
        Self { shard: Some(shard), ..self }
    }

    /// Sets how many threads to use. By default one for each core, up to 16.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Sets the memory for comparing runs, 1 GiB by default. What does not fit goes to `TMPDIR`.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Sets what one archive may unpack to. By default 1 GiB, and 200 times its size.
    pub fn unpack_limit(self, bytes: u64) -> Self {
        Self { unpack_limit: Some(bytes), ..self }
    }

    /// Does the check. Finding nothing to check is an error, and never a pass.
    pub fn run(&self) -> Result<Report, Error> {
        self.run_with_progress(|_| {})
    }

    /// As [`run`](Self::run), and tells `progress` of each step.
    pub fn run_with_progress(&self, progress: impl Fn(Progress) + Sync) -> Result<Report, Error> {
        crate::error::attempt(|| self.report(&progress))
    }

    fn report(&self, progress: &(dyn Fn(Progress) + Sync)) -> Result<Report> {
        let source = self.policy_options().read()?;
        let policy = Policy::new(&source)?;
        if let Some(file) = &self.baseline_to_write {
            ensure!(
                self.shard.is_none(),
                "a baseline is of all inputs, so one shard cannot write it"
            );
            Baseline::check_target(file)?;
        }
        let inputs = self.discover()?;
        let checker = self.checker(&inputs)?;

        let mut report = Report::new();
        report.policy = source.path();
        report.decoders = checker.libraries.iter().map(|it| it.identity().clone()).collect();
        let mut work = work::find_work(&inputs)?;
        let runs: Vec<_> = work.iter().filter_map(work::Work::run).collect();
        let places = Places::new(&inputs.roots, &runs);
        // These come first, so that bad SQL is refused before the long part.
        for expected in policy.expected().iter().filter(|_| self.shard.is_none_or(Shard::is_first))
        {
            report.findings.extend(expected.check_records(&runs)?);
        }
        if let Some(shard) = self.shard {
            let corpus;
            (work, corpus) =
                shard.select(work.into_iter().map(|it| (it.key(&inputs), it)).collect());
            let profile = self.decoding.profile.map(|profile| profile.to_string());
            report.shard = Some(ShardRecord {
                shard,
                corpus,
                profile,
                policy: source,
                places: places.clone(),
            });
        }

        report.absorb(task::perform(&work, &checker, &policy, self.resources(), progress));
        let Checker { libraries, isa, .. } = &checker;
        let findings = &mut report.findings;
        findings.extend(inputs.findings.iter().cloned());
        findings.extend(inputs.empty_roots.iter().map(|path| {
            let message = "is not, and does not hold, output of a ROCm profiler";
            NOTHING_FOUND.finding(message).in_file(path)
        }));
        findings.extend(checker.findings());
        findings.extend(checker.default_profile_findings(&report.traces));
        inputs.reproduce_from_archives(findings, libraries, checker.pinned(), isa);

        judge::conclude(&mut report, &policy);
        let to_write = self.baseline_to_write.as_ref().filter(|_| report.error.is_none());
        let written = to_write.map(|file| Baseline::of(&report.findings, &places).write(file));
        if let Some(baseline) = policy.baseline().or(written.transpose()?.as_ref()) {
            judge::apply_baseline(&mut report, &policy, baseline, &places);
        }
        causes::group(&mut report);
        Ok(report)
    }

    /// A team's own policy is about its own data, so the built-in corpus has none unless it is named.
    fn policy_options(&self) -> PolicyOptions {
        match (&self.paths, &self.policy.file) {
            (None, PolicyFile::Default) => {
                PolicyOptions { file: PolicyFile::None, ..self.policy.clone() }
            }
            _ => self.policy.clone(),
        }
    }

    fn discover(&self) -> Result<Inputs> {
        let Some(paths) = &self.paths else { return discovery::built_in() };
        ensure!(!paths.is_empty(), "nothing to check: the list of paths is empty");
        let options = discovery::Options::excluding(&self.exclude)?;
        discovery::discover_with(
            paths,
            discovery::Options { unpack_limit: self.unpack_limit, ..options },
        )
    }

    fn checker(&self, inputs: &Inputs) -> Result<Checker> {
        let mut libraries = self.decoders.clone();
        if libraries.is_empty() && !(inputs.traces.is_empty() && inputs.fixtures.is_empty()) {
            libraries.extend(find_library());
        }
        for folder in &self.recordings {
            ensure!(folder.exists(), "--recordings: there is no {}", folder.display());
        }
        let mut checker = Checker::default();
        for library in libraries.iter().filter(|library| library.as_os_str() != RUST) {
            checker.libraries.push(self.decoding.load(library)?);
        }
        checker.behaviours = self.decoding.profile;
        checker.isa = self.decoding.isa_finder()?;
        checker.recordings = [&self.recordings[..], &inputs.recordings].concat();
        Ok(checker)
    }

    fn resources(&self) -> Resources {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = self.threads.map_or_else(|| cores().min(MAX_DEFAULT_THREADS), usize::from);
        Resources { threads, memory: self.memory.unwrap_or(DEFAULT_MEMORY) }
    }
}
