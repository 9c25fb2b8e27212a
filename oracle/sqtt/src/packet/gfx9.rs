//! The packets of gfx9: whole 16-bit words, announced by their low 4 bits.

use super::layout::layout;
use super::{Bits, Field, Kind, Layout};

#[rustfmt::skip]
pub(super) const LAYOUTS: &[Layout] = &[
    // Type: 0 only a delta, 1 clock reset, 2 packets lost, 3 surface sync, 4 and 5 trace stall
    // begin and end, 6 save context.
    layout!(Misc,       0x0/4, 16, Delta[11:4] ShaderArray[12:12] Type[15:13]),
    layout!(Timestamp,  0x1/4, 64, Delta[4:4] Value[63:16]),
    layout!(Reg,        0x2/4, 64, Delta[4:4] Pipe[6:5] Me[7:7] Valid[15:15] Address[31:16] Value[63:32]),
    layout!(WaveStart,  0x3/4, 32, Delta[4:4] ShaderArray[5:5] Cu[9:6] Simd[15:14] Slot[13:10]
                                   Pipe[17:16] Me[19:18] Count[28:22] Workgroup[31:29]),
    layout!(WaveAlloc,  0x4/4, 16, Delta[4:4] ShaderArray[5:5] Cu[9:6] Simd[15:14] Slot[13:10]),
    layout!(RegCs,      0x5/4, 48, Delta[4:4] Pipe[6:5] Me[7:7] Address[15:9] Value[47:16]),
    layout!(WaveEnd,    0x6/4, 16, Delta[4:4] ShaderArray[5:5] Cu[9:6] Simd[15:14] Slot[13:10]),
    layout!(Event,      0x7/4, 16, Delta[4:4]),
    layout!(EventCs,    0x8/4, 16, Delta[4:4]),
    layout!(EventGfx,   0x9/4, 16, Delta[4:4]),
    layout!(Inst,       0xa/4, 16, Delta[4:4] Simd[10:9] Slot[8:5] Op[15:11]),
    layout!(NewPc,      0xb/4, 64, Delta[4:4] Simd[10:9] Slot[8:5] Error[15:15] Address[63:16]),
    layout!(ShaderData, 0xc/4, 48, Delta[4:4] ShaderArray[5:5] Cu[9:6] Simd[15:14] Slot[13:10] Value[47:16]),
    // Each slot: 0 nothing, 1 stalled, 2 issued, 3 ran an instruction that needs no unit.
    layout!(Issue,      0xd/4, 32, Delta[4:4] Simd[6:5] Slots[27:8]),
    layout!(Perf,       0xe/4, 64, Delta[4:4] ShaderArray[5:5] Cu[9:6] Bank[11:10]
                                   Counter0[24:12] Counter1[37:25] Counter2[50:38] Counter3[63:51]),
    layout!(RegCsPriv,  0xf/4, 48, Delta[4:4] Pipe[6:5] Me[7:7] Address[15:9] Value[47:16]),
    // Written by software, and known by its place at the start: it has no tag.
    layout!(Header,     0x0/0, 64, Signature[12:0] Version[15:13] SimdMask[19:16] Cu[24:20]
                                   ShaderEngine[31:26] DoubleBuffer[32:32]),
];
