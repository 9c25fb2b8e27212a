//! The decoder's packet splitter for gfx9.

use std::hint::{black_box, select_unpredictable};

use fearless_simd::{Level, dispatch};

use super::{field, slot_index};
use crate::Architecture::Gfx9;
use crate::packet::clock::Resets;
use crate::packet::dispatch::Dispatch;
use crate::packet::window::Window;
use crate::packet::{Field, Kind, Layout};
use crate::profile::{Switch, Switches};
use crate::{Cause, DecodeError};

/// The position after the header.
pub(in crate::waves) const FIRST_PACKET: u64 = 16;
/// In nibbles.
const LONGEST_PACKET: u64 = 16;
const PACKETS_BETWEEN_LIMIT_CHECKS: u32 = 256;

const MISC: &Layout = layout(Kind::Misc);
const ISSUE: &Layout = layout(Kind::Issue);
const INST: &Layout = layout(Kind::Inst);

const fn layout(kind: Kind) -> &'static Layout {
    Layout::of(Gfx9, kind).expect("gfx9 has this kind")
}

#[inline(always)]
fn tag(word: u64) -> u8 {
    word as u8 & 0xf
}

#[inline(always)]
fn is_delta(word: u64) -> bool {
    (tag(word) == MISC.tag) & (field!(word, Misc.Type) == 0)
}

/// Takes the packets that [`split`] finds. A packet is in the low bits of `word`.
pub(super) trait Packets {
    fn issue(&mut self, word: u64, time: i64);

    fn inst(&mut self, word: u64, time: i64) -> Result<(), Cause>;

    /// Takes a packet of any kind, those two included. The first packet always comes here.
    fn other(&mut self, kind: Kind, word: u64, time: i64) -> Result<(), Cause>;

    /// Called now and then.
    fn check_limits(&mut self) -> Result<(), Cause>;
}

/// Refuses a packet that names a slot which does not exist.
pub(super) fn check_slot(kind: Kind, word: u64) -> Result<(), Cause> {
    let slot = match kind {
        Kind::WaveStart | Kind::WaveAlloc | Kind::WaveEnd | Kind::ShaderData => {
            field!(word, WaveEnd.Slot)
        }
        Kind::Inst | Kind::NewPc => field!(word, Inst.Slot),
        _ => 0,
    };
    slot_index(0, slot).map(drop)
}

/// Hands over the packets, and returns the offset of the last if that is cut off.
pub(super) fn split(
    window: &mut Window<'_>,
    switches: Switches,
    packets: &mut impl Packets,
) -> Result<Option<u64>, DecodeError> {
    let table = Dispatch::get(Gfx9, switches);
    let (mut position, mut clock, mut resets) = (FIRST_PACKET, 0i64, Resets::new(switches));
    let (mut countdown, level) = (PACKETS_BETWEEN_LIMIT_CHECKS, Level::new());
    loop {
        window.cover(position, position + LONGEST_PACKET)?;
        let (offset, word) = (position / 2, window.word(position));
        let step = table.steps[usize::from(word as u8)];
        let is_cut = position + u64::from(step.nibbles) > window.end();
        if is_cut && (position >= window.end() || !switches.has(Switch::ReadsPastTheEnd)) {
            return Ok((position < window.end()).then_some(offset));
        }
        clock = match Resets::concerns(step.kind, word) {
            true => resets.apply(table, window, position, clock, check_slot)?,
            false => clock.wrapping_add(step.delta(word)),
        };
        packets.other(step.kind, word, clock).map_err(|cause| cause.at(offset))?;
        if is_cut {
            return Ok(Some(offset));
        }
        position += u64::from(step.nibbles);

        let bytes = &window.bytes_from(position)[..(window.end() - position) as usize / 2];
        let (deltas, rest) = bytes.split_at(take_deltas(bytes, &mut clock));
        position += 2 * deltas.len() as u64;
        if rest.first().is_some_and(|&byte| [ISSUE.tag, INST.tag].contains(&tag(byte.into()))) {
            let taken = dispatch!(level, _ => take_common(rest, &mut clock, packets))
                .map_err(|(at, cause)| cause.at(position / 2 + at as u64))?;
            position += 2 * taken as u64;
        }
        countdown -= 1;
        if countdown == 0 {
            countdown = PACKETS_BETWEEN_LIMIT_CHECKS;
            packets.check_limits().map_err(|cause| cause.at(position / 2))?;
        }
    }
}

/// Takes the bare deltas at the start of `bytes`, of which an idle unit writes long runs. Returns how
/// many bytes they were.
#[inline(always)]
fn take_deltas(bytes: &[u8], clock: &mut i64) -> usize {
    let words = bytes.as_chunks().0.iter().map(|&word| u16::from_le_bytes(word).into());
    let mut taken = 0;
    for word in words.take_while(|&word| is_delta(word)) {
        *clock += 4 * field!(word, Misc.Delta) as i64;
        taken += usize::from(MISC.bits / 8);
    }
    taken
}

/// Takes the three kinds that make up nearly all of a trace, and returns how many bytes they were.
#[inline(always)]
fn take_common(
    bytes: &[u8],
    clock: &mut i64,
    packets: &mut impl Packets,
) -> Result<usize, (usize, Cause)> {
    let (mut rest, mut time) = (bytes, *clock);
    while let Some(&word) = rest.first_chunk() {
        // Whether a delta comes first cannot be guessed, so it is taken without a branch.
        let word = u64::from_le_bytes(word);
        let has_delta = is_delta(word);
        time += select_unpredictable(has_delta, 4 * field!(word, Misc.Delta) as i64, 0);
        rest = select_unpredictable(has_delta, &rest[usize::from(MISC.bits / 8)..], rest);
        let word = select_unpredictable(has_delta, word >> MISC.bits, word);
        if tag(word) == ISSUE.tag {
            time += 4 * field!(word, Issue.Delta) as i64;
            packets.issue(word, time);
            rest = &rest[usize::from(ISSUE.bits / 8)..];
        } else if tag(word) == INST.tag {
            time += 4 * field!(word, Inst.Delta) as i64;
            packets.inst(word, time).map_err(|cause| (bytes.len() - rest.len(), cause))?;
            rest = &rest[usize::from(INST.bits / 8)..];
        } else if !is_delta(word) {
            break;
        }
    }
    *clock = time;
    Ok(bytes.len() - rest.len())
}

pub(in crate::waves) fn count_packets(mut window: Window<'_>) -> Result<u64, DecodeError> {
    struct Count(u64);

    impl Packets for Count {
        fn issue(&mut self, _: u64, time: i64) {
            self.0 += 1;
            black_box(time);
        }

        fn inst(&mut self, word: u64, time: i64) -> Result<(), Cause> {
            self.issue(word, time);
            Ok(())
        }

        fn other(&mut self, _: Kind, word: u64, time: i64) -> Result<(), Cause> {
            self.inst(word, time)
        }

        fn check_limits(&mut self) -> Result<(), Cause> {
            Ok(())
        }
    }

    let mut count = Count(0);
    split(&mut window, Switches::of(Default::default()), &mut count).map(|_| count.0)
}
