//! The release that the library follows, and the words in which it describes things.

use std::env;
use std::ffi::{CStr, CString};
use std::sync::LazyLock;

use rocprof_oracle_records::{Info, Status};
use rocprof_oracle_sqtt::{Behaviours, Profile, Switch};

/// Read once, so that every answer of one process agrees. `None` if the variable is wrong.
pub(crate) static PROFILE: LazyLock<Option<Behaviours>> =
    LazyLock::new(|| match env::var_os("ROCPROF_ORACLE_PROFILE").filter(|name| !name.is_empty()) {
        Some(name) => name.to_str()?.parse().ok(),
        None => Some(default_with_events()),
    });

/// rocprofiler-sdk takes the symbols of the handle interface as a promise of event and dispatch
/// records, so the default release gets those of 0.2.
fn default_with_events() -> Behaviours {
    let of_events =
        [Switch::EventsAndDispatches, Switch::EventMeIsOneBit, Switch::Gfx9LoadsArePerPipe];
    let as_in_0_2 =
        |all: Behaviours, switch: Switch| all.with(switch, switch.is_on_in(Profile::V0_2));
    of_events.into_iter().fold(Behaviours::default(), as_in_0_2)
}

pub(crate) static IDENTITY: LazyLock<CString> = LazyLock::new(|| {
    let profile = PROFILE.map_or("unknown", |profile| profile.release().name());
    let text = format!("rocprof-oracle {} profile {profile}", env!("CARGO_PKG_VERSION"));
    CString::new(text).unwrap_or_default()
});

/// The major, minor and patch numbers of the release that it follows.
pub(crate) fn version() -> Option<[u32; 3]> {
    let mut parts = PROFILE.as_ref()?.release().name().split('.').flat_map(str::parse);
    Some([(); 3].map(|()| parts.next().unwrap_or(0)))
}

pub(crate) fn info_text(info: Info) -> &'static CStr {
    match info {
        Info::NONE => c"NONE",
        Info::DATA_LOST => c"Data Lost: the hardware dropped packets.",
        Info::STITCH_INCOMPLETE => c"Stitch Incomplete: some instructions match no code.",
        Info::WAVE_INCOMPLETE => c"Wave incomplete: the trace ends while waves are running.",
        _ => c"Unknown info",
    }
}

/// The enumerator's name, which is what AMD's library gives and callers may match.
pub(crate) fn status_text(status: Status) -> &'static CStr {
    match status {
        Status::SUCCESS => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS",
        // A library has no other way to say why it refuses every trace.
        Status::ERROR if PROFILE.is_none() => {
            c"ROCPROF_ORACLE_PROFILE is not a decoder release such as 0.1.6 or 0.2"
        }
        Status::ERROR => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR",
        Status::OUT_OF_RESOURCES => {
            c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES"
        }
        Status::INVALID_ARGUMENT => {
            c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT"
        }
        Status::INVALID_SHADER_DATA => {
            c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA"
        }
        Status::NOT_IMPLEMENTED => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED",
        _ => c"STATUS_UNKNOWN",
    }
}
