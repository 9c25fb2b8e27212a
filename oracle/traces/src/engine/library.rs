//! The child processes that hold one library.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rocprof_oracle_native::locate_library;
use rocprof_oracle_native::worker::{self, Description, Job, Limits};
use rocprof_oracle_records::{Sink, Status};

use super::unavailable;
use crate::compare::Digest;
use crate::{Failure, FailureKind, LoadError, Trace};

/// What is taken off the default time once a library has hung, so that a hundred more hangs take
/// minutes and not an hour.
const TIMEOUT_CUT_AFTER_HANG: Duration = Duration::from_secs(9);

type Worker = worker::Worker<Digest>;

/// How a library is run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LibraryOptions {
    /// The time for one trace. By default 10 s, and 1 s more for each MB.
    pub timeout: Option<Duration>,
    /// Bytes of address space, where 0 is no limit. By default 4 GiB, and 64 times the trace.
    pub memory: Option<u64>,
    /// The program that calls [`serve_library`] when it is given the argument `decoder-worker`. By
    /// default this one.
    pub worker: Option<PathBuf>,
    /// Whether to probe even a published binary, whose behaviours are known by its hash.
    pub always_probes: bool,
}

/// The whole of a child's work: loads the library that its parent names, and decodes for it.
pub fn serve_library() -> io::Result<()> {
    worker::serve::<Digest>()
}

#[derive(Debug)]
pub(super) struct LibraryPool {
    pub(super) path: PathBuf,
    /// Nothing, if the library died while it loaded.
    pub(super) description: Option<Description>,
    options: LibraryOptions,
    idle: Mutex<Vec<Worker>>,
    has_hung: AtomicBool,
}

impl LibraryPool {
    pub(super) fn open(name: &Path, options: &LibraryOptions) -> Result<Self, LoadError> {
        let mut pool = Self {
            path: locate_library(name)
                .ok_or_else(|| LoadError::new(name, "no such library file"))?,
            description: None,
            options: options.clone(),
            idle: Mutex::default(),
            has_hung: AtomicBool::new(false),
        };
        match pool.start().inspect_err(|failure| pool.note(failure)) {
            Ok(worker) => {
                let worker = worker?;
                pool.description = Some(worker.description().clone());
                pool.idle().push(worker);
            }
            Err(failure) if failure.kind == FailureKind::Unavailable => {
                return Err(LoadError::new(name, format!("its process {failure}")));
            }
            Err(_) => {}
        }
        Ok(pool)
    }

    pub(super) fn decode(&self, trace: &Trace<'_>, sink: &mut dyn Sink) -> Result<Status, Failure> {
        self.with_worker(|worker| worker.decode(self.job(trace), sink))
    }

    pub(super) fn digest(&self, trace: &Trace<'_>) -> Result<Digest, Failure> {
        self.with_worker(|worker| worker.fold(self.job(trace)))
    }

    /// The next trace gets a new process.
    pub(super) fn end_idle_workers(&self) {
        self.idle().clear();
    }

    /// Lends a worker, and takes it back only if it is still sound.
    fn with_worker<T>(
        &self,
        work: impl FnOnce(&mut Worker) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let attempt = || {
            let idle = self.idle().pop();
            let mut worker = match idle {
                Some(worker) => worker,
                None => self.start()?.map_err(|error| unavailable(format!("is gone: {error}")))?,
            };
            let result = work(&mut worker)?;
            self.idle().push(worker);
            Ok(result)
        };
        attempt().inspect_err(|failure| self.note(failure))
    }

    fn start(&self) -> Result<Result<Worker, LoadError>, Failure> {
        let program = (self.options.worker.clone().map_or_else(std::env::current_exe, Ok))
            .map_err(|error| unavailable(format!("could not be started: {error}")))?;
        let mut command = Command::new(program);
        command.arg("decoder-worker");
        Worker::start(command, &self.path, self.limits(0).time)
    }

    fn job<'a>(&self, trace: &'a Trace<'_>) -> Job<'a> {
        let mut job = Job::new(trace.input(), trace.isa(), self.limits(trace.bytes()));
        job.listing = trace.isa().listing();
        job
    }

    fn limits(&self, trace_bytes: u64) -> Limits {
        let mut limits = Limits::for_trace(trace_bytes);
        if self.has_hung.load(Ordering::Relaxed) {
            limits.time -= TIMEOUT_CUT_AFTER_HANG;
        }
        limits.time = self.options.timeout.unwrap_or(limits.time);
        limits.memory = self.options.memory.or(limits.memory).filter(|&bytes| bytes > 0);
        limits
    }

    fn note(&self, failure: &Failure) {
        self.has_hung.fetch_or(failure.kind == FailureKind::Hang, Ordering::Relaxed);
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
