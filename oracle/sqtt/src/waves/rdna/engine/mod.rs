//! The state of one shader engine, and what each token does to it.

mod dispatches;
mod launches;
mod messages;

use rocprof_oracle_records::{EventKind, OtherSimd, Pc};
use rustc_hash::FxHashMap;

use super::event::{WaveEvent, WaveEventKind};
use super::format::{Format, field};
use super::ops::{Effect, Op, Ops, Rates};
use super::packet_cache::PacketCache;
use super::queues::OTHER_SIMD;
use super::slots::Slots;
use super::token::Token;
use crate::Architecture::{self, Gfx10, Gfx1250};
use crate::Cause;
use crate::packet::dispatch::{Dispatch, ValuCode};
use crate::packet::{Field, Kind, Layout};
use crate::profile::{Switch, Switches};
use crate::waves::output::Output;
use crate::waves::registers::Registers;
use dispatches::Dispatches;
use launches::Running;

pub(super) struct Engine<'a> {
    /// The architecture that the packets are split by.
    architecture: Architecture,
    switches: Switches,
    output: Output<'a>,
    table: &'static Dispatch,
    last_header: Option<u64>,
    format: Format,
    ops: Ops,
    cache: PacketCache,
    /// The traced unit and SIMD.
    traced: (u8, u8),
    hides_barrier_wait: bool,
    slots: Slots,
    running: Running,
    saved: FxHashMap<(u8, u8, u8), Pc>,
    registers: Registers,
    /// Kept only for builds that report the ends of dispatches or the pipes of wave ends.
    dispatches: Option<Box<Dispatches>>,
    /// gfx1250: the slots that last ran a vector instruction, latest first.
    recent: Vec<u8>,
    /// gfx1250: the cluster that is being launched, and whether the next wave is its last.
    cluster: (u8, bool),
    /// Packets were lost, and no event record has reported that yet.
    has_unreported_loss: bool,
}

impl<'a> Engine<'a> {
    pub(super) fn new(
        architecture: Architecture,
        switches: Switches,
        output: Output<'a>,
    ) -> Box<Self> {
        let rates = Rates { double: 1, derate: 1, transcendental: 4 };
        let (table, format) = (Dispatch::get(architecture, switches), Format::new(0, switches));
        Box::new(Self {
            architecture,
            switches,
            output,
            table,
            last_header: None,
            format,
            ops: Ops::new(Gfx10, rates, switches),
            cache: PacketCache::new(format.key_masks(architecture, table)),
            traced: (0, 0),
            hides_barrier_wait: false,
            slots: Slots::new(switches),
            running: Running::default(),
            saved: FxHashMap::default(),
            registers: Registers::new(switches),
            dispatches: (switches.has(Switch::DispatchEndEvents)
                || switches.has(Switch::EndsNameTheirPipe))
            .then(Box::default),
            recent: Vec::new(),
            cluster: (0, false),
            has_unreported_loss: false,
        })
    }

    pub(super) fn run(&mut self, mut tokens: &[Token]) -> Result<(), Cause> {
        while let Some(token) = tokens.split_off_first() {
            self.token(token)?;
            if tokens.first().is_some_and(|next| self.cache.is_cacheable(next.word)) {
                tokens = self.slots.queues.push_cached(tokens, &self.cache);
            }
        }
        Ok(())
    }

    pub(super) fn note_packet_time(&mut self, time: i64) {
        self.output.note_packet_time(time);
    }

    pub(super) fn check_limits(&mut self) -> Result<(), Cause> {
        self.flush_other_simd();
        self.output.limit_memory(&self.registers.code_objects, self.slots.weight())
    }

    pub(super) fn finish(mut self: Box<Self>) -> Result<(), Cause> {
        self.flush_other_simd();
        if self.has_unreported_loss && self.switches.has(Switch::LossEventAtEnd) {
            self.output.engine_event(EventKind::PACKET_LOSS, 0);
        }
        self.output.finish(&self.registers, self.slots.waves())
    }

    /// Records come in the order of their packets, so the other SIMD's queue is emptied before any
    /// other record is made.
    #[inline(always)]
    fn flush_other_simd(&mut self) {
        let (wgp, queued) = (self.traced.0, self.slots.queues.take(OTHER_SIMD));
        self.output.other_simd(queued.events(), |event| OtherSimd {
            time: queued.epoch.wrapping_add(event.time()),
            cycles: event.cycles(),
            wgp,
            category: event.category(),
        });
    }

