//! The two long packets that come in bursts, and which of them the engine needs.
//!
//! Around each dispatch lie hundreds of register writes and `misc` packets that change no record.
//! In a short trace they are most of the work. Both have the same tag and length on every
//! architecture, so the CPU can step over them without waiting for a table.

use super::format::MiscBits;
use crate::Architecture::Gfx10;
use crate::packet::{Field, Kind, Layout};
use crate::profile::Switches;
use crate::waves::registers::is_heeded;

pub(super) const MISC: &Layout = Layout::of(Gfx10, Kind::Misc).expect("gfx10 has this kind");
pub(super) const REG: &Layout = Layout::of(Gfx10, Kind::Reg).expect("gfx10 has this kind");

#[inline(always)]
pub(super) fn starts_with(word: u64, layout: &Layout) -> bool {
    word as u8 & ((1 << layout.tag_bits) - 1) == layout.tag
}

/// Tells the packets that can change a record from those that only move the clock.
#[derive(Clone, Copy)]
pub(super) struct Filter {
    misc_flags: u64,
    keeps_all: bool,
}

impl Filter {
    /// With `keeps_all`, for a decoder in which the mere presence of a token matters.
    pub(super) fn new(switches: Switches, keeps_all: bool) -> Self {
        Self { misc_flags: MiscBits::heeded_in_any_version(switches), keeps_all }
    }

    #[inline(always)]
    pub(super) fn keeps_misc(self, word: u64) -> bool {
        self.keeps_all | (word & self.misc_flags != 0)
    }

    #[inline(always)]
    pub(super) fn keeps_reg(self, word: u64) -> bool {
        self.keeps_all
            | is_heeded(const { Layout::bits_of(Gfx10, Kind::Reg, Field::Address) }.of(word))
    }
}
