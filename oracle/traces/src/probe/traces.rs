//! For each switch, a small trace whose records depend on it, and on little else.

use rocprof_oracle_sqtt::Architecture::{self, Gfx10, Gfx11};
use rocprof_oracle_sqtt::Switch;
use rocprof_oracle_sqtt::text::Assembled;

use super::script::{ENTRY, Script};

/// One wave of one instruction, which every decoder of `architecture` reads.
pub(super) fn plain(architecture: Architecture) -> Assembled {
    Script::new(architecture).wave().assemble()
}

/// The probe of `switch`, for one of the architectures that it affects. There is none for
/// `OccupancyComesLate`: it changes only the order of records, which is neither promised nor compared.
pub(super) fn of(switch: Switch, architecture: Architecture) -> Option<Assembled> {
    let areas = [packets, records, code_objects, launches, waves, stitching];
    let script = areas.iter().find_map(|area| area(switch, Script::new(architecture)));
    script.or_else(|| double_rates(switch, architecture)).map(Script::assemble)
}

fn packets(switch: Switch, new: Script) -> Option<Script> {
    use Switch::*;
    // A decoder that loses step at a packet finds it again in the zeros that follow.
    const ZEROS: &str = "nop repeat=16";
    Some(match switch {
        KnowsGfx1250 => new.wave(),
        TimeBiasOfEight => new.then("time").wave(),
        ExecPacketsUnknown => new.then("vmem_exec delta=1").then(ZEROS).wave(),
        UnknownPacketIsNibble => new.start().valu().then("raw 1401").then(ZEROS).end(),
        ReadsPastTheEnd => new.wave().then("raw 3400").unpadded(),
        LastPacketsDropped | LastBitsReadAsZero | LastWordDropped => {
            new.start().then("inst delta=3 op=18 repeat=10").unpadded()
        }
        SpareTagsAreShort => new.then("raw 62").then(ZEROS).wave(),
        Gfx9EagerTimestamps => {
            new.then("timestamp value=1000; misc type=1; timestamp value=2000").wave()
        }
        TimestampLossIgnored | LossEventAtEnd => new.wave().then("timestamp lost=1"),
        SampleLossReported => new.then("timestamp lost=1 realtime=1 value=5").wave(),
        RealtimeNotSmoothed => {
            new.then("timestamp realtime=1 value=1000; timestamp realtime=1 value=1010")
        }
        BareHeaderAccepted => new.unpadded(),
        Gfx9InvalidWritesIgnored => {
            new.markers_on().load(1, ENTRY, 256).invalid().start_elsewhere(ENTRY, 0)
        }
        Gfx9ClockWordsCounted => new.markers_on().clock(&[0x3005, 1, 2, 3]),
        Gfx9ShortClockReadings => new.markers_on().clock(&[5, 1, 2, 3, 0x1007, 9]),
        _ => return None,
    })
}

fn records(switch: Switch, new: Script) -> Option<Script> {
    use Switch::*;
    Some(match switch {
        NoShaderDataOrRealtime => new.then("shader_data delta=1 value=5"),
        NoOtherSimd => new.rdna_op(80),
        ShaderArrayInBit3 => new.then("wave_start delta=1 sa=1 cu=1"),
        ShaderArrayInBit3OfShaderData => new.then("shader_data sa=1 cu=1 value=5"),
        // A batch that has gone is out of the reach of a late marker. The digits are starts and
        // ends on unit 1, as many as fill a batch.
        DoubleBuffering => {
            let (gfx9, later) = ("340000006400".repeat(1 << 15), "wave_start cu=1 repeat=65536");
            let batch = new.entry(ENTRY).either(&format!("raw {gfx9}"), later);
            batch.header("double_buffer=1").markers_on().load(1, ENTRY, 256)
        }
        NoWaveIncomplete => new.start().valu(),
        RawAddressLossUnreported => new.code(&["v_nop"]).start().valu().valu().end(),
        StitchRemarkComesFirst => {
            new.code(&["v_nop"]).markers_on().load(1, ENTRY, 256).start().valu().valu()
        }
        WavesComeLast => new.start().end(),
        UnseenStartAtFirstPacket => new.then("misc delta=5; wave_end delta=1 cu=1"),
        EventsAndDispatches => new.either("misc type=4", "misc stall_begin=1").dispatch(),
        EventMeIsOneBit => new.then("event delta=1 me=2 id=7"),
        Gfx9LoadsArePerPipe => new.register(0x7f, 7).markers_on().load(1, ENTRY, 256),
        DispatchEndEvents => new.dispatch().start().register(0x7e, 0).valu().end(),
        Mi350LdsScaled => new.header("version=6").dispatch(),
        Version1DispatchAsGfx9 => new.header("version=1").dispatch(),
        _ => return None,
    })
}

