//! Which of the given files to read, when a run is there in several formats.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::{Category, Contents, FileName, Format, Writer, peek, recognise};

/// From the format that holds the most of a run to the one that holds the least.
const BY_RICHNESS: [Format; 5] =
    [Format::Json, Format::Rocpd, Format::Csv, Format::Perfetto, Format::Otf2];

/// The files of one format that hold one run.
#[derive(Clone, Debug)]
pub(in crate::rocpd_api) struct Source {
    pub(in crate::rocpd_api) format: Format,
    /// One file, or the CSV files; those of calls come first, since they name the process.
    pub(in crate::rocpd_api) files: Vec<PathBuf>,
    pub(super) folder: PathBuf,
    pub(super) prefix: Option<String>,
    /// Whether `rocpd convert` wrote it, for any number of processes.
    pub(super) is_converted: bool,
}

impl Source {
    /// One source for each run among `files`: the `preferred` format, or else the richest.
    pub(in crate::rocpd_api) fn choose(
        files: &[impl AsRef<Path>],
        preferred: Option<Format>,
    ) -> Vec<Self> {
        let mut runs: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for file in files.iter().map(AsRef::as_ref) {
            if let Some(format) = recognise(file) {
                let run = runs.entry((folder_of(file), prefix_of(file))).or_default();
                if !run
                    .iter()
                    .any(|(_, known): &(_, PathBuf)| known.file_name() == file.file_name())
                {
                    run.push((format, file.to_owned()));
                }
            }
        }
        let mut sources = Vec::new();
        for ((folder, prefix), files) in runs {
            let formats = preferred.into_iter().chain(BY_RICHNESS);
            let mut found = formats.map(|format| Self::of(format, &files, &folder, &prefix));
            sources.extend(found.find(|sources| !sources.is_empty()).unwrap_or_default());
        }
        // What was converted from databases adds nothing to them.
        if sources.iter().any(|source| matches!(source.format, Format::Json | Format::Rocpd)) {
            sources.retain(|source| !source.is_converted);
        }
        sources
    }

    fn of(
        format: Format,
        files: &[(Format, PathBuf)],
        folder: &Path,
        prefix: &Option<String>,
    ) -> Vec<Self> {
        let source = |files, is_converted| Self {
            format,
            files,
            folder: folder.to_owned(),
            prefix: prefix.clone(),
            is_converted,
        };
        let files = files.iter().filter(|file| file.0 == format).map(|file| file.1.clone());
        if matches!(format, Format::Json | Format::Rocpd) {
            return files.map(|file| source(vec![file], false)).collect();
        } else if format != Format::Csv {
            return files
                .map(|file| source(vec![file.clone()], is_converted(&peek(&file, format))))
                .collect();
        }
        let tables = files.map(|file| (peek(&file, format), file));
        // A damaged file is kept, so that reading it reports the damage.
        let mut tables: Vec<_> =
            tables.filter(|(it, _)| !it.categories.is_empty() || !it.faults.is_empty()).collect();
        tables
            .sort_by_key(|(it, file)| (!it.categories.iter().any(Category::is_api), file.clone()));
        let is_converted = tables.iter().any(|(contents, _)| is_converted(contents));
        let files: Vec<_> = tables.into_iter().map(|(_, file)| file).collect();
        if files.is_empty() { Vec::new() } else { vec![source(files, is_converted)] }
    }

    /// What the files of one run have in common.
    pub(in crate::rocpd_api) fn run_of(file: &Path) -> (PathBuf, Option<String>) {
        (folder_of(file), prefix_of(file))
    }

    /// The run's `agent_info.csv`, for the formats that have no table of agents.
    pub(super) fn agent_file(&self) -> Option<PathBuf> {
        let prefix = self.prefix.as_ref().map_or(String::new(), |prefix| format!("{prefix}_"));
        let paths =
            ["csv", "csv.gz"].map(|end| self.folder.join(format!("{prefix}agent_info.{end}")));
        paths.into_iter().find(|path| path.is_file())
    }
}

fn is_converted(contents: &Contents) -> bool {
    matches!(contents.writer, Some(Writer::ConvertedCpp | Writer::ConvertedPython))
}

pub(super) fn folder_of(file: &Path) -> PathBuf {
    let folder = file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}

/// What precedes rocprofv3's stem in the name of `file`; for a renamed file, the name itself.
pub(super) fn prefix_of(file: &Path) -> Option<String> {
    let name = file.file_name()?.to_string_lossy();
    match FileName::parse(&name) {
        Some(FileName { prefix, .. }) => Some(prefix).filter(|prefix| !prefix.is_empty()),
        None => name.trim_start_matches('.').split('.').next().map(String::from),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prefix_is_what_precedes_the_stem() {
        for (name, prefix) in [
            ("41000_results.json.gz", Some("41000")),
            ("my_kernel_test_hip_api_trace.csv", Some("my_kernel_test")),
            ("v1.2_Kernel_Trace.csv", Some("v1.2")),
            ("a_scratch_memory_trace.csv", Some("a")),
            ("kernel_trace.csv", None),
            ("nightly.sqlite", Some("nightly")),
        ] {
            assert_eq!(prefix_of(Path::new(name)).as_deref(), prefix, "{name}");
        }
    }
}
