//! The end of a command whose result is a list of findings, but no report of `check`.

use rocprof_oracle_findings::{Finding, Severity};
use serde_json::{Value, json};

use super::Outcome;
use crate::discovery::Inputs;
use crate::output::{self, OutputFormat};
use crate::report::{self, Verdict};

/// Whether any of `findings` is an error.
pub(super) fn has_error(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.severity == Severity::Error)
}

/// Names the files of `findings` by their place in an archive, and not in its scratch folder.
pub(super) fn relabel(findings: &mut [Finding], inputs: &Inputs) {
    for path in findings.iter_mut().filter_map(|finding| finding.path.as_mut()) {
        *path = inputs.shown(path.as_ref()).display().to_string();
    }
}

/// Prints `findings`, then `summary` as text or the members of `more` as JSON.
pub(super) fn conclude(
    format: OutputFormat,
    findings: &[Finding],
    summary: &str,
    mut more: Value,
) -> anyhow::Result<Outcome> {
    let (outcome, verdict, word) = match has_error(findings) {
        true => (Outcome::Findings, Verdict::Fail, "FAIL"),
        false => (Outcome::Passed, Verdict::Pass, "PASS"),
    };
    match format {
        OutputFormat::Text => {
            let gap = if findings.is_empty() { "" } else { "\n" };
            let (findings, summary) = (report::text::findings(findings), output::escape(summary));
            output::print(&format!("{findings}{gap}{word}: {summary}\n"))?;
        }
        OutputFormat::Json => {
            more["schema"] = json!(report::SCHEMA);
            more["verdict"] = json!(verdict);
            more["findings"] = json!(findings);
            output::print_json(&more)?;
        }
    }
    Ok(outcome)
}
