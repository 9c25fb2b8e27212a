//! Showing a difference in its surroundings.

use std::ops::Range;

use rocprof_oracle_records::{Instruction, Isa, TimelineEntry, Wave};
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use super::difference::{Change, Difference, Place};
use super::record::Fields;

/// Entries on each side of a difference, in a diff.
const DIFF_CONTEXT: usize = 2;
/// Entries on each side of a difference, in a [`WaveView`].
const VIEW_CONTEXT: usize = 24;
const MAX_TEXT_CHARACTERS: usize = 60;

/// One wave as two decoders see it, around a disagreement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WavePair {
    /// Which wave.
    pub wave: String,
    /// When they disagree.
    pub time: i64,
    /// The left decoder's view, and the right one's.
    pub sides: [WaveView; 2],
}

/// A stretch of a wave.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WaveView {
    /// When `timeline` starts.
    pub begin_time: i64,
    /// Its states in that stretch.
    pub timeline: Vec<TimelineEntry>,
    /// Its instructions in about that stretch.
    pub instructions: Vec<Instruction>,
    /// The text of each instruction that has a PC.
    #[serde(default)]
    pub texts: Vec<Option<String>>,
    /// The index in `instructions` of the one that the decoders disagree on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_fault: Option<usize>,
}

impl WavePair {
    pub(super) fn around(place: Place<'_>, isa: &dyn Isa) -> Option<Self> {
        let (waves, time, at) = match place {
            Place::Wave([Some(left), Some(right)]) if left.begin_time == right.begin_time => {
                ([left, right], left.end_time, [None; 2])
            }
            Place::Wave([Some(left), Some(right)]) => ([left, right], left.begin_time, [None; 2]),
            Place::Instruction(waves, at) => {
                let (wave, index) = first_present(waves, at);
                (waves, wave.instructions[index].time, at)
            }
            Place::Timeline(waves, at) => {
                let (wave, index) = first_present(waves, at);
                (waves, state_starts(wave).nth(index)?, [None; 2])
            }
            Place::Wave(_) | Place::Record(_) => return None,
        };
        let sides = [0, 1].map(|side| view(waves[side], time, at[side], isa));
        Some(Self { wave: wave_name(waves[0]), time, sides })
    }

    pub(crate) fn is_of_instruction(&self) -> bool {
        self.sides.iter().any(|side| side.at_fault.is_some())
    }
}

/// The stretch around the instruction `at_fault`, whose own time may be far from `time`.
fn view(wave: &Wave, time: i64, at_fault: Option<usize>, isa: &dyn Isa) -> WaveView {
    let time = at_fault.map_or(time, |index| wave.instructions[index].time);
    let state = state_starts(wave).take_while(|&start| start < time).count();
    let states = window(state, VIEW_CONTEXT, wave.timeline.len());
    let next = || wave.instructions.iter().take_while(|it| it.time < time).count();
    let shown = window(at_fault.unwrap_or_else(next), VIEW_CONTEXT, wave.instructions.len());
    let instructions = wave.instructions[shown.clone()].to_vec();
    WaveView {
        begin_time: state_starts(wave).nth(states.start).unwrap_or(wave.begin_time),
        timeline: wave.timeline[states].to_vec(),
        texts: instructions.iter().map(|it| text_of(it, isa)).collect(),
        at_fault: at_fault.map(|index| index - shown.start),
        instructions,
    }
}

fn state_starts(wave: &Wave) -> impl Iterator<Item = i64> {
    wave.timeline.iter().scan(wave.begin_time, |time, entry| {
        Some(std::mem::replace(time, time.wrapping_add(entry.duration.into())))
    })
}

fn window(center: usize, context: usize, length: usize) -> Range<usize> {
    center.saturating_sub(context).min(length)..(center + context + 1).min(length)
}

/// The left wave and its index, unless the entry is only on the right.
fn first_present(waves: [&Wave; 2], at: [Option<usize>; 2]) -> (&Wave, usize) {
    at[0].map_or((waves[1], at[1].unwrap_or_default()), |index| (waves[0], index))
}

fn wave_name(wave: &Wave) -> String {
    let Wave { cu, simd, wave_id, begin_time, .. } = wave;
    format!("cu {cu} simd {simd} slot {wave_id}, begun at {begin_time}")
}

/// The place of a difference and both values, in a line.
pub(super) fn example(difference: &Difference<'_>, isa: &dyn Isa) -> String {
    let place = match difference.place {
        Place::Record(lines) => {
            let line = lines().into_iter().flatten().next().unwrap_or_default();
            format!("{} ({line})", difference.kind)
        }
        Place::Wave(waves) => {
            format!(
                "wave ({})",
                waves.into_iter().flatten().next().map(wave_name).unwrap_or_default()
            )
        }
        Place::Instruction(waves, at) => {
            let (wave, index) = first_present(waves, at);
            let instruction = &wave.instructions[index];
            let (name, time) = (wave_name(waves[0]), instruction.time);
            let what =
                text_of(instruction, isa).unwrap_or_else(|| instruction.category().to_string());
            format!("wave ({name}), instruction {index} ({what}) at time {time}")
        }
        Place::Timeline(waves, at) => {
            let (wave, index) = first_present(waves, at);
            let state = wave.timeline[index].state;
            format!("wave ({}), timeline entry {index} ({state})", wave_name(waves[0]))
        }
    };
    match difference.change {
        Change::Field(name, [left, right]) => format!("{place}: {name} is {left} against {right}"),
        Change::Missing => format!("{place}: missing from the second"),
        Change::Extra => format!("{place}: missing from the first"),
    }
}

fn text_of(instruction: &Instruction, isa: &dyn Isa) -> Option<String> {
    let code = instruction.pc.is_known().then(|| isa.instruction_at(instruction.pc))??;
    Some(code.text.chars().take(MAX_TEXT_CHARACTERS).collect())
}

pub(super) fn instruction_line(instruction: &Instruction, isa: &dyn Isa) -> String {
    let fields = instruction.line();
    text_of(instruction, isa).map(|text| format!("{fields}  {text}")).unwrap_or(fields)
}

/// A few lines of both sides, with `-` on the left's and `+` on the right's.
pub(super) fn diff(place: Place<'_>, isa: &dyn Isa) -> String {
    let [left, right] = match place {
        Place::Record(lines) => lines().map(Vec::from_iter),
        Place::Wave(waves) => waves.map(|wave| Vec::from_iter(wave.map(Wave::line))),
        Place::Instruction(waves, at) => {
            lines_around(waves.map(|it| &it.instructions[..]), at, |it| instruction_line(it, isa))
        }
        Place::Timeline(waves, at) => {
            lines_around(waves.map(|it| &it.timeline[..]), at, TimelineEntry::line)
        }
    }
    .map(|lines| lines.into_iter().map(|line| line + "\n").collect::<String>());
    let diff = TextDiff::from_lines(&left, &right);
    diff.iter_all_changes().map(|change| format!("{} {}", change.tag(), change.value())).collect()
}

fn lines_around<T>(
    sides: [&[T]; 2],
    at: [Option<usize>; 2],
    line: impl Fn(&T) -> String,
) -> [Vec<String>; 2] {
    let center = at[0].or(at[1]).unwrap_or_default();
    [0, 1].map(|side| {
        let mut range = window(at[side].unwrap_or(center), DIFF_CONTEXT, sides[side].len());
        if at[side].is_none() {
            range.end = range.end.min(center + DIFF_CONTEXT);
        }
        sides[side][range].iter().map(&line).collect()
    })
}
