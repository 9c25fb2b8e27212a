//! A trace with its program, from a trace file or from a fixture's packet text.

use std::path::Path;

use anyhow::{Context, Result};
use rocprof_oracle_files::read_limited;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_sqtt::text;
use rocprof_oracle_traces::{IsaFinder, Trace};

const MAX_TEXT_BYTES: u64 = 2 << 30;

/// Lends the trace at `path` to `work`, and then adds what was wrong with its ISA to `findings`,
/// unless it is there already.
pub(crate) fn with_trace<T>(
    path: &Path,
    finder: &IsaFinder,
    findings: &mut Vec<Finding>,
    work: impl FnOnce(&Trace<'_>) -> T,
) -> Result<T> {
    let file = if path.is_dir() { path.join("trace.sqtt") } else { path.to_owned() };
    if file.extension().is_some_and(|extension| extension == "sqtt") {
        let bytes = read_limited(&file, MAX_TEXT_BYTES)?;
        let assembled = text::assemble(str::from_utf8(&bytes).context("it is not UTF-8")?)?;
        return Ok(work(&Trace::from_bytes(&assembled.bytes, &assembled.listing)));
    }
    let program = finder.find(path);
    let result = work(&Trace::open(path, &*program)?);
    let mut unseen = program.findings();
    unseen.retain(|finding| !findings.contains(finding));
    findings.extend(unseen);
    Ok(result)
}
