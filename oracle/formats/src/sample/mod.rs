//! Made-up runs of any size, for tests, fixtures and benchmarks.
//!
//! ```
//! use rocprof_oracle_formats::sample::Sample;
//! use rocprof_oracle_formats::write::{Options, write_run};
//! use rocprof_oracle_formats::{Category, Format};
//!
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! let sample = Sample::new(1);
//! sample.write(folder, &Options::default())?;
//!
//! // Write the JSON again, without its copies.
//! let events = sample.events().filter(|event| event.category != Category::MemoryCopy);
//! write_run(folder, &Options::new(&[Format::Json]), &sample.process(), events)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod machine;
mod random;
mod workload;

use std::path::{Path, PathBuf};

use crate::write::{Options, WriteError, write_run};
use crate::{Event, Process};

/// The description of a made-up process. The same description always gives the same records.
///
/// Each step is a marker range in which one thread allocates, copies, launches kernels, calls RCCL,
/// rocDecode and rocJPEG, and frees; so one step has all ten categories of tracing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// What times, sizes and the choice of kernels are drawn from.
    pub seed: u64,
    /// The number of steps, each of [`RECORDS_PER_STEP`](Self::RECORDS_PER_STEP) records.
    pub steps: u64,
    /// The threads that take the steps in turn; at least one does.
    pub threads: u8,
    /// The GPUs that the steps use in turn; there is at least one.
    pub gpus: u8,
    /// The process's place in its job. Ranks have different pids, and the same correlation ids.
    pub rank: u16,
    /// Whether to add what writers get wrong: quotes, line breaks, markup and formulas in names,
    /// kernels that overlap or share a correlation id, calls of no length and ranges that cross.
    pub awkward: bool,
    /// Whether each kernel has hardware counters.
    pub counters: bool,
    /// Whether each kernel has PC samples.
    pub pc_samples: bool,
}

impl Sample {
    /// The records of a step that is not awkward and has no counters or PC samples.
    pub const RECORDS_PER_STEP: u64 = 24;

    /// A small run: 4 steps on 3 threads and 2 GPUs.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            steps: 4,
            threads: 3,
            gpus: 2,
            rank: 0,
            awkward: false,
            counters: false,
            pc_samples: false,
        }
    }

    /// The process, with its agents, kernel symbols and counters.
    pub fn process(&self) -> Process {
        machine::process(self)
    }

    /// The records, made as they are asked for.
    pub fn events(&self) -> impl Iterator<Item = Event> + use<> {
        let mut workload = workload::Workload::new(self);
        (0..self.steps).flat_map(move |step| workload.step(step))
    }

    /// Writes the process and its records into `folder`, as [`write_run`] does.
    pub fn write(&self, folder: &Path, options: &Options) -> Result<Vec<PathBuf>, WriteError> {
        write_run(folder, options, &self.process(), self.events())
    }
}
