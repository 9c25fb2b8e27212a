//! Every field in which two results differ.

use rocprof_oracle_records::{Instruction, Records, TimelineEntry, Wave};

use super::alignment::align;
use super::pairing::pair;
use super::record::{Fields, Frequency, GfxIp, Record, Value};

/// One field that differs, or one record or entry that only one side has.
#[derive(Clone, Copy)]
pub(crate) struct Difference<'a> {
    /// What it is of: `occupancy`, `wave`, `wave.instruction` and so on.
    pub(crate) kind: &'static str,
    pub(crate) change: Change,
    pub(crate) place: Place<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// A field's name, and its values on the left and on the right.
    Field(&'static str, [Value; 2]),
    /// Only the left side has it.
    Missing,
    /// Only the right side has it.
    Extra,
}

/// Where a difference is. Each array is left, then right.
#[derive(Clone, Copy)]
pub(crate) enum Place<'a> {
    /// In a record that is not a wave, whose line on each side this gives.
    Record(&'a dyn Fn() -> [Option<String>; 2]),
    Wave([Option<&'a Wave>; 2]),
    /// At these indices of the two waves' instructions.
    Instruction([&'a Wave; 2], [Option<usize>; 2]),
    /// At these indices of the two waves' timelines.
    Timeline([&'a Wave; 2], [Option<usize>; 2]),
}

/// Calls `visit` for each difference: waves first, and each type in order of time.
pub(crate) fn differences([left, right]: [&Records; 2], visit: &mut dyn FnMut(Difference<'_>)) {
    for sides in counterparts(&left.waves, &right.waves) {
        compare(sides, Place::Wave(sides), visit);
        if let [Some(left), Some(right)] = sides {
            in_waves([left, right], visit);
        }
    }
    in_records(&left.occupancy, &right.occupancy, visit);
    in_records(&left.perf_events, &right.perf_events, visit);
    in_records(&left.shaderdata, &right.shaderdata, visit);
    in_records(&left.realtime, &right.realtime, visit);
    in_records(&left.other_simd, &right.other_simd, visit);
    in_records(&left.events, &right.events, visit);
    in_records(&left.dispatches, &right.dispatches, visit);
    in_records(&left.unknown, &right.unknown, visit);
    in_records(&left.info, &right.info, visit);
    in_numbers(&left.gfxip, &right.gfxip, GfxIp, visit);
    in_numbers(&left.realtime_frequency, &right.realtime_frequency, Frequency, visit);
    in_records(left.status.as_slice(), right.status.as_slice(), visit);
}

/// The pairs that are not equal, and then the records that only one side has.
fn counterparts<'a, R: Record>(left: &'a [R], right: &'a [R]) -> Vec<[Option<&'a R>; 2]> {
    if left == right {
        return Vec::new();
    }
    let pairing = pair(left, right);
    let [missing, extra] = pairing.unpaired;
    (pairing.pairs.into_iter().filter(|[left, right]| left != right).map(|pair| pair.map(Some)))
        .chain(missing.into_iter().map(|record| [Some(record), None]))
        .chain(extra.into_iter().map(|record| [None, Some(record)]))
        .collect()
}

fn in_records<R: Record>(left: &[R], right: &[R], visit: &mut dyn FnMut(Difference<'_>)) {
    for sides in counterparts(left, right) {
        compare(sides, Place::Record(&|| sides.map(|side| side.map(R::line))), visit);
    }
}

fn in_numbers<R: Record>(
    left: &[u64],
    right: &[u64],
    record: fn(u64) -> R,
    visit: &mut dyn FnMut(Difference<'_>),
) {
    let [left, right] =
        [left, right].map(|side| side.iter().copied().map(record).collect::<Vec<_>>());
    in_records(&left, &right, visit);
}

fn in_waves(waves: [&Wave; 2], visit: &mut dyn FnMut(Difference<'_>)) {
    let instructions = waves.map(|wave| &wave.instructions[..]);
    let same_code = |a: &Instruction, b: &Instruction| (a.category(), a.pc) == (b.category(), b.pc);
    for at in align(instructions, same_code) {
        compare(entries(instructions, at), Place::Instruction(waves, at), visit);
    }
    let timelines = waves.map(|wave| &wave.timeline[..]);
    for at in align(timelines, |a: &TimelineEntry, b| a.state == b.state) {
        compare(entries(timelines, at), Place::Timeline(waves, at), visit);
    }
}

fn entries<T>(sides: [&[T]; 2], at: [Option<usize>; 2]) -> [Option<&T>; 2] {
    [0, 1].map(|side| at[side].map(|index| &sides[side][index]))
}

fn compare<T: Fields>(
    sides: [Option<&T>; 2],
    place: Place<'_>,
    visit: &mut dyn FnMut(Difference<'_>),
) {
    let mut report = |change| visit(Difference { kind: T::KIND, change, place });
    match sides {
        [left, right] if left == right => {}
        [Some(left), Some(right)] => {
            for ((name, left), (_, right)) in left.fields().into_iter().zip(right.fields()) {
                if left != right {
                    report(Change::Field(name, [left, right]));
                }
            }
        }
        [Some(_), None] => report(Change::Missing),
        [None, _] => report(Change::Extra),
    }
}
