//! What each token does to the shader engine.

mod launches;
mod messages;

use rocprof_oracle_records::{OtherSimd, Pc};
use rustc_hash::FxHashMap;

use super::format::Format;
use super::ops::{Effect, Op, Ops, Rates};
use super::slots::Slots;
use super::token::Token;
use crate::Architecture::{self, Gfx10, Gfx1250};
use crate::packet::dispatch::ValuCode;
use crate::packet::{Field, Kind, Layout};
use crate::profile::Switch;
use crate::waves::output::Output;
use crate::waves::registers::Registers;
use crate::{Cause, Profile};
use launches::Running;

/// `field!(word, Kind.Field)`, for the packets that no architecture has changed.
macro_rules! field {
    ($word:expr, $kind:ident . $field:ident) => {
        const { Layout::bits_of(Gfx10, Kind::$kind, Field::$field) }.of($word)
    };
}
use field;

pub(super) struct Engine<'a> {
    /// The architecture that the packets are split by.
    architecture: Architecture,
    profile: Profile,
    output: Output<'a>,
    format: Format,
    ops: Ops,
    /// The traced unit and SIMD.
    traced: (u8, u8),
    hides_barrier_wait: bool,
    slots: Slots,
    running: Running,
    saved: FxHashMap<(u8, u8, u8), Pc>,
    registers: Registers,
    /// gfx1250: the slots that last ran a vector instruction, latest first.
    recent: Vec<u8>,
    /// gfx1250: the cluster that is being launched, and whether the next wave is its last.
    cluster: (u8, bool),
    /// Packets were lost, and no event has said so yet.
    loss_is_news: bool,
}

impl<'a> Engine<'a> {
    pub(super) fn new(
        architecture: Architecture,
        profile: Profile,
        output: Output<'a>,
    ) -> Box<Self> {
        let rates = Rates { double: 1, derate: 1, transcendental: 4 };
        Box::new(Self {
            architecture,
            profile,
            output,
            format: Format::new(0, profile),
            ops: Ops::new(Gfx10, rates, profile),
            traced: (0, 0),
            hides_barrier_wait: false,
            slots: Slots::default(),
            running: Running::default(),
            saved: FxHashMap::default(),
            registers: Registers::new(profile),
            recent: Vec::new(),
            cluster: (0, false),
            loss_is_news: false,
        })
    }

    #[inline(never)]
    pub(super) fn run(&mut self, tokens: &[Token]) -> Result<(), Cause> {
        if self.architecture == Gfx1250 {
            tokens.iter().try_for_each(|token| match token.kind {
                Kind::Valu | Kind::Inst => {
                    self.ranked_instruction(token);
                    Ok(())
                }
                _ => self.token(token),
            })
        } else {
            tokens.iter().try_for_each(|token| self.token(token))
        }
    }

    pub(super) fn note_packet_time(&mut self, time: i64) {
        self.output.note_packet_time(time);
    }

    pub(super) fn pause(&mut self) -> Result<(), Cause> {
        self.output.relieve(&self.registers.code_objects, self.slots.weight())
    }

    pub(super) fn finish(mut self: Box<Self>) -> Result<(), Cause> {
        self.output.finish(&self.registers, self.slots.waves())
    }

    #[inline(always)]
    fn token(&mut self, token: &Token) -> Result<(), Cause> {
        let &Token { time, word, kind, .. } = token;
        if kind == Kind::Valu {
            let cycles = 1 + (field!(word, Valu.Half) & self.format.valu_doubling);
            self.slots.get(field!(word, Valu.Slot)).valu(time, cycles);
        } else if kind == Kind::Inst {
            self.inst(word, time);
        } else if kind == Kind::WaveReady {
            self.slots.each(field!(word, WaveReady.Slots), |wave| wave.ready(time));
        } else if kind == Kind::ImmOne {
            self.slots.get(self.format.immediate_slot.of(word)).immediate(time);
        } else {
            return self.other_token(token);
        }
        Ok(())
    }

    #[inline(always)]
    fn inst(&mut self, word: u64, time: i64) {
        let op = self.ops.get(self.format.inst_op.of(word));
        if op.effect == Effect::OtherSimd {
            let (cycles, category) = (op.cycles as u16, op.category);
            self.output.other_simd(OtherSimd { time, cycles, wgp: self.traced.0, category });
        } else {
            let op = Op { cycles: op.cycles << self.format.inst_doubling.of(word), ..op };
            self.slots.get(self.format.inst_slot.of(word)).inst(op, time, self.profile);
        }
    }

    #[inline(never)]
    fn other_token(&mut self, token: &Token) -> Result<(), Cause> {
        let &Token { time, word, kind, .. } = token;

        match kind {
            Kind::WaveStartExt if self.profile.has(Switch::ExtendedStartIgnored) => {}
            Kind::WaveStart | Kind::WaveStartExt => self.wave_start(token)?,
            Kind::WaveEnd => self.wave_end(word, time)?,
            Kind::Immediate => {
                self.slots.each(field!(word, Immediate.Slots), |wave| wave.immediate(time));
            }
            Kind::ShaderData | Kind::ShaderDataShort => self.shader_data(token),
            _ => self.rare_token(token),
        }
        Ok(())
    }

    /// A gfx1250 `valu` packet names its wave by how recently that ran a vector instruction.
    #[inline(never)]
    fn ranked_instruction(&mut self, &Token { time, word, kind, .. }: &Token) {
        const REMEMBERED: usize = 6;
        let bits = |field| Layout::bits_of(Gfx1250, kind, field).of(word);
        let slot = if kind == Kind::Valu {
            let Some(&slot) = self.recent.get(ValuCode(bits(Field::Code)).rank()) else { return };
            self.slots.get(slot.into()).valu(time, 1);
            slot
        } else {
            self.inst(word, time);
            if !(10..=14).contains(&bits(Field::Op)) {
                return;
            }
            bits(Field::Slot) as u8
        };
        self.recent.retain(|&other| other != slot);
        self.recent.insert(0, slot);
        self.recent.truncate(REMEMBERED);
    }
}
