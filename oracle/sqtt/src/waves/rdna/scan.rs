//! A branch-free scanner for short packets, which make up nearly all of a trace.
//!
//! Stepping from packet to packet is slow, since each step waits for two loads: the packet's tag,
//! then its length. The scanner is a state machine over bytes instead, whose state is the number of
//! nibbles left in the current packet. A byte's row of the transition table holds the next state
//! for all eight current states, so a step waits only for one shift. Once the packet starts are
//! known, vector code sums the time deltas.

use std::array::from_fn;
use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x16, u8x64, u64x8};

use super::token::{CLOCK_ONLY, IDLE, KNOWN_IDLE, KindSet, keeps_idle_packets};
use crate::Architecture;
use crate::packet::Kind;
use crate::packet::dispatch::{Dispatch, Step};
use crate::profile::Switches;

/// The longest packet that is found here.
pub(super) const MAX_NIBBLES: u64 = 6;
/// The most bytes that one run looks at.
pub(super) const RUN_BYTES: usize = 512;
const BLOCK_BYTES: usize = 64;
/// A run checks for a long packet once in this many bytes.
const STRIDE: usize = 16;
/// The cycles of this many bytes add up to less than 256.
const GROUP_BYTES: usize = 8;

/// The most ways in which one architecture places the deltas of its short packets.
const MAX_RULES: usize = 5;

/// Scratch space for a run: one label for each byte.
pub(super) type Labels = [u8; RUN_BYTES + BLOCK_BYTES];

/// The label that the state machine gives each byte.
mod label {
    /// The nibbles of the packet that are left after the byte, times 8: the shift into a row.
    pub(super) const STATE: u8 = 0x38;
    /// The state from the start of a longer packet on.
    pub(super) const STOP: u8 = STATE;
    /// A packet starts in the byte.
    pub(super) const START: u8 = 0x40;
    /// That packet starts in the byte's high nibble.
    pub(super) const HIGH: u8 = 0x80;
}

/// What a packet's first nibble, its tag, says about it.
mod tag {
    /// The packet's delta, if the second nibble is zero.
    pub(super) const CYCLES: u8 = 0x1f;
    pub(super) const IDLE: u8 = 0x40;
    pub(super) const KEPT: u8 = 0x80;
}

/// How the second nibble adds to the delta of some packets.
#[derive(Clone, Copy, Default)]
struct DeltaRule {
    /// By tag: all ones where the rule applies.
    applies: [u8; 16],
    cycles: [u8; 16],
}

/// How a run ended.
pub(super) struct Run {
    /// The position of the next packet, in nibbles from the first byte.
    pub(super) next: u64,
    /// Whether a long packet ended the run.
    pub(super) is_stopped: bool,
    pub(super) clock: i64,
    pub(super) saw_idle_packet: bool,
}

pub(super) struct Scanner {
    /// The transition table. By byte: its label, for each state before the byte.
    rows: [u64; 256],
    tags: [u8; 16],
    rules: [DeltaRule; MAX_RULES],
}

/// What the vectors found in a block.
struct Block {
    /// A bit for each byte in which a kept packet starts.
    kept: u64,
    has_idle_packet: bool,
    /// By byte: the bit at which its packet starts.
    shifts: [u8; BLOCK_BYTES],
    /// By byte: the cycles from the start of its group to its packet.
    cycles: [u8; BLOCK_BYTES],
}

