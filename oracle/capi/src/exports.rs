//! The exported functions. Their callers keep the contracts of AMD's header; a null pointer or an
//! unknown handle is `INVALID_ARGUMENT`.

#![expect(unsafe_code, reason = "the C boundary")]

use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use rocprof_oracle_records::{Info, Status};

use crate::callbacks::{Callback, DataFunction, Delivery, IsaFunction, TraceFunction, bytes};
use crate::code_objects::{CodeObjects, LoadedObject};
use crate::filter::{Filter, Requests};
use crate::handles::Handle;
use crate::identity;
use crate::parse::{Input, parse};

/// Runs the body of an exported function, so that no panic reaches C.
fn guarded(body: impl FnOnce() -> Result<(), Status>) -> Status {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Status::ERROR));
    outcome.err().unwrap_or(Status::SUCCESS)
}

fn callback<F>(function: Option<F>, userdata: *mut c_void) -> Result<Callback<F>, Status> {
    function.map(|function| Callback { function, userdata }).ok_or(Status::INVALID_ARGUMENT)
}

/// Tells this library from AMD's, which lacks the function.
#[unsafe(no_mangle)]
extern "C" fn rocprof_oracle_identity() -> *const c_char {
    identity::IDENTITY.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_get_info_string(info: Info) -> *const c_char {
    identity::info_text(info).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_get_status_string(status: Status) -> *const c_char {
    identity::status_text(status).as_ptr()
}

#[repr(C)]
struct Version {
    size: u64,
    numbers: [u32; 3],
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_get_version(version: *mut Version) -> Status {
    guarded(|| {
        // SAFETY: the caller gives null or a struct of its own.
        let version = unsafe { version.as_mut() }.ok_or(Status::INVALID_ARGUMENT)?;
        version.numbers = identity::version().ok_or(Status::ERROR)?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_parse_data(
    data: Option<DataFunction>,
    trace: Option<TraceFunction>,
    isa: Option<IsaFunction>,
    userdata: *mut c_void,
) -> Status {
    guarded(|| {
        let input = Input::Pulled(callback(data, userdata)?);
        let delivery = Delivery { callback: callback(trace, userdata)?, filter: Filter::default() };
        parse(input, Some(callback(isa, userdata)?), &CodeObjects::default(), delivery)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_create_handle(handle: *mut Handle) -> Status {
    guarded(|| {
        if handle.is_null() {
            return Err(Status::INVALID_ARGUMENT);
        }
        // SAFETY: the caller gives room for a handle.
        unsafe { handle.write(Handle::create()) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_destroy_handle(handle: Handle) -> Status {
    guarded(|| handle.destroy())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_set_isa_callback(
    handle: Handle,
    isa: Option<IsaFunction>,
    userdata: *mut c_void,
) -> Status {
    guarded(|| handle.with(|instance| instance.isa = callback(isa, userdata).ok()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_set_se_data_callback(
    handle: Handle,
    data: Option<DataFunction>,
    userdata: *mut c_void,
) -> Status {
    guarded(|| handle.with(|instance| instance.data = callback(data, userdata).ok()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_set_record_filter(
    handle: Handle,
    requests: *const Requests,
) -> Status {
    // SAFETY: the caller gives null, or structs that state their sizes.
    let read = || unsafe { Filter::read(requests) };
    guarded(|| handle.with(|instance| read().map(|filter| instance.filter = filter))?)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_codeobj_load(
    handle: Handle,
    id: u64,
    load_address: u64,
    load_size: u64,
    elf: *const u8,
    elf_size: u64,
) -> Status {
    guarded(|| {
        // SAFETY: the caller gives that many bytes, which are copied before the call returns.
        let object = LoadedObject::new(unsafe { bytes(elf, elf_size) }, load_address, load_size)?;
        handle.with(|instance| instance.code_objects.load(id, object))
    })
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_codeobj_unload(handle: Handle, id: u64) -> Status {
    guarded(|| handle.with(|instance| instance.code_objects.unload(id))?)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprof_trace_decoder_parse(
    handle: Handle,
    data: *const u8,
    size: u64,
    trace: Option<TraceFunction>,
    userdata: *mut c_void,
) -> Status {
    guarded(|| {
        let instance = handle.with(|instance| instance.clone())?;
        let input = match instance.data {
            Some(data) => Input::Pulled(data),
            None if data.is_null() && size > 0 => return Err(Status::INVALID_ARGUMENT),
            // SAFETY: the caller gives that many bytes for the length of the call.
            None => Input::One(unsafe { bytes(data, size) }),
        };
        let delivery = Delivery { callback: callback(trace, userdata)?, filter: instance.filter };
        parse(input, instance.isa, &instance.code_objects, delivery)
    })
}

/// Exports functions that only refuse, so that a program which links to them still starts. A C
/// callee may ignore its arguments.
macro_rules! not_implemented {
    ($($name:ident),*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> Status {
            Status::NOT_IMPLEMENTED
        }
    )*};
}

not_implemented!(rocprof_trace_decoder_quick_scan, rocprof_trace_decoder_build_standalone);

#[cfg(test)]
mod tests {
    use std::ptr::{null, null_mut};

    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_leaves_the_handles_usable() {
        let handle = Handle::create();
        assert_eq!(guarded(|| handle.with(|_| panic!("a defect"))), Status::ERROR);
        assert_eq!(rocprof_trace_decoder_destroy_handle(handle), Status::SUCCESS);
    }

    #[test]
    fn nulls_and_a_destroyed_handle_are_invalid_arguments() {
        let (live, gone) = (Handle::create(), Handle::create());
        gone.destroy().unwrap();
        // SAFETY: every pointer is null.
        let statuses = unsafe {
            [
                rocprof_trace_decoder_create_handle(null_mut()),
                rocprof_trace_decoder_get_version(null_mut()),
                rocprof_trace_decoder_parse_data(None, None, None, null_mut()),
                rocprof_trace_decoder_parse(live, null(), 8, None, null_mut()),
                rocprof_trace_decoder_codeobj_load(live, 1, 0, 0, null(), 8),
                rocprof_trace_decoder_set_isa_callback(gone, None, null_mut()),
                rocprof_trace_decoder_codeobj_unload(gone, 1),
                rocprof_trace_decoder_destroy_handle(gone),
            ]
        };
        assert_eq!(statuses, [Status::INVALID_ARGUMENT; 8]);
    }
}
