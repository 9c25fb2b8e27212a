//! What the text, Markdown and HTML reports all say, apart from how they lay it out.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use rocprof_oracle_findings::{Finding, Severity, counted};
use rocprof_oracle_runs::RunReport;
use rocprof_oracle_traces::TraceReport;

use super::inputs::{Kind, findings_by_input};
use crate::report::{Cause, Report, Verdict};

/// One kind of input, or one run.
#[derive(Default)]
pub(super) struct Section {
    pub(super) title: String,
    /// The column names. A section may have no table.
    pub(super) header: Vec<String>,
    pub(super) rows: Vec<Vec<String>>,
    /// The row and column of each cell that the others contradict.
    pub(super) wrong_cells: BTreeSet<(usize, usize)>,
    pub(super) lines: Vec<String>,
}

impl Section {
    /// Whether a column holds only numbers, and so is aligned to the right.
    pub(super) fn is_numeric(&self, column: usize) -> bool {
        let is_number =
            |cell: &String| cell.chars().all(|c| c.is_ascii_digit() || ",-".contains(c));
        self.rows.iter().filter_map(|row| row.get(column)).all(is_number)
    }

    fn of_lines(title: &str, lines: impl Iterator<Item = impl ToString>) -> Self {
        Self {
            title: title.into(),
            lines: lines.map(|line| line.to_string()).collect(),
            ..Self::default()
        }
    }

    fn keep_first(&mut self, limit: usize) {
        let more = |count: usize| format!("... and {} more", count - limit);
        if self.rows.len() > limit {
            self.lines.insert(0, more(self.rows.len()));
            self.rows.truncate(limit);
        } else if self.lines.len() > limit {
            let last = more(self.lines.len());
            self.lines.splice(limit.., [last]);
        }
    }
}

/// How much of a large job a report shows.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    runs: usize,
    rows: usize,
    /// For each rule.
    errors: usize,
    others: usize,
    /// For each finding.
    examples: usize,
    /// Causes, and the findings of `diff` or `golden`. A decoder that is simply broken differs in every way.
    pub(super) changes: usize,
}

impl Limits {
    pub(super) const SHORT: Self =
        Self { runs: 8, rows: 40, errors: 5, others: 2, examples: 3, changes: 25 };
    pub(super) const NONE: Self = Self {
        runs: usize::MAX,
        rows: usize::MAX,
        errors: usize::MAX,
        others: usize::MAX,
        examples: usize::MAX,
        changes: usize::MAX,
    };
}

/// The inputs. Where there is no room for every run, those that fail come first.
pub(super) fn sections(report: &Report, limits: Limits) -> Vec<Section> {
    let mut runs: Vec<_> = report.runs.iter().collect();
    let found = findings_by_input(report);
    runs.sort_by_cached_key(|run| {
        !found[&(Kind::Run, &*run.path)].iter().any(|it| report.fails_on(it))
    });
    let others = runs.split_off(runs.len().min(limits.runs));

    let mut sections: Vec<_> = runs.into_iter().map(run_section).collect();
    let other_run = |run: &&RunReport| format!("{}: {}", run.path, comparison(run));
    let lists = [
        Section::of_lines("Other runs", others.iter().map(other_run)),
        traces_section(&report.traces),
        Section::of_lines("Viewer output", report.viewer.iter()),
        Section::of_lines("Counter catalogs", report.catalogs.iter()),
        Section::of_lines("Decoder libraries", decoder_lines(report)),
    ];
    for mut list in lists.into_iter().filter(|it| !it.rows.is_empty() || !it.lines.is_empty()) {
        list.keep_first(limits.rows);
        sections.push(list);
    }
    sections
}

fn run_section(run: &RunReport) -> Section {
    let table = run.table();
    let mut lines = Vec::from_iter(provenance(run));
    lines.push(comparison(run));
    if !run.differences.is_empty() {
        let names = Vec::from_iter(run.differences.keys().map(String::as_str));
        lines.push(format!("known differences: {}", names.join(", ")));
    }
    let mut wrong_cells = BTreeSet::new();
    for (row, cells) in table.rows.iter().enumerate() {
        let formats = run.odd_ones_out.get(&cells[0]).into_iter().flatten();
        let columns = formats.filter_map(|format| table.header.iter().position(|it| it == format));
        wrong_cells.extend(columns.map(|column| (row, column)));
    }
    let title = format!("Run {}", run.path);
    Section { title, header: table.header, rows: table.rows, wrong_cells, lines }
}

/// Who wrote which formats, in which release and for which GPUs.
fn provenance(run: &RunReport) -> Option<String> {
    let mut formats = BTreeMap::<_, Vec<_>>::new();
    for (format, writer) in run.formats.iter().filter_map(|it| Some((it, run.writers.get(it)?))) {
        formats.entry(&writer.writer).or_default().push(format.as_str());
    }
    let writer = |(writer, its): (&&String, &Vec<&str>)| match formats.len() {
        1 => writer.to_string(),
        _ => format!("{writer} for {}", its.join(", ")),
    };
    let mut facts = Vec::from_iter(formats.iter().map(writer));
    facts.extend(run.release.as_ref().map(|release| format!("ROCm {release}")));
    facts.extend((!run.gpus.is_empty()).then(|| run.gpus.join(", ")));
    (!formats.is_empty()).then(|| format!("written by {}", facts.join("; ")))
}

