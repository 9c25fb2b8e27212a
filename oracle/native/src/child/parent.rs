//! The child's end of the connection.

use std::fs::File;
use std::io::{self, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use rustix::process::{self, Resource, Rlimit, Signal};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::frame;

/// The process that started this one with [`Child::spawn`](super::Child::spawn).
#[derive(Debug)]
pub struct Parent(BufReader<UnixStream>);

impl Parent {
    /// Takes over the connection. From here on this process dies with its parent, and leaves no
    /// core file. Call it before loading anything.
    pub fn connect() -> io::Result<Self> {
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
        restore_fault_signals();
        let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        socket.local_addr().map_err(|_| io::Error::other("this command is for internal use"))?;
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        // This fails if the parent died before the signal was asked for.
        frame::write(&mut socket, &())?;
        Ok(Self(BufReader::new(socket)))
    }

    /// Sends one value.
    pub fn send(&mut self, value: &impl Serialize) -> io::Result<()> {
        frame::write(self.0.get_mut(), value)
    }

    /// Waits for one value.
    pub(crate) fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        frame::read(&mut self.0)
    }
}

/// Rust's handler for stack overflows returns from any other fault, to let it happen again. One that
/// a library raised itself does not, so the library would carry on where a C host would have died.
#[expect(unsafe_code, reason = "the C boundary")]
fn restore_fault_signals() {
    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        // SAFETY: the default action runs no code of this process.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

/// Limits this process's address space, or lifts an earlier limit, within what its own parent
/// allows.
pub(crate) fn limit_memory(bytes: Option<u64>) -> io::Result<()> {
    let maximum = process::getrlimit(Resource::As).maximum;
    let current = bytes.into_iter().chain(maximum).min();
    Ok(process::setrlimit(Resource::As, Rlimit { current, maximum })?)
}
