//! Splits a trace into tokens, and keeps the clock.
//!
//! Short packets go through the [`Scanner`]. Long ones come in a [`burst`], and the last bytes of
//! the trace are read one packet at a time.

mod burst;

use fearless_simd::{Level, Simd, dispatch};

use super::scan::{self, Labels, RUN_BYTES, Scanner};
use super::tail::{Tail, Transition};
use super::token::{CLOCK_ONLY, IDLE, KNOWN_IDLE, KindSet, Token, keeps_idle_packets};
use crate::packet::Kind;
use crate::packet::dispatch::Dispatch;
use crate::packet::window::Window;
use crate::profile::{Switch, Switches};
use crate::{Architecture, DecodeError};
use burst::Filter;

/// How many tokens are split off at a time, at least. They should fit the nearest cache.
const ENOUGH_TOKENS: usize = 256;
/// Room for new tokens, for as many that were held back, and for one more run of the scanner.
const CAPACITY: usize = 2 * ENOUGH_TOKENS + RUN_BYTES;
/// The scanner stays this many nibbles from the end of the data, where the tail may begin.
const RESERVE: u64 = 64 + scan::MAX_NIBBLES;
/// After a long packet, this many short ones in a row restart the scanner. Long packets come in
/// bursts, during which starting the scanner costs more than it saves. So the number doubles, from
/// the first of these to the second, with each run that ends within [`WORTHWHILE_RUN_BYTES`].
const SHORT_PACKETS_TO_RESTART: (u8, u8) = (3, 24);
const WORTHWHILE_RUN_BYTES: u64 = 16;

