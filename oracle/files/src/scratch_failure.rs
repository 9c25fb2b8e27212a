//! Failures to write under `TMPDIR`, which are never the fault of an input.
//!
//! Readers turn an error into a finding about their file, and recognition passes the file over. So
//! each failure is also noted here, where the job that called them can see it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How many failures the process has had, and the message of the last.
static FAILURES: Mutex<(u64, String)> = Mutex::new((0, String::new()));

fn failures() -> MutexGuard<'static, (u64, String)> {
    FAILURES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes that writing under `TMPDIR` failed with `error`, and gives an error that names the folder.
pub fn scratch_failure(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    let message =
        format!("cannot write to the scratch folder {} (TMPDIR): {error}", folder.display());
    let mut failures = failures();
    *failures = (failures.0 + 1, message.clone());
    io::Error::other(message)
}

/// Tells whether writing under `TMPDIR` has failed since it was started, on any thread.
#[derive(Debug)]
pub struct ScratchWatch(u64);

impl ScratchWatch {
    /// Starts to watch.
    pub fn start() -> Self {
        Self(failures().0)
    }

    /// The last failure, if there was any.
    pub fn check(&self) -> io::Result<()> {
        match &*failures() {
            (count, _) if *count == self.0 => Ok(()),
            (_, message) => Err(io::Error::other(message.clone())),
        }
    }
}

/// Copies `input` to a new file under `TMPDIR`. An error of `input` is returned as it is.
pub fn copy_to_scratch(input: &mut impl Read, target: &Path) -> io::Result<u64> {
    struct ScratchFile(File);

    impl Write for ScratchFile {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.write_all(bytes).map(|()| bytes.len()).map_err(scratch_failure)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    io::copy(input, &mut ScratchFile(File::create_new(target).map_err(scratch_failure)?))
}
