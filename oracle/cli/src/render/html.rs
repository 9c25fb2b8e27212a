//! The report as one HTML page, which needs no network and runs no script.

use std::fmt::{self, Display, Write};

use rocprof_oracle_findings::Finding;

use super::escape::escape;
use super::overview::{self, Limits, Section};
use super::timeline;
use crate::report::Report;

/// More would make a page that a browser struggles with, and say nothing new.
const MAX_PICTURES: usize = 12;
/// How many findings of a rule are in view before the rest are folded away.
const UNFOLDED: usize = 3;

/// Text from an input, which stays text wherever it is put in a page.
pub(super) struct Text<'a>(pub(super) &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        escape(self.0).chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            _ => f.write_char(character),
        })
    }
}

pub(super) fn render(report: &Report) -> Result<String, fmt::Error> {
    let mut page = String::new();
    head(&mut page, report)?;
    if !report.findings.is_empty() {
        writeln!(page, "<h2>Findings</h2>")?;
    }
    for (group, _) in overview::by_rule(&report.findings, Limits::NONE) {
        rule(&mut page, group, report.fails_on(&group[0]))?;
    }
    pictures(&mut page, report)?;
    let waived = Some(overview::waived(report)).filter(|section| !section.rows.is_empty());
    let sections: Vec<_> =
        overview::sections(report, Limits::NONE).into_iter().chain(waived).collect();
    if !sections.is_empty() {
        writeln!(page, "<h2>What was checked</h2>\n<div class=\"cards\">")?;
        sections.iter().try_for_each(|it| section(&mut page, it))?;
        writeln!(page, "</div>")?;
    }
    writeln!(page, "<footer>rocprof-oracle {}</footer>\n</body>\n</html>", Text(&report.oracle))?;
    Ok(page)
}

fn head(page: &mut String, report: &Report) -> fmt::Result {
    let verdict = overview::verdict_word(report);
    writeln!(
        page,
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{verdict}: rocprof-oracle</title>
<style>
{style}</style>
</head>
<body>
<header class="{class}">
<h1><strong>{verdict}</strong> rocprof-oracle</h1>
<p>{tally}</p>"#,
        style = include_str!("page.css"),
        class = verdict.to_lowercase(),
        tally = Text(&overview::tally(report)),
    )?;
    if let Some(error) = &report.error {
        writeln!(page, "<p><b>{}</b></p>", Text(error))?;
    }
    writeln!(page, "</header>")
}

/// The findings of one rule, folded away unless they fail the check.
fn rule(page: &mut String, findings: &[Finding], is_failing: bool) -> fmt::Result {
    let Finding { severity, rule: id, .. } = &findings[0];
    let rule = crate::rules::find(id).ok();
    writeln!(
        page,
        "<details class=\"{severity}\"{open}>\n<summary><span class=\"badge\">{severity}</span> \
         <code>{id}</code> <span class=\"count\">{count}</span> {meaning}</summary>",
        open = if is_failing { " open" } else { "" },
        id = Text(id),
        count = overview::number(findings.len() as u64),
        meaning = Text(rule.map_or("", |rule| rule.meaning)),
    )?;
    if let Some(rule) = rule {
        writeln!(page, "<p class=\"cause\">Likely cause: {}</p>", Text(rule.cause))?;
    }
    let (first, rest) = findings.split_at(findings.len().min(UNFOLDED));
    first.iter().try_for_each(|it| finding(page, it))?;
    if !rest.is_empty() {
        writeln!(page, "<details>\n<summary>{} more</summary>", rest.len())?;
        rest.iter().try_for_each(|it| finding(page, it))?;
        writeln!(page, "</details>")?;
    }
    writeln!(page, "</details>")
}

fn finding(page: &mut String, finding: &Finding) -> fmt::Result {
    writeln!(page, "<article>")?;
    if let Some(path) = &finding.path {
        writeln!(page, "<div class=\"path\">{}</div>", Text(path))?;
    }
    writeln!(page, "<p>{}</p>", Text(overview::message(finding)))?;
    if !finding.examples.is_empty() {
        write!(page, "<ul>")?;
        overview::examples(finding).try_for_each(|it| write!(page, "<li>{}</li>", Text(&it)))?;
        writeln!(page, "</ul>")?;
    }
    if let Some(detail) = &finding.detail {
        write!(page, "<pre>")?;
        for line in detail.lines() {
            match line.as_bytes().first() {
                Some(b'-') => writeln!(page, "<del>{}</del>", Text(line)),
                Some(b'+') => writeln!(page, "<ins>{}</ins>", Text(line)),
                _ => writeln!(page, "{}", Text(line)),
            }?;
        }
        writeln!(page, "</pre>")?;
    }
    if let Some(command) = &finding.reproduce {
        writeln!(page, "<pre class=\"command\">{}</pre>", Text(command))?;
    }
    writeln!(page, "</article>")
}

fn pictures(page: &mut String, report: &Report) -> fmt::Result {
    let comparisons =
        report.traces.iter().flat_map(|trace| trace.comparisons.iter().map(move |it| (trace, it)));
    let pairs: Vec<_> = comparisons
        .filter_map(|(trace, it)| Some((trace, &it.decoder, it.waves.as_ref()?)))
        .collect();
    if pairs.is_empty() {
        return Ok(());
    }
    writeln!(page, "<h2>Where the decoders part</h2>")?;
    timeline::legend(page)?;
    for (trace, decoder, pair) in pairs.iter().take(MAX_PICTURES) {
        writeln!(page, "<figure>\n<figcaption><div class=\"path\">{}</div>", Text(&trace.path))?;
        writeln!(
            page,
            "{}: first disagreement at cycle {}</figcaption>",
            Text(&pair.wave),
            pair.time
        )?;
        timeline::draw(page, pair, [&format!("rust {}", trace.profile), &decoder.to_string()])?;
        writeln!(page, "</figure>")?;
    }
    if pairs.len() > MAX_PICTURES {
        writeln!(page, "<p>... and {} more.</p>", pairs.len() - MAX_PICTURES)?;
    }
    Ok(())
}

fn section(page: &mut String, section: &Section) -> fmt::Result {
    let class =
        if section.header.first().is_some_and(|it| it == "category") { "run" } else { "wide" };
    writeln!(page, "<section class=\"{class}\">\n<h3>{}</h3>", Text(&section.title))?;
    if !section.rows.is_empty() {
        let is_numeric: Vec<_> =
            (0..section.header.len()).map(|it| section.is_numeric(it)).collect();
        writeln!(page, "<table>")?;
        let rows = section.rows.iter().map(|row| ("td", row));
        for (tag, row) in std::iter::once(("th", &section.header)).chain(rows) {
            write!(page, "<tr>")?;
            for (cell, &is_numeric) in row.iter().zip(&is_numeric) {
                let class = if is_numeric { " class=\"number\"" } else { "" };
                write!(page, "<{tag}{class}>{}</{tag}>", Text(cell))?;
            }
            writeln!(page, "</tr>")?;
        }
        writeln!(page, "</table>")?;
    }
    section.lines.iter().try_for_each(|line| writeln!(page, "<p>{}</p>", Text(line)))?;
    writeln!(page, "</section>")
}
