//! The three functions that a library calls back during a parse.

#![expect(unsafe_code, reason = "the C boundary")]

use std::any::Any;
use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::slice;

use rocprof_oracle_records::{Batch, Info, Isa, Pc, Sink, Status, UnknownBatch, Wave};

use crate::abi::{self, record_type};
use crate::buffer::Buffer;

/// The library's batches can hold a whole trace's records; ours are converted this many at a time.
const BATCH_RECORDS: usize = 4096;

/// What the callbacks of one parse work on. The library holds it as its `userdata`.
pub(crate) struct Call<'a> {
    /// The buffer that the data callback has yet to hand over.
    pending: Option<&'a mut Buffer>,
    isa: &'a dyn Isa,
    sink: &'a mut dyn Sink,
    has_events: bool,
    wave: Wave,
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(
        pending: Option<&'a mut Buffer>,
        isa: &'a dyn Isa,
        sink: &'a mut dyn Sink,
        has_events: bool,
    ) -> Self {
        Self { pending, isa, sink, has_events, wave: Wave::default(), panic: None }
    }

    /// Runs `parse` with this as its `userdata`, then resumes any panic of a callback.
    pub(crate) fn run(mut self, parse: impl FnOnce(*mut c_void) -> Status) -> Status {
        let status = parse((&raw mut self).cast());
        self.panic.map_or(status, |panic| panic::resume_unwind(panic))
    }

    /// Keeps a panic from unwinding through the library.
    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Status) -> Status {
        if self.panic.is_some() {
            return Status::ERROR;
        }
        panic::catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|panic| {
            self.panic = Some(panic);
            Status::ERROR
        })
    }

    /// # Safety
    /// `data` is null or points to `count` records of type `kind`, and a wave's arrays likewise.
    unsafe fn deliver(&mut self, kind: u32, data: *mut c_void, count: u64) {
        let sink = &mut *self.sink;
        // SAFETY: each arm reads the layout that belongs to its record type.
        unsafe {
            match kind {
                record_type::GFXIP => sink.accept(Batch::GfxIp(data.addr() as u64)),
                record_type::OCCUPANCY => {
                    convert::<abi::Occupancy, _>(data, count, sink, |r| Batch::Occupancy(r));
                }
                record_type::PERF_EVENT => {
                    convert::<abi::PerfEvent, _>(data, count, sink, |r| Batch::PerfEvents(r));
                }
                record_type::WAVE => {
                    for raw in array::<abi::Wave>(data.cast(), count) {
                        copy_wave(raw, &mut self.wave);
                        sink.accept(Batch::Wave(&self.wave));
                    }
                }
                record_type::INFO => {
                    let codes = array::<Info>(data.cast(), count);
                    codes.iter().for_each(|&info| sink.accept(Batch::Info(info)));
                }
                record_type::EVENT if self.has_events => {
                    convert::<abi::Event, _>(data, count, sink, |r| Batch::Events(r));
                }
                record_type::SHADER_DATA => {
                    convert::<abi::ShaderData, _>(data, count, sink, |r| Batch::ShaderData(r));
                }
                record_type::REALTIME => {
                    convert::<abi::Realtime, _>(data, count, sink, |r| Batch::Realtime(r));
                }
                record_type::REALTIME_FREQUENCY => {
                    if let [hertz] = array::<u64>(data.cast(), count.min(1)) {
                        sink.accept(Batch::RealtimeFrequency(*hertz));
                    }
                }
                record_type::OTHER_SIMD => {
                    convert::<abi::OtherSimd, _>(data, count, sink, |r| Batch::OtherSimd(r));
                }
                record_type::DISPATCH => {
                    convert::<abi::Dispatch, _>(data, count, sink, |r| Batch::Dispatches(r));
                }
                record_type => sink.accept(Batch::Unknown(UnknownBatch { record_type, count })),
            }
        }
    }
}

/// # Safety
/// `start` is null or points to `count` values that outlive `'a`.
unsafe fn array<'a, T>(start: *const T, count: u64) -> &'a [T] {
    if start.is_null() || count == 0 {
        return &[];
    }
    let possible = start.is_aligned() && count <= (isize::MAX as usize / size_of::<T>()) as u64;
    assert!(possible, "the library passed an impossible array: {count} records at {start:p}");
    // SAFETY: the caller vouches for the memory, and alignment and size were just checked.
    unsafe { slice::from_raw_parts(start, count as usize) }
}

/// # Safety
/// As for [`array`].
unsafe fn convert<Raw: Copy, Record: From<Raw>>(
    data: *mut c_void,
    count: u64,
    sink: &mut dyn Sink,
    batch: impl Fn(&[Record]) -> Batch<'_>,
) {
    let mut records = Vec::new();
    // SAFETY: passed on from the caller.
    for chunk in unsafe { array::<Raw>(data.cast(), count) }.chunks(BATCH_RECORDS) {
        records.clear();
        records.extend(chunk.iter().copied().map(Record::from));
        sink.accept(batch(&records));
    }
}

/// # Safety
/// The arrays of `raw` are null or as long as it says.
unsafe fn copy_wave(raw: &abi::Wave, wave: &mut Wave) {
    let abi::Wave { cu, simd, wave_id, contexts, dispatcher, workgroup, cluster, .. } = *raw;
    (wave.cu, wave.simd, wave.wave_id, wave.contexts) = (cu, simd, wave_id, contexts);
    (wave.dispatcher, wave.workgroup, wave.cluster) = (dispatcher, workgroup, cluster);
    (wave.begin_time, wave.end_time) = (raw.begin_time, raw.end_time);
    // SAFETY: passed on from the caller.
    unsafe {
        array(raw.timeline, raw.timeline_count).clone_into(&mut wave.timeline);
        array(raw.instructions, raw.instruction_count).clone_into(&mut wave.instructions);
    }
}

pub(crate) unsafe extern "C" fn on_data(
    start: *mut *mut u8,
    size: *mut u64,
    call: *mut c_void,
) -> u64 {
    // SAFETY: `call` is the one that `Call::run` gave out, and the others are out-parameters.
    unsafe {
        let pending = (*call.cast::<Call>()).pending.take();
        (*start, *size) = pending.map_or((std::ptr::null_mut(), 0), Buffer::as_raw);
        *size
    }
}

pub(crate) unsafe extern "C" fn on_records(
    kind: u32,
    data: *mut c_void,
    count: u64,
    call: *mut c_void,
) -> Status {
    // SAFETY: `call` is the one that `Call::run` gave out.
    unsafe { &mut *call.cast::<Call>() }.guarded(|call| {
        // SAFETY: this is the library's side of the contract.
        unsafe { call.deliver(kind, data, count) };
        Status::SUCCESS
    })
}

pub(crate) unsafe extern "C" fn on_isa(
    text: *mut u8,
    size: *mut u64,
    length: *mut u64,
    pc: Pc,
    call: *mut c_void,
) -> Status {
    // SAFETY: `call` is the one that `Call::run` gave out.
    unsafe { &mut *call.cast::<Call>() }.guarded(|call| {
        let Some(instruction) = call.isa.instruction_at(pc) else {
            return Status::INVALID_ARGUMENT;
        };
        let needed = instruction.text.len();
        // SAFETY: `size` and `length` are out-parameters, and `length` arrives as the capacity of
        // `text`.
        unsafe {
            *size = instruction.size;
            if length.replace(needed as u64) < needed as u64 {
                return Status::OUT_OF_RESOURCES;
            }
            text.copy_from_nonoverlapping(instruction.text.as_ptr(), needed);
        }
        Status::SUCCESS
    })
}
