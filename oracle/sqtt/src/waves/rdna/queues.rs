//! Deeds, sorted by wave slot.
//!
//! One wave's deeds in a row take far less time to interpret than those of all waves in turn.

use super::deed::Deed;
use super::memo::Memo;
use super::token::Token;
use super::wave::LONGEST_STRETCH;

pub(super) const SLOTS: usize = 32;
/// The queue behind those of the slots.
pub(super) const OTHER_SIMD: usize = SLOTS;
/// The room of one queue, of which the last place stays free. Small enough for the queues in use
/// to stay in the nearest caches.
const ROOM: usize = 512;
const PLACES: usize = (OTHER_SIMD + 1) * ROOM + LONGEST_STRETCH;

pub(super) struct Queues {
    deeds: Box<[Deed; PLACES]>,
    /// By queue: the place of its next deed.
    ends: [u32; 256],
    /// The time that a deed gives as 0.
    pub(super) epoch: i64,
}

impl Queues {
    pub(super) fn new() -> Self {
        let ends = std::array::from_fn(|queue| (queue * ROOM) as u32);
        Self { deeds: bytemuck::zeroed_box(), ends, epoch: 0 }
    }

    /// Queues `tokens` up to the first that needs a closer look, and returns the rest.
    #[inline(never)]
    pub(super) fn push_known<'t>(&mut self, tokens: &'t [Token], memo: &Memo) -> &'t [Token] {
        // Each deed is stored one turn late. Otherwise the processor would not read the next end
        // before it knew where this deed goes, and the turns could not overlap.
        let mut late = (PLACES - 1, Deed::default());
        let mut tokens = tokens.iter();
        while let Some(token) = tokens.clone().next()
            && let Some(deed) = memo.recall(token.word)
            && let Some(time) = self.since_epoch(token.time)
            && let Some(place) = self.claim(deed.queue())
        {
            self.deeds[late.0] = late.1;
            late = (place, deed.at(time));
            tokens.next();
        }
        self.deeds[late.0] = late.1;
        tokens.as_slice()
    }

    /// `time` as a deed holds it, if one can.
    #[inline(always)]
    pub(super) fn since_epoch(&self, time: i64) -> Option<u64> {
        Some(time.wrapping_sub(self.epoch) as u64).filter(|&time| time < Deed::SPAN)
    }

    #[inline(always)]
    fn claim(&mut self, queue: usize) -> Option<usize> {
        let end = self.ends[queue] + 1;
        (!(end as usize).is_multiple_of(ROOM))
            .then(|| std::mem::replace(&mut self.ends[queue], end) as usize)
    }

    /// Adds `deed` to its queue, unless that is full.
    pub(super) fn push(&mut self, deed: Deed) -> bool {
        self.claim(deed.queue()).map(|place| self.deeds[place] = deed).is_some()
    }

    /// Empties a queue.
    #[inline(always)]
    pub(super) fn take(&mut self, queue: usize) -> Backlog<'_> {
        let end = std::mem::replace(&mut self.ends[queue], (queue * ROOM) as u32);
        Backlog {
            places: &self.deeds[queue * ROOM..],
            length: end as usize % ROOM,
            epoch: self.epoch,
        }
    }
}

/// What a queue held.
#[derive(Clone, Copy)]
pub(super) struct Backlog<'a> {
    places: &'a [Deed],
    length: usize,
    pub(super) epoch: i64,
}

impl<'a> Backlog<'a> {
    #[inline(always)]
    pub(super) fn deeds(&self) -> &'a [Deed] {
        &self.places[..self.length]
    }

    /// The next deeds, and whatever lies behind them.
    #[inline(always)]
    pub(super) fn ahead(&self) -> &'a [Deed; LONGEST_STRETCH] {
        self.places.first_chunk().expect("there are that many places behind the last queue")
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, count: usize) {
        (self.places, self.length) = (&self.places[count..], self.length - count);
    }
}
