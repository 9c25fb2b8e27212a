//! `diff`: what changed between two decoders, two runs or two counter catalogs.

mod decoders;
mod outputs;

use std::path::PathBuf;

use anyhow::bail;
use rocprof_oracle_sqtt::Profile;

use super::Outcome;
use super::decoder_args::DecodingArgs;

rocprof_oracle_findings::rules! {
    DECODERS = Error "diff/decoders" {
        meaning: "Two decoders give different records for the same trace and ISA.",
        cause: "A fix or a regression in the newer one. Compare with its changelog.",
    }
}

#[derive(clap::Args)]
#[command(
    override_usage = "rocprof-oracle diff [OPTIONS] --old <DECODER> --new <DECODER> <PATH>...
       rocprof-oracle diff [OPTIONS] <OLD> <NEW>"
)]
pub(crate) struct Args {
    /// Thread traces, with --old and --new; otherwise two runs or two counter catalogs
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The earlier decoder: a library, `rust`, or `rust@VERSION` for one profile
    #[arg(long, value_name = "DECODER", requires = "new")]
    old: Option<PathBuf>,
    /// The later decoder
    #[arg(long, value_name = "DECODER", requires = "old")]
    new: Option<PathBuf>,
    /// The release that `rust` follows [default: that of the other decoder]
    #[arg(long, value_name = "VERSION", requires = "old")]
    profile: Option<Profile>,
    #[command(flatten)]
    decoding: DecodingArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    match (&args.old, &args.new, &args.paths[..]) {
        (Some(old), Some(new), _) => decoders::run(&args, [old, new]),
        (_, _, [old, new]) => outputs::run([old, new], args.decoding.format),
        _ => bail!("give two runs or catalogs, or --old and --new with thread traces"),
    }
}
