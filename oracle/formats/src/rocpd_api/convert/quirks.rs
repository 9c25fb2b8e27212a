//! Undoes, as far as a file allows, what its writer did to the records.

use std::sync::Arc;

use crate::{AgentRef, Category, Contents, Event, Format, KernelSymbol, Writer};

#[derive(Clone, Copy)]
pub(super) enum Quirks {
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
    pub(super) fn of(format: Format, contents: &Contents) -> Self {
        let mut columns = contents.columns.values().flatten();
        match (format, contents.writer) {
            (Format::Perfetto, Some(Writer::Direct)) => Self::DirectPerfetto,
            (Format::Perfetto, Some(Writer::ConvertedCpp)) => Self::ConvertedPerfetto,
            (Format::Otf2, Some(Writer::Direct | Writer::ConvertedCpp)) => Self::RankedQueues,
            (Format::Csv, Some(Writer::Direct | Writer::Oracle))
                if columns.any(|name| name.eq_ignore_ascii_case("LDS_Block_Size")) =>
            {
                Self::StaticLds
            }
            _ => Self::None,
        }
    }

    pub(super) fn undo(self, event: &mut Event) {
        if !matches!(event.category, Category::KernelDispatch | Category::CounterCollection) {
            return;
        }
        match self {
            Self::None => {}
            Self::DirectPerfetto => {
                let shown = event.name.clone().unwrap_or_default();
                let name = shown.strip_suffix(" [clone .kd]").or(shown.strip_suffix(".kd"));
                event.name = Some(name.unwrap_or(&shown).into());
                let symbol = KernelSymbol { demangled: Some(shown), ..crate::write::symbol_of(event) };
                event.symbol = Some(Arc::new(symbol));
                if !matches!(event.agent, Some(AgentRef::Logical(_))) {
                    event.queue = event.queue.and_then(|queue| queue.checked_add(1));
                }
            }
            Self::ConvertedPerfetto => event.counters.clear(),
            Self::RankedQueues => event.queue = None,
            Self::StaticLds => {
                event.symbol = Some(Arc::new(crate::write::symbol_of(event)));
                event.lds_size = None;
            }
        }
    }
}
