//! `probe`: the behaviours of one build of the decoder.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rocprof_oracle::{Behaviours, Probe};
use rocprof_oracle_traces::find_library;

use super::Outcome;
use super::decoder_args::{IsaArgs, LimitArgs, decoder_options, parse_profile};
use super::policy_args::PolicyFileArgs;
use super::report_args::{ReportArgs, refuse_input};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A decoder library, or a folder or ROCm root that holds one [default: ROCm's, if found]
    #[arg(value_name = "LIB")]
    library: Option<PathBuf>,
    /// Store the result and the library's answers, for --profile or a bug report; .gz is gzipped
    #[arg(long, short = 'o', visible_alias = "output", value_name = "FILE")]
    save: Option<PathBuf>,
    /// Fail on any difference from this release or saved file
    #[arg(long, value_name = "PROFILE", value_parser = stated_profile)]
    profile: Option<(PathBuf, Behaviours)>,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    policy: PolicyFileArgs,
    #[command(flatten)]
    report: ReportArgs,
}

/// With the text itself, which may name a file that must not be overwritten.
fn stated_profile(text: &str) -> Result<(PathBuf, Behaviours), String> {
    Ok((text.into(), parse_profile(text)?))
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let (profile_file, profile) = args.profile.unzip();
    let inputs: Vec<_> = args.library.iter().cloned().chain(profile_file).collect();
    args.report.deliver(&inputs, || {
        args.save.iter().try_for_each(|file| refuse_input(file, &inputs, "result"))?;
        let library = args.library.clone().or_else(find_library);
        let probe = Probe::new(library.context("no library was found: name one")?)
            .decoder_options(decoder_options(profile, &IsaArgs::default(), &args.limits)?)
            .policy(args.policy.file());
        Ok(args.save.iter().fold(probe, Probe::save).run()?)
    })
}
