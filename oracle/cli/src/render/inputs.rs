//! The findings of a report, by the input that they are about.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rocprof_oracle_findings::Finding;

use crate::report::Report;

/// What sort of input a path is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Run,
    Trace,
    Viewer,
    Catalog,
    /// A file that only findings name.
    Other,
    /// The job as a whole, whose path is empty.
    Job,
}

pub(super) type ByInput<'a> = BTreeMap<(Kind, &'a str), Vec<&'a Finding>>;

/// Every input and the job, each with its findings.
pub(super) fn findings_by_input(report: &Report) -> ByInput<'_> {
    let inputs = (report.runs.iter().map(|it| (Kind::Run, &*it.path)))
        .chain(report.traces.iter().map(|it| (Kind::Trace, &*it.path)))
        .chain(report.viewer.iter().map(|it| (Kind::Viewer, &*it.path)))
        .chain(report.catalogs.iter().map(|it| (Kind::Catalog, &*it.path)))
        .chain([(Kind::Job, "")]);
    let mut found: ByInput<'_> = inputs.map(|input| (input, Vec::new())).collect();

    let mut owners: HashMap<_, _> = found.keys().map(|&input| (input.1, input)).collect();
    for run in &report.runs {
        for file in &run.files {
            owners.entry(file).or_insert((Kind::Run, &run.path));
        }
    }
    let owner = |path: &str| {
        // A run lists an OTF2 archive by its anchor alone.
        let folder = Path::new(path).parent().and_then(Path::to_str);
        let anchor = path.strip_suffix(".def").or(folder).map(|stem| format!("{stem}.otf2"));
        let of_viewer = owners.get(folder.unwrap_or(path)).filter(|it| it.0 == Kind::Viewer);
        owners.get(path).or_else(|| owners.get(&*anchor?)).or(of_viewer).copied()
    };
    for finding in &report.findings {
        let path = finding.path.as_deref().unwrap_or_default();
        found.entry(owner(path).unwrap_or((Kind::Other, path))).or_default().push(finding);
    }
    found
}
