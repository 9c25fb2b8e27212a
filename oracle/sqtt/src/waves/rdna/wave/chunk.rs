//! Consecutive events of one wave that can be applied together, with bit masks in place of branches.

use fearless_simd::prelude::*;
use fearless_simd::u64x4;

use crate::waves::rdna::event::{WaveEvent, WaveEventKind};

/// The most events in a chunk, which has a bit for each.
pub(in crate::waves::rdna) const MAX_CHUNK: usize = u64::BITS as usize;
const LANES: usize = 4;

/// Events of which the first is an issue, and in which an issue follows each [`WaveEventKind::Ready`].
pub(super) struct Chunk<'a> {
    events: &'a [WaveEvent; MAX_CHUNK],
    pub(super) length: usize,
    /// The events that leave a record: all but the `Ready` ones.
    pub(super) recorded: &'a [WaveEvent],
    /// A bit for each event that follows an [`WaveEventKind::Ready`].
    stalled: u64,
    /// A bit for each stalled event and each [`WaveEventKind::Immediate`].
    waited: u64,
}

/// An instruction that the wave waited for.
#[derive(Clone, Copy)]
pub(super) struct Wait {
    pub(super) event: WaveEvent,
    /// Its index in [`Chunk::recorded`].
    pub(super) index: usize,
    /// The event before the instruction, and whether that is an [`WaveEventKind::Ready`].
    pub(super) cause: WaveEvent,
    pub(super) is_stall: bool,
    /// The instruction before this one.
    pub(super) previous: WaveEvent,
}

impl<'a> Chunk<'a> {
    /// A chunk of at most `limit` at the start of `events`, if there is any.
    #[inline(always)]
    pub(super) fn find(
        simd: impl Simd,
        events: &'a [WaveEvent; MAX_CHUNK],
        limit: usize,
        recorded: &'a mut [WaveEvent; MAX_CHUNK],
    ) -> Option<Self> {
        let (mut ready, mut immediate, mut count) = (0, 0, 0);
        for (group, lanes) in bytemuck::cast_slice(events).chunks_exact(LANES).enumerate() {
            let lanes = u64x4::from_slice(simd, lanes);
            let are = |kind: WaveEventKind| (lanes & kind.bit()).simd_eq(kind.bit());
            let room = bytemuck::cast_slice_mut(&mut recorded[count..][..LANES]);
            lanes.compress(!are(WaveEventKind::Ready)).store_slice(room);
            count += (!are(WaveEventKind::Ready)).to_bitmask().count_ones() as usize;
            ready |= are(WaveEventKind::Ready).to_bitmask() << (group * LANES);
            immediate |= are(WaveEventKind::Immediate).to_bitmask() << (group * LANES);
        }
        let (no_issue, stalled) = (ready | immediate, ready << 1);
        // A first event that is no issue, and each `Ready` that no issue follows.
        let irregular = (no_issue & 1) | (ready & (no_issue >> 1));
        let length = match limit.min(irregular.trailing_zeros() as usize) {
            0 => return None,
            // A full chunk ends where the next one can begin.
            MAX_CHUNK if let Some(last @ 1..) = (!(no_issue | stalled)).checked_ilog2() => {
                last as usize
            }
            // A `Ready` stays with its issue.
            length => length - (ready >> (length - 1) & 1) as usize,
        };
        let inside = u64::MAX >> (MAX_CHUNK - length);
        let recorded = &recorded[..(!ready & inside).count_ones() as usize];
        Some(Self { events, length, recorded, stalled, waited: (stalled | immediate) & inside })
    }

    #[inline(always)]
    pub(super) fn last(&self) -> WaveEvent {
        self.events[self.length - 1]
    }

    #[inline(always)]
    pub(super) fn waits(&self) -> impl Iterator<Item = Wait> {
        let (events, stalled, mut waited, mut stalls) = (self.events, self.stalled, self.waited, 0);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let place = std::num::NonZero::new(waited)?.trailing_zeros() as usize;
                waited &= waited - 1;
                let stall = (stalled >> place & 1) as usize;
                stalls += stall;
                let back = |steps: usize| events[place.wrapping_sub(steps) % MAX_CHUNK];
                let (event, cause, previous) = (back(0), back(1), back(1 + stall));
                Some(Wait { event, index: place - stalls, cause, is_stall: stall == 1, previous })
            },
        )
    }
}
