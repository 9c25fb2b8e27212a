//! A library's records for one trace, stored for machines that lack the library.
//!
//! The file is a [`Header`] line, and then the JSON lines of `decode`, the last being the status.

use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use rocprof_oracle_files::{AtomicFile, file_name, shown, stem};
use rocprof_oracle_native::worker::{Limits, batch_bytes};
use rocprof_oracle_records::{Batch, Sink, Status, jsonl};
use rocprof_oracle_sqtt::Behaviours;
use serde::{Deserialize, Serialize};

use super::identity::UNKNOWN_VERSION;
use super::unavailable;
use crate::{Engine, EngineKind, Failure, Identity, Trace};

const VERSION: u64 = 1;
const RECORD: &str = "recording";
const SUFFIX: &str = ".recording.jsonl";
const MAX_HEADER_BYTES: u64 = 64 << 10;

/// Why a recording could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", shown(path))]
#[non_exhaustive]
pub struct RecordingError {
    /// The recording.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: String,
}

#[derive(Debug, Serialize, Deserialize)]
struct Header {
    record: String,
    version: u64,
    /// Without its path, so that the file is the same wherever it is made. Its switches are part of
    /// its `profile`, so that a reader which does not know them refuses the file.
    decoder: Identity,
    trace_sha256: String,
    isa: String,
}

#[derive(Debug)]
pub(super) struct Recording {
    path: PathBuf,
    header: Header,
    behaviours: Behaviours,
}

impl Recording {
    pub(super) fn open(path: &Path) -> Result<Self, RecordingError> {
        let open = || {
            let header = read_header(&mut open_text(path)?)?;
            let behaviours = header.decoder.profile.parse().map_err(io::Error::other)?;
            Ok(Self { path: path.to_owned(), header, behaviours })
        };
        open().map_err(|error| failed(path, &error))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn behaviours(&self) -> Behaviours {
        self.behaviours
    }

    pub(super) fn identity(&self) -> Identity {
        let path = Some(shown(&self.path));
        let Identity { profile, switches, .. } = Identity::of_rust(self.behaviours);
        Identity {
            kind: EngineKind::Recording,
            path,
            profile,
            switches,
            ..self.header.decoder.clone()
        }
    }

    pub(super) fn replay(&self, trace: &Trace<'_>, sink: &mut dyn Sink) -> Result<Status, Failure> {
        let mut replay = || {
            if rocprof_oracle_files::sha256(trace.reader()?)? != self.header.trace_sha256 {
                return Err(io::Error::other("it was made from another trace"));
            }
            if trace.isa().fingerprint() != self.header.isa {
                return Err(io::Error::other("it was made with another ISA"));
            }
            let mut input = open_text(&self.path)?;
            read_header(&mut input)?;
            read_records(input, Limits::for_trace(trace.bytes()).record_bytes, sink)
        };
        replay()
            .map_err(|error| unavailable(format!("is unusable: {}", failed(&self.path, &error))))
    }
}

fn open_text(path: &Path) -> io::Result<impl BufRead> {
    Ok(io::BufReader::new(rocprof_oracle_files::utf8_reader(rocprof_oracle_files::open(path)?)))
}

fn read_header(input: &mut impl BufRead) -> io::Result<Header> {
    let mut line = String::new();
    input.take(MAX_HEADER_BYTES).read_line(&mut line)?;
    let invalid = |cause: String| io::Error::other(format!("line 1: {cause}"));
    let value: serde_json::Value = serde_json::from_str(&line).unwrap_or_default();
    if value["record"] != RECORD {
        return Err(invalid("not the header of a recording".into()));
    }
    if value["version"] != VERSION {
        let found = &value["version"];
        return Err(invalid(format!(
            "version {found} needs a newer rocprof-oracle; this one reads {VERSION}"
        )));
    }
    let header: Header =
        serde_json::from_value(value).map_err(|error| invalid(error.to_string()))?;
    match header.decoder.kind {
        EngineKind::Native => Ok(header),
        _ => Err(invalid("it is not of a native library".into())),
    }
}

/// A few kilobytes of gzip can hold more records than fit in memory, so they have a limit.
fn read_records(input: impl BufRead, limit: u64, sink: &mut dyn Sink) -> io::Result<Status> {
    let (mut status, mut bytes) = (None, 0);
    let mut forward = |batch: Batch<'_>| {
        status = if let Batch::Status(code) = batch { Some(code) } else { None };
        bytes += batch_bytes(batch);
        if bytes <= limit {
            sink.accept(batch);
        }
    };
    jsonl::read(input, &mut forward)
        .map_err(|error| io::Error::other(format!("line {}: {}", error.line + 1, error.cause)))?;
    if bytes > limit {
        return Err(io::Error::other("it holds far more records than the trace can account for"));
    }
    status.ok_or_else(|| io::Error::other("it is cut off: its last line is not a status"))
}

