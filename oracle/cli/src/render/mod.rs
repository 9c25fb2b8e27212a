//! Writing a report for people and for programs.

mod escape;
mod html;
mod inputs;
mod junit;
mod markdown;
mod overview;
mod text;

pub use escape::{escape, escape_lines};
use serde::Serialize;
pub use text::findings;

use crate::report::Report;

/// Text for a terminal, with ANSI colours. Unless it `is_verbose`, it shows only the first runs, the
/// first findings of each rule, and their first examples.
pub fn text(report: &impl AsRef<Report>, is_verbose: bool) -> String {
    text::render(report.as_ref(), is_verbose)
}

/// Indented JSON, as `--format json` prints it.
pub fn json(report: &(impl AsRef<Report> + Serialize)) -> String {
    serde_json::to_string_pretty(report).expect("the keys of a report are strings") + "\n"
}

/// JUnit XML, with one test case for each input.
pub fn junit(report: &impl AsRef<Report>) -> String {
    junit::render(report.as_ref())
}

/// Markdown, for a job summary or a comment on a pull request.
pub fn markdown(report: &impl AsRef<Report>) -> String {
    markdown::render(report.as_ref()).expect("writing to a string cannot fail")
}

/// One HTML page, which needs no network and runs no script.
pub fn html(report: &impl AsRef<Report>) -> String {
    html::render(report.as_ref())
}
