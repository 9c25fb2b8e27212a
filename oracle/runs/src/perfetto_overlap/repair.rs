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
    /// The newest sorts a kernel in again once its start has moved.
    Proportional { lane: Lane, resorts: bool },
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
                Self::Proportional { lane: Lane::Stream, resorts: true },
                Self::Proportional { lane: Lane::Queue, resorts: true },
                Self::Proportional { lane: Lane::Stream, resorts: false },
                Self::Proportional { lane: Lane::Queue, resorts: false },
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
                mend_and_resort(batch, Lane::Queue, |kernel| kernel.start, meet_within_overlap)
            }
            Self::Halfway(lane) => each_overlap(batch, lane, |one, next| meet(one, next, one.end)),
            Self::Proportional { lane, resorts } => {
                batch.sort_by_key(|kernel| (lane.of(kernel), true_midpoint(kernel)));
                if resorts {
                    let mend =
                        |one: &mut _, next: &mut _| shrink_facing_halves(one, next, midpoint);
                    mend_and_resort(batch, lane, midpoint, mend);
                } else {
                    each_overlap(batch, lane, |one, next| {
                        shrink_facing_halves(one, next, true_midpoint)
                    });
                }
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

/// Like [`each_overlap`], but a kernel that was moved goes behind the later ones whose `key` is not
/// larger than its own.
fn mend_and_resort(
    batch: &mut [Kernel],
    lane: Lane,
    key: fn(&Kernel) -> u64,
    mend: impl Fn(&mut Kernel, &mut Kernel),
) {
    for kernels in batch.chunk_by_mut(|a, b| lane.of(a) == lane.of(b)) {
        let mut waiting: VecDeque<_> = kernels.iter().copied().collect();
        for slot in kernels {
            let Some(mut one) = waiting.pop_front() else { break };
            if let Some(mut next) = waiting.pop_front_if(|next| next.start < one.end) {
                mend(&mut one, &mut next);
                waiting.insert(waiting.partition_point(|later| key(later) <= key(&next)), next);
            }
            *slot = one;
        }
    }
}

fn midpoint(kernel: &Kernel) -> u64 {
    kernel.start.midpoint(kernel.end)
}

fn true_midpoint(kernel: &Kernel) -> u64 {
    kernel.times[0].midpoint(kernel.times[1])
}

fn shrink_facing_halves(one: &mut Kernel, next: &mut Kernel, midpoint: fn(&Kernel) -> u64) {
    let (left, right) = (midpoint(one), midpoint(next));
    let halves = [one.end.wrapping_sub(left), right.wrapping_sub(next.start)];
    let scale = match halves[0].wrapping_add(halves[1]) {
        0 => 0.0,
        total => right.wrapping_sub(left) as f64 / total as f64,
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

    fn proportional(resorts: bool) -> Repair {
        Repair::Proportional { lane: Lane::Stream, resorts }
    }

    #[test]
    fn a_midpoint_is_half_the_sum_of_two_odd_times() {
        assert_eq!(repaired(proportional(false), [[1, 21], [11, 31]]), [[1, 16], [16, 31]]);
    }

    #[test]
    fn the_newest_converter_takes_the_midpoint_again_after_moving_a_start() {
        let chain = [[0, 40], [20, 60], [50, 90]];
        assert_eq!(repaired(proportional(false), chain), [[0, 30], [30, 55], [55, 90]]);
        assert_eq!(repaired(proportional(true), chain), [[0, 30], [30, 55], [56, 90]]);
    }

    #[test]
    fn each_writer_treats_an_enclosed_kernel_in_its_own_way() {
        let enclosed = [[0, 100], [10, 30]];
        assert_eq!(repaired(Repair::Direct { resorts: false }, enclosed), [[0, 20], [20, 30]]);
        assert_eq!(repaired(Repair::Halfway(Lane::Stream), enclosed), [[0, 55], [55, 30]]);
        assert_eq!(repaired(proportional(false), enclosed), [[25, 100], [10, 25]]);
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
