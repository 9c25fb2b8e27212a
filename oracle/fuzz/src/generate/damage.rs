//! What a full buffer, a lost transfer or a bad memory cell does to a trace.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::splice;

const HEADER_BYTES: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) enum Damage {
    Cut(Index),
    FlipBit(Index),
    DropPackets(Index, usize),
    DropBytes(Index, usize),
    Zero(Index, usize),
    /// The rest of the buffer was never written.
    ZeroTail(Index),
}

pub(super) fn damages() -> impl Strategy<Value = Vec<Damage>> {
    let place = any::<Index>;
    let damage = prop_oneof![
        4 => place().prop_map(Damage::FlipBit),
        2 => place().prop_map(Damage::Cut),
        2 => (place(), 1..12usize).prop_map(|(at, count)| Damage::DropPackets(at, count)),
        1 => (place(), 1..64usize).prop_map(|(at, count)| Damage::DropBytes(at, count)),
        1 => (place(), 1..64usize).prop_map(|(at, count)| Damage::Zero(at, count)),
        1 => place().prop_map(Damage::ZeroTail),
    ];
    vec(damage, 1..4)
}

impl Damage {
    pub(super) fn apply(self, bytes: &mut Vec<u8>) {
        let length = bytes.len();
        if length <= HEADER_BYTES {
            return;
        }
        // A trace without its header is refused whole, so only cuts and flips may reach that.
        let span = |at: Index, count: usize| {
            let start = HEADER_BYTES + at.index(length - HEADER_BYTES);
            start..length.min(start.saturating_add(count))
        };
        match self {
            Self::Cut(at) => bytes.truncate(at.index(length)),
            Self::FlipBit(at) => {
                let bit = at.index(8 * length);
                bytes[bit / 8] ^= 1 << (bit % 8);
            }
            Self::DropPackets(at, count) => {
                let first = 2 * span(at, 0).start;
                let packets = splice::packets(bytes).map(|packet| splice::extent(&packet));
                let dropped = packets
                    .skip_while(|it| it.start < first)
                    .take(count)
                    .reduce(|a, b| a.start..b.end);
                if let Some(dropped) = dropped {
                    *bytes = splice::without(bytes, dropped);
                }
            }
            Self::DropBytes(at, count) => _ = bytes.drain(span(at, count)),
            Self::Zero(at, count) => bytes[span(at, count)].fill(0),
            Self::ZeroTail(at) => bytes[span(at, usize::MAX)].fill(0),
        }
    }
}
