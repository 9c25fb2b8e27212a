//! Undoes, as far as a file allows, what its writer did to the records.

use std::sync::Arc;

use super::run::symbol_of;
use crate::{Category, Contents, Event, Format, KernelSymbol, Quirk, Writer};

/// What must be undone in the events of one file before they are written in another layout.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quirks {
    origin: Option<(Format, Writer)>,
    /// The kernel file of ROCm 6 has the dispatch's own size, under another name.
    has_lds_blocks: bool,
}

impl Quirks {
    /// The quirks of the file that [`peek`](crate::peek) found these `contents` in.
    pub fn of(format: Format, contents: &Contents) -> Self {
        let mut columns = contents.columns.values().flatten();
        Self {
            origin: contents.writer.map(|writer| (format, writer)),
            has_lds_blocks: columns.any(|name| name.eq_ignore_ascii_case("LDS_Block_Size")),
        }
    }

    fn has(self, quirk: Quirk) -> bool {
        self.origin.is_some_and(|(format, writer)| quirk.is_in(format, writer))
    }

    /// Restores the fields that can be restored, and clears those that mean something else. Kernel
    /// times that Perfetto's writers have moved stay moved.
    pub fn undo(self, event: &mut Event) {
        if self.has(Quirk::ScratchAsAllocation)
            && event.category == Category::MemoryAllocation
            && event.name.as_ref().is_some_and(|name| name.starts_with("SCRATCH_"))
        {
            event.category = Category::ScratchMemory;
        }
        if !matches!(event.category, Category::KernelDispatch | Category::CounterCollection) {
            return;
        }
        if self.has(Quirk::DescriptorNames) {
            let shown = event.name.clone().unwrap_or_default();
            let name = shown.strip_suffix(" [clone .kd]").or(shown.strip_suffix(".kd"));
            event.name = Some(name.unwrap_or(&shown).into());
            let symbol = KernelSymbol { demangled: Some(shown), ..symbol_of(event) };
            event.symbol = Some(Arc::new(symbol));
        }
        if self.has(Quirk::LoweredQueues) && event.stream.is_some() {
            event.queue = event.queue.and_then(|queue| queue.checked_add(1));
        }
        if self.has(Quirk::RankedQueues) {
            event.queue = None;
        }
        if self.has(Quirk::StaticLds) && self.has_lds_blocks {
            event.symbol = Some(Arc::new(symbol_of(event)));
            event.lds_size = None;
        }
        if self.has(Quirk::CounterTotals) {
            event.counters.clear();
        }
    }
}