fn code_objects(switch: Switch, new: Script) -> Option<Script> {
    use Switch::*;
    Some(match switch {
        LateMarkersMissAllWaves => new.start().valu().markers_on().load(1, ENTRY, 256),
        LateMarkersMissEndedWaves => new.start().valu().markers_on().load(1, ENTRY, 256).end(),
        CodeObjectsOverlap | FirstCodeObjectStays => {
            let nested = new.markers_on().load(2, ENTRY - 256, 1024).load(1, ENTRY, 256);
            nested.start_elsewhere(ENTRY, 0).start_elsewhere(ENTRY - 256, 1)
        }
        CodeObjectSizeOf44Bits => {
            new.markers_on().load(1, ENTRY, (1 << 44) + 16).start_elsewhere(ENTRY + 256, 0)
        }
        MarkersAlwaysOn => new.load(1, ENTRY, 256).start_elsewhere(ENTRY, 0),
        UnloadIgnored => {
            let used = new.markers_on().load(1, ENTRY, 256).unload(1).load(1, 2 * ENTRY, 256);
            used.start_elsewhere(2 * ENTRY, 0)
        }
        _ => return None,
    })
}

fn launches(switch: Switch, new: Script) -> Option<Script> {
    use Switch::*;
    const START: &str = "wave_start delta=2 cu=1";
    Some(match switch {
        LaunchReported => new.then("wave_start delta=1 cu=1 pipe=1"),
        Gfx9WorkgroupsReported => {
            new.entry(ENTRY).then("wave_start delta=1 workgroup=3 count=64").valu().end()
        }
        EndsNameTheirPipe => new.then("wave_start delta=1 cu=1 pipe=1; wave_end delta=1 cu=1"),
        ExtendedStartIgnored => new.then("wave_start_ext delta=1 cu=1"),
        LdsStartHasNoWorkgroup => {
            new.then("wave_start_ext delta=1 cu=1 workgroup=3 unnamed=0x100000000")
        }
        ClusterBitsHigher => new.then("misc cluster_last=1 cluster=6").then(START),
        LossEndsWave => new.then(START).then("timestamp lost=1").then(START),
        LossActsEarly => new.then(START).then(START).then("timestamp lost=1"),
        MoreContextCodes => new.then("wave_start delta=1 cu=1 count=80"),
        HeaderShaderArrayIgnored => new.header("sa=1").wave(),
        _ => return None,
    })
}

fn waves(switch: Switch, new: Script) -> Option<Script> {
    use Switch::*;
    Some(match switch {
        GlobalIsFlat => new.code(&["global_load_b32", "s_endpgm"]).start().rdna_op(35).end(),
        BarrierIsPlain | BarrierExtends => {
            let new = new.code(&["v_nop", "s_barrier", "v_nop", "s_endpgm"]);
            new.start().valu().rdna_op(19).valu().end()
        }
        WavesOutliveTheirEnd => new.end(),
        HalfDoublesCycles => new.start().then("valu delta=2 half=1").end(),
        OtherFlatIsLds => new.rdna_op(85),
        PrefetchIsSalu => new.code(&["s_prefetch_inst", "s_endpgm"]).start().rdna_op(150).end(),
        TrapsLeaveRecords => new.start().valu().rdna_op(6).end(),
        // gfx10 has no op 122, which gfx12 writes one bit lower.
        UnknownVersionHasGfx12Ops => new.start().then("header version=6; raw 2104f").end(),
        Gfx1250LaterOps => new.start().rdna_op(184).end(),
        ReplayKeepsEmptyStates => new.start().rdna_op(79).valu().end(),
        Gfx9MessagesDropped => new.start().valu().op(15, 0).end(),
        Gfx9PendingIs14 => new.start().valu().then("issue delta=1 slots=2").end(),
        Gfx9SaveLeavesNoRecord => new.start().valu().then("misc type=6; wave_start count=66"),
        Gfx9WavesLinger => new.wave().immediate(),
        _ => return None,
    })
}

/// Every gfx12 probe has rate 0, since 0.1.2 keeps the first rate that it sees there.
fn double_rates(switch: Switch, architecture: Architecture) -> Option<Script> {
    let header = match switch {
        Switch::Gfx10IgnoresDoubleRate | Switch::Gfx11IgnoresDoubleRate => "dp_rate=3",
        Switch::ZeroDoubleRateIsOne => "",
        _ => return None,
    };
    let op = match architecture {
        Gfx10 => 12,
        Gfx11 => 10,
        _ => 146,
    };
    Some(Script::new(architecture).header(header).start().rdna_op(op).end())
}

/// The second record fits the second instruction under one setting, and the third under the other.
fn stitching(switch: Switch, new: Script) -> Option<Script> {
    use Switch::*;
    let wave = new.start().valu();
    let wave = match switch {
        Gfx1250Mnemonics => {
            wave.salu().code(&["v_nop", "s_set_vgpr_msb 0", "s_mov_b32", "s_endpgm"])
        }
        GlobalMnemonicsAreFlat => {
            wave.op(3, 47).code(&["v_nop", "global_store_b32", "buffer_store_b32", "s_endpgm"])
        }
        LdsRayTracingIsLds => {
            wave.rdna_op(42).code(&["v_nop", "ds_bvh_stack_push4", "ds_store_b32", "s_endpgm"])
        }
        EarlyMnemonics => wave.salu().code(&["v_nop", "s_version 0", "s_mov_b32", "s_endpgm"]),
        ImmediateFitsAll => wave.immediate().code(&["v_nop", "s_mov_b32", "s_nop 0", "s_endpgm"]),
        NoBarrierLookAhead => {
            let wave = wave.header("no_barrier_wait=1").immediate().salu();
            wave.code(&["v_nop", "s_barrier_wait 0xffff", "s_mov_b32", "s_endpgm"])
        }
        _ => return None,
    };
    Some(wave.end())
}
