//! The last few bytes of a trace.
//!
//! AMD's decoder fetches 64 bits ahead of the packet that it reads, and changes its rules when
//! the fetch comes near the end. Those rules decide which of the last packets count, and in which
//! order, so they are followed here.

use crate::Architecture;
use crate::profile::{Switch, Switches};

/// How far ahead the decoder fetches, in nibbles.
const FETCH: u64 = 16;

pub(super) struct Tail {
    /// The tail begins when the fetch position is this many nibbles from the end.
    margin: u64,
    /// The position up to which the decoder has fetched.
    pub(super) fetched: u64,
    pub(super) has_begun: bool,
    /// Whether all that is fetched in the tail is zero. Such a release holds every packet back there.
    pub(super) reads_zeros: bool,
    /// Whether a packet is read only if a whole fetch from its start lies inside the trace.
    drops_last_word: bool,
    /// Whether the 64 bits that were fetched last were all zero.
    last_word_was_zero: bool,
    last_was_long: bool,
    /// The time of the packets that are held back for a `wave_ready` that may follow.
    held_time: Option<i64>,
}

/// What comes before the next packet.
pub(super) enum Transition {
    None,
    /// The tail begins: no packet is held back any longer.
    Begin,
    End,
}

impl Tail {
    pub(super) fn new(architecture: Architecture, switches: Switches) -> Self {
        let margin = match () {
            () if switches.has(Switch::LastPacketsDropped) => 0,
            () if switches.has(Switch::LastBitsReadAsZero) => 4,
            () => FETCH,
        };
        Self {
            margin,
            fetched: 0,
            has_begun: false,
            reads_zeros: switches.has(Switch::LastBitsReadAsZero),
            drops_last_word: margin == FETCH
                && architecture >= Architecture::Gfx12
                && switches.has(Switch::LastWordDropped),
            last_word_was_zero: true,
            last_was_long: false,
            held_time: None,
        }
    }

    #[inline(always)]
    fn is_near(&self, end: u64) -> bool {
        self.fetched + self.margin >= end
    }

    /// `holds_packets`: whether this architecture holds a cycle's packets back.
    #[inline(always)]
    pub(super) fn transition(
        &mut self,
        position: u64,
        end: u64,
        holds_packets: bool,
    ) -> Transition {
        if self.drops_last_word && position + FETCH > end {
            Transition::End
        } else if !self.is_near(end) {
            Transition::None
        } else if self.has_begun {
            if self.fetched >= end && self.last_word_was_zero {
                Transition::End
            } else {
                Transition::None
            }
        } else {
            self.has_begun = true;
            // Between two packets, with only zeros in hand, the decoder takes the trace to be over.
            let is_between_packets = holds_packets || self.last_was_long || self.fetched == 0;
            let is_over = self.margin == 0 || is_between_packets && self.last_word_was_zero;
            if is_over { Transition::End } else { Transition::Begin }
        }
    }

    /// Takes note of the packet at `position`, and returns its bits as the decoder sees them.
    #[inline(always)]
    pub(super) fn fetch(&mut self, position: u64, bits: u128, nibbles: u64, end: u64) -> u128 {
        (self.fetched, self.last_word_was_zero) = (position + FETCH, bits as u64 == 0);
        self.last_was_long = nibbles > FETCH;
        if nibbles <= FETCH {
            bits
        } else if self.is_near(end) && self.margin == FETCH {
            // The last 8 of 72 bits are not fetched, and so every field is misread.
            bits << 8
        } else {
            (self.fetched, self.last_word_was_zero) = (position + nibbles, (bits >> 8) as u64 == 0);
            bits
        }
    }

    /// Whether a packet at `time` goes before all that are held back, whatever their times.
    pub(super) fn is_overtaken_at(&self, time: i64) -> bool {
        self.reads_zeros && self.held_time.is_some_and(|held| time < held)
    }

    /// Whether a packet at `time` releases those held back, as the first that differs does.
    pub(super) fn releases_at(&mut self, time: i64) -> bool {
        if self.reads_zeros {
            self.held_time = Some(self.held_time.map_or(time, |held| held.max(time)));
            return false;
        }
        let differs = *self.held_time.get_or_insert(time) != time;
        self.held_time.take_if(|_| differs).is_some()
    }
}
