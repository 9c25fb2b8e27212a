//! Splits the stretches of a trace in which long packets are too frequent for the scanner.
//!
//! Around each dispatch lie its wave starts, timestamps, and hundreds of register writes and `misc`
//! packets that change no record. In a short trace they are most of the work. Each has the same tag
//! on every architecture, so a branch gives its length, and the CPU need not wait for a table.

use std::hint::select_unpredictable;

use super::{RESERVE, Splitter};
use crate::Architecture::Gfx10;
use crate::packet::{Field, Kind, Layout};
use crate::profile::Switches;
use crate::waves::rdna::format::{MiscBits, field};
use crate::waves::rdna::token::{IDLE, Token};
use crate::waves::registers::is_heeded;

const MISC: &Layout = layout(Kind::Misc);
const REG: &Layout = layout(Kind::Reg);
const TIMESTAMP: &Layout = layout(Kind::Timestamp);
const WAVE_START: &Layout = layout(Kind::WaveStart);

const fn layout(kind: Kind) -> &'static Layout {
    Layout::of(Gfx10, kind).expect("gfx10 has this kind")
}

#[inline(always)]
fn starts_with(word: u64, layout: &Layout) -> bool {
    word as u8 & ((1 << layout.tag_bits) - 1) == layout.tag
}

/// Tells the packets that can change a record from those that only move the clock.
#[derive(Clone, Copy)]
pub(super) struct Filter {
    misc_flags: u64,
    keeps_all: bool,
}

impl Filter {
    /// With `keeps_all`, for a decoder in which the mere presence of a token matters.
    pub(super) fn new(switches: Switches, keeps_all: bool) -> Self {
        Self { misc_flags: MiscBits::heeded_in_any_version(switches), keeps_all }
    }

    #[inline(always)]
    fn keeps_misc(self, word: u64) -> bool {
        self.keeps_all | (word & self.misc_flags != 0)
    }

    #[inline(always)]
    fn keeps_reg(self, word: u64) -> bool {
        self.keeps_all | is_heeded(field!(word, Reg.Address))
    }
}

impl Splitter<'_> {
    /// Takes packets of any length that need no special care, until the scanner can restart.
    #[inline(always)]
    pub(super) fn take_burst(&mut self, enough: usize) {
        let (table, filter, start) = (self.table, self.filter, self.position & !1);
        let [padding, misc, timestamp] =
            [0, MISC.tag, TIMESTAMP.tag].map(|tag| table.steps[usize::from(tag)]);
        let (restart_after, is_smoothed) = (self.restart_after, self.smooths_samples());
        let (mut offset, mut clock, mut count, mut until_restart) =
            ((self.position - start) as usize, self.clock, self.count, self.until_restart);
        let mut unusual_timestamp = None;
        let length = self.window.end().saturating_sub(start + RESERVE) as usize / 2;
        let bytes = &self.window.bytes_from(start)[..length + size_of::<u128>() - 1];
        let tokens = &mut self.tokens[..enough];
        while let Some(bits) = bytes.get(offset / 2..offset / 2 + size_of::<u128>()) {
            let bits = u128::from_le_bytes(bits.try_into().expect("it has that length"));
            // Most packets need only their first 60 bits, which are quicker to get than 64.
            let shift = 4 * (offset & 1);
            let (head, word) = (bits as u64 >> shift, (bits >> shift) as u64);
            let mut pass_long = |nibbles: u8, delta: i64| {
                (offset, until_restart) = (offset + usize::from(nibbles), restart_after);
                clock = clock.wrapping_add(delta);
            };
            let (token, is_kept) = if starts_with(head, REG) {
                pass_long(REG.bits / 4, field!(head, Reg.Delta) as i64);
                if !filter.keeps_reg(head) {
                    continue;
                }
                (Token::new(clock, word), true)
            } else if starts_with(head, MISC) {
                pass_long(MISC.bits / 4, misc.delta(head));
                if !filter.keeps_misc(head) {
                    continue;
                }
                (Token::new(clock, head), true)
            } else if starts_with(head, WAVE_START) {
                pass_long(WAVE_START.bits / 4, field!(head, WaveStart.Delta) as i64);
                (Token::new(clock, head), true)
            } else if starts_with(head, TIMESTAMP) {
                if let Some(delta) = table.timestamp.plain_delta(word) {
                    pass_long(timestamp.nibbles, delta);
                    continue;
                }
                pass_long(timestamp.nibbles, 0);
                let Some(reading @ 1..) = table.timestamp.plain_sample(word) else {
                    unusual_timestamp = Some(word);
                    break;
                };
                let after_idle = std::mem::take(&mut self.saw_idle_packet);
                (Token::sample(clock, word, reading, is_smoothed, after_idle), true)
            } else if head as u8 == 0 {
                // Whole bytes, since padding is one nibble long or two. Those of `head` are seven.
                offset += (head | 1 << 56).trailing_zeros() as usize / 8 * 2;
                continue;
            } else {
                let step = &table.steps[usize::from(head as u8)];
                let is_short = self.scanner.is_short(head);
                if self.special.has(step.kind) || is_short && until_restart == 0 {
                    break;
                }
                // Padding follows most packets of odd length. After one of 64 bits, the shift
                // wraps around to the packet's own tag, which is not that of padding.
                let is_padded = word.wrapping_shr(4 * u32::from(step.nibbles)) & 0xf == 0;
                let nibbles = step.nibbles + select_unpredictable(is_padded, padding.nibbles, 0);
                offset += usize::from(nibbles);
                clock = clock.wrapping_add(step.delta(head));
                until_restart = if is_short { until_restart - 1 } else { restart_after };
                self.saw_idle_packet |= IDLE.has(step.kind);
                (Token::new(clock, word), self.kept.has(step.kind))
            };
            tokens[count] = token;
            count += usize::from(is_kept);
            if count >= tokens.len() {
                break;
            }
        }
        (self.position, self.count, self.until_restart) =
            (start + offset as u64, count, until_restart);
        self.clock = unusual_timestamp.map_or(clock, |word| self.timestamp(word, clock));
    }
}
