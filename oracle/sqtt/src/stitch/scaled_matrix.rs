//! A scaled matrix instruction, which is two instructions and leaves one record.

use rocprof_oracle_records::{Instruction, Wave};

/// Gives the record at `index` the 4 cycles of its first half, where there is room.
#[inline]
pub(super) fn include_scale_load(wave: &mut Wave, index: usize) {
    let (earlier, rest) = wave.instructions.split_at_mut(index);
    let [record, later @ ..] = rest else { return };
    let room_from = earlier.last().map_or(wave.begin_time, Instruction::end);
    let room_until = later.first().map_or(wave.end_time, |next| next.time);
    let extra = if record.time > room_from {
        let has_room_after = record.end() < room_until;
        record.time -= 4;
        if has_room_after { 8 } else { 4 }
    } else if record.end() + 4 <= room_until {
        4
    } else {
        0
    };
    record.duration = record.duration.wrapping_add(extra);
}
