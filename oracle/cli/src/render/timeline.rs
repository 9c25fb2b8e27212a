//! A picture of one wave as two decoders see it, around their first disagreement.

use std::fmt::{self, Write};
use std::ops::Range;

use rocprof_oracle_records::WaveState;
use rocprof_oracle_traces::{WavePair, WaveView};

use super::html::Text;

const WIDTH: f64 = 1000.0;
const MARGIN: f64 = 24.0;
const SIDE_HEIGHT: f64 = 86.0;
const AXIS_HEIGHT: f64 = 22.0;
/// How many instructions are drawn on each side of the disagreement.
const NEIGHBOURS: usize = 6;
/// The most cycles drawn on each side, so that a difference of a few can still be seen.
const REACH: i64 = 160;
/// Overlapping instructions take turns in this many rows.
const ROWS: usize = 4;

pub(super) fn legend(page: &mut String) -> fmt::Result {
    write!(page, "<p class=\"legend\">Thick bar, the wave's state:")?;
    for state in ["idle", "exec", "wait", "stall"] {
        write!(page, "<span class=\"{state}\">{state}</span>")?;
    }
    writeln!(
        page,
        "<br>Thin bars, its instructions (point at one for its values):\
         <span class=\"same\">the same in both</span><span class=\"differs\">different</span></p>"
    )
}

pub(super) fn draw(page: &mut String, pair: &WavePair, names: [&str; 2]) -> fmt::Result {
    let axis = Axis::around(pair);
    let bottom = 2.0 * SIDE_HEIGHT;
    let height = bottom + AXIS_HEIGHT;
    writeln!(
        page,
        "<svg viewBox=\"0 0 {WIDTH} {height}\" role=\"img\" aria-label=\"Two timelines of one wave\">"
    )?;
    for time in axis.ticks() {
        let x = axis.x(time);
        writeln!(page, "<path class=\"grid\" d=\"M{x:.1} 20V{bottom}\"/>")?;
        writeln!(page, "<text class=\"tick\" x=\"{x:.1}\" y=\"{}\">{time}</text>", bottom + 15.0)?;
    }
    for (index, name) in names.into_iter().enumerate() {
        writeln!(page, "<g transform=\"translate(0 {})\">", index as f64 * SIDE_HEIGHT)?;
        writeln!(page, "<text x=\"{MARGIN}\" y=\"15\">{}</text>", Text(name))?;
        side(page, &axis, &pair.sides[index], &pair.sides[1 - index])?;
        writeln!(page, "</g>")?;
    }
    writeln!(page, "<path class=\"mark\" d=\"M{:.1} 18V{bottom}\"/>\n</svg>", axis.x(pair.time))
}

fn side(page: &mut String, axis: &Axis, wave: &WaveView, other: &WaveView) -> fmt::Result {
    let mut time = wave.begin_time;
    for entry in &wave.timeline {
        let end = time.saturating_add(entry.duration.into());
        let title = format!("{} from {time} for {}", entry.state, entry.duration);
        axis.bar(page, time..end, 21..43, state_class(entry.state), &title)?;
        time = end;
    }
    for (instruction, row) in wave.instructions.iter().zip((0..ROWS).cycle()) {
        let class = if other.instructions.contains(instruction) { "same" } else { "differs" };
        let top = 47 + 9 * row;
        axis.bar(
            page,
            instruction.time..instruction.end(),
            top..top + 7,
            class,
            &format!("{instruction:?}"),
        )?;
    }
    Ok(())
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
    fn around(pair: &WavePair) -> Self {
        let (mut start, mut end) = (pair.time, pair.time);
        for instructions in pair.sides.iter().map(|side| &side.instructions) {
            let (before, after) =
                instructions.split_at(instructions.partition_point(|it| it.time < pair.time));
            start = before.iter().rev().take(NEIGHBOURS).map(|it| it.time).fold(start, i64::min);
            end = after.iter().take(NEIGHBOURS).map(|it| it.end()).fold(end, i64::max);
        }
        let reach = |to: i64| pair.time.abs_diff(to).clamp(16, REACH as u64) as i64;
        // One side may begin much later, if it is the times that differ.
        let begun = pair.sides.iter().map(|side| side.begin_time).fold(pair.time, i64::max);
        let last = begun.min(pair.time.saturating_add(16 * REACH));
        Self(pair.time.saturating_sub(reach(start))..last.saturating_add(reach(end)))
    }

    fn x(&self, time: i64) -> f64 {
        let Range { start, end } = self.0;
        let share = (time.clamp(start, end) - start) as f64 / (end - start) as f64;
        MARGIN + share * (WIDTH - 2.0 * MARGIN)
    }

    fn ticks(&self) -> impl Iterator<Item = i64> {
        let step = (((self.0.end - self.0.start) / 8) as u64).next_power_of_two() as i64;
        self.0.clone().filter(move |time| time % step == 0)
    }

    fn bar(
        &self,
        page: &mut String,
        times: Range<i64>,
        rows: Range<usize>,
        class: &str,
        title: &str,
    ) -> fmt::Result {
        if times.end < self.0.start || times.start >= self.0.end {
            return Ok(());
        }
        let x = self.x(times.start);
        writeln!(
            page,
            "<rect class=\"{class}\" x=\"{x:.1}\" y=\"{}\" width=\"{:.1}\" height=\"{}\"><title>{}</title></rect>",
            rows.start,
            (self.x(times.end) - x).max(2.0),
            rows.len(),
            Text(title),
        )
    }
}
