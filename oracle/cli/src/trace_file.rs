//! A trace with its program, from a trace file or from a fixture's packet text.

use std::path::Path;

use anyhow::Result;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_fuzz::{assemble_fixture, is_fixture};
use rocprof_oracle_traces::{IsaFinder, Trace};

/// Lends the trace at `path` to `work`, and then adds what was wrong with its ISA to `findings`,
/// unless it is there already.
pub(crate) fn with_trace<T>(
    path: &Path,
    finder: &IsaFinder,
    findings: &mut Vec<Finding>,
    work: impl FnOnce(&Trace<'_>) -> T,
) -> Result<T> {
    if is_fixture(path) {
        let assembled = assemble_fixture(path)?;
        return Ok(work(&Trace::from_bytes(&assembled.bytes, &assembled.listing)));
    }
    let program = finder.find(path);
    let result = work(&Trace::open(path, &*program)?);
    let mut unseen = program.findings();
    unseen.retain(|finding| !findings.contains(finding));
    findings.extend(unseen);
    Ok(result)
}
