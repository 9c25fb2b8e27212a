//! The categories of records.

use std::fmt;

use super::Name;

/// What sort of record an event is, named as in rocprofv3's JSON.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Category {
    /// HIP runtime and compiler calls.
    HipApi,
    /// HSA calls.
    HsaApi,
    /// ROCTx ranges, marks and control calls.
    MarkerApi,
    /// RCCL calls.
    RcclApi,
    /// rocDecode calls.
    RocdecodeApi,
    /// rocJPEG calls.
    RocjpegApi,
    /// Kernel executions.
    KernelDispatch,
    /// Copies between agents.
    MemoryCopy,
    /// Allocations and frees.
    MemoryAllocation,
    /// Allocations and frees of a queue's scratch memory.
    ScratchMemory,
    /// The hardware counters of a dispatch.
    CounterCollection,
    /// Program counters sampled by a host trap.
    PcSampleHostTrap,
    /// Program counters sampled by the hardware.
    PcSampleStochastic,
    /// A category that this version does not know, in lower case.
    Other(Name),
}

impl Category {
    /// All but [`Other`](Self::Other).
    pub const KNOWN: &[Self] = &[
        Self::HipApi,
        Self::HsaApi,
        Self::MarkerApi,
        Self::RcclApi,
        Self::RocdecodeApi,
        Self::RocjpegApi,
        Self::KernelDispatch,
        Self::MemoryCopy,
        Self::MemoryAllocation,
        Self::ScratchMemory,
        Self::CounterCollection,
        Self::PcSampleHostTrap,
        Self::PcSampleStochastic,
    ];

    /// The name of its array in JSON.
    pub fn as_str(&self) -> &str {
        match self {
            Self::HipApi => "hip_api",
            Self::HsaApi => "hsa_api",
            Self::MarkerApi => "marker_api",
            Self::RcclApi => "rccl_api",
            Self::RocdecodeApi => "rocdecode_api",
            Self::RocjpegApi => "rocjpeg_api",
            Self::KernelDispatch => "kernel_dispatch",
            Self::MemoryCopy => "memory_copy",
            Self::MemoryAllocation => "memory_allocation",
            Self::ScratchMemory => "scratch_memory",
            Self::CounterCollection => "counter_collection",
            Self::PcSampleHostTrap => "pc_sample_host_trap",
            Self::PcSampleStochastic => "pc_sample_stochastic",
            Self::Other(name) => name,
        }
    }

    /// The category with this name, in any letter case.
    pub fn from_name(name: &str) -> Self {
        let known = Self::KNOWN.iter().find(|known| known.as_str().eq_ignore_ascii_case(name));
        known.cloned().unwrap_or_else(|| match name.to_lowercase().as_str() {
            // The converter has its own names for these two.
            "openmp" => Self::Other("ompt".into()),
            kfd if kfd.starts_with("kfd_") => Self::Other("kfd_events".into()),
            other => Self::Other(other.into()),
        })
    }

    /// The category of records of this kind, such as `HIP_RUNTIME_API_EXT`.
    pub(crate) fn from_kind(kind: &str) -> Self {
        let kind = kind.to_lowercase();
        let kind = kind.strip_suffix("_ext").unwrap_or(&kind);
        match kind.split_once('_').filter(|_| kind.ends_with("_api")) {
            Some(("hip", _)) => Self::HipApi,
            Some(("hsa", _)) => Self::HsaApi,
            Some(("marker", _)) => Self::MarkerApi,
            _ => Self::from_name(kind),
        }
    }

    /// The category that statistics and file names call `domain`.
    pub(crate) fn from_domain(domain: &str) -> Self {
        Self::from_name(&domain.to_lowercase().replace("pc_sampling", "pc_sample"))
    }

    /// Whether its records are calls on a host thread.
    pub fn is_api(&self) -> bool {
        self.as_str().ends_with("_api")
    }
}

impl fmt::Display for Category {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}
