//! What the splitter hands to the engine.

use crate::packet::Kind;

/// A packet that the engine acts on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) time: i64,
    /// The packet, or its first 64 bits. Of a realtime sample, the first byte and then the reading.
    pub(super) word: u64,
    /// Bits 64 to 71 of a `new_pc`. Of a `timestamp`, made of the constants below. Else nothing.
    pub(super) extra: u8,
}

impl Token {
    /// Packets were lost.
    pub(super) const LOSS: u8 = 0;
    /// A realtime sample.
    pub(super) const SAMPLE: u8 = 1;
    /// The same, to be averaged with the one before it unless both clocks have advanced.
    pub(super) const SMOOTHED_SAMPLE: u8 = 2;
    /// With either: an [`IDLE`] packet came since the previous sample.
    pub(super) const AFTER_IDLE_PACKET: u8 = 4;
}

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

    #[inline(always)]
    pub(super) fn has(self, kind: Kind) -> bool {
        self.0 >> kind as u8 & 1 == 1
    }
}

pub(super) const CLOCK_ONLY: KindSet =
    KindSet::of(&[Kind::Nop, Kind::Time, Kind::MediumTime, Kind::Timestamp]);

/// Packets that lead to no record before 0.2.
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
