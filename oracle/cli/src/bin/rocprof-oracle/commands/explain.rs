//! `explain`: the rule catalogue, and the known differences between formats.

use anstyle::Style;
use rocprof_oracle::{Rule, rules};
use rocprof_oracle_runs::Difference;
use serde_json::json;

use super::Outcome;
use crate::output;

const BOLD: Style = Style::new().bold();
const DIFFERENCES_HEADER: &str = "# Known differences between formats\n\n\
    A difference with a warning is a defect of the writer; the others are intended.\n\
    Outside its releases, a difference is an error: see [Checking runs](runs.md#known-differences).\n\
    This page is what `rocprof-oracle explain differences --format markdown` prints.\n\n\
    | Name | ROCm | Difference | Warning |\n|---|---|---|---|\n";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A rule's id, such as formats/count; an area, such as formats; a known difference between
    /// formats, such as rounded-lds; or `differences` [default: list all rules]
    rule: Option<String>,
    /// The form of the answer
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    let mut chosen = rules::catalogue();
    if let Some(name) = &args.rule {
        let is_asked = |it: &&Difference| [it.name, "differences"].contains(&name.as_str());
        let differences: Vec<_> = Difference::all().filter(is_asked).collect();
        if !differences.is_empty() {
            return explain_differences(&differences, args.format);
        }
        chosen.retain(|rule| rules::area(rule) == name.trim_end_matches('/'));
        if chosen.is_empty() {
            chosen.push(rules::find(name)?);
        }
    }
    match args.format {
        Format::Json => output::print_json(&chosen),
        Format::Markdown => output::print(&tables(&chosen)),
        Format::Text if args.rule.is_none() => output::print(&list(&chosen)),
        Format::Text => {
            output::print(&Vec::from_iter(chosen.into_iter().map(explanation)).join("\n"))
        }
    }?;
    Ok(Outcome::Passed)
}

fn explain_differences(differences: &[&Difference], format: Format) -> anyhow::Result<Outcome> {
    let each = |show: fn(&&Difference) -> String| Vec::from_iter(differences.iter().map(show));
    match format {
        Format::Json => output::print_json(&Vec::from_iter(differences.iter().map(|it| {
            let rule = it.defect.map(|rule| rule.id);
            json!({"name": it.name, "reason": it.reason, "releases": it.releases(), "rule": rule})
        }))),
        Format::Markdown => {
            output::print(&(DIFFERENCES_HEADER.to_owned() + &each(difference_row).concat()))
        }
        Format::Text => output::print(&each(difference_text).join("\n")),
    }?;
    Ok(Outcome::Passed)
}

fn difference_text(difference: &&Difference) -> String {
    let Difference { name, reason, defect, .. } = difference;
    let kind = defect
        .map_or("intended difference".to_owned(), |rule| format!("known defect, {}", rule.id));
    format!("{BOLD}{name}{BOLD:#} ({kind})\n  {reason}\n  In ROCm {}\n", difference.releases())
}

fn difference_row(difference: &&Difference) -> String {
    let Difference { name, reason, defect, .. } = difference;
    let rule = defect.map(|rule| format!("`{}`", rule.id)).unwrap_or_default();
    format!("| `{name}` | {} | {reason} | {rule} |\n", difference.releases())
}

fn list(rules: &[&Rule]) -> String {
    let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or_default();
    let line = |Rule { id, severity, meaning, .. }: &&Rule| {
        format!("{BOLD}{id:width$}{BOLD:#}  {severity:7}  {meaning}\n")
    };
    rules.iter().map(line).collect()
}

fn explanation(Rule { id, severity, meaning, cause }: &Rule) -> String {
    format!("{BOLD}{id}{BOLD:#} ({severity})\n  {meaning}\n  Likely cause: {cause}\n")
}

fn tables(rules: &[&Rule]) -> String {
    let mut page = String::from(
        "# Rules\n\n\
         An error fails a check, a warning fails it under `--strict`, and a note never does.\n\
         A policy can change a severity or waive a finding. Ids never change.\n\
         This page is what `rocprof-oracle explain --format markdown` prints.\n",
    );
    for area in rules.chunk_by(|a, b| rules::area(a) == rules::area(b)) {
        page += &format!("\n## {}\n\n", rules::area(area[0]));
        page += "| Rule | Severity | Meaning | Likely cause |\n|---|---|---|---|\n";
        for Rule { id, severity, meaning, cause } in area {
            let [meaning, cause] = [meaning, cause].map(|text| text.replace('|', "\\|"));
            page += &format!("| `{id}` | {severity} | {meaning} | {cause} |\n");
        }
    }
    page
}
