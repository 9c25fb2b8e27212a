//! The packets that move the clock by more than a delta.

use super::dispatch::Dispatch;
use super::window::Window;
use super::{Bits, Field, Kind, Layout};
use crate::Architecture::{self, Gfx9};
use crate::error::{Cause, DecodeError};
use crate::profile::{Switch, Switches};

/// What a `timestamp` packet of gfx10 or later says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Timestamp {
    pub(crate) delta: i64,
    /// A reading of the constant-rate clock, or 0.
    pub(crate) realtime: u64,
    pub(crate) is_sample: bool,
    pub(crate) marks_loss: bool,
}

/// Where an architecture has the fields of that packet.
pub(crate) struct TimestampBits {
    value: Bits,
    lost: Bits,
    /// gfx10 has a type, and the later ones a bit for a sample.
    kind: Bits,
    sample: Bits,
    /// The bits of those three fields, and their values in a plain delta and in a plain sample.
    flags: u64,
    delta_flags: u64,
    sample_flags: u64,
}

impl TimestampBits {
    pub(crate) fn new(architecture: Architecture) -> Self {
        let [value, lost, kind, sample] = [Field::Value, Field::Lost, Field::Type, Field::Realtime]
            .map(|field| Layout::bits_of(architecture, Kind::Timestamp, field));
        let placed = |bits: Bits, value: u64| (value & bits.max()) << bits.low();
        let flags = [lost, kind, sample].iter().map(|&bits| placed(bits, u64::MAX)).sum();
        let (delta_flags, sample_flags) = (placed(kind, 1), placed(kind, 2) | placed(sample, 1));
        Self { value, lost, kind, sample, flags, delta_flags, sample_flags }
    }

    /// The delta of a packet that says nothing else. Quicker than [`Self::read`].
    #[inline(always)]
    pub(crate) fn plain_delta(&self, word: u64) -> Option<i64> {
        (word & self.flags == self.delta_flags).then(|| self.value.of(word) as i64)
    }

    /// The same for a reading of the constant-rate clock.
    #[inline(always)]
    pub(crate) fn plain_sample(&self, word: u64) -> Option<u64> {
        (word & self.flags == self.sample_flags).then(|| self.value.of(word))
    }

    pub(crate) fn read(&self, word: u64) -> Timestamp {
        let (value, marks_loss) = (self.value.of(word), self.lost.of(word) == 1);
        let kind = if self.kind.max() == 0 { 1 + self.sample.of(word) } else { self.kind.of(word) };
        let (is_delta, is_sample) = (kind == 1, kind == 2);
        let delta = if is_delta { value as i64 } else { 0 };
        let realtime = if is_sample && !marks_loss { value } else { 0 };
        Timestamp { delta, realtime, is_sample, marks_loss }
    }
}

const MISC_TYPE: Bits = Layout::bits_of(Gfx9, Kind::Misc, Field::Type);
/// How far a gfx9 reset may be from its timestamp. The hardware writes them side by side.
const MAX_RESET_DISTANCE_BYTES: usize = 64 << 20;

/// gfx9's clock resets, each of which takes its time from the next `timestamp` packet.
pub(crate) struct Resets {
    switches: Switches,
    /// The timestamp that stands for cycle 0, once there has been one.
    origin: Option<i64>,
    /// The position of the packet that the last reset used up.
    claimed: u64,
}

impl Resets {
    pub(crate) fn new(switches: Switches) -> Self {
        Self { switches, origin: None, claimed: 0 }
    }

    /// Whether the packet that starts with `word` is a reset or a timestamp.
    #[inline(always)]
    pub(crate) fn concerns(kind: Kind, word: u64) -> bool {
        let is_reset = MISC_TYPE.of(word) == 1;
        (kind == Kind::Timestamp) | (kind == Kind::Misc) & is_reset
    }

    /// The clock after such a packet at `position`, which stays covered. `check_slot` sees the packets
    /// that are passed over on the way to the timestamp.
    #[inline(always)]
    pub(crate) fn apply(
        &mut self,
        table: &Dispatch,
        window: &mut Window<'_>,
        position: u64,
        clock: i64,
        check_slot: fn(Kind, u64) -> Result<(), Cause>,
    ) -> Result<i64, DecodeError> {
        let word = window.word(position);
        let step = &table.steps[usize::from(word as u8)];
        let is_eager = self.switches.has(Switch::Gfx9EagerTimestamps);
        if position == self.claimed {
            return Ok(clock);
        }
        if step.kind == Kind::Timestamp && is_eager {
            return Ok(if self.origin.is_none() { self.set(clock, word) } else { clock });
        }
        let mut clock = clock.wrapping_add(step.delta(word));
        if step.kind == Kind::Timestamp || position < self.claimed {
            return Ok(clock);
        }
        let mut ahead = position + u64::from(step.nibbles);
        while ahead - position <= 2 * MAX_RESET_DISTANCE_BYTES as u64 {
            window.cover(position, ahead + 16)?;
            let word = window.word(ahead);
            let step = &table.steps[usize::from(word as u8)];
            let needed =
                if self.switches.has(Switch::ReadsPastTheEnd) { 1 } else { step.nibbles.into() };
            if ahead + needed > window.end() {
                self.claimed = u64::MAX;
                return Ok(clock);
            }
            if step.kind == Kind::Timestamp || Self::concerns(step.kind, word) && !is_eager {
                self.claimed = ahead;
                let is_timestamp = step.kind == Kind::Timestamp;
                return Ok(if is_timestamp { self.set(clock, word) } else { clock });
            }
            if is_eager && step.kind == Kind::Misc && matches!(MISC_TYPE.of(word), 2 | 4 | 5) {
                clock = clock.wrapping_add(step.delta(word));
            }
            check_slot(step.kind, word).map_err(|cause| cause.at(ahead / 2))?;
            ahead += u64::from(step.nibbles);
        }
        let what = "bytes between a clock reset and its timestamp";
        Err(Cause::Limit { limit: MAX_RESET_DISTANCE_BYTES, what }.at(position / 2))
    }

    fn set(&mut self, clock: i64, timestamp: u64) -> i64 {
        let value = const { Layout::bits_of(Architecture::Gfx9, Kind::Timestamp, Field::Value) };
        let is_eager = self.switches.has(Switch::Gfx9EagerTimestamps);
        // The decoders keep 46 bits of a time, with a sign.
        let narrow = |time: i64| time << 18 >> 18;
        let value = narrow(value.of(timestamp) as i64);
        let origin = self.origin.unwrap_or(value.wrapping_sub(clock).wrapping_add(4));
        // The decoders say "none yet" with a zero, to which some have not yet added the 4.
        self.origin = (origin != if is_eager { 4 } else { 0 }).then_some(origin);

        if value > origin || is_eager { narrow(value.wrapping_sub(origin) & !3) } else { clock }
    }
}
