//! gfx9: one compute unit of four SIMDs is traced, and an instruction takes two packets.

mod counters;
mod fifo;
mod realtime;
mod split;
mod wave;

use rocprof_oracle_records::{Event, EventKind, Pc, PerfEvent, Realtime, ShaderData};

use super::output::Output;
use super::registers::{MARKER_REGISTER, Marker, Pipe, Registers};
use super::wave::{Launch, Place};
use crate::Architecture::Gfx9;
use crate::packet::window::Window;
use crate::packet::{Field, Kind, Layout};
use crate::profile::{Switch, Switches};
use crate::{Cause, DecodeError};
use counters::Counters;
use realtime::ClockWords;
pub(super) use split::{FIRST_PACKET, count_packets};
use split::{Packets, check_slot, split};
use wave::Slot;

const SLOTS_PER_SIMD: usize = 10;
/// The register through which the runtime sends readings of the constant-rate clock.
const CLOCK_REGISTER: u64 = 0xc343;

/// `field!(word, Kind.Field)`
macro_rules! field {
    ($word:expr, $kind:ident . $field:ident) => {
        const { Layout::bits_of(Gfx9, Kind::$kind, Field::$field) }.of($word)
    };
}
use field;

/// The place in a `wave_start`, `wave_end` or `shader_data` packet, which all have it alike.
#[inline(always)]
fn place(word: u64) -> Place {
    Place {
        cu: field!(word, WaveEnd.Cu) as u8,
        simd: field!(word, WaveEnd.Simd) as u8,
        slot: field!(word, WaveEnd.Slot) as u8,
    }
}

pub(super) fn decode(
    mut window: Window<'_>,
    switches: Switches,
    mut output: Output<'_>,
) -> Result<Option<u64>, DecodeError> {
    let header = window.bits(0) as u64;
    output.is_double_buffered =
        field!(header, Header.DoubleBuffer) == 1 && switches.has(Switch::DoubleBuffering);
    let mut engine = Box::new(Engine {
        switches,
        output,
        traced_cu: field!(header, Header.Cu) as u8,
        slots: std::array::from_fn(|_| Slot::default()),
        running: [None; _],
        registers: Registers::new(switches),
        counters: Counters::default(),
        clock_words: ClockWords::default(),
        has_large_lds: field!(header, Header.Version) == 6 && switches.has(Switch::Mi350LdsScaled),
        phase: 15,
    });
    let cut_packet = split(&mut window, switches, &mut *engine)?;
    let Engine { mut output, mut slots, registers, counters, .. } = *engine;
    counters.finish(&mut output.perf_events);
    let open_waves = slots.iter_mut().filter(|slot| slot.is_live).map(|slot| &mut slot.wave);
    output.finish(&registers, open_waves).map_err(|cause| cause.at(window.end() / 2))?;
    Ok(cut_packet)
}

/// What a shader engine is doing.
struct Engine<'a> {
    switches: Switches,
    output: Output<'a>,
    traced_cu: u8,
    /// The traced unit's waves, by `simd << 4 | slot`.
    slots: [Slot; 64],
    /// The entry point of each wave of the engine, by `cu << 6 | simd << 4 | slot`.
    running: [Option<Pc>; 1024],
    registers: Registers,
    counters: Counters,
    clock_words: ClockWords,
    has_large_lds: bool,
    /// Which of the four cycles of an issue the packets are taken to be aligned with.
    phase: u64,
}

fn slot_index(simd: u64, slot: u64) -> Result<usize, Cause> {
    if slot as usize >= SLOTS_PER_SIMD {
        return Err(Cause::NoSuchSlot(slot));
    }
    Ok((simd << 4 | slot) as usize & 63)
}

fn running_index(place: Place) -> usize {
    (usize::from(place.cu) << 6 | usize::from(place.simd) << 4 | usize::from(place.slot)) & 1023
}

impl Packets for Engine<'_> {
    fn check_limits(&mut self) -> Result<(), Cause> {
        let open_records = self.slots.iter().filter(|slot| slot.is_live).map(Slot::weight).sum();
        self.output.limit_memory(&self.registers.code_objects, open_records)
    }

    #[inline(always)]
    fn issue(&mut self, word: u64, time: i64) {
        let first = (field!(word, Issue.Simd) << 4) as usize;
        let mut codes = field!(word, Issue.Slots);
        while codes != 0 {
            let shift = codes.trailing_zeros() & !1;
            let code = codes >> shift & 3;
            self.slots[(first + shift as usize / 2) & 63].issue(code, time);
            codes ^= code << shift;
        }
    }

    #[inline(always)]
    fn inst(&mut self, word: u64, time: i64) -> Result<(), Cause> {
        let (index, op) = (
            (field!(word, Inst.Simd) << 4 | field!(word, Inst.Slot)) as usize,
            field!(word, Inst.Op),
        );
        if self.slots[index].runs_normally() {
            return self.slots[index].inst_while_running(op, time, &mut self.phase, self.switches);
        }
        std::hint::cold_path();
        self.unusual_inst(word, time)
    }

    #[inline(never)]
    fn other(&mut self, kind: Kind, word: u64, time: i64) -> Result<(), Cause> {
        self.output.note_packet_time(time);
        match kind {
            Kind::Issue => self.issue(word, time),
            Kind::Inst => return self.inst(word, time),
            Kind::WaveStart => return self.wave_start(word, time),
            Kind::WaveEnd => return self.wave_end(word, time),
            Kind::WaveAlloc => return check_slot(kind, word),
            Kind::NewPc => {
                let index = slot_index(field!(word, NewPc.Simd), field!(word, NewPc.Slot))?;
                let address = field!(word, NewPc.Address) << 2;
                self.slots[index].jumped_to(|| self.registers.code_objects.place(address));
            }
            Kind::ShaderData => {
                check_slot(kind, word)?;
                let Place { cu, simd, slot: wave_id } = place(word);
                let value = field!(word, ShaderData.Value);
                self.output.shader_data(ShaderData { time, cu, simd, wave_id, flags: 0, value });
            }
            Kind::Perf if field!(word, Perf.ShaderArray) == 0 => self.perf(word, time),
            Kind::Misc => self.misc(field!(word, Misc.Type), time),
            Kind::Reg => return self.register(word, time),
            Kind::RegCs | Kind::RegCsPriv => self.compute_register(word, time),
            _ => {}
        }
        Ok(())
    }
}

