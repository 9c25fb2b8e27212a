//! The flags by which `fuzz` and `reduce` choose two decoders.

use std::path::PathBuf;

use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::{Checker, Engine, find_library};

use super::decoder_args::{IsaArgs, LimitArgs, RUST};

#[derive(clap::Args)]
pub(super) struct PairArgs {
    /// A library to compare with the Rust decoder, or two to compare with each other; `rust` for
    /// none [default: the one that is installed, if any]
    #[arg(long = "decoder", value_name = "LIB")]
    decoders: Vec<PathBuf>,

    /// The release that the Rust decoder follows [default: the library's]
    #[arg(long, value_name = "V")]
    profile: Option<Profile>,

    #[command(flatten)]
    isa: IsaArgs,

    #[command(flatten)]
    limits: LimitArgs,
}

impl PairArgs {
    pub(super) fn checker(&self) -> anyhow::Result<Checker> {
        let installed = self.decoders.is_empty().then(find_library).flatten();
        let names = self.decoders.iter().chain(&installed).filter(|name| name.as_os_str() != RUST);
        let mut checker = Checker::default();
        checker.libraries = (names.map(|name| Engine::library(name, &self.limits.options())))
            .collect::<Result<_, _>>()?;
        checker.profile = self.profile;
        checker.isa = self.isa.finder()?;
        Ok(checker)
    }
}
