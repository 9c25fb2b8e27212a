//! The flags that choose a policy.

use std::path::PathBuf;

use rocprof_oracle::{Check, PolicyFile, Requirement};

#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
pub(super) struct PolicyArgs {
    /// Fail unless every run has these formats, and (native) every trace meets AMD's library
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    require: Vec<Requirement>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// The formats, ranks, categories and counts that the workload must give
    #[arg(long, value_name = "FILE", visible_alias = "expectations")]
    expect: Option<PathBuf>,
    #[command(flatten)]
    file: PolicyFileArgs,
}

impl PolicyArgs {
    pub(super) fn apply(&self, mut check: Check) -> Check {
        check = check.strict(self.strict).require(self.require.clone()).policy(self.file.file());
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
