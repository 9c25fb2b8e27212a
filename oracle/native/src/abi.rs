//! The layouts and signatures of the C interface, and their translation to record types.

use std::ffi::{c_char, c_void};
use std::mem::offset_of;

use rocprof_oracle_records as records;
use rocprof_oracle_records::{Category, EventKind, Instruction, Pc, Status, TimelineEntry};

pub(crate) type DataCallback = unsafe extern "C" fn(*mut *mut u8, *mut u64, *mut c_void) -> u64;
pub(crate) type TraceCallback = unsafe extern "C" fn(u32, *mut c_void, u64, *mut c_void) -> Status;
pub(crate) type IsaCallback =
    unsafe extern "C" fn(*mut u8, *mut u64, *mut u64, Pc, *mut c_void) -> Status;

pub(crate) type ParseData =
    unsafe extern "C" fn(DataCallback, TraceCallback, IsaCallback, *mut c_void) -> Status;
pub(crate) type GetString = unsafe extern "C" fn(u32) -> *const c_char;
pub(crate) type GetVersion = unsafe extern "C" fn(*mut Version) -> Status;
pub(crate) type GetIdentity = unsafe extern "C" fn() -> *const c_char;

pub(crate) type CreateHandle = unsafe extern "C" fn(*mut Handle) -> Status;
pub(crate) type DestroyHandle = unsafe extern "C" fn(Handle) -> Status;
pub(crate) type SetCallback<F> = unsafe extern "C" fn(Handle, F, *mut c_void) -> Status;
pub(crate) type LoadCodeObject =
    unsafe extern "C" fn(Handle, u64, u64, u64, *const u8, u64) -> Status;
pub(crate) type UnloadCodeObject = unsafe extern "C" fn(Handle, u64) -> Status;
pub(crate) type Parse =
    unsafe extern "C" fn(Handle, *const u8, u64, TraceCallback, *mut c_void) -> Status;

/// The first argument of the trace callback.
pub(crate) mod record_type {
    pub(crate) const GFXIP: u32 = 0;
    pub(crate) const OCCUPANCY: u32 = 1;
    pub(crate) const PERF_EVENT: u32 = 2;
    pub(crate) const WAVE: u32 = 3;
    pub(crate) const INFO: u32 = 4;
    /// Before 0.2 this number is a debug record with no layout.
    pub(crate) const EVENT: u32 = 5;
    pub(crate) const SHADER_DATA: u32 = 6;
    pub(crate) const REALTIME: u32 = 7;
    pub(crate) const REALTIME_FREQUENCY: u32 = 8;
    pub(crate) const OTHER_SIMD: u32 = 9;
    pub(crate) const DISPATCH: u32 = 10;
}

/// Defines C structs, and asserts the size of each and the offset of every field.
macro_rules! layouts {
    ($($name:ident, $size:literal bytes { $($offset:literal $field:ident: $type:ty,)* })*) => {$(
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub(crate) struct $name { $(pub(crate) $field: $type,)* }

        const _: () = {
            assert!(size_of::<$name>() == $size);
            $(assert!(offset_of!($name, $field) == $offset);)*
        };
    )*};
}

layouts! {
    Handle, 8 bytes {
        0 value: u64,
    }
    Version, 24 bytes {
        0 size: u64,
        8 major: u32,
        12 minor: u32,
        16 patch: u32,
    }
    Occupancy, 32 bytes {
        0 pc: Pc,
        16 time: u64,
        24 reserved: u8,
        25 cu: u8,
        26 simd: u8,
        27 wave_id: u8,
        28 bits: u32,
    }
    PerfEvent, 24 bytes {
        0 time: i64,
        8 events: [u16; 4],
        16 cu: u8,
        17 bank: u8,
    }
    Wave, 64 bytes {
        0 cu: u8,
        1 simd: u8,
        2 wave_id: u8,
        3 contexts: u8,
        4 dispatcher: u8,
        5 workgroup: u8,
        6 cluster: u8,
        7 reserved: u8,
        8 size: u64,
        16 begin_time: i64,
        24 end_time: i64,
        32 timeline_count: u64,
        40 instruction_count: u64,
        48 timeline: *const TimelineEntry,
        56 instructions: *const Instruction,
    }
    Event, 40 bytes {
        0 size: u64,
        8 time: i64,
        16 kind: EventKind,
        20 me: u8,
        21 pipe: u8,
        22 flags: u16,
        24 payload: u64,
        32 byte_offset: u64,
    }
    ShaderData, 24 bytes {
        0 time: i64,
        8 value: u64,
        16 cu: u8,
        17 simd: u8,
        18 wave_id: u8,
        19 flags: u8,
        20 reserved: u32,
    }
    Realtime, 24 bytes {
        0 shader_clock: i64,
        8 realtime_clock: u64,
        16 reserved: u64,
    }
    OtherSimd, 24 bytes {
        0 size: u64,
        8 time: i64,
        16 cycles: u16,
        18 wgp: u8,
        19 category: Category,
    }
    Dispatch, 80 bytes {
        0 size: u64,
        8 time: i64,
        16 me: u8,
        17 pipe: u8,
        18 user_sgprs: u16,
        20 flags: i32,
        24 vgprs: u32,
        28 sgprs: u32,
        32 lds_size: u32,
        36 thread_dims: [u32; 3],
        48 packet_address: u64,
        56 byte_offset: u64,
        64 entry: Pc,
    }
}

// These record types are laid out as in C, so that a wave's arrays are copied whole.
const _: () = {
    assert!(size_of::<Status>() == 4);
    assert!(size_of::<Pc>() == 16);
    assert!(offset_of!(Pc, address) == 0 && offset_of!(Pc, code_object) == 8);
    assert!(size_of::<TimelineEntry>() == 8);
    assert!(offset_of!(TimelineEntry, state) == 0 && offset_of!(TimelineEntry, duration) == 4);
    assert!(size_of::<Instruction>() == 32 && offset_of!(Instruction, duration) == 4);
    assert!(offset_of!(Instruction, time) == 8 && offset_of!(Instruction, pc) == 16);
};

/// Converts C structs to the record types of the same name, whose fields they all have.
macro_rules! same_fields {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl From<$name> for records::$name {
            fn from(raw: $name) -> Self {
                Self { $($field: raw.$field),* }
            }
        }
    )*};
}

same_fields! {
    PerfEvent { time, cu, bank, events }
    Event { time, kind, me, pipe, flags, payload, byte_offset }
    ShaderData { time, cu, simd, wave_id, flags, value }
    Realtime { shader_clock, realtime_clock }
    OtherSimd { time, cycles, wgp, category }
    Dispatch {
        time, me, pipe, user_sgprs, flags, vgprs, sgprs, lds_size, thread_dims, packet_address,
        byte_offset, entry
    }
}

impl From<Occupancy> for records::Occupancy {
    fn from(raw: Occupancy) -> Self {
        let field = |low: u32, width: u32| (raw.bits >> low & ((1 << width) - 1)) as u8;
        Self {
            time: raw.time,
            cu: raw.cu,
            simd: raw.simd,
            wave_id: raw.wave_id,
            start: field(0, 1) == 1,
            pc: raw.pc,
            me: field(1, 3),
            pipe: field(4, 4),
            is_ext: field(8, 1) == 1,
            workgroup: field(9, 7),
            cluster: field(16, 5),
        }
    }
}
