//! gfx9: one compute unit of four SIMDs is traced, and an instruction takes two packets.

mod counters;
mod wave;

use rocprof_oracle_records::{Event, EventKind, Pc, PerfEvent, Realtime, ShaderData};

use super::output::Output;
use super::registers::{MARKER_REGISTER, Marker, Pipe, Registers};
use super::wave::{Launch, Place};
use crate::Architecture::Gfx9;
use crate::packet::clock::Resets;
use crate::packet::dispatch::Dispatch;
use crate::packet::window::Window;
use crate::packet::{Field, Kind, Layout};
use crate::profile::Switch;
use crate::{Cause, DecodeError, Profile};
use counters::Counters;
use wave::Slot;

/// The position after the header.
pub(super) const FIRST_PACKET: u64 = 16;
const SLOTS_PER_SIMD: usize = 10;
/// The register through which the runtime sends readings of the constant-rate clock.
const CLOCK_REGISTER: u64 = 0xc343;

/// `field!(word, Kind.Field)`
macro_rules! field {
    ($word:expr, $kind:ident . $field:ident) => {
        const { Layout::bits_of(Gfx9, Kind::$kind, Field::$field) }.of($word)
    };
}

/// The place in a `wave_start`, `wave_end` or `shader_data` packet, which all have it alike.
#[inline(always)]
fn place(word: u64) -> Place {
    Place {
        cu: field!(word, WaveEnd.Cu) as u8,
        simd: field!(word, WaveEnd.Simd) as u8,
        slot: field!(word, WaveEnd.Slot) as u8,
    }
}

/// Takes the packets that [`split`] finds.
trait Packets {
    /// The packet is in the low bits of `word`.
    fn packet(&mut self, kind: Kind, word: u64, time: i64) -> Result<(), Cause>;

    /// Called every few thousand packets.
    fn pause(&mut self) -> Result<(), Cause>;
}

/// Hands over each packet, and returns the offset of the last if that is cut off.
#[inline(always)]
fn split(
    window: &mut Window<'_>,
    profile: Profile,
    packets: &mut impl Packets,
) -> Result<Option<u64>, DecodeError> {
    let table = Dispatch::get(Gfx9, profile);
    let reads_past_the_end = profile.has(Switch::ReadsPastTheEnd);
    let (mut position, mut clock, mut resets) = (FIRST_PACKET, 0i64, Resets::new(profile));
    let mut cut_packet = None;
    loop {
        window.cover(position, position + 16)?;
        let bytes = window.bytes_from(position);
        let available = window.end().saturating_sub(position) as usize / 2;

        let (mut offset, mut concerns_clock) = (0, false);
        while let Some(&word) = bytes[offset..].first_chunk() {
            let word = u64::from_le_bytes(word);
            let step = table.steps[usize::from(word as u8)];
            let next = offset + usize::from(step.nibbles / 2);
            let mut is_read = next <= available;
            if !is_read && offset == 0 && available > 0 {
                (cut_packet, is_read) = (Some(position / 2), reads_past_the_end);
            }
            if !is_read || Resets::concerns(step.kind, word) {
                concerns_clock = is_read;
                break;
            }
            clock = clock.wrapping_add(step.delta(word));
            let handled = packets.packet(step.kind, word, clock);
            handled.map_err(|cause| cause.at(position / 2 + offset as u64))?;
            offset = next;
        }
        position += 2 * offset as u64;
        if concerns_clock {
            clock = resets.apply(table, window, position, clock, vet)?;
            let word = window.bits(position) as u64;
            let step = table.steps[usize::from(word as u8)];
            packets.packet(step.kind, word, clock).map_err(|cause| cause.at(position / 2))?;
            position += u64::from(step.nibbles);
        } else if offset == 0 {
            return Ok(cut_packet);
        } else {
            packets.pause().map_err(|cause| cause.at(position / 2))?;
        }
    }
}

