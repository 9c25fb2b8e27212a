//! The parent's end of the connection.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{self, Command, ExitStatus};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::output::{self, Output};
use super::{Failure, FailureKind, frame};

/// How often a silent child is looked at.
const POLL: Duration = Duration::from_millis(50);
/// How long a child may take to start and call [`Parent::connect`](super::Parent::connect).
const STARTUP: Duration = Duration::from_secs(60);

/// A running child. Dropping it kills the child and whatever the child started.
#[derive(Debug)]
pub struct Child {
    link: BufReader<Link>,
    /// Keeps the spawning thread alive, since the child is killed when that thread ends.
    _lifeline: mpsc::Sender<()>,
}

impl Child {
    /// Starts `command`, which must call [`Parent::connect`](super::Parent::connect) first thing.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(POLL))?;
        socket.set_write_timeout(Some(POLL))?;
        let (printed, pipe) = io::pipe()?;
        // In a group of its own, a Ctrl-C cannot reach it and pass for a crash.
        command
            .stdin(OwnedFd::from(theirs))
            .stdout(pipe.try_clone()?)
            .stderr(pipe)
            .process_group(0);

        let output = Arc::new(Output::default());
        let (lifeline, dropped) = mpsc::channel();
        let (report, spawned) = mpsc::channel();
        let drained = Arc::clone(&output);
        thread::Builder::new().spawn(move || {
            _ = report.send(command.spawn());
            drop(command);
            drained.drain(printed);
            _ = dropped.recv();
        })?;
        let process = spawned.recv().map_err(io::Error::other)??;

        let link = Link {
            process,
            socket,
            output,
            allowed: STARTUP,
            waited: Duration::ZERO,
            reaped: false,
        };
        let mut child =
            Self { link: BufReader::with_capacity(64 << 10, link), _lifeline: lifeline };
        child.receive::<()>().map_err(|failure| {
            io::Error::other(format!("the child {failure} while starting. {}", failure.output))
        })?;
        Ok(child)
    }

    /// Starts a new allowance of time and of printed output. Only time spent waiting for the child
    /// counts, so a slow consumer of its answers cannot make it look hung.
    pub fn allow(&mut self, time: Duration) {
        let link = self.link.get_mut();
        (link.allowed, link.waited) = (time, Duration::ZERO);
        link.output.restart();
    }

    /// Sends one value. After a failure the child is gone.
    pub(crate) fn send(&mut self, value: &impl Serialize) -> Result<(), Failure> {
        let link = self.link.get_mut();
        frame::write(link, value).map_err(|error| link.diagnose(&error))
    }

    /// Waits for one value. After a failure the child is gone.
    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Failure> {
        frame::read(&mut self.link).map_err(|error| self.link.get_mut().diagnose(&error))
    }
}

/// The socket, with every wait on it charged to the child's allowance.
#[derive(Debug)]
struct Link {
    process: process::Child,
    socket: UnixStream,
    output: Arc<Output>,
    allowed: Duration,
    waited: Duration,
    reaped: bool,
}

impl Link {
    fn wait_for<T>(&mut self, mut step: impl FnMut(&UnixStream) -> io::Result<T>) -> io::Result<T> {
        loop {
            let start = Instant::now();
            let result = step(&self.socket);
            // A much longer wait means that this process was suspended.
            self.waited += start.elapsed().min(2 * POLL);
            if self.output.is_flood() || self.waited > self.allowed {
                return Err(ErrorKind::TimedOut.into());
            }
            match result {
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    // The socket stays open after its end if a process that it started holds it.
                    if self.has_ended() {
                        return Err(ErrorKind::UnexpectedEof.into());
                    }
                }
                result => return result,
            }
        }
    }

    /// Does not reap the child, so that its id cannot be reused before its group is killed.
    fn has_ended(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let id = WaitId::Pid(Pid::from_child(&self.process));
        self.reaped || !matches!(rustix::process::waitid(id, options), Ok(None))
    }

    /// Gives a child that closed the socket a second to finish dying.
    fn ends_soon(&self) -> bool {
        (0..1000).any(|_| {
            thread::sleep(Duration::from_millis(1));
            self.has_ended()
        })
    }

    fn kill(&mut self) -> io::Result<ExitStatus> {
        if !std::mem::replace(&mut self.reaped, true) {
            _ = rustix::process::kill_process_group(Pid::from_child(&self.process), Signal::KILL);
            _ = self.process.kill();
        }
        self.process.wait()
    }

    fn diagnose(&mut self, error: &io::Error) -> Failure {
        let mut failure = if self.output.is_flood() {
            let limit = output::MAX_BYTES >> 20;
            Failure::new(
                FailureKind::Flood,
                format!("flooded its output with more than {limit} MiB"),
            )
        } else if error.kind() == ErrorKind::TimedOut {
            let seconds = self.allowed.as_secs_f64();
            Failure::new(FailureKind::Hang, format!("hangs: timed out after {seconds:.1} s"))
        } else if error.kind() != ErrorKind::InvalidData
            && self.ends_soon()
            && let Ok(status) = self.kill()
        {
            Failure::of_ending(status)
        } else {
            Failure::new(FailureKind::Crash, "closed or wrote to a file descriptor of its host")
        };
        _ = self.kill();
        failure.output = self.output.tail();
        failure
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.wait_for(|mut socket| socket.read(buffer))
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait_for(|mut socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        _ = self.kill();
    }
}
