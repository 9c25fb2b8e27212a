//! The child process in which a decoder library runs.

use super::Outcome;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_args: Args) -> anyhow::Result<Outcome> {
    rocprof_oracle_traces::serve_library()?;
    Ok(Outcome::Passed)
}
