//! The common things that a wave does, small enough to be queued by the thousand.

use bytemuck::{Pod, Zeroable};
use rocprof_oracle_records::{Category, Instruction};

/// A kind of deed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Act {
    /// The wave issued an instruction that has a `valu` packet.
    Valu = 0,
    /// It issued one that has an `inst` packet, and does nothing but leave a record.
    Inst = 1 << 5,
    /// It finished an instruction that needs no unit.
    Immediate = 1 << 6,
    /// It could issue from now on.
    Ready = 1 << 7,
}

impl Act {
    /// The bit of a deed that is set for this act alone.
    pub(super) const fn bit(self) -> u64 {
        (self as u64) << 48
    }
}

/// What a wave did, and when.
///
/// From the low end: the category (8 bits), the time since the epoch of its queue (24), the cycles
/// (16), the act (8) and the queue (8). Category and cycles are where a record has them.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Deed(u64);

impl Deed {
    /// How many cycles after the epoch a deed can be.
    pub(super) const SPAN: u64 = 1 << 24;
    pub(super) const READY: Self = Self::new(Act::Ready, Category::NONE, 0);
    pub(super) const IMMEDIATE: Self = Self::new(Act::Immediate, Category::IMMED, 1);

    /// A deed at the epoch, in queue 0.
    pub(super) const fn new(act: Act, category: Category, cycles: u16) -> Self {
        Self(act.bit() | (cycles as u64) << 32 | category.0 as u64)
    }

    pub(super) const fn valu(cycles: u16) -> Self {
        Self::new(Act::Valu, Category::VALU, cycles)
    }

    pub(super) fn in_queue(self, queue: u8) -> Self {
        Self(self.0 | u64::from(queue) << 56)
    }

    /// This deed, moved from the epoch to `time`, which is less than [`Self::SPAN`].
    #[inline(always)]
    pub(super) fn at(self, time: u64) -> Self {
        Self(self.0 | time << 8)
    }

    #[inline(always)]
    pub(super) fn is(self, act: Act) -> bool {
        (self.0 >> 48) as u8 == act as u8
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

    /// Its record, if it waited for `stall` cycles.
    #[inline(always)]
    pub(super) fn record(self, epoch: i64, stall: i64) -> Instruction {
        let start = epoch.wrapping_add(self.time()).wrapping_sub(stall);
        let duration = stall.wrapping_add(self.cycles().into());
        Instruction::new(start, self.category(), stall as u32, duration as i32)
    }
}
