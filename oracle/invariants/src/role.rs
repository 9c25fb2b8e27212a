//! The groups of categories that the rules tell apart.

use std::ops::{Index, IndexMut};

use rocprof_oracle_formats::Category;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Call,
    Marker,
    Kernel,
    Counters,
    Copy,
    Allocation,
    Scratch,
    Sample,
    GraphLaunch,
    StreamingCounters,
    /// The samples of Perfetto's counter tracks.
    Track,
    /// The entries of the tables of agents.
    Agent,
    /// The entries of the other tables.
    Entry,
}

impl Role {
    const COUNT: usize = Self::Entry as usize + 1;

    /// `None` for the categories that have no invariants, such as those of other tools.
    pub(crate) fn of(category: &Category) -> Option<Self> {
        Some(match category {
            Category::MarkerApi => Self::Marker,
            Category::KernelDispatch => Self::Kernel,
            Category::CounterCollection => Self::Counters,
            Category::MemoryCopy => Self::Copy,
            Category::MemoryAllocation => Self::Allocation,
            Category::ScratchMemory => Self::Scratch,
            Category::PcSampleHostTrap | Category::PcSampleStochastic => Self::Sample,
            Category::HipGraph => Self::GraphLaunch,
            Category::SpmCounterCollection => Self::StreamingCounters,
            Category::Other(_) => return None,
            _ if category.is_api() => Self::Call,
            _ => return None,
        })
    }

    /// What messages call one of its records.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Marker => "marker",
            Self::Kernel => "kernel",
            Self::Counters | Self::StreamingCounters => "counter record",
            Self::Copy => "copy record",
            Self::Allocation => "memory record",
            Self::Scratch => "scratch record",
            Self::Sample => "PC sample",
            Self::GraphLaunch => "graph",
            Self::Track => "track sample",
            Self::Agent => "agent",
            Self::Entry => "case",
        }
    }
}

/// One value for each role.
#[derive(Clone, Debug, Default)]
pub(crate) struct ByRole<T>([T; Role::COUNT]);

impl<T: Copy> ByRole<T> {
    pub(crate) fn fill(&mut self, value: T) {
        self.0.fill(value);
    }
}

impl<T> Index<Role> for ByRole<T> {
    type Output = T;

    fn index(&self, role: Role) -> &T {
        &self.0[role as usize]
    }
}

impl<T> IndexMut<Role> for ByRole<T> {
    fn index_mut(&mut self, role: Role) -> &mut T {
        &mut self.0[role as usize]
    }
}
