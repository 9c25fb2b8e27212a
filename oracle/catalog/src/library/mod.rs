//! Asking ROCm's `librocprofv3-list-avail.so`, in a child process.

mod by_handle;
mod by_index;
mod symbols;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, io};

use rocprof_oracle_findings::Finding;
use rocprof_oracle_native::child::{Child, FailureKind, Parent};
use rocprof_oracle_native::rocm_roots;
use serde::{Deserialize, Serialize};

use crate::model::Agent;
use crate::{Catalog, Error, rules};
use symbols::Symbols;

const FILE_NAME: &str = "rocprofiler-sdk/librocprofv3-list-avail.so";

/// Why a library gave no catalog.
#[derive(Debug)]
pub enum QueryError {
    /// It cannot be loaded, or is some other library.
    Unusable(Error),
    /// It crashed, hung or gave an impossible answer.
    Failed(Box<Finding>),
}

#[derive(Serialize, Deserialize)]
enum Refusal {
    Unusable(String),
    Nonsense(String),
}

/// The library of the first ROCm installation that has one.
pub fn find() -> Option<PathBuf> {
    let folders =
        rocm_roots().into_iter().flat_map(|root| ["lib", "libexec"].map(|lib| root.join(lib)));
    folders.map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file())
}

/// Lists what `library` knows. `worker` must be a program that calls [`serve`] for it.
pub fn query(library: &Path, mut worker: Command, limit: Duration) -> Result<Catalog, QueryError> {
    // Without these the library lists no PC sampling, and may read another ROCm's counters.
    worker.env("ROCPROFILER_PC_SAMPLING_BETA_ENABLED", "on");
    let definitions = library.with_file_name("../../share/rocprofiler-sdk");
    if env::var_os("ROCPROFILER_METRICS_PATH").is_none() && definitions.is_dir() {
        worker.env("ROCPROFILER_METRICS_PATH", definitions);
    }
    let unusable = |cause: String| QueryError::Unusable(Error::new(library, cause));
    let failed = |cause: &str| {
        rules::LIBRARY_FAILED.finding(format!("the library {cause}")).in_file(library)
    };
    let mut child = Child::spawn(worker).map_err(|error| unusable(error.to_string()))?;
    child.allow(limit);
    match child.receive::<Result<Vec<Agent>, Refusal>>() {
        Ok(Ok(agents)) => Ok(Catalog { agents, partial: false }),
        Ok(Err(Refusal::Unusable(cause))) => Err(unusable(cause)),
        Ok(Err(Refusal::Nonsense(cause))) => Err(QueryError::Failed(failed(&cause).into())),
        Err(failure) if failure.kind == FailureKind::Unavailable => Err(unusable(failure.message)),
        Err(failure) => {
            let mut finding = failed(&failure.message);
            finding.detail = Some(failure.output).filter(|output| !output.is_empty());
            Err(QueryError::Failed(finding.into()))
        }
    }
}

/// The child's side of [`query`]. It runs the code of `library` in this process.
pub fn serve(library: &Path) -> io::Result<()> {
    // There is no limit on memory, since the GPU runtime reserves terabytes of addresses.
    let mut parent = Parent::connect()?;
    let reply = Symbols::load(library).and_then(|symbols| {
        if symbols.has("agent_handles") {
            by_handle::agents(&symbols)
        } else {
            by_index::agents(&symbols)
        }
    });
    parent.send(&reply)
}
