//! Catalogs, through the crate's public interface.

mod differences;
mod layouts;
mod rules;
mod runs;

use rocprof_oracle_catalog::Catalog;
use rocprof_oracle_findings::Finding;

/// A clean listing in the layout of ROCm 7.1.
fn listing() -> String {
    let path = rocprof_oracle_testkit::repository().join("fixtures/catalogs/list-avail.txt");
    std::fs::read_to_string(path).unwrap()
}

#[track_caller]
fn parse(text: &str) -> Catalog {
    Catalog::parse(text.as_bytes()).unwrap()
}

/// The clean listing, with the first `from` changed.
#[track_caller]
fn changed(from: &str, to: &str) -> Catalog {
    assert!(listing().contains(from), "{from}");
    parse(&listing().replacen(from, to, 1))
}

/// Each finding's rule, with its first example or else its message.
fn told(findings: &[Finding]) -> Vec<String> {
    let line = |found: &Finding| {
        format!("{}: {}", found.rule, found.examples.first().unwrap_or(&found.message))
    };
    findings.iter().map(line).collect()
}