impl Scanner {
    pub(super) fn get(architecture: Architecture, switches: Switches) -> &'static Self {
        type Variants = [[OnceLock<Box<Scanner>>; 2]; Dispatch::VARIANTS];
        static TABLES: [Variants; Architecture::ALL.len()] =
            [const { [const { [const { OnceLock::new() }; _] }; _] }; _];
        let keeps_idle = keeps_idle_packets(switches);
        let table = &TABLES[architecture as usize][switches.index(Dispatch::SWITCHES)];
        table[usize::from(keeps_idle)].get_or_init(|| {
            let kept = KindSet::all_but(if keeps_idle {
                &[CLOCK_ONLY]
            } else {
                &[CLOCK_ONLY, KNOWN_IDLE]
            });
            Box::new(Self::new(&Dispatch::get(architecture, switches).steps, kept))
        })
    }

    fn new(steps: &[Step; 256], kept: KindSet) -> Self {
        let flags = |kind: Kind| {
            u8::from(IDLE.has(kind)) * tag::IDLE + u8::from(kept.has(kind)) * tag::KEPT
        };
        // A packet is short if its first nibble gives its length and its first byte its delta.
        let lengths: [Option<u8>; 16] = from_fn(|tag| {
            let Step { nibbles, kind, .. } = steps[tag];
            let is_alike = |step: &Step| {
                (step.nibbles, flags(step.kind)) == (nibbles, flags(kind))
                    && step.delta(u64::MAX) == step.delta(0xff)
                    && (nibbles > 1 || CLOCK_ONLY.has(step.kind))
            };
            let all_alike = steps[tag..].iter().step_by(16).all(is_alike);
            (all_alike && u64::from(nibbles) <= MAX_NIBBLES).then_some(nibbles)
        });
        let delta = |first_byte: usize| steps[first_byte].delta(first_byte as u64) as u8;
        let mut rules = [DeltaRule::default(); _];
        for tag in (0..16).filter(|&tag| lengths[tag].is_some()) {
            let cycles = from_fn(|second| delta(second << 4 | tag) - delta(tag));
            if cycles != [0; _] {
                let mut free_or_alike =
                    rules.iter_mut().filter(|rule| [cycles, [0; _]].contains(&rule.cycles));
                let rule = free_or_alike.next().expect("no architecture has more rules");
                (rule.applies[tag], rule.cycles) = (u8::MAX, cycles);
            }
        }
        Self {
            rows: from_fn(|byte| {
                u64::from_le_bytes(from_fn(|state| label_of(byte, state as u8, &lengths)))
            }),
            tags: from_fn(|tag| delta(tag) & tag::CYCLES | flags(steps[tag].kind)),
            rules,
        }
    }

    /// Whether the packet in `word` is short.
    pub(super) fn is_short(&self, word: u64) -> bool {
        self.rows[word as usize & 15] as u8 != label::STOP
    }

    /// Goes through the first `length` of `bytes`, from the high half of the first if `is_odd`,
    /// until a packet is not short. `length` is at most [`RUN_BYTES`], and `bytes` is more than a
    /// block longer.
    ///
    /// `keep` gets each kept packet: its first 28 bits or more, and its time.
    #[inline(always)]
    pub(super) fn run(
        &self,
        simd: impl Simd,
        (bytes, length, is_odd): (&[u8], usize, bool),
        mut clock: i64,
        labels: &mut Labels,
        mut keep: impl FnMut(u64, i64),
    ) -> Run {
        let (passed, state) = self.label_bytes(&bytes[..length], is_odd, labels);
        labels[passed..][..BLOCK_BYTES].fill(0);
        let mut saw_idle_packet = false;
        for first in (0..passed).step_by(BLOCK_BYTES) {
            // With the rest of a word that starts in the block's last byte.
            let bytes: &[u8; BLOCK_BYTES + 3] = bytes[first..].first_chunk().expect("it is longer");
            let Block { mut kept, has_idle_packet, shifts, cycles } =
                self.time_block(simd, bytes, &labels[first..][..BLOCK_BYTES]);
            saw_idle_packet |= has_idle_packet;
            let mut group_starts = [0; BLOCK_BYTES / GROUP_BYTES];
            for (start, cycles) in group_starts.iter_mut().zip(cycles.as_chunks::<GROUP_BYTES>().0)
            {
                *start = clock;
                clock = clock.wrapping_add(cycles[GROUP_BYTES - 1].into());
            }
            while kept != 0 {
                let byte = kept.trailing_zeros() as usize;
                kept &= kept - 1;
                let word = u32::from_le_bytes(from_fn(|index| bytes[byte + index]));
                let time = group_starts[byte / GROUP_BYTES].wrapping_add(cycles[byte].into());
                keep(word.wrapping_shr(shifts[byte].into()).into(), time);
            }
        }
        Run {
            next: 2 * passed as u64 + u64::from(state / 8),
            is_stopped: passed < length / STRIDE * STRIDE,
            clock,
            saw_idle_packet,
        }
    }

    /// Runs the state machine. Returns how many bytes were labelled, and the state after them.
    #[inline(always)]
    fn label_bytes(&self, bytes: &[u8], is_odd: bool, labels: &mut [u8]) -> (usize, u8) {
        let first_state = u8::from(is_odd) * 8;
        let (mut passed, mut last) = (0, u64::from(first_state));
        for (bytes, labels) in bytes.as_chunks::<STRIDE>().0.iter().zip(labels.as_chunks_mut().0) {
            let labels: &mut [u8; STRIDE] = labels;
            for (&byte, label) in bytes.iter().zip(&mut *labels) {
                last = self.rows[usize::from(byte)].wrapping_shr(last as u32);
                *label = last as u8;
            }
            if last as u8 == label::STOP {
                passed += labels.iter().filter(|&&label| label != label::STOP).count();
                break;
            }
            passed += STRIDE;
        }
        (passed, labels[..passed].last().map_or(first_state, |last| last & label::STATE))
    }

    #[inline(always)]
    fn time_block<S: Simd>(&self, simd: S, bytes: &[u8], labels: &[u8]) -> Block {
        let [here, next, labels] = [&bytes[..BLOCK_BYTES], &bytes[1..=BLOCK_BYTES], labels];
        let (here, next) = (u8x64::from_slice(simd, here), u8x64::from_slice(simd, next));
        let (labels, zero) = (u8x64::from_slice(simd, labels), u8x64::splat(simd, 0));
        let (starts, is_high) = (has(labels, label::START), has(labels, label::HIGH));
        // A byte in which no packet starts gets the tag of padding.
        let first = starts.select(is_high.select(here >> 4, here & 15), zero);
        let second = is_high.select(next & 15, here >> 4);

        let tags = look_up(&self.tags, first);
        let mut deltas = tags & tag::CYCLES;
        for rule in &self.rules {
            deltas += look_up(&rule.applies, first) & look_up(&rule.cycles, second);
        }
        let mut sums: u64x8<S> = deltas.bitcast();
        for bits in [8, 16, 32] {
            sums += sums << bits;
        }
        Block {
            kept: has(tags, tag::KEPT).to_bitmask(),
            has_idle_packet: has(tags, tag::IDLE).any_true(),
            shifts: is_high.select(zero + 4, zero).to_array(),
            cycles: sums.to_bytes().to_array(),
        }
    }
}

