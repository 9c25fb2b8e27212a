//! The caller's three callbacks, as a source of buffers, an [`Isa`] and a [`Sink`].

#![expect(unsafe_code, reason = "the C boundary")]

use std::ffi::c_void;
use std::{ptr, slice};

use rocprof_oracle_records::{Batch, Isa, IsaInstruction, Pc, Sink, Status};
use rocprof_oracle_sqtt::Profile;

use crate::filter::{Filter, WAVE};
use crate::identity::PROFILE;
use crate::layouts;

// The types are safe to call because the functions that take them are not.
pub(crate) type DataFunction = extern "C" fn(*mut *const u8, *mut u64, *mut c_void) -> u64;
pub(crate) type TraceFunction = extern "C" fn(u32, *const c_void, u64, *mut c_void) -> Status;
pub(crate) type IsaFunction = extern "C" fn(*mut u8, *mut u64, *mut u64, Pc, *mut c_void) -> Status;

/// What AMD's library offers at first, and callers may rely on.
const FIRST_TEXT_BYTES: usize = 64;
const MAX_TEXT_BYTES: u64 = 1 << 20;
const SHORTEST_INSTRUCTION_BYTES: u64 = 4;

/// A C function, with the pointer that the caller wants back.
#[derive(Clone, Copy)]
pub(crate) struct Callback<F> {
    pub(crate) function: F,
    pub(crate) userdata: *mut c_void,
}

// SAFETY: the pointer is only handed back, on whichever thread the caller parses.
unsafe impl<F: Send> Send for Callback<F> {}

/// # Safety
/// Unless it is null, `data` points to `size` bytes that last for `'a`.
pub(crate) unsafe fn bytes<'a>(data: *const u8, size: u64) -> &'a [u8] {
    // SAFETY: passed on from the caller.
    if data.is_null() { &[] } else { unsafe { slice::from_raw_parts(data, size as usize) } }
}

impl Callback<DataFunction> {
    /// The next whole trace, or nothing at the end. It lasts until the next call.
    pub(crate) fn next_buffer(&mut self) -> &[u8] {
        let (mut data, mut size) = (ptr::null(), 0);
        match (self.function)(&raw mut data, &raw mut size, self.userdata) {
            0 => &[],
            // SAFETY: that is the callback's contract.
            _ => unsafe { bytes(data, size) },
        }
    }
}

impl Isa for Callback<IsaFunction> {
    fn instruction_at(&self, pc: Pc) -> Option<IsaInstruction<'_>> {
        let mut text = vec![0; FIRST_TEXT_BYTES];
        let ask = |text: &mut [u8]| {
            let (mut size, mut length) = (0, text.len() as u64);
            let status = (self.function)(
                text.as_mut_ptr(),
                &raw mut size,
                &raw mut length,
                pc,
                self.userdata,
            );
            (status, size, length)
        };
        let (mut status, mut size, mut length) = ask(&mut text);
        if status == Status::OUT_OF_RESOURCES && length <= MAX_TEXT_BYTES {
            text.resize(text.len().max(length as usize), 0);
            (status, size, length) = ask(&mut text);
        }
        text.truncate(length as usize);
        (status == Status::SUCCESS).then(|| IsaInstruction {
            text: String::from_utf8_lossy(&text).trim_end_matches('\0').to_owned().into(),
            size: size.max(SHORTEST_INSTRUCTION_BYTES),
        })
    }
}

/// The caller's callback for records, with the types that it has asked for.
pub(crate) struct Delivery {
    pub(crate) callback: Callback<TraceFunction>,
    pub(crate) filter: Filter,
}

impl Delivery {
    /// Like AMD's library, it goes on whatever the callback returns.
    fn call(&self, record_type: u32, records: *const c_void, count: usize) {
        let Callback { function, userdata } = self.callback;
        if self.filter.wants(record_type) {
            function(record_type, records, count as u64, userdata);
        }
    }

    fn deliver<T>(&self, record_type: u32, records: &[T]) {
        self.call(record_type, records.as_ptr().cast(), records.len());
    }

    fn deliver_as<R, T>(&self, record_type: u32, records: &[R], layout: impl Fn(&R) -> T) {
        if records.len() == 1 || self.filter.is_immediate(record_type) {
            records.iter().for_each(|record| self.deliver(record_type, &[layout(record)]));
        } else if self.filter.wants(record_type) {
            self.deliver(record_type, &records.iter().map(layout).collect::<Vec<_>>());
        }
    }
}

impl Sink for Delivery {
    fn accept(&mut self, batch: Batch<'_>) {
        match batch {
            Batch::GfxIp(major) => {
                // The pointer itself is the value.
                self.call(0, ptr::without_provenance(major as usize), 0);
            }
            Batch::Occupancy(records) => self.deliver_as(1, records, layouts::occupancy),
            Batch::PerfEvents(records) => self.deliver_as(2, records, layouts::perf_event),
            Batch::Wave(wave) => {
                let states_size = PROFILE.is_some_and(|it| it.release() >= Profile::V0_2);
                self.deliver(WAVE, &[layouts::wave(wave, states_size)]);
            }
            Batch::Info(info) => self.deliver(4, &[info]),
            Batch::Events(records) => self.deliver_as(5, records, layouts::event),
            Batch::ShaderData(records) => self.deliver_as(6, records, layouts::shader_data),
            Batch::Realtime(records) => self.deliver_as(7, records, layouts::realtime),
            Batch::RealtimeFrequency(hertz) => self.deliver(8, &[hertz]),
            Batch::OtherSimd(records) => self.deliver_as(9, records, layouts::other_simd),
            Batch::Dispatches(records) => self.deliver_as(10, records, layouts::dispatch),
            // The status is the call's result.
            _ => {}
        }
    }
}
