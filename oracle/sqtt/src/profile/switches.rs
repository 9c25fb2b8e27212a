//! Every difference between releases, with the releases that have it.
//!
//! Those of 0.1.2 to 0.1.6 were found by setting the decoder beside each library.

use super::Profile;

macro_rules! switches {
    ($($(#[$doc:meta])* $name:ident: $first:ident ..= $last:ident,)*) => {
        /// A behaviour that only some releases have.
        #[derive(Clone, Copy, Debug)]
        pub(crate) enum Switch {
            $($(#[$doc])* $name,)*
        }

        impl Switch {
            #[inline]
            pub(super) fn releases(self) -> std::ops::RangeInclusive<Profile> {
                match self {
                    $(Self::$name => Profile::$first..=Profile::$last,)*
                }
            }
        }
    };
}

switches! {
    // Packets.
    /// From gfx11, a `time` packet adds 8 cycles to its delta, where the hardware means 4.
    TimeBiasOfEight: V0_1_2..=V0_1_4,
    /// The two execution packets are not known, so that their deltas are lost.
    ExecPacketsUnknown: V0_1_7..=V0_2,
    /// A packet that is not known is taken for 4 bits, not 8.
    UnknownPacketIsNibble: V0_2..=V0_2,
    /// gfx1250 is known.
    Gfx1250: V0_2..=V0_2,
    /// A gfx9 packet or a header that is cut off is read on into whatever follows, here zeros.
    ReadsPastTheEnd: V0_1_2..=V0_1_6,
    /// The trace is fetched 64 bits ahead, and a fetch that starts in its last 16 bits gives zeros.
    LastBitsReadAsZero: V0_1_4..=V0_1_5,
    /// A gfx9 reset looks past other resets and may go back in time; the first timestamp needs none.
    Gfx9EagerTimestamps: V0_1_2..=V0_1_3,
    /// On gfx12, a `timestamp` that marks lost packets is not reported.
    TimestampLossIgnored: V0_1_3..=V0_1_3,
    /// Realtime samples that do not advance are kept, not averaged.
    RealtimeNotSmoothed: V0_1_2..=V0_1_3,
    /// The trace is fetched 64 bits ahead, and no packet is read once that has reached its end.
    LastPacketsDropped: V0_1_2..=V0_1_3,
    /// On gfx12, a realtime sample with the mark of lost packets is reported as a loss too.
    SampleLossReported: V0_1_2..=V0_1_2,
    /// A gfx9 header with nothing after it is an empty trace, not an error.
    BareHeaderAccepted: V0_1_2..=V0_1_2,

    // Records.
    /// There are no shaderdata, realtime or frequency records.
    NoShaderDataOrRealtime: V0_1_2..=V0_1_2,
    /// There are no records of the other SIMD.
    NoOtherSimd: V0_1_2..=V0_1_4,
    /// There are event and dispatch records, and waves say who launched them.
    EventsAndDispatches: V0_2..=V0_2,
    /// The shader array is bit 3 of a unit's number, not bit 7.
    ShaderArrayInBit3: V0_1_2..=V0_1_4,
    /// The shader array is bit 3 of a unit's number in shaderdata records.
    ShaderArrayInBit3OfShaderData: V0_1_2..=V0_1_5,
    /// Occupancy is handed over in pieces when the header announces two buffers.
    DoubleBuffering: V0_1_5..=V0_2,
    /// A cut-off wave is remarked on as stitching that stopped early.
    NoWaveIncomplete: V0_1_2..=V0_1_2,
    /// Stitching that stops early is remarked on for waves outside any code object too.
    StitchIncompleteForRawAddresses: V0_1_2..=V0_1_4,
    /// Waves are held to the end of the trace, and those without instructions are dropped.
    WavesComeLast: V0_1_2..=V0_1_3,
    /// A marker that follows a wave's start is applied only to waves that are held to the end.
    LateMarkersMissEndedWaves: V0_1_2..=V0_1_6,
    /// A marker that follows a wave's start is applied only to occupancy.
    LateMarkersMissAllWaves: V0_1_2..=V0_1_5,
    /// Stitching that stops early is remarked on in preference to a cut-off wave.
    StitchRemarkComesFirst: V0_1_2..=V0_1_4,
    /// Occupancy comes after the waves that are still open, not before them.
    OccupancyComesLate: V0_1_4..=V0_1_4,
    /// Code objects may overlap, and an address goes to the one that last had a hit, if it can.
    CodeObjectsOverlap: V0_1_2..=V0_1_3,
    /// A code object that overlaps a loaded one is passed over, and an empty one holds its start.
    FirstCodeObjectStays: V0_1_4..=V0_1_6,
    /// A code object's size has 44 bits.
    CodeObjectSizeOf44Bits: V0_1_2..=V0_1_6,
    /// A wave whose start was not seen is given the time of the first packet, not 0.
    UnseenStartAtFirstPacket: V0_1_2..=V0_1_3,
    /// Code object markers need no word that turns them on, and no other marker is known.
    MarkersAlwaysOn: V0_1_2..=V0_1_2,
    /// Code objects are never unloaded.
    UnloadIgnored: V0_1_2..=V0_1_2,

    // Waves from gfx10 on.
    /// `global_` and `scratch_` instructions are FLAT, not VMEM.
    GlobalIsFlat: V0_1_2..=V0_1_3,
    /// `s_barrier` lasts one cycle from its packet, and its wait belongs to nothing.
    BarrierIsPlain: V0_1_2..=V0_1_5,
    /// `s_barrier` is a MESSAGE that lasts until the wave goes on (gfx10 and gfx11).
    BarrierExtends: V0_1_7..=V0_2,
    /// A wave is delivered when its slot is next taken, not at its end.
    WavesOutliveTheirEnd: V0_1_7..=V0_2,
    /// `wave_start_ext` is passed over, and with it its wave.
    ExtendedStartIgnored: V0_1_2..=V0_1_6,
    /// The mark of the upper half of a 64-lane wave doubles the cycles.
    HalfDoublesCycles: V0_1_2..=V0_1_6,
    /// gfx10's 64-bit float instructions take no account of the header's rate.
    Gfx10IgnoresDoubleRate: V0_1_2..=V0_1_2,
    /// gfx11's 64-bit float instructions take no account of it, and op 102 is the other SIMD's.
    Gfx11IgnoresDoubleRate: V0_1_2..=V0_1_6,
    /// On gfx12, the other SIMD's FLAT instructions are taken for LDS.
    OtherFlatIsLds: V0_1_2..=V0_1_6,
    /// Scalar prefetches are SALU, not SMEM.
    PrefetchIsSalu: V0_1_2..=V0_1_5,
    /// Time in a trap handler or saved away gets a CONTEXT record, and such a wave no `s_endpgm`.
    TrapsLeaveRecords: V0_1_7..=V0_2,
    /// A start with a count of 76 to 89 belongs to a context switch, and starts no wave.
    MoreContextCodes: V0_1_7..=V0_2,
    /// The header's shader array is passed over: the traced unit is taken to be in array 0.
    HeaderShaderArrayIgnored: V0_1_2..=V0_1_4,
    /// After a header of an unknown version, ops are gfx12's, not gfx10's.
    UnknownVersionHasGfx12Ops: V0_1_2..=V0_1_5,

    // gfx9 waves.
    /// Messages leave no record, but for one that is made for `s_endpgm` when the wave ends.
    Gfx9MessagesDropped: V0_1_2..=V0_1_6,
    /// A context save leaves no CONTEXT record, and does not excuse a wave that never ends.
    Gfx9SaveLeavesNoRecord: V0_1_2..=V0_1_4,
    /// A wave stays in its slot after its end, and goes on taking packets.
    Gfx9WavesLinger: V0_1_2..=V0_1_3,
    /// A counter sample before cycle 0 is taken to be very late.
    CounterTimesUnsigned: V0_1_2..=V0_1_3,

    // Stitching.
    /// Mnemonics of gfx1250 are known, and `v_mov_b64` takes two cycles.
    Gfx1250Mnemonics: V0_2..=V0_2,
    /// `ds_bvh_*` is BVH, not LDS.
    LdsRayTracingIsBvh: V0_1_7..=V0_2,
    /// Five rare scalar mnemonics have another class, and a BVH record makes an LDS instruction BVH.
    EarlyMnemonics: V0_1_2..=V0_1_3,
    /// An IMMED record fits any instruction but a load or a branch.
    ImmediateFitsAll: V0_1_2..=V0_1_3,
    /// An `s_barrier_wait` that may leave no record is never taken to have left one.
    NoBarrierLookAhead: V0_1_2..=V0_1_3,
}
