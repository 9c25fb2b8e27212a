//! Standard output and standard error, for every command.
//!
//! `println!` panics on a closed pipe or a full disk, so no command uses it.

use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};

pub(crate) use rocprof_oracle::render::{escape, escape_lines};
use serde::Serialize;

const BUFFER_BYTES: usize = 64 << 10;

/// The values of `--format`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum OutputFormat {
    #[default]
    Text,
    Json,
}

/// Standard output for a stream of results, which must be flushed at the end.
///
/// When the reader goes away, as `head` does, the process ends quietly with status 0. A command
/// whose status is a verdict uses [`print()`] instead.
pub(crate) fn stream() -> impl Write {
    BufWriter::with_capacity(BUFFER_BYTES, Stream(io::stdout().lock()))
}

struct Stream(StdoutLock<'static>);

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(end_if_closed)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().map_err(end_if_closed)
    }
}

fn end_if_closed(error: io::Error) -> io::Error {
    if error.kind() == ErrorKind::BrokenPipe {
        rocprof_oracle_files::remove_temporaries_and(|| std::process::exit(0));
    }
    name_stdout(error)
}

fn name_stdout(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write to standard output: {error}"))
}

/// Prints a finished result, in colour only on a terminal. A closed pipe is no error, so that the
/// exit status is still the verdict.
pub(crate) fn print(text: &str) -> io::Result<()> {
    let mut stdout = anstream::stdout().lock();
    ignore_if_closed(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

/// Prints `value` as indented JSON. A closed pipe is no error.
pub(crate) fn print_json(value: &impl Serialize) -> io::Result<()> {
    let text = serde_json::to_string_pretty(value)? + "\n";
    ignore_if_closed(io::stdout().write_all(text.as_bytes()))
}

fn ignore_if_closed(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(name_stdout(error)),
        _ => Ok(()),
    }
}

/// Prints a message on standard error, with its control characters escaped.
pub(crate) fn tell(message: impl std::fmt::Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{}", escape_lines(&message.to_string()));
}
