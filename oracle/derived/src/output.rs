//! One set of derived files with the traces that it came from, and its check.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use rocprof_oracle_files::shown;
use rocprof_oracle_findings::{Finding, Severity, counted};
use rocprof_oracle_sqtt::{Behaviours, Profile};
use rocprof_oracle_traces::IsaFinder;
use serde::{Deserialize, Serialize};

use crate::markers::{self, FuncmapFinder};
use crate::rules;
use crate::viewer::{self, rocprofv2};

/// A viewer folder with its statistics, or statistics alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub(crate) folder: Option<PathBuf>,
    /// CSV files, which are added up. There is one at least if there is no folder.
    pub(crate) statistics: Vec<PathBuf>,
    pub(crate) traces: Vec<PathBuf>,
}

/// What the check of an [`Output`] compared.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OutputReport {
    /// The folder, or the first CSV file.
    pub path: String,
    /// The traces that the files were compared with.
    pub traces: Vec<String>,
    /// Whether the files are whole, and equal a decode.
    pub agrees: bool,
    /// The decoder releases that would write these files, or else those that come closest. Where
    /// only other switches do, one release with those.
    pub profiles: Vec<String>,
    /// Wave files.
    pub waves: u64,
    /// Instructions in the wave files.
    pub instructions: u64,
    /// Occupancy, counter, realtime, shaderdata, other-SIMD, event and dispatch records.
    pub records: u64,
    /// Rows of totals for instructions that ran.
    pub statistics: u64,
    /// Address traces in the shaderdata.
    pub address_traces: u64,
}

impl Output {
    /// The folder, or the first CSV file.
    pub fn path(&self) -> &Path {
        self.folder.as_ref().unwrap_or_else(|| &self.statistics[0])
    }

    /// The traces that the files came from; none if they were not found.
    pub fn traces(&self) -> &[PathBuf] {
        &self.traces
    }

    /// The total size of the files.
    pub fn bytes(&self) -> u64 {
        let entries = self.folder.iter().flat_map(fs::read_dir).flatten().flatten();
        let files = entries.map(|entry| entry.path()).chain(self.statistics.iter().cloned());
        files.flat_map(fs::metadata).map(|file| file.len()).sum()
    }

    /// Compares the files with a decode under each profile, and applies the rules on markers.
    pub fn check(&self, isa: &IsaFinder) -> (OutputReport, Vec<Finding>) {
        self.check_with(isa, &FuncmapFinder::default())
    }

    /// As [`check`](Self::check), for one of many outputs that share their code objects.
    pub fn check_with(
        &self,
        isa: &IsaFinder,
        funcmaps: &FuncmapFinder,
    ) -> (OutputReport, Vec<Finding>) {
        let mut report = OutputReport { path: shown(self.path()), ..OutputReport::default() };
        let mut findings = Vec::new();
        if let Some(folder) = self.folder.as_deref().filter(|it| rocprofv2::is_folder(it)) {
            report.waves = rocprofv2::check(folder, &mut findings);
            findings.extend(markers::check_traces_with(&self.traces, Profile::default(), funcmaps));
            return (report, findings);
        }
        report.traces = self.traces.iter().map(shown).collect();
        let profile = viewer::compare(self, isa, &mut report, &mut findings);
        let profile = profile.unwrap_or_else(|error| {
            findings.push(error.finding(&rules::UNREADABLE));
            Profile::default()
        });
        report.agrees = !self.traces.is_empty()
            && findings.iter().all(|finding| finding.severity < Severity::Error);
        report.address_traces = markers::check_output(self, profile, funcmaps, &mut findings);
        (report, findings)
    }
}

impl fmt::Display for OutputReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.waves, "wave"),
            (self.instructions, "instruction"),
            (self.records, "other record"),
            (self.statistics, "statistics row"),
            (self.address_traces, "address trace"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = counts.map(|&(count, what)| counted(count, what)).collect();
        let counts = if counts.is_empty() { "nothing".to_owned() } else { counts.join(", ") };
        let mut profiles = name_profiles(&self.profiles);
        let was_run = |name: &String| name.parse::<Behaviours>().is_ok_and(|it| it.was_run());
        if !self.profiles.iter().any(was_run) {
            profiles += " (never run against a library)";
        }
        match (self.profiles.is_empty(), self.agrees) {
            (true, _) => write!(f, "{}: {counts}; not cross-checked", self.path),
            (_, true) => write!(f, "{}: {counts}; as written by profile {profiles}", self.path),
            (_, false) => write!(f, "{}: {counts}; differs from profile {profiles}", self.path),
        }
    }
}

/// `0.1.2`, `0.1.3 to 0.1.6` or `0.1.2 or 0.1.4`.
pub(crate) fn name_profiles(names: &[String]) -> String {
    let is_named = |run: &[Profile]| run.iter().map(|profile| profile.name()).eq(names);
    match names {
        [first, _, .., last] if Profile::ALL.windows(names.len()).any(is_named) => {
            format!("{first} to {last}")
        }
        _ => names.join(" or "),
    }
}
