//! Why a job could not be done.

use rocprof_oracle_files::ScratchWatch;

/// A job could not be done, which the command reports with exit status 2. A fault in an input is a
/// [`Finding`](crate::Finding) instead.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Error(pub(crate) anyhow::Error);

/// Does a job. If scratch space ran out, that is its result, whatever it made of its inputs.
pub(crate) fn attempt<T>(job: impl FnOnce() -> anyhow::Result<T>) -> Result<T, Error> {
    let scratch = ScratchWatch::start();
    let result = job();
    scratch.check().map_err(anyhow::Error::from).and(result).map_err(Error)
}
