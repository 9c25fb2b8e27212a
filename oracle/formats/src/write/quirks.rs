//! Undoes, as far as a file allows, what its writer did to the records.

use std::sync::Arc;

use super::run::symbol_of;
use crate::{AgentRef, Category, Contents, Event, Format, KernelSymbol, Writer};

/// What must be undone in the events of one file before they are written in another layout.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quirks(Quirk);

#[derive(Clone, Copy, Debug, Default)]
enum Quirk {
    #[default]
    None,
    /// Names end in `.kd`. From ROCm 7.0 on, queues are one too low.
    DirectPerfetto,
    /// Every kernel has the counter totals of its whole process.
    ConvertedPerfetto,
    /// Queues are numbered by rank, not by handle.
    RankedQueues,
    /// `LDS_Block_Size` is the symbol's size rounded up, not the size of the dispatch.
    StaticLds,
}

impl Quirks {
    /// Those of the file that [`peek`](crate::peek) found these `contents` in.
    pub fn of(format: Format, contents: &Contents) -> Self {
        let mut columns = contents.columns.values().flatten();
        Self(match (format, contents.writer) {
            (Format::Perfetto, Some(Writer::Direct)) => Quirk::DirectPerfetto,
            (Format::Perfetto, Some(Writer::ConvertedCpp)) => Quirk::ConvertedPerfetto,
            (Format::Otf2, Some(Writer::Direct | Writer::ConvertedCpp)) => Quirk::RankedQueues,
            (Format::Csv, Some(Writer::Direct | Writer::Oracle))
                if columns.any(|name| name.eq_ignore_ascii_case("LDS_Block_Size")) =>
            {
                Quirk::StaticLds
            }
            _ => Quirk::None,
        })
    }

    /// Restores the fields that can be restored, and clears those that mean something else. Kernel
    /// times that Perfetto's writers have moved stay moved.
    pub fn undo(self, event: &mut Event) {
        // `rocpd convert` files scratch memory under allocations.
        if event.category == Category::MemoryAllocation
            && event.name.as_ref().is_some_and(|name| name.starts_with("SCRATCH_"))
        {
            event.category = Category::ScratchMemory;
        }
        if !matches!(event.category, Category::KernelDispatch | Category::CounterCollection) {
            return;
        }
        match self.0 {
            Quirk::None => {}
            Quirk::DirectPerfetto => {
                let shown = event.name.clone().unwrap_or_default();
                let name = shown.strip_suffix(" [clone .kd]").or(shown.strip_suffix(".kd"));
                event.name = Some(name.unwrap_or(&shown).into());
                let symbol = KernelSymbol { demangled: Some(shown), ..symbol_of(event) };
                event.symbol = Some(Arc::new(symbol));
                if !matches!(event.agent, Some(AgentRef::Logical(_))) {
                    event.queue = event.queue.and_then(|queue| queue.checked_add(1));
                }
            }
            Quirk::ConvertedPerfetto => event.counters.clear(),
            Quirk::RankedQueues => event.queue = None,
            Quirk::StaticLds => {
                event.symbol = Some(Arc::new(symbol_of(event)));
                event.lds_size = None;
            }
        }
    }
}
