//! Signals to packets, as an architecture's trace unit would write them.

use rocprof_oracle_sqtt::Architecture::{self, Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250};
use rocprof_oracle_sqtt::packet::{Field, Kind, Layout, Packet};

use super::dice::Dice;
use super::instruction_set::other_simd_ops;
use super::machine::Machine;
use super::signal::{EngineSignal, Place, Queue, Signal, Timed, WaveSignal};
use super::stream::Stream;
use super::{packet, registers};

/// What stands in a start packet's lane count when it reports a context save, or a restore.
const SAVE_COUNTS: &[u64] = &[66, 67, 70, 71];
const RESTORE_COUNTS: &[u64] = &[68, 69, 72, 73, 74, 75];
/// The opcodes after which gfx1250 counts a wave as a recent user of the vector unit.
const VECTOR_OPS: std::ops::RangeInclusive<u16> = 10..=14;

/// The opcodes of instructions that act on lanes, of which a wave can have 64.
const WIDE_OPS: std::ops::RangeInclusive<u16> = 10..=78;

/// Packets that change no wave, whatever their fields.
const NOISE: &[Kind] = &[
    Kind::Event,
    Kind::EventSync,
    Kind::EventCs,
    Kind::EventGfx,
    Kind::WaveAlloc,
    Kind::UtilCounter,
    Kind::ExecPopcount1,
    Kind::ExecPopcount3,
    Kind::LdsConfig,
    Kind::Nop,
    Kind::AluExec,
    Kind::VmemExec,
];

pub(super) fn trace(machine: Machine, signals: &[Timed], mut dice: Dice) -> Stream {
    let architecture = machine.architecture;
    let mut tracer = Tracer {
        machine,
        architecture,
        stream: Stream::new(architecture, machine.header(&mut dice), dice),
        tick: 0,
        entries: Vec::new(),
        recent_vector_slots: Vec::new(),
        markers_enabled: false,
        realtime: 0,
    };
    for &(tick, signal) in signals {
        tracer.tick = tick;
        match signal {
            Signal::Wave(place, signal) => tracer.wave(place, signal),
            Signal::Engine(signal) => tracer.engine(signal),
        }
    }
    tracer.stream
}

struct Tracer {
    machine: Machine,
    architecture: Architecture,
    stream: Stream,
    /// The time of the signal at hand.
    tick: u64,
    /// The entry addresses written so far.
    entries: Vec<(Queue, u64)>,
    /// The latest first.
    recent_vector_slots: Vec<u8>,
    markers_enabled: bool,
    realtime: u64,
}

impl Tracer {
    fn wave(&mut self, place: Place, signal: WaveSignal) {
        let gfx9 = self.architecture == Gfx9;
        match signal {
            WaveSignal::Start { queue, entry } => self.start(place, queue, entry),
            WaveSignal::End => self.emit(self.about(place, Kind::WaveEnd)),
            WaveSignal::Save => self.context_switch(place, SAVE_COUNTS),
            WaveSignal::Restore => self.context_switch(place, RESTORE_COUNTS),
            WaveSignal::Stalled if gfx9 => self.issue(place, 1),
            WaveSignal::Issued => self.issue(place, 2),
            WaveSignal::Immediate if gfx9 => self.issue(place, 3),
            WaveSignal::Stalled => self.set_slots(Kind::WaveReady, place, 1, 1),
            WaveSignal::Immediate if self.dice().one_in(2) => {
                self.set_slots(Kind::Immediate, place, 1, 1)
            }
            WaveSignal::Immediate => self.emit(self.about(place, Kind::ImmOne)),
            WaveSignal::Valu if self.architecture == Gfx1250 => self.ranked_valu(place),
            WaveSignal::Valu => self.emit_with_half(self.about(place, Kind::Valu)),
            WaveSignal::Op(op) => self.op(place, op),
            WaveSignal::NewPc(address) => {
                self.emit(self.about(place, Kind::NewPc).with(Field::Address, address / 4));
            }
            WaveSignal::Data { value, immediate, privileged } => {
                let kind = if immediate { Kind::ShaderDataShort } else { Kind::ShaderData };
                let data = self.about(place, kind).with(Field::Value, value.into());
                self.emit(data.with(Field::Privileged, privileged.into()));
            }
        }
    }

