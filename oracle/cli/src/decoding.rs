//! Opening decoders and traces, in the same way for every job.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_fixture::{assemble_fixture, is_fixture};
use rocprof_oracle_sqtt::Behaviours;
use rocprof_oracle_traces::{
    CodeObjectArg, Engine, IsaFinder, LibraryOptions, Trace, unverified_profile,
};

/// The name of the Rust decoder, where that of a library may stand.
pub(crate) const RUST: &str = "rust";
const COMMAND: &str = "rocprof-oracle";

/// How thread traces are decoded.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DecoderOptions {
    /// The build that the Rust decoder imitates. By default that of each library, or 0.1.6.
    pub profile: Option<Behaviours>,
    /// An ISA listing, a `code.json` or a statistics CSV. By default it is found beside each trace.
    pub isa: Option<PathBuf>,
    /// Code objects, each parsed from `FILE` or `FILE@0xLOAD`.
    pub code_objects: Vec<CodeObjectArg>,
    /// The time that a library gets for one trace. By default 10 s, and 1 s more for each MB.
    pub timeout: Option<Duration>,
    /// The address space that a library gets, where 0 is no limit. By default 4 GiB, and 64 times
    /// the trace.
    pub memory: Option<u64>,
    /// The `rocprof-oracle` command, in which libraries run. By default it is found on `PATH`.
    pub worker: Option<PathBuf>,
}

impl DecoderOptions {
    pub(crate) fn isa_finder(&self) -> Result<IsaFinder> {
        Ok(IsaFinder::with_flags(self.isa.as_deref(), &self.code_objects)?)
    }

    pub(crate) fn load(&self, library: &Path) -> Result<Engine> {
        self.load_with(library, LibraryOptions::default())
    }

    /// As [`load`](Self::load), and probes even a published binary.
    pub(crate) fn load_and_probe(&self, library: &Path) -> Result<Engine> {
        let mut options = LibraryOptions::default();
        options.always_probes = true;
        self.load_with(library, options)
    }

    fn load_with(&self, library: &Path, mut options: LibraryOptions) -> Result<Engine> {
        (options.timeout, options.memory) = (self.timeout, self.memory);
        options.worker = Some(self.worker()?);
        Ok(Engine::library(library, &options)?)
    }

    fn worker(&self) -> Result<PathBuf> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut on_path = std::env::split_paths(&path).map(|folder| folder.join(COMMAND));
        self.worker.clone().or_else(|| on_path.find(|file| file.is_file())).ok_or_else(|| {
            anyhow::anyhow!(
                "a decoder library runs inside the `{COMMAND}` command, which is not on PATH: \
                 install it, or name it with `worker`"
            )
        })
    }
}

/// What the summary of a comparison adds for those of `profiles` that were never run.
pub(crate) fn unverified_remarks(profiles: impl IntoIterator<Item = Behaviours>) -> String {
    let notes = profiles.into_iter().filter_map(|profile| unverified_profile(&profile));
    let remarks: BTreeSet<_> = notes.map(|note| format!("; {}", note.message)).collect();
    remarks.into_iter().collect()
}

/// Lends the trace or fixture at `path` to `work`, and then adds what was wrong with its ISA to
/// `findings`, unless it is there already.
pub(crate) fn with_trace<T>(
    path: &Path,
    finder: &IsaFinder,
    findings: &mut Vec<Finding>,
    work: impl FnOnce(&Trace<'_>) -> T,
) -> Result<T> {
    if is_fixture(path) {
        let assembled = assemble_fixture(path)?;
        return Ok(work(&Trace::from_bytes(&assembled.bytes, &assembled.listing)));
    }
    let program = finder.find(path);
    let result = work(&Trace::open(path, &*program)?);
    let mut unseen = program.findings();
    unseen.retain(|finding| !findings.contains(finding));
    findings.extend(unseen);
    Ok(result)
}
