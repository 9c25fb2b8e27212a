//! What the splitter hands to the engine.

use crate::packet::Kind;
use crate::profile::{Switch, Switches};

/// A packet that the engine acts on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) time: i64,
    /// The packet, or its first 64 bits. Of a realtime sample, the first byte and then the reading.
    pub(super) word: u64,
    /// Bits 64 to 71 of a `new_pc`. Of a `timestamp`, one of the constants below. Otherwise unused.
    pub(super) extra: u8,
}

impl Token {
    /// Packets were lost.
    pub(super) const LOSS: u8 = 0;
    /// A realtime sample.
    pub(super) const SAMPLE: u8 = 1;
    /// A realtime sample to be averaged with the one before it unless both clocks have advanced.
    pub(super) const SMOOTHED_SAMPLE: u8 = 2;
    /// Added to either sample: an [`IDLE`] packet came since the previous sample.
    pub(super) const AFTER_IDLE_PACKET: u8 = 4;

    #[inline(always)]
    pub(super) const fn new(time: i64, word: u64) -> Self {
        Self { time, word, extra: 0 }
    }

    /// The realtime sample of the `timestamp` packet in `word`.
    #[inline(always)]
    pub(super) fn sample(
        time: i64,
        word: u64,
        reading: u64,
        is_smoothed: bool,
        after_idle: bool,
    ) -> Self {
        let kind = if is_smoothed { Self::SMOOTHED_SAMPLE } else { Self::SAMPLE };
        let extra = kind | if after_idle { Self::AFTER_IDLE_PACKET } else { 0 };
        Self { time, word: reading << 8 | word & 0xff, extra }
    }
}

/// A set of packet kinds.
#[derive(Clone, Copy)]
pub(super) struct KindSet(u64);

impl KindSet {
    pub(super) const fn of(mut kinds: &[Kind]) -> Self {
        let mut set = 0;
        while let [kind, rest @ ..] = kinds {
            (set, kinds) = (set | 1 << *kind as u8, rest);
        }
        Self(set)
    }

    pub(super) fn all_but(sets: &[Self]) -> Self {
        Self(sets.iter().fold(u64::MAX, |rest, set| rest & !set.0))
    }

    pub(super) const fn without(self, kind: Kind) -> Self {
        Self(self.0 & !(1 << kind as u8))
    }

    #[inline(always)]
    pub(super) fn has(self, kind: Kind) -> bool {
        self.0 >> kind as u8 & 1 == 1
    }
}

/// Packets that only move the clock.
pub(super) const CLOCK_ONLY: KindSet =
    KindSet::of(&[Kind::Nop, Kind::Time, Kind::MediumTime, Kind::Timestamp]);

/// Packets that give no record, except for events and dispatches. AMD's decoder does its
/// housekeeping when it meets one: it reports lost packets, and hands over realtime samples.
pub(super) const IDLE: KindSet = KindSet::of(&[
    Kind::Event,
    Kind::EventSync,
    Kind::RegInit,
    Kind::WaveAlloc,
    Kind::UtilCounter,
    Kind::ExecPopcount1,
    Kind::ExecPopcount3,
    Kind::AluExec,
    Kind::VmemExec,
    Kind::LdsConfig,
    Kind::Unknown,
]);

/// Those that need no token unless [`keeps_idle_packets`]. An unknown packet is always reported.
pub(super) const KNOWN_IDLE: KindSet = IDLE.without(Kind::Unknown);

/// Whether the engine has any use for [`IDLE`] packets.
pub(super) fn keeps_idle_packets(switches: Switches) -> bool {
    [Switch::EventsAndDispatches, Switch::LossEndsWave, Switch::ExecPacketsUnknown]
        .into_iter()
        .any(|switch| switches.has(switch))
}
