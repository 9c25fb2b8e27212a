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

/// Memory for a run.
pub(super) struct Scratch {
    /// By byte.
    notes: [u8; RUN_BYTES],
    /// By byte: the cycles from the start of its group of 8 to its packet.
    cycles_in_group: [[u8; 8]; RUN_BYTES / 8],
}

impl Default for Scratch {
    fn default() -> Self {
        Self { notes: [0; _], cycles_in_group: [[0; _]; _] }
    }
}

/// How a run ended.
pub(super) struct Run {
    /// The position of the next packet, in nibbles from the first byte.
    pub(super) next: u64,
    pub(super) clock: i64,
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
    ///
    /// `keep` gets each kept packet: its first 56 bits or more, and its time.
    #[inline(always)]
    pub(super) fn run(
        &self,
        bytes: &[u8],
        length: usize,
        is_odd: bool,
        mut clock: i64,
        scratch: &mut Scratch,
        mut keep: impl FnMut(u64, i64),
    ) -> Run {
        const LANES: u64 = u64::from_le_bytes([1; 8]);
        let (passed, state) = self.take_notes(&bytes[..=length], is_odd, &mut scratch.notes);
        if let Some(last) = scratch.notes.as_chunks_mut::<8>().0.get_mut(passed / 8) {
            *last = (u64::from_le_bytes(*last) & ((1 << (8 * (passed % 8))) - 1)).to_le_bytes();
        }
        let mut all_notes = 0;
        // The notes of 8 bytes are added up by one multiplication, and their marks gathered by
        // another, so that only kept packets cost more.
        for first in (0..passed).step_by(64) {
            let (mut kept, mut group_starts) = (0u64, [0i64; 8]);
            for (lane, group) in (first / 8..passed.div_ceil(8)).take(8).enumerate() {
                let notes = u64::from_le_bytes(scratch.notes.as_chunks().0[group]);
                let sums = (notes & (LANES * u64::from(note::DELTA))).wrapping_mul(LANES);
                let marks = (notes / u64::from(note::KEPT)) & LANES;
                kept |= marks.wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * lane);
                (scratch.cycles_in_group[group], group_starts[lane]) = (sums.to_le_bytes(), clock);
                clock = clock.wrapping_add((sums >> 56) as i64);
                all_notes |= notes;
            }
            while kept != 0 {
                let offset = kept.trailing_zeros() as usize;
                kept &= kept - 1;
                let byte = (first + offset) % RUN_BYTES;
                let word = bytes[byte..byte + 8].try_into().expect("that is 8 bytes");
                let shift = (u32::from(scratch.notes[byte]) & note::HIGH) / (note::HIGH / 4);
                let within = scratch.cycles_in_group.as_flattened()[byte];
                keep(
                    u64::from_le_bytes(word) >> shift,
                    group_starts[offset / 8].wrapping_add(within.into()),
                );
            }
        }
        Run {
            next: 2 * passed as u64 + u64::from(state / STATE_BITS),
            clock,
            saw_idle_packet: all_notes & (LANES * u64::from(note::IDLE)) != 0,
        }
    }

    /// Returns how many bytes it got through, and the state after them.
    #[inline(always)]
    fn take_notes(&self, bytes: &[u8], is_odd: bool, notes: &mut [u8; RUN_BYTES]) -> (usize, u8) {
        let mut state = u8::from(is_odd) * STATE_BITS;
        let mut step = |bits: u64, note: &mut u8| {
            let bits = bits as usize;
            let next = self.rows[bits & 0xff].wrapping_shr(state.into()) as u8;
            *note = u64::from(self.notes[bits & 0xfff]).wrapping_shr(state.into()) as u8;
            let goes_on = next != STOP * STATE_BITS;
            if goes_on {
                state = next;
            }
            goes_on
        };
        let mut passed = 0;
        'bytes: while let Some(&group) = bytes[passed..].first_chunk::<9>()
            && let Some(notes) = notes[passed..].first_chunk_mut::<8>()
        {
            let [low @ .., _] = group;
            let [_, high @ ..] = group;
            let (low, last_pair) = (u64::from_le_bytes(low), u64::from_le_bytes(high) >> 48);
            for (lane, note) in notes.iter_mut().enumerate() {
                if !step(if lane < 7 { low >> (8 * lane) } else { last_pair }, note) {
                    passed += lane;
                    break 'bytes;
                }
            }
            passed += 8;
        }
        (passed, state)
    }
}
