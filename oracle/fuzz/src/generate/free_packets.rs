//! Valid packets with any fields, biased towards the values that reach a wave.

use rocprof_oracle_records::Listing;
use rocprof_oracle_sqtt::Architecture::{self, Gfx9};
use rocprof_oracle_sqtt::packet::{Field, Kind, Layout, Packet};

use super::dice::Dice;
use super::machine::Machine;
use super::program::{CodeObject, OBJECT_BYTES};
use super::signal::Queue;
use super::{packet, registers};

/// A packet, or a few that only mean something together.
#[derive(Clone, Copy, Debug)]
pub(super) enum Piece {
    One(&'static Layout),
    Entry,
    Marker,
    /// On gfx9 a clock reset with its timestamp, or a reading of the constant-rate clock.
    Clock,
}

/// The pieces of an architecture, each repeated by its weight.
pub(super) fn pieces(architecture: Architecture) -> Vec<Piece> {
    let weight = |kind| match (kind, architecture) {
        (Kind::Header, Gfx9) => 0,
        (Kind::Inst | Kind::Issue, _) => 60,
        (Kind::Valu | Kind::ImmOne | Kind::WaveReady, _) => 12,
        (Kind::WaveStart | Kind::WaveEnd | Kind::Perf | Kind::Time, _) => 8,
        (Kind::Immediate | Kind::NewPc | Kind::Timestamp | Kind::Misc | Kind::Reg, _) => 6,
        (Kind::Header | Kind::Extension, _) => 1,
        _ => 2,
    };
    let clocks = if architecture == Gfx9 { 4 } else { 0 };
    (Layout::all(architecture).map(|layout| (Piece::One(layout), weight(layout.kind))))
        .chain([(Piece::Entry, 2), (Piece::Marker, 4), (Piece::Clock, clocks)])
        .flat_map(|(piece, weight)| std::iter::repeat_n(piece, weight))
        .collect()
}

/// Fills in packets so that they are likely to concern the traced waves and the program.
pub(super) struct Improviser<'a> {
    pub(super) machine: Machine,
    pub(super) objects: &'a [CodeObject],
    /// Where instructions are in memory.
    pub(super) addresses: Vec<u64>,
    pub(super) dice: Dice,
}

impl<'a> Improviser<'a> {
    pub(super) fn new(
        machine: Machine,
        objects: &'a [CodeObject],
        listing: &Listing,
        dice: Dice,
    ) -> Self {
        let base = |id| {
            objects.iter().find(|object| id != 0 && object.id == id).map_or(0, |object| object.base)
        };
        let addresses = listing.iter().map(|(pc, ..)| base(pc.code_object) + pc.address).collect();
        Self { machine, objects, addresses, dice }
    }

    pub(super) fn piece(&mut self, piece: Piece) -> Vec<Packet> {
        let architecture = self.machine.architecture;
        match piece {
            Piece::One(layout) => vec![self.packet(layout)],
            Piece::Entry => registers::entry(architecture, self.queue(), self.address()).into(),
            Piece::Marker => {
                let words = self.marker();
                self.userdata(registers::MARKERS, &words)
            }
            Piece::Clock if self.dice.one_in(2) => {
                let reset = self.of_kind(Kind::Misc).with(Field::Type, 1);
                vec![reset, self.of_kind(Kind::Timestamp)]
            }
            Piece::Clock => {
                let [low, high, sync] = [(); 3].map(|()| self.dice.magnitude(32) as u32);
                self.userdata(registers::CLOCK, &[registers::CLOCK_READING, low, high, sync])
            }
        }
    }

    pub(super) fn of_kind(&mut self, kind: Kind) -> Packet {
        self.packet(packet(self.machine.architecture, kind).layout())
    }

    pub(super) fn userdata(&mut self, address: u64, words: &[u32]) -> Vec<Packet> {
        let (architecture, queue) = (self.machine.architecture, self.queue());
        // Only gfx10 takes these from a write that is flagged as compute.
        let compute = self.dice.one_in(16).into();
        let write = |&word| {
            registers::userdata(architecture, queue, address, word).with(Field::Compute, compute)
        };
        words.iter().map(write).collect()
    }

    /// `packet` with a new value in one of its fields.
    pub(super) fn vary(&mut self, packet: Packet) -> Packet {
        let layout = packet.layout();
        match layout.fields.get(self.dice.index(layout.fields.len())) {
            Some(&(field, bits)) => packet.with(field, self.value(layout.kind, field, bits.max())),
            None => packet,
        }
    }

    pub(super) fn packet(&mut self, layout: &'static Layout) -> Packet {
        let unnamed = if self.dice.one_in(4) { self.dice.any().into() } else { 0 };
        layout.fields.iter().fold(Packet::from_bits(layout, unnamed), |packet, &(field, bits)| {
            packet.with(field, self.value(layout.kind, field, bits.max()))
        })
    }