    fn start(&mut self, place: Place, queue: Queue, entry: u64) {
        if self.entries.iter().rfind(|(written, _)| *written == queue) != Some(&(queue, entry)) {
            self.entries.push((queue, entry));
            self.dispatch(queue, entry);
        }
        let extended = self.machine.extended_starts && self.dice().one_in(2);
        let kind = if extended { Kind::WaveStartExt } else { Kind::WaveStart };
        let start = (self.about(place, kind))
            .with(Field::Me, queue.me.into())
            .with(Field::Pipe, queue.pipe.into())
            .with(Field::Count, if self.machine.wave64 { 64 } else { 32 })
            .with(Field::Workgroup, self.dice().any());
        self.emit(start);
        if extended && self.architecture >= Gfx12 && self.dice().one_in(2) {
            self.emit_random(Kind::Extension);
        }
    }

    fn dispatch(&mut self, queue: Queue, entry: u64) {
        let architecture = self.architecture;
        registers::entry(architecture, queue, entry).into_iter().for_each(|write| self.emit(write));
        if self.dice().one_in(2) {
            return;
        }
        for _ in 0..self.dice().below(3) {
            let address = self.dice().pick(registers::DISPATCH_SETTINGS);
            let value = self.dice().magnitude(32) as u32;
            self.emit(registers::compute(architecture, queue, address, value));
        }
        self.emit(match Packet::new(architecture, Kind::RegInit) {
            Some(init) => (init.with(Field::Type, 2).with(Field::Value, 1))
                .with(Field::Me, queue.me.into())
                .with(Field::Pipe, queue.pipe.into()),
            None => registers::compute(architecture, queue, registers::DISPATCH_INITIATOR, 1),
        });
    }

    fn context_switch(&mut self, place: Place, counts: &[u64]) {
        let count = self.dice().pick(counts);
        self.emit(self.about(place, Kind::WaveStart).with(Field::Count, count));
    }

    fn issue(&mut self, place: Place, code: u64) {
        self.set_slots(Kind::Issue, place, 2, code);
    }

    /// Sets a slot's `width` bits in a packet for many slots: the last one, if that has room.
    fn set_slots(&mut self, kind: Kind, place: Place, width: u8, code: u64) {
        let shift = width * place.slot;
        if let Some(last) = self.stream.simultaneous(self.tick, kind)
            && last.get(Field::Simd).is_none_or(|simd| simd == u64::from(place.simd))
            && let Some(slots) = last.get(Field::Slots)
            && slots >> shift & ((1 << width) - 1) == 0
        {
            *last = last.with(Field::Slots, slots | code << shift);
        } else {
            self.emit(self.about(place, kind).with(Field::Slots, code << shift));
        }
    }

    fn op(&mut self, place: Place, op: u16) {
        let inst = self.about(place, Kind::Inst).with(Field::Op, op.into());
        if WIDE_OPS.contains(&op) {
            self.emit_with_half(inst)
        } else {
            self.emit(inst)
        }
        if self.architecture == Gfx1250 && VECTOR_OPS.contains(&op) {
            self.used_vector_unit(place.slot);
        }
    }

    /// gfx1250 names the wave by its rank among the recent ones, and has no delta of 0.
    fn ranked_valu(&mut self, place: Place) {
        let rank = self.recent_vector_slots.iter().position(|&slot| slot == place.slot);
        let gap = self.stream.gap(self.tick);
        let (first_code, delta) = match (rank, gap) {
            (Some(rank @ 0..3), 1..) => (4 * rank as u64, gap.min(4)),
            (Some(rank @ 3..5), 1..) => (6 + 2 * rank as u64, gap.min(2)),
            _ => return self.op(place, *VECTOR_OPS.start()),
        };
        let valu = packet(Gfx1250, Kind::Valu).with(Field::Code, first_code + delta - 1);
        self.stream.with_implied_delta(self.tick, delta, valu);
        self.used_vector_unit(place.slot);
    }

    fn used_vector_unit(&mut self, slot: u8) {
        self.recent_vector_slots.retain(|&other| other != slot);
        self.recent_vector_slots.insert(0, slot);
    }