/// The label of `byte`, where `to_come` nibbles of a packet were left before it.
fn label_of(byte: usize, to_come: u8, lengths: &[Option<u8>; 16]) -> u8 {
    const STOP: u8 = label::STOP / 8;
    let after = |to_come: u8, nibble: usize| match to_come {
        0 => lengths[nibble].map_or(STOP, |length| length - 1),
        STOP => STOP,
        _ => to_come - 1,
    };
    let halfway = after(to_come, byte & 15);
    match (to_come, halfway, after(halfway, byte >> 4)) {
        (_, _, STOP) => label::STOP,
        // What ends in the low half, having started there, is padding.
        (_, 0, left) => (8 * left) | label::START | label::HIGH,
        (0, _, left) => (8 * left) | label::START,
        (_, _, left) => 8 * left,
    }
}

#[inline(always)]
fn has<S: Simd>(bytes: u8x64<S>, flag: u8) -> mask8x64<S> {
    (bytes & flag).simd_eq(flag)
}

#[inline(always)]
fn look_up<S: Simd>(table: &[u8; 16], nibbles: u8x64<S>) -> u8x64<S> {
    u8x64::block_splat(u8x16::load_array_ref(nibbles.simd, table))
        .swizzle_dyn_within_blocks(nibbles)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use proptest::prelude::*;

    use super::*;
    use crate::packet::{Encoder, Layout, Packet};

    proptest! {
        #![proptest_config(rocprof_oracle_testkit::seeded(500))]

        #[test]
        fn a_run_finds_the_packets_that_were_written(
            architecture in prop::sample::select(&Architecture::ALL[1..]),
            switches in prop::sample::select(crate::Profile::ALL).prop_map(Switches::of),
            is_odd: bool,
            words in prop::collection::vec(0..1u64 << 24, 0..300),
        ) {
            let (steps, kept) = (&Dispatch::get(architecture, switches).steps, KindSet::all_but(&[CLOCK_ONLY, IDLE]));
            let scanner = Scanner::new(steps, kept);
            let (mut encoder, mut written, mut clock, mut has_idle) = (Encoder::default(), Vec::new(), 0, false);
            encoder.push_nibbles(0xf, is_odd.into());
            for word in words.into_iter().filter(|&word| scanner.is_short(word)).take(150) {
                let step = steps[usize::from(word as u8)];
                encoder.push_nibbles(word.into(), step.nibbles);
                (clock, has_idle) = (clock + step.delta(word), has_idle || IDLE.has(step.kind));
                written.extend(kept.has(step.kind).then_some((word as u8, clock)));
            }
            encoder.push(Packet::from_bits(Layout::of(architecture, Kind::Reg).unwrap(), 9));
            let mut bytes = encoder.finish();
            bytes.resize(2 * RUN_BYTES, 0);
            for level in [Level::baseline(), Level::new()] {
                let mut found = Vec::new();
                let (input, keep) = ((&bytes[..], RUN_BYTES, is_odd), |word, time| found.push((word as u8, time)));
                let run = dispatch!(level, simd => scanner.run(simd, input, 0, &mut [0; _], keep));
                prop_assert_eq!((run.is_stopped, run.clock, run.saw_idle_packet), (true, clock, has_idle));
                prop_assert_eq!(&found, &written);
            }
        }
    }
}
