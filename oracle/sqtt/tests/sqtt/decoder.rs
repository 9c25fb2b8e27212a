//! The decoder's streaming, its layers and its errors. What it makes of each packet is held
//! against AMD's recorded answers by the fixtures.

use std::io::{self, Read};

use proptest::prelude::*;
use rocprof_oracle_records::{Batch, NoIsa, Pc, Records, Status};
use rocprof_oracle_sqtt::packet::{Kind, Reader};
use rocprof_oracle_sqtt::stitch::Stitcher;
use rocprof_oracle_sqtt::waves::{self, Batching, Receiver, UnstitchedWave};
use rocprof_oracle_sqtt::{Cause, Decoder, Profile, text};

use crate::any_trace;

/// Gives at most `.1` bytes a call.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

fn decode(trace: impl Read, profile: Profile) -> (Records, Option<String>) {
    let mut records = Records::default();
    let result = Decoder::new(profile, &NoIsa).decode_reader(trace, &mut records);
    (records, result.err().map(|error| error.to_string()))
}

fn bytes(source: &str) -> Vec<u8> {
    text::assemble(&source.replace(';', "\n")).unwrap().bytes
}

proptest! {
    #![proptest_config(rocprof_oracle_testkit::seeded(1000))]

    /// Short reads also move the places where the splitter changes between its two ways.
    #[test]
    fn how_the_input_arrives_changes_nothing(
        trace in any_trace(3000),
        profile in prop::sample::select(Profile::ALL),
        step in 1..300usize,
    ) {
        let whole = decode(&trace[..], profile);
        prop_assert!(whole.0.status.is_some());
        prop_assert_eq!(decode(Trickle(&trace, step), profile), whole);
    }
}

#[test]
fn the_packet_reader_and_the_decoder_keep_the_same_clock() {
    let trace = bytes(
        "sqtt 1 gfx9; header version=5; misc type=1 delta=3; timestamp value=1000; shader_data;\
         misc delta=200; misc type=1; shader_data delta=1; timestamp value=5000; shader_data",
    );
    let packets = Reader::new(&trace[..], Profile::default()).unwrap().map(Result::unwrap);
    let writes = packets.filter(|located| located.packet.kind() == Kind::ShaderData);
    let records = decode(&trace[..], Profile::default()).0.shaderdata;
    assert_eq!(writes.map(|located| located.time).collect::<Vec<_>>(), [8, 4012, 4012]);
    assert_eq!(records.iter().map(|record| record.time).collect::<Vec<_>>(), [8, 4012, 4012]);
}

#[test]
fn an_error_gives_offset_and_cause_and_a_failing_status() {
    for (source, message) in [
        ("unknown; raw ffffffffffffffff", "byte 0: not a thread trace: 0xffffffffffffffff is"),
        ("gfx9; header version=5", "byte 8: the trace is cut off after 8 bytes"),
        ("gfx9; header version=5; misc; inst slot=12; misc repeat=9", "byte 10: a packet names"),
        ("gfx1250; header version=5", "byte 0: profile 0.1.6 predates gfx1250"),
    ] {
        let (records, error) = decode(&bytes(&format!("sqtt 1 {source}"))[..], Profile::V0_1_6);
        assert!(error.as_ref().unwrap().starts_with(message), "{error:?}");
        assert_eq!(records.status, Some(Status::INVALID_SHADER_DATA));
    }
}

