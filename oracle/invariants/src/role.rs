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
        Some(match category.as_str() {
            "hip_api" | "hsa_api" | "rccl_api" | "rocdecode_api" | "rocjpeg_api"
            | "rocshmem_api" | "hipfile_api" => Self::Call,
            "marker_api" => Self::Marker,
            "kernel_dispatch" => Self::Kernel,
            "counter_collection" => Self::Counters,
            "memory_copy" => Self::Copy,
            "memory_allocation" => Self::Allocation,
            "scratch_memory" => Self::Scratch,
            "pc_sample_host_trap" | "pc_sample_stochastic" => Self::Sample,
            "hip_graph" => Self::GraphLaunch,
            "spm_counter_collection" => Self::StreamingCounters,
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
