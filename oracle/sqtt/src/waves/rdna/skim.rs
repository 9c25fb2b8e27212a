//! Finds the short packets, which are nearly all, without a branch and a byte at a time.
//!
//! Stepping from packet to packet is slow, since each step waits for two loads: the packet's tag,
//! then its length. Here the only thing that one byte hands to the next is how many nibbles of a
//! packet are still to come. A byte's row holds the next such count for every present one, so that
//! the wait is one shift.

use std::sync::OnceLock;

use super::token::{CLOCK_ONLY, IDLE, KindSet};
use crate::packet::dispatch::{Dispatch, Step};
use crate::{Architecture, Profile};

/// The longest packet that is found here.
pub(super) const MAX_NIBBLES: u64 = 6;
/// The state after a byte in which another packet starts.
const STOP: u8 = 7;
/// The bits that a state takes in a row. States are kept multiplied by this.
const STATE_BITS: u8 = 8;

/// What a packet that starts in a byte contributes.
mod note {
    pub(super) const DELTA: u32 = 0x1f;
    pub(super) const IDLE: u32 = 0x20;
    /// It starts in the byte's high half.
    pub(super) const HIGH: u32 = 0x40;
    pub(super) const KEPT: u32 = 0x80;
}

/// The most bytes that one run looks at.
pub(super) const RUN_BYTES: usize = 512;

/// A kept packet: its byte and its note, and the cycles from the start of the run to it.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    byte: u16,
    note: u16,
    pub(super) cycles: u32,
}

impl Mark {
    /// The packet's first 60 bits or more.
    #[inline(always)]
    pub(super) fn word(self, bytes: &[u8]) -> u64 {
        let word = bytes[usize::from(self.byte)..].first_chunk().expect("the padding is longer");
        u64::from_le_bytes(*word) >> ((u32::from(self.note) & note::HIGH) >> 4)
    }
}

/// How a run ended.
pub(super) struct Run {
    /// The position of the next packet, in nibbles from the first byte.
    pub(super) next: u64,
    pub(super) cycles: u32,
    pub(super) marks: usize,
    pub(super) saw_idle_packet: bool,
}

pub(super) struct Skimmer {
    /// By byte: the state after it, for each state before it.
    rows: [u64; 256],
    /// By a byte and the next nibble: its note in state 0, and above that its note in state 1.
    notes: [u16; 4096],
}

impl Skimmer {
    pub(super) fn get(
        architecture: Architecture,
        profile: Profile,
        kept: KindSet,
    ) -> &'static Self {
        static TABLES: [[OnceLock<Box<Skimmer>>; Profile::ALL.len()]; Architecture::ALL.len()] =
            [const { [const { OnceLock::new() }; _] }; _];
        TABLES[architecture as usize][profile as usize]
            .get_or_init(|| Box::new(Self::new(&Dispatch::get(architecture, profile).steps, kept)))
    }

    fn new(steps: &[Step; 256], kept: KindSet) -> Self {
        // A packet is short if its first nibble gives its length and its first byte its delta.
        let lengths: [Option<u8>; 16] = std::array::from_fn(|tag| {
            let length = steps[tag].nibbles;
            let is_short = |step: &Step| {
                step.nibbles == length
                    && step.delta(u64::MAX) == step.delta(0xff)
                    && (length > 1 || CLOCK_ONLY.has(step.kind))
            };
            let all_short = steps[tag..].iter().step_by(16).all(is_short);
            (all_short && u64::from(length) <= MAX_NIBBLES).then_some(length)
        });
        let after_nibble = |state: u8, nibble: usize| match state {
            0 => lengths[nibble & 15].map_or(STOP, |length| length - 1),
            STOP => STOP,
            _ => state - 1,
        };
        let note = |first_byte: usize, half: u32| {
            let step = steps[first_byte & 0xff];
            let flag = |set: KindSet, flag: u32| if set.has(step.kind) { flag } else { 0 };
            let delta = step.delta(first_byte as u64 & 0xff) as u32 & note::DELTA;
            (delta | half | flag(IDLE, note::IDLE) | flag(kept, note::KEPT)) as u16
        };
        Self {
            rows: std::array::from_fn(|byte| {
                let next = |state| after_nibble(after_nibble(state as u8, byte), byte >> 4);
                u64::from_le_bytes(std::array::from_fn(|state| next(state) * STATE_BITS))
            }),
            notes: std::array::from_fn(|bits| {
                let high = note(bits >> 4, note::HIGH);
                high << STATE_BITS
                    | if lengths[bits & 15] == Some(1) { high } else { note(bits, 0) }
            }),
        }
    }

    /// Goes through the first `length` of `bytes`, from the high half of the first if `is_odd`,
    /// until a packet is not short. `length` is at most [`RUN_BYTES`], and `bytes` is longer.
    #[inline(always)]
    pub(super) fn run(
        &self,
        bytes: &[u8],
        length: usize,
        is_odd: bool,
        marks: &mut [Mark; RUN_BYTES],
    ) -> Run {
        let mut state = u32::from(is_odd) * u32::from(STATE_BITS);
        let (mut cycles, mut count, mut all_notes, mut passed) = (0, 0, 0, length);
        for (byte, &pair) in bytes[..length + 1].array_windows().enumerate() {
            let bits = usize::from(u16::from_le_bytes(pair));
            let next = u32::from(self.rows[bits & 0xff].wrapping_shr(state) as u8);
            if next == u32::from(STOP * STATE_BITS) {
                passed = byte;
                break;
            }
            let note = u64::from(self.notes[bits & 0xfff]).wrapping_shr(state) as u8;
            let note = u32::from(note);
            cycles += note & note::DELTA;
            all_notes |= note;
            marks[count % RUN_BYTES] = Mark { byte: byte as u16, note: note as u16, cycles };
            count += (note / note::KEPT) as usize;
            state = next;
        }
        Run {
            next: 2 * passed as u64 + u64::from(state / u32::from(STATE_BITS)),
            cycles,
            marks: count,
            saw_idle_packet: all_notes & note::IDLE != 0,
        }
    }
}
