//! The tracks of bytes that copies, allocations and scratch memory give.

use rocprof_oracle_formats::{AgentRef, Writer};
use rustc_hash::FxHashMap;

use super::samples::{Proposals, Track, View, middle};
use crate::compare::{Agreed, Shown};
use crate::evidence::{TrackKind, pack_agent};
use crate::sort::Sorter;
use crate::text::releases_memory;

/// Writers put a sample this long before and after each copy.
const MARGIN_NS: u64 = 1000;
const MAX_OVERLAPPING_SCRATCH: usize = 64;

/// The ways in which writers have drawn `ALLOCATE BYTES`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Drawing {
    /// A running sum, in which a free gives back what its address was first allocated with.
    FirstUse { with_scratch: bool, with_virtual: bool },
    /// The true running sum.
    LatestUse,
    /// Early ROCm 6.4: the bytes being allocated or freed at each moment.
    InFlight,
}

pub(super) fn records(agreed: &Agreed, kind: TrackKind) -> impl Iterator<Item = Shown> {
    agreed.shown[kind as usize].cursor().map(move |key| Shown::from_key(kind, key))
}

fn is_free(view: View, record: &Shown) -> bool {
    releases_memory(view.evidence.text(record.operation))
}

/// At each time, the bytes of all the records that are under way.
pub(super) fn bytes_in_flight(view: View, records: impl Iterator<Item = Shown>) -> Proposals {
    const RISE: u64 = 0;
    const OPTIONAL: u64 = 1;
    const FALL: u64 = 2;
    let mut steps = Sorter::new(&view.evidence.store);
    for Shown { process, agent, start, end, amount, .. } in records {
        let [process, agent, _] = view.track(process, agent, 0);
        steps.push([process, agent, start, RISE, amount]);
        steps.push([process, agent, end, FALL, amount]);
        if view.perfetto.writer == Writer::Oracle {
            steps.push([process, agent, end.saturating_add(1), OPTIONAL, 0]);
        }
        for time in [start.wrapping_sub(MARGIN_NS), middle(start, end), end.wrapping_add(MARGIN_NS)]
        {
            steps.push([process, agent, time, OPTIONAL, 0]);
        }
    }
    let (steps, mut proposals, mut level) = (steps.finish(), Proposals::new(view), 0_u64);
    let mut steps = steps.cursor();
    while let Some(&[process, agent, time, ..]) = steps.key() {
        let (mut falling, mut is_required) = (0_u64, false);
        while let Some([.., step, bytes]) = steps.next_under(&[process, agent, time]) {
            let sum = if step == FALL { &mut falling } else { &mut level };
            *sum = sum.wrapping_add(bytes);
            is_required |= step != OPTIONAL;
        }
        let propose = if is_required { Proposals::require } else { Proposals::allow };
        propose(&mut proposals, [process, agent, 0], time, level as f64);
        level = level.wrapping_sub(falling);
    }
    proposals
}

pub(super) fn allocations(view: View, agreed: &Agreed, drawing: Drawing) -> Proposals {
    let (with_scratch, with_virtual) = match drawing {
        Drawing::FirstUse { with_scratch, with_virtual } => (with_scratch, with_virtual),
        _ => (false, true),
    };
    let all = || {
        let scratch = records(agreed, TrackKind::Scratch).take_while(move |_| with_scratch);
        let is_drawn = move |record: &Shown| {
            with_virtual || !view.evidence.text(record.operation).contains("VMEM")
        };
        let allocations = records(agreed, TrackKind::Allocations).filter(is_drawn);
        allocations.chain(scratch.map(|record| Shown { place: 0, ..record }))
    };
    let mut owners = FxHashMap::default();
    if !matches!(drawing, Drawing::LatestUse) {
        for record in all().filter(|record| !is_free(view, record)) {
            owners.entry([record.process, record.place]).or_insert([record.agent, record.amount]);
        }
    }
    let sized = all().filter_map(|record| {
        let (address, is_free) = ([record.process, record.place], is_free(view, &record));
        let [agent, amount] = match (drawing, is_free) {
            (Drawing::LatestUse, false) => {
                *owners.entry(address).insert_entry([record.agent, record.amount]).get()
            }
            (Drawing::LatestUse, true) => owners.remove(&address)?,
            (Drawing::InFlight, _) => {
                let agent = if is_free { pack_agent(AgentRef::Null) } else { record.agent };
                [agent, owners.get(&address).map_or(0, |[_, bytes]| *bytes)]
            }
            (_, false) => [record.agent, record.amount],
            (_, true) => *owners.get(&address)?,
        };
        Some(Shown { agent, amount, ..record })
    });
    match drawing {
        Drawing::InFlight => bytes_in_flight(view, sized),
        Drawing::LatestUse => true_running_sum(view, sized),
        Drawing::FirstUse { .. } => upstream_running_sum(view, sized),
    }
}

