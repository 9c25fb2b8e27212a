//! The common events of a wave, packed into 64 bits so that thousands can be queued.

use bytemuck::{Pod, Zeroable};
use rocprof_oracle_records::{Category, Instruction};

/// What happened to the wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WaveEventKind {
    /// The wave issued an instruction that has a `valu` packet.
    Valu = 0,
    /// The wave issued an instruction that has an `inst` packet, and no effect but its record.
    Inst = 1 << 5,
    /// The wave finished an instruction that needs no execution unit, such as `s_waitcnt`.
    Immediate = 1 << 6,
    /// The wave is ready to issue, and counts as stalled until it does.
    Ready = 1 << 7,
}

impl WaveEventKind {
    /// The bit of a packed event that only this kind sets. `Valu` has none.
    pub(super) const fn bit(self) -> u64 {
        (self as u64) << 48
    }
}

/// One event of one wave, with its time.
///
/// From the low end: the category (8 bits), the cycles since the queues' epoch (24), the duration
/// (16), the kind (8) and the queue (8). Category and duration lie where an [`Instruction`] has them.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct WaveEvent(u64);

impl WaveEvent {
    /// How many cycles after the epoch an event can be.
    pub(super) const SPAN: u64 = 1 << 24;
    pub(super) const READY: Self = Self::new(WaveEventKind::Ready, Category::NONE, 0);
    pub(super) const IMMEDIATE: Self = Self::new(WaveEventKind::Immediate, Category::IMMED, 1);

    /// An event at the epoch, in queue 0.
    pub(super) const fn new(kind: WaveEventKind, category: Category, cycles: u16) -> Self {
        Self(kind.bit() | (cycles as u64) << 32 | category.0 as u64)
    }

    pub(super) const fn valu(cycles: u16) -> Self {
        Self::new(WaveEventKind::Valu, Category::VALU, cycles)
    }

    pub(super) fn in_queue(self, queue: u8) -> Self {
        Self(self.0 | u64::from(queue) << 56)
    }

    /// This event, moved from the epoch to `time`, which is less than [`Self::SPAN`].
    #[inline(always)]
    pub(super) fn at(self, time: u64) -> Self {
        Self(self.0 | time << 8)
    }

    #[inline(always)]
    pub(super) fn is(self, kind: WaveEventKind) -> bool {
        (self.0 >> 48) as u8 == kind as u8
    }

    #[inline(always)]
    pub(super) fn queue(self) -> usize {
        (self.0 >> 56) as usize
    }

    #[inline(always)]
    pub(super) fn category(self) -> Category {
        Category(self.0 as u8)
    }

    #[inline(always)]
    pub(super) fn cycles(self) -> u16 {
        (self.0 >> 32) as u16
    }

    /// Cycles since the epoch.
    #[inline(always)]
    pub(super) fn time(self) -> i64 {
        i64::from(self.0 as u32 >> 8)
    }

    /// The instruction record of this event, after a stall of `stall` cycles.
    #[inline(always)]
    pub(super) fn record(self, epoch: i64, stall: i64) -> Instruction {
        let start = epoch.wrapping_add(self.time()).wrapping_sub(stall);
        let duration = stall.wrapping_add(self.cycles().into());
        Instruction::new(start, self.category(), stall as u32, duration as i32)
    }
}