pub(super) fn count_packets(mut window: Window<'_>) -> Result<u64, DecodeError> {
    struct Count(u64, i64);
    impl Packets for Count {
        fn packet(&mut self, _: Kind, _: u64, time: i64) -> Result<(), Cause> {
            *self = Self(self.0 + 1, time);
            Ok(())
        }

        fn pause(&mut self) -> Result<(), Cause> {
            std::hint::black_box(self.1);
            Ok(())
        }
    }
    let mut count = Count(0, 0);
    split(&mut window, Profile::default(), &mut count).map(|_| count.0)
}

pub(super) fn decode(
    mut window: Window<'_>,
    profile: Profile,
    mut output: Output<'_>,
) -> Result<Option<u64>, DecodeError> {
    let header = window.bits(0) as u64;
    output.is_double_buffered =
        field!(header, Header.DoubleBuffer) == 1 && profile.has(Switch::DoubleBuffering);
    let mut engine = Box::new(Engine {
        profile,
        output,
        traced_cu: field!(header, Header.Cu) as u8,
        slots: std::array::from_fn(|_| Slot::default()),
        running: [None; _],
        registers: Registers::new(profile),
        counters: Counters::new(profile),
        clock_words: None,
        phase: 15,
    });
    let cut_packet = split(&mut window, profile, &mut *engine)?;
    let Engine { mut output, mut slots, registers, counters, .. } = *engine;
    counters.finish(&mut output.perf_events);
    let open_waves = slots.iter_mut().filter(|slot| slot.is_live).map(|slot| &mut slot.wave);
    output.finish(&registers, open_waves).map_err(|cause| cause.at(window.end() / 2))?;
    Ok(cut_packet)
}

/// What a shader engine is doing.
struct Engine<'a> {
    profile: Profile,
    output: Output<'a>,
    traced_cu: u8,
    /// The traced unit's waves, by `simd << 4 | slot`.
    slots: [Slot; 64],
    /// The entry point of each wave of the engine, by `cu << 6 | simd << 4 | slot`.
    running: [Option<Pc>; 1024],
    registers: Registers,
    counters: Counters,
    /// The words of a clock reading so far, if one is under way.
    clock_words: Option<Vec<u64>>,
    /// Which of the four cycles of an issue the packets are taken to be aligned with.
    phase: u64,
}

fn slot_index(simd: u64, slot: u64) -> Result<usize, Cause> {
    if slot as usize >= SLOTS_PER_SIMD {
        return Err(Cause::NoSuchSlot(slot));
    }
    Ok((simd << 4 | slot) as usize & 63)
}

/// Refuses a packet that names a slot which does not exist.
fn vet(kind: Kind, word: u64) -> Result<(), Cause> {
    let slot = match kind {
        Kind::WaveStart | Kind::WaveAlloc | Kind::WaveEnd | Kind::ShaderData => {
            field!(word, WaveEnd.Slot)
        }
        Kind::Inst | Kind::NewPc => field!(word, Inst.Slot),
        _ => 0,
    };
    slot_index(0, slot).map(drop)
}

fn running_index(place: Place) -> usize {
    (usize::from(place.cu) << 6 | usize::from(place.simd) << 4 | usize::from(place.slot)) & 1023
}

impl Packets for Engine<'_> {
    #[inline(always)]
    fn packet(&mut self, kind: Kind, word: u64, time: i64) -> Result<(), Cause> {
        self.output.note_packet_time(time);
        if kind == Kind::Issue {
            self.issue(word, time);
            Ok(())
        } else if kind == Kind::Inst {
            self.inst(word, time)
        } else if kind == Kind::Misc && field!(word, Misc.Type) == 0 {
            Ok(())
        } else {
            self.rare_packet(kind, word, time)
        }
    }

    fn pause(&mut self) -> Result<(), Cause> {
        let open_records = self.slots.iter().filter(|slot| slot.is_live).map(Slot::weight).sum();
        self.output.relieve(&self.registers.code_objects, open_records)
    }
}

