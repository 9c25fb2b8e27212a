//! One number that stands for the values of all the hardware instances of a counter.
//!
//! Old versions of SQLite misread the last bits of a decimal. So the low half of the digest covers
//! the exact values, and the high half the values without those bits.

use crate::evidence::mix;

const UNRELIABLE_MANTISSA_BITS: u32 = 12;

/// The digest of `values`, in any order.
pub(crate) fn digest(values: impl Iterator<Item = f64>) -> u64 {
    let (mut rounded, mut exact) = (0_u32, 0_u32);
    for value in values {
        // Adding 0 turns -0 into 0.
        let bits = (value + 0.0).to_bits();
        let half = 1 << (UNRELIABLE_MANTISSA_BITS - 1);
        let kept = bits.wrapping_add(half) >> UNRELIABLE_MANTISSA_BITS;
        rounded = rounded.wrapping_add(mix([kept]) as u32);
        exact = exact.wrapping_add(mix([bits]) as u32);
    }
    u64::from(rounded) << u32::BITS | u64::from(exact)
}

/// The digest of the values of two digests together.
pub(crate) fn combine(one: u64, other: u64) -> u64 {
    let half = |shift: u32| ((one >> shift) as u32).wrapping_add((other >> shift) as u32);
    u64::from(half(u32::BITS)) << u32::BITS | u64::from(half(0))
}

/// Whether two digests are of values that differ only in their unreliable bits.
pub(super) fn are_close(one: u64, other: u64) -> bool {
    one >> u32::BITS == other >> u32::BITS
}
