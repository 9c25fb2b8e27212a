//! The child process in which `avail` loads ROCm's library.

use std::path::PathBuf;

use super::Outcome;

#[derive(clap::Args)]
pub(crate) struct Args {
    library: PathBuf,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    rocprof_oracle_catalog::library::serve(&args.library)?;
    Ok(Outcome::Passed)
}
