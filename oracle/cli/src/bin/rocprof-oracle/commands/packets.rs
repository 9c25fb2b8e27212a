//! `packets`: a trace as text.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rocprof_oracle_sqtt::{Behaviours, text};
use rocprof_oracle_traces::read_listing;

use super::Outcome;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The trace, which may be gzipped or malformed
    trace: PathBuf,

    /// The program to put before the packets: an ISA listing, a code.json or a statistics CSV
    #[arg(long, value_name = "FILE")]
    isa: Option<PathBuf>,

    /// The release, with any switches, whose clock gives the times
    #[arg(long, value_name = "PROFILE", value_parser = super::decoder_args::parse_profile, default_value_t)]
    profile: Behaviours,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let listing = args.isa.as_deref().map(read_listing).transpose()?.unwrap_or_default();
    let name = args.trace.display();
    // Only a name can say that bytes are packed: any bytes at all may be a damaged trace.
    let trace: std::io::Result<Box<dyn std::io::Read>> =
        if args.trace.extension().is_some_and(|extension| extension == "gz") {
            rocprof_oracle_files::open(&args.trace).map(|input| Box::new(input) as _)
        } else {
            std::fs::File::open(&args.trace)
                .map(|file| Box::new(std::io::BufReader::new(file)) as _)
        };
    let trace = trace.with_context(|| format!("cannot read {name}"))?;
    super::decoder_args::tell_if_unverified(args.profile);
    let mut out = output::stream();
    text::print_with(trace, &listing, args.profile, &mut out).with_context(|| name.to_string())?;
    out.flush()?;
    Ok(Outcome::Passed)
}
