//! Statistics by name, in a form whose size does not depend on the number of names.

use super::Name;

/// Sums of calls and of durations, each weighted by a hash of its name.
///
/// Two sheets of statistics have the same checksum if every name has the same calls and the same
/// total in both, however those are split into rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NameChecksum {
    /// Of the numbers of calls.
    pub calls: u64,
    /// Of the total durations.
    pub total: u64,
}

impl NameChecksum {
    /// The checksum of `calls` records of one name, which take `total` nanoseconds.
    #[inline]
    pub fn of(name: &Name, calls: u64, total: u64) -> Self {
        // An odd weight loses no bit of what it multiplies.
        let weight = name.digest() | 1;
        Self { calls: weight.wrapping_mul(calls), total: weight.wrapping_mul(total) }
    }

    /// Takes in further records.
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.calls = self.calls.wrapping_add(other.calls);
        self.total = self.total.wrapping_add(other.total);
    }
}
