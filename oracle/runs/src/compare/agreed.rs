//! The records that the formats agree on, kept for the checks that span categories.

use std::collections::BTreeMap;

use rocprof_oracle_formats::{Category, Format};

use crate::evidence::{Evidence, Field as F, Row, Sources, TrackKind};
use crate::launches;
use crate::sort::{Sorted, Sorter};

/// Every key starts with the index of the process.
#[derive(Default)]
pub(crate) struct Agreed {
    /// Calls and the work that they launched: see [`launches::key`].
    pub(crate) launches: Sorted<8>,
    /// For each kind of counter track, the records that it shows: see [`Shown`].
    pub(crate) shown: [Sorted<8>; TrackKind::ALL.len()],
    /// By category, the sources that the others contradict.
    pub(crate) outvoted: BTreeMap<Category, Sources>,
    /// Whether the converter saw only some of the records.
    pub(crate) has_window: bool,
}

impl Agreed {
    pub(super) fn absorb(&mut self, other: Self) {
        self.launches.absorb(other.launches);
        self.shown.iter_mut().zip(other.shown).for_each(|(own, other)| own.absorb(other));
    }
}

/// A record that a counter track shows. They sort by the first fields here.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shown {
    pub(crate) process: u64,
    /// The correlation id and name of a counter; else zeros.
    pub(crate) counter: [u64; 2],
    pub(crate) start: u64,
    pub(crate) end: u64,
    pub(crate) agent: u64,
    /// Bytes, or the bits of a counter's value.
    pub(crate) amount: u64,
    /// The address of an allocation, or the queue of scratch memory.
    pub(crate) place: u64,
    pub(crate) operation: u64,
}

impl Shown {
    pub(crate) fn from_key(kind: TrackKind, key: [u64; 8]) -> Self {
        if kind == TrackKind::Counters {
            let [process, correlation, name, start, end, agent, amount, _] = key;
            Self {
                process,
                counter: [correlation, name],
                start,
                end,
                agent,
                amount,
                place: 0,
                operation: 0,
            }
        } else {
            let [process, start, end, agent, amount, place, operation, _] = key;
            Self { process, counter: [0; 2], start, end, agent, amount, place, operation }
        }
    }

    fn key(kind: TrackKind, process: usize, row: &Row) -> [u64; 8] {
        let place = if kind == TrackKind::Scratch { F::Queue } else { F::Address };
        let [a, b, c, d, e, f] = row.or_zero(match kind {
            TrackKind::Counters => {
                [F::Correlation, F::Counter, F::Start, F::End, F::Agent, F::Value]
            }
            _ => [F::Start, F::End, F::Agent, F::Bytes, place, F::Name],
        });
        [process as u64, a, b, c, d, e, f, 0]
    }
}

pub(super) struct AgreedWriter<'a> {
    evidence: &'a Evidence,
    category: &'a Category,
    launches: Option<Sorter<8>>,
    shown: Option<(TrackKind, Sorter<8>)>,
}

impl<'a> AgreedWriter<'a> {
    pub(super) fn new(evidence: &'a Evidence, category: &'a Category) -> Self {
        let has_perfetto = evidence.sources.iter().any(|source| source.format == Format::Perfetto);
        let kind = TrackKind::of(category).filter(|_| has_perfetto);
        Self {
            evidence,
            category,
            launches: launches::concerns(evidence, category).then(|| Sorter::new(&evidence.store)),
            shown: kind.map(|kind| (kind, Sorter::new(&evidence.store))),
        }
    }

    pub(super) fn add(&mut self, row: &Row, process: usize) {
        if let Some(launches) = &mut self.launches
            && let Some(key) = launches::key(self.evidence, self.category, process, row)
        {
            launches.push(key);
        }
        if let Some((kind, shown)) = &mut self.shown {
            shown.push(Shown::key(*kind, process, row));
        }
    }

    pub(super) fn finish(self) -> Agreed {
        let mut agreed = Agreed {
            launches: self.launches.map(Sorter::finish).unwrap_or_default(),
            ..Agreed::default()
        };
        if let Some((kind, shown)) = self.shown {
            agreed.shown[kind as usize] = shown.finish();
        }
        agreed
    }
}
