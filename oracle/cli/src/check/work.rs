//! Cutting the inputs into the pieces that must be checked together.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rocprof_oracle_derived::Output;
use rocprof_oracle_findings::Severity;
use rocprof_oracle_runs::Run;
use rocprof_oracle_traces::Capture;

use crate::discovery::Inputs;
use crate::shard::Key;

pub(super) enum Work {
    Capture {
        capture: Capture,
        /// Whether viewer output covers it, whose check includes the marker rules.
        is_viewed: bool,
    },
    Fixture(PathBuf),
    Viewer(Output),
    Run {
        run: Run,
        thread_trace: ThreadTrace,
        /// The files of the counter listing that applies to it, if there is one.
        listing: Vec<PathBuf>,
    },
    /// One file of rocprofiler-systems.
    SystemsFile(Run),
    Catalog(Vec<PathBuf>),
}

/// What was kept of a thread trace near a run, which need not have any event then.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ThreadTrace {
    /// Traces lie in the run's folder, as rocprofv3 writes them.
    Beside,
    /// Viewer files lie in the run's folder, or they or traces in the one above.
    Near,
    Absent,
}

/// Fails if there is nothing to check and nothing to say.
pub(super) fn find_work(inputs: &Inputs) -> Result<Vec<Work>> {
    let outputs = rocprof_oracle_derived::find_outputs(&inputs.viewer_files, &inputs.traces);
    let listings = rocprof_oracle_catalog::group_listings(inputs.catalogs.iter().cloned());
    let viewed: HashSet<_> = outputs.iter().flat_map(Output::traces).collect();
    let trace_folders: HashSet<_> = inputs.traces.iter().map(|trace| trace.parent()).collect();
    let viewer_folders: HashSet<_> = outputs.iter().map(|output| output.path().parent()).collect();

    let mut work = Vec::new();
    for capture in rocprof_oracle_traces::group_captures(inputs.traces.iter().cloned()) {
        let is_viewed = capture.traces.iter().any(|trace| viewed.contains(trace));
        work.push(Work::Capture { capture, is_viewed });
    }
    let mut run_files = [&inputs.run_files[..], &inputs.summaries].concat();
    let systems_files: HashSet<_> = inputs.systems_files.iter().collect();
    run_files.retain(|file| !systems_files.contains(file));
    let mut job = rocprof_oracle_runs::group(&run_files);
    job.note_excluded(&inputs.excluded);
    for run in job.runs {
        let files = run.files();
        let mut near = files.iter().flat_map(|file| file.ancestors().skip(1).take(2)).map(Some);
        let thread_trace = if files.iter().any(|file| trace_folders.contains(&file.parent())) {
            ThreadTrace::Beside
        } else if near.any(|it| viewer_folders.contains(&it) || trace_folders.contains(&it)) {
            ThreadTrace::Near
        } else {
            ThreadTrace::Absent
        };
        let listing = nearest_listing(run.name(), &listings);
        work.push(Work::Run { run, thread_trace, listing });
    }
    let alone = |file| rocprof_oracle_runs::group(std::slice::from_ref(file)).runs;
    work.extend(inputs.systems_files.iter().flat_map(alone).map(Work::SystemsFile));
    work.extend(inputs.fixtures.iter().cloned().map(Work::Fixture));
    work.extend(outputs.into_iter().map(Work::Viewer));
    work.extend(listings.into_iter().map(Work::Catalog));

    let is_damaged = inputs.findings.iter().any(|it| it.severity == Severity::Error);
    ensure!(
        !work.is_empty() || is_damaged,
        "nothing recognised: there is no thread trace, rocprofv3 output, catalog or fixture in {}{}",
        Vec::from_iter(inputs.roots.iter().map(|root| root.display().to_string())).join(", "),
        inputs.passed_over()
    );
    Ok(work)
}

/// The listing in the run's folder or the nearest above. Of two in one folder, neither is taken.
fn nearest_listing(run: &Path, listings: &[Vec<PathBuf>]) -> Vec<PathBuf> {
    let in_folder =
        |folder| Vec::from_iter(listings.iter().filter(|it| it[0].parent() == Some(folder)));
    match run.ancestors().map(in_folder).find(|found| !found.is_empty()).as_deref() {
        Some([only]) => only.to_vec(),
        _ => Vec::new(),
    }
}

impl Work {
    pub(super) fn run(&self) -> Option<&Run> {
        if let Self::Run { run, .. } = self { Some(run) } else { None }
    }

    pub(super) fn key(&self, inputs: &Inputs) -> Key {
        (self.bytes(), inputs.relative(self.path()))
    }

    pub(super) fn path(&self) -> &Path {
        match self {
            Self::Capture { capture, .. } => &capture.traces[0],
            Self::Fixture(path) => path,
            Self::Viewer(output) => output.path(),
            Self::Run { run, .. } | Self::SystemsFile(run) => run.name(),
            Self::Catalog(files) => &files[0],
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        match self {
            Self::Capture { capture, .. } => capture.traces.iter().map(|it| size(it)).sum(),
            Self::Fixture(path) => size(path),
            Self::Viewer(output) => output.bytes(),
            Self::Run { run, .. } | Self::SystemsFile(run) => run.bytes(),
            Self::Catalog(files) => files.iter().map(|file| size(file)).sum(),
        }
    }
}

/// Of a file, or of the files in a folder. A folder's own size varies between file systems.
pub(super) fn size(path: &Path) -> u64 {
    let of_file =
        |file: &Path| fs::metadata(file).ok().filter(|it| it.is_file()).map(|it| it.len());
    let entries = || fs::read_dir(path).into_iter().flatten().flatten();
    of_file(path).unwrap_or_else(|| entries().filter_map(|entry| of_file(&entry.path())).sum())
}
