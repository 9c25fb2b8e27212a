//! `diff`: what changed between two decoders, two runs or two counter catalogs.

use std::path::PathBuf;

use anyhow::bail;
use rocprof_oracle::{Behaviours, DecoderDiff, OutputDiff};

use super::Outcome;
use super::decoder_args::{IsaArgs, LimitArgs, decoder_options};
use super::policy_args::PolicyFileArgs;
use super::report_args::ReportArgs;
use crate::size::parse_size;

#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("decoders").args(["old", "decoder"]),
    override_usage = "rocprof-oracle diff [OPTIONS] --old <DECODER> --new <DECODER> <PATH>...
       rocprof-oracle diff [OPTIONS] --decoder <DECODER> --decoder <DECODER>... <PATH>...
       rocprof-oracle diff [OPTIONS] <OLD> <NEW>"
)]
pub(crate) struct Args {
    /// Thread traces, with decoders; otherwise two runs or two counter catalogs
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The earlier decoder: a library, a folder of its recordings, `rust`, or `rust@VERSION` for one profile
    #[arg(long, value_name = "DECODER", requires = "new")]
    old: Option<PathBuf>,
    /// The later decoder
    #[arg(long, value_name = "DECODER", requires = "old")]
    new: Option<PathBuf>,
    /// In place of --old and --new: any number of decoders, the oldest first
    #[arg(long, value_name = "DECODER", conflicts_with_all = ["old", "new"])]
    decoder: Vec<PathBuf>,
    /// The release that `rust` follows [default: that of the first library]
    #[arg(long, value_name = "PROFILE", value_parser = super::decoder_args::parse_profile, requires = "decoders")]
    profile: Option<Behaviours>,
    /// The memory for reading runs; what does not fit goes to TMPDIR
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = parse_size)]
    memory: u64,
    #[command(flatten)]
    isa: IsaArgs,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    policy: PolicyFileArgs,
    #[command(flatten)]
    report: ReportArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    let policy = args.policy.file();
    let builds = Vec::from_iter(args.old.iter().chain(&args.new).chain(&args.decoder));
    match (&builds[..], &args.paths[..]) {
        ([_, ..], _) => args.report.deliver(&args.paths, || {
            let options = decoder_options(args.profile, &args.isa, &args.limits)?;
            let diff = DecoderDiff::new(builds.clone(), &args.paths).decoder_options(options);
            Ok(diff.policy(policy).run()?)
        }),
        (_, [old, new]) => args.report.deliver(&args.paths, || {
            Ok(OutputDiff::new(old, new).memory(args.memory).policy(policy).run()?)
        }),
        _ => bail!("give two runs or catalogs, or --old and --new with thread traces"),
    }
}
