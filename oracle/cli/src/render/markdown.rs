//! The report as Markdown, for a job summary or a comment on a pull request.

use std::fmt::{self, Write};

use rocprof_oracle_findings::Finding;

use super::escape::escape;
use super::overview::{self, Limits, Section};
use crate::report::Report;

pub(super) fn render(report: &Report) -> Result<String, fmt::Error> {
    let mut page = String::new();
    writeln!(page, "## rocprof-oracle: {}\n", overview::verdict_word(report))?;
    if let Some(error) = &report.error {
        writeln!(page, "{}\n", plain(error))?;
    }
    writeln!(page, "{}\n", plain(&overview::tally(report)))?;
    for (title, causes) in overview::causes(report) {
        writeln!(page, "### {}\n", plain(&title))?;
        for cause in causes.iter().take(Limits::SHORT.changes) {
            writeln!(page, "- {}", plain(&cause.change.message))?;
        }
        writeln!(page)?;
    }
    for (shown, left_out) in overview::by_rule(report, Limits::SHORT) {
        writeln!(page, "### {}: {}\n", shown[0].severity, plain(&shown[0].rule))?;
        shown.iter().try_for_each(|it| finding(&mut page, it))?;
        if left_out > 0 {
            writeln!(page, "... and {left_out} more.\n")?;
        }
    }
    if !report.waived.is_empty() {
        section(&mut page, &overview::waived(report))?;
    }
    overview::sections(report, Limits::SHORT).iter().try_for_each(|it| section(&mut page, it))?;
    Ok(page)
}

fn finding(page: &mut String, finding: &Finding) -> fmt::Result {
    if let Some(path) = &finding.path {
        write!(page, "{}: ", code(path))?;
    }
    writeln!(page, "{}\n", plain(overview::message(finding)))?;
    let lines: Vec<_> =
        overview::evidence(finding, Limits::SHORT).map(|line| escape(&line).into_owned()).collect();
    if lines.is_empty() {
        return Ok(());
    }
    let block = lines.join("\n");
    let fence = backticks(&block, 3);
    writeln!(
        page,
        "{fence}{}\n{block}\n{fence}\n",
        if finding.detail.is_some() { "diff" } else { "" }
    )
}

fn section(page: &mut String, section: &Section) -> fmt::Result {
    writeln!(page, "### {}\n", plain(&section.title))?;
    if !section.rows.is_empty() {
        let escaped = |cells: &Vec<String>| Vec::from_iter(cells.iter().map(|cell| plain(cell)));
        let mut rows = Vec::from_iter(section.rows.iter().map(escaped));
        for &(row, column) in &section.wrong_cells {
            rows[row][column] = format!("**!{}**", rows[row][column]);
        }
        let rule = |column| if section.is_numeric(column) { "--:|" } else { "---|" };
        writeln!(page, "| {} |", escaped(&section.header).join(" | "))?;
        writeln!(page, "|{}", (0..section.header.len()).map(rule).collect::<String>())?;
        rows.iter().try_for_each(|cells| writeln!(page, "| {} |", cells.join(" | ")))?;
        writeln!(page)?;
    }
    section.lines.iter().try_for_each(|line| writeln!(page, "{}\n", plain(line)))
}

/// `text` with nothing that Markdown, HTML or a forge would act on.
fn plain(text: &str) -> String {
    let mut plain = String::new();
    for character in escape(text).trim_start().chars() {
        match character {
            '<' => plain += "&lt;",
            '>' => plain += "&gt;",
            '&' => plain += "&amp;",
            // A backslash does not stop a mention, but a word joiner does.
            '@' => plain += "@&#8288;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => {
                plain.extend(['\\', character])
            }
            _ => plain.push(character),
        }
    }
    plain.replace("://", "\\://").replace("www.", "www\\.")
}

fn code(text: &str) -> String {
    let quote = backticks(text, 1);
    format!("{quote} {} {quote}", escape(text))
}

/// More backticks in a row than `text` has, and at least `least`.
fn backticks(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
