use proptest::prelude::*;
use rocprof_oracle_records::{
    Category, Dispatch, Event, Info, Instruction, Listing, NoIsa, Occupancy, OtherSimd, Pc,
    PerfEvent, Realtime, ShaderData, Status, TimelineEntry, UnknownBatch, Wave, WaveState,
};
use rocprof_oracle_sqtt::{Profile, text};
use rocprof_oracle_testkit::seeded;
use serde_json::Value;

use super::*;

/// Several records of every type, in two slots of two units.
fn sample() -> Records {
    let mut records = Records::default();
    for index in 0..8_u8 {
        let (time, cu, wave_id) = (1000 * i64::from(index), index % 2, index / 2 % 2);
        let instruction = |step: u8| {
            let pc = Pc::new(1, 256 + 4 * u64::from(step));
            Instruction::new(time + 8 * i64::from(step), Category(1 + step), 2, 6).at(pc)
        };
        let state = |state| TimelineEntry { state: WaveState(state), duration: 10 };
        records.waves.push(Wave {
            cu,
            wave_id,
            begin_time: time,
            end_time: time + 40,
            timeline: (1..5).map(state).collect(),
            instructions: (0..5).map(instruction).collect(),
            ..Wave::default()
        });
        records.occupancy.push(Occupancy {
            time: time as u64,
            cu,
            wave_id,
            ..Occupancy::default()
        });
        records.perf_events.push(PerfEvent { time, cu, ..PerfEvent::default() });
        records.shaderdata.push(ShaderData {
            time,
            cu,
            wave_id,
            value: index.into(),
            ..ShaderData::default()
        });
        records.realtime.push(Realtime { shader_clock: time, realtime_clock: index.into() });
        records.other_simd.push(OtherSimd { time, ..OtherSimd::default() });
        records.events.push(Event { time, ..Event::default() });
        records.dispatches.push(Dispatch { time, ..Dispatch::default() });
    }
    (records.gfxip, records.realtime_frequency) = (vec![12], vec![100]);
    records.info = vec![Info::DATA_LOST];
    records.unknown = vec![UnknownBatch { record_type: 42, count: 2 }];
    records.status = Some(Status::SUCCESS);
    records
}

fn against_sample(change: impl FnOnce(&mut Records)) -> Vec<(String, u64)> {
    let mut changed = sample();
    change(&mut changed);
    let found = compare_records(&sample(), &changed, &NoIsa);
    assert_eq!(digests_differ(&sample(), &changed), !found.is_empty());
    found.into_iter().map(|it| (it.signature, it.count)).collect()
}

fn digests_differ(left: &Records, right: &Records) -> bool {
    let [left, right] = [left, right].map(|records| {
        let mut digest = Digest::default();
        records.replay(&mut digest);
        digest
    });
    left.select(right, u64::MAX).is_some()
}

/// The JSON pointer of each number and flag, in the first entry of each list of records.
fn leaves(value: &Value, at: String, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, it)| leaves(it, format!("{at}/{name}"), found))
        }
        Value::Array(items) => {
            let count = if items[0].is_object() { 1 } else { items.len() };
            (0..count).for_each(|index| leaves(&items[index], format!("{at}/{index}"), found));
        }
        _ => found.push(at),
    }
}

