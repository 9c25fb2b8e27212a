//! What the op of an `inst` packet means.

use std::ops::RangeInclusive;

use rocprof_oracle_records::Category;

use crate::Architecture::{self, Gfx10, Gfx11, Gfx12, Gfx1250};
use crate::profile::{Switch, Switches};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Effect {
    /// Nothing that gets a record.
    #[default]
    None,
    Record,
    /// A memory instruction of the neighbouring SIMD.
    OtherSimd,
    /// A record, after which the PC comes from a `new_pc` packet.
    IndirectJump,
    Barrier,
    EnterTrap,
    LeaveTrap,
    /// The first half of a scaled matrix instruction, which shares the record of the second.
    LoadScale,
    /// The last memory instruction met a page fault, and will be issued again.
    Replay,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Op {
    pub(super) effect: Effect,
    pub(super) category: Category,
    pub(super) cycles: u32,
}

/// How fast the chip's slower arithmetic is, from its header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Rates {
    /// Cycles of a 64-bit float instruction.
    pub(super) double: u32,
    /// A further factor for some of those.
    pub(super) derate: u32,
    pub(super) transcendental: u32,
}

pub(super) struct Ops([Op; 512]);

impl Ops {
    #[inline(always)]
    pub(super) fn get(&self, op: u64) -> Op {
        self.0[op as usize % 512]
    }

    pub(super) fn new(architecture: Architecture, rates: Rates, switches: Switches) -> Self {
        let mut ops = Self([Op::default(); _]);
        ops.add_common();
        let global =
            if switches.has(Switch::GlobalIsFlat) { Category::FLAT } else { Category::VMEM };
        match architecture {
            Gfx11 => ops.add_gfx11(rates, global),
            Gfx12 => ops.add_gfx12(rates, global),
            Gfx1250 => ops.add_gfx1250(rates, global),
            _ => ops.add_gfx10(rates, global),
        }
        ops.add_quirks(architecture, switches);
        ops
    }

    pub(super) fn forget_other_simd(&mut self) {
        let others = self.0.iter_mut().filter(|op| op.effect == Effect::OtherSimd);
        others.for_each(|op| *op = Op::default());
    }

    fn add_quirks(&mut self, architecture: Architecture, switches: Switches) {
        if architecture == Gfx10 && switches.has(Switch::Gfx10IgnoresDoubleRate) {
            self.list(12, Category::VALU, &[1, 2, 4, 16, 1, 1]);
        }
        if architecture == Gfx11 && switches.has(Switch::Gfx11IgnoresDoubleRate) {
            self.list(10, Category::VALU, &[1, 4, 1, 2, 4, 16]);
            self.rising_on_other_simd(102..=102, Category::VMEM, 13);
        }
        if architecture == Gfx12 && switches.has(Switch::OtherFlatIsLds) {
            self.rising_on_other_simd(85..=89, Category::LDS, 2);
        }
        if architecture >= Gfx12 && switches.has(Switch::PrefetchIsSalu) {
            self.list(150, Category::SALU, &[1, 1]);
        }
        if architecture == Gfx1250 && switches.has(Switch::Gfx1250LaterOps) {
            self.list(184, Category::VALU, &[4]);
            self.list(187, Category::VALU, &[32]);
        }
    }

    /// Sets the ops from `first` on, one for each entry of `cycles`.
    fn list(&mut self, first: usize, category: Category, cycles: &[u32]) {
        for (op, &cycles) in self.0[first..].iter_mut().zip(cycles) {
            *op = Op { effect: Effect::Record, category, cycles: (cycles as u16).into() };
        }
    }

    /// Sets ops that take one more cycle each, the first of them `cycles`.
    fn rising(&mut self, ops: RangeInclusive<usize>, category: Category, cycles: u32) {
        for (op, cycles) in self.0[ops].iter_mut().zip(cycles..) {
            *op = Op { effect: Effect::Record, category, cycles };
        }
    }

    fn rising_on_other_simd(
        &mut self,
        ops: RangeInclusive<usize>,
        category: Category,
        cycles: u32,
    ) {
        self.rising(ops.clone(), category, cycles);
        self.0[ops].iter_mut().for_each(|op| op.effect = Effect::OtherSimd);
    }

    fn special(&mut self, op: usize, effect: Effect, category: Category) {
        self.0[op] = Op { effect, category, cycles: 1 };
    }

