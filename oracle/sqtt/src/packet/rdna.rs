//! The packets of gfx10 and later: multiples of 4 bits, announced by up to 8 low bits.
//!
//! Each table after the first holds only what its architecture changed.

use super::layout::layout;
use super::{Bits, Field, Kind, Layout};

#[rustfmt::skip]
pub(super) const GFX10: &[Layout] = &[
    layout!(Header,          0x11/7, 64, Version[12:7] ShaderArray[19:19] Cu[17:15] Simd[14:13]
                                         DpRate[31:28] DpDerate[35:33]),
    layout!(Nop,             0x00/4,  4),
    layout!(Time,            0x08/4,  8, Delta[7:4]),
    // Type: 1 the value is a delta, 2 it is a reading of the constant-rate clock.
    layout!(Timestamp,       0x01/7, 64, Type[15:14] Value[63:16]),
    layout!(Misc,            0x51/7, 24, Delta[15:7] Lost[16:16] GcRinse[17:17] SaveContext[19:19]
                                         StallBegin[20:20] StallEnd[21:21] DidtBegin[22:22] DidtEnd[23:23]),
    layout!(Reg,             0x09/4, 64, Delta[6:4] Pipe[8:7] Me[10:9] Compute[15:15] Address[31:16] Value[63:32]),
    layout!(RegInit,         0x71/7, 64, Delta[9:7] Vmid[13:10] Pipe[15:14] Me[17:16] Type[19:18] Value[51:20]),
    layout!(Event,           0x61/8, 24, Delta[10:8] BottomOfPipe[11:11] Type[13:12] Pipe[15:14] Me[17:16] Id[23:18]),
    layout!(EventSync,       0xe1/8, 32, Delta[10:8] BottomOfPipe[11:11] Type[13:12] Pipe[15:14] Me[17:16] Id[23:18]),
    layout!(WaveStart,       0x0c/5, 32, Delta[6:5] ShaderArray[7:7] Cu[12:10] Simd[9:8] Slot[17:13]
                                         Queue[20:18] Pipe[22:21] Me[23:23] Count[31:25]),
    layout!(WaveStartExt,    0x1c/5, 48, Delta[6:5] ShaderArray[7:7] Cu[12:10] Simd[9:8] Slot[17:13]
                                         Queue[20:18] Pipe[22:21] Me[23:23] Count[31:25]),
    layout!(WaveAlloc,       0x05/5, 20, Delta[7:5]),
    layout!(WaveEnd,         0x15/5, 20, Delta[7:5] ShaderArray[8:8] Cu[13:11] Simd[10:9] Slot[19:15]),
    layout!(WaveReady,       0x14/5, 24, Delta[7:5] Slots[23:8]),
    layout!(Inst,            0x02/3, 20, Delta[6:4] Slot[12:8] Op[19:13] Half[7:7]),
    layout!(Valu,            0x03/3, 12, Delta[5:3] Slot[11:7] Half[6:6]),
    layout!(ImmOne,          0x0d/4, 12, Delta[6:4] Slot[11:7]),
    layout!(Immediate,       0x04/5, 24, Delta[7:5] Slots[23:8]),
    layout!(NewPc,           0x21/7, 64, Delta[10:8] Slot[15:11] Address[61:16] Error[62:62]),
    layout!(ShaderData,      0x06/5, 52, Delta[7:5] ShaderArray[8:8] Cu[13:11] Simd[10:9] Slot[19:15]
                                         Exec[14:14] Value[51:20]),
    layout!(ShaderDataShort, 0x16/5, 28, Delta[7:5] ShaderArray[8:8] Cu[13:11] Simd[10:9] Slot[19:15]
                                         Exec[14:14] Value[27:20]),
    layout!(UtilCounter,     0x31/7, 64, Delta[8:7]),
    layout!(AluExec,         0x0e/4,  8, Delta[5:4] Type[7:6]),
    layout!(VmemExec,        0x0f/4,  8, Delta[5:4] Type[7:6]),
];

#[rustfmt::skip]
pub(super) const GFX11: &[Layout] = &[
    layout!(Header,          0x11/7, 64, Version[12:7] ShaderArray[19:19] Cu[17:15] Simd[14:13]
                                         DpRate[30:28] DpDerate[35:33]),
    layout!(Timestamp,       0x01/7, 48, Lost[8:8] Realtime[9:9] Value[47:12]),
    layout!(Misc,            0x51/7, 24, Delta[15:7] SpmSample[16:16] GcRinse[17:17] SaveContext[19:19]
                                         StallBegin[20:20] StallEnd[21:21] DidtBegin[22:22] DidtEnd[23:23]),
    layout!(UtilCounter,     0x31/7, 48, Delta[8:7]),
];

