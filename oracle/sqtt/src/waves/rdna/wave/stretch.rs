//! Deeds that can be interpreted together.

use fearless_simd::prelude::*;
use fearless_simd::u64x4;

use crate::waves::rdna::deed::{Act, Deed};

/// The most deeds in a stretch, which has a bit for each.
pub(in crate::waves::rdna) const LONGEST_STRETCH: usize = u64::BITS as usize;
const LANES: usize = 4;

/// Deeds of which the first is an issue, and in which an issue follows each [`Act::Ready`].
pub(super) struct Stretch<'a> {
    deeds: &'a [Deed; LONGEST_STRETCH],
    pub(super) length: usize,
    /// Those that leave a record.
    pub(super) recorded: &'a [Deed],
    /// A bit for each deed that follows an [`Act::Ready`].
    stalled: u64,
    /// A bit for each of those and each [`Act::Immediate`].
    waited: u64,
}

/// An instruction that the wave waited for.
#[derive(Clone, Copy)]
pub(super) struct Wait {
    pub(super) deed: Deed,
    /// Its index in [`Stretch::recorded`].
    pub(super) index: usize,
    /// The deed before it, and whether that is an [`Act::Ready`].
    pub(super) cause: Deed,
    pub(super) is_stall: bool,
    /// The instruction before it.
    pub(super) previous: Deed,
}

impl<'a> Stretch<'a> {
    /// A stretch of at most `limit` at the start of `deeds`, if there is any.
    #[inline(always)]
    pub(super) fn find(
        simd: impl Simd,
        deeds: &'a [Deed; LONGEST_STRETCH],
        limit: usize,
        recorded: &'a mut [Deed; LONGEST_STRETCH],
    ) -> Option<Self> {
        let (mut ready, mut immediate, mut count) = (0, 0, 0);
        for (group, lanes) in bytemuck::cast_slice(deeds).chunks_exact(LANES).enumerate() {
            let lanes = u64x4::from_slice(simd, lanes);
            let are = |act: Act| (lanes & act.bit()).simd_eq(act.bit());
            let room = bytemuck::cast_slice_mut(&mut recorded[count..][..LANES]);
            lanes.compress(!are(Act::Ready)).store_slice(room);
            count += (!are(Act::Ready)).to_bitmask().count_ones() as usize;
            ready |= are(Act::Ready).to_bitmask() << (group * LANES);
            immediate |= are(Act::Immediate).to_bitmask() << (group * LANES);
        }
        let (no_issue, stalled) = (ready | immediate, ready << 1);
        // A first deed that is no issue, and each `Ready` that no issue follows.
        let irregular = (no_issue & 1) | (ready & (no_issue >> 1));
        let length = match limit.min(irregular.trailing_zeros() as usize) {
            0 => return None,
            // It ends where the next one can begin.
            LONGEST_STRETCH if let Some(last @ 1..) = (!(no_issue | stalled)).checked_ilog2() => {
                last as usize
            }
            // A `Ready` stays with its issue.
            length => length - (ready >> (length - 1) & 1) as usize,
        };
        let inside = u64::MAX >> (LONGEST_STRETCH - length);
        let recorded = &recorded[..(!ready & inside).count_ones() as usize];
        Some(Self { deeds, length, recorded, stalled, waited: (stalled | immediate) & inside })
    }

    #[inline(always)]
    pub(super) fn last(&self) -> Deed {
        self.deeds[self.length - 1]
    }

    #[inline(always)]
    pub(super) fn waits(&self) -> impl Iterator<Item = Wait> {
        let (deeds, stalled, mut waited, mut stalls) = (self.deeds, self.stalled, self.waited, 0);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let place = std::num::NonZero::new(waited)?.trailing_zeros() as usize;
                waited &= waited - 1;
                let stall = (stalled >> place & 1) as usize;
                stalls += stall;
                let back = |steps: usize| deeds[place.wrapping_sub(steps) % LONGEST_STRETCH];
                let (deed, cause, previous) = (back(0), back(1), back(1 + stall));
                Some(Wait { deed, index: place - stalls, cause, is_stall: stall == 1, previous })
            },
        )
    }
}
