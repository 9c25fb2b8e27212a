//! A picture of one wave as two decoders see it, around their first disagreement.

use std::ops::Range;

use maud::{Markup, html};
use rocprof_oracle_findings::counted;
use rocprof_oracle_records::{Instruction, WaveState};
use rocprof_oracle_traces::{WavePair, WaveView};

use crate::render::escape::escape;

const WIDTH: f64 = 1000.0;
/// Where the bars start and end. The instructions' text is to the left, their values to the right.
const PLOT: Range<f64> = 270.0..760.0;
const ROW_HEIGHT: usize = 15;
/// The rows above the instructions: the ticks, and the wave's state.
const HEAD_ROWS: usize = 2;
const MAX_LABEL_CHARACTERS: usize = 36;
/// How many instructions are drawn before the disagreement, and from it on.
const BEFORE: usize = 2;
const AFTER: usize = 4;
/// The least and the most cycles drawn on each side, so that a difference of a few can be seen.
const REACH: Range<i64> = 16..160;

pub(super) fn legend() -> Markup {
    html! {
        p.legend {
            "The wave's state:"
            @for state in ["idle", "exec", "wait", "stall"] { span class=(state) { (state) } }
            br;
            "Its instructions:" span.same { "the same in both" } span.differs { "different" }
        }
    }
}

pub(super) fn caption(pair: &WavePair) -> Markup {
    let [first, second] = pair.sides.each_ref().map(|wave| Side::new(wave, pair.time).time);
    html! {
        "The wave in " (escape(&pair.wave)) ", at cycle " (first)
        @if first != second {
            ". The second decoder puts that instruction "
            b { (counted(first.abs_diff(second), "cycle")) @if second < first { " earlier" } @else { " later" } }
        }
    }
}

pub(super) fn draw(pair: &WavePair, names: [&str; 2]) -> Markup {
    let sides = pair.sides.each_ref().map(|wave| Side::new(wave, pair.time));
    let reaches = sides.each_ref().map(Side::reach);
    let (before, after) = (reaches[0].0.max(reaches[1].0), reaches[0].1.max(reaches[1].1));
    let [first, second] = sides.each_ref().map(|side| side.time);
    // Where the clocks are far apart, each side has its own stretch of the same length.
    let is_shared = first.abs_diff(second) <= REACH.end as u64;
    html! {
        @for (index, side) in sides.iter().enumerate() {
            @let (from, to) = match is_shared {
                true => (first.min(second), first.max(second)),
                false => (side.time, side.time),
            };
            @let axis = Axis(from.saturating_sub(before)..to.saturating_add(after));
            (side.draw(names[index], &axis, &pair.sides[1 - index]))
        }
    }
}

/// What is drawn of one decoder's wave.
struct Side<'a> {
    wave: &'a WaveView,
    /// When the disagreement is, by this decoder's clock.
    time: i64,
    shown: Range<usize>,
}

impl<'a> Side<'a> {
    fn new(wave: &'a WaveView, time: i64) -> Self {
        let all = &wave.instructions;
        let at_fault = wave.at_fault.filter(|&index| index < all.len());
        let center = at_fault.unwrap_or_else(|| all.partition_point(|it| it.time < time));
        Self {
            wave,
            time: at_fault.map_or(time, |index| all[index].time),
            shown: center.saturating_sub(BEFORE)..all.len().min(center + AFTER),
        }
    }

    /// How many cycles its instructions need before the disagreement, and after it.
    fn reach(&self) -> (i64, i64) {
        let shown = || self.wave.instructions[self.shown.clone()].iter();
        let start = shown().map(|it| it.time).fold(self.time, i64::min);
        let end = shown().map(Instruction::end).fold(self.time, i64::max);
        let reach = |cycles: i64| cycles.clamp(REACH.start, REACH.end);
        (reach(self.time.saturating_sub(start)), reach(end.saturating_sub(self.time)))
    }

    fn draw(&self, name: &str, axis: &Axis, other: &WaveView) -> Markup {
        let height = (HEAD_ROWS + self.shown.len()) * ROW_HEIGHT + 6;
        let states = self.wave.timeline.iter().scan(self.wave.begin_time, |time, entry| {
            let start = std::mem::replace(time, time.saturating_add(entry.duration.into()));
            Some((start..*time, entry.state))
        });
        html! {
            svg viewBox={ "0 0 " (WIDTH) " " (height) } role="img"
                aria-label={ "The wave as " (escape(name)) " decodes it" } {
                text.name x="0" y=(baseline(1)) { (escape(name)) }
                @for time in axis.ticks() {
                    path.grid d={ "M" (axis.x(time)) " " (ROW_HEIGHT) "V" (height) } {}
                    text.tick x=(axis.x(time)) y=(baseline(0)) { (time) }
                }
                @for (times, state) in states { (axis.bar(times, 1, state_class(state))) }
                @for (index, row) in self.shown.clone().zip(HEAD_ROWS..) {
                    (self.instruction(index, row, axis, other))
                }
                path.mark d={ "M" (axis.x(self.time)) " " (ROW_HEIGHT) "V" (height) } {}
            }
        }
    }

    fn instruction(&self, index: usize, row: usize, axis: &Axis, other: &WaveView) -> Markup {
        let it = &self.wave.instructions[index];
        let class = if other.instructions.contains(it) { "same" } else { "differs" };
        let text = self.wave.texts.get(index).and_then(Option::as_deref).unwrap_or("no PC");
        let label = String::from_iter(text.chars().take(MAX_LABEL_CHARACTERS));
        html! {
            g class=[(self.wave.at_fault == Some(index)).then_some("fault")] {
                text.code x="0" y=(baseline(row)) { (escape(&label)) }
                (axis.bar(it.time..it.end(), row, class))
                text.values x=(PLOT.end + 8.0) y=(baseline(row)) {
                    (it.category()) " at " (it.time) " for " (it.duration) ", stall " (it.stall())
                }
            }
        }
    }
}

fn baseline(row: usize) -> usize {
    row * ROW_HEIGHT + 11
}

fn state_class(state: WaveState) -> &'static str {
    match state {
        WaveState::IDLE => "idle",
        WaveState::EXEC => "exec",
        WaveState::WAIT => "wait",
        WaveState::STALL => "stall",
        _ => "other",
    }
}

/// The cycles that are drawn.
struct Axis(Range<i64>);

impl Axis {
    fn x(&self, time: i64) -> f64 {
        let Range { start, end } = self.0;
        let share = (time.clamp(start, end) - start) as f64 / (end - start) as f64;
        (PLOT.start + share * (PLOT.end - PLOT.start)).round()
    }

    fn ticks(&self) -> impl Iterator<Item = i64> {
        let step = (((self.0.end - self.0.start) / 6) as u64).next_power_of_two() as i64;
        self.0.clone().filter(move |time| time % step == 0)
    }

    fn bar(&self, times: Range<i64>, row: usize, class: &str) -> Markup {
        let x = self.x(times.start);
        html! {
            @if times.end >= self.0.start && times.start < self.0.end {
                rect class=(class) x=(x) y=(row * ROW_HEIGHT + 1)
                    width=((self.x(times.end) - x).max(2.0)) height=(ROW_HEIGHT - 3) {}
            }
        }
    }
}
