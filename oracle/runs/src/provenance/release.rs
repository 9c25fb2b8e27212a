//! Releases of ROCm, and ranges of them.

use std::fmt;

/// A release of ROCm. Patch releases are told apart only where their output differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Release([u8; 3]);

impl Release {
    /// The first release with rocprofv3.
    pub(crate) const V6_2: Self = Self([6, 2, 0]);
    pub(crate) const V6_3: Self = Self([6, 3, 0]);
    pub(crate) const V6_4: Self = Self([6, 4, 0]);
    pub(crate) const V7_0: Self = Self([7, 0, 0]);
    pub(crate) const V7_12: Self = Self([7, 12, 0]);
    pub(crate) const V7_13: Self = Self([7, 13, 0]);
    pub(crate) const V7_14: Self = Self([7, 14, 0]);
    pub(crate) const V10_0: Self = Self([10, 0, 0]);
    pub(crate) const V10_0_1: Self = Self([10, 0, 1]);
    pub(crate) const V10_1: Self = Self([10, 1, 0]);
    pub(crate) const V10_2: Self = Self([10, 2, 0]);
    /// Later than every release, to end a range that is still open.
    const FUTURE: Self = Self([u8::MAX; 3]);
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [major, minor, 0] => write!(formatter, "{major}.{minor}"),
            [major, minor, patch] => write!(formatter, "{major}.{minor}.{patch}"),
        }
    }
}

/// The releases that a file may be from, or that have some behaviour. Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Releases {
    pub(crate) first: Release,
    pub(crate) last: Release,
}

impl Releases {
    pub(crate) const ALL: Self = Self::since(Release::V6_2);

    pub(crate) const fn since(first: Release) -> Self {
        Self::between(first, Release::FUTURE)
    }

    pub(crate) const fn until(last: Release) -> Self {
        Self::between(Release::V6_2, last)
    }

    pub(crate) const fn between(first: Release, last: Release) -> Self {
        Self { first, last }
    }

    /// The releases that fit all of `clues`. A build from between two releases has traits of both,
    /// so clues that contradict each other give the range that lies between them.
    pub(super) fn fitting(clues: impl IntoIterator<Item = Self>) -> Self {
        let Self { first, last } = clues.into_iter().fold(Self::ALL, |range, clue| {
            Self::between(range.first.max(clue.first), range.last.min(clue.last))
        });
        Self::between(first.min(last), first.max(last))
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    /// Whether every release of the range is `release` or a later one.
    pub(crate) fn is_surely_from(self, release: Release) -> bool {
        self.first >= release
    }

    /// Whether some release of the range is `release` or a later one.
    pub(crate) fn may_be_from(self, release: Release) -> bool {
        self.last >= release
    }

    /// The range in words, unless it is every release.
    pub(crate) fn named(self) -> Option<String> {
        (self != Self::ALL).then(|| self.to_string())
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { first, last: Release::FUTURE } => write!(formatter, "{first} or later"),
            Self { first, last } if first == last => write!(formatter, "{first}"),
            Self { first, last } => write!(formatter, "{first} to {last}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Release as R, Releases};

    #[test]
    fn clues_narrow_a_range_and_contradictions_leave_both_sides_open() {
        let fitting = |clues: &[Releases]| Releases::fitting(clues.iter().copied()).to_string();
        assert_eq!(fitting(&[]), "6.2 or later");
        assert_eq!(fitting(&[Releases::since(R::V6_3), Releases::until(R::V6_4)]), "6.3 to 6.4");
        assert_eq!(fitting(&[Releases::since(R::V6_4), Releases::until(R::V6_4)]), "6.4");
        assert_eq!(fitting(&[Releases::since(R::V7_0), Releases::until(R::V6_4)]), "6.4 to 7.0");
        assert_eq!(fitting(&[Releases::since(R::V10_0_1)]), "10.0.1 or later");
    }
}
