//! The report for a terminal. What matters most comes last, where the eye is.

use anstyle::{AnsiColor, Style};
use rocprof_oracle_findings::{Columns, Finding, Severity};

use super::escape::escape;
use super::overview::{self, Limits, Section};
use crate::report::{Cause, Report, Verdict};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();

pub(super) fn render(report: &Report, is_verbose: bool) -> String {
    let limits = if is_verbose { Limits::NONE } else { Limits::SHORT };
    let mut blocks: Vec<_> = overview::sections(report, limits).iter().map(section).collect();
    if is_verbose {
        blocks.extend(report.waived.iter().map(|waived| {
            format!("{}  waived: {}\n", finding(&waived.finding, limits), escape(&waived.reason))
        }));
    }
    // The findings of a comparison are in the order in which they explain each other.
    let is_comparison = report.summary.is_some();
    if is_comparison && !report.findings.is_empty() {
        let (shown, left_out) = report.findings.split_at(report.findings.len().min(limits.changes));
        blocks.push(in_full(shown, limits));
        if !left_out.is_empty() {
            blocks.push(format!(
                "{DIM}... and {} more (--verbose shows all){DIM:#}\n",
                left_out.len()
            ));
        }
    }
    for (shown, left_out) in overview::by_rule(report, limits).rev().filter(|_| !is_comparison) {
        let is_brief = !is_verbose && !report.fails_on(&shown[0]);
        let mut block =
            if is_brief { shown.iter().map(headline).collect() } else { in_full(&shown, limits) };
        if left_out > 0 {
            let rule = escape(&shown[0].rule);
            block +=
                &format!("{DIM}... and {left_out} more of {rule} (--verbose shows all){DIM:#}\n");
        }
        blocks.push(block);
    }
    blocks.extend(overview::causes(report).map(|(title, its)| causes(&title, its, limits)));
    let style = if report.verdict == Verdict::Pass { GREEN } else { RED }.bold();
    let (verdict, tally) = (overview::verdict_word(report), overview::tally(report));
    blocks.push(format!("{style}{verdict}{style:#}: {}\n", escape(&tally)));
    blocks.join("\n")
}

/// Findings with their examples and details, escaped and in colour.
#[doc(hidden)]
pub fn findings(findings: &[Finding]) -> String {
    in_full(findings, Limits::SHORT)
}

fn in_full(findings: &[Finding], limits: Limits) -> String {
    let mut text = String::new();
    for alike in findings.chunk_by(|a, b| a.reproduce == b.reproduce) {
        text.extend(alike.iter().map(|it| finding(it, limits)));
        if let Some(command) = &alike[0].reproduce {
            text += &format!("  {DIM}reproduce:{DIM:#} {}\n", escape(command));
        }
    }
    text
}

fn headline(finding: &Finding) -> String {
    let style = match finding.severity {
        Severity::Error => RED,
        Severity::Warning => AnsiColor::Yellow.on_default(),
        Severity::Note => AnsiColor::Cyan.on_default(),
    }
    .bold();
    let mut text = format!("{style}{}[{}]{style:#} ", finding.severity, escape(&finding.rule));
    if let Some(path) = &finding.path {
        text += &format!("{BOLD}{}{BOLD:#}: ", escape(path));
    }
    text + &escape(overview::message(finding)) + "\n"
}

fn finding(finding: &Finding, limits: Limits) -> String {
    let mut text = headline(finding);
    for example in overview::examples(finding, limits) {
        text += &format!("  - {}\n", escape(&example));
    }
    for line in finding.detail.iter().flat_map(|detail| detail.lines()) {
        let style = match line.as_bytes().first() {
            Some(b'-') => RED,
            Some(b'+') => GREEN,
            _ => Style::new(),
        };
        text += &format!("    {style}{}{style:#}\n", escape(line));
    }
    text
}

fn causes(title: &str, causes: &[Cause], limits: Limits) -> String {
    let mut text = format!("{BOLD}{}{BOLD:#}\n", escape(title));
    let (shown, left_out) = causes.split_at(causes.len().min(limits.changes));
    for Cause { change, .. } in shown {
        text += &format!("  - {}\n", escape(&change.message));
        text.extend(
            change.first_place().lines().map(|it| format!("      {DIM}{}{DIM:#}\n", escape(it))),
        );
    }
    if !left_out.is_empty() {
        text += &format!("{DIM}... and {} more (--verbose shows all){DIM:#}\n", left_out.len());
    }
    text
}

fn section(section: &Section) -> String {
    let mut text = format!("{BOLD}{}{BOLD:#}\n", escape(&section.title));
    if !section.rows.is_empty() {
        let mut lines = table(section).into_iter();
        text.extend(lines.next().map(|header| format!("  {DIM}{header}{DIM:#}\n")));
        text.extend(lines.map(|row| format!("  {row}\n")));
    }
    text.extend(section.lines.iter().map(|line| format!("  {}\n", escape(line))));
    text
}

fn table(section: &Section) -> Vec<String> {
    let mut body = section.rows.clone();
    section.wrong_cells.iter().for_each(|&(row, column)| body[row][column].insert(0, '!'));
    let rows = std::iter::once(&section.header).chain(&body);
    let rows = || rows.clone().map(|row| row.iter().map(|cell| escape(cell)));
    let columns = Columns::fit(rows(), |column| section.is_numeric(column));
    rows().map(|row| columns.line(row)).collect()
}
