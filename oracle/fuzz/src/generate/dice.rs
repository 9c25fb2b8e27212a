//! The many small choices that are not worth a strategy each, such as the gap between two packets.

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// A source of choices. A strategy draws it whole, so that a case is still a function of its seed.
#[derive(Clone, Debug)]
pub(crate) struct Dice(TestRng);

impl Dice {
    pub(crate) fn strategy() -> impl Strategy<Value = Self> + Clone {
        any::<u128>().no_shrink().prop_map(|seed| Self(rng(seed)))
    }

    pub(crate) fn any(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number in `0..bound`, or 0 if that is empty.
    pub(crate) fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.any()) * u128::from(bound)) >> 64) as u64
    }

    pub(crate) fn index(&mut self, len: usize) -> usize {
        self.below(len as u64) as usize
    }

    pub(crate) fn one_in(&mut self, odds: u64) -> bool {
        self.below(odds) == 0
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.index(choices.len())]
    }

    /// A number of at most `bits` bits, each length being as likely as any other.
    pub(crate) fn magnitude(&mut self, bits: u32) -> u64 {
        let length = self.below(u64::from(bits) + 1) as u32;
        self.any().unbounded_shr(64 - length)
    }
}

/// The quickest of proptest's generators. `seed` must be well mixed.
pub(crate) fn rng(seed: u128) -> TestRng {
    TestRng::from_seed(RngAlgorithm::XorShift, &seed.to_le_bytes())
}
