//! Why a job could not be done.

/// A job could not be done, which the command reports with exit status 2. A fault in an input is a
/// [`Finding`](crate::Finding) instead.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Error(pub(crate) anyhow::Error);
