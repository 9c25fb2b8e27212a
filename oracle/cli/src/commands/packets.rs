//! `packets`: a trace as text.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rocprof_oracle_records::Listing;
use rocprof_oracle_sqtt::{Profile, text};

use super::Outcome;
use crate::output;

const MAX_LISTING_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The trace, which may be gzipped or malformed
    trace: PathBuf,

    /// An ISA listing to put before the packets
    #[arg(long, value_name = "FILE")]
    isa: Option<PathBuf>,

    /// The release whose clock gives the times
    #[arg(long, value_name = "VERSION", default_value_t)]
    profile: Profile,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let listing = match &args.isa {
        None => Listing::default(),
        Some(path) => {
            let bytes = rocprof_oracle_files::read_limited(path, MAX_LISTING_BYTES)
                .with_context(|| format!("cannot read {}", path.display()))?;
            String::from_utf8_lossy(&bytes).parse().with_context(|| path.display().to_string())?
        }
    };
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
    let mut out = output::stream();
    text::print(trace, &listing, args.profile, &mut out).with_context(|| name.to_string())?;
    out.flush()?;
    Ok(Outcome::Passed)
}
