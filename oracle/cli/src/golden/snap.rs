//! insta's `.snap` files: a header between two `---` lines, then the text.

use std::fmt::Write;

use similar::TextDiff;

/// The first line of the text, before the version.
const SIGNATURE: &str = "rocprof-oracle golden ";
const VERSION: u32 = 1;
/// A longer diff is cut here.
const MAX_DIFF_LINES: usize = 60;

/// The whole file for a snapshot of `subject`.
pub(super) fn render(subject: &str, body: &str) -> String {
    // A JSON string is also a YAML one.
    let subject = serde_json::Value::from(subject);
    let header = format!("---\nsource: rocprof-oracle\nexpression: {subject}\n---");
    format!("{header}\n{SIGNATURE}{VERSION}\n{}\n", body.trim_end())
}

/// Why a file's text cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Unusable {
    #[error("it is not a golden of rocprof-oracle")]
    Foreign,
    #[error("it has version {0}, and this rocprof-oracle reads {VERSION}: upgrade it")]
    Newer(u32),
}

/// The snapshot in `file`. As in insta, the header and the line endings do not count.
pub(super) fn body(file: &str) -> Result<String, Unusable> {
    let mut lines = file.lines();
    let has_header = lines.next() == Some("---") && lines.any(|line| line == "---");
    let version = lines.next().and_then(|line| line.strip_prefix(SIGNATURE)?.parse().ok());
    match version.filter(|_| has_header) {
        Some(VERSION) => Ok(lines.collect::<Vec<_>>().join("\n").trim_end().to_owned()),
        Some(newer @ VERSION..) => Err(Unusable::Newer(newer)),
        _ => Err(Unusable::Foreign),
    }
}

/// A unified diff whose hunks are headed by the last line before them that is not indented.
pub(super) fn diff(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let mut config = TextDiff::configure();
    let diff = config.timeout(std::time::Duration::from_secs(2)).diff_slices(&old, &new);
    let mut lines = vec!["--- golden".to_owned(), "+++ now".to_owned()];
    for hunk in diff.grouped_ops(1) {
        let start = hunk.first().map_or(0, |op| op.old_range().start + 1).min(old.len());
        let heading = old[..start].iter().rfind(|line| !line.starts_with(' '));
        lines.push(format!("@@ {} @@", heading.unwrap_or(&"")));
        let changes = hunk.iter().flat_map(|op| diff.iter_changes(op));
        lines.extend(changes.map(|change| format!("{}{}", change.tag(), change.value())));
    }
    let mut text = lines[..lines.len().min(MAX_DIFF_LINES)].join("\n");
    if let Some(more @ 1..) = lines.len().checked_sub(MAX_DIFF_LINES) {
        let _ = write!(text, "\n... and {more} more lines");
    }
    text
}
