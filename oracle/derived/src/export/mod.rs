//! Captures in forms that people can look at: the viewer's files, a timeline, and SQL tables.
//!
//! The caller decodes, so that any decoder will do. Records are written as they come; only the
//! program, one wave and the names of the wave files are held in memory.

mod capture;
mod code;
mod convert;
mod function;
mod names;
mod tables;
mod timeline;
mod viewer;

use std::io;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::shown;
use rocprof_oracle_records::Batch;

pub use capture::{Capture, captures};
pub use code::Code;
pub use convert::{Converted, Format, convert};
pub use tables::write_tables;
pub use timeline::is_timeline;

use code::CaptureCode;
use names::Names;

/// Takes the records of a trace, with the program that the decoder had.
pub type Take<'a> = dyn FnMut(&dyn Code, Batch<'_>) + 'a;
/// Decodes the trace or fixture at a path. An error ends the job, and nothing is written.
pub type Decode<'a, E> = dyn FnMut(&Path, &mut Take<'_>) -> Result<(), E> + 'a;

/// Why nothing was written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", shown(path))]
pub struct Error {
    path: PathBuf,
    cause: io::Error,
}

impl Error {
    fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self { path: path.to_owned(), cause }
    }

    fn refusal(path: &Path, cause: impl Into<String>) -> Self {
        Self::at(path)(io::Error::other(cause.into()))
    }
}

/// Something that is written from the records of one capture.
trait Target {
    /// `code` already knows the instructions and kernels of `batch`.
    fn add(&mut self, shader_engine: u32, batch: Batch<'_>, code: &CaptureCode) -> io::Result<()>;

    fn finish(self: Box<Self>, code: &CaptureCode) -> io::Result<()>;
}

/// Decodes `capture` once for all `targets`. Failures to write name `destination`.
fn export<E: From<Error>>(
    capture: &Capture,
    decode: &mut Decode<'_, E>,
    mut targets: Vec<Box<dyn Target + '_>>,
    destination: &Path,
) -> Result<CaptureCode, E> {
    let mut code = CaptureCode::new(capture.output.as_ref().map(Names::read).unwrap_or_default());
    for (shader_engine, trace) in &capture.traces {
        let mut written = Ok(());
        decode(trace, &mut |program, batch| {
            if written.is_ok() {
                code.add(batch, program);
                written =
                    targets.iter_mut().try_for_each(|it| it.add(*shader_engine, batch, &code));
            }
        })?;
        written.map_err(Error::at(destination))?;
    }
    targets.into_iter().try_for_each(|it| it.finish(&code)).map_err(Error::at(destination))?;
    Ok(code)
}