#[test]
fn jumps_get_their_targets_in_order_however_many_wait() {
    const JUMPS: usize = 200_000;
    struct Anchors(Vec<(usize, u64)>);
    impl Receiver for Anchors {
        fn records(&mut self, _: Batch<'_>) {}

        fn wave(&mut self, wave: &mut UnstitchedWave) -> Result<(), Cause> {
            self.0.extend(wave.anchors.iter().map(|anchor| (anchor.index, anchor.pc.address)));
            Ok(())
        }
    }
    let trace = bytes(&format!(
        "sqtt 1 gfx12; header version=4; wave_start; inst op=5 repeat={JUMPS}; new_pc address=1;\
         new_pc address=0; new_pc address=2 repeat={}; wave_end; nop repeat=64",
        JUMPS - 1
    ));
    let mut anchors = Anchors(Vec::new());
    waves::decode(&trace[..], Profile::default(), Batching::Bounded, &mut anchors).unwrap();
    assert!(anchors.0.into_iter().eq((1..=JUMPS).map(|index| (index, 4 * index.min(2) as u64))));
}

#[test]
fn bounded_batches_hold_the_same_records_as_native_ones() {
    let pair = "wave_start cu=1 delta=1; wave_end cu=1 delta=1;".repeat(150_000);
    let trace = bytes(&format!("sqtt 1 gfx11; header version=3; {pair}"));
    let batches = |mut decoder: Decoder<'_>| {
        let mut batches = Vec::new();
        let mut sink = |batch: Batch<'_>| {
            if let Batch::Occupancy(records) = batch {
                batches.push(records.to_vec());
            }
        };
        decoder.decode(&trace, &mut sink).unwrap();
        batches
    };
    let decoder = || Decoder::new(Profile::default(), &NoIsa);
    let (bounded, native) = (batches(decoder()), batches(decoder().in_native_batches()));
    assert_eq!((bounded.len(), native.len()), (3, 1));
    assert!(bounded.concat() == native[0]);
}

#[test]
fn waves_can_be_stitched_later() {
    struct Keep(Vec<UnstitchedWave>);
    impl Receiver for Keep {
        fn records(&mut self, _: Batch<'_>) {}

        fn wave(&mut self, wave: &mut UnstitchedWave) -> Result<(), Cause> {
            self.0.push(wave.clone());
            Ok(())
        }
    }
    let trace = text::assemble(
        &"sqtt 1 gfx12; code 0 256 4 s_delay_alu; code 0 260 4 s_branch 1; code 0 268 4 s_endpgm;\
          header version=4; reg compute=1 address=12 value=1; wave_start; inst op=3; wave_end delta=5"
            .replace(';', "\n"),
    )
    .unwrap();
    let mut kept = Keep(Vec::new());
    waves::decode(&trace.bytes[..], Profile::default(), Batching::Bounded, &mut kept).unwrap();
    let pcs = |kept: &Keep| kept.0[0].wave.instructions.iter().map(|it| it.pc).collect::<Vec<_>>();
    assert_eq!(pcs(&kept), [Pc::UNKNOWN; 2]);
    assert!(Stitcher::new(Profile::default(), &trace.listing).stitch(&mut kept.0[0]).unwrap());
    assert_eq!(pcs(&kept), [Pc::new(0, 260), Pc::new(0, 268)]);
}

#[test]
fn a_wave_keeps_its_times_over_many_instructions_and_a_long_silence() {
    const SILENCE: i64 = 1 << 40;
    let work = "valu delta=1 repeat=999; wave_ready slots=1 delta=1; valu delta=3;\
                inst op=189 delta=1 repeat=600;";
    let trace = bytes(&format!(
        "sqtt 1 gfx12; header version=4; wave_start; {work} timestamp value={SILENCE}; {work}"
    ));
    let records = decode(&trace[..], Profile::default()).0;
    let twice = |times: Vec<i64>| {
        [0, 1603 + SILENCE]
            .into_iter()
            .flat_map(move |start| times.clone().into_iter().map(move |time| start + time))
    };
    let instructions = &records.waves[0].instructions;
    assert!(instructions.iter().map(|record| record.time).eq(twice((1..=1000).collect())));
    assert_eq!([998, 999, 1999].map(|index| instructions[index].stall()), [0, 3, 3]);
    assert!(records.other_simd.iter().map(|record| record.time).eq(twice((1004..=1603).collect())));
}

#[test]
fn an_unknown_packet_is_noticed_among_short_packets_and_long_ones() {
    let meets_unknown = |around: &str, middle: &str| {
        let around = format!("{around}\n").repeat(100);
        let text = format!("sqtt 1 gfx11\nheader version=3\n{around}{middle}\n{around}");
        let trace = text::assemble(&text).unwrap();
        let mut decoder = Decoder::new(Profile::V0_1_6, &trace.listing);
        decoder.decode(&trace.bytes, &mut Records::default()).unwrap();
        decoder.met_unknown_packet()
    };
    for around in ["valu delta=1", "reg delta=1"] {
        assert!(meets_unknown(around, "raw 70"), "{around}");
        assert!(!meets_unknown(around, "alu_exec"), "{around}");
    }
}
