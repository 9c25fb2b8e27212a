//! Records as C sees them: each field at its offset, and zeros in between.

use bytemuck::NoUninit;
use rocprof_oracle_records::{
    Dispatch, Event, Occupancy, OtherSimd, PerfEvent, Realtime, ShaderData, Wave,
};

/// A C struct of this many 64-bit words, which also gives it C's alignment.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Image<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Image<WORDS> {
    const ZEROS: Self = Self([0; WORDS]);
    /// For the structs that state their own size.
    const BYTES: u64 = size_of::<Self>() as u64;

    fn with<T: NoUninit>(mut self, offset: usize, field: T) -> Self {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.0);
        bytes[offset..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&field));
        self
    }

    fn sized() -> Self {
        Self::ZEROS.with(0, Self::BYTES)
    }
}

pub(crate) fn occupancy(record: &Occupancy) -> Image<4> {
    let bits = u32::from(record.start)
        | u32::from(record.me) << 1
        | u32::from(record.pipe) << 4
        | u32::from(record.is_ext) << 8
        | u32::from(record.workgroup) << 9
        | u32::from(record.cluster) << 16;
    (Image::ZEROS.with(0, record.pc).with(16, record.time))
        .with(25, [record.cu, record.simd, record.wave_id])
        .with(28, bits)
}

pub(crate) fn perf_event(record: &PerfEvent) -> Image<3> {
    Image::ZEROS.with(0, record.time).with(8, record.events).with(16, [record.cu, record.bank])
}

/// It points into `wave`, whose arrays are laid out as in C. Only release 0.2 states the size.
pub(crate) fn wave(wave: &Wave, states_size: bool) -> Image<8> {
    (Image::ZEROS.with(0, [wave.cu, wave.simd, wave.wave_id, wave.contexts]))
        .with(4, [wave.dispatcher, wave.workgroup, wave.cluster])
        .with(8, if states_size { Image::<8>::BYTES } else { 0 })
        .with(16, [wave.begin_time, wave.end_time])
        .with(32, [wave.timeline.len(), wave.instructions.len()])
        .with(48, [address(&wave.timeline), address(&wave.instructions)])
}

/// Null for an empty array, whose address in Rust points at nothing.
fn address<T>(array: &[T]) -> usize {
    if array.is_empty() { 0 } else { array.as_ptr().expose_provenance() }
}

pub(crate) fn event(record: &Event) -> Image<5> {
    (Image::sized().with(8, record.time).with(16, record.kind))
        .with(20, [record.me, record.pipe])
        .with(22, record.flags)
        .with(24, [record.payload, record.byte_offset])
}

pub(crate) fn shader_data(record: &ShaderData) -> Image<3> {
    (Image::ZEROS.with(0, record.time).with(8, record.value))
        .with(16, [record.cu, record.simd, record.wave_id, record.flags])
}

pub(crate) fn realtime(record: &Realtime) -> Image<3> {
    Image::ZEROS.with(0, record.shader_clock).with(8, record.realtime_clock)
}

pub(crate) fn other_simd(record: &OtherSimd) -> Image<3> {
    (Image::sized().with(8, record.time).with(16, record.cycles))
        .with(18, [record.wgp, record.category.0])
}

pub(crate) fn dispatch(record: &Dispatch) -> Image<10> {
    (Image::sized().with(8, record.time).with(16, [record.me, record.pipe]))
        .with(18, record.user_sgprs)
        .with(20, record.flags)
        .with(24, [record.vgprs, record.sgprs, record.lds_size])
        .with(36, record.thread_dims)
        .with(48, [record.packet_address, record.byte_offset])
        .with(64, record.entry)
}
