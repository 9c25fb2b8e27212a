//! Where a change shows, and the packet behind it.

use std::path::Path;

use rocprof_oracle_files::shown;
use rocprof_oracle_records::{Category, Instruction, Pc, Wave};
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_sqtt::packet::{Field, Kind, Located};

use super::Example;
use super::clock::packets;
use crate::Trace;

/// gfx9 counts in steps of this many cycles, and an immediate's stall includes one.
const GFX9_TICK: i64 = 4;

#[derive(Clone, Debug)]
pub(super) struct Spot {
    /// 0 if `time` is an old time, 1 if it is a new one.
    pub(super) side: usize,
    pub(super) time: i64,
    pub(super) origin: Origin,
    pub(super) pc: Pc,
    pub(super) description: String,
}

/// What sort of packet gives the record.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    /// One that gives records of this type.
    Record(&'static str),
    Instruction {
        simd: u8,
        slot: u8,
        is_immediate: bool,
    },
    /// The one at this offset.
    Offset(u64),
}

impl Spot {
    pub(super) fn of_record(
        side: usize,
        kind: &'static str,
        time: i64,
        description: String,
    ) -> Self {
        Self { side, time, origin: Origin::Record(kind), pc: Pc::UNKNOWN, description }
    }

    pub(super) fn of_wave(side: usize, wave: &Wave, what: &str) -> Self {
        Self::of_record(side, "wave", wave.begin_time, format!("{}: {what}", name(wave)))
    }

    pub(super) fn of_instruction(side: usize, wave: &Wave, index: usize, what: &str) -> Self {
        let record = &wave.instructions[index];
        let is_immediate = record.category() == Category::IMMED;
        Self {
            side,
            time: issue_time(record),
            origin: Origin::Instruction { simd: wave.simd, slot: wave.wave_id, is_immediate },
            pc: record.pc,
            description: format!("instruction {index} of {}: {what}", name(wave)),
        }
    }

    pub(super) fn example(self, path: &Path, trace: &Trace<'_>, profiles: [Profile; 2]) -> Example {
        let text = self.pc.is_known().then(|| trace.isa().instruction_at(self.pc)).flatten();
        Example {
            trace: shown(path),
            packet_offset: self.packet_offset(trace, profiles[self.side]),
            instruction: text.map(|instruction| instruction.text.into_owned()),
            description: self.description,
        }
    }

    fn packet_offset(&self, trace: &Trace<'_>, profile: Profile) -> Option<u64> {
        let kinds: &[Kind] = match self.origin {
            Origin::Offset(offset) => return Some(offset),
            Origin::Instruction { .. } => {
                &[Kind::Inst, Kind::Valu, Kind::ImmOne, Kind::Immediate, Kind::Issue, Kind::WaveEnd]
            }
            Origin::Record("wave" | "occupancy") => {
                &[Kind::WaveStart, Kind::WaveStartExt, Kind::WaveEnd]
            }
            Origin::Record("shaderdata") => &[Kind::ShaderData, Kind::ShaderDataShort],
            Origin::Record("perf_event") => &[Kind::Perf],
            Origin::Record("other_simd") => &[Kind::Inst],
            Origin::Record("realtime") => &[Kind::Timestamp, Kind::Reg],
            Origin::Record("event" | "dispatch") => {
                &[Kind::Event, Kind::EventSync, Kind::Misc, Kind::RegInit, Kind::RegCs, Kind::Reg]
            }
            Origin::Record(_) => return None,
        };
        // A record that the decoder adds at the end goes with the last packet of its kind.
        let mut offset = None;
        for at in packets(trace, profile).filter(|at| kinds.contains(&at.packet.kind())) {
            offset = Some(at.bit_offset / 8);
            if self.is_reached(&at) {
                break;
            }
        }
        offset
    }

    /// Whether the packet is the right wave's, and not too early.
    fn is_reached(&self, at: &Located) -> bool {
        let Origin::Instruction { simd, slot, is_immediate } = self.origin else {
            return at.time >= self.time;
        };
        let field = |field| at.packet.get(field);
        let mask = |shift: u32| field(Field::Slots).and_then(|slots| slots.checked_shr(shift));
        let (is_own, lead) = match at.packet.kind() {
            // The upper bit of a slot's two says that it issued.
            Kind::Issue => (mask(2 * u32::from(slot) + 1), GFX9_TICK * i64::from(is_immediate)),
            Kind::Immediate => (mask(slot.into()), 0),
            _ => (Some(field(Field::Slot).is_none_or(|own| own == u64::from(slot)).into()), 0),
        };
        is_own.is_some_and(|bits| bits & 1 == 1)
            && field(Field::Simd).is_none_or(|own| own == u64::from(simd))
            && at.time >= self.time.saturating_sub(lead)
    }
}

/// When the instruction's last attempt to issue succeeded.
pub(super) fn issue_time(record: &Instruction) -> i64 {
    record.time.wrapping_add(record.stall().into())
}

fn name(wave: &Wave) -> String {
    let Wave { cu, simd, wave_id, begin_time, .. } = wave;
    format!("the wave in cu {cu} simd {simd} slot {wave_id} from t={begin_time}")
}
