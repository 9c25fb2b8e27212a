//! `merge`: the reports of shards, as the report of one check.

use std::path::PathBuf;

use anyhow::Result;

use super::Outcome;
use super::report_args::ReportArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What each `check --shard K/N` wrote with `--report-json` or `--format json`
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    args.report.deliver(&args.reports, || Ok(rocprof_oracle::merge(&args.reports)?))
}