#[rustfmt::skip]
pub(super) const GFX12: &[Layout] = &[
    layout!(Header,          0x11/7, 64, Version[12:7] ShaderArray[19:19] Cu[17:15] Simd[14:13]
                                         DpRate[30:28] DpDerate[35:33] DoubleBuffer[43:43] NoBarrierWait[59:59]),
    layout!(Timestamp,       0x01/7, 64, Realtime[7:7] Lost[8:8] Value[63:12]),
    layout!(WaveStart,       0x0c/5, 32, Delta[6:5] ShaderArray[7:7] Cu[13:10] Simd[9:8] Slot[19:15]
                                         Pipe[21:20] Me[22:22] Count[31:25]),
    layout!(WaveStartExt,    0x1c/5, 40, Delta[6:5] ShaderArray[7:7] Cu[13:10] Simd[9:8] Slot[19:15]
                                         Pipe[21:20] Me[22:22] Count[31:25]
                                         Workgroup[37:33] Last[38:38] DynamicVgpr[39:39]),
    layout!(WaveAlloc,       0x05/5, 24, Delta[7:5]),
    layout!(WaveEnd,         0x15/5, 20, Delta[7:5] ShaderArray[8:8] Cu[14:11] Simd[10:9] Slot[19:15]),
    layout!(Inst,            0x02/3, 20, Delta[5:3] Slot[11:7] Op[19:12] Half[6:6]),
    layout!(NewPc,           0x21/7, 72, Delta[10:8] Slot[15:11] Address[70:16] Error[71:71]),
    layout!(ShaderData,      0x06/7, 56, Delta[9:7] ShaderArray[10:10] Cu[16:13] Simd[12:11] Slot[21:17]
                                         Value[53:22] Privileged[55:54]),
    layout!(ShaderDataShort, 0x46/7, 32, Delta[9:7] ShaderArray[10:10] Cu[16:13] Simd[12:11] Slot[21:17]
                                         Value[29:22] Privileged[31:30]),
    layout!(ShaderData,      0x26/7, 56, Delta[9:7] ShaderArray[10:10] Cu[16:13] Simd[12:11] Slot[21:17]
                                         Value[53:22] Privileged[55:54]),
    layout!(ShaderDataShort, 0x36/6, 32, Delta[9:7] ShaderArray[10:10] Cu[16:13] Simd[12:11] Slot[21:17]
                                         Value[29:22] Privileged[31:30]),
    layout!(ExecPopcount1,   0x66/7, 24, Delta[9:7]),
    layout!(ExecPopcount3,   0x16/6, 48, Delta[8:6]),
    // Known by its place after `wave_start_ext`, where it hides every other odd tag.
    layout!(Extension,       0x01/1,  8, Value[7:1]),
];

#[rustfmt::skip]
pub(super) const GFX1250: &[Layout] = &[
    layout!(Header,          0x11/7, 64, Version[12:7] ShaderArray[19:19] Cu[18:15] Simd[14:13]
                                         ExecTracking[42:42] DoubleBuffer[43:43] FastTrans[60:60]),
    layout!(Nop,             0x00/4,  8),
    layout!(Time,            0x0e/4,  8, Delta[7:4]),
    layout!(MediumTime,      0xa6/8, 16, Delta[15:8]),
    layout!(Misc,            0x51/7, 24, Delta[9:7] SpmSample[10:10] GcRinse[11:11] SaveContext[12:12]
                                         StallBegin[13:13] StallEnd[14:14] DidtBegin[15:15] DidtEnd[16:16]
                                         ClusterFirst[17:17] ClusterLast[18:18] Cluster[22:19]),
    layout!(WaveEnd,         0x41/7, 24, Delta[9:7] ShaderArray[10:10] Cu[16:13] Simd[12:11] Slot[21:17]),
    layout!(Inst,            0x02/4, 24, Delta[5:4] Slot[11:7] Op[20:12]),
    layout!(Valu,            0x03/3,  8, Code[7:4]),
    layout!(ImmOne,          0x0d/4, 16, Delta[9:7] Slot[14:10]),
    layout!(LdsConfig,       0x26/8, 24, Delta[9:8]),
];
