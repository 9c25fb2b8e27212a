//! `explain`: the rule catalogue.

use anstyle::Style;
use rocprof_oracle::{Rule, rules};

use super::Outcome;
use crate::output;

const BOLD: Style = Style::new().bold();

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A rule's id, such as formats/count, or an area, such as formats [default: list them all]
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
