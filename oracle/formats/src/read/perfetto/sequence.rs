//! What the packets of one sequence share: interned strings, defaults and clocks.

use rustc_hash::FxHashMap;

use super::annotations::Key;
use super::packet::Packet;
use super::wire::{self, Fields, Malformed, Value};
use crate::id_table::IdTable;
use crate::model::{Category, Name, Position};
use crate::read::Output;

const BOOT_TIME: u64 = 6;

#[derive(Default)]
pub(super) struct Sequence {
    pub(super) categories: FxHashMap<u64, Category>,
    pub(super) names: IdTable<Name>,
    pub(super) annotation_names: FxHashMap<u64, (Key, Name)>,
    pub(super) annotation_values: IdTable<Name>,
    pub(super) default_track: u64,
    default_clock: Option<u64>,
    clocks: FxHashMap<u64, Clock>,
}

/// A clock, tied to boot time by a snapshot.
struct Clock {
    offset: u64,
    unit: u64,
    /// The latest reading of a clock whose timestamps are increments.
    latest: Option<u64>,
}

impl Sequence {
    /// Takes in what `packet` says for the packets from it on.
    #[inline]
    pub(super) fn update(
        &mut self,
        packet: &Packet<'_>,
        position: Position,
        output: &mut Output<'_>,
    ) -> Result<(), Malformed> {
        if packet.clears_state {
            *self = Self { clocks: std::mem::take(&mut self.clocks), ..Self::default() };
        }
        if let Some(defaults) = packet.defaults {
            [self.default_clock] = wire::integers(defaults, [58])?;
            let [track] = wire::integers(wire::last(defaults, 11)?.unwrap_or_default(), [11])?;
            self.default_track = track.unwrap_or_default();
        }
        if let Some(snapshot) = packet.clock_snapshot {
            self.set_clocks(snapshot)?;
        }
        packet.interned.map_or(Ok(()), |interned| self.intern(interned, position, output))
    }

    fn intern(
        &mut self,
        data: &[u8],
        at: Position,
        output: &mut Output<'_>,
    ) -> Result<(), Malformed> {
        let mut fields = Fields(data);
        while let Some(field) = fields.next()? {
            let (table @ (1..=3 | 29), Value::Bytes(entry)) = field else { continue };
            let id = wire::integers(entry, [1])?[0].unwrap_or_default();
            let text = output.name(wire::last(entry, 2)?.unwrap_or_default(), at);
            match table {
                1 => drop(self.categories.insert(id, Category::from_name(&text))),
                2 => self.names.insert(id, text, &output.text_budget),
                3 => drop(self.annotation_names.insert(id, (Key::named(&text), text))),
                _ => self.annotation_values.insert(id, text, &output.text_budget),
            }
        }
        Ok(())
    }

    fn set_clocks(&mut self, snapshot: &[u8]) -> Result<(), Malformed> {
        let mut readings = Vec::new();
        wire::each(snapshot, 1, |clock| {
            readings.push(wire::integers(clock, [1, 2, 3, 4])?.map(Option::unwrap_or_default));
            Ok(())
        })?;
        let Some(&[_, boot_time, ..]) = readings.iter().find(|[id, ..]| *id == BOOT_TIME) else {
            return Ok(());
        };
        for [id, time, is_incremental, unit] in readings {
            let unit = unit.max(1);
            let offset = boot_time.wrapping_sub(time.wrapping_mul(unit));
            self.clocks
                .insert(id, Clock { offset, unit, latest: (is_incremental != 0).then_some(time) });
        }
        Ok(())
    }

    /// The packet's time in nanoseconds since boot, if it has one on a clock that is known.
    #[inline]
    pub(super) fn time(&mut self, packet: &Packet<'_>) -> Option<u64> {
        let mut time = packet.timestamp?;
        let id = packet.clock_id.or(self.default_clock).unwrap_or(BOOT_TIME);
        if id == BOOT_TIME {
            return Some(time);
        }
        let clock = self.clocks.get_mut(&id)?;
        if let Some(latest) = &mut clock.latest {
            *latest = latest.wrapping_add(time);
            time = *latest;
        }
        Some(time.wrapping_mul(clock.unit).wrapping_add(clock.offset))
    }
}
