//! Which packet types and opcodes the cases of a campaign held.

use std::collections::BTreeMap;

use rocprof_oracle_sqtt::Architecture;
use rocprof_oracle_sqtt::packet::{Field, Kind, Layout};
use serde::Serialize;

use crate::splice;

/// How often each value was met, and which never were.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reach<T: Ord> {
    /// Packets for each value that was met.
    pub reached: BTreeMap<T, u64>,
    /// The values that the architecture can express and no case held.
    pub missed: Vec<T>,
}

impl<T: Ord> Reach<T> {
    fn of(counts: impl Iterator<Item = (T, u64)>) -> Self {
        let (reached, missed): (BTreeMap<_, _>, _) = counts.partition(|&(_, count)| count > 0);
        Self { reached, missed: missed.into_keys().collect() }
    }
}

/// Counts of packets, indexed by kind and by opcode.
#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    kinds: Vec<u64>,
    opcodes: Vec<u64>,
}

impl Coverage {
    pub(crate) fn count(&mut self, trace: &[u8]) {
        for packet in splice::packets(trace).map(|located| located.packet) {
            add(&mut self.kinds, packet.kind() as usize, 1);
            if packet.kind() == Kind::Inst {
                add(&mut self.opcodes, packet.get(Field::Op).unwrap_or(0) as usize, 1);
            }
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        for (ours, theirs) in [(&mut self.kinds, &other.kinds), (&mut self.opcodes, &other.opcodes)]
        {
            theirs.iter().enumerate().for_each(|(index, &count)| add(ours, index, count));
        }
    }

    pub(crate) fn packet_types(&self, architecture: Architecture) -> Reach<&'static str> {
        let count = |kind| self.kinds.get(kind as usize).copied().unwrap_or(0);
        Reach::of(Layout::all(architecture).map(|layout| (layout.kind.name(), count(layout.kind))))
    }

    /// Of every value that the field can hold, since the unassigned ones must be handled too.
    pub(crate) fn opcodes(&self, architecture: Architecture) -> Reach<u64> {
        let field = Layout::of(architecture, Kind::Inst).and_then(|layout| layout.field(Field::Op));
        let count = |op| self.opcodes.get(op as usize).copied().unwrap_or(0);
        Reach::of((0..=field.map_or(0, |bits| bits.max())).map(|op| (op, count(op))))
    }
}

fn add(counts: &mut Vec<u64>, index: usize, count: u64) {
    if counts.len() <= index {
        counts.resize(index + 1, 0);
    }
    counts[index] += count;
}
