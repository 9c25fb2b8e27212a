//! What reading a file gives, apart from its events.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::{AgentRef, Category, Fault, Name, NameChecksum, Position, Process};

/// One of rocprofv3's output formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// `results.json`.
    Json,
    /// `results.pftrace`.
    Perfetto,
    /// `results.otf2`, the anchor of an archive.
    Otf2,
    /// `results.db`.
    Rocpd,
    /// One of the `.csv` files.
    Csv,
}

impl Format {
    /// Every format, in the order of reports.
    pub const ALL: &[Self] = &[Self::Json, Self::Perfetto, Self::Otf2, Self::Rocpd, Self::Csv];

    /// Its name in flags and reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Perfetto => "perfetto",
            Self::Otf2 => "otf2",
            Self::Rocpd => "rocpd",
            Self::Csv => "csv",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

/// The family of code that wrote a file. Each has its own differences from the records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Writer {
    /// rocprofv3, at the end of the run.
    Direct,
    /// `rocpd convert`, with its C++ writers.
    ConvertedCpp,
    /// `rocpd convert`, with its later Python writers.
    ConvertedPython,
    /// This project's `convert`.
    Oracle,
}

/// All that a file holds besides events and track samples, and what is wrong with it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Contents {
    /// Who wrote it; `None` if its content does not tell.
    pub writer: Option<Writer>,
    /// rocpd's schema version, or the OTF2 version.
    pub schema_version: Option<String>,
    /// The processes that it describes. A CSV of agents has one, with no id.
    pub processes: Vec<Process>,
    /// The categories that it is meant to hold, even if it has no such record: by the header of a
    /// CSV file, the arrays of JSON, and the tables that only some databases have.
    pub categories: Vec<Category>,
    /// The columns, keys or annotations of each table or category, as the file spells them.
    pub columns: BTreeMap<String, BTreeSet<String>>,
    /// What it holds that this version does not know, such as `column Graph_Id`.
    pub unknown: BTreeSet<String>,
    /// The statistics that it stores.
    pub statistics: Vec<Statistic>,
    /// What is wrong with it, one entry for each kind.
    pub faults: Vec<Fault>,
    /// Whether it was read to its end. If not, a fault says why, unless the sink stopped it.
    pub complete: bool,
}

/// Where a stored statistic comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum StatisticSource {
    /// A `*_stats.csv` file.
    #[default]
    Csv,
    /// JSON's `summary`.
    JsonSummary,
    /// rocpd's view `top`: kernels, copies and regions, by name.
    TopView,
    /// rocpd's view `top_kernels`.
    TopKernelsView,
    /// rocpd's view `busy`: the time of kernels and copies on each agent.
    BusyView,
    /// A CSV file of `rocpd summary`.
    RocpdSummary,
}

/// One stored row of statistics about durations. Times are in nanoseconds.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Statistic {
    /// Where it comes from.
    pub source: StatisticSource,
    /// Where it is in the file.
    pub position: Position,
    /// The process, in JSON.
    pub pid: Option<u64>,
    /// The category, where the file or its name tells.
    pub category: Option<Category>,
    /// The function or kernel; `None` for the total of a category or an agent.
    pub name: Option<Name>,
    /// The agent, in `busy`.
    pub agent: Option<AgentRef>,
    /// The number of records.
    pub calls: Option<u64>,
    /// The sum of their durations; rounded, where the file has microseconds.
    pub total: Option<u64>,
    /// The sum of the squares, as JSON has it.
    pub squares: Option<u64>,
    /// The shortest.
    pub min: Option<u64>,
    /// The longest.
    pub max: Option<u64>,
    /// The mean.
    pub mean: Option<f64>,
    /// The sample standard deviation.
    pub deviation: Option<f64>,
    /// The sample variance.
    pub variance: Option<f64>,
    /// Its share of the total, as stored.
    pub percent: Option<f64>,
    /// If it is the sum of all the rows of a sheet, their checksum: see
    /// [`Sink::statistics_limit`](crate::Sink::statistics_limit).
    pub folded: Option<NameChecksum>,
}

/// One sample of a Perfetto counter track.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TrackSample {
    /// Where it is in the file.
    pub position: Position,
    /// The track's name.
    pub track: Name,
    /// What the name says that it follows: copies, allocations, scratch memory or a counter.
    pub category: Option<Category>,
    /// The agent that the name gives.
    pub agent: Option<AgentRef>,
    /// The counter that the name gives.
    pub counter: Option<Name>,
    /// The process that the track belongs to.
    pub pid: Option<u64>,
    /// The time, in nanoseconds.
    pub time: u64,
    /// The value as stored, to be multiplied by `multiplier`.
    pub value: f64,
    /// The track's unit multiplier: 1024 for bytes.
    pub multiplier: u64,
}
