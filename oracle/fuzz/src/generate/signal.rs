//! What a shader engine has to report, before it is put into an architecture's packets.

use super::program::CodeObject;

/// A wave slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Place {
    /// The shader array; always 0 on gfx9.
    pub(super) array: u8,
    /// The compute unit, or from gfx10 the workgroup processor.
    pub(super) unit: u8,
    pub(super) simd: u8,
    pub(super) slot: u8,
}

impl Place {
    /// The `cu` of its records.
    pub(super) fn cu(self) -> u8 {
        self.array << 7 | self.unit
    }
}

/// The hardware queue that launches a wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Queue {
    pub(super) me: u8,
    pub(super) pipe: u8,
}

/// Something that one wave did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WaveSignal {
    Start {
        queue: Queue,
        entry: u64,
    },
    End,
    Save,
    Restore,
    /// It has an instruction that cannot issue yet.
    Stalled,
    /// It issued an instruction, whose opcode follows later (gfx9).
    Issued,
    Immediate,
    Valu,
    Op(u16),
    NewPc(u64),
    Data {
        value: u32,
        immediate: bool,
        privileged: bool,
    },
}

/// Something that concerns no one wave.
#[derive(Clone, Copy, Debug)]
pub(super) enum EngineSignal {
    Load(CodeObject),
    SaveContext,
    Realtime,
    RealtimeFrequency,
    Counters,
    CounterInterval,
    OtherSimd,
    Loss,
    /// A packet that bears on no wave.
    Noise,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Signal {
    Wave(Place, WaveSignal),
    Engine(EngineSignal),
}

/// A signal and its time in ticks, the steps of an architecture's packet clock.
pub(super) type Timed = (u64, Signal);
