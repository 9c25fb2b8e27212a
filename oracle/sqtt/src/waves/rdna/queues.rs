//! One queue of wave events for each wave slot.
//!
//! Applying many events of one wave in a row is far faster than applying the events of all waves
//! in the order of the trace.

use super::event::WaveEvent;
use super::packet_cache::PacketCache;
use super::token::Token;
use super::wave::MAX_CHUNK;

pub(super) const SLOTS: usize = 32;
/// The index of the queue for the other SIMD's memory instructions.
pub(super) const OTHER_SIMD: usize = SLOTS;
/// The capacity of one queue, of which the last place stays free. Small enough for the queues in
/// use to stay in the CPU's caches.
const CAPACITY: usize = 512;
const PLACES: usize = (OTHER_SIMD + 1) * CAPACITY + MAX_CHUNK;

pub(super) struct Queues {
    events: Box<[WaveEvent; PLACES]>,
    /// By queue: the place of its next event.
    ends: [u32; 256],
    /// The time from which the queued events count their cycles.
    pub(super) epoch: i64,
}

impl Queues {
    pub(super) fn new() -> Self {
        let ends = std::array::from_fn(|queue| (queue * CAPACITY) as u32);
        Self { events: bytemuck::zeroed_box(), ends, epoch: 0 }
    }

    /// Queues `tokens` up to the first that is not in `cache` or does not fit, and returns the rest.
    #[inline(never)]
    pub(super) fn push_cached<'t>(
        &mut self,
        tokens: &'t [Token],
        cache: &PacketCache,
    ) -> &'t [Token] {
        // Each event is stored one iteration late. Otherwise the CPU would not load the next queue's
        // end before it knew where this event goes, and iterations could not overlap.
        let mut late = (PLACES - 1, WaveEvent::default());
        let mut tokens = tokens.iter();
        while let Some(token) = tokens.clone().next()
            && let Some(event) = cache.get(token.word)
            && let Some(time) = self.since_epoch(token.time)
            && let Some(place) = self.claim(event.queue())
        {
            self.events[late.0] = late.1;
            late = (place, event.at(time));
            tokens.next();
        }
        self.events[late.0] = late.1;
        tokens.as_slice()
    }

    /// `time` in cycles since the epoch, if that fits in an event.
    #[inline(always)]
    pub(super) fn since_epoch(&self, time: i64) -> Option<u64> {
        Some(time.wrapping_sub(self.epoch) as u64).filter(|&time| time < WaveEvent::SPAN)
    }

    #[inline(always)]
    fn claim(&mut self, queue: usize) -> Option<usize> {
        let end = self.ends[queue] + 1;
        (!(end as usize).is_multiple_of(CAPACITY))
            .then(|| std::mem::replace(&mut self.ends[queue], end) as usize)
    }

    /// Adds `event` to its queue, unless that is full.
    pub(super) fn push(&mut self, event: WaveEvent) -> bool {
        self.claim(event.queue()).map(|place| self.events[place] = event).is_some()
    }

    /// Empties a queue.
    #[inline(always)]
    pub(super) fn take(&mut self, queue: usize) -> Queued<'_> {
        let end = std::mem::replace(&mut self.ends[queue], (queue * CAPACITY) as u32);
        Queued {
            places: &self.events[queue * CAPACITY..],
            length: end as usize % CAPACITY,
            epoch: self.epoch,
        }
    }
}

/// The events that were taken out of a queue.
#[derive(Clone, Copy)]
pub(super) struct Queued<'a> {
    places: &'a [WaveEvent],
    length: usize,
    pub(super) epoch: i64,
}

impl<'a> Queued<'a> {
    #[inline(always)]
    pub(super) fn events(&self) -> &'a [WaveEvent] {
        &self.places[..self.length]
    }

    /// The next events, padded with stale ones to a whole chunk.
    #[inline(always)]
    pub(super) fn ahead(&self) -> &'a [WaveEvent; MAX_CHUNK] {
        self.places.first_chunk().expect("there are that many places behind the last queue")
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, count: usize) {
        (self.places, self.length) = (&self.places[count..], self.length - count);
    }
}
