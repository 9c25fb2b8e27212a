//! gfx12's `s_barrier_wait`, which may leave no packet, and gets a record made for it.

use rocprof_oracle_records::{Category, Instruction, Pc, TimelineEntry, Wave, WaveState};

use super::class::Class;
use super::program::{LineId, NO_CODE, Program, plain_records};
use super::walk::can_be_skipped;
use crate::profile::{Switch, Switches};

/// An `s_barrier_wait` without a record.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// The index of the record after it.
    pub(super) before: usize,
    pub(super) pc: Pc,
}

/// Whether `records` belong to the instructions after the wait `id`, none of them to the wait.
///
/// Only an IMMED record leaves any doubt. AMD's decoder then looks ahead until it has seen two
/// kinds of telling instructions. It takes every second record while it takes every instruction,
/// which is surely not meant, but decides the result.
pub(super) fn left_no_record(
    program: &mut Program<'_>,
    switches: Switches,
    id: LineId,
    records: &[Instruction],
    visits: &mut usize,
) -> bool {
    if records[0].category() != Category::IMMED || switches.has(Switch::NoBarrierLookAhead) {
        return true;
    }
    let (mut ahead, mut index, mut telling) = (program.next(id), 0, None);
    while let Some(category) = records.get(index).map(Instruction::category)
        && ahead != NO_CODE
    {
        *visits += 1;
        let class = program.line(ahead).class_now();
        ahead = program.after(ahead, category);
        if ahead == NO_CODE {
            break;
        }
        if matches!(class, Class::Silent | Class::Unknown) {
            index += 1;
            continue;
        }
        let is_immediate = category == Category::IMMED;
        let is_plain = plain_records(class, switches) >> (category.0 & 31) & 1 == 1;
        if !(is_plain || is_immediate && can_be_skipped(class, switches)) {
            return false;
        }
        if !is_immediate && class != Class::Plain(Category::VALU) {
            if telling.is_some_and(|first| first != class) {
                break;
            }
            telling = Some(class);
        }
        index += 2;
    }
    true
}

/// Gives each gap an IMMED record between its neighbours, and the timeline a WAIT for as long.
pub(super) fn fill_gaps(wave: &mut Wave, gaps: &[Gap]) {
    let mut records = Vec::with_capacity(wave.instructions.len() + gaps.len());
    let mut timeline = Vec::with_capacity(wave.timeline.len() + 2 * gaps.len());
    let (mut copied, mut entries) = (0, wave.timeline.iter().copied());
    let mut timeline_end = wave.begin_time;
    for &Gap { before, pc } in gaps {
        if before <= copied {
            continue;
        }
        records.extend_from_slice(&wave.instructions[copied..before]);
        copied = before;
        let start = wave.instructions[before - 1].end();
        let next = &mut wave.instructions[before];
        if next.time == start && next.duration > 1 {
            (next.time, next.duration) = (start.wrapping_add(1), next.duration - 1);
        }
        let duration = next.time.wrapping_sub(start) as i32;
        records.push(Instruction::new(start, Category::IMMED, 0, duration).at(pc));

        while timeline_end <= start
            && let Some(entry) = entries.next()
        {
            timeline_end = timeline_end.wrapping_add(entry.duration.into());
            timeline.push(entry);
        }
        let overhang = timeline_end.wrapping_sub(start);
        if let Some(around) = timeline.last_mut()
            && i64::from(around.duration) >= overhang
            && timeline_end >= next.time
        {
            around.duration = around.duration.wrapping_sub(overhang as i32);
            let rest =
                TimelineEntry { duration: (overhang as i32).wrapping_sub(duration), ..*around };
            timeline.extend([TimelineEntry { state: WaveState::WAIT, duration }, rest]);
        }
    }
    records.extend_from_slice(&wave.instructions[copied..]);
    timeline.extend(entries);
    (wave.instructions, wave.timeline) = (records, timeline);
}
