//! Readings of the constant-rate clock, which the runtime writes to a register word by word.
//!
//! A reading is a header, both halves of the clock, and its low half again at the packet's time.

use crate::profile::{Switch, Switches};

const READING: u64 = 5;
/// Upstream's source names this opcode. Its number is taken to follow the last known one.
const SHORT_READING: u64 = 7;

#[derive(Default)]
pub(super) struct ClockWords {
    /// How many words the last header still announces.
    expected: u64,
    /// Whether those words are a reading.
    is_reading: bool,
    low: u64,
    high: u64,
    latest_low: u64,
}

impl ClockWords {
    /// Takes a word, and returns the clock if that completes a reading.
    pub(super) fn push(&mut self, word: u64, switches: Switches) -> Option<u64> {
        if self.expected == 0 {
            self.start(word, switches);
            return None;
        }
        self.expected -= 1;
        match (self.is_reading, self.expected) {
            (true, 2) => self.low = word,
            (true, 1) => self.high = word,
            (true, 0) => {
                self.high += u64::from(word < self.low);
                self.latest_low = word;
                return Some(self.high << 32 | word);
            }
            _ => {}
        }
        None
    }

    fn start(&mut self, header: u64, switches: Switches) {
        let (opcode, count) = match switches.has(Switch::Gfx9ClockWordsCounted) {
            true => (header & 0xff, header >> 12),
            false if header == READING => (READING, 0),
            false => (0, 0),
        };
        let usual_count = match opcode {
            READING => 3,
            SHORT_READING if switches.has(Switch::Gfx9ShortClockReadings) => {
                self.low = self.latest_low;
                1
            }
            _ => 0,
        };
        self.is_reading = usual_count != 0;
        self.expected = if count == 0 { usual_count } else { count };
    }
}
