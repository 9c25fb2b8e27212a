//! The inputs of `info`, `query` and `convert`.

use std::path::PathBuf;

use rocprof_oracle::discovery::{Inputs, discover};
use rocprof_oracle_files::ScratchWatch;
use rocprof_oracle_findings::Severity;
use rocprof_oracle_formats::rocpd_api::Error;

use super::Outcome;
use super::decoding::DamagedTrace;
use crate::output;

/// Finds what `paths` hold, and does `job` on it. A damaged input is a finding, as it is in `check`,
/// and nothing is done without it.
pub(super) fn with_run_files(
    paths: &[PathBuf],
    job: impl FnOnce(&Inputs) -> anyhow::Result<()>,
) -> anyhow::Result<Outcome> {
    let scratch = ScratchWatch::start();
    let found = discover(paths)?;
    if let Some(finding) = found.findings.iter().find(|it| it.severity == Severity::Error) {
        output::tell(format_args!(
            "error: {}: {}",
            finding.path.as_deref().unwrap_or_default(),
            finding.message
        ));
        return Ok(Outcome::Findings);
    }
    let outcome = job(&found);
    // An input that there was no room to unpack is not damaged.
    scratch.check()?;
    match outcome.map_err(anyhow::Error::downcast::<Error>) {
        Ok(()) => Ok(Outcome::Passed),
        Err(Ok(Error::Damaged(damage))) => {
            output::tell(format_args!("error: {damage}"));
            Ok(Outcome::Findings)
        }
        Err(Ok(Error::NoRecords)) => {
            let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            anyhow::bail!(
                "no record of a rocprofv3 run in {}{}",
                names.join(", "),
                found.passed_over()
            )
        }
        Err(Ok(error)) => Err(error.into()),
        Err(Err(error)) if error.is::<DamagedTrace>() => Ok(Outcome::Findings),
        Err(Err(error)) => Err(error),
    }
}
