//! The packets that move the clock by more than a delta.

use super::dispatch::Dispatch;
use super::window::Window;
use super::{Field, Kind, Layout};
use crate::Architecture::{self, Gfx9};
use crate::Profile;
use crate::error::{Cause, DecodeError};
use crate::profile::Switch;

/// What a `timestamp` packet of gfx10 or later says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Timestamp {
    pub(crate) delta: i64,
    /// A reading of the constant-rate clock, or 0.
    pub(crate) realtime: u64,
    pub(crate) packets_lost: bool,
}

impl Timestamp {
    pub(crate) fn new(layout: &Layout, word: u64) -> Self {
        let get = |field| layout.field(field).map(|bits| bits.of(word));
        let value = get(Field::Value).unwrap_or(0);
        let lost = get(Field::Lost) == Some(1);
        match (get(Field::Type), get(Field::Realtime)) {
            (Some(1), _) | (_, Some(0)) => {
                Self { delta: value as i64, realtime: 0, packets_lost: lost }
            }
            (Some(2), _) | (_, Some(1)) if !lost => Self { realtime: value, ..Self::default() },
            _ => Self::default(),
        }
    }
}

/// How far a gfx9 reset may be from its timestamp. The hardware writes them side by side.
const MAX_RESET_DISTANCE_BYTES: usize = 64 << 20;

/// gfx9's clock resets, each of which takes its time from the next `timestamp` packet.
pub(crate) struct Resets {
    reads_past_the_end: bool,
    /// The timestamp that stands for cycle 0, once there has been one.
    origin: i64,
    /// The position of the packet that the last reset used up.
    claimed: Option<u64>,
}

impl Resets {
    pub(crate) fn new(profile: Profile) -> Self {
        Self { reads_past_the_end: profile.has(Switch::ReadsPastTheEnd), origin: 0, claimed: None }
    }

    /// Whether the packet that starts with `word` is a reset or a timestamp.
    #[inline(always)]
    pub(crate) fn concerns(kind: Kind, word: u64) -> bool {
        let is_reset = const { Layout::bits_of(Gfx9, Kind::Misc, Field::Type) }.of(word) == 1;
        (kind == Kind::Timestamp) | (kind == Kind::Misc) & is_reset
    }

    /// The clock after such a packet at `position`, which stays covered. `vet` sees the packets
    /// that are passed over on the way to the timestamp.
    pub(crate) fn apply(
        &mut self,
        table: &Dispatch,
        window: &mut Window<'_>,
        position: u64,
        clock: i64,
        vet: fn(Kind, u64) -> Result<(), Cause>,
    ) -> Result<i64, DecodeError> {
        if self.claimed == Some(position) {
            return Ok(clock);
        }
        let word = window.bits(position) as u64;
        let step = &table.steps[usize::from(word as u8)];
        let clock = clock.wrapping_add(step.delta(word));
        if step.kind == Kind::Timestamp {
            return Ok(clock);
        }
        let mut ahead = position + u64::from(step.nibbles);
        while ahead - position <= 2 * MAX_RESET_DISTANCE_BYTES as u64 {
            window.cover(position, ahead + 16)?;
            let word = window.bits(ahead) as u64;
            let step = &table.steps[usize::from(word as u8)];
            if ahead + if self.reads_past_the_end { 1 } else { step.nibbles.into() } > window.end()
            {
                return Ok(clock);
            }
            if Self::concerns(step.kind, word) {
                self.claimed = Some(ahead);
                let is_timestamp = step.kind == Kind::Timestamp;
                return Ok(if is_timestamp { self.set(clock, word) } else { clock });
            }
            vet(step.kind, word).map_err(|cause| cause.at(ahead / 2))?;
            ahead += u64::from(step.nibbles);
        }
        let what = "bytes between a clock reset and its timestamp";
        Err(Cause::Limit { limit: MAX_RESET_DISTANCE_BYTES, what }.at(position / 2))
    }

    fn set(&mut self, clock: i64, timestamp: u64) -> i64 {
        let value = const { Layout::bits_of(Architecture::Gfx9, Kind::Timestamp, Field::Value) };
        // The decoders keep 46 of the 48 bits, with a sign.
        let value = (value.of(timestamp) as i64) << 18 >> 18;
        if self.origin == 0 {
            self.origin = value.wrapping_sub(clock).wrapping_add(4);
        }
        if value > self.origin { value.wrapping_sub(self.origin) & !3 } else { clock }
    }
}
