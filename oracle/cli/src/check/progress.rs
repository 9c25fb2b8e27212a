//! How far a check has come.

/// A step of a [`Check`](crate::Check), told from whichever thread made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// The inputs were found.
    Started {
        /// The size of them all.
        bytes: u64,
    },
    /// One input is done.
    Checked {
        /// Its size.
        bytes: u64,
    },
    /// More of a run was read.
    Read {
        /// How many records more.
        records: u64,
    },
}
