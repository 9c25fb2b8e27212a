//! The table of every known difference between builds of AMD's decoder.
//!
//! Those of 0.1.2 to 0.1.6 were found by running the decoder beside each library. The others were
//! read in upstream's source. A switch with `NO_RELEASE` is in some revisions of that source only.
//!
//! A switch's name is stored in goldens and recordings, and never changes. Its comment is the
//! sentence that reports show. Each needs a probe in `oracle/traces/src/probe/traces.rs`.

use super::Profile::{V0_1_2, V0_1_3, V0_1_4, V0_1_5, V0_1_6, V0_1_7, V0_2};
use super::row::{NO_RELEASE, Row, between, only, row, since, switches, until};
use crate::Architecture::{self, Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250};

const EVERY: &[Architecture] = Architecture::ALL;
const FROM_GFX10: &[Architecture] = &[Gfx10, Gfx11, Gfx12, Gfx1250];
const FROM_GFX11: &[Architecture] = &[Gfx11, Gfx12, Gfx1250];
const FROM_GFX12: &[Architecture] = &[Gfx12, Gfx1250];
const GFX10_TO_12: &[Architecture] = &[Gfx10, Gfx11, Gfx12];

switches! {
    // Packets.
    /// gfx1250 traces are decoded.
    KnowsGfx1250 = row("knows-gfx1250", since(V0_2), &[Gfx1250]);
    /// A `time` packet adds 8 cycles to its delta where the hardware means 4, so later times, stalls
    /// and idle spans are too high.
    TimeBiasOfEight = row("time-bias-of-eight", until(V0_1_4), &[Gfx11, Gfx12]).defect();
    /// The two execution packets are not known, so their time deltas are lost.
    ExecPacketsUnknown = row("exec-packets-unknown", since(V0_1_7), FROM_GFX10);
    /// A packet that is not known is taken for 4 bits, not 8.
    UnknownPacketIsNibble = row("unknown-packet-is-nibble", since(V0_2), GFX10_TO_12);
    /// A gfx9 packet or a header that is cut off is read past the end of the trace.
    ReadsPastTheEnd = row("reads-past-the-end", until(V0_1_6), &[Gfx9]).defect();
    /// The last packets of a trace are dropped: none is read once a 64-bit fetch has reached the end.
    LastPacketsDropped = row("last-packets-dropped", until(V0_1_3), FROM_GFX10).defect();
    /// A 64-bit fetch that starts in the last 16 bits of a trace gives zeros.
    LastBitsReadAsZero = row("last-bits-read-as-zero", between(V0_1_4, V0_1_5), FROM_GFX10)
        .unless(&[LastPacketsDropped]);
    /// A packet that starts in the last 8 bytes of a trace is dropped.
    LastWordDropped = row("last-word-dropped", NO_RELEASE, FROM_GFX12)
        .unless(&[LastPacketsDropped, LastBitsReadAsZero]);
    /// The two spare tags of shader data keep gfx11's lengths: 52 and 28 bits, not 56 and 32.
    SpareTagsAreShort = row("spare-tags-are-short", NO_RELEASE, &[Gfx12]);
    /// A clock reset looks past other resets and may go back in time, and the first timestamp needs
    /// no reset.
    Gfx9EagerTimestamps = row("gfx9-eager-timestamps", until(V0_1_3), &[Gfx9]);
    /// A `timestamp` that marks lost packets is not reported.
    TimestampLossIgnored = row("timestamp-loss-ignored", only(V0_1_3), FROM_GFX12).defect();
    /// A realtime sample with the mark of lost packets is reported as a loss too.
    SampleLossReported = row("sample-loss-reported", until(V0_1_2), FROM_GFX12)
        .unless(&[TimestampLossIgnored]);
    /// Realtime samples that do not advance are kept, not averaged.
    RealtimeNotSmoothed = row("realtime-not-smoothed", until(V0_1_3), FROM_GFX12)
        .unless(&[NoShaderDataOrRealtime]);
    /// A header with nothing after it is an empty trace, not an error.
    BareHeaderAccepted = row("bare-header-accepted", until(V0_1_2), &[Gfx9]);
    /// A register write that is not marked as valid is passed over.
    Gfx9InvalidWritesIgnored = row("gfx9-invalid-writes-ignored", since(V0_2), &[Gfx9]);
    /// The header of a clock reading may say how many words follow it.
    Gfx9ClockWordsCounted = row("gfx9-clock-words-counted", since(V0_2), &[Gfx9])
        .unless(&[NoShaderDataOrRealtime]);
    /// A clock reading may be one word, the low half of the clock.
    Gfx9ShortClockReadings = row("gfx9-short-clock-readings", NO_RELEASE, &[Gfx9])
        .needs(Gfx9ClockWordsCounted);

    // Records.
    /// There are no shaderdata, realtime or frequency records.
    NoShaderDataOrRealtime = row("no-shaderdata-or-realtime", until(V0_1_2), EVERY);
    /// There are no records of the other SIMD.
    NoOtherSimd = row("no-other-simd", until(V0_1_4), FROM_GFX11);
    /// The shader array is bit 3 of a unit's number, not bit 7.
    ShaderArrayInBit3 = row("shader-array-in-bit-3", until(V0_1_4), FROM_GFX10);
    /// Shaderdata records have the shader array in bit 3 of `cu`, not bit 7.
    ShaderArrayInBit3OfShaderData = row("shaderdata-array-in-bit-3", until(V0_1_5), FROM_GFX10)
        .unless(&[NoShaderDataOrRealtime]).defect();
    /// Occupancy is delivered in pieces when the header announces two buffers.
    DoubleBuffering = row("double-buffering", since(V0_1_5), &[Gfx9, Gfx12, Gfx1250]);
    /// A cut-off wave is reported as stitching that stopped early.
    NoWaveIncomplete = row("no-wave-incomplete", until(V0_1_2), EVERY);
    /// Lost PCs are not reported when the code has no code object marker.
    RawAddressLossUnreported = row("raw-address-loss-unreported", since(V0_1_5), EVERY).defect();
    /// Stitching that stops early is reported in preference to a cut-off wave.
    StitchRemarkComesFirst = row("stitch-remark-comes-first", until(V0_1_4), EVERY)
        .unless(&[NoWaveIncomplete]);
    /// Waves are held to the end of the trace, and those without instructions are dropped.
    WavesComeLast = row("waves-come-last", until(V0_1_3), EVERY);
    /// Occupancy is delivered after the waves that are still open, not before them.
    OccupancyComesLate = row("occupancy-comes-late", only(V0_1_4), EVERY);
    /// A wave whose start was not seen is given the time of the first packet, not 0.
    UnseenStartAtFirstPacket = row("unseen-start-at-first-packet", until(V0_1_3), &[Gfx9]);

    // Code objects.
    /// A marker that follows a wave's start is applied only to occupancy.
    LateMarkersMissAllWaves = row("late-markers-miss-all-waves", until(V0_1_5), EVERY);
    /// A marker that follows a wave's start is not applied to the wave if that has ended.
    LateMarkersMissEndedWaves = row("late-markers-miss-ended-waves", until(V0_1_6), EVERY)
        .unless(&[LateMarkersMissAllWaves, WavesComeLast]);
    /// Code objects may overlap, and an address goes to the one that last had a hit, if it can.
    CodeObjectsOverlap = row("code-objects-overlap", until(V0_1_3), EVERY);
    /// A code object that overlaps a loaded one is passed over, and an empty one holds its start.
    FirstCodeObjectStays = row("first-code-object-stays", between(V0_1_4, V0_1_6), EVERY)
        .unless(&[CodeObjectsOverlap]);
    /// A code object's size has 44 bits.
    CodeObjectSizeOf44Bits = row("code-object-size-of-44-bits", until(V0_1_6), EVERY);
    /// Code object markers need no word that turns them on, and no other marker is known.
    MarkersAlwaysOn = row("markers-always-on", until(V0_1_2), EVERY);
    /// Code objects are never unloaded.
    UnloadIgnored = row("unload-ignored", until(V0_1_2), EVERY);

    // Events and dispatches.
    /// There are event and dispatch records.
    EventsAndDispatches = row("events-and-dispatches", since(V0_2), EVERY);
    /// An event's `me` has one bit, not two.
    EventMeIsOneBit = row("event-me-is-one-bit", since(V0_2), FROM_GFX10)
        .needs(EventsAndDispatches);
    /// Loads and unloads of code objects have the flag PER_PIPE, and CS_PARTIAL_FLUSH does not.
    Gfx9LoadsArePerPipe = row("gfx9-loads-are-per-pipe", since(V0_2), &[Gfx9])
        .needs(EventsAndDispatches);
    /// A loss that no event has reported gives one at the end of the trace, at time 0, or on gfx1250
    /// at the next `medium_time` packet.
    LossEventAtEnd = row("loss-event-at-end", NO_RELEASE, FROM_GFX11)
        .needs(EventsAndDispatches).unless(&[TimestampLossIgnored]);
    /// A dispatch whose last wave has ended gives a DISPATCH_END event.
    DispatchEndEvents = row("dispatch-end-events", NO_RELEASE, FROM_GFX10)
        .needs(EventsAndDispatches);
    /// A dispatch on MI350 has 2.5 times the `lds_size`.
    Mi350LdsScaled = row("mi350-lds-scaled", NO_RELEASE, &[Gfx9]).needs(EventsAndDispatches);
    /// Under a header of version 1, a dispatch has the `sgprs` of gfx9 and 2.5 times the `lds_size`.
    Version1DispatchAsGfx9 = row("version-1-dispatch-as-gfx9", NO_RELEASE, &[Gfx10])
        .needs(EventsAndDispatches);

    // Launches.
    /// Waves and their starts say who launched them: `me`, pipe, workgroup and cluster.
    LaunchReported = row("launch-reported", since(V0_2), EVERY);
    /// Occupancy always has `is_ext`, a start has its workgroup, and a wave's `workgroup` is the
    /// count of its start.
    Gfx9WorkgroupsReported = row("gfx9-workgroups-reported", since(V0_2), &[Gfx9])
        .needs(LaunchReported);
    /// The occupancy record of a wave's end has the `me` and pipe of its start.
    EndsNameTheirPipe = row("ends-name-their-pipe", NO_RELEASE, FROM_GFX10).needs(LaunchReported);
    /// `wave_start_ext` is passed over, and its wave is lost.
    ExtendedStartIgnored = row("extended-start-ignored", until(V0_1_6), FROM_GFX10).defect();
    /// A `wave_start_ext` that describes LDS has no `is_ext` and no workgroup.
    LdsStartHasNoWorkgroup = row("lds-start-has-no-workgroup", NO_RELEASE, FROM_GFX12)
        .needs(LaunchReported).unless(&[ExtendedStartIgnored]);
    /// The cluster fields of a `misc` packet are one bit higher.
    ClusterBitsHigher = row("cluster-bits-higher", NO_RELEASE, &[Gfx1250]).needs(LaunchReported);
    /// After a loss, a start in a place that is taken first ends the wave there.
    LossEndsWave = row("loss-ends-wave", since(V0_2), FROM_GFX11).unless(&[TimestampLossIgnored]);
    /// A loss takes effect before the packets of the cycle that precedes it.
    LossActsEarly = row("loss-acts-early", NO_RELEASE, &[Gfx11]).needs(LossEndsWave);
    /// A start with a count of 76 to 89 belongs to a context switch, and starts no wave.
    MoreContextCodes = row("more-context-codes", since(V0_1_7), FROM_GFX10);
    /// The header's shader array is passed over: the traced unit is taken to be in array 0.
    HeaderShaderArrayIgnored = row("header-shader-array-ignored", until(V0_1_4), FROM_GFX10);

    // Waves from gfx10 on.
    /// `global_` and `scratch_` instructions are FLAT, not VMEM.
    GlobalIsFlat = row("global-is-flat", until(V0_1_3), FROM_GFX10).defect();
    /// The wait at an `s_barrier` is not counted as a stall.
    BarrierIsPlain = row("barrier-is-plain", until(V0_1_5), FROM_GFX10).defect();
    /// `s_barrier` is a MESSAGE that lasts until the wave goes on.
    BarrierExtends = row("barrier-extends", since(V0_1_7), &[Gfx10, Gfx11]).unless(&[BarrierIsPlain]);
    /// A wave is delivered when its slot is next taken, not at its end.
    WavesOutliveTheirEnd = row("waves-outlive-their-end", since(V0_1_7), FROM_GFX10);
    /// The mark of the upper half of a 64-lane wave doubles an instruction's cycles.
    HalfDoublesCycles = row("half-doubles-cycles", until(V0_1_6), GFX10_TO_12);
    /// gfx10's 64-bit float instructions ignore the header's rate.
    Gfx10IgnoresDoubleRate = row("gfx10-ignores-double-rate", until(V0_1_2), &[Gfx10]);
    /// gfx11's 64-bit float instructions ignore the header's rate, and op 102 is the other SIMD's.
    Gfx11IgnoresDoubleRate = row("gfx11-ignores-double-rate", until(V0_1_6), &[Gfx11]).defect();
    /// A header whose rate of 64-bit floats is 0 means 1 cycle.
    ZeroDoubleRateIsOne = row("zero-double-rate-is-one", since(V0_2), GFX10_TO_12)
        .unless(&[Gfx10IgnoresDoubleRate, Gfx11IgnoresDoubleRate]);
    /// The other SIMD's FLAT instructions are taken for LDS.
    OtherFlatIsLds = row("other-flat-is-lds", until(V0_1_6), &[Gfx12]).unless(&[NoOtherSimd]);
    /// Scalar prefetches are SALU, not SMEM.
    PrefetchIsSalu = row("prefetch-is-salu", until(V0_1_5), FROM_GFX12).defect();
    /// Time in a trap handler or saved away gets a CONTEXT record, and such a wave no `s_endpgm`.
    TrapsLeaveRecords = row("traps-leave-records", since(V0_1_7), FROM_GFX10);
    /// After a second header of an unknown version, ops are gfx12's, not gfx10's.
    UnknownVersionHasGfx12Ops = row("unknown-version-has-gfx12-ops", until(V0_1_5), GFX10_TO_12)
        .unless(&[KnowsGfx1250]);
    /// Ops 184 and 187 are VALU instructions of 4 and 32 cycles.
    Gfx1250LaterOps = row("gfx1250-later-ops", since(V0_2), &[Gfx1250]);
    /// A replay keeps timeline entries of no length, and stalls even a wave that has no record.
    ReplayKeepsEmptyStates = row("replay-keeps-empty-states", NO_RELEASE, &[Gfx1250]);

    // gfx9 waves.
    /// Messages such as `s_ttracedata` and `s_wakeup` leave no record, but for one that is made for
    /// `s_endpgm` when the wave ends.
    Gfx9MessagesDropped = row("gfx9-messages-dropped", until(V0_1_6), &[Gfx9]).defect();
    /// An instruction whose kind never arrives has category 14, not 15 or 16.
    Gfx9PendingIs14 = row("gfx9-pending-is-14", NO_RELEASE, &[Gfx9]).unless(&[Gfx9MessagesDropped]);
    /// A context save leaves no CONTEXT record, and does not excuse a wave that never ends.
    Gfx9SaveLeavesNoRecord = row("gfx9-save-leaves-no-record", until(V0_1_4), &[Gfx9]);
    /// A wave stays in its slot after its end, and goes on taking packets.
    Gfx9WavesLinger = row("gfx9-waves-linger", until(V0_1_3), &[Gfx9]);

    // Stitching.
    /// Mnemonics of gfx1250 are known, and `v_mov_b64` takes two cycles.
    Gfx1250Mnemonics = row("gfx1250-mnemonics", since(V0_2), EVERY);
    /// Only `global_`, `scratch_` and `flat_` mnemonics fit a FLAT record, and they fit no other.
    GlobalMnemonicsAreFlat = row("global-mnemonics-are-flat", until(V0_1_3), EVERY);
    /// `ds_bvh_*` instructions are expected to be LDS, not BVH.
    LdsRayTracingIsLds = row("lds-ray-tracing-is-lds", until(V0_1_6), FROM_GFX12).defect();
    /// Five rare scalar mnemonics have another class, and a BVH record makes an LDS instruction BVH.
    EarlyMnemonics = row("early-mnemonics", until(V0_1_3), EVERY);
    /// An IMMED record fits any instruction but a load or a branch.
    ImmediateFitsAll = row("immediate-fits-all", until(V0_1_3), FROM_GFX10);
    /// An `s_barrier_wait` that may leave no record is never taken to have left one, so it is
    /// misplaced in waves outside a workgroup.
    NoBarrierLookAhead = row("no-barrier-look-ahead", until(V0_1_3), &[Gfx12]).defect();
}
