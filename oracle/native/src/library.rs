//! A decoder library loaded into this process.

#![expect(unsafe_code, reason = "the C boundary")]

use std::error::Error;
use std::ffi::{CStr, c_char};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rocprof_oracle_records::{Batch, Info, Isa, Sink, Status};
use serde::{Deserialize, Serialize};

use crate::abi;
use crate::buffer::Buffer;
use crate::callbacks::{Call, on_data, on_isa, on_records};
use crate::handle::{Handle, HandleApi};

/// The 0.1 releases fill a table on first use, without a lock.
static PARSE_DATA_LOCK: Mutex<()> = Mutex::new(());

/// Why a file cannot serve as a decoder.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} is not a usable decoder library: {cause}", path.display())]
#[non_exhaustive]
pub struct LoadError {
    /// The file.
    pub path: PathBuf,
    /// What the loader said, or what is missing.
    pub cause: String,
}

impl LoadError {
    /// The error that `path` is unusable for this reason.
    pub fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// What a library's version call returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the parts of a version number")]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// A `librocprof-trace-decoder.so` in this process, which a crash of the library takes with it.
#[derive(Debug)]
pub struct Library {
    code: libloading::Library,
    parse_data: Option<abi::ParseData>,
    handle_api: Option<HandleApi>,
}

impl Library {
    /// Loads a library that has `parse_data`, the handle API or both. This runs its initialisers.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        // SAFETY: the caller names a library that it trusts to keep the decoder's contract.
        let code = unsafe { libloading::Library::new(path.as_os_str()) }
            .map_err(|cause| LoadError::new(path, cause.source().unwrap_or(&cause)))?;
        // SAFETY: the type is that of the function's declaration.
        let parse_data = unsafe { function(&code, "parse_data") };
        let handle_api = HandleApi::resolve(&code);
        if parse_data.is_none() && handle_api.is_none() {
            let cause = "it exports neither rocprof_trace_decoder_parse_data nor the handle API";
            return Err(LoadError::new(path, cause));
        }
        Ok(Self { code, parse_data, handle_api })
    }

    /// Decodes one whole trace, through the handle API if the library has it. The status is also
    /// the sink's last batch. `isa` and `sink` must not start another parse.
    pub fn parse(&self, trace: &[u8], isa: &dyn Isa, sink: &mut dyn Sink) -> Status {
        self.parse_chunks([trace], isa, sink)
    }

    /// Decodes several traces, each whole and with its header, up to the first that fails.
    pub fn parse_chunks(
        &self,
        chunks: impl IntoIterator<Item = impl AsRef<[u8]>>,
        isa: &dyn Isa,
        sink: &mut dyn Sink,
    ) -> Status {
        let status = (chunks.into_iter())
            .map(|chunk| self.parse_buffer(&mut Buffer::copy_of(chunk.as_ref()), isa, sink))
            .find(|&status| status != Status::SUCCESS)
            .unwrap_or(Status::SUCCESS);
        sink.accept(Batch::Status(status));
        status
    }

    /// Decodes one trace, and leaves it to the caller to deliver the status.
    pub(crate) fn parse_buffer(
        &self,
        trace: &mut Buffer,
        isa: &dyn Isa,
        sink: &mut dyn Sink,
    ) -> Status {
        let (Some(parse_data), None) = (self.parse_data, &self.handle_api) else {
            return match self.create_handle() {
                Ok(mut handle) => handle.parse_buffer(trace, Some(isa), sink),
                Err(status) => status,
            };
        };
        let _alone = PARSE_DATA_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the callbacks expect a `Call`, which outlives the parse.
        Call::new(Some(trace), isa, sink, false)
            .run(|call| unsafe { parse_data(on_data, on_records, on_isa, call) })
    }

    /// Whether it has the handle API of release 0.2.
    pub fn has_handle_api(&self) -> bool {
        self.handle_api.is_some()
    }

    /// A new decoder instance, or [`Status::NOT_IMPLEMENTED`] without the handle API.
    pub fn create_handle(&self) -> Result<Handle<'_>, Status> {
        Handle::create(self.handle_api.as_ref().ok_or(Status::NOT_IMPLEMENTED)?)
    }

    /// What its version call says. Releases before 0.2.2 have none.
    pub fn version(&self) -> Option<Version> {
        let size = size_of::<abi::Version>() as u64;
        let mut version = abi::Version { size, major: 0, minor: 0, patch: 0 };
        // SAFETY: the type is that of the declaration, and `version` states its own size.
        let status =
            unsafe { function::<abi::GetVersion>(&self.code, "get_version")?(&raw mut version) };
        let abi::Version { major, minor, patch, .. } = version;
        (status == Status::SUCCESS).then_some(Version { major, minor, patch })
    }

    /// How it describes itself, if it is this project's drop-in library and not AMD's.
    pub fn oracle_identity(&self) -> Option<String> {
        // SAFETY: the drop-in library's function takes nothing and returns a static string.
        unsafe {
            let identity = self.code.get::<abi::GetIdentity>("rocprof_oracle_identity").ok()?;
            Some(static_text(identity()).unwrap_or_default())
        }
    }

    /// The library's own words for a remark.
    pub fn info_string(&self, info: Info) -> Option<String> {
        // SAFETY: the type is that of the declaration, which returns a static string.
        unsafe { static_text(function::<abi::GetString>(&self.code, "get_info_string")?(info.0)) }
    }

    /// The library's own words for a status.
    pub fn status_string(&self, status: Status) -> Option<String> {
        // SAFETY: the type is that of the declaration, which returns a static string.
        unsafe {
            static_text(function::<abi::GetString>(&self.code, "get_status_string")?(status.0))
        }
    }
}

/// The function `rocprof_trace_decoder_<name>`.
///
/// # Safety
/// `F` is its type, and it is not called after `code` is dropped.
pub(crate) unsafe fn function<F: Copy>(code: &libloading::Library, name: &str) -> Option<F> {
    let name = format!("rocprof_trace_decoder_{name}");
    // SAFETY: passed on from the caller.
    unsafe { code.get::<F>(name.as_str()) }.ok().map(|symbol| *symbol)
}

/// # Safety
/// `text` is null or a C string.
unsafe fn static_text(text: *const c_char) -> Option<String> {
    // SAFETY: passed on from the caller.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}