    fn engine(&mut self, signal: EngineSignal) {
        let architecture = self.architecture;
        let misc = packet(architecture, Kind::Misc);
        match (signal, architecture) {
            (EngineSignal::Load(object), _) => {
                self.userdata(registers::MARKERS, &registers::load(object))
            }
            (EngineSignal::SaveContext, _) => {
                self.emit(misc.with(Field::Type, 6).with(Field::SaveContext, 1))
            }
            (EngineSignal::Loss, Gfx9 | Gfx10) => {
                self.emit(misc.with(Field::Type, 2).with(Field::Lost, 1))
            }
            (EngineSignal::Loss, _) => {
                self.emit(packet(architecture, Kind::Timestamp).with(Field::Lost, 1))
            }
            (EngineSignal::Realtime, _) => self.read_realtime_clock(),
            (EngineSignal::RealtimeFrequency, _) => {
                self.userdata(registers::MARKERS, &[registers::realtime_frequency(100_000)]);
            }
            (EngineSignal::CounterInterval, Gfx9) => {
                let interval = registers::counter_interval(32 << self.dice().below(5));
                self.userdata(registers::MARKERS, &[interval]);
            }
            (EngineSignal::Counters, Gfx9) => {
                let sample =
                    Packet::from_bits(packet(Gfx9, Kind::Perf).layout(), self.dice().any().into());
                let (unit, bank) = (self.dice().below(2), self.dice().below(2));
                self.emit(
                    sample
                        .with(Field::ShaderArray, 0)
                        .with(Field::Cu, unit)
                        .with(Field::Bank, bank),
                );
            }
            (EngineSignal::OtherSimd, Gfx11 | Gfx12 | Gfx1250) => {
                let ranges = other_simd_ops(architecture);
                let ops = &ranges[self.dice().index(ranges.len())];
                let op = u64::from(*ops.start()) + self.dice().below(ops.len() as u64);
                let slot = self.dice().below(4);
                self.emit(
                    packet(architecture, Kind::Inst).with(Field::Op, op).with(Field::Slot, slot),
                );
            }
            _ => {
                let kind = self.dice().pick(NOISE);
                self.emit_random(kind);
            }
        }
    }

    fn read_realtime_clock(&mut self) {
        let bits = if self.realtime == 0 { 34 } else { 12 };
        self.realtime += 1 + self.dice().magnitude(bits);
        if self.architecture == Gfx9 {
            let (low, high) = (self.realtime as u32, (self.realtime >> 32) as u32);
            self.userdata(
                registers::CLOCK,
                &[registers::CLOCK_READING, low, high, low.wrapping_add(2)],
            );
        } else {
            let timestamp =
                packet(self.architecture, Kind::Timestamp).with(Field::Value, self.realtime);
            self.emit(timestamp.with(Field::Type, 2).with(Field::Realtime, 1));
        }
    }

    fn userdata(&mut self, address: u64, words: &[u32]) {
        let (architecture, queue) = (self.architecture, Queue { me: 1, pipe: 0 });
        if !std::mem::replace(&mut self.markers_enabled, true) {
            self.emit(registers::userdata(
                architecture,
                queue,
                registers::MARKERS,
                registers::MAGIC,
            ));
        }
        for &word in words {
            self.emit(registers::userdata(architecture, queue, address, word));
        }
    }

    /// A packet of this kind with any fields, if the architecture has the kind.
    fn emit_random(&mut self, kind: Kind) {
        let Some(layout) = Layout::of(self.architecture, kind) else { return };
        if !matches!(kind, Kind::AluExec | Kind::VmemExec) {
            let bits = self.dice().any().into();
            self.emit(Packet::from_bits(layout, bits).with(Field::Slot, 0));
        } else if self.architecture != Gfx1250 {
            // Decoders after 0.1.6 do not know these two, and keep time only if they are empty.
            self.stream.with_implied_delta(self.tick, 0, Packet::from_bits(layout, 0));
        }
    }

    fn about(&self, place: Place, kind: Kind) -> Packet {
        place.stamp(packet(self.architecture, kind))
    }

    fn emit_with_half(&mut self, packet: Packet) {
        let half = self.machine.wave64 && self.dice().one_in(2);
        self.emit(packet.with(Field::Half, half.into()));
    }

    fn emit(&mut self, packet: Packet) {
        self.stream.at(self.tick, packet);
    }

    fn dice(&mut self) -> &mut Dice {
        &mut self.stream.dice
    }
}
