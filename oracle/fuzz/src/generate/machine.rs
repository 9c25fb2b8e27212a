//! The settings of a capture, which its header records.

use proptest::prelude::*;
use rocprof_oracle_sqtt::Architecture;
use rocprof_oracle_sqtt::packet::{Field, Packet};

use super::dice::Dice;
use super::signal::Place;

#[derive(Clone, Copy, Debug)]
pub(super) struct Machine {
    pub(super) architecture: Architecture,
    /// The traced unit and, from gfx10, its traced SIMD.
    pub(super) target: Place,
    pub(super) wave64: bool,
    /// Memory instructions can fault and be tried again (XNACK).
    pub(super) page_faults: bool,
    /// Some waves start with `wave_start_ext`.
    pub(super) extended_starts: bool,
    /// `s_barrier_wait` need not give a packet (gfx12).
    pub(super) barrier_wait_excluded: bool,
}

pub(super) fn machine(architecture: Architecture) -> impl Strategy<Value = Machine> + Clone {
    let rare = prop::bool::weighted;
    (Dice::strategy(), rare(0.2), rare(0.2), rare(0.08), any::<bool>()).prop_map(
        move |(mut dice, wave64, page_faults, extended_starts, excluded)| Machine {
            architecture,
            target: Place::random(architecture, &mut dice),
            wave64,
            page_faults,
            extended_starts: extended_starts && architecture != Architecture::Gfx9,
            barrier_wait_excluded: excluded && architecture == Architecture::Gfx12,
        },
    )
}

impl Machine {
    /// A header for these settings, with any value in each other field.
    pub(super) fn header(&self, dice: &mut Dice) -> Packet {
        let version = match self.architecture {
            Architecture::Gfx9 => Some(4 + dice.below(3)),
            Architecture::Gfx10 => Some(1 + dice.below(2)),
            _ => None,
        };
        let header = self.target.stamp(Packet::header(self.architecture));
        let free =
            [Field::ShaderEngine, Field::DoubleBuffer, Field::ExecTracking, Field::FastTrans];
        (free.into_iter().fold(header, |header, field| header.with(field, dice.any())))
            .with(Field::Version, version.or(header.get(Field::Version)).unwrap_or(0))
            .with(Field::Signature, dice.pick(&[0, 0x11]))
            .with(Field::DpRate, 1 + dice.below(6))
            .with(Field::DpDerate, dice.below(3))
            .with(Field::NoBarrierWait, self.barrier_wait_excluded.into())
    }

    pub(super) fn is_gfx9(&self) -> bool {
        self.architecture == Architecture::Gfx9
    }

    /// Shader cycles to a tick of the packet clock.
    pub(super) fn cycles(&self, ticks: u64) -> i64 {
        ticks as i64 * if self.is_gfx9() { 4 } else { 1 }
    }

    /// The slot of that number on the traced unit. gfx9 traces all four of its SIMDs.
    pub(super) fn traced(&self, place: Place) -> Place {
        let simd = if self.is_gfx9() { place.simd } else { self.target.simd };
        Place { simd, slot: place.slot, ..self.target }
    }

    pub(super) fn is_traced(&self, place: Place) -> bool {
        self.traced(place) == place
    }
}

impl Place {
    /// `packet`, with as much of this place as it has fields for.
    pub(super) fn stamp(self, packet: Packet) -> Packet {
        (packet.with(Field::ShaderArray, self.array.into()).with(Field::Cu, self.unit.into()))
            .with(Field::Simd, self.simd.into())
            .with(Field::Slot, self.slot.into())
    }

    /// Any slot, but mostly a low one, so that waves meet in a SIMD and follow each other in a slot.
    pub(super) fn random(architecture: Architecture, dice: &mut Dice) -> Self {
        let (arrays, units, slots) = match architecture {
            Architecture::Gfx9 => (1, 16, 10),
            Architecture::Gfx1250 => (2, 16, 16),
            _ => (2, 8, 16),
        };
        let mut mostly_low = |low, all| {
            let bound = if dice.one_in(3) { all } else { low };
            dice.below(bound) as u8
        };
        Self {
            array: mostly_low(arrays, arrays),
            unit: mostly_low(2, units),
            simd: mostly_low(1, 4),
            slot: mostly_low(4, slots),
        }
    }
}