/// The sum steps when an operation starts. Where operations overlap, the sum of any moment during
/// one will do at its end.
fn true_running_sum(view: View, records: impl Iterator<Item = Shown>) -> Proposals {
    let mut steps = Sorter::new(&view.evidence.store);
    let (mut proposals, mut sums) = (Proposals::new(view), FxHashMap::<_, u64>::default());
    for record in records {
        let track @ [process, agent, _] = view.track(record.process, record.agent, 0);
        let sum = sums.entry(track).or_default();
        *sum = if is_free(view, &record) {
            sum.saturating_sub(record.amount)
        } else {
            sum.saturating_add(record.amount)
        };
        proposals.require(track, record.start, *sum as f64);
        proposals.allow(track, record.end, *sum as f64);
        steps.push([process, agent, record.start, 0, *sum]);
        steps.push([process, agent, record.end, 1, 0]);
    }
    let mut latest = 0;
    for [process, agent, time, is_end, sum] in steps.finish().cursor() {
        if is_end == 0 {
            latest = sum
        } else {
            proposals.allow([process, agent, 0], time, latest as f64)
        }
    }
    proposals
}

/// Upstream steps at every start or end whose address or direction differs from the one before,
/// so that operations which overlap count twice.
fn upstream_running_sum(view: View, records: impl Iterator<Item = Shown>) -> Proposals {
    let mut points = Sorter::new(&view.evidence.store);
    for record in records {
        let [process, agent, _] = view.track(record.process, record.agent, 0);
        for time in [record.start, record.end] {
            points.push([
                process,
                agent,
                time,
                u64::from(is_free(view, &record)),
                record.start,
                record.place,
                record.amount,
            ]);
        }
    }
    let (mut proposals, mut previous) = (Proposals::new(view), None::<(Track, u64, [u64; 2], u64)>);
    for [process, agent, time, is_free, _, address, bytes] in points.finish().cursor() {
        let (track, operation) = ([process, agent, 0], [is_free, address]);
        let sum = match previous.filter(|(before, ..)| *before == track) {
            None => bytes,
            Some((_, then, ..)) if then == time => continue,
            Some((_, _, same, sum)) if same == operation => sum,
            Some((.., sum)) if is_free == 0 => bytes.wrapping_add(sum),
            Some((.., sum)) => u64::checked_sub(sum, bytes).unwrap_or(bytes),
        };
        proposals.require(track, time, sum as f64);
        previous = Some((track, time, operation, sum));
    }
    proposals
}

/// The size while a queue allocates, and 0 while it frees.
pub(super) fn scratch(view: View, agreed: &Agreed) -> Proposals {
    let (mut proposals, mut agent_of_queue) = (Proposals::new(view), FxHashMap::default());
    let mut under_way = Vec::<(_, Shown, f64)>::new();
    for record in records(agreed, TrackKind::Scratch) {
        let (queue, is_free) = ([record.process, record.place], is_free(view, &record));
        let agent = if is_free {
            agent_of_queue.get(&queue).copied()
        } else {
            Some(*agent_of_queue.entry(queue).insert_entry(record.agent).get())
        };
        let track = view.track(record.process, agent.unwrap_or(record.agent), 0);
        let bytes = if is_free { 0.0 } else { record.amount as f64 };
        // A database has no agent for a free.
        let is_placed = record.agent != pack_agent(AgentRef::Null)
            && agent.is_some()
            && !(is_free && view.perfetto.is_our_conversion);
        let propose = if is_placed { Proposals::require } else { Proposals::allow };
        under_way
            .retain(|(_, other, _)| other.process == record.process && other.end >= record.start);
        under_way.truncate(MAX_OVERLAPPING_SCRATCH);
        for time in [record.start, record.end] {
            propose(&mut proposals, track, time, bytes);
        }
        for (_, other, its_bytes) in under_way.iter().filter(|(its_track, ..)| *its_track == track)
        {
            proposals.allow(track, other.end, bytes);
            [record.start, record.end]
                .into_iter()
                .for_each(|time| proposals.allow(track, time, *its_bytes));
        }
        under_way.push((track, record, bytes));
    }
    proposals
}
