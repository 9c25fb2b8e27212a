//! What checking a run found out, apart from its findings.

use std::collections::BTreeMap;
use std::fmt;

use rocprof_oracle_findings::Columns;
use rocprof_oracle_formats::{Category, Format};
use serde::{Deserialize, Serialize};

/// What a run holds, and how much of it was compared.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunReport {
    /// The run's [name](crate::Run::name).
    pub path: String,
    /// The run's files.
    pub files: Vec<String>,
    /// The formats of those files. When a file is compared with its origin in the same format,
    /// the origin is `source <format>`.
    pub formats: Vec<String>,
    /// Who wrote each of the formats.
    pub writers: BTreeMap<String, WriterReport>,
    /// The releases of ROCm that the profiler may be from, such as `7.0 to 7.14`, if a file tells.
    pub release: Option<String>,
    /// The architectures of the machine's GPUs, such as `gfx950`.
    pub gpus: Vec<String>,
    /// The command line of the profiled program; of the first, if there are several.
    pub command: Option<String>,
    /// Whether the run was made from other files, by conversion or merging.
    pub converted: bool,
    /// Whether another run of the job has the same records, so that totals leave this one out.
    pub repeats_others: bool,
    /// The records that each format holds, by category and then format. For counters, these are
    /// JSON's dispatches, Perfetto's tracks, and one for each dispatch and counter in the others.
    pub counts: BTreeMap<String, BTreeMap<String, u64>>,
    /// By category, the formats that have no records of it because their writer keeps none.
    pub cannot_hold: BTreeMap<String, Vec<String>>,
    /// By category, the formats that the others contradict: in their records, or in a field.
    pub odd_ones_out: BTreeMap<String, Vec<String>>,
    /// The values of single hardware instances of counters, in the formats that keep them.
    pub counter_instances: BTreeMap<String, u64>,
    /// Whether any record was compared between two formats.
    pub cross_checked: bool,
    /// The records found in two or more formats.
    pub compared_records: u64,
    /// The values that were compared with another format's.
    pub compared_fields: u64,
    /// The samples of Perfetto's counter tracks that were compared with the records.
    pub compared_samples: u64,
    /// The stored rows of statistics that were recomputed.
    pub compared_statistics: u64,
    /// How often each intended difference between formats occurred.
    pub differences: BTreeMap<String, u64>,
    /// For each agent, the most that its work started before the launching call did.
    pub clock_skew_ns: BTreeMap<String, u64>,
    /// What each process did.
    pub processes: Vec<ProcessReport>,
}

/// Who wrote one format of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct WriterReport {
    /// `rocprofv3`, `rocpd convert (C++)`, `rocpd convert (Python)` or `rocprof-oracle convert`.
    pub writer: String,
    /// The releases of ROCm that the writer may be from, if the run tells.
    pub release: Option<String>,
}

/// The records of one process, from the most complete format that has each category.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ProcessReport {
    /// The process id, if a file gives it.
    pub pid: Option<u64>,
    /// The number of records, by category and then by function, kernel, text or direction.
    pub operations: BTreeMap<String, BTreeMap<String, u64>>,
    /// In a run without a kernel trace, the dispatches of each kernel that have counters.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counted_kernels: BTreeMap<String, u64>,
}

/// Rows of text under a header. A table displays with aligned columns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Table {
    /// The columns' names.
    pub header: Vec<String>,
    /// The cells of each row.
    pub rows: Vec<Vec<String>>,
}

impl RunReport {
    /// The counts by category and format, known categories first. A format that cannot hold a
    /// category has a dash.
    pub fn table(&self) -> Table {
        let mut categories: Vec<_> = self.counts.iter().collect();
        categories.sort_by_key(|(name, _)| Category::from_name(name));
        let row = |(category, counts): (&String, &BTreeMap<String, u64>)| {
            let unable = self.cannot_hold.get(category).map_or(&[][..], Vec::as_slice);
            let cell = |format| {
                let count = counts.get(format).filter(|_| !unable.contains(format));
                count.map_or("-".to_owned(), u64::to_string)
            };
            std::iter::once(category.clone()).chain(self.formats.iter().map(cell)).collect()
        };
        Table {
            header: std::iter::once("category".to_owned()).chain(self.formats.clone()).collect(),
            rows: categories.into_iter().map(row).collect(),
        }
    }

    pub(crate) fn has(&self, format: Format) -> bool {
        self.formats.iter().any(|held| held == format.as_str())
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = || std::iter::once(&self.header).chain(&self.rows);
        let columns = Columns::fit(lines(), |column| column > 0);
        lines().try_for_each(|line| writeln!(formatter, "{}", columns.line(line)))
    }
}
