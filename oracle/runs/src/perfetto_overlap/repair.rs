//! The ways in which Perfetto's writers have moved overlapping kernels apart.

use std::collections::VecDeque;

use rocprof_oracle_formats::Writer;

/// A kernel's true times, and those that a writer gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Kernel {
    pub(super) process: u64,
    pub(super) agent: u64,
    pub(super) stream: u64,
    pub(super) queue: u64,
    pub(super) correlation: u64,
    pub(super) times: [u64; 2],
    pub(super) start: u64,
    pub(super) end: u64,
}

/// What a writer keeps overlaps out of, within one agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lane {
    Queue,
    Stream,
}

impl Lane {
    pub(super) fn of(self, kernel: &Kernel) -> [u64; 3] {
        [
            kernel.process,
            kernel.agent,
            if self == Self::Queue { kernel.queue } else { kernel.stream },
        ]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Repair {
    /// ROCm 6, and this project's writer.
    None,
    /// rocprofv3: neighbours by start meet in the middle of their overlap. Later releases sort a
    /// kernel in again once its start has moved.
    Direct { resorts: bool },
    /// `rocpd convert`: neighbours meet halfway between the one's end and the other's start, even
    /// if that is past the other's end.
    Halfway(Lane),
    /// Later `rocpd convert`: the facing halves of neighbours by midpoint shrink in proportion.
    Proportional(Lane),
}

impl Repair {
    pub(super) fn candidates(writer: Writer) -> &'static [Self] {
        match writer {
            Writer::Direct => {
                &[Self::None, Self::Direct { resorts: false }, Self::Direct { resorts: true }]
            }
            Writer::Oracle => &[],
            _ => &[
                Self::None,
                Self::Halfway(Lane::Stream),
                Self::Halfway(Lane::Queue),
                Self::Proportional(Lane::Stream),
                Self::Proportional(Lane::Queue),
            ],
        }
    }

    /// Moves the kernels of one batch, which are in the order in which the writer takes them.
    pub(super) fn apply(self, batch: &mut [Kernel]) {
        match self {
            Self::None => {}
            Self::Direct { resorts: false } => {
                each_overlap(batch, Lane::Queue, meet_within_overlap)
            }
            Self::Direct { resorts: true } => {
                batch
                    .chunk_by_mut(|a, b| Lane::Queue.of(a) == Lane::Queue.of(b))
                    .for_each(meet_and_resort);
            }
            Self::Halfway(lane) => each_overlap(batch, lane, |one, next| meet(one, next, one.end)),
            Self::Proportional(lane) => {
                batch.sort_by_key(|kernel| (lane.of(kernel), midpoint(kernel)));
                each_overlap(batch, lane, shrink_facing_halves);
            }
        }
    }
}

fn each_overlap(batch: &mut [Kernel], lane: Lane, mend: impl Fn(&mut Kernel, &mut Kernel)) {
    for at in 1..batch.len() {
        if let [one, next] = &mut batch[at - 1..=at]
            && lane.of(one) == lane.of(next)
            && next.start < one.end
        {
            mend(one, next);
        }
    }
}

fn meet(one: &mut Kernel, next: &mut Kernel, until: u64) {
    next.start = next.start.wrapping_add(until.wrapping_sub(next.start) / 2);
    one.end = next.start;
}

fn meet_within_overlap(one: &mut Kernel, next: &mut Kernel) {
    meet(one, next, one.end.min(next.end));
}

fn meet_and_resort(lane: &mut [Kernel]) {
    let mut waiting: VecDeque<_> = lane.iter().copied().collect();
    for slot in lane {
        let Some(mut one) = waiting.pop_front() else { return };
        if let Some(mut next) = waiting.pop_front_if(|next| next.start < one.end) {
            meet_within_overlap(&mut one, &mut next);
            waiting.insert(waiting.partition_point(|later| later.start <= next.start), next);
        }
        *slot = one;
    }
}

fn midpoint(kernel: &Kernel) -> u64 {
    kernel.times[0] / 2 + kernel.times[1] / 2
}

fn shrink_facing_halves(one: &mut Kernel, next: &mut Kernel) {
    let (left, right) = (midpoint(one), midpoint(next));
    let halves = [one.end.wrapping_sub(left), right.wrapping_sub(next.start)];
    let scale = match halves[0].wrapping_add(halves[1]) {
        0 => 0.0,
        total => (right - left) as f64 / total as f64,
    };
    one.end = left.wrapping_add((halves[0] as f64 * scale) as u64);
    next.start = right.wrapping_sub((halves[1] as f64 * scale) as u64);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repaired<const N: usize>(repair: Repair, times: [[u64; 2]; N]) -> [[u64; 2]; N] {
        let mut batch = times.map(|times| Kernel {
            times,
            start: times[0],
            end: times[1],
            ..Kernel::default()
        });
        repair.apply(&mut batch);
        batch.sort_by_key(|kernel| kernel.times);
        batch.map(|kernel| [kernel.start, kernel.end])
    }

    #[test]
    fn each_writer_treats_an_enclosed_kernel_in_its_own_way() {
        let enclosed = [[0, 100], [10, 30]];
        assert_eq!(repaired(Repair::Direct { resorts: false }, enclosed), [[0, 20], [20, 30]]);
        assert_eq!(repaired(Repair::Halfway(Lane::Stream), enclosed), [[0, 55], [55, 30]]);
        assert_eq!(repaired(Repair::Proportional(Lane::Stream), enclosed), [[25, 100], [10, 25]]);
    }

    #[test]
    fn sorting_again_keeps_a_kernel_from_ending_before_it_starts() {
        let crowded = [[0, 100], [10, 90], [20, 40]];
        assert_eq!(
            repaired(Repair::Direct { resorts: false }, crowded),
            [[0, 50], [50, 30], [30, 40]]
        );
        assert_eq!(
            repaired(Repair::Direct { resorts: true }, crowded),
            [[0, 50], [50, 90], [20, 40]]
        );
    }
}
