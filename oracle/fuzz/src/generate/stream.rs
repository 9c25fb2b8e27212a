//! A sequence of packets that keeps time: it fills each gap with packets that only move the clock.

use rocprof_oracle_sqtt::Architecture::{self, Gfx9, Gfx1250};
use rocprof_oracle_sqtt::packet::{Field, Kind, Packet};

use super::dice::Dice;
use super::packet;

/// The `misc` packet of gfx9 that takes the clock from the next `timestamp`.
const CLOCK_RESET: u64 = 1;

pub(super) struct Stream {
    architecture: Architecture,
    pub(super) packets: Vec<Packet>,
    pub(super) dice: Dice,
    /// The time of the last packet, in ticks.
    clock: u64,
    /// The gfx9 timestamp that stands for tick 0, if there has been a reset.
    origin: Option<u64>,
}

impl Stream {
    pub(super) fn new(architecture: Architecture, header: Packet, dice: Dice) -> Self {
        let mut packets = Vec::with_capacity(256);
        packets.push(header);
        let mut stream = Self { architecture, packets, dice, clock: 0, origin: None };
        if architecture == Gfx9 && stream.dice.one_in(2) {
            let timestamp = stream.dice.magnitude(44);
            stream.reset_clock(timestamp);
            stream.origin = Some(timestamp + 4);
        }
        stream
    }

    /// Ticks from the last packet to `tick`.
    pub(super) fn gap(&self, tick: u64) -> u64 {
        tick - self.clock
    }

    /// Appends `packet` so that its time is `tick`.
    pub(super) fn at(&mut self, tick: u64, packet: Packet) {
        let room = packet.layout().field(Field::Delta).map_or(0, |delta| delta.max());
        let gap = self.gap(tick);
        let own = if gap <= room { gap } else { self.dice.below(room + 1) };
        self.with_implied_delta(tick, own, packet.with(Field::Delta, own));
    }

    /// The same for a packet that already holds a delta of `own`.
    pub(super) fn with_implied_delta(&mut self, tick: u64, own: u64, packet: Packet) {
        while self.gap(tick) > own {
            self.clock += self.pass(self.gap(tick) - own);
        }
        self.push(packet);
        self.clock = tick;
    }

    /// The last packet, if its time is `tick` and it is of this kind.
    pub(super) fn simultaneous(&mut self, tick: u64, kind: Kind) -> Option<&mut Packet> {
        self.packets.last_mut().filter(|last| self.clock == tick && last.kind() == kind)
    }

    /// Appends a packet that lets some of `ticks` pass, and returns how many.
    fn pass(&mut self, ticks: u64) -> u64 {
        let architecture = self.architecture;
        let delta = |kind, bias: u64, room: u64| {
            let passed = ticks.min(bias + room);
            (packet(architecture, kind).with(Field::Delta, passed - bias), passed)
        };
        let (packet, passed) = match (architecture, ticks, self.origin) {
            (Gfx9, 64.., Some(origin)) if self.dice.one_in(2) => {
                self.reset_clock(origin + 4 * (self.clock + ticks));
                return ticks;
            }
            (Gfx9, ..) => delta(Kind::Misc, 0, 255),
            (Gfx1250, ..=32, _) => delta(Kind::Time, 1, 15),
            (Gfx1250, ..=255, _) => delta(Kind::MediumTime, 0, 255),
            (_, ..4, _) => delta(Kind::Misc, 0, 3),
            (_, ..=40, _) => delta(Kind::Time, 4, 15),
            _ => {
                let timestamp = packet(architecture, Kind::Timestamp).with(Field::Type, 1);
                (timestamp.with(Field::Value, ticks), ticks)
            }
        };
        self.push(packet);
        passed
    }

    fn reset_clock(&mut self, timestamp: u64) {
        self.push(packet(Gfx9, Kind::Misc).with(Field::Type, CLOCK_RESET));
        self.push(packet(Gfx9, Kind::Timestamp).with(Field::Value, timestamp));
    }

    fn push(&mut self, next: Packet) {
        // From gfx12, whatever has an odd tag after an extended start is read as part of it.
        let extensible =
            |last: &Packet| matches!(last.kind(), Kind::WaveStartExt | Kind::Extension);
        if self.architecture >= Architecture::Gfx12
            && self.packets.last().is_some_and(extensible)
            && next.kind() != Kind::Extension
            && (next.bits() & 1 == 1 || matches!(next.kind(), Kind::Nop | Kind::AluExec))
        {
            self.packets.push(packet(self.architecture, Kind::WaveReady));
        }
        self.packets.push(next);
    }
}
