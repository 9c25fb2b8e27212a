//! Flags that every command which decodes traces has.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rocprof_oracle::DecoderOptions;
use rocprof_oracle_sqtt::Behaviours;
use rocprof_oracle_traces::{
    CodeObjectArg, Engine, IsaFinder, LibraryOptions, SavedProbe, unverified_profile,
};

use crate::output;
use crate::size::parse_size;

/// What `--decoder` calls the Rust decoder.
pub(crate) const RUST: &str = "rust";

/// The value of `--profile`: a release with any switches, or a file that `probe` saved.
pub(super) fn parse_profile(text: &str) -> Result<Behaviours, String> {
    text.parse().or_else(|error| match Path::new(text).exists() {
        true => {
            SavedProbe::read(text.as_ref()).map(|it| it.behaviours()).map_err(|it| it.to_string())
        }
        false => Err(format!("{error}. Nor is there a file of that name")),
    })
}

/// For commands that have no report to say it in. Says it once for each profile.
pub(super) fn tell_if_unverified(behaviours: Behaviours) {
    static TOLD: Mutex<Vec<Behaviours>> = Mutex::new(Vec::new());
    let mut told = TOLD.lock().unwrap_or_else(PoisonError::into_inner);
    if !told.contains(&behaviours) {
        told.push(behaviours);
        if let Some(note) = unverified_profile(&behaviours) {
            output::tell(format_args!("note: {}", note.message));
        }
    }
}

pub(super) fn decoder_options(
    profile: Option<Behaviours>,
    isa: &IsaArgs,
    limits: &LimitArgs,
) -> anyhow::Result<DecoderOptions> {
    let mut options = DecoderOptions::default();
    (options.profile, options.worker) = (profile, Some(std::env::current_exe()?));
    (options.isa, options.code_objects) = (isa.isa.clone(), isa.code_objects.clone());
    (options.timeout, options.memory) = (limits.decoder_timeout, limits.decoder_memory);
    Ok(options)
}

#[derive(clap::Args, Clone, Debug, Default)]
pub(crate) struct LimitArgs {
    /// Time that a library gets for one trace [default: 10, and 1 more for each MB]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    decoder_timeout: Option<Duration>,

    /// Address space that a library gets; 0 is no limit [default: 4G, and 64 times the trace]
    #[arg(long, value_name = "SIZE", value_parser = size_or_zero)]
    decoder_memory: Option<u64>,
}

impl LimitArgs {
    pub(crate) fn options(&self) -> LibraryOptions {
        let mut options = LibraryOptions::default();
        options.timeout = self.decoder_timeout;
        options.memory = self.decoder_memory;
        options
    }

    /// The Rust decoder with `profile` for the word `rust`, and otherwise the library of that name.
    pub(crate) fn engine(
        &self,
        name: impl AsRef<Path>,
        profile: Option<Behaviours>,
    ) -> anyhow::Result<Engine> {
        let name = name.as_ref();
        if name.as_os_str() == RUST {
            profile.into_iter().for_each(tell_if_unverified);
            return Ok(Engine::rust_with(profile.unwrap_or_default()));
        }
        Ok(Engine::library(name, &self.options())?)
    }
}

fn size_or_zero(text: &str) -> Result<u64, &'static str> {
    if text == "0" { Ok(0) } else { parse_size(text) }
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

#[derive(clap::Args, Clone, Debug, Default)]
pub(crate) struct IsaArgs {
    /// The program: an ISA listing, a code.json or a statistics CSV [default: found beside the trace]
    #[arg(long, value_name = "FILE")]
    isa: Option<PathBuf>,

    /// A code object, with its load address if the trace has no code object markers (repeatable)
    #[arg(long = "code-object", value_name = "FILE[@0xLOAD]")]
    code_objects: Vec<CodeObjectArg>,
}

impl IsaArgs {
    pub(crate) fn finder(&self) -> anyhow::Result<IsaFinder> {
        Ok(IsaFinder::with_flags(self.isa.as_deref(), &self.code_objects)?)
    }
}
