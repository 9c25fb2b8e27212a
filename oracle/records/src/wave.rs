//! A traced wave, with its timeline and instructions.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::{Category, Pc, WaveState};

/// One wave of the traced compute unit, from start to end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Wave {
    /// The compute unit, as in [`Occupancy::cu`](crate::Occupancy::cu).
    pub cu: u8,
    /// The SIMD in that unit.
    pub simd: u8,
    /// The slot in that SIMD.
    pub wave_id: u8,
    /// How many context saves and restores it went through.
    pub contexts: u8,
    /// `me << 4 | pipe` of its launch. Zero before 0.2, like the next two fields.
    pub dispatcher: u8,
    /// The workgroup.
    pub workgroup: u8,
    /// The cluster.
    pub cluster: u8,
    /// When it started.
    pub begin_time: i64,
    /// When it ended.
    pub end_time: i64,
    /// Its states, one after the other from `begin_time`.
    pub timeline: Vec<TimelineEntry>,
    /// What it executed, in order.
    pub instructions: Vec<Instruction>,
}

/// A stretch of time that a wave spent in one state.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Pod, Zeroable,
)]
#[repr(C)]
pub struct TimelineEntry {
    /// The state.
    pub state: WaveState,
    /// For how long.
    pub duration: i32,
}

/// One execution of an instruction.
///
/// A trace holds hundreds of millions of these, so category and stall share a word, as they do in
/// AMD's C interface, whose layout this is.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct Instruction {
    category_and_stall: u32,
    /// Cycles from `time` to its end, the stall included.
    pub duration: i32,
    /// The first attempt to issue it.
    pub time: i64,
    /// Its place, or [`Pc::UNKNOWN`].
    pub pc: Pc,
}

impl Instruction {
    /// An instruction with no place yet. Only the low 24 bits of `stall` are kept.
    #[inline]
    pub const fn new(time: i64, category: Category, stall: u32, duration: i32) -> Self {
        Self { category_and_stall: stall << 8 | category.0 as u32, duration, time, pc: Pc::UNKNOWN }
    }

    /// The same instruction, placed at `pc`.
    #[inline]
    pub const fn at(self, pc: Pc) -> Self {
        Self { pc, ..self }
    }

    /// Its kind.
    #[inline]
    pub const fn category(&self) -> Category {
        Category(self.category_and_stall as u8)
    }

    /// Cycles from `time` to the issue that succeeded.
    #[inline]
    pub const fn stall(&self) -> u32 {
        self.category_and_stall >> 8
    }

    /// `time + duration`.
    #[inline]
    pub const fn end(&self) -> i64 {
        self.time.wrapping_add(self.duration as i64)
    }

    /// Changes its kind.
    #[inline]
    pub const fn set_category(&mut self, category: Category) {
        self.category_and_stall = self.category_and_stall & !0xff | category.0 as u32;
    }

    /// Changes its stall. Only the low 24 bits are kept.
    #[inline]
    pub const fn set_stall(&mut self, stall: u32) {
        self.category_and_stall = stall << 8 | self.category_and_stall & 0xff;
    }
}

impl fmt::Debug for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { time, duration, pc, .. } = self;
        let (category, stall) = (self.category(), self.stall());
        write!(f, "time={time} {category} stall={stall} duration={duration} pc={pc}")
    }
}
