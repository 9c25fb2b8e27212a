//! Releases of AMD's decoder, and the behaviour that sets each apart.

use std::fmt;
use std::str::FromStr;

/// The release of AMD's decoder whose results the Rust decoder gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// 0.1.2.
    V0_1_2,
    /// 0.1.3.
    V0_1_3,
    /// 0.1.4.
    V0_1_4,
    /// 0.1.5.
    V0_1_5,
    /// 0.1.6, the last release that exists as a binary.
    #[default]
    V0_1_6,
    /// 0.1.7, as its source reads. Not run against a library.
    V0_1_7,
    /// 0.2, as its source reads. Not run against a library.
    V0_2,
}

impl Profile {
    /// Every profile, oldest first.
    pub const ALL: &[Self] = &[
        Self::V0_1_2,
        Self::V0_1_3,
        Self::V0_1_4,
        Self::V0_1_5,
        Self::V0_1_6,
        Self::V0_1_7,
        Self::V0_2,
    ];

    /// `0.1.6` and so on.
    pub const fn name(self) -> &'static str {
        match self {
            Self::V0_1_2 => "0.1.2",
            Self::V0_1_3 => "0.1.3",
            Self::V0_1_4 => "0.1.4",
            Self::V0_1_5 => "0.1.5",
            Self::V0_1_6 => "0.1.6",
            Self::V0_1_7 => "0.1.7",
            Self::V0_2 => "0.2",
        }
    }

    /// The profile to use when none was asked for: the default, or the first that knows
    /// `architecture`.
    pub fn default_for(architecture: crate::Architecture) -> Self {
        match architecture {
            crate::Architecture::Gfx1250 => Self::V0_2,
            _ => Self::default(),
        }
    }

    /// Whether this release behaves as `switch` says.
    #[inline]
    pub(crate) fn has(self, switch: Switch) -> bool {
        switch.releases().contains(&self)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Profile {
    type Err = crate::UnknownName;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        crate::error::find_by_name("profile", name, Self::ALL, |known| known.name())
    }
}

macro_rules! switches {
    ($($(#[$doc:meta])* $name:ident: $first:ident ..= $last:ident,)*) => {
        /// A behaviour that only some releases have.
        #[derive(Clone, Copy, Debug)]
        pub(crate) enum Switch {
            $($(#[$doc])* $name,)*
        }

        impl Switch {
            #[inline]
            fn releases(self) -> std::ops::RangeInclusive<Profile> {
                match self {
                    $(Self::$name => Profile::$first..=Profile::$last,)*
                }
            }
        }
    };
}

switches! {
    // Packets.
    /// A `time` packet adds 8 cycles to its delta, where the hardware means 4.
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
    /// A gfx9 reset looks past other resets, may set the clock back, and the first timestamp needs none.
    Gfx9EagerTimestamps: V0_1_2..=V0_1_3,
    /// A `timestamp` that marks lost packets is not reported.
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
    /// The same, in shaderdata records.
    ShaderArrayInBit3OfShaderData: V0_1_2..=V0_1_5,
    /// Occupancy is handed over in pieces when the header announces two buffers.
    DoubleBuffering: V0_1_5..=V0_2,
    /// A cut-off wave is not remarked on as such.
    NoWaveIncomplete: V0_1_2..=V0_1_2,
    /// Stitching that stops early is remarked on for waves outside any code object too.
    StitchIncompleteForRawAddresses: V0_1_2..=V0_1_4,
    /// Waves are held to the end of the trace, and those without instructions are dropped.
    WavesComeLast: V0_1_2..=V0_1_3,
    /// A marker that follows a wave's start is applied only to waves that are held to the end.
    LateMarkersMissEndedWaves: V0_1_2..=V0_1_6,
    /// Nor to those.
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
    /// Nor do gfx11's, and its op 102 is a memory instruction of the other SIMD.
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
    /// Five rare scalar mnemonics are not known, and a BVH record fits an LDS instruction.
    EarlyMnemonics: V0_1_2..=V0_1_3,
    /// An IMMED record fits any instruction but a load or a branch.
    ImmediateFitsAll: V0_1_2..=V0_1_3,
    /// An `s_barrier_wait` that may leave no record is never taken to have left one.
    NoBarrierLookAhead: V0_1_2..=V0_1_3,
}