fn comparison(run: &RunReport) -> String {
    let formats = run.formats.join(", ");
    if !run.cross_checked {
        return format!("not cross-checked ({formats})");
    }
    let records = counted(run.compared_records, "record");
    format!("{records} and {} compared across {formats}", counted(run.compared_fields, "field"))
}

/// A row for each folder and architecture.
fn traces_section(traces: &[TraceReport]) -> Section {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for trace in traces {
        let folder = Path::new(&trace.path).parent().unwrap_or(Path::new(""));
        let architecture = trace.architecture.as_deref().unwrap_or("-");
        groups.entry((folder, architecture.len(), architecture)).or_default().push(trace);
    }
    let base = common_folder(groups.keys().map(|&(folder, ..)| folder));
    let rows = groups.iter().map(|(&(folder, ..), traces)| {
        let name = folder.strip_prefix(base).ok().filter(|it| !it.as_os_str().is_empty());
        trace_row(name.unwrap_or(Path::new(".")), traces)
    });
    let header = ["folder", "GPU", "traces", "waves", "instructions", "with a PC", "compared with"];
    Section {
        title: match base.as_os_str().is_empty() {
            true => "Thread traces".to_owned(),
            false => format!("Thread traces in {}", base.display()),
        },
        header: header.map(String::from).into(),
        rows: rows.collect(),
        lines: comparison_totals(traces),
        ..Section::default()
    }
}

pub(super) fn common_folder<'a>(folders: impl Iterator<Item = &'a Path>) -> &'a Path {
    let shared = |base: &'a Path, folder: &'a Path| {
        base.ancestors().find(|base| folder.starts_with(base)).unwrap_or(Path::new(""))
    };
    folders.reduce(shared).unwrap_or(Path::new(""))
}

fn trace_row(folder: &Path, traces: &[&TraceReport]) -> Vec<String> {
    let total = |of: fn(&TraceReport) -> u64| number(traces.iter().map(|&trace| of(trace)).sum());
    let others = BTreeSet::from_iter(traces.iter().flat_map(|it| it.compared_with.clone()));
    let lone = match traces.iter().filter(|trace| trace.compared_with.is_empty()).count() {
        0 => None,
        all if all == traces.len() => Some("not cross-checked".to_owned()),
        some => Some(format!("{some} not cross-checked")),
    };
    vec![
        folder.display().to_string(),
        traces[0].architecture.clone().unwrap_or_else(|| "-".to_owned()),
        total(|_| 1),
        total(|trace| trace.summary.waves),
        total(|trace| trace.summary.instructions),
        total(|trace| trace.summary.stitched),
        Vec::from_iter(others.into_iter().chain(lone)).join(", "),
    ]
}

fn comparison_totals(traces: &[TraceReport]) -> Vec<String> {
    let mut totals = BTreeMap::<String, [u64; 4]>::new();
    for comparison in traces.iter().flat_map(|trace| &trace.comparisons) {
        let compared = &comparison.compared;
        let total = totals.entry(comparison.decoder.to_string()).or_default();
        for (total, more) in
            total.iter_mut().zip([1, compared.records, compared.waves, compared.instructions])
        {
            *total += more;
        }
    }
    let line = |(decoder, [traces, records, waves, instructions]): (String, [u64; 4])| {
        format!(
            "compared with {decoder}: {}, {}, {}, {}",
            counted(traces, "trace"),
            counted(records, "record"),
            counted(waves, "wave"),
            counted(instructions, "instruction")
        )
    };
    totals.into_iter().map(line).collect()
}

pub(super) fn decoder_lines(report: &Report) -> impl Iterator<Item = String> {
    let libraries = report.decoders.iter().map(|library| {
        let (path, hash) = (library.path.as_deref(), library.sha256.as_deref());
        format!("{library}: {} (SHA-256 {})", path.unwrap_or("?"), hash.unwrap_or("?"))
    });
    let is_missed = report.decoders.is_empty() && !report.traces.is_empty();
    libraries.chain(is_missed.then(|| "no library was run (give one with --decoder)".to_owned()))
}

/// The findings to show, in runs of one rule, each with how many more were left out.
pub(super) fn by_rule(
    report: &Report,
    limits: Limits,
) -> impl DoubleEndedIterator<Item = (Vec<Finding>, u64)> {
    let groups = report.findings.chunk_by(|a, b| a.rule == b.rule && a.severity == b.severity);
    groups.map(move |group| {
        let limit =
            if group[0].severity == Severity::Error { limits.errors } else { limits.others };
        let (shown, left_out) = group.split_at(group.len().min(limit));
        (without_repeated_details(shown), left_out.len() as u64)
    })
}

