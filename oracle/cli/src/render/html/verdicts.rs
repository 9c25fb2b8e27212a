//! The table that opens the page: each input's verdict, and where the input comes from.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use maud::{Markup, html};
use rocprof_oracle_findings::{Finding, Severity, counted};

use super::folded;
use crate::render::escape::escape;
use crate::render::inputs::{Kind, findings_by_input};
use crate::render::overview::common_folder;
use crate::report::Report;

const UNFOLDED_ROWS: usize = 15;

/// One run, viewer folder or catalog, or the traces of one folder.
#[derive(Default)]
struct Row<'a> {
    inputs: u64,
    findings: Vec<&'a Finding>,
    is_cross_checked: bool,
    releases: BTreeSet<String>,
    gpus: BTreeSet<&'a str>,
    command: Option<&'a str>,
}

pub(super) fn table(report: &Report) -> Markup {
    let mut rows = Vec::from_iter(rows(report));
    if rows.is_empty() {
        return html! {};
    }
    rows.sort_by_cached_key(|(_, row)| {
        let worst = row.findings.iter().map(|finding| finding.severity).max();
        std::cmp::Reverse(worst.filter(|&severity| severity > Severity::Note))
    });
    let base = common_folder(rows.iter().filter_map(|((_, path), _)| path.parent()));
    let failing = rows.iter().filter(|(_, row)| row.fails(report)).count();
    let show = |rows: &[((Kind, &Path), Row<'_>)]| {
        html! {
            table.verdicts {
                tr { @for name in ["verdict", "input", "release", "GPU", "findings"] { th { (name) } } }
                @for ((kind, path), row) in rows {
                    (row.show(report, *kind, path.strip_prefix(base).unwrap_or(path)))
                }
            }
        }
    };
    html! {
        h2 {
            (counted(rows.len() as u64, "input"))
            @if !base.as_os_str().is_empty() { " in " (escape(&base.to_string_lossy())) }
            ", of which " (failing) " failed"
        }
        section { (folded(&rows, UNFOLDED_ROWS, show)) }
    }
}

fn rows(report: &Report) -> BTreeMap<(Kind, &Path), Row<'_>> {
    let runs: HashMap<_, _> = report.runs.iter().map(|it| (&*it.path, it)).collect();
    let traces: HashMap<_, _> = report.traces.iter().map(|it| (&*it.path, it)).collect();
    let viewed: HashMap<_, _> = report.viewer.iter().map(|it| (&*it.path, it)).collect();
    let mut rows = BTreeMap::<_, Row<'_>>::new();
    for ((kind, name), findings) in findings_by_input(report) {
        let path = Path::new(name);
        let key = match kind {
            Kind::Job => continue,
            Kind::Other if findings.iter().all(|it| it.severity == Severity::Note) => continue,
            Kind::Trace => path.parent().unwrap_or(path),
            _ => path,
        };
        let row = rows.entry((kind, key)).or_default();
        row.inputs += 1;
        row.findings.extend(findings);
        match kind {
            Kind::Run => {
                let run = runs[name];
                row.is_cross_checked = run.cross_checked;
                row.releases.extend(run.release.iter().map(|release| format!("ROCm {release}")));
                row.gpus.extend(run.gpus.iter().map(String::as_str));
                row.command = run.command.as_deref();
            }
            Kind::Trace => {
                let trace = traces[name];
                row.is_cross_checked |= !trace.compared_with.is_empty();
                row.releases.extend(trace.comparisons.iter().map(|it| it.decoder.to_string()));
                row.gpus.extend(trace.architecture.as_deref());
            }
            Kind::Viewer => row.is_cross_checked = !viewed[name].traces.is_empty(),
            // These have no second source to miss.
            _ => row.is_cross_checked = true,
        }
    }
    rows
}

impl Row<'_> {
    fn fails(&self, report: &Report) -> bool {
        self.findings.iter().any(|finding| report.fails_on(finding))
    }

    fn show(&self, report: &Report, kind: Kind, path: &Path) -> Markup {
        let verdict = if self.fails(report) { "FAIL" } else { "PASS" };
        let what = match kind {
            Kind::Run => "run".to_owned(),
            Kind::Trace => counted(self.inputs, "thread trace"),
            Kind::Viewer => "viewer output".to_owned(),
            Kind::Catalog => "counter catalog".to_owned(),
            Kind::Other | Kind::Job => "file".to_owned(),
        };
        let found = [Severity::Error, Severity::Warning].into_iter().filter_map(|severity| {
            let count = self.findings.iter().filter(|it| it.severity == severity).count();
            (count > 0).then(|| counted(count as u64, severity))
        });
        let list =
            |items: Vec<String>| if items.is_empty() { "-".into() } else { items.join(", ") };
        html! {
            tr class=(verdict.to_lowercase()) {
                td.badge { (verdict) }
                td {
                    (escape(&path.to_string_lossy())) " "
                    span.faint { (what) @if !self.is_cross_checked { ", not cross-checked" } }
                    @if let Some(command) = self.command { div.path { "$ " (escape(command)) } }
                }
                td { (escape(&list(self.releases.iter().cloned().collect()))) }
                td { (escape(&list(self.gpus.iter().map(|&gpu| gpu.to_owned()).collect()))) }
                td { (list(found.collect())) }
            }
        }
    }
}
