//! insta's `.snap` files: a header between two `---` lines, then the text.

use std::fmt::Write;

use rocprof_oracle_runs::golden::Mismatch;
use similar::TextDiff;

/// The first line of the text, before the version.
const SIGNATURE: &str = "rocprof-oracle golden ";
/// The highest version of any golden. Each is written with the lowest that holds it.
const VERSION: u32 = rocprof_oracle_runs::golden::VERSION;
/// A longer diff is cut here.
const MAX_DIFF_LINES: usize = 60;

/// The text of a golden, without its header.
#[derive(PartialEq, Eq)]
pub(super) struct Body {
    pub(super) version: u32,
    pub(super) text: String,
}

impl Body {
    /// `text` as it will be read back. Whether a trace is gzipped does not count.
    pub(super) fn new(version: u32, text: &str) -> Self {
        let lines = text.lines().map(|line| {
            line.strip_suffix(".gz").filter(|_| line.starts_with("trace ")).unwrap_or(line)
        });
        Self { version, text: Vec::from_iter(lines).join("\n").trim_end().to_owned() }
    }
}

/// The whole file for a snapshot of `subject`.
pub(super) fn render(subject: &str, body: &Body) -> String {
    // A JSON string is also a YAML one.
    let subject = serde_json::Value::from(subject);
    let header = format!("---\nsource: rocprof-oracle\nexpression: {subject}\n---");
    format!("{header}\n{SIGNATURE}{}\n{}\n", body.version, body.text)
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
pub(super) fn body(file: &str) -> Result<Body, Unusable> {
    let mut lines = file.lines();
    let has_header = lines.next() == Some("---") && lines.any(|line| line == "---");
    let version = lines.next().and_then(|line| line.strip_prefix(SIGNATURE)?.parse().ok());
    match version.filter(|_| has_header) {
        Some(version @ 1..=VERSION) => Ok(Body::new(version, &Vec::from_iter(lines).join("\n"))),
        Some(newer @ 1..) => Err(Unusable::Newer(newer)),
        _ => Err(Unusable::Foreign),
    }
}

/// How a run's snapshot differs from its golden: the fields that changed, and a diff of the rest.
pub(super) fn run_changes(old: &str, new: &str) -> (Option<String>, String) {
    let Mismatch { mut changes, remainders: [old, new], .. } = Mismatch::between(old, new);
    let first = changes.first().cloned();
    if let Some(more @ 1..) = changes.len().checked_sub(MAX_DIFF_LINES) {
        changes.truncate(MAX_DIFF_LINES);
        changes.push(format!("... and {more} more changes"));
    }
    // The message has the first.
    changes.drain(..usize::from(changes.len() == 1));
    changes.extend((old != new).then(|| diff(&old, &new)));
    (first, changes.join("\n"))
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
