//! What each token does to the shader engine.

use rocprof_oracle_records::{Event, EventKind, OtherSimd, Pc, Realtime, ShaderData};
use rustc_hash::FxHashMap;

use super::format::{Format, PlaceBits};
use super::ops::{Effect, Op, Ops, Rates};
use super::slots::Slots;
use super::token::{IDLE, Token};
use super::wave::Builder;
use crate::Architecture::{self, Gfx10, Gfx1250};
use crate::packet::dispatch::ValuCode;
use crate::packet::{Field, Kind, Layout, Packet};
use crate::profile::Switch;
use crate::waves::output::{BATCH, Output};
use crate::waves::registers::{MARKER_REGISTER, Marker, Pipe, Registers};
use crate::waves::wave::{Launch, Place};
use crate::{Cause, Profile};

/// `field!(word, Kind.Field)`, for the packets that no architecture has changed.
macro_rules! field {
    ($word:expr, $kind:ident . $field:ident) => {
        const { Layout::bits_of(Gfx10, Kind::$kind, Field::$field) }.of($word)
    };
}

/// The entry point of the wave in each place of the engine.
struct Running(Vec<Option<Pc>>);

impl Running {
    #[inline(always)]
    fn at(&mut self, place: Place) -> &mut Option<Pc> {
        // Low bits of the slot go last, and so the few slots that a kernel uses lie close together.
        let unit = usize::from(place.cu >> 7 << 5 | place.cu & 31);
        let index = usize::from(place.slot) << 8 | unit << 2 | usize::from(place.simd);
        if index >= self.0.len() {
            self.0.resize(index + 1, None);
        }
        &mut self.0[index]
    }
}

