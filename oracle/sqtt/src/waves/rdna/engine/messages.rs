//! The packets that are about neither an instruction nor a launch.

use rocprof_oracle_records::{Event, EventKind, Realtime, ShaderData};

use super::Engine;
use crate::Architecture::{self, Gfx10, Gfx1250};
use crate::packet::{Field, Kind, Layout, Packet};
use crate::profile::Switch;
use crate::waves::output::BATCH;
use crate::waves::rdna::format::{Format, PlaceBits, field};
use crate::waves::rdna::ops::{Ops, Rates};
use crate::waves::rdna::packet_cache::PacketCache;
use crate::waves::rdna::token::{IDLE, Token};
use crate::waves::registers::{DISPATCH_END_REGISTER, MARKER_REGISTER, Marker, Pipe};
use crate::waves::wave::Place;

impl Engine<'_> {
    #[inline(never)]
    pub(super) fn rare_token(&mut self, kind: Kind, &Token { time, word, extra }: &Token) {
        if kind == Kind::Unknown {
            self.output.unknown_packet();
        }
        match kind {
            Kind::Timestamp => {
                self.output.packets_lost = true;
                self.has_unreported_loss = true;
            }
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
                self.dispatch(Pipe { me, pipe }, time);
            }
            Kind::RegInit => {}
            _ if (IDLE.has(kind) || kind == Kind::MediumTime)
                && std::mem::take(&mut self.has_unreported_loss) =>
            {
                self.output.engine_event(EventKind::PACKET_LOSS, time);
            }
            _ => {}
        }
    }

    #[inline(always)]
    pub(super) fn realtime(&mut self, &Token { time, word, extra: how }: &Token) {
        let sample = Realtime { shader_clock: time, realtime_clock: word >> 8 };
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

    pub(super) fn shader_data(&mut self, kind: Kind, word: u64, time: i64) {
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

    pub(super) fn register(&mut self, word: u64, time: i64) {
        let pipe = Pipe { me: field!(word, Reg.Me) as u8, pipe: field!(word, Reg.Pipe) as u8 };
        let (address, value) = (field!(word, Reg.Address), field!(word, Reg.Value) as u32);
        let is_compute = field!(word, Reg.Compute) == 1;
        // gfx10 sends markers with the mark of compute registers too.
        if address == MARKER_REGISTER && (!is_compute || self.format.version <= 2) {
            if let Some(Marker::CodeObject(kind, id)) = self.registers.write_marker(pipe, value) {
                self.output.code_object_event(kind, id, pipe, 0, time);
            }
        } else if is_compute {
            self.registers.write_compute(pipe, address, value);
            if address == DISPATCH_END_REGISTER
                && let Some(dispatches) = &mut self.dispatches
                && let Some(number) = dispatches.launched(pipe)
            {
                self.output.dispatch_end(number, pipe, time);
            }
        }
    }

    fn dispatch(&mut self, pipe: Pipe, time: i64) {
        let is_as_gfx9 =
            self.format.version == 1 && self.switches.has(Switch::Version1DispatchAsGfx9);
        let architecture = if is_as_gfx9 { Architecture::Gfx9 } else { self.format.architecture };
        self.output.dispatch(|| self.registers.dispatch(architecture, is_as_gfx9, pipe, time));
        if let Some(dispatches) = &mut self.dispatches {
            dispatches.start(pipe);
        }
    }

    #[inline(never)]
    fn header(&mut self, word: u64) {
        // Joined buffers each start with the same header, whose tables are built already.
        if self.last_header.replace(word) == Some(word) {
            return;
        }
        let version = field!(word, Header.Version);
        self.format = Format::new(version, self.switches);
        let architecture = self.format.architecture;
        let header = unpack(architecture, Kind::Header, word.into());
        let in_bit_3 = self.switches.has(Switch::ShaderArrayInBit3);
        let traced = PlaceBits::new(architecture, Kind::Header, in_bit_3).of(word);
        let cu = if self.switches.has(Switch::HeaderShaderArrayIgnored) {
            header(Field::Cu) as u8
        } else {
            traced.cu
        };
        self.traced = (cu, traced.simd);
        if architecture >= Architecture::Gfx12 {
            self.output.is_double_buffered =
                header(Field::DoubleBuffer) == 1 && self.switches.has(Switch::DoubleBuffering);
            self.hides_barrier_wait = header(Field::NoBarrierWait) == 1;
        }
        let double = match header(Field::DpRate) & if version < 3 { 15 } else { 7 } {
            0 if self.switches.has(Switch::ZeroDoubleRateIsOne) => 1,
            0 => 1 << 31,
            rate => 1 << (rate - 1),
        };
        let derate = 1 << header(Field::DpDerate);
        let rates = Rates { double, derate, transcendental: 4 >> header(Field::FastTrans) };
        let is_unknown = version > 4 && architecture != Gfx1250;
        let as_gfx12 = is_unknown && self.switches.has(Switch::UnknownVersionHasGfx12Ops);
        self.ops = Ops::new(
            if as_gfx12 { Architecture::Gfx12 } else { architecture },
            rates,
            self.switches,
        );
        if is_unknown || self.switches.has(Switch::NoOtherSimd) {
            self.ops.forget_other_simd();
        }
        self.cache = PacketCache::new(self.format.key_masks(self.architecture, self.table));
    }

    fn misc(&mut self, word: u64, time: i64) {
        let bits = &self.format.misc;
        self.output.packets_lost |= bits.lost.of(word) == 1;
        if bits.save_context.of(word) == 1 {
            self.slots.suspend_all();
        }
        if bits.cluster_first.of(word) | bits.cluster_last.of(word) == 1 {
            self.cluster = (bits.cluster.of(word) as u8, bits.cluster_last.of(word) == 1);
        }
        if self.switches.has(Switch::EventsAndDispatches) {
            for (_, kind) in bits.events.iter().filter(|(flag, _)| flag.of(word) == 1) {
                self.output.engine_event(*kind, time);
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
