//! What each writer does to the records of kernels and memory, which readers leave as it is.

use super::{Format, Writer};

/// A way in which a writer changes every record of some kind. The comparison and `convert` both
/// undo it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quirk {
    /// A kernel is named by its demangled descriptor symbol, which ends in `.kd`.
    DescriptorNames,
    /// A kernel has one name, which is its new one after `--kernel-rename`.
    ShownNamesOnly,
    /// A kernel's queue is its handle less 1. This came with streams, in ROCm 7.0, and holds only
    /// for files that have them.
    LoweredQueues,
    /// Queues are numbered from 0, not by handle.
    RankedQueues,
    /// `LDS_Block_Size` is the symbol's size rounded up, not the size of the dispatch.
    StaticLds,
    /// Every kernel has the counter totals of its whole process.
    CounterTotals,
    /// Scratch memory is listed among the allocations.
    ScratchAsAllocation,
}

impl Quirk {
    /// Whether the files that `writer` makes in `format` have it.
    #[inline]
    pub fn is_in(self, format: Format, writer: Writer) -> bool {
        use Format::{Csv, Otf2, Perfetto};
        use Writer::{ConvertedCpp, ConvertedPython, Direct, Oracle};
        matches!(
            (self, format, writer),
            (Self::DescriptorNames | Self::LoweredQueues, Perfetto, Direct)
                | (Self::ShownNamesOnly, Csv | Otf2, Direct)
                | (Self::RankedQueues, Otf2, Direct | ConvertedCpp)
                | (Self::StaticLds, Csv, Direct | Oracle)
                | (Self::CounterTotals, Perfetto, ConvertedCpp)
                | (Self::ScratchAsAllocation, _, ConvertedCpp | ConvertedPython)
        )
    }
}
