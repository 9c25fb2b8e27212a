//! The flags by which `fuzz` and `reduce` choose two decoders.

use std::path::{Path, PathBuf};

use rocprof_oracle::{Behaviours, Check, PolicyFile};
use rocprof_oracle_traces::{Checker, Engine, find_library};

use super::decoder_args::{IsaArgs, LimitArgs, RUST, decoder_options};

#[derive(clap::Args)]
pub(super) struct PairArgs {
    /// A library to compare with the Rust decoder, or two to compare with each other; `rust` for
    /// none [default: the one that is installed, if any]
    #[arg(long = "decoder", value_name = "LIB")]
    decoders: Vec<PathBuf>,

    /// What the Rust decoder imitates: a release, with any switches, or a file of `probe --save` [default: the library's]
    #[arg(long, value_name = "PROFILE", value_parser = super::decoder_args::parse_profile)]
    profile: Option<Behaviours>,

    #[command(flatten)]
    isa: IsaArgs,

    #[command(flatten)]
    limits: LimitArgs,
}

impl PairArgs {
    /// The job of `check PATH` with these flags, and no policy.
    pub(super) fn check(&self, path: &Path) -> anyhow::Result<Check> {
        let options = decoder_options(self.profile, &self.isa, &self.limits)?;
        let check = Check::new([path]).decoder_options(options).policy(PolicyFile::None);
        Ok(self.decoders.iter().fold(check, Check::decoder))
    }

    pub(super) fn checker(&self) -> anyhow::Result<Checker> {
        let installed = self.decoders.is_empty().then(find_library).flatten();
        let names = self.decoders.iter().chain(&installed).filter(|name| name.as_os_str() != RUST);
        let mut checker = Checker::default();
        checker.libraries = (names.map(|name| Engine::library(name, &self.limits.options())))
            .collect::<Result<_, _>>()?;
        checker.behaviours = self.profile;
        checker.isa = self.isa.finder()?;
        Ok(checker)
    }
}
