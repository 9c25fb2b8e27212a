//! The end of a command whose result is a list of findings, but no report of `check`.

use rocprof_oracle_findings::{Finding, Severity};
use serde_json::{Value, json};

use super::Outcome;
use crate::output::{self, OutputFormat};
use crate::report::{self, Verdict};

/// Whether any of `findings` is an error.
pub(super) fn has_error(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.severity == Severity::Error)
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
