//! Records as lines for people, with names in place of codes.

use rocprof_oracle_records::{Isa, Records, Wave};
use similar::TextDiff;

use super::excerpt::instruction_line;
use super::record::{Fields, Record};

const DIFF_CONTEXT: usize = 6;

/// A line for each record and each instruction; with `other`, a unified diff from `records` to it.
pub fn records_as_text(records: &Records, other: Option<&Records>, isa: &dyn Isa) -> String {
    let text = lines(records, isa);
    let Some(other) = other.map(|other| lines(other, isa)) else { return text };
    TextDiff::from_lines(&text, &other).unified_diff().context_radius(DIFF_CONTEXT).to_string()
}

fn lines(records: &Records, isa: &dyn Isa) -> String {
    let waves = in_order(&records.waves).into_iter().map(|wave| wave_lines(wave, isa));
    let frequencies = records.realtime_frequency.iter().map(|hz| format!("rt_frequency hz={hz}\n"));
    let majors = records.gfxip.iter().map(|major| format!("gfxip major={major}\n"));
    let others = [
        lines_of(&records.occupancy),
        lines_of(&records.perf_events),
        lines_of(&records.shaderdata),
        lines_of(&records.realtime),
        lines_of(&records.other_simd),
        lines_of(&records.events),
        lines_of(&records.dispatches),
        lines_of(&records.unknown),
        lines_of(&records.info),
        lines_of(records.status.as_slice()),
    ];
    majors.chain(frequencies).chain(waves).chain(others).collect()
}

fn wave_lines(wave: &Wave, isa: &dyn Isa) -> String {
    let instructions =
        wave.instructions.iter().map(|it| format!("  instruction {}\n", instruction_line(it, isa)));
    let timeline = wave.timeline.iter().map(|entry| format!("  timeline {}\n", entry.line()));
    [line(wave)].into_iter().chain(instructions).chain(timeline).collect()
}

fn lines_of<R: Record>(records: &[R]) -> String {
    in_order(records).into_iter().map(line).collect()
}

fn line<R: Fields>(record: &R) -> String {
    format!("{} {}\n", R::KIND, record.line())
}

/// Decoders deliver in no promised order.
fn in_order<R: Record>(records: &[R]) -> Vec<&R> {
    let mut ordered = Vec::from_iter(records);
    ordered.sort_by_key(|record| record.key());
    ordered
}
