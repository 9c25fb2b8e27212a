//! What the common packets turned out to mean.
//!
//! But for their deltas, a trace is the same few hundred packets over and over, in an order that
//! cannot be guessed. Looking one up takes no branch on its kind.

use super::deed::Deed;

const ENTRIES: usize = 1 << 11;
/// No packet is reduced to this.
const NO_KEY: u32 = u32::MAX;

pub(super) struct Memo {
    /// By first byte: the bits that tell what a packet means. None, unless it is common.
    telling_bits: [u32; 256],
    keys: [u32; ENTRIES],
    deeds: [Deed; ENTRIES],
}

impl Memo {
    pub(super) fn new(telling_bits: [u32; 256]) -> Self {
        Self { telling_bits, keys: [NO_KEY; _], deeds: [Deed::default(); _] }
    }

    /// The key of the packet in `word`, and the place of its entry.
    #[inline(always)]
    fn locate(&self, word: u64) -> (u32, usize) {
        const MIXER: u32 = 0xcc9e_2d51;
        let key = word as u32 & self.telling_bits[usize::from(word as u8)];
        (key, (key.wrapping_mul(MIXER) >> (32 - ENTRIES.ilog2())) as usize)
    }

    /// Whether the packet in `word` is of a common kind.
    #[inline(always)]
    pub(super) fn could_know(&self, word: u64) -> bool {
        self.telling_bits[usize::from(word as u8)] != 0
    }

    /// The deed of the packet in `word`, if it is known.
    #[inline(always)]
    pub(super) fn recall(&self, word: u64) -> Option<Deed> {
        let (key, place) = self.locate(word);
        (self.keys[place] == key).then(|| self.deeds[place])
    }

    pub(super) fn remember(&mut self, word: u64, deed: Deed) {
        if self.could_know(word) {
            let (key, place) = self.locate(word);
            (self.keys[place], self.deeds[place]) = (key, deed);
        }
    }
}
