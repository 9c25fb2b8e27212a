//! A child process for code that may crash, hang, exit or print without end.
//!
//! The two ends, [`Child`] and [`Parent`], exchange serde values over a socket that the code under
//! test does not know of. Both must be the same build, since the encoding is not self-describing.

mod failure;
mod frame;
mod output;
mod parent;
mod supervisor;

pub use failure::{Failure, FailureKind};
pub use parent::Parent;
pub(crate) use parent::limit_memory;
pub use supervisor::Child;
