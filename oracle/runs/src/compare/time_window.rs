//! The records before or after all those that the converted files hold.
//!
//! `rocpd convert --start` and `--end` leave such records out, and so does a converter that stops
//! early. The files cannot tell the two apart, so the user has to state the option.

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_findings::{Examples, Severity, counted};
use rocprof_oracle_formats::Category;

use super::mismatches::Mismatches;
use crate::check::Outcome;
use crate::differences::TIME_WINDOW;
use crate::evidence::{Evidence, Source, bits};
use crate::rules;
use crate::text::listed;

/// Reports those records, as a note if the window is intended.
pub(super) fn report(
    evidence: &Evidence,
    by_category: &mut BTreeMap<&Category, Mismatches>,
    is_intended: bool,
    outcome: &mut Outcome,
) {
    let converted = evidence.select(Source::is_converted);
    let is_kept = |process: &usize| {
        let mut sources =
            by_category.values().flat_map(|it| bits(converted).map(|at| &it.sources[at]));
        sources.any(|source| source.held[*process] > 0)
    };
    let kept_processes: BTreeSet<_> = (0..evidence.processes.all.len()).filter(is_kept).collect();
    let (mut cut, mut cut_files) = (Examples::default(), BTreeSet::new());
    let (mut lost, mut lost_processes) = (Examples::default(), BTreeSet::new());
    for (category, mismatches) in by_category {
        for (process, records) in std::mem::take(&mut mismatches.outside_window) {
            // No window explains the loss of a whole process.
            if !kept_processes.contains(&process) {
                lost.absorb(records);
                lost_processes.insert(process);
            } else {
                cut.absorb(records);
                let sources = evidence.each(mismatches.cut_sources);
                cut_files.extend(sources.filter_map(|it| it.path_of(category)?.file_name()));
            }
        }
    }
    let labels = evidence.labels(converted);
    if is_intended && let Some(source) = evidence.each(converted).next() {
        outcome.differences.add_many(&TIME_WINDOW, source.index, cut.count);
    }
    let mut cut = cut.finding(&rules::TIME_WINDOW, |count| {
        let (from, to) = (evidence.converted_span.starts.0, evidence.converted_span.ends.1);
        let files = listed(cut_files.iter().map(|name| name.display()));
        format!(
            "converted {labels} cover only {from} to {to} ns, which leaves out {}{}{files}",
            counted(count, "record"),
            if files.is_empty() { "" } else { " from " }
        )
    });
    if let Some(finding) = cut.as_mut().filter(|_| is_intended) {
        finding.severity = Severity::Note;
    }
    let lost = lost.finding(&rules::LOST_PROCESS, |_| {
        let processes = evidence.processes.describe_all(&Vec::from_iter(lost_processes));
        format!("converted {labels} hold nothing of {processes}")
    });
    outcome.findings.extend(cut.into_iter().chain(lost).map(|it| it.in_file(&evidence.name)));
}
