//! Whatever turns a trace into records.

mod defects;
mod identity;
mod library;
mod recording;
mod releases;

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Arc;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_native::worker::Input;
use rocprof_oracle_records::{Records, Sink, Status};
use rocprof_oracle_sqtt::{Behaviours, Decoder, Profile};

pub use defects::ReleaseFault;
pub use identity::{EngineKind, Identity};
pub use library::{LibraryOptions, serve_library};
pub(crate) use recording::is_recording_of;
pub use recording::{RecordingError, recording_name, write_recording};

use crate::compare::Digest;
use crate::probe::{Probed, SavedProbe};
use crate::{Failure, FailureKind, LoadError, Trace};
use library::LibraryPool;
use recording::Recording;
use releases::Identified;

/// How a decode ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// With success.
    Decoded,
    /// With an error status, for this reason. The records before it were delivered.
    Rejected(String),
    /// With no status: the decoder died, or could not be run.
    Failed(Failure),
}

impl Ending {
    /// The failure, if it is one.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    fn of(result: Result<Status, Failure>) -> Self {
        match result {
            Ok(Status::SUCCESS) => Self::Decoded,
            Ok(status) => Self::Rejected(format!("the decoder returned {status}")),
            Err(failure) => Self::Failed(failure),
        }
    }
}

/// A decoder, or a stand-in for one. Clones share their child processes.
#[derive(Clone, Debug)]
pub struct Engine {
    identity: Identity,
    behaviours: Behaviours,
    /// Nothing for a published binary, and for what is no library.
    probed: Option<Arc<Probed>>,
    backend: Backend,
}

#[derive(Clone, Debug)]
enum Backend {
    Rust,
    Library(Arc<LibraryPool>),
    Recording(Arc<Recording>),
}

impl Engine {
    /// The Rust decoder.
    pub fn rust(profile: Profile) -> Self {
        Self::rust_with(profile.into())
    }

    /// The Rust decoder, with any switches.
    pub fn rust_with(behaviours: Behaviours) -> Self {
        let identity = Identity::of_rust(behaviours);
        Self { identity, behaviours, probed: None, backend: Backend::Rust }
    }

    /// The Rust decoder that should give the same records.
    pub fn rust_twin(&self) -> Self {
        Self::rust_with(self.behaviours)
    }

    /// A library, in one child process for each thread that uses it at a time. `name` is its file,
    /// a folder or ROCm root that holds it, or a bare name to look up.
    ///
    /// A library that dies while it loads is no error here: each of its decodes fails instead.
    pub fn library(name: &Path, options: &LibraryOptions) -> Result<Self, LoadError> {
        let pool = LibraryPool::open(name, options)?;
        let Identified { identity, behaviours, probed } =
            releases::identify(&pool, options.always_probes)?;
        let (probed, backend) = (probed.map(Arc::new), Backend::Library(Arc::new(pool)));
        Ok(Self { identity, behaviours, probed, backend })
    }

    /// What a library once delivered for one trace, as [`write_recording`] stored it.
    pub fn recording(path: &Path) -> Result<Self, RecordingError> {
        let recording = Recording::open(path)?;
        let (identity, behaviours) = (recording.identity(), recording.behaviours());
        let backend = Backend::Recording(Arc::new(recording));
        Ok(Self { identity, behaviours, probed: None, backend })
    }

    /// What it is.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// The release that is nearest to its behaviours.
    pub fn profile(&self) -> Profile {
        self.behaviours.release()
    }

    /// The switches with which the Rust decoder should give the same records.
    pub fn behaviours(&self) -> Behaviours {
        self.behaviours
    }

    /// Whether it runs a decoder that is not ours.
    pub fn is_live_native(&self) -> bool {
        self.identity.kind == EngineKind::Native
    }

    /// What there is to say about a library whatever the trace, such as its known defects.
    pub fn findings(&self) -> Vec<Finding> {
        self.findings_against(None)
    }

    /// As [`findings`](Self::findings), where any difference from `stated` is an error.
    pub fn findings_against(&self, stated: Option<Behaviours>) -> Vec<Finding> {
        releases::findings(self, stated)
    }

    /// Its behaviours in the form that is stored, unless the probes could not measure them.
    pub fn saved_probe(&self) -> Option<SavedProbe> {
        self.is_measured().then(|| SavedProbe::new(&self.identity, self.behaviours))
    }

    /// Stores its behaviours, its answers to the probes, and its records of `other` traces.
    pub fn save_probe(&self, path: &Path, other: &[(String, Records)]) -> io::Result<()> {
        match (self.saved_probe(), &self.probed) {
            (Some(saved), Some(probed)) => saved.write_with_answers(path, probed, other),
            _ => Err(io::Error::other("the probes did not measure the library")),
        }
    }

    fn is_measured(&self) -> bool {
        self.probed.as_ref().is_none_or(|probed| probed.behaviours.is_some())
    }

    /// Decodes `trace` into `sink`.
    pub fn decode(&self, trace: &Trace<'_>, sink: &mut dyn Sink) -> Ending {
        match &self.backend {
            Backend::Rust => decode_in_rust(self.behaviours, trace, sink),
            Backend::Library(pool) => Ending::of(pool.decode(trace, sink)),
            Backend::Recording(recording) => Ending::of(recording.replay(trace, sink)),
        }
    }

    /// Digests the records where they arise: a library's never leave its process.
    pub(crate) fn digest(&self, trace: &Trace<'_>) -> (Ending, Digest) {
        let Backend::Library(pool) = &self.backend else {
            let mut digest = Digest::default();
            return (self.decode(trace, &mut digest), digest);
        };
        match pool.digest(trace) {
            Ok(digest) => (Ending::of(Ok(digest.status.unwrap_or(Status::ERROR))), digest),
            Err(failure) => (Ending::Failed(failure), Digest::default()),
        }
    }

    /// The file of a recording.
    pub(crate) fn recording_path(&self) -> Option<&Path> {
        match &self.backend {
            Backend::Recording(recording) => Some(recording.path()),
            _ => None,
        }
    }
}

fn decode_in_rust(behaviours: Behaviours, trace: &Trace<'_>, sink: &mut dyn Sink) -> Ending {
    let decode = || {
        let mut decoder = Decoder::with_behaviours(behaviours, trace.isa());
        let result = match trace.input() {
            Input::Bytes(bytes) => decoder.decode(bytes, sink),
            Input::File(path) => decoder.decode_reader(std::fs::File::open(path)?, sink),
        };
        if let Some(offset) = decoder.cut_packet() {
            _ = trace.cut_packet.set(offset);
        }
        _ = trace.unknown_to.set(decoder.met_unknown_packet().then_some(behaviours));
        Ok::<_, io::Error>(result)
    };
    match panic::catch_unwind(AssertUnwindSafe(decode)) {
        Ok(Ok(Ok(()))) => Ending::Decoded,
        Ok(Ok(Err(error))) => Ending::Rejected(error.to_string()),
        Ok(Err(error)) => Ending::Failed(unavailable(format!("could not open the trace: {error}"))),
        Err(panic) => Ending::Failed(Failure::of_panic(&*panic)),
    }
}

fn unavailable(message: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Unavailable, message)
}
