use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use serde::{Deserialize, Serialize};

/// The ways in which a child can fail to answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FailureKind {
    /// A signal ended it, or it broke its interface.
    Crash,
    /// It used up its time.
    Hang,
    /// It exited before it was done, whatever the status.
    Exit,
    /// It printed, or delivered, more than any honest run does.
    Flood,
    /// It could not be started or could not read its input, which is no fault of its code.
    Unavailable,
}

/// Why a child gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Failure {
    /// Which way.
    pub kind: FailureKind,
    /// What it did, to follow its name: "crashed with signal 11 (SIGSEGV)".
    pub message: String,
    /// The end of what it printed, without control characters.
    pub output: String,
}

impl Failure {
    /// A failure with nothing printed.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), output: String::new() }
    }

    /// The crash that a caught panic stands for.
    pub fn of_panic(panic: &(dyn std::any::Any + Send)) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Self::new(FailureKind::Crash, format!("crashed: {text}"))
    }

    pub(super) fn of_ending(status: ExitStatus) -> Self {
        let Some(signal) = status.signal() else {
            let code = status.code().unwrap_or_default();
            return Self::new(FailureKind::Exit, format!("exited early, with status {code}"));
        };
        let name = match signal {
            libc::SIGSEGV => " (SIGSEGV)",
            libc::SIGABRT => " (SIGABRT)",
            libc::SIGBUS => " (SIGBUS)",
            libc::SIGFPE => " (SIGFPE)",
            libc::SIGILL => " (SIGILL)",
            libc::SIGTRAP => " (SIGTRAP)",
            libc::SIGTERM => " (SIGTERM)",
            libc::SIGKILL => " (SIGKILL, as when the machine runs out of memory)",
            _ => "",
        };
        Self::new(FailureKind::Crash, format!("crashed with signal {signal}{name}"))
    }
}
