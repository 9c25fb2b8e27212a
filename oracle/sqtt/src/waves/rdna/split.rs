//! The decoder's packet splitter.

use crate::packet::Kind;
use crate::packet::clock::Timestamp;
use crate::packet::dispatch::Dispatch;
use crate::packet::reader::MAX_PACKET_NIBBLES;
use crate::packet::window::Window;
use crate::profile::Switch;
use crate::{Architecture, DecodeError, Profile};

/// How many tokens are split off at a time. They should fit the nearest cache.
const CAPACITY: usize = 512;
/// AMD's decoder reads the packets in this many last nibbles of a trace by other rules.
const TAIL_NIBBLES: u64 = 32;

/// A packet that the engine acts on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) time: i64,
    /// The packet's first 64 bits. Of a realtime sample, the reading.
    pub(super) word: u64,
    pub(super) kind: Kind,
    /// Bits 64 to 71 of a `new_pc`. Of a `timestamp`, one of the constants below.
    pub(super) extra: u8,
}

impl Token {
    /// Packets were lost.
    pub(super) const LOSS: u8 = 0;
    /// A realtime sample.
    pub(super) const SAMPLE: u8 = 1;
    /// The same, to be averaged with the one before it unless both clocks have advanced.
    pub(super) const SMOOTHED_SAMPLE: u8 = 2;
    /// With either: since the previous sample there was a packet that means nothing to the engine.
    pub(super) const AFTER_IDLE_PACKET: u8 = 4;
}

const fn set_of(mut kinds: &[Kind]) -> u64 {
    let mut set = 0;
    while let [kind, rest @ ..] = kinds {
        (set, kinds) = (set | 1 << *kind as u8, rest);
    }
    set
}

