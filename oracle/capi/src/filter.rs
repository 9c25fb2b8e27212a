//! The record types that a caller asks for.

#![expect(unsafe_code, reason = "the C boundary")]

use rocprof_oracle_records::Status;

pub(crate) const WAVE: u32 = 3;
/// Decoded marker words, which only a caller that asks for them gets. It is the last type.
const MARKER: u32 = 11;
/// Occupancy, shaderdata, realtime and markers, which otherwise come in batches.
const MAY_BE_IMMEDIATE: [u32; 4] = [1, 6, 7, MARKER];
const IMMEDIATE: u32 = 1;

/// A later release may add fields to this and to [`Request`], so each starts with its size.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Requests {
    size: u64,
    first: *const Request,
    count: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Request {
    size: u64,
    record_type: u32,
    flags: u32,
}

/// Sets of record types, with a bit for each.
#[derive(Clone, Copy)]
pub(crate) struct Filter {
    wanted: u32,
    immediate: u32,
}

impl Default for Filter {
    fn default() -> Self {
        Self { wanted: u32::MAX, immediate: 0 }
    }
}

impl Filter {
    /// # Safety
    /// `requests` is null, or it and its requests have the sizes and the count that they state.
    pub(crate) unsafe fn read(requests: *const Requests) -> Result<Self, Status> {
        if requests.is_null() {
            return Ok(Self::default());
        }
        // SAFETY: passed on from the caller.
        let Requests { first: mut next, count, .. } = unsafe { read_sized(requests) }?;
        let mut filter = Self { wanted: 0, immediate: 0 };
        for _ in 0..count {
            // SAFETY: passed on from the caller.
            let Request { size, record_type, flags } = unsafe { read_sized(next) }?;
            let allowed = if MAY_BE_IMMEDIATE.contains(&record_type) { IMMEDIATE } else { 0 };
            if record_type > MARKER || filter.wants(record_type) || flags & !allowed != 0 {
                return Err(Status::INVALID_ARGUMENT);
            }
            filter.wanted |= 1 << record_type;
            filter.immediate |= flags << record_type;
            next = next.wrapping_byte_add(size as usize);
        }
        // A caller that was promised markers would take their absence for a trace without any.
        if filter.wants(MARKER) { Err(Status::NOT_IMPLEMENTED) } else { Ok(filter) }
    }

    pub(crate) fn wants(self, record_type: u32) -> bool {
        self.wanted >> record_type & 1 == 1
    }

    /// Whether records of this type come one in a call.
    pub(crate) fn is_immediate(self, record_type: u32) -> bool {
        self.immediate >> record_type & 1 == 1
    }
}

/// Reads no further than the size until that is known to be enough.
///
/// # Safety
/// `start` is null, or points to a `u64` that gives the size of the struct that it begins.
unsafe fn read_sized<T: Copy>(start: *const T) -> Result<T, Status> {
    // SAFETY: passed on from the caller.
    let size = (!start.is_null()).then(|| unsafe { start.cast::<u64>().read_unaligned() });
    let is_possible = |size| (size_of::<T>() as u64..=isize::MAX as u64).contains(&size);
    match size.is_some_and(is_possible) {
        // SAFETY: it has stated that there is room for a `T`.
        true => Ok(unsafe { start.read_unaligned() }),
        false => Err(Status::INVALID_ARGUMENT),
    }
}