/// Stores what `library`, which must be a live native one, delivers for `trace`. The file is
/// gzipped if its name ends in `.gz`, and appears whole or not at all.
pub fn write_recording(
    library: &Engine,
    trace: &Trace<'_>,
    target: &Path,
) -> Result<(), RecordingError> {
    let write = || {
        if !library.is_live_native() {
            let cause = format!("only a native library is recorded, not {}", library.identity());
            return Err(io::Error::other(cause));
        }
        let file = AtomicFile::create(target)?;
        if target.extension().is_some_and(|extension| extension == "gz") {
            let packer = io::BufWriter::new(GzEncoder::new(file, Compression::default()));
            write_lines(library, trace, packer)?.into_inner()?.finish()?.commit()
        } else {
            write_lines(library, trace, file)?.commit()
        }
    };
    write().map_err(|error| failed(target, &error))
}

fn write_lines<W: Write>(library: &Engine, trace: &Trace<'_>, mut out: W) -> io::Result<W> {
    let header = Header {
        record: RECORD.into(),
        version: VERSION,
        decoder: Identity {
            path: None,
            profile: library.behaviours().to_string(),
            switches: Vec::new(),
            ..library.identity().clone()
        },
        trace_sha256: rocprof_oracle_files::sha256(trace.reader()?)?,
        isa: trace.isa().fingerprint(),
    };
    writeln!(out, "{}", serde_json::to_string(&header)?)?;
    let mut writer = jsonl::Writer::new(out);
    if let Some(failure) = library.decode(trace, &mut writer).failure() {
        return Err(io::Error::other(format!("{} {failure}", library.identity())));
    }
    match trace.isa().shortfall() {
        Some(cause) => Err(io::Error::other(format!("the ISA is incomplete: {cause}"))),
        None => writer.finish(),
    }
}

/// The name under which `check` finds a recording of `library` beside `trace`.
pub fn recording_name(trace: &Path, library: &Engine) -> String {
    format!("{}.{}{SUFFIX}.gz", stem(trace), library.identity().version)
}

/// Whether `path` is `<stem>[.<version>].recording.jsonl[.gz]` for a trace of this stem.
pub(crate) fn is_recording_of(path: &Path, stem: &str) -> bool {
    let name = file_name(path);
    let label = name.strip_suffix(".gz").unwrap_or(&name).strip_suffix(SUFFIX);
    label.and_then(|label| label.strip_prefix(stem)).is_some_and(|label| {
        // Any other label may be part of another trace's name.
        let is_version = |version: &str| {
            let is_numbered = version.split('.').map(str::parse::<u32>).all(|part| part.is_ok());
            version == UNKNOWN_VERSION
                || is_numbered && matches!(version.matches('.').count(), 1 | 2)
        };
        label.is_empty() || label.strip_prefix('.').is_some_and(is_version)
    })
}

fn failed(path: &Path, error: &io::Error) -> RecordingError {
    RecordingError { path: path.to_owned(), cause: error.to_string() }
}
