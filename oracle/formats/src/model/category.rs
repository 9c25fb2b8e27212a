//! The categories of records: one row for each, with all that the formats call it.
//!
//! A new category of calls needs only its row. Readers, writers and the comparison follow the table.

use std::fmt;

use super::{Format, Name, Writer};

/// The field that numbers the passes of a kernel replay, from 0.
pub(crate) const REPLAY_PASS: &str = "replay_pass";
/// The converter lists each launch of a graph among the HIP calls, under this name.
const GRAPH_EXECUTION: &str = "[Graph Execution]";

/// What the records of a category are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Calls on a host thread.
    Call,
    /// Anything else that has a start and an end.
    Interval,
    /// Values that were read from the hardware.
    Sample,
}

/// A set of upstream's outputs, one bit for each.
type Outputs = u8;

const JSON: Outputs = 1;
const ROCPD: Outputs = 1 << 1;
const DIRECT_CSV: Outputs = 1 << 2;
const DIRECT_PERFETTO: Outputs = 1 << 3;
const DIRECT_OTF2: Outputs = 1 << 4;
const CONVERTED_CSV: Outputs = 1 << 5;
const CONVERTED_PERFETTO: Outputs = 1 << 6;
const CONVERTED_OTF2: Outputs = 1 << 7;
const DIRECT: Outputs = DIRECT_CSV | DIRECT_PERFETTO | DIRECT_OTF2;
const PERFETTO: Outputs = DIRECT_PERFETTO | CONVERTED_PERFETTO;
const TIMELINES: Outputs = PERFETTO | DIRECT_OTF2 | CONVERTED_OTF2;

/// One row of the table.
pub(crate) struct Definition {
    /// Its array in JSON, its category in Perfetto and OTF2, and its name in reports.
    name: &'static str,
    /// What converters and statistics call it instead.
    aliases: &'static [&'static str],
    /// Its kinds in rocpd and CSV, with or without `_EXT`, if they are not its name. `*` stands for
    /// any text.
    kinds: &'static [&'static str],
    /// What precedes `_trace` or `_stats` in the names of its CSV files, the current word first.
    pub(crate) files: &'static [&'static str],
    /// Its table in rocpd.
    pub(crate) table: &'static str,
    pub(crate) shape: Shape,
    /// The names of its [details](super::Event::details), as JSON and rocpd spell them.
    pub(crate) fields: &'static [&'static str],
    /// Other spellings of those names, each with the name.
    pub(crate) field_aliases: &'static [(&'static str, &'static str)],
    /// The outputs that may have none of its records.
    optional_in: Outputs,
    /// Whether it came after ROCm 7.0, whose layout this project's writers follow.
    pub(crate) is_later: bool,
}

const CALLS: Definition = Definition {
    name: "",
    aliases: &[],
    kinds: &[],
    files: &[],
    table: "rocpd_region",
    shape: Shape::Call,
    fields: &[],
    field_aliases: &[],
    optional_in: 0,
    is_later: false,
};
const INTERVALS: Definition = Definition { shape: Shape::Interval, ..CALLS };
/// Direct CSV, Perfetto and OTF2 are deprecated, and get no new category.
const LATER_CALLS: Definition = Definition { optional_in: DIRECT, is_later: true, ..CALLS };
const LATER_INTERVALS: Definition = Definition { shape: Shape::Interval, ..LATER_CALLS };
const GRAPH_FIELDS: &[&str] = &["graph_exec_id", "graph_node_id"];
const SAMPLES: Definition = Definition { shape: Shape::Sample, optional_in: TIMELINES, ..CALLS };
const PC_SAMPLES: Definition = Definition {
    table: "rocpd_gpu_pc_sample",
    optional_in: TIMELINES | ROCPD | CONVERTED_CSV,
    ..SAMPLES
};