    fn token(&mut self, token: &Token) -> Result<(), Cause> {
        let word = token.word;
        match self.table.steps[usize::from(word as u8)].kind {
            Kind::WaveReady => self.queue(token, field!(word, WaveReady.Slots), WaveEvent::READY),
            kind @ (Kind::Valu | Kind::Inst) if self.architecture == Gfx1250 => {
                self.ranked_instruction(kind, token);
            }
            Kind::Valu => {
                let cycles = 1 + (field!(word, Valu.Half) & self.format.valu_doubling) as u16;
                self.queue(token, 1 << field!(word, Valu.Slot), WaveEvent::valu(cycles));
            }
            Kind::Inst => self.queue_inst(token),
            Kind::ImmOne => {
                self.queue(token, 1 << self.format.immediate_slot.of(word), WaveEvent::IMMEDIATE);
            }
            Kind::Immediate => {
                self.queue(token, field!(word, Immediate.Slots), WaveEvent::IMMEDIATE)
            }
            kind => return self.other_token(kind, token),
        }
        Ok(())
    }

    fn other_token(&mut self, kind: Kind, token: &Token) -> Result<(), Cause> {
        let &Token { time, word, .. } = token;
        self.flush_other_simd();
        match kind {
            Kind::WaveStartExt if self.switches.has(Switch::ExtendedStartIgnored) => {
                self.output.unknown_packet();
            }
            Kind::WaveStart | Kind::WaveStartExt => self.wave_start(kind, word, time)?,
            Kind::WaveEnd => self.wave_end(word, time)?,
            Kind::ShaderData | Kind::ShaderDataShort => self.shader_data(kind, word, time),
            Kind::Timestamp if token.extra != Token::LOSS => self.realtime(token),
            Kind::Reg => self.register(word, time),
            _ => self.rare_token(kind, token),
        }
        Ok(())
    }

    /// Adds an event to each queue whose bit is set in `queues`.
    fn queue(&mut self, token: &Token, mut queues: u64, event: WaveEvent) {
        if queues.is_power_of_two() {
            self.cache.insert(token.word, event.in_queue(queues.trailing_zeros() as u8));
        }
        let time = self.slots.queues.since_epoch(token.time).unwrap_or_else(|| {
            self.flush_other_simd();
            self.slots.drain_all();
            self.slots.queues.epoch = token.time;
            0
        });
        while queues != 0 {
            let queue = queues.trailing_zeros() as u8;
            if self.slots.queues.push(event.at(time).in_queue(queue)) {
                queues &= queues - 1;
            } else if usize::from(queue) == OTHER_SIMD {
                self.flush_other_simd();
            } else {
                self.slots.drain(queue.into());
            }
        }
    }

    fn queue_inst(&mut self, token: &Token) {
        let (slot, op) = self.op_of(token.word);
        let event = WaveEvent::new(WaveEventKind::Inst, op.category, op.cycles as u16);
        match op.effect {
            Effect::OtherSimd => self.queue(token, 1 << OTHER_SIMD, event),
            Effect::Record if op.cycles <= u32::from(u16::MAX) => {
                self.queue(token, 1 << slot, event)
            }
            _ => self.slots.get(slot).inst(op, token.time, self.switches),
        }
    }

    /// The slot and the op of an `inst` packet.
    fn op_of(&self, word: u64) -> (u64, Op) {
        let mut op = self.ops.get(self.format.inst_op.of(word));
        if op.effect != Effect::OtherSimd {
            op.cycles <<= self.format.inst_doubling.of(word);
        }
        (self.format.inst_slot.of(word), op)
    }

    /// A gfx1250 `valu` packet names its wave by how recently the wave ran a vector instruction.
    #[inline(never)]
    fn ranked_instruction(&mut self, kind: Kind, token: &Token) {
        const MAX_RANKS: usize = 6;
        let bits = |field| Layout::bits_of(Gfx1250, kind, field).of(token.word);
        let slot = if kind == Kind::Valu {
            let Some(&slot) = self.recent.get(ValuCode(bits(Field::Code)).rank()) else { return };
            self.queue(token, 1 << slot, WaveEvent::valu(1));
            slot
        } else {
            self.queue_inst(token);
            if !(10..=14).contains(&bits(Field::Op)) {
                return;
            }
            bits(Field::Slot) as u8
        };
        self.recent.retain(|&other| other != slot);
        self.recent.insert(0, slot);
        self.recent.truncate(MAX_RANKS);
    }
}
