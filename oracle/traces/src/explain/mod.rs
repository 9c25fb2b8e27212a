//! Says in a few sentences how the results of two decoders differ.
//!
//! The cross-check pairs records by their time and place, and lists the fields that differ. Between
//! releases, times and places themselves change, so records are paired by their order here, and
//! the differences are grouped by what would explain them.

mod cause;
mod clock;
mod collector;
mod side;
mod spot;
mod wave_pairs;

use std::io;
use std::path::Path;

use rocprof_oracle_findings::{Finding, counted};
use serde::{Deserialize, Serialize};

use crate::{Engine, Trace};
use cause::{Cause, Evidence, Totals};
use collector::Collector;
use side::Side;

/// Gathers the changes between two decoders over any number of traces.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explainer {
    /// In the order of their causes.
    causes: Vec<Gathered>,
    totals: [Totals; 2],
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Gathered {
    cause: Cause,
    evidence: Evidence,
    traces: u64,
    example: Example,
}

/// All differences that have one explanation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// What changed, for programs: `instruction.category`, `time`, `occupancy.cu`, `info` and so on.
    pub kind: String,
    /// The same in a sentence, with the count.
    pub message: String,
    /// How many records, instructions or timestamps it affects.
    pub count: u64,
    /// In how many traces.
    pub traces: u64,
    /// The earliest in the first of them.
    pub example: Example,
}

/// One place where a [`Change`] shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Example {
    /// The trace.
    pub trace: String,
    /// The record, and its old and new values.
    pub description: String,
    /// The offset in bytes of the packet that gave the record, if one did.
    pub packet_offset: Option<u64>,
    /// The instruction's text, if it has a PC.
    pub instruction: Option<String>,
}

impl Change {
    /// Its example in two lines: where it is, and what differs there.
    pub fn first_place(&self) -> String {
        let Example { trace, description, packet_offset, instruction } = &self.example;
        let offset = packet_offset.map(|at| format!(", packet offset {at}")).unwrap_or_default();
        let text = instruction.as_ref().map(|text| format!(" (`{text}`)")).unwrap_or_default();
        let others = match self.traces.saturating_sub(1) {
            0 => String::new(),
            others => format!(" (and {})", counted(others, "more trace")),
        };
        format!("first in {trace}{offset}{others}\n{description}{text}")
    }
}

impl Explainer {
    /// Decodes `trace`, which examples call `path`, with the old and the new engine. If one of them
    /// dies, that is returned and nothing is compared. An error is one of scratch space.
    pub fn add(
        &mut self,
        path: &Path,
        trace: &Trace<'_>,
        engines: [&Engine; 2],
    ) -> io::Result<Vec<Finding>> {
        let mut sides = [Side::default(), Side::default()];
        let decode = |(engine, side): (&&Engine, &mut Side)| {
            engine.decode(trace, side).finding(path, engine)
        };
        let failures: Vec<Finding> = engines.iter().zip(&mut sides).filter_map(decode).collect();
        if !failures.is_empty() {
            return Ok(failures);
        }
        let profiles = engines.map(Engine::profile);
        let mut collector = Collector::new(trace, profiles);
        collector.compare(&mut sides)?;
        let causes = collector.finish().map(|(cause, evidence, spot)| Gathered {
            cause,
            evidence,
            traces: 1,
            example: spot.example(path, trace, profiles),
        });
        self.absorb(Self { causes: causes.collect(), totals: sides.each_ref().map(Totals::of) });
        Ok(Vec::new())
    }

    /// Takes in the changes of later traces.
    pub fn absorb(&mut self, other: Self) {
        self.totals.iter_mut().zip(other.totals).for_each(|(totals, more)| totals.absorb(more));
        for more in other.causes {
            match self.causes.binary_search_by(|known| known.cause.cmp(&more.cause)) {
                Ok(at) => {
                    self.causes[at].evidence.absorb(more.evidence);
                    self.causes[at].traces += more.traces;
                }
                Err(at) => self.causes.insert(at, more),
            }
        }
    }

    /// The waves, instructions and other records that the new engine gave.
    pub fn compared(&self) -> crate::Compared {
        self.totals[1].compared()
    }

    /// Whether either engine gave a wave or an occupancy record.
    pub fn saw_waves(&self) -> bool {
        self.totals.iter().any(|totals| totals.count("wave") + totals.count("occupancy") > 0)
    }

    /// The changes so far, causes before their likely consequences.
    pub fn changes(&self) -> Vec<Change> {
        let change = |gathered: &Gathered| Change {
            kind: gathered.cause.kind(),
            message: gathered.cause.describe(&gathered.evidence, &self.totals),
            count: gathered.evidence.count,
            traces: gathered.traces,
            example: gathered.example.clone(),
        };
        self.causes.iter().map(change).collect()
    }
}