    fn value(&mut self, kind: Kind, field: Field, max: u64) -> u64 {
        let Machine { architecture, target, .. } = self.machine;
        let (odds_of_any, likely) = match (field, kind) {
            (Field::Version, _) => (16, Packet::header(architecture).get(field).unwrap_or(0)),
            (Field::ShaderArray, _) => (8, target.array.into()),
            (Field::Cu, _) => (8, target.unit.into()),
            (Field::Simd, _) => (8, target.simd.into()),
            // A slot above 9 ends the decode of a gfx9 trace.
            (Field::Slot, _) if architecture == Gfx9 => {
                (400, self.dice.pick(&[0, 0, 0, 0, 1, 1, 1, 2, 5, 9]))
            }
            (Field::Slot, _) => (10, self.dice.pick(&[0, 0, 0, 1, 1, 2])),
            (Field::Slots, Kind::Issue) => {
                (8, self.dice.pick(&[1, 2, 2, 2, 3, 4, 8, 8, 10, 12, 34, 39]))
            }
            (Field::Slots, _) => (8, 1 + self.dice.below(7)),
            (Field::Op, _) => (2, self.common_op()),
            (Field::Count, _) if self.dice.one_in(5) => (8, 63 + self.dice.below(15)),
            (Field::Count, _) => (16, 32),
            (Field::Me | Field::Pipe, _) => {
                (8, u64::from(field == Field::Me && self.inverts_me(kind)))
            }
            (Field::Address, Kind::NewPc) => (16, self.address() / 4),
            (Field::Address, _) => (8, self.register()),
            (Field::Value, Kind::Timestamp) => {
                let bits = if self.dice.one_in(30) { 52 } else { 12 };
                return self.dice.magnitude(bits);
            }
            (Field::Value, Kind::Reg) => (2, self.marker_word().into()),
            (Field::Value, _) => (2, self.dice.magnitude(8)),
            (Field::Id, _) => (2, self.dice.pick(&[0x04, 0x06, 0x07, 0x14, 0x16, 0x28, 0x36])),
            // These two end what can be learnt from the waves that are running.
            (Field::SaveContext | Field::Error, _) => (3, 0),
            (Field::Type, Kind::Misc) => (2, 0),
            _ => (1, 0),
        };
        if self.dice.one_in(odds_of_any) { self.dice.any() & max } else { likely }
    }

    fn inverts_me(&self, kind: Kind) -> bool {
        self.machine.is_gfx9() && kind != Kind::WaveStart
    }

    /// An opcode of those that control flow, or that most programs use.
    fn common_op(&mut self) -> u64 {
        self.dice.pick(match self.machine.architecture {
            Gfx9 => &[0, 1, 1, 2, 4, 5, 5, 5, 6, 7, 12, 13, 14, 15, 15, 28][..],
            _ => &[0, 0, 1, 3, 4, 5, 6, 9, 11, 19, 19, 33, 41, 79, 117, 117, 122, 183],
        })
    }

    fn register(&mut self) -> u64 {
        use registers::*;
        let setting = self.dice.pick(DISPATCH_SETTINGS);
        self.dice.pick(&[
            MARKERS,
            MARKERS,
            CLOCK,
            ENTRY_LOW,
            ENTRY_HIGH,
            DISPATCH_INITIATOR,
            setting,
            setting,
        ])
    }

    fn marker_word(&mut self) -> u32 {
        let header = self.dice.below(8) | self.dice.below(8) << 8 | self.dice.magnitude(3) << 12;
        self.dice.pick(&[header as u32, header as u32, registers::MAGIC, registers::CLOCK_READING])
    }

    /// A load or unload that touches the program's code objects, or a word about the agent.
    fn marker(&mut self) -> Vec<u32> {
        let CodeObject { id, base, .. } = self.dice.pick(self.objects);
        let id = if self.dice.one_in(3) { self.dice.below(4) } else { id };
        let shift = self.dice.pick(&[0, 0, 0, 0x100, OBJECT_BYTES / 2, OBJECT_BYTES]);
        let load =
            registers::load(CodeObject { id, base: base + shift, preloaded: self.dice.one_in(2) });
        match self.dice.below(8) {
            0 => vec![registers::MAGIC],
            1 => vec![registers::realtime_frequency(self.dice.magnitude(20) as u32)],
            2 => vec![registers::counter_interval(self.dice.magnitude(9) as u32)],
            3 | 4 => registers::unload(id),
            // Without its first words a load takes the size, and perhaps the address, of the last.
            5 => load[4 * self.dice.index(3)..].into(),
            _ => load,
        }
    }

    fn queue(&mut self) -> Queue {
        let any = Queue { me: self.dice.below(2) as u8, pipe: self.dice.below(4) as u8 };
        if self.dice.one_in(8) { any } else { Queue::default() }
    }

    fn address(&mut self) -> u64 {
        self.addresses.get(self.dice.index(self.addresses.len())).copied().unwrap_or(0)
    }
}