pub(super) struct Engine<'a> {
    /// The architecture that the packets are split by.
    architecture: Architecture,
    profile: Profile,
    pub(super) output: Output<'a>,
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
            running: Running(Vec::new()),
            saved: FxHashMap::default(),
            registers: Registers::new(profile),
            recent: Vec::new(),
            cluster: (0, false),
            loss_is_news: false,
        })
    }

    pub(super) fn run(&mut self, tokens: &[Token]) -> Result<(), Cause> {
        if self.architecture == Gfx1250 {
            tokens.iter().try_for_each(|token| match token.kind {
                Kind::Valu | Kind::Inst => {
                    self.ranked_instruction(token);
                    Ok(())
                }
                _ => self.token(token),
            })?;
        } else {
            tokens.iter().try_for_each(|token| self.token(token))?;
        }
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
        if kind == Kind::ImmOne {
            self.slots.get(self.format.immediate_slot.of(word)).immediate(time);
            return Ok(());
        }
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

    fn is_traced(&self, place: Place) -> bool {
        (place.cu, place.simd) == self.traced
    }

    #[inline(always)]
    fn wave_start(&mut self, &Token { time, word, kind, .. }: &Token) -> Result<(), Cause> {
        let bits = &self.format.start;
        let (place, count) = (bits.place.of(word), bits.count.of(word));
        let (me, pipe) = (bits.me.of(word) as u8, bits.pipe.of(word) as u8);
        let mut launch = self.output.reported(|| {
            let is_ext = kind == Kind::WaveStartExt && bits.workgroup.max() != 0;
            let workgroup = if is_ext { bits.workgroup.of(word) as u8 } else { 0 };
            Launch { me, pipe, is_ext, workgroup, cluster: 0 }
        });
        let entry = self.registers.entry(Pipe { me, pipe });
        if (66..76).contains(&count)
            || (76..90).contains(&count) && self.profile.has(Switch::MoreContextCodes)
        {
            self.switch_context(count, place, launch, time);
            return Ok(());
        }
        launch.cluster = self.cluster.0;
        if self.cluster.1 {
            self.cluster = (0, false);
        }

        if self.running.at(place).replace(entry).is_some() && self.loss_is_news {
            let before = time.wrapping_sub(1);
            self.output.occupancy(false, place, Launch::default(), before, Pc::UNKNOWN);
        }
        self.output.occupancy(true, place, launch, time, entry);
        self.output.split_occupancy(&self.registers.code_objects);
        if self.is_traced(place) {
            let code_objects = &self.registers.code_objects;
            let is_final = self.profile.has(Switch::WavesComeLast);
            self.slots.retire(place.slot, is_final, |wave| self.output.wave(wave, code_objects))?;
            self.begin_wave(place, launch, time, entry);
        }
        Ok(())
    }

    fn begin_wave(&mut self, place: Place, launch: Launch, time: i64, entry: Pc) {
        let builder = self.slots.cover(place.slot);
        builder.start(place, launch, time, entry);
        builder.wave.gfxip = self.architecture.gfxip();
        builder.wave.hides_barrier_wait = self.hides_barrier_wait;
    }

    /// A start whose count is a code: the wave in that place is saved or restored.
    #[cold]
    fn switch_context(&mut self, code: u64, place: Place, launch: Launch, time: i64) {
        let (key, is_traced) = ((place.cu, place.simd, place.slot), self.is_traced(place));
        let builder = self.slots.get(place.slot.into());
        match code {
            66 | 67 | 70 | 71 => {
                if is_traced && !builder.is_vacant() {
                    builder.save(time, self.profile);
                }
                if let Some(entry) = *self.running.at(place) {
                    self.saved.insert(key, entry);
                    self.output.occupancy(false, place, launch, time, entry);
                }
            }
            68 | 69 | 72..=75 => {
                if is_traced {
                    if builder.is_vacant() || builder.wave.has_ended {
                        self.begin_wave(place, launch, time, Pc::UNKNOWN);
                    }
                    self.slots.get(place.slot.into()).restore(time, self.profile);
                }
                let entry = self.saved.remove(&key).unwrap_or(Pc::UNKNOWN);
                *self.running.at(place) = Some(entry);
                self.output.occupancy(true, place, launch, time, entry);
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn wave_end(&mut self, word: u64, time: i64) -> Result<(), Cause> {
        let place = self.format.end.of(word);
        if self.is_traced(place) {
            let builder = self.slots.get(place.slot.into());
            let is_kept = self.profile.has(Switch::WavesOutliveTheirEnd);
            if !builder.is_vacant() {
                builder.end(time, self.profile);
            } else if !is_kept {
                return Ok(());
            }
            if !is_kept && !self.profile.has(Switch::WavesComeLast) {
                let code_objects = &self.registers.code_objects;
                self.slots
                    .retire(place.slot, false, |wave| self.output.wave(wave, code_objects))?;
            }
        }
        let entry = self.running.at(place).take().unwrap_or_else(|| {
            self.output.unseen_start(place);
            Pc::UNKNOWN
        });
        self.output.occupancy(false, place, Launch::default(), time, entry);
        Ok(())
    }

    #[inline(never)]
    fn rare_token(&mut self, token: &Token) {
        let &Token { time, word, kind, extra } = token;
        match kind {
            Kind::Timestamp if extra == Token::LOSS => {
                self.output.packets_lost = true;
                self.loss_is_news = self.profile.has(Switch::EventsAndDispatches);
            }
            Kind::Timestamp => {
                self.realtime(Realtime { shader_clock: time, realtime_clock: word }, extra)
            }
            Kind::Reg => self.register(word, time),
            Kind::NewPc => {
                let packet =
                    unpack(self.architecture, kind, u128::from(extra) << 64 | u128::from(word));
                let pc = || self.registers.code_objects.place(packet(Field::Address) << 2);
                self.slots.get(packet(Field::Slot)).jumped_to(pc, time);
            }
            Kind::Header => self.header(word),
            Kind::Misc => self.misc(word, time),
            Kind::Event => self.event(word, time),
            Kind::RegInit
                if field!(word, RegInit.Type) == 2 && field!(word, RegInit.Value) & 1 == 1 =>
            {
                let (me, pipe) = (field!(word, RegInit.Me) as u8, field!(word, RegInit.Pipe) as u8);
                let architecture = self.format.architecture;
                self.output
                    .dispatch(|| self.registers.dispatch(architecture, Pipe { me, pipe }, time));
            }
            Kind::RegInit => {}
            _ if IDLE.has(kind) && std::mem::take(&mut self.loss_is_news) => {
                self.output.engine_event(EventKind::PACKET_LOSS, time);
            }
            _ => {}
        }
    }

    fn realtime(&mut self, sample: Realtime, how: u8) {
        if how & Token::AFTER_IDLE_PACKET != 0 && self.output.realtime.len() >= BATCH {
            self.output.flush_realtime();
        }
        match self.output.realtime.last_mut() {
            Some(last)
                if how & Token::SMOOTHED_SAMPLE != 0
                    && (last.realtime_clock >= sample.realtime_clock
                        || last.shader_clock >= sample.shader_clock) =>
            {
                last.realtime_clock = last.realtime_clock.midpoint(sample.realtime_clock);
                last.shader_clock = last.shader_clock.midpoint(sample.shader_clock);
            }
            _ => self.output.realtime.push(sample),
        }
    }

    fn shader_data(&mut self, &Token { time, word, kind, .. }: &Token) {
        let is_short = kind == Kind::ShaderDataShort;
        let bits = &self.format.shader_data[usize::from(is_short)];
        if bits.foreign.of(word) == 0 {
            let Place { cu, simd, slot: wave_id } = bits.place.of(word);
            let flags = u8::from(is_short) * ShaderData::IMMEDIATE
                + u8::from(bits.privileged.of(word) != 0) * ShaderData::PRIVILEGED;
            let value = bits.value.of(word);
            self.output.shader_data(ShaderData { time, cu, simd, wave_id, flags, value });
        }
    }

    fn register(&mut self, word: u64, time: i64) {
        let pipe = Pipe { me: field!(word, Reg.Me) as u8, pipe: field!(word, Reg.Pipe) as u8 };
        let (address, value) = (field!(word, Reg.Address), field!(word, Reg.Value) as u32);
        let is_compute = field!(word, Reg.Compute) == 1;
        if address == MARKER_REGISTER && (!is_compute || self.format.is_gfx10) {
            if let Some(Marker::CodeObject(kind, id)) = self.registers.write_marker(pipe, value) {
                self.output.code_object_event(kind, id, pipe, time);
            }
        } else if is_compute {
            self.registers.write_compute(pipe, address, value);
        }
    }

    fn header(&mut self, word: u64) {
        let version = field!(word, Header.Version);
        self.format = Format::new(version, self.profile);
        let architecture = self.format.architecture;
        let header = unpack(architecture, Kind::Header, word.into());
        let in_bit_3 = self.profile.has(Switch::ShaderArrayInBit3);
        let traced = PlaceBits::new(architecture, Kind::Header, in_bit_3).of(word);
        let cu = if self.profile.has(Switch::HeaderShaderArrayIgnored) {
            header(Field::Cu) as u8
        } else {
            traced.cu
        };
        self.traced = (cu, traced.simd);
        if architecture >= Architecture::Gfx12 {
            self.output.is_double_buffered =
                header(Field::DoubleBuffer) == 1 && self.profile.has(Switch::DoubleBuffering);
            self.hides_barrier_wait = header(Field::NoBarrierWait) == 1;
        }
        let double = match header(Field::DpRate) & if version < 3 { 15 } else { 7 } {
            0 if self.profile.has(Switch::EventsAndDispatches) => 1,
            0 => 1 << 31,
            rate => 1 << (rate - 1),
        };
        let derate = 1 << header(Field::DpDerate);
        let rates = Rates { double, derate, transcendental: 4 >> header(Field::FastTrans) };
        let is_unknown = version > 4 && architecture != Gfx1250;
        let as_gfx12 = is_unknown && self.profile.has(Switch::UnknownVersionHasGfx12Ops);
        self.ops = Ops::new(
            if as_gfx12 { Architecture::Gfx12 } else { architecture },
            rates,
            self.profile,
        );
        if is_unknown || self.profile.has(Switch::NoOtherSimd) {
            self.ops.forget_other_simd();
        }
    }

    fn misc(&mut self, word: u64, time: i64) {
        if word & self.format.misc_flags == 0 {
            return;
        }
        let architecture = match self.format.architecture {
            Gfx10 if !self.format.is_gfx10 => Architecture::Gfx11,
            architecture => architecture,
        };
        let misc = unpack(architecture, Kind::Misc, word.into());
        self.output.packets_lost |= misc(Field::Lost) == 1;
        if misc(Field::SaveContext) == 1 {
            self.slots.each(u32::MAX.into(), Builder::suspend);
        }
        if misc(Field::ClusterFirst) | misc(Field::ClusterLast) == 1 {
            self.cluster = (misc(Field::Cluster) as u8, misc(Field::ClusterLast) == 1);
        }
        for (field, kind) in [
            (Field::Lost, EventKind::PACKET_LOSS),
            (Field::SaveContext, EventKind::SAVE_CONTEXT),
            (Field::StallBegin, EventKind::TT_STALL_BEGIN),
            (Field::StallEnd, EventKind::TT_STALL_END),
            (Field::DidtBegin, EventKind::DIDT_STALL_BEGIN),
            (Field::DidtEnd, EventKind::DIDT_STALL_END),
            (Field::GcRinse, EventKind::GC_RINSE),
            (Field::SpmSample, EventKind::SPM_SAMPLE),
        ] {
            if misc(field) == 1 {
                self.output.engine_event(kind, time);
            }
        }
    }

    fn event(&mut self, word: u64, time: i64) {
        let kind = match field!(word, Event.Id) {
            0x07 => EventKind::CS_PARTIAL_FLUSH,
            0x04 | 0x06 | 0x14 | 0x16 => EventKind::CACHE_FLUSH,
            0x28 => EventKind::BOTTOM_OF_PIPE_TS,
            0x36 => EventKind::TT_FLUSH,
            _ => return,
        };
        let (me, pipe) = (field!(word, Event.Me) as u8, field!(word, Event.Pipe) as u8);
        let flags =
            Event::PER_PIPE + field!(word, Event.BottomOfPipe) as u16 * Event::BOTTOM_OF_PIPE;
        self.output.event(Event { time, kind, me, pipe, flags, ..Event::default() });
    }
}

/// The fields of a rare packet, by name. One that the architecture lacks is zero.
fn unpack(architecture: Architecture, kind: Kind, bits: u128) -> impl Fn(Field) -> u64 {
    let packet = Layout::of(architecture, kind).map(|layout| Packet::from_bits(layout, bits));
    move |field| packet.and_then(|packet| packet.get(field)).unwrap_or(0)
}
