//! `check`: the flags of the main job.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::{Checker, Engine, find_library};

use super::Outcome;
use super::decoder_args::{IsaArgs, LimitArgs, RUST};
use crate::check::{self, Resources, Shard, ShardRecord};
use crate::discovery::{self, Inputs};
use crate::policy::{Policy, PolicyArgs};
use crate::report::{Report, ReportArgs};
use crate::size::parse_size;

/// Each thread holds a few files and child processes open, and many machines allow only 256.
const MAX_DEFAULT_JOBS: usize = 16;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders, files or archives [default: the built-in corpus]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A decoder library to compare with; repeatable; `rust` for none [default: ROCm's, if found]
    #[arg(long, value_name = "LIB")]
    decoder: Vec<PathBuf>,
    /// The release that the Rust decoder imitates [default: that of each library, or 0.1.6]
    #[arg(long, value_name = "VERSION")]
    profile: Option<Profile>,
    /// A folder of recordings, besides those that lie beside the traces; repeatable
    #[arg(long, value_name = "DIR")]
    recordings: Vec<PathBuf>,
    #[command(flatten)]
    isa: IsaArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Resources")]
struct ResourceArgs {
    /// Check only the Kth of N parts of equal size; `merge` joins their reports
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// How many threads to use [default: one for each core, up to 16]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The memory for comparing runs; what does not fit goes to TMPDIR
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = parse_size)]
    memory: u64,
    /// What one archive may unpack to [default: 1GiB and 200 times its size]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    unpack_limit: Option<u64>,
    #[command(flatten)]
    limits: LimitArgs,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    args.report.deliver(&args.paths, || args.check())
}

impl Args {
    fn check(&self) -> Result<Report> {
        let source = self.policy.read(self.paths.is_empty())?;
        let policy = Policy::new(&source)?;
        let inputs = match self.paths.as_slice() {
            [] => discovery::built_in()?,
            paths => discovery::discover_within(paths, self.resources.unpack_limit)?,
        };
        let checker = self.checker(&inputs)?;

        let mut report = Report::new();
        report.policy = source.path();
        let mut work = check::find_work(&inputs)?;
        if let Some(shard) = self.resources.shard {
            let corpus;
            (work, corpus) =
                shard.select(work.into_iter().map(|it| (it.key(&inputs), it)).collect());
            let profile = self.profile.map(|profile| profile.to_string());
            report.shard = Some(ShardRecord { shard, corpus, profile, policy: source });
        }
        report.decoders = checker.libraries.iter().map(|it| it.identity().clone()).collect();
        let resources = self.resources.resources();
        report.absorb(check::run(&work, &inputs, &checker, &policy, resources)?);
        check::conclude(&mut report, &policy);
        Ok(report)
    }

    fn checker(&self, inputs: &Inputs) -> Result<Checker> {
        let mut libraries = self.decoder.clone();
        if libraries.is_empty() && !(inputs.traces.is_empty() && inputs.fixtures.is_empty()) {
            libraries.extend(find_library());
        }
        for folder in &self.recordings {
            anyhow::ensure!(folder.exists(), "--recordings: there is no {}", folder.display());
        }
        let mut checker = Checker::default();
        for library in libraries.iter().filter(|library| library.as_os_str() != RUST) {
            checker.libraries.push(Engine::library(library, &self.resources.limits.options())?);
        }
        checker.profile = self.profile;
        checker.isa = self.isa.finder()?;
        checker.recordings = [&self.recordings[..], &inputs.recordings].concat();
        Ok(checker)
    }
}

impl ResourceArgs {
    fn resources(&self) -> Resources {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = self.jobs.map_or_else(|| cores().min(MAX_DEFAULT_JOBS), usize::from);
        Resources { threads, memory: self.memory }
    }
}
