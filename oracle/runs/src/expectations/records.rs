//! Reading runs again, for the expectations that are about single records.

use std::path::Path;

use rocprof_oracle_files::shown;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::write::Quirks;
use rocprof_oracle_formats::{Event, Format, Name, peek, read_events};

use super::passes::Execution;
use super::{Expectations, dispatches, nesting, query};
use crate::Run;
use crate::job::InputFile;

/// From the format that keeps records most exactly to the one that keeps the least of them.
const BY_EXACTNESS: [Format; 5] =
    [Format::Json, Format::Rocpd, Format::Csv, Format::Perfetto, Format::Otf2];

/// Why a `[[query]]` could not be run. The fault is not in the runs.
#[derive(Debug, thiserror::Error)]
#[error("{query}: {cause}")]
pub struct QueryError {
    pub(super) query: String,
    pub(super) cause: String,
}

impl Expectations {
    /// Checks the dispatches, nesting, collection periods and queries, against all runs of a job.
    /// If there are no such expectations, nothing is read.
    pub fn check_records(&self, runs: &[&Run]) -> Result<Vec<Finding>, QueryError> {
        let runs = runs.iter().filter(|run| !run.repeats_others).map(|run| (run.name(), *run));
        let mut findings = Vec::new();
        for execution in &Execution::all(runs) {
            for expected in execution.subject_to(self) {
                findings.extend(query::check(&expected.queries, execution)?);
                findings.extend(dispatches::check(&expected.dispatches, execution));
                findings.extend(nesting::check(&expected.nesting, execution));
                findings.extend(expected.collection.iter().flat_map(|it| it.check(execution)));
            }
        }
        Ok(findings)
    }
}

/// The files that a run's records were first written to: for a conversion, its source.
pub(super) fn original_files(run: &Run) -> &[InputFile] {
    if run.origin.is_empty() { &run.own } else { &run.origin }
}

/// Shows `visit` the wanted records of the most exact format that has any, each with its file, and
/// tells whether there were some. Damage is left for the check of the run to report.
pub(super) fn read_most_exact(
    run: &Run,
    is_wanted: fn(&Event) -> bool,
    mut visit: impl FnMut(&Event, &Path),
) -> bool {
    BY_EXACTNESS.into_iter().any(|format| {
        let mut has_any = false;
        for file in original_files(run).iter().filter(|file| file.format == format) {
            // Converted Perfetto shows totals where a kernel's own counters should be.
            let quirks =
                (format == Format::Perfetto).then(|| Quirks::of(format, &peek(&file.path, format)));
            read_events(&file.path, format, |event| {
                let restored = quirks.map(|quirks| {
                    let mut event = event.clone();
                    quirks.undo(&mut event);
                    event
                });
                let event = restored.as_ref().unwrap_or(event);
                if is_wanted(event) {
                    has_any = true;
                    visit(event, &file.path);
                }
            });
        }
        has_any
    })
}

pub(super) fn is_call(event: &Event) -> bool {
    event.category.is_api()
}

/// What users see: a kernel's new name, if it was renamed.
pub(super) fn shown_name(event: &Event) -> Option<&Name> {
    event.rename.as_ref().filter(|name| !name.is_empty()).or(event.name.as_ref())
}

/// The start of an example.
pub(super) fn place(event: &Event, file: &Path) -> String {
    format!("{}, {}", shown(file), event.position)
}