    fn add_common(&mut self) {
        for (category, ops) in [
            (Category::SALU, &[0, 7][..]),
            (Category::SMEM, &[1, 2]),
            (Category::JUMP, &[3]),
            (Category::NEXT, &[4]),
            (Category::CONTEXT, &[8]),
            (Category::MESSAGE, &[9]),
            (Category::VALU, &[18]),
            (Category::LDS, &[41, 110, 111]),
        ] {
            ops.iter().for_each(|&op| self.list(op, category, &[1]));
        }
        self.special(5, Effect::IndirectJump, Category::SALU);
        self.special(6, Effect::EnterTrap, Category::CONTEXT);
        self.special(19, Effect::Barrier, Category::IMMED);
        self.special(117, Effect::LeaveTrap, Category::NONE);
        self.rising(42..=46, Category::LDS, 1);
        for ops in [47..=48, 49..=54, 55..=66, 68..=71] {
            self.rising(ops, Category::VMEM, 1);
        }
        self.rising(72..=78, Category::VMEM, 2);
        self.list(103, Category::BVH, &[8, 9, 11, 12]);
    }

    fn add_gfx10(&mut self, Rates { double, .. }: Rates, global: Category) {
        self.list(10, Category::VALU, &[1, 4]);
        self.list(
            12,
            Category::VALU,
            &[1, 2, 4, 16, 1, 1].map(|cycles| double.wrapping_mul(cycles)),
        );
        self.rising(30..=34, Category::FLAT, 1);
        self.list(35, global, &[1, 1, 2, 3, 4, 5]);
        self.list(112, Category::SALU, &[1, 1]);
    }

    fn add_since_gfx11(&mut self, global: Category) {
        self.rising(28..=32, Category::FLAT, 2);
        self.list(33, global, &[1, 2, 1, 2, 3, 4, 5, 6]);
        self.rising_on_other_simd(80..=84, Category::LDS, 1);
        self.rising_on_other_simd(85..=89, Category::FLAT, 2);
        self.list(114, Category::SALU, &[1]);
        self.list(115, Category::VALU, &[1, 2]);
        self.rising_on_other_simd(119..=119, Category::LDS, 6);
    }

    fn add_gfx11(&mut self, Rates { double, .. }: Rates, global: Category) {
        self.add_since_gfx11(global);
        self.list(10, Category::VALU, &[double, 4, 1, 2, 4, double, 1, 1]);
        self.rising_on_other_simd(90..=101, Category::VMEM, 1);
        self.list(112, Category::SALU, &[1, 1]);
        self.list(118, Category::LDS, &[6]);
    }

    fn add_since_gfx12(&mut self, Rates { transcendental, .. }: Rates, global: Category) {
        self.add_since_gfx11(global);
        self.list(10, Category::VALU, &[1, transcendental, 1, 2, 4, 16]);
        self.rising_on_other_simd(120..=120, Category::LDS, 10);
        self.list(122, Category::MESSAGE, &[1]);
        self.list(135, Category::SALU, &[1, 1, 1]);
        self.list(138, Category::MESSAGE, &[1]);
        self.list(150, Category::SMEM, &[1, 1]);
        self.list(152, Category::SALU, &[3]);
        self.list(153, Category::VALU, &[1]);
        self.list(155, Category::SALU, &[2, 5]);
        self.rising_on_other_simd(188..=221, Category::VMEM, 1);
        self.rising(222..=511, Category::VMEM, 1);
    }

    fn add_gfx12(&mut self, rates: Rates, global: Category) {
        self.add_since_gfx12(rates, global);
        self.list(118, Category::BVH, &[6]);
        self.list(121, Category::BVH, &[10]);
        self.list(140, Category::VALU, &[8, 16, 32, 64]);
        self.list(146, Category::VALU, &[rates.double, rates.double.wrapping_mul(rates.derate)]);
    }

    fn add_gfx1250(&mut self, rates: Rates, global: Category) {
        self.add_since_gfx12(rates, global);
        self.list(16, Category::VALU, &[32, 8]);
        self.rising(26..=27, Category::FLAT, 1);
        self.special(79, Effect::Replay, Category::NONE);
        self.list(157, Category::VMEM, &[1, 1, 1, 2, 2, 3, 5]);
        self.list(169, Category::VALU, &[1]);
        self.list(170, Category::VMEM, &[1, 1]);
        self.list(173, Category::LDS, &[1]);
        self.list(174, Category::MESSAGE, &[1]);
        self.list(175, Category::VALU, &[16, 32, 16, 8, 16, 1, 4, 2]);
        self.special(183, Effect::LoadScale, Category::NONE);
    }
}
