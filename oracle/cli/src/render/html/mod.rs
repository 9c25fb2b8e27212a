//! The report as one HTML page, which needs no network and runs no script.
//!
//! `maud` escapes all markup. [`escape`] spells out what could reorder the text around it.

mod timeline;
mod verdicts;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rocprof_oracle_findings::Finding;

use super::escape::escape;
use super::overview::{self, Limits, Section};
use crate::report::Report;

/// More would make a page that a browser struggles with, and say nothing new.
const MAX_PICTURES: usize = 12;
/// How many pictures, findings of a rule or examples are in view before the rest are folded.
const UNFOLDED: usize = 3;
/// How many tables of what was checked are.
const UNFOLDED_TABLES: usize = 8;

pub(super) fn render(report: &Report) -> String {
    let verdict = overview::verdict_word(report);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (verdict) ": rocprof-oracle" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header class=(verdict.to_lowercase()) {
                    h1 { strong { (verdict) } " rocprof-oracle" }
                    p { (escape(&overview::tally(report))) }
                    @if let Some(error) = &report.error { p { b { (escape(error)) } } }
                }
                (verdicts::table(report))
                (causes(report))
                (pictures(report))
                @if !report.findings.is_empty() { h2 { "Findings" } }
                @for (group, _) in overview::by_rule(report, Limits::NONE) {
                    (rule(&group, report.fails_on(&group[0])))
                }
                (sections(report))
                footer { "rocprof-oracle " (escape(&report.oracle)) }
            }
        }
    };
    page.into_string() + "\n"
}

/// The first of `items`, and the rest behind a click.
fn folded<T>(items: &[T], unfolded: usize, show: impl Fn(&[T]) -> Markup) -> Markup {
    // Folding away a single item would save no room.
    let (first, rest) =
        items.split_at(if items.len() > unfolded + 1 { unfolded } else { items.len() });
    html! {
        (show(first))
        @if !rest.is_empty() { details.more { summary { (rest.len()) " more" } (show(rest)) } }
    }
}

fn causes(report: &Report) -> Markup {
    html! {
        @for (title, causes) in overview::causes(report) {
            h2 { (escape(&title)) }
            section {
                ol.causes {
                    @for cause in causes {
                        li {
                            (escape(&cause.change.message))
                            @for line in cause.change.first_place().lines() {
                                div.path { (escape(line)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// The findings of one rule, folded away unless they fail the check.
fn rule(findings: &[Finding], is_failing: bool) -> Markup {
    let Finding { severity, rule: id, .. } = &findings[0];
    let rule = crate::rules::find(id).ok();
    html! {
        details class=(severity) open[is_failing] {
            summary {
                span.badge { (severity) } " " code { (escape(id)) } " "
                span.count { (overview::number(findings.len() as u64)) } " "
                (rule.map_or("", |rule| rule.meaning))
            }
            @if let Some(rule) = rule { p.cause { "Likely cause: " (rule.cause) } }
            (folded(findings, UNFOLDED, |part| html! { @for it in part { (finding(it)) } }))
        }
    }
}

fn finding(finding: &Finding) -> Markup {
    let examples = Vec::from_iter(overview::examples(finding, Limits::NONE));
    let list = |part: &[String]| html! { ul { @for it in part { li { (escape(it)) } } } };
    html! {
        article {
            @if let Some(path) = &finding.path { div.path { (escape(path)) } }
            p { (escape(overview::message(finding))) }
            @if !examples.is_empty() { (folded(&examples, UNFOLDED, list)) }
            @if let Some(detail) = &finding.detail {
                pre {
                    @for line in detail.lines() {
                        @match line.as_bytes().first() {
                            Some(b'-') => del { (escape(line)) },
                            Some(b'+') => ins { (escape(line)) },
                            _ => (escape(line)),
                        }
                        "\n"
                    }
                }
            }
            @if let Some(command) = &finding.reproduce { pre.command { (escape(command)) } }
        }
    }
}

fn pictures(report: &Report) -> Markup {
    let comparisons =
        report.traces.iter().flat_map(|trace| trace.comparisons.iter().map(move |it| (trace, it)));
    let pairs: Vec<_> = comparisons
        .filter_map(|(trace, it)| Some((trace, &it.decoder, it.waves.as_ref()?)))
        .collect();
    html! {
        @if !pairs.is_empty() {
            h2 { "The first disagreement of each trace" }
            (timeline::legend())
        }
        (folded(&pairs[..pairs.len().min(MAX_PICTURES)], UNFOLDED, |pairs| html! {
            @for (trace, decoder, pair) in pairs {
                figure {
                    figcaption {
                        div.path { (escape(&trace.path)) }
                        (timeline::caption(pair))
                    }
                    (timeline::draw(pair, [&format!("rust {}", trace.profile), &decoder.to_string()]))
                }
            }
        }))
        @if pairs.len() > MAX_PICTURES { p { (pairs.len() - MAX_PICTURES) " more are not drawn." } }
    }
}

fn sections(report: &Report) -> Markup {
    let waived = Some(overview::waived(report)).filter(|section| !section.rows.is_empty());
    let (runs, lists): (Vec<_>, Vec<_>) = (overview::sections(report, Limits::NONE).into_iter())
        .chain(waived)
        .partition(|section| section.header.first().is_some_and(|it| it == "category"));
    let cards = |part: &[Section]| html! { div.cards { @for it in part { (section(it)) } } };
    html! {
        @if !runs.is_empty() || !lists.is_empty() { h2 { "What was checked" } }
        (folded(&runs, UNFOLDED_TABLES, cards))
        @for list in &lists { (section(list)) }
    }
}

fn section(section: &Section) -> Markup {
    let is_numeric = Vec::from_iter((0..section.header.len()).map(|it| section.is_numeric(it)));
    let class = |column: usize, row: Option<usize>| match row {
        Some(row) if section.wrong_cells.contains(&(row, column)) => Some("number wrong"),
        _ => is_numeric[column].then_some("number"),
    };
    html! {
        section {
            h3 { (escape(&section.title)) }
            @if !section.rows.is_empty() {
                table {
                    tr {
                        @for (column, name) in section.header.iter().enumerate() {
                            th class=[class(column, None)] { (escape(name)) }
                        }
                    }
                    @for (row, cells) in section.rows.iter().enumerate() {
                        tr {
                            @for (column, cell) in cells.iter().enumerate() {
                                td class=[class(column, Some(row))] { (escape(cell)) }
                            }
                        }
                    }
                }
            }
            @for line in &section.lines { p { (escape(line)) } }
        }
    }
}
