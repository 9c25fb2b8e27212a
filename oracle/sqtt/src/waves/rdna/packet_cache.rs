//! A direct-mapped cache from the bits of a common packet to its wave event.
//!
//! Apart from their time deltas, a trace repeats a few hundred distinct packets in an unpredictable
//! order. A cache lookup needs no branch on the packet's kind.

use super::event::WaveEvent;

const ENTRIES: usize = 1 << 11;
/// Marks an empty entry. No masked packet has this value.
const NO_KEY: u32 = u32::MAX;

pub(super) struct PacketCache {
    /// By first byte: the packet bits that form the key. Zero for a kind that is not cached.
    key_masks: [u32; 256],
    keys: [u32; ENTRIES],
    events: [WaveEvent; ENTRIES],
}

impl PacketCache {
    pub(super) fn new(key_masks: [u32; 256]) -> Self {
        Self { key_masks, keys: [NO_KEY; _], events: [WaveEvent::default(); _] }
    }

    /// The key of the packet in `word`, and the place of its entry.
    #[inline(always)]
    fn locate(&self, word: u64) -> (u32, usize) {
        const MIXER: u32 = 0xcc9e_2d51;
        let key = word as u32 & self.key_masks[usize::from(word as u8)];
        (key, (key.wrapping_mul(MIXER) >> (32 - ENTRIES.ilog2())) as usize)
    }

    /// Whether the packet in `word` is of a kind that is cached.
    #[inline(always)]
    pub(super) fn is_cacheable(&self, word: u64) -> bool {
        self.key_masks[usize::from(word as u8)] != 0
    }

    /// The event of the packet in `word`, if it is in the cache.
    #[inline(always)]
    pub(super) fn get(&self, word: u64) -> Option<WaveEvent> {
        let (key, place) = self.locate(word);
        (self.keys[place] == key).then(|| self.events[place])
    }

    pub(super) fn insert(&mut self, word: u64, event: WaveEvent) {
        if self.is_cacheable(word) {
            let (key, place) = self.locate(word);
            (self.keys[place], self.events[place]) = (key, event);
        }
    }
}
