//! Many generated cases, judged on all cores.

mod coverage;
mod keep;
mod report;
mod source;
mod tally;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rocprof_oracle_files::Scratch;
use rocprof_oracle_sqtt::Architecture;
use rocprof_oracle_traces::{Checker, rules as trace_rules};

pub use coverage::Reach;
pub use report::{ArchitectureReport, FailureReport, Report};

use crate::{Error, Level};
use source::Source;
use tally::Tally;

/// A library decodes one case in this many a second time, since that doubles its cost.
const REPEAT_ONE_IN: u64 = 4;

/// What to fuzz, and for how long. It ends when either budget is spent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Campaign {
    /// By default, each that both decoders read.
    pub architectures: Vec<Architecture>,
    /// By default, all.
    pub levels: Vec<Level>,
    /// Traces to damage, in place of generating any.
    pub traces: Vec<PathBuf>,
    /// Decides every case.
    pub seed: u64,
    /// How many cases to run, over all architectures and levels.
    pub cases: u64,
    /// How long to run them. Shrinking comes on top.
    pub time: Option<Duration>,
    /// How many run at once.
    pub threads: usize,
    /// How many cases of each signature become fixtures.
    pub fixtures_per_signature: usize,
    /// The folder for fixtures. It is made at the first failure.
    pub out: PathBuf,
}

impl Campaign {
    /// A campaign of so many cases, on all cores.
    pub fn new(seed: u64, cases: u64, out: PathBuf) -> Self {
        Self {
            architectures: Vec::new(),
            levels: Vec::new(),
            traces: Vec::new(),
            seed,
            cases,
            time: None,
            threads: thread::available_parallelism().map_or(1, usize::from),
            fixtures_per_signature: 1,
            out,
        }
    }

    /// Runs the cases, then shrinks and keeps what failed. `progress` is called after each case.
    pub fn run(&self, checker: &Checker, progress: &(dyn Fn() + Sync)) -> Result<Report, Error> {
        let sources = source::plan(self, checker)?;
        // Better to learn now than after an hour that nothing can be kept.
        let out = std::path::absolute(&self.out).map_err(Error::file(&self.out))?;
        let nearest = out.ancestors().find(|path| path.exists()).unwrap_or(&out);
        Scratch::inside(nearest).map_err(|error| Error::file(&self.out)(error.kind().into()))?;

        let (started, next) = (Instant::now(), AtomicU64::new(0));
        let mut tally = Tally::new(self.fixtures_per_signature);
        let workers = vec![(); self.threads.max(1)];
        let work = |()| self.work(&sources, &next, started, progress);
        for part in rocprof_oracle_parallel::map(self.threads, workers, work) {
            tally.merge(part?);
        }
        let time = started.elapsed();
        let failures = keep::keep_all(self, &sources, &tally)?;
        Ok(Report::new(self, &sources, &tally, time, failures))
    }

    fn work(
        &self,
        sources: &[Source],
        next: &AtomicU64,
        started: Instant,
        progress: &dyn Fn(),
    ) -> Result<Tally, Error> {
        let generators: Vec<_> = sources.iter().map(Source::generator).collect();
        let mut tally = Tally::new(self.fixtures_per_signature);
        while self.time.is_none_or(|time| started.elapsed() < time) {
            let turn = next.fetch_add(1, Ordering::Relaxed);
            if turn >= self.cases {
                break;
            }
            let (index, number) =
                ((turn % sources.len() as u64) as usize, turn / sources.len() as u64);
            let case = generators[index].case(self.seed, number);
            let verdict = sources[index].judge.examine(&case, number % REPEAT_ONE_IN == 0);
            if let Some(failure) =
                verdict.failures.iter().find(|it| *it.rule == trace_rules::UNAVAILABLE)
            {
                return Err(Error::Unavailable(failure.message.clone()));
            }
            tally.add(&sources[index], (index, number), &case, verdict);
            progress();
        }
        Ok(tally)
    }
}
