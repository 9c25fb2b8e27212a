//! Hardware counters in Perfetto: tracks, and annotations on kernels.
//!
//! The direct writer adds up the dispatches that share a correlation id. The converter shows totals
//! over the whole process, and puts every counter's on every track.

use rustc_hash::FxHashMap;

use super::memory::records;
use super::samples::{Proposals, Track, Verdict, View, is_cut_from, middle};
use crate::compare::{Agreed, Shown};
use crate::evidence::TrackKind;
use crate::sort::{Sorted, next_prefix};
use crate::text::quoted;

const MARGIN_NS: u64 = 1000;
/// What direct CSV's six decimals can lose of one value.
const CSV_ROUNDING: f64 = 1e-6;

/// The totals of each process's counters: over all agents under agent 0, and for each agent.
pub(super) struct Totals(FxHashMap<u64, FxHashMap<[u64; 2], f64>>);

impl Totals {
    pub(super) fn of(view: View, agreed: &Agreed) -> Self {
        let mut totals = FxHashMap::<_, FxHashMap<_, _>>::default();
        for record in
            records(agreed, TrackKind::Counters).take_while(|_| view.perfetto.is_converted())
        {
            for agent in [0, record.agent] {
                let total = totals
                    .entry(record.process)
                    .or_default()
                    .entry([record.counter[1], agent])
                    .or_default();
                *total += f64::from_bits(record.amount);
            }
        }
        Self(totals)
    }

    fn of_process(&self, process: u64) -> impl Iterator<Item = (u64, f64)> {
        self.0.get(&process).into_iter().flatten().map(|([counter, _], total)| (*counter, *total))
    }

    pub(super) fn explain_sample(&self, [process, ..]: Track, value: f64) -> bool {
        self.of_process(process).any(|(_, total)| is_cut_from(value, 1.0, total))
    }
}

/// Process, correlation id and counter, with the sum and the number of its dispatches.
fn sums(agreed: &Agreed) -> impl Iterator<Item = ([u64; 3], f64, usize)> {
    let id = |record: &Shown| [record.process, record.counter[0], record.counter[1]];
    let mut records = records(agreed, TrackKind::Counters).peekable();
    std::iter::from_fn(move || {
        let current = id(records.peek()?);
        let same = std::iter::from_fn(|| records.next_if(|record| id(record) == current));
        let (sum, count) =
            same.fold((0.0, 0), |(sum, count), one| (sum + f64::from_bits(one.amount), count + 1));
        Some((current, sum, count))
    })
}

pub(super) fn proposals(view: View, agreed: &Agreed) -> Proposals {
    let (mut proposals, mut dispatches) =
        (Proposals::new(view), records(agreed, TrackKind::Counters));
    for ([process, _, counter], sum, count) in sums(agreed) {
        for Shown { agent, start, end, amount, .. } in dispatches.by_ref().take(count) {
            let track = view.track(process, agent, counter);
            for value in [f64::from_bits(amount), sum].into_iter().take(count) {
                proposals.require(track, start, value);
                proposals.allow(track, middle(start, end), value);
            }
            for time in [start.wrapping_sub(MARGIN_NS), end, end.wrapping_add(MARGIN_NS)] {
                proposals.allow(track, time, 0.0);
            }
        }
    }
    proposals
}

pub(super) fn judge_annotations(view: View, agreed: &Agreed, totals: &Totals) -> Verdict {
    let evidence = view.evidence;
    let by_process = |[pid, id, counter, value]: [u64; 4]| {
        [evidence.processes.with_pid(pid) as u64, id, counter, value]
    };
    let annotations =
        Sorted::from_keys(&evidence.store, view.perfetto.annotations.cursor().map(by_process));
    let (mut annotations, mut dispatches) =
        (annotations.cursor(), agreed.shown[TrackKind::Counters as usize].cursor());
    let (mut verdict, mut own) = (Verdict::default(), Vec::new());
    while let Some(place @ [process, id, counter]) = next_prefix(&annotations, &dispatches) {
        let values = std::iter::from_fn(|| dispatches.next_under(&place));
        own.clear();
        own.extend(
            values.map(|key| f64::from_bits(Shown::from_key(TrackKind::Counters, key).amount)),
        );
        own.sort_by(f64::total_cmp);
        let sum = own.iter().fold(0.0, |sum, value| sum + value);
        let describe = |found: &str| {
            let expected = if own.is_empty() { "none".to_owned() } else { sum.to_string() };
            format!(
                "{} on the kernel with correlation id {id}: perfetto has {found}; the records give {expected}",
                quoted(evidence.text(counter))
            )
        };
        if annotations.key().is_none_or(|key| !key.starts_with(&place)) {
            verdict.wrong.add(|| describe("no counter value"));
        }
        while let Some([.., value]) = annotations.next_under(&place) {
            let value = f64::from_bits(value);
            let is_close = |other: f64| is_close(value, other, own.len());
            let nearest = own.partition_point(|other| *other < value);
            verdict.compared += 1;
            if own.is_empty()
                || !(is_close(sum)
                    || own[nearest.saturating_sub(1)..].iter().take(2).copied().any(is_close))
            {
                let is_total = totals
                    .of_process(process)
                    .any(|(name, total)| name == counter && is_close(total));
                let group = if is_total { &mut verdict.known } else { &mut verdict.wrong };
                group.add(|| describe(&format!("counter value {value}")));
            }
        }
    }
    verdict
}

fn is_close(value: f64, other: f64, terms: usize) -> bool {
    (value.is_nan() && other.is_nan())
        || value == other
        || (value - other).abs() <= CSV_ROUNDING * terms as f64 + 1e-12 * other.abs()
}