macro_rules! categories {
    ($($(#[$doc:meta])* $variant:ident { $($row:tt)* })*) => {
        /// What sort of record an event is, named as in rocprofv3's JSON.
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Category {
            $($(#[$doc])* $variant,)*
            /// A category that this version does not know, in lower case.
            Other(Name),
        }

        impl Category {
            /// All but [`Other`](Self::Other).
            pub const KNOWN: &[Self] = &[$(Self::$variant,)*];

            /// Its row, or the name of a category that has none.
            #[inline]
            pub(crate) fn definition(&self) -> Result<&'static Definition, &Name> {
                match self {
                    $(Self::$variant => Ok(const { &Definition { $($row)* } }),)*
                    Self::Other(name) => Err(name),
                }
            }
        }
    };
}

categories! {
    /// HIP runtime and compiler calls.
    HipApi { name: "hip_api", kinds: &["HIP_*_API"], files: &["hip_api", "hip"], ..CALLS }
    /// HSA calls.
    HsaApi { name: "hsa_api", kinds: &["HSA_*_API"], files: &["hsa_api", "hsa"], ..CALLS }
    /// ROCTx ranges, marks and control calls.
    MarkerApi {
        name: "marker_api", kinds: &["MARKER_*_API"], files: &["marker_api", "marker"], ..CALLS
    }
    /// RCCL calls.
    RcclApi { name: "rccl_api", files: &["rccl_api"], ..CALLS }
    /// rocDecode calls.
    RocdecodeApi { name: "rocdecode_api", files: &["rocdecode_api"], ..CALLS }
    /// rocJPEG calls.
    RocjpegApi { name: "rocjpeg_api", files: &["rocjpeg_api"], ..CALLS }
    /// Kernel executions.
    KernelDispatch {
        name: "kernel_dispatch", files: &["kernel"], table: "rocpd_kernel_dispatch",
        fields: GRAPH_FIELDS, ..INTERVALS
    }
    /// Copies between agents.
    MemoryCopy {
        name: "memory_copy", files: &["memory_copy"], table: "rocpd_memory_copy",
        fields: GRAPH_FIELDS, ..INTERVALS
    }
    /// Allocations and frees.
    MemoryAllocation {
        name: "memory_allocation", files: &["memory_allocation"], table: "rocpd_memory_allocate",
        optional_in: PERFETTO, ..INTERVALS
    }
    /// Allocations and frees of a queue's scratch memory.
    ScratchMemory {
        name: "scratch_memory", files: &["scratch_memory"], table: "rocpd_memory_allocate",
        optional_in: TIMELINES, ..INTERVALS
    }
    /// The hardware counters of a dispatch.
    CounterCollection {
        name: "counter_collection", files: &["counter_collection"], table: "rocpd_pmc_event",
        fields: &[REPLAY_PASS], ..SAMPLES
    }
    /// Program counters sampled by a host trap.
    PcSampleHostTrap {
        name: "pc_sample_host_trap", aliases: &["pc_sampling_host_trap"],
        files: &["pc_sampling_host_trap"], ..PC_SAMPLES
    }
    /// Program counters sampled by the hardware.
    PcSampleStochastic {
        name: "pc_sample_stochastic", aliases: &["pc_sampling_stochastic"],
        files: &["pc_sampling_stochastic"], ..PC_SAMPLES
    }
    /// rocSHMEM calls.
    RocshmemApi { name: "rocshmem_api", files: &["rocshmem_api"], ..LATER_CALLS }
    /// hipFile calls.
    HipfileApi { name: "hipfile_api", files: &["hipfile_api"], ..LATER_CALLS }
    /// Launches of HIP graphs.
    HipGraph {
        name: "hip_graph", kinds: &["GRAPH_LAUNCH"], files: &["graph_launch", "hip_graph"],
        table: "rocpd_graph_launch", fields: &["graph_exec_id", "kernel_dispatch_count"],
        ..LATER_INTERVALS
    }
    /// The barriers with which a queue records a HIP event, or waits for one.
    HipEvent {
        name: "hip_event", files: &["hip_event"], table: "rocpd_hip_event",
        fields: &["hip_event_handle", "source_queue_id"],
        field_aliases: &[("event_handle", "hip_event_handle")], ..LATER_INTERVALS
    }
    /// Page migrations, page faults and queue evictions in the kernel driver.
    Kfd {
        name: "kfd", aliases: &["kfd_events"], kinds: &["KFD_*"], files: &["kfd"],
        fields: &["start_address", "end_address", "error_code", "count"],
        optional_in: DIRECT | JSON, ..LATER_INTERVALS
    }
    /// OpenMP's events.
    Ompt {
        name: "ompt", aliases: &["openmp"], files: &["ompt"], optional_in: DIRECT | JSON,
        ..LATER_INTERVALS
    }
    /// The counters that were streamed during a dispatch, each value with its time.
    SpmCounterCollection {
        name: "spm_counter_collection", files: &["spm_counter_collection"],
        table: "rocpd_pmc_event", optional_in: DIRECT | TIMELINES, is_later: true, ..SAMPLES
    }
}

impl Category {
    /// The name of its array in JSON.
    pub fn as_str(&self) -> &str {
        self.definition().map_or_else(Name::as_str, |row| row.name)
    }

    /// The category with this name, in any letter case.
    pub fn from_name(name: &str) -> Self {
        let is_it = |known: &&str| known.eq_ignore_ascii_case(name);
        let known = Self::find(|row| is_it(&row.name) || row.aliases.iter().any(is_it));
        known.unwrap_or_else(|| Self::Other(name.to_lowercase().into()))
    }

    /// The category of a Perfetto slice or OTF2 region that has this one, and is called `name`.
    #[inline]
    pub(crate) fn of_slice(self, name: &str) -> Self {
        if matches!(self, Self::HipApi) && name == GRAPH_EXECUTION { Self::HipGraph } else { self }
    }

    /// The category of records of this kind, such as `HIP_RUNTIME_API_EXT`.
    pub(crate) fn from_kind(kind: &str) -> Self {
        let kind = kind.trim().replace(' ', "_").to_uppercase();
        let kind = kind.strip_suffix("_EXT").unwrap_or(&kind);
        let matches = |pattern: &&str| match pattern.split_once('*') {
            Some((start, end)) => kind.starts_with(start) && kind.ends_with(end),
            None => *pattern == kind,
        };
        Self::find(|row| row.kinds.iter().any(matches)).unwrap_or_else(|| Self::from_name(kind))
    }

    /// Each known category with its row.
    pub(crate) fn rows() -> impl Iterator<Item = (&'static Self, &'static Definition)> {
        Self::KNOWN.iter().filter_map(|known| Some((known, known.definition().ok()?)))
    }

    fn find(test: impl Fn(&Definition) -> bool) -> Option<Self> {
        Self::rows().find(|(_, row)| test(row)).map(|(known, _)| known.clone())
    }

    /// Whether its records are calls on a host thread.
    #[inline]
    pub fn is_api(&self) -> bool {
        self.definition().map_or_else(|name| name.ends_with("_api"), |row| row.shape == Shape::Call)
    }

    /// Whether all its records have the same, known fields. Each of KFD's eight kinds has its own.
    #[inline]
    pub(crate) fn has_fixed_layout(&self) -> bool {
        !matches!(self, Self::Other(_) | Self::Kfd)
    }

    /// Whether its records take time, as counters and PC samples do not.
    pub fn has_durations(&self) -> bool {
        !self.definition().is_ok_and(|row| row.shape == Shape::Sample)
    }

    /// Whether it is known to be among the regions of rocpd.
    pub fn is_region(&self) -> bool {
        self.definition().map_or_else(|_| self.is_api(), |row| row.table == CALLS.table)
    }

    /// Whether a sound file may have none of its records although the run has some. That is so in
    /// any file for a category that this version does not know.
    pub fn may_be_absent_from(&self, format: Format, writer: Writer) -> bool {
        // This project's timelines hold what the converter's do, and its CSV what direct CSV does.
        let is_converted = matches!(writer, Writer::ConvertedCpp | Writer::ConvertedPython)
            || (writer == Writer::Oracle && format != Format::Csv);
        let output = match (format, is_converted) {
            (Format::Json, _) => JSON,
            (Format::Rocpd, _) => ROCPD,
            (Format::Csv, false) => DIRECT_CSV,
            (Format::Csv, true) => CONVERTED_CSV,
            (Format::Perfetto, false) => DIRECT_PERFETTO,
            (Format::Perfetto, true) => CONVERTED_PERFETTO,
            (Format::Otf2, false) => DIRECT_OTF2,
            (Format::Otf2, true) => CONVERTED_OTF2,
        };
        self.definition().map_or(true, |row| row.optional_in & output != 0)
    }
}

impl fmt::Display for Category {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}
