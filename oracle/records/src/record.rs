//! The fixed-size records.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::{Category, EventKind};

/// Where an instruction is.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Pod,
    Zeroable,
)]
#[repr(C)]
pub struct Pc {
    /// An ELF address, or a raw virtual address when `code_object` is 0.
    pub address: u64,
    /// The id of the code object.
    pub code_object: u64,
}

impl Pc {
    /// What an instruction holds when stitching gave it no place.
    pub const UNKNOWN: Self = Self::new(0, 0);

    /// The place `address` in `code_object`.
    pub const fn new(code_object: u64, address: u64) -> Self {
        Self { address, code_object }
    }

    /// Whether this is anything but [`Pc::UNKNOWN`].
    pub const fn is_known(self) -> bool {
        self.address | self.code_object != 0
    }
}

impl fmt::Display for Pc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{:#x}", self.code_object, self.address)
    }
}

/// A wave took or left a slot, anywhere in the shader engine.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Occupancy {
    /// When.
    pub time: u64,
    /// The compute unit; from gfx10, `shader array << 7 | workgroup processor`.
    pub cu: u8,
    /// The SIMD in that unit.
    pub simd: u8,
    /// The slot in that SIMD.
    pub wave_id: u8,
    /// Whether the wave began; otherwise it ended.
    pub start: bool,
    /// The kernel's entry point.
    pub pc: Pc,
    /// The micro engine that launched the wave. Zero before 0.2, like all fields below.
    pub me: u8,
    /// The pipe that launched the wave.
    pub pipe: u8,
    /// Whether the start packet was the extended one, which names the workgroup.
    pub is_ext: bool,
    /// The workgroup.
    pub workgroup: u8,
    /// The cluster.
    pub cluster: u8,
}

/// One sample of four performance counters (gfx9).
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct PerfEvent {
    /// When.
    pub time: i64,
    /// The compute unit.
    pub cu: u8,
    /// Bank 0 holds counters 0 to 3, bank 1 counters 4 to 7.
    pub bank: u8,
    /// The counts.
    pub events: [u16; 4],
}

/// A word that a shader wrote into the trace with `s_ttracedata`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ShaderData {
    /// When.
    pub time: i64,
    /// The compute unit, as in [`Occupancy::cu`].
    pub cu: u8,
    /// The SIMD in that unit.
    pub simd: u8,
    /// The slot in that SIMD.
    pub wave_id: u8,
    /// [`ShaderData::IMMEDIATE`] and [`ShaderData::PRIVILEGED`].
    pub flags: u8,
    /// The word.
    pub value: u64,
}

impl ShaderData {
    /// The word came from `s_ttracedata_imm`.
    pub const IMMEDIATE: u8 = 1;
    /// The word came from a trap handler.
    pub const PRIVILEGED: u8 = 2;
}

/// The shader clock and the constant-rate clock, read at one moment.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Realtime {
    /// Shader cycles.
    pub shader_clock: i64,
    /// Ticks of the constant-rate clock.
    pub realtime_clock: u64,
}

/// A memory instruction of the SIMD that shares its memory path with the traced one.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct OtherSimd {
    /// When it issued.
    pub time: i64,
    /// How long the issue took.
    pub cycles: u16,
    /// The workgroup processor, as in [`Occupancy::cu`].
    pub wgp: u8,
    /// Its kind.
    pub category: Category,
}

/// Something that happened to the whole shader engine or to one pipe (0.2).
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Event {
    /// When.
    pub time: i64,
    /// What.
    pub kind: EventKind,
    /// The micro engine.
    pub me: u8,
    /// The pipe.
    pub pipe: u8,
    /// [`Event::PER_PIPE`] and [`Event::BOTTOM_OF_PIPE`].
    pub flags: u16,
    /// A code object id, or a cluster in the low half and a barrier in the high half.
    pub payload: u64,
    /// Where in the buffer, if the decoder says.
    pub byte_offset: u64,
}

impl Event {
    /// `me` and `pipe` are meaningful.
    pub const PER_PIPE: u16 = 1;
    /// The event was seen at the bottom of the pipe.
    pub const BOTTOM_OF_PIPE: u16 = 2;
}

/// The launch of a kernel (0.2).
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Dispatch {
    /// When.
    pub time: i64,
    /// The micro engine.
    pub me: u8,
    /// The pipe.
    pub pipe: u8,
    /// Scalar registers that are loaded before the kernel starts.
    pub user_sgprs: u16,
    /// Cache invalidation, context restore and scratch bits.
    pub flags: i32,
    /// Vector registers per lane.
    pub vgprs: u32,
    /// Scalar registers per wave.
    pub sgprs: u32,
    /// Bytes of local data share per workgroup.
    pub lds_size: u32,
    /// Threads per workgroup in x, y and z.
    pub thread_dims: [u32; 3],
    /// The address of the dispatch packet.
    pub packet_address: u64,
    /// Where in the buffer, if the decoder says.
    pub byte_offset: u64,
    /// The kernel's entry point.
    pub entry: Pc,
}

/// Records of a type whose layout is not known, so that only their number can be kept.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct UnknownBatch {
    /// The type's number in the C interface.
    pub record_type: u32,
    /// How many records the batch held.
    pub count: u64,
}