impl Engine<'_> {
    #[inline(never)]
    fn unusual_inst(&mut self, word: u64, time: i64) -> Result<(), Cause> {
        let (simd, slot) = (field!(word, Inst.Simd), field!(word, Inst.Slot));
        let index = slot_index(simd, slot)?;
        if !self.slots[index].is_taken() {
            // Its start was lost, or came before the trace began.
            let place = Place { cu: self.traced_cu, simd: simd as u8, slot: slot as u8 };
            self.begin_wave(index, place, Launch::default(), time, Pc::UNKNOWN)?;
        }
        self.slots[index].inst(field!(word, Inst.Op), time, &mut self.phase, self.switches)
    }

    /// The slot of a packet's wave, if that is on the traced unit.
    fn traced_slot(&self, word: u64) -> Result<Option<usize>, Cause> {
        let place = place(word);
        let index = slot_index(place.simd.into(), place.slot.into())?;
        Ok((place.cu == self.traced_cu && field!(word, WaveEnd.ShaderArray) == 0).then_some(index))
    }

    /// As much of a launch as is reported.
    #[inline(always)]
    fn launch(&self, me: u8, pipe: u8, workgroup: u64) -> Launch {
        self.output.reported(|| {
            let is_ext = self.switches.has(Switch::Gfx9WorkgroupsReported);
            let workgroup = if is_ext { workgroup as u8 } else { 0 };
            Launch { me, pipe, is_ext, workgroup, cluster: 0 }
        })
    }

    fn wave_start(&mut self, word: u64, time: i64) -> Result<(), Cause> {
        let (me, pipe) = (field!(word, WaveStart.Me) as u8, field!(word, WaveStart.Pipe) as u8);
        let launch = self.launch(me, pipe, field!(word, WaveStart.Workgroup));
        let (place, entry) = (place(word), self.registers.entry(Pipe { me, pipe }));
        if let Some(index) = self.traced_slot(word)? {
            let slot = &mut self.slots[index];
            if field!(word, WaveStart.Count) > 64 {
                slot.switch_context(time, self.switches);
                return Ok(());
            }
            if !slot.is_taken() {
                let launch = self.launch(me, pipe, field!(word, WaveStart.Count));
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
            if !slot.end(time, self.switches) {
                return Ok(());
            }
            if !slot.is_live {
                self.output.wave(&mut slot.wave, &self.registers.code_objects)?;
            }
        }
        let (place, launch) = (place(word), self.launch(0, 0, 0));
        match self.running[running_index(place)].take() {
            Some(entry) => self.output.occupancy(false, place, launch, time, entry),
            None if self.output.packets_lost => {}
            None => {
                let time = self.output.unseen_start(place, launch);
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

    /// The flags of a code object event. A partial flush has the opposite.
    fn load_flags(&self) -> u16 {
        if self.switches.has(Switch::Gfx9LoadsArePerPipe) { Event::PER_PIPE } else { 0 }
    }

    fn compute_register(&mut self, word: u64, time: i64) {
        const DISPATCH_INITIATOR: u64 = 0;
        const NOWHERE: u64 = 0x7f;
        let (me, pipe) = (field!(word, RegCs.Me) as u8 ^ 1, field!(word, RegCs.Pipe) as u8);
        match (field!(word, RegCs.Address), field!(word, RegCs.Value) as u32) {
            (DISPATCH_INITIATOR, value) if value & 1 == 1 => {
                self.output.dispatch(|| {
                    self.registers.dispatch(Gfx9, self.has_large_lds, Pipe { me, pipe }, time)
                });
            }
            (NOWHERE, 7) => {
                let (kind, flags) =
                    (EventKind::CS_PARTIAL_FLUSH, Event::PER_PIPE ^ self.load_flags());
                self.output.event(Event { time, kind, me, pipe, flags, ..Event::default() });
            }
            (address, value) => self.registers.write_compute(Pipe { me, pipe }, address, value),
        }
    }

    fn register(&mut self, word: u64, time: i64) -> Result<(), Cause> {
        if field!(word, Reg.Valid) == 0 && self.switches.has(Switch::Gfx9InvalidWritesIgnored) {
            return Ok(());
        }
        let pipe = Pipe { me: field!(word, Reg.Me) as u8 ^ 1, pipe: field!(word, Reg.Pipe) as u8 };
        let value = field!(word, Reg.Value);
        match field!(word, Reg.Address) {
            CLOCK_REGISTER if self.registers.markers_are_on() => {
                let clock = self.clock_words.push(value, self.switches);
                let sample = |realtime_clock| Realtime { shader_clock: time, realtime_clock };
                self.output.realtime.extend(clock.map(sample));
            }
            MARKER_REGISTER => match self.registers.write_marker(pipe, value as u32) {
                Some(Marker::CodeObject(kind, id)) => {
                    self.output.code_object_event(kind, id, pipe, self.load_flags(), time);
                }
                Some(Marker::CounterInterval(cycles)) => {
                    self.counters.set_interval(cycles, &mut self.output.perf_events)?;
                }
                None => {}
            },
            _ => {}
        }
        Ok(())
    }
}
