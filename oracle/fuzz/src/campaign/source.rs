//! Where a campaign's cases come from.

use std::path::Path;
use std::sync::Arc;

use rocprof_oracle_fixture::Judge;
use rocprof_oracle_isa::UsedCode;
use rocprof_oracle_sqtt::Architecture;
use rocprof_oracle_traces::{Checker, Trace, TraceIsa};

use super::Campaign;
use crate::{Case, Error, Generator, Level};

/// Every case made from a given trace is a whole copy of it, for each thread.
const MAX_GIVEN_BYTES: u64 = 256 << 20;

/// One generator, and the decoders for its cases.
pub(super) struct Source {
    pub(super) architecture: Architecture,
    pub(super) level: Level,
    pub(super) judge: Judge,
    /// The trace to damage, if it is not generated.
    given: Option<Arc<Case>>,
}

impl Source {
    pub(super) fn generator(&self) -> Generator {
        match &self.given {
            Some(case) => Generator::damaging(Arc::clone(case)),
            None => Generator::new(self.architecture, self.level),
        }
    }

    /// Where a case came from, for the manifest of its fixture.
    pub(super) fn origin(&self, seed: u64, number: u64) -> String {
        let Self { architecture, level, .. } = self;
        match &self.given {
            Some(case) => format!(
                "damage to a trace of {} bytes, seed {seed}, case {number}",
                case.bytes.len()
            ),
            None => format!("generated: {architecture}, {level}, seed {seed}, case {number}"),
        }
    }
}

/// The sources of `campaign`, of which there is at least one.
pub(super) fn plan(campaign: &Campaign, checker: &Checker) -> Result<Vec<Source>, Error> {
    if !campaign.traces.is_empty() {
        return campaign.traces.iter().map(|path| given(path, checker)).collect();
    }
    let mut sources = Vec::new();
    for architecture in chosen(Architecture::ALL, &campaign.architectures) {
        match judge_for(architecture, checker) {
            Err(Error::Unsupported(..)) if campaign.architectures.is_empty() => {}
            Err(error) => return Err(error),
            Ok(judge) => sources.extend(chosen(Level::ALL, &campaign.levels).map(|level| Source {
                architecture,
                level,
                judge: judge.clone(),
                given: None,
            })),
        }
    }
    Ok(sources)
}

fn chosen<'a, T: Copy + PartialEq>(all: &'a [T], asked: &'a [T]) -> impl Iterator<Item = T> + 'a {
    all.iter().copied().filter(|it| asked.is_empty() || asked.contains(it))
}

fn judge_for(architecture: Architecture, checker: &Checker) -> Result<Judge, Error> {
    let judge = Judge::new(checker, Some(architecture))?;
    match judge.engines.iter().find(|engine| !engine.behaviours().reads(architecture)) {
        Some(engine) => Err(Error::Unsupported(architecture, engine.profile())),
        None => Ok(judge),
    }
}

fn given(path: &Path, checker: &Checker) -> Result<Source, Error> {
    let bytes =
        rocprof_oracle_files::read_limited(path, MAX_GIVEN_BYTES).map_err(Error::file(path))?;
    let architecture = Architecture::detect(&bytes).ok_or_else(|| Error::File {
        path: path.to_owned(),
        cause: "byte 0: not the header of a thread trace".into(),
    })?;
    let (judge, program) = (judge_for(architecture, checker)?, checker.isa.find(path));
    let listing = program.listing().cloned().unwrap_or_else(|| {
        let code = UsedCode::of(&*program);
        judge.examine_trace(&Trace::from_bytes(&bytes, &code), None);
        code.so_far()
    });
    let case = Case::new(bytes, listing);
    Ok(Source { architecture, level: Level::Damage, judge, given: Some(Arc::new(case)) })
}