impl Engine<'_> {
    #[inline(always)]
    fn issue(&mut self, word: u64, time: i64) {
        let first = (field!(word, Issue.Simd) << 4) as usize;
        let mut codes = field!(word, Issue.Slots);
        while codes != 0 {
            let shift = codes.trailing_zeros() & !1;
            self.slots[(first + shift as usize / 2) & 63].issue(codes >> shift & 3, time);
            codes &= !(3 << shift);
        }
    }

    #[inline(always)]
    fn inst(&mut self, word: u64, time: i64) -> Result<(), Cause> {
        let (simd, slot) = (field!(word, Inst.Simd), field!(word, Inst.Slot));
        let index = slot_index(simd, slot)?;
        if !self.slots[index].is_taken() {
            // Its start was lost, or came before the trace began.
            let place = Place { cu: self.traced_cu, simd: simd as u8, slot: slot as u8 };
            self.begin_wave(index, place, Launch::default(), time, Pc::UNKNOWN)?;
        }
        self.slots[index].inst(field!(word, Inst.Op), time, &mut self.phase, self.profile)
    }

    #[inline(never)]
    fn rare_packet(&mut self, kind: Kind, word: u64, time: i64) -> Result<(), Cause> {
        match kind {
            Kind::WaveStart => return self.wave_start(word, time),
            Kind::WaveEnd => return self.wave_end(word, time),
            Kind::WaveAlloc => return vet(kind, word),
            Kind::NewPc => {
                let index = slot_index(field!(word, NewPc.Simd), field!(word, NewPc.Slot))?;
                let address = field!(word, NewPc.Address) << 2;
                self.slots[index].jumped_to(|| self.registers.code_objects.place(address));
            }
            Kind::ShaderData => {
                vet(kind, word)?;
                let Place { cu, simd, slot: wave_id } = place(word);
                let value = field!(word, ShaderData.Value);
                self.output.shader_data(ShaderData { time, cu, simd, wave_id, flags: 0, value });
            }
            Kind::Perf if field!(word, Perf.ShaderArray) == 0 => self.perf(word, time),
            Kind::Misc => self.misc(field!(word, Misc.Type), time),
            Kind::Reg => self.register(word, time),
            Kind::RegCs | Kind::RegCsPriv => self.compute_register(word, time),
            _ => {}
        }
        Ok(())
    }

    /// The slot of a packet's wave, if that is on the traced unit.
    fn traced_slot(&self, word: u64) -> Result<Option<usize>, Cause> {
        let place = place(word);
        let index = slot_index(place.simd.into(), place.slot.into())?;
        Ok((place.cu == self.traced_cu && field!(word, WaveEnd.ShaderArray) == 0).then_some(index))
    }

    fn wave_start(&mut self, word: u64, time: i64) -> Result<(), Cause> {
        let (me, pipe) = (field!(word, WaveStart.Me) as u8, field!(word, WaveStart.Pipe) as u8);
        let launch = self.output.reported(|| Launch { me, pipe, ..Launch::default() });
        let (place, entry) = (place(word), self.registers.entry(Pipe { me, pipe }));
        if let Some(index) = self.traced_slot(word)? {
            let slot = &mut self.slots[index];
            if field!(word, WaveStart.Count) > 64 {
                slot.switch_context(time, self.profile);
                return Ok(());
            }
            if !slot.is_taken() {
                self.begin_wave(index, place, launch, time, entry)?;
            }
        }
        if self.running[running_index(place)].replace(entry).is_none() {
            self.output.occupancy(true, place, launch, time, entry);
        }
        Ok(())
    }

    #[inline(never)]
    fn begin_wave(
        &mut self,
        index: usize,
        place: Place,
        launch: Launch,
        time: i64,
        entry: Pc,
    ) -> Result<(), Cause> {
        let slot = &mut self.slots[index];
        if slot.is_live {
            self.output.wave(&mut slot.wave, &self.registers.code_objects)?;
        }
        slot.start(place, launch, time, entry);
        Ok(())
    }

    fn wave_end(&mut self, word: u64, time: i64) -> Result<(), Cause> {
        if let Some(index) = self.traced_slot(word)? {
            let slot = &mut self.slots[index];
            if !slot.end(time, self.profile) {
                return Ok(());
            }
            if !slot.is_live {
                self.output.wave(&mut slot.wave, &self.registers.code_objects)?;
            }
        }
        let (place, launch) = (place(word), Launch::default());
        match self.running[running_index(place)].take() {
            Some(entry) => self.output.occupancy(false, place, launch, time, entry),
            None if self.output.packets_lost => {}
            None => {
                let time = self.output.unseen_start(place);
                self.output.occupancy(false, place, launch, time, Pc::UNKNOWN);
            }
        }
        self.output.split_occupancy(&self.registers.code_objects);
        Ok(())
    }

    fn misc(&mut self, kind: u64, time: i64) {
        let event = match kind {
            2 => {
                self.output.packets_lost = true;
                EventKind::PACKET_LOSS
            }
            4 => EventKind::TT_STALL_BEGIN,
            5 => EventKind::TT_STALL_END,
            6 => {
                self.slots.iter_mut().for_each(Slot::announce_context_save);
                EventKind::SAVE_CONTEXT
            }
            _ => return,
        };
        self.output.engine_event(event, time);
    }

    fn perf(&mut self, word: u64, time: i64) {
        let cu = field!(word, Perf.Cu);
        let events = [
            field!(word, Perf.Counter0),
            field!(word, Perf.Counter1),
            field!(word, Perf.Counter2),
            field!(word, Perf.Counter3),
        ];
        let sample = PerfEvent {
            // The units report one after the other what they sampled together.
            time: time.wrapping_sub(4 * cu as i64),
            cu: cu as u8,
            bank: field!(word, Perf.Bank) as u8,
            events: events.map(|count| count as u16),
        };
        self.counters.sample(sample, &mut self.output.perf_events);
    }

    fn compute_register(&mut self, word: u64, time: i64) {
        const DISPATCH_INITIATOR: u64 = 0;
        const NOWHERE: u64 = 0x7f;
        let (me, pipe) = (field!(word, RegCs.Me) as u8 ^ 1, field!(word, RegCs.Pipe) as u8);
        match (field!(word, RegCs.Address), field!(word, RegCs.Value) as u32) {
            (DISPATCH_INITIATOR, value) if value & 1 == 1 => {
                self.output.dispatch(|| self.registers.dispatch(Gfx9, Pipe { me, pipe }, time));
            }
            (NOWHERE, 7) => {
                let (kind, flags) = (EventKind::CS_PARTIAL_FLUSH, Event::PER_PIPE);
                self.output.event(Event { time, kind, me, pipe, flags, ..Event::default() });
            }
            (address, value) => self.registers.write_compute(Pipe { me, pipe }, address, value),
        }
    }

    fn register(&mut self, word: u64, time: i64) {
        if field!(word, Reg.Valid) == 0 && self.profile.has(Switch::EventsAndDispatches) {
            return;
        }
        let pipe = Pipe { me: field!(word, Reg.Me) as u8 ^ 1, pipe: field!(word, Reg.Pipe) as u8 };
        let value = field!(word, Reg.Value);
        match field!(word, Reg.Address) {
            CLOCK_REGISTER if self.registers.markers_are_on() => self.clock_word(value, time),
            MARKER_REGISTER => match self.registers.write_marker(pipe, value as u32) {
                Some(Marker::CodeObject(kind, id)) => {
                    self.output.code_object_event(kind, id, pipe, time);
                }
                Some(Marker::CounterInterval(cycles)) => {
                    self.counters.set_interval(cycles, &mut self.output.perf_events);
                }
                None => {}
            },
            _ => {}
        }
    }

    /// A reading is a 5, both halves of the clock, and its low half again at the packet's time.
    fn clock_word(&mut self, value: u64, time: i64) {
        match self.clock_words.as_deref() {
            None => self.clock_words = (value == 5).then(Vec::new),
            Some(&[low, high]) => {
                let realtime_clock = (high + u64::from(value < low)) << 32 | value;
                self.output.realtime.push(Realtime { shader_clock: time, realtime_clock });
                self.clock_words = None;
            }
            Some(_) => self.clock_words.get_or_insert_default().push(value),
        }
    }
}