/// The fields that differ in one record are findings of their own, and have the same diff.
fn without_repeated_details(findings: &[Finding]) -> Vec<Finding> {
    let mut seen = HashSet::new();
    let mut shown = findings.to_vec();
    for (copy, finding) in shown.iter_mut().zip(findings) {
        copy.detail.take_if(|_| !seen.insert((&finding.path, &finding.detail)));
    }
    shown
}

/// The causes of each pair of decoders, under a title.
pub(super) fn causes(report: &Report) -> impl Iterator<Item = (String, &[Cause])> {
    report.causes.chunk_by(|a, b| (&a.old, &a.new) == (&b.old, &b.new)).map(|causes| {
        let Cause { old, new, .. } = &causes[0];
        let count = counted(causes.len() as u64, "cause");
        (format!("From {old} to {new}, the disagreements have {count}"), causes)
    })
}

/// The message, for showing after the path.
pub(super) fn message(finding: &Finding) -> &str {
    without_path(finding, &finding.message)
}

/// The examples of a finding, and how many it has besides.
pub(super) fn examples(finding: &Finding, limits: Limits) -> impl Iterator<Item = String> {
    let shown = &finding.examples[..finding.examples.len().min(limits.examples)];
    let all = finding.count.max(finding.examples.len() as u64);
    let total =
        (1..all).contains(&(shown.len() as u64)).then(|| format!("... {} in all", number(all)));
    shown.iter().map(|example| without_path(finding, example).to_owned()).chain(total)
}

/// Texts often start with their file's path or name, so that they can be read alone.
fn without_path<'a>(finding: &Finding, text: &'a str) -> &'a str {
    let path = finding.path.as_deref().unwrap_or_default();
    let names = [path, path.rsplit('/').next().unwrap_or_default()];
    names.iter().find_map(|name| text.strip_prefix(name)?.strip_prefix(": ")).unwrap_or(text)
}

pub(super) fn verdict_word(report: &Report) -> &'static str {
    match report.verdict {
        Verdict::Pass => "PASS",
        Verdict::Fail => "FAIL",
        Verdict::Error => "ERROR",
    }
}

/// What was checked and what was found, in a line.
pub(super) fn tally(report: &Report) -> String {
    let mut line = report.summary.clone().unwrap_or_else(|| inputs_and_findings(report));
    if !report.waived.is_empty() {
        line += &format!(", {} waived", report.waived.len());
    }
    // A shell variable that is empty leaves `check` with no PATH.
    if report.traces.iter().any(|trace| trace.path.starts_with(crate::discovery::BUILT_IN)) {
        line += "; built-in corpus";
    }
    if report.strict {
        line += "; strict";
    }
    if let Some(policy) = &report.policy {
        line += &format!("; policy {policy}");
    }
    if let Some(record) = &report.shard {
        line += &format!("; shard {}", record.shard);
    }
    line
}

fn inputs_and_findings(report: &Report) -> String {
    let inputs = [
        (report.runs.len(), "run"),
        (report.traces.len(), "trace"),
        (report.viewer.len(), "viewer output"),
        (report.catalogs.len(), "catalog"),
    ];
    let inputs = inputs.iter().filter(|(count, _)| *count > 0);
    let inputs: Vec<_> = inputs.map(|&(count, noun)| counted(count as u64, noun)).collect();
    let mut line =
        if inputs.is_empty() { "nothing".to_owned() } else { inputs.join(", ") } + " checked";

    let lone = report.runs.iter().filter(|run| !run.cross_checked).count()
        + report.traces.iter().filter(|trace| trace.compared_with.is_empty()).count()
        + report.viewer.iter().filter(|output| output.traces.is_empty()).count();
    if lone > 0 {
        line += &format!(" ({lone} not cross-checked)");
    }
    let found = [Severity::Error, Severity::Warning, Severity::Note].map(|severity| {
        let count = report.findings.iter().filter(|it| it.severity == severity).count();
        counted(count as u64, severity)
    });
    line += &format!("; {}", found.join(", "));
    line
}

/// With a comma between thousands.
pub(super) fn number(value: u64) -> String {
    match value / 1000 {
        0 => value.to_string(),
        thousands => format!("{},{:03}", number(thousands), value % 1000),
    }
}

/// The examples, detail and command of a finding, as lines of plain text.
pub(super) fn evidence(finding: &Finding, limits: Limits) -> impl Iterator<Item = String> {
    let detail = finding.detail.iter().flat_map(|detail| detail.lines()).map(String::from);
    examples(finding, limits)
        .chain(detail)
        .chain(finding.reproduce.iter().map(|it| format!("$ {it}")))
}

/// The waived findings, counted by rule and reason.
pub(super) fn waived(report: &Report) -> Section {
    let mut counts = BTreeMap::<_, u64>::new();
    for waived in &report.waived {
        *counts.entry((&waived.finding.rule, &waived.reason)).or_default() += 1;
    }
    let row = |((rule, reason), count): ((&String, &String), u64)| {
        vec![rule.clone(), number(count), reason.clone()]
    };
    Section {
        title: "Waived".to_owned(),
        header: ["rule", "findings", "reason"].map(String::from).into(),
        rows: counts.into_iter().map(row).collect(),
        ..Section::default()
    }
}
