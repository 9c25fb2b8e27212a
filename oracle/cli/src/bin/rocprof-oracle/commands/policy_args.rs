//! The flags that choose a policy.

use std::path::PathBuf;

use rocprof_oracle::{Check, PolicyFile, Requirement};

#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
pub(super) struct PolicyArgs {
    /// Fail unless every run has these formats, and every trace meets AMD's library (native) or a recording
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    require: Vec<Requirement>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Converted files were cut to a time window on purpose (rocpd convert --start, --end)
    #[arg(long)]
    time_window: bool,
    /// What the workload must give: counts, kernels, counters, queries, thread traces
    #[arg(long, value_name = "FILE", visible_alias = "expectations")]
    expect: Option<PathBuf>,
    /// Fail only on findings that this file lacks, or that have grown
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Store the errors and warnings, with their counts, for --baseline
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
    #[command(flatten)]
    file: PolicyFileArgs,
}

impl PolicyArgs {
    pub(super) fn apply(&self, mut check: Check) -> Check {
        check = check.strict(self.strict).require(self.require.clone()).policy(self.file.file());
        check = self.baseline.iter().fold(check, Check::baseline);
        check = self.write_baseline.iter().fold(check, Check::write_baseline);
        check = check.time_window(self.time_window);
        self.expect.iter().fold(check, Check::expect)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
pub(super) struct PolicyFileArgs {
    /// Requirements, severities and waivers [default with a PATH: ./rocprof-oracle.toml]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Do not read ./rocprof-oracle.toml
    #[arg(long, conflicts_with = "policy")]
    no_policy: bool,
}

impl PolicyFileArgs {
    pub(super) fn file(&self) -> PolicyFile {
        let unnamed = if self.no_policy { PolicyFile::None } else { PolicyFile::Default };
        self.policy.clone().map_or(unnamed, PolicyFile::Path)
    }
}