#[test]
fn a_change_to_any_one_field_is_one_disagreement() {
    let original = serde_json::to_value(sample()).unwrap();
    let mut pointers = Vec::new();
    leaves(&original, String::new(), &mut pointers);
    assert!(pointers.len() > 70, "{pointers:?}");
    for pointer in pointers.iter().filter(|it| !it.starts_with("/info")) {
        let mut changed = original.clone();
        let field = changed.pointer_mut(pointer).unwrap();
        *field = field.as_u64().map_or(true.into(), |number| (number + 1).into());
        let found = against_sample(|records| *records = serde_json::from_value(changed).unwrap());
        let is_one_field = matches!(&found[..], [(name, 1)] if !name.ends_with("missing") && !name.ends_with("extra"));
        assert!(is_one_field, "{pointer}: {found:?}");
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_order_of_delivery_does_not_matter(
        waves in Just(sample().waves).prop_shuffle(),
        shaderdata in Just(sample().shaderdata).prop_shuffle(),
    ) {
        prop_assert_eq!(against_sample(|it| (it.waves, it.shaderdata) = (waves, shaderdata)), []);
    }

    #[test]
    fn records_are_equal_as_multisets_exactly_when_nothing_disagrees(
        sides in prop::array::uniform2(prop::collection::vec((0..3_i64, 0..2_u8, 0..2_u64), 0..5)),
    ) {
        let [left, right] = sides.clone().map(|side| {
            let mut records = Records::default();
            let record = |(time, cu, value)| ShaderData { time, cu, value, ..ShaderData::default() };
            records.shaderdata = side.into_iter().map(record).collect();
            records
        });
        let [sorted_left, sorted_right] = sides.map(|mut side| { side.sort_unstable(); side });
        let differ = sorted_left != sorted_right;
        prop_assert_eq!(!compare_records(&left, &right, &NoIsa).is_empty(), differ);
        prop_assert_eq!(digests_differ(&left, &right), differ);
    }
}

#[test]
fn a_lost_or_doubled_record_does_not_shift_the_others() {
    let one = |signature: &str| [(signature.to_owned(), 1)];
    assert_eq!(against_sample(|it| _ = it.waves.remove(0)), one("wave.missing"));
    assert_eq!(against_sample(|it| it.occupancy.push(it.occupancy[0])), one("occupancy.extra"));
    assert_eq!(against_sample(|it| it.info.clear()), one("info.missing"));
    assert_eq!(
        against_sample(|it| _ = it.waves[2].instructions.remove(1)),
        one("wave.instruction.missing")
    );
    assert_eq!(
        against_sample(|it| it.waves[2].timeline.insert(1, TimelineEntry::default())),
        one("wave.timeline.extra")
    );
}

#[test]
fn a_shifted_clock_and_renumbered_units_are_still_paired() {
    let found = against_sample(|records| {
        // Each lands on the time of another record.
        records
            .shaderdata
            .iter_mut()
            .for_each(|it| (it.time, it.cu) = (it.time + 1000, it.cu << 7));
    });
    assert_eq!(found, [("shaderdata.time".to_owned(), 8), ("shaderdata.cu".to_owned(), 4)]);
}

#[test]
fn a_disagreement_names_wave_instruction_field_and_both_values() {
    let mut changed = sample();
    changed.waves[3].instructions[2].set_stall(6);
    let listing: Listing = "1 264 4 v_add_f32 v0, v1, v2".parse().unwrap();
    let found = compare_records(&sample(), &changed, &listing).remove(0);
    insta::assert_snapshot!(format!("{}\n{}", found.examples[0], found.detail.unwrap()), @r"
    wave (cu 1 simd 0 slot 1, begun at 3000), instruction 2 (v_add_f32 v0, v1, v2) at time 3016: stall is 2 against 6
      time=3000 category=SMEM stall=2 duration=6 pc=1:0x100
      time=3008 category=SALU stall=2 duration=6 pc=1:0x104
    - time=3016 category=VMEM stall=2 duration=6 pc=1:0x108  v_add_f32 v0, v1, v2
    + time=3016 category=VMEM stall=6 duration=6 pc=1:0x108  v_add_f32 v0, v1, v2
      time=3024 category=FLAT stall=2 duration=6 pc=1:0x10c
      time=3032 category=LDS stall=2 duration=6 pc=1:0x110
    ");
    let waves = found.waves.unwrap();
    assert_eq!((waves.time, waves.sides[1].instructions[2].stall()), (3016, 6));
}

/// 5000 waves, too many to keep. Every hundredth has an instruction that 0.1.4 classed anew.
fn long_trace() -> Vec<u8> {
    let wave = |op| format!("wave_start delta=1\ninst delta=1 op={op}\nwave_end delta=3\n");
    let hundred = wave(33) + &wave(0).repeat(99);
    text::assemble(&format!("sqtt 1 gfx12\nheader version=4\n{}nop repeat=32", hundred.repeat(50)))
        .unwrap()
        .bytes
}

#[test]
fn a_long_trace_is_compared_by_digest_and_only_what_differs_is_kept() {
    let (bytes, old, new) =
        (long_trace(), Engine::rust(Profile::V0_1_3), Engine::rust(Profile::V0_1_4));
    let trace = Trace::from_bytes(&bytes, &NoIsa);
    let mut seen = Compared::default();
    let comparison = compare_observed(&trace, &old, &new, &mut seen);
    let outcome = |comparison: &Comparison| {
        assert!(comparison.endings.iter().all(|ending| ending.failure().is_none()));
        Vec::from_iter(comparison.disagreements.iter().map(|it| it.signature.clone()))
    };
    assert_eq!(outcome(&comparison), ["wave.instruction.category"]);
    assert_eq!((comparison.disagreements[0].count, comparison.complete), (50, true));
    assert_eq!((comparison.compared.waves, seen.waves), (5000, 5000));
    assert_eq!(outcome(&compare(&trace, &new, &new)), [""; 0]);

    let evidence = evidence::gather(&trace, [&old, &new], 4096, &mut seen);
    assert!(!evidence.complete && evidence.records[0].waves.len() < 40);
    assert!((1..50).contains(&disagreements(&evidence, &NoIsa)[0].count));
}

#[test]
fn digests_that_differ_once_are_never_a_pass() {
    let evidence = Evidence {
        endings: [Ending::Decoded, Ending::Decoded],
        totals: Default::default(),
        records: [sample(), sample()],
        complete: true,
        digests_differ: true,
    };
    assert_eq!(disagreements(&evidence, &NoIsa)[0].signature, UNSTABLE);
}