const CLOCK_ONLY: u64 = set_of(&[Kind::Nop, Kind::Time, Kind::MediumTime, Kind::Timestamp]);
pub(super) const IDLE: u64 = set_of(&[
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

pub(super) struct Splitter<'a> {
    window: Window<'a>,
    table: &'static Dispatch,
    /// Whether this is gfx10 or gfx11, where `wave_ready` speaks of the cycle before its own.
    is_ready_late: bool,
    profile: Profile,
    /// How near to the end AMD's decoder has fetched when the tail begins.
    tail_margin: u64,
    /// How far it has fetched.
    fetched: u64,
    /// The kinds that become tokens.
    kept: u64,
    /// The kinds that the fast loop leaves to [`Self::take_one`].
    special: u64,
    /// The kinds seen since the last realtime sample.
    seen: u64,
    position: u64,
    /// Where the last packet started.
    previous: u64,
    clock: i64,
    packets: u64,
    /// The time of the first packet that is neither padding nor a timestamp.
    pub(super) first_time: Option<i64>,
    /// The byte at which a packet starts that the trace holds only part of.
    pub(super) cut_packet: Option<u64>,
    /// Whether odd tags are extensions of a wave start.
    is_extending: bool,
    is_in_tail: bool,
    /// In the tail, the time of the packets that are held back.
    group_time: Option<i64>,
    is_done: bool,
    tokens: Box<[Token; CAPACITY]>,
    count: usize,
    /// How many tokens were handed over last time.
    delivered: usize,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(window: Window<'a>, architecture: Architecture, profile: Profile) -> Self {
        let is_ready_late = architecture < Architecture::Gfx12;
        let dropped = if profile.has(Switch::EventsAndDispatches) { 0 } else { IDLE };
        let blank = Token { time: 0, word: 0, kind: Kind::Nop, extra: 0 };
        Self {
            window,
            table: Dispatch::get(architecture, profile),
            is_ready_late,
            profile,
            tail_margin: if profile.has(Switch::LastPacketsDropped) {
                0
            } else if profile.has(Switch::LastBitsReadAsZero) {
                4
            } else {
                16
            },
            fetched: 0,
            kept: !(CLOCK_ONLY | dropped),
            special: if is_ready_late {
                set_of(&[Kind::Timestamp, Kind::WaveReady])
            } else {
                set_of(&[Kind::Timestamp, Kind::WaveStartExt, Kind::NewPc])
            },
            seen: 0,
            position: 0,
            previous: 0,
            clock: 0,
            packets: 0,
            first_time: None,
            cut_packet: None,
            is_extending: false,
            is_in_tail: false,
            group_time: None,
            is_done: false,
            tokens: Box::new([blank; _]),
            count: 0,
            delivered: 0,
        }
    }

    /// How far the trace has been split, in bytes.
    pub(super) fn offset(&self) -> u64 {
        self.position.min(self.window.end()) / 2
    }

    pub(super) fn packets(&self) -> u64 {
        self.packets
    }

    /// The tokens that [`Self::advance`] split off, in the order in which they take effect.
    pub(super) fn tokens(&self) -> &[Token] {
        &self.tokens[..self.delivered]
    }

    /// Splits off the next tokens, unless the trace is at its end.
    pub(super) fn advance(&mut self) -> Result<bool, DecodeError> {
        if self.is_done {
            return Ok(false);
        }
        self.tokens.copy_within(self.delivered..self.count, 0);
        self.count -= self.delivered;
        let mut must_pause = false;
        while self.count < CAPACITY && !self.is_done && !must_pause {
            let horizon = self.position + TAIL_NIBBLES + MAX_PACKET_NIBBLES;
            self.window.cover(self.previous, horizon)?;
            if self.is_extending || self.first_time.is_none() || !self.take_many() {
                must_pause = self.take_one();
            }
        }
        // A `wave_ready` that is still to come may go before the tokens of the current cycle.
        let current = self.tokens[..self.count].iter().rev().take_while(|t| t.time == self.clock);
        let held =
            if self.is_ready_late && !self.is_done && !must_pause { current.count() } else { 0 };
        self.delivered = if held < CAPACITY { self.count - held } else { self.count };
        Ok(true)
    }

    /// Takes ordinary packets far from the end of the data, and returns whether there were any.
    #[inline(never)]
    fn take_many(&mut self) -> bool {
        let base = self.position & !1;
        let bytes = self.window.bytes_from(base);
        let limit = self.window.end().saturating_sub(base + TAIL_NIBBLES) as usize;
        let (steps, tokens) = (&self.table.steps, &mut *self.tokens);
        let (kept, special) = (self.kept, self.special);
        let (mut clock, mut count, mut seen) = (self.clock, self.count, self.seen);
        let (mut at, mut last_length, mut packets) = ((self.position - base) as usize, 0, 0);
        while at < limit && count < CAPACITY {
            let Some(&raw) = bytes.get(at / 2..).and_then(<[u8]>::first_chunk::<9>) else { break };
            let [low @ .., high] = raw;
            let odd = 4 * (at as u32 & 1);
            let start = u64::from_le_bytes(low) >> odd;
            let step = &steps[usize::from(start as u8)];
            let kind = 1 << step.kind as u8;
            if kind & special != 0 {
                break;
            }
            clock = clock.wrapping_add(step.delta(start));
            let word = start | u64::from(high) << 60 << (4 - odd);
            tokens[count] = Token { time: clock, word, kind: step.kind, extra: 0 };
            count += usize::from(kind & kept != 0);
            seen |= kind;
            last_length = usize::from(step.nibbles);
            at += last_length;
            packets += 1;
        }
        if packets > 0 {
            self.position = base + at as u64;
            self.previous = self.position - last_length as u64;
            self.fetched = self.previous + 16;
        }
        (self.clock, self.count, self.seen) = (clock, count, seen);
        self.packets += packets;
        packets > 0
    }

    /// Takes one packet of any kind, and returns whether the tokens must be handed over now.
    fn take_one(&mut self) -> bool {
        let end = self.window.end();
        let last_read = if self.position == 0 { 0 } else { self.window.bits(self.previous) as u64 };
        if !self.is_in_tail && self.fetched + self.tail_margin >= end {
            self.is_in_tail = true;
            if self.profile.has(Switch::LastBitsReadAsZero) {
                self.window.truncate(self.fetched);
            }
            // With nothing but zeros in hand, the decoder takes the trace to be over.
            self.is_done = last_read == 0 && (self.is_ready_late || self.position == 0)
                || self.profile.has(Switch::LastPacketsDropped);
            return true;
        }
        if self.is_in_tail && self.fetched >= end && last_read == 0 {
            self.is_done = true;
            return true;
        }

        let bits = self.window.bits(self.position);
        let word = bits as u64;
        (self.previous, self.fetched) = (self.position, self.position + 16);
        self.packets += 1;
        if self.is_extending && word & 1 == 1 {
            self.position += 2;
            return false;
        }
        let step = self.table.steps[usize::from(word as u8)];
        self.position += u64::from(step.nibbles);
        self.clock = self.clock.wrapping_add(step.delta(word));
        self.seen |= 1 << step.kind as u8;
        if !matches!(step.kind, Kind::Nop | Kind::Timestamp) {
            self.first_time.get_or_insert(self.packet_time(step.kind));
        }
        if step.kind != Kind::Nop {
            if self.position > end {
                self.cut_packet = Some(self.previous / 2);
            }
            self.is_extending = step.kind == Kind::WaveStartExt && !self.is_ready_late;
        }
        // Near the end the last 8 of 72 bits are not fetched, and every field is misread.
        let is_misread = step.nibbles > 16 && self.fetched + self.tail_margin >= end;
        if !is_misread {
            self.fetched = self.fetched.max(self.position);
        }
        let bits = if is_misread { bits << 8 } else { bits };
        let token = Token {
            time: self.clock,
            word: bits as u64,
            kind: step.kind,
            extra: (bits >> 64) as u8,
        };
        match step.kind {
            Kind::Timestamp => self.timestamp(word),
            Kind::WaveReady if self.is_ready_late => self.backdate(token),
            kind if self.kept >> kind as u8 & 1 == 1 => self.push(token),
            _ => {}
        }
        self.is_in_tail && self.is_ready_late && self.ends_group(step.kind)
    }

    /// In the tail, packets are held back only until two of them differ in time.
    fn ends_group(&mut self, kind: Kind) -> bool {
        if CLOCK_ONLY >> kind as u8 & 1 == 1 {
            return false;
        }
        let time = self.packet_time(kind);
        let differs = *self.group_time.get_or_insert(time) != time;
        self.group_time.take_if(|_| differs).is_some()
    }

    fn packet_time(&self, kind: Kind) -> i64 {
        self.clock.wrapping_sub((kind == Kind::WaveReady && self.is_ready_late).into())
    }

    fn push(&mut self, token: Token) {
        self.tokens[self.count] = token;
        self.count += 1;
    }

    /// Puts a `wave_ready` before the tokens of its own cycle.
    fn backdate(&mut self, token: Token) {
        let mut index = self.count;
        while index > 0 && self.tokens[index - 1].time == token.time {
            self.tokens[index] = self.tokens[index - 1];
            index -= 1;
        }
        self.tokens[index] = Token { time: self.packet_time(token.kind), ..token };
        self.count += 1;
    }

    fn timestamp(&mut self, word: u64) {
        let stamp = Timestamp::new(self.table.layouts[usize::from(word as u8)], word);
        self.clock = self.clock.wrapping_add(stamp.delta);
        let reports_loss = match self.is_ready_late {
            false if self.profile.has(Switch::TimestampLossIgnored) => false,
            false if self.profile.has(Switch::SampleLossReported) => stamp.marks_loss,
            _ => stamp.marks_loss && !stamp.is_sample,
        };
        let extra = if reports_loss {
            Token::LOSS
        } else if stamp.realtime != 0 {
            let is_smoothed = self.is_ready_late == self.is_in_tail
                && !self.profile.has(Switch::RealtimeNotSmoothed);
            let after_idle = std::mem::take(&mut self.seen) & IDLE != 0;
            (if is_smoothed { Token::SMOOTHED_SAMPLE } else { Token::SAMPLE })
                | if after_idle { Token::AFTER_IDLE_PACKET } else { 0 }
        } else {
            return;
        };
        self.push(Token { time: self.clock, word: stamp.realtime, kind: Kind::Timestamp, extra });
    }
}