pub(super) struct Splitter<'a> {
    window: Window<'a>,
    switches: Switches,
    table: &'static Dispatch,
    scanner: &'static Scanner,
    /// Whether this is gfx10 or gfx11, where a `wave_ready` applies to the cycle before its own.
    is_ready_late: bool,
    /// See [`Switch::LossActsEarly`].
    loss_acts_early: bool,
    /// The kinds that become tokens.
    kept: KindSet,
    /// The kinds that need [`Self::take_one`]: longer than 64 bits, or changing other packets.
    special: KindSet,
    filter: Filter,
    position: u64,
    clock: i64,
    /// Whether odd tags are extensions of a wave start.
    is_extending: bool,
    saw_idle_packet: bool,
    /// How many more short packets in a row restart the scanner.
    until_restart: u8,
    /// What a long packet sets that to.
    restart_after: u8,
    tail: Tail,
    is_done: bool,
    level: Level,
    labels: Labels,
    tokens: Box<[Token; CAPACITY]>,
    count: usize,
    /// How many of `tokens` are in their final order.
    settled: usize,
    /// Whether a packet that only moves the clock can be the first.
    clock_packets_count: bool,
    /// The time of the first packet.
    pub(super) first_time: Option<i64>,
    /// The byte at which a packet starts that the trace holds only part of.
    pub(super) cut_packet: Option<u64>,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(window: Window<'a>, architecture: Architecture, switches: Switches) -> Self {
        let clock_only = match switches.has(Switch::LossEventAtEnd) {
            true if switches.has(Switch::EventsAndDispatches) => {
                CLOCK_ONLY.without(Kind::MediumTime)
            }
            _ => CLOCK_ONLY,
        };
        let dropped = match keeps_idle_packets(switches) {
            true => &[clock_only][..],
            false => &[clock_only, KNOWN_IDLE],
        };
        let loss_acts_early = architecture == Architecture::Gfx11
            && switches.has(Switch::LossActsEarly)
            && switches.has(Switch::LossEndsWave);
        let table = Dispatch::get(architecture, switches);
        Self {
            window,
            switches,
            table,
            scanner: Scanner::get(architecture, switches),
            is_ready_late: architecture < Architecture::Gfx12,
            loss_acts_early,
            filter: Filter::new(switches, loss_acts_early),
            kept: KindSet::all_but(dropped),
            special: KindSet::of(match architecture < Architecture::Gfx12 {
                true => &[Kind::WaveReady],
                false => &[Kind::WaveStartExt, Kind::NewPc],
            }),
            position: 0,
            clock: 0,
            is_extending: false,
            saw_idle_packet: false,
            until_restart: 0,
            restart_after: SHORT_PACKETS_TO_RESTART.0,
            tail: Tail::new(architecture, switches),
            is_done: false,
            level: Level::new(),
            labels: [0; _],
            tokens: Box::new([Token::new(0, 0); _]),
            count: 0,
            settled: 0,
            clock_packets_count: architecture == Architecture::Gfx10
                || switches.has(Switch::NoShaderDataOrRealtime),
            first_time: None,
            cut_packet: None,
        }
    }

    /// How far the trace has been split, in bytes.
    pub(super) fn offset(&self) -> u64 {
        self.position.min(self.window.end()) / 2
    }

    /// The tokens that [`Self::advance`] split off, in the order in which they take effect.
    pub(super) fn tokens(&self) -> &[Token] {
        &self.tokens[..self.settled]
    }

    /// Splits off the next tokens, unless the trace is at its end.
    pub(super) fn advance(&mut self) -> Result<bool, DecodeError> {
        if self.is_done {
            return Ok(false);
        }
        self.tokens.copy_within(self.settled..self.count, 0);
        self.count -= self.settled;
        let (enough, mut settles_all) = (self.count + ENOUGH_TOKENS, false);
        while self.count < enough && !settles_all {
            self.window.cover(self.position, self.position + 2 * RESERVE)?;
            let (position, is_plain) =
                (self.position, !self.is_extending && self.first_time.is_some());
            match self.is_ready_late {
                _ if !is_plain => {}
                _ if self.until_restart > 0 => dispatch!(self.level, _ => self.take_burst(enough)),
                true => dispatch!(self.level, simd => self.scan::<true>(simd)),
                false => dispatch!(self.level, simd => self.scan::<false>(simd)),
            }
            if self.position == position {
                settles_all = self.take_one();
            }
        }
        self.settled = self.count;
        if self.is_ready_late && !settles_all {
            // A `wave_ready` that is still to come may go before the tokens of the current cycle.
            // An early loss may go before those of the last cycle that had any.
            let last = self.tokens[..self.count].last().filter(|_| self.loss_acts_early);
            let held = self.tokens_at(last.map_or(self.clock, |token| token.time));
            self.settled -= if held < ENOUGH_TOKENS { held } else { 0 };
        }
        Ok(true)
    }

    /// Takes short packets, until a long one comes.
    #[inline(always)]
    fn scan<const READY_IS_LATE: bool>(&mut self, simd: impl Simd) {
        let start = self.position & !1;
        let length =
            (self.window.end().saturating_sub(start + RESERVE) as usize / 2).min(RUN_BYTES);
        let bytes = self.window.bytes_from(start);
        let (steps, tokens, mut count) = (&self.table.steps, &mut *self.tokens, self.count);
        let is_odd = self.position != start;
        let run = self.scanner.run(
            simd,
            (bytes, length, is_odd),
            self.clock,
            &mut self.labels,
            #[inline(always)]
            |word, time| {
                (tokens[count].time, tokens[count].word) = (time, word);
                count += 1;
                if READY_IS_LATE && steps[usize::from(word as u8)].kind == Kind::WaveReady {
                    backdate_last(&mut tokens[..count]);
                }
            },
        );
        (self.count, self.position, self.clock) = (count, start + run.next, run.clock);
        if run.is_stopped {
            let (fewest, most) = SHORT_PACKETS_TO_RESTART;
            let was_worthwhile = run.next >= 2 * WORTHWHILE_RUN_BYTES;
            self.restart_after =
                if was_worthwhile { fewest } else { most.min(2 * self.restart_after) };
        }
        self.until_restart = run.is_stopped.into();
        self.saw_idle_packet |= run.saw_idle_packet;
    }

    /// Takes one packet of any kind, and returns whether all tokens so far are settled.
    fn take_one(&mut self) -> bool {
        let (position, end) = (self.position, self.window.end());
        match self.tail.transition(position, end, self.is_ready_late) {
            Transition::None => {}
            Transition::Begin => {
                if self.tail.reads_zeros {
                    self.window.truncate(self.tail.fetched);
                }
                return true;
            }
            Transition::End => {
                self.is_done = true;
                return true;
            }
        }
        let bits = self.window.bits(position);
        if self.is_extending && bits & 1 == 1 {
            self.tail.fetch(position, bits, 2, end);
            self.position += 2;
            return false;
        }
        let (word, step) = (bits as u64, self.table.steps[usize::from(bits as u8)]);
        let kind = step.kind;
        let bits = self.tail.fetch(position, bits, step.nibbles.into(), end);
        self.position += u64::from(step.nibbles);
        self.clock = self.clock.wrapping_add(step.delta(word));
        if kind == Kind::Nop {
            return false;
        }
        if self.position > end {
            self.cut_packet = Some(position / 2);
        }
        self.is_extending = kind == Kind::WaveStartExt && !self.is_ready_late;
        self.saw_idle_packet |= IDLE.has(kind);
        if CLOCK_ONLY.has(kind) && !self.kept.has(kind) {
            if kind == Kind::Timestamp {
                self.clock = self.timestamp(word, self.clock);
            }
            if self.clock_packets_count {
                self.first_time.get_or_insert(self.clock);
            }
            return false;
        }
        let is_backdated = self.is_ready_late && kind == Kind::WaveReady;
        let time = self.clock.wrapping_sub(is_backdated.into());
        if self.kept.has(kind) {
            // The first byte gives the kind, even where the tail shifts the rest.
            let (word, extra) = (bits as u64 | word & 0xff, (bits >> 64) as u8);
            self.push(Token { time: self.clock, word, extra });
            if is_backdated && self.tail.is_overtaken_at(time) {
                self.tokens[self.count - 1].time = time;
                self.tokens[..self.count].rotate_right(1);
            } else if is_backdated {
                backdate_last(&mut self.tokens[..self.count]);
            }
        }

        self.first_time.get_or_insert(time);
        self.tail.has_begun && self.is_ready_late && self.tail.releases_at(time)
    }

    /// How many tokens at the end have this time.
    fn tokens_at(&self, time: i64) -> usize {
        self.tokens[..self.count].iter().rev().take_while(|token| token.time == time).count()
    }

    /// Moves the last token, a loss, before the tokens of the cycle that precedes it.
    #[cold]
    fn move_loss_forward(&mut self) {
        if let [.., previous, loss] = &mut self.tokens[..self.count] {
            let time = previous.time;
            loss.time = time;
            let first = self.count - self.tokens_at(time);
            self.tokens[first..self.count].rotate_right(1);
        }
    }

    fn push(&mut self, token: Token) {
        self.tokens[self.count] = token;
        self.count += 1;
    }

    /// Takes a `timestamp` packet, and returns the clock after it.
    fn timestamp(&mut self, word: u64, clock: i64) -> i64 {
        let stamp = self.table.timestamp.read(word);
        let time = clock.wrapping_add(stamp.delta);
        let reports_loss = match self.is_ready_late {
            false if self.switches.has(Switch::TimestampLossIgnored) => false,
            false if self.switches.has(Switch::SampleLossReported) => stamp.marks_loss,
            _ => stamp.marks_loss && !stamp.is_sample,
        };
        if reports_loss {
            self.push(Token { time, word: word & 0xff, extra: Token::LOSS });
            if self.loss_acts_early {
                self.move_loss_forward();
            }
        } else if stamp.realtime != 0 {
            let after_idle = std::mem::take(&mut self.saw_idle_packet);
            self.push(Token::sample(
                time,
                word,
                stamp.realtime,
                self.smooths_samples(),
                after_idle,
            ));
        }
        time
    }

    /// gfx10 and gfx11 smooth only in the tail, and the later ones everywhere but there.
    fn smooths_samples(&self) -> bool {
        match self.is_ready_late {
            true => self.tail.has_begun,
            false => !self.tail.has_begun && !self.switches.has(Switch::RealtimeNotSmoothed),
        }
    }
}

/// Moves the last token, a `wave_ready`, to the cycle before, ahead of the tokens of its own.
#[inline(always)]
fn backdate_last(tokens: &mut [Token]) {
    let mut index = tokens.len() - 1;
    let ready = tokens[index];
    while index > 0 && tokens[index - 1].time == ready.time {
        tokens[index] = tokens[index - 1];
        index -= 1;
    }
    tokens[index] = Token { time: ready.time.wrapping_sub(1), ..ready };
}
