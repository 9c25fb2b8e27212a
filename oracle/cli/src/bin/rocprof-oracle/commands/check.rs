//! `check`: the flags of the main job.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use rocprof_oracle::{Behaviours, Check, Report, Shard};

use super::Outcome;
use super::decoder_args::{IsaArgs, LimitArgs, decoder_options};
use super::policy_args::PolicyArgs;
use super::report_args::ReportArgs;
use crate::progress::ProgressLine;
use crate::size::parse_size;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders, files or archives [default: the built-in corpus]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Leave out the files and folders of this name, anywhere under a PATH; repeatable
    #[arg(long, value_name = "GLOB", requires = "paths")]
    exclude: Vec<String>,
    /// A decoder library to compare with; repeatable; `rust` for none [default: ROCm's, if found]
    #[arg(long, value_name = "LIB")]
    decoder: Vec<PathBuf>,
    /// What the Rust decoder imitates: a release, with any switches, or a file of `probe --save` [default: that of each library, or 0.1.6]
    #[arg(long, value_name = "PROFILE", value_parser = super::decoder_args::parse_profile)]
    profile: Option<Behaviours>,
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
        let ResourceArgs { shard, jobs, memory, unpack_limit, limits } = &self.resources;
        let mut check =
            if self.paths.is_empty() { Check::built_in() } else { Check::new(&self.paths) };
        check = check.decoder_options(decoder_options(self.profile, &self.isa, limits)?);
        check = self.policy.apply(check).memory(*memory);
        check = self.exclude.iter().fold(check, Check::exclude);
        check = self.decoder.iter().fold(check, Check::decoder);
        check = self.recordings.iter().fold(check, Check::recordings);
        check = shard.iter().copied().fold(check, Check::shard);
        check = jobs.iter().copied().fold(check, Check::threads);
        check = unpack_limit.iter().copied().fold(check, Check::unpack_limit);
        let line = ProgressLine::new();
        Ok(check.run_with_progress(|progress| line.show(progress))?)
    }
}
