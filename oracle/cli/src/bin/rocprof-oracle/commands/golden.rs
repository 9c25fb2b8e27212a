//! `golden check` and `golden update`.

use std::path::PathBuf;

use rocprof_oracle::{Behaviours, Goldens};

use super::Outcome;
use super::decoder_args::{IsaArgs, LimitArgs, RUST, decoder_options};
use super::policy_args::PolicyFileArgs;
use super::report_args::ReportArgs;
use crate::output;
use crate::size::parse_size;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Compare the results of PATH with the goldens; a missing or orphaned one fails too
    Check(Common),
    /// Make the goldens those of PATH: add, replace and remove
    Update(Common),
}

#[derive(clap::Args)]
struct Common {
    /// Captures, runs and counter catalogs: a folder, an archive or a file
    path: PathBuf,
    /// The folder of goldens, which holds those of this PATH only
    #[arg(long, value_name = "DIR", default_value = "golden")]
    dir: PathBuf,
    /// Leave out the files and folders of this name, anywhere under PATH; repeatable
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// What decodes the thread traces
    #[arg(long, value_name = "rust|LIB", default_value = RUST)]
    decoder: PathBuf,
    /// What the Rust decoder imitates: a release, with any switches, or a file of `probe --save`
    #[arg(long, value_name = "PROFILE", value_parser = super::decoder_args::parse_profile)]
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
    let is_update = matches!(args.action, Action::Update(_));
    let (Action::Check(args) | Action::Update(args)) = args.action;
    args.report.deliver(std::slice::from_ref(&args.path), || {
        let goldens = Goldens::new(&args.path, &args.dir)
            .decoder(&args.decoder)
            .decoder_options(decoder_options(args.profile, &args.isa, &args.limits)?)
            .memory(args.memory)
            .policy(args.policy.file());
        let goldens = args.exclude.iter().fold(goldens, Goldens::exclude);
        let report = if is_update { goldens.update() } else { goldens.check() }?;
        for change in report.changes.iter().filter(|_| args.report.is_text()) {
            output::print(&format!("{}\n", output::escape(change)))?;
        }
        Ok(report)
    })
}
