//! Getting from two engines the records that may differ, in bounded memory.
//!
//! Decoders deliver the types of record at different moments, so two streams cannot be compared in
//! step, and the records of a large trace do not fit in memory. Such a trace is first digested by
//! both engines at once. Only if the digests differ is it decoded again, keeping the records of
//! the windows of time in which they do.

use std::{panic, thread};

use rocprof_oracle_records::{Batch, Records, Sink};

use super::digest::Selection;
use super::{Compared, Digest};
use crate::{Ending, Engine, Trace};

/// How many bytes of each side's differing records a cross-check keeps.
pub(crate) const DETAIL_BYTES: u64 = 80 << 20;
/// The records of a trace up to this size are simply kept.
const SMALL_TRACE_BYTES: u64 = 16 << 10;

/// Each array is left, then right.
pub(crate) struct Evidence {
    pub(crate) endings: [Ending; 2],
    /// Of all records, whether kept or not.
    pub(crate) totals: [Compared; 2],
    /// What is left out is the same on both sides, if `complete`.
    pub(crate) records: [Records; 2],
    pub(crate) complete: bool,
    pub(crate) digests_differ: bool,
}

/// Keeps about `budget` bytes of each side. `observer` sees every record of the left one, once.
pub(crate) fn gather(
    trace: &Trace<'_>,
    engines: [&Engine; 2],
    budget: u64,
    observer: &mut dyn Sink,
) -> Evidence {
    if trace.bytes() <= SMALL_TRACE_BYTES {
        gather_all(trace, engines, observer)
    } else {
        gather_differing(trace, engines, budget, observer)
    }
}

fn gather_all(trace: &Trace<'_>, [left, right]: [&Engine; 2], observer: &mut dyn Sink) -> Evidence {
    let collect = |engine: &Engine, observer: &mut dyn Sink| {
        let (mut records, mut totals) = (Records::default(), Compared::default());
        let ending = engine.decode(trace, &mut |batch: Batch<'_>| {
            observer.accept(batch);
            totals.accept(batch);
            records.accept(batch);
        });
        (ending, totals, records)
    };
    let (left, right) = (collect(left, observer), collect(right, &mut |_: Batch<'_>| {}));
    Evidence {
        endings: [left.0, right.0],
        totals: [left.1, right.1],
        records: [left.2, right.2],
        complete: true,
        digests_differ: false,
    }
}

fn gather_differing(
    trace: &Trace<'_>,
    [left, right]: [&Engine; 2],
    budget: u64,
    observer: &mut dyn Sink,
) -> Evidence {
    let mut digest = Digest::default();
    let mut observed = |batch: Batch<'_>| {
        observer.accept(batch);
        digest.accept(batch);
    };
    let (ending, (other_ending, other_digest)) =
        at_once(|| left.decode(trace, &mut observed), || right.digest(trace));
    let mut evidence = Evidence {
        endings: [ending, other_ending],
        totals: [digest.totals, other_digest.totals],
        records: Default::default(),
        complete: true,
        digests_differ: false,
    };
    if evidence.endings.iter().all(|ending| ending.failure().is_none())
        && let Some(selection) = digest.select(other_digest, budget)
    {
        let collect = |engine| collect_selected(trace, engine, &selection, budget);
        let (left, right) = at_once(|| collect(left), || collect(right));
        evidence.endings = [left.0, right.0];
        evidence.records = [left.1, right.1];
        evidence.complete = selection.complete && left.2 && right.2;
        evidence.digests_differ = true;
    }
    evidence
}

/// The selected records, and whether all of them fitted: one window alone may pass the budget.
fn collect_selected(
    trace: &Trace<'_>,
    engine: &Engine,
    selection: &Selection,
    budget: u64,
) -> (Ending, Records, bool) {
    let (mut records, mut bytes, mut all_fitted) = (Records::default(), 0, true);
    let ending = engine.decode(trace, &mut |batch: Batch<'_>| {
        if bytes <= 2 * budget || matches!(batch, Batch::Status(_)) {
            bytes += selection.keep(batch, &mut records);
        } else {
            all_fitted = false;
        }
    });
    (ending, records, all_fitted)
}

/// Runs `there` on another thread, or after `here` if there is no thread to be had.
fn at_once<A, B: Send>(here: impl FnOnce() -> A, there: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| match thread::Builder::new().spawn_scoped(scope, &there) {
        Ok(other) => (here(), other.join().unwrap_or_else(|panic| panic::resume_unwind(panic))),
        Err(_) => (here(), there()),
    })
}
