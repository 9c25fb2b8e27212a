//! Predicting the times that Perfetto shows from those that another format has.

use std::collections::BTreeMap;

use rocprof_oracle_formats::{Category, Format};
use rustc_hash::FxHashMap;

use super::repair::{Kernel, Lane, Repair};
use crate::evidence::{Evidence, Field as F, Row, Source};
use crate::sort::{Sorted, Sorter};

/// rocprofv3 repairs this many kernels at a time, in the order of its JSON.
const DIRECT_BATCH: u64 = 65_536;
/// The converter takes about 150 at a time, and the exact number depends on its release.
const MIN_CONVERTER_BATCH: u64 = 32;
const MAX_CONVERTER_BATCH: u64 = 512;
/// How many overlaps are looked at for a batch's size, and how many likely sizes are tried.
const MAX_OVERLAPS: usize = 1 << 12;
const MAX_LIKELY_SIZES: usize = 6;
const MAX_KERNELS_AT_ONCE: usize = 2 * DIRECT_BATCH as usize;
const MAX_TIED_KERNELS: usize = 1 << 16;

/// Shown start and end, correlation id, and true start and end.
pub(super) type Predictions = Sorted<5>;

pub(super) struct Predictor<'a> {
    pub(super) evidence: &'a Evidence,
    pub(super) perfetto: &'a Source,
    pub(super) reference: &'a Source,
}

impl Predictor<'_> {
    /// `size` is one of [`converter_batches`](Self::converter_batches).
    pub(super) fn predict(&self, repair: Repair, size: Option<u64>) -> Predictions {
        let mut predictions = Sorter::new(&self.evidence.store);
        let mut emit = |kernel: &Kernel| {
            predictions.push([
                kernel.start,
                kernel.end,
                kernel.correlation,
                kernel.times[0],
                kernel.times[1],
            ]);
        };
        if repair == Repair::None {
            self.for_each_kernel(|kernel, _| emit(&kernel));
            return predictions.finish();
        }
        let (mut batch, mut current) = (Vec::<Kernel>::new(), [0; 2]);
        let mut finish = |batch: &mut Vec<Kernel>| {
            repair.apply(batch);
            batch.drain(..).for_each(|kernel| emit(&kernel));
        };
        for [process, number, agent, stream, queue, start, _, end, correlation] in
            self.in_order(repair).cursor()
        {
            let is_gap = batch.len() >= DIRECT_BATCH as usize
                && batch.last().is_some_and(|last| last.end <= start);
            if current != [process, number]
                || Some(batch.len() as u64) == size
                || is_gap
                || batch.len() == MAX_KERNELS_AT_ONCE
            {
                finish(&mut batch);
                current = [process, number];
            }
            batch.push(Kernel {
                process,
                agent,
                stream,
                queue,
                correlation,
                times: [start, end],
                start,
                end,
            });
        }
        finish(&mut batch);
        predictions.finish()
    }

    fn kernel(&self, row: &Row) -> Kernel {
        let process = self.evidence.processes.of_record(std::slice::from_ref(row)) as u64;
        let [agent, stream, correlation, start, end] =
            row.or_zero([F::Agent, F::Stream, F::Correlation, F::Start, F::End]);
        let queue = row.get(F::Queue).or(row.get(F::QueueOrdinal)).unwrap_or(0);
        Kernel { process, agent, stream, queue, correlation, times: [start, end], start, end }
    }

    /// The kernels that Perfetto's writer saw, by start, each with its place in its file.
    fn for_each_kernel(&self, mut visit: impl FnMut(Kernel, u64)) {
        let count = |source: &Source| source.row_count(&Category::KernelDispatch);
        let has_window =
            self.perfetto.is_converted() && count(self.reference) > count(self.perfetto);
        self.reference.for_each_row(&Category::KernelDispatch, |row| {
            if !(has_window && self.evidence.converted_span.could_exclude(row)) {
                visit(self.kernel(row), row.get(F::Ordinal).unwrap_or(0));
            }
        });
    }

    /// The kernels in the order in which the writer takes them.
    fn in_order(&self, repair: Repair) -> Sorted<9> {
        let is_direct = matches!(repair, Repair::Direct { .. });
        let tied = if is_direct { self.order_of_ties() } else { FxHashMap::default() };
        let needs_cuts = is_direct && self.reference.format == Format::Rocpd;
        let cuts = needs_cuts.then(|| self.first_starts_of_batches());
        let batch_of = |queue, start, ordinal| match &cuts {
            Some(cuts) => cuts
                .range(..=[queue, start])
                .next_back()
                .filter(|(key, _)| key[0] == queue)
                .map_or(0, |(_, batch)| *batch),
            None => ordinal / DIRECT_BATCH,
        };
        let mut sorter = Sorter::new(&self.evidence.store);
        self.for_each_kernel(
            |Kernel { process, agent, stream, queue, correlation, start, end, .. }, ordinal| {
                let [batch, stream, rank] = match is_direct {
                    true => [
                        batch_of(queue, start, ordinal),
                        0,
                        tied.get(&correlation).copied().unwrap_or(0),
                    ],
                    false => [0, stream, !end],
                };
                sorter.push([process, batch, agent, stream, queue, start, rank, end, correlation]);
            },
        );
        sorter.finish()
    }

    /// rocpd lists kernels by dispatch id, not as they were batched. Perfetto keeps the batches, and
    /// the start of each queue's first kernel in them: this gives the batch by queue and that start.
    fn first_starts_of_batches(&self) -> BTreeMap<[u64; 2], u64> {
        let mut firsts = BTreeMap::new();
        self.perfetto.for_each_row(&Category::KernelDispatch, |row| {
            let [queue, start, ordinal] = row.or_zero([F::Queue, F::Start, F::Ordinal]);
            firsts.entry([queue, ordinal / DIRECT_BATCH]).or_insert(start);
        });
        firsts.into_iter().map(|([queue, batch], start)| ([queue, start], batch)).collect()
    }

    /// rocprofv3's sort leaves kernels that start together in any order, which its file then shows.
    fn order_of_ties(&self) -> FxHashMap<u64, u64> {
        let (mut ranks, mut together) = (FxHashMap::default(), Vec::<Kernel>::new());
        self.for_each_kernel(|kernel, _| {
            together.retain(|other| other.start == kernel.start);
            match together.iter().find(|other| Lane::Queue.of(other) == Lane::Queue.of(&kernel)) {
                Some(other) if ranks.len() < MAX_TIED_KERNELS => {
                    ranks.extend([(other.correlation, 0), (kernel.correlation, 0)]);
                }
                Some(_) => {}
                None => together.push(kernel),
            }
        });
        if !ranks.is_empty() {
            self.perfetto.for_each_row(&Category::KernelDispatch, |row| {
                let [correlation, ordinal] = row.or_zero([F::Correlation, F::Ordinal]);
                ranks.entry(correlation).and_modify(|rank| *rank = ordinal);
            });
        }
        ranks
    }

    /// The sizes that the converter's batches may have had, the likeliest first; `None` stands for
    /// one batch. It leaves an overlap where a batch ends, which gives the size away.
    pub(super) fn converter_batches(&self, repair: Repair) -> Vec<Option<u64>> {
        let (Repair::Halfway(lane) | Repair::Proportional { lane, .. }) = repair else {
            return vec![None];
        };
        let is_proportional = matches!(repair, Repair::Proportional { .. });
        let mut in_file_order = Sorter::new(&self.evidence.store);
        self.perfetto.for_each_row(&Category::KernelDispatch, |row| {
            let kernel = self.kernel(row);
            let [process, agent, lane] = lane.of(&kernel);
            in_file_order.push([
                process,
                row.get(F::Ordinal).unwrap_or(0),
                agent,
                lane,
                kernel.start,
                kernel.end,
            ]);
        });
        let (mut size, mut position, mut previous, mut overlaps) = (0, 0, None, Vec::new());
        for [process, _, agent, lane, start, end] in in_file_order.finish().cursor() {
            if let Some((before, [earlier_start, earlier_end])) =
                previous.replace(([process, agent, lane], [start, end]))
            {
                position = if before[0] == process { position + 1 } else { 0 };
                let is_mended = is_proportional && end <= earlier_start;
                if before == [process, agent, lane] && start < earlier_end && !is_mended {
                    size = greatest_common_divisor(size, position);
                    overlaps.extend(Some(position).filter(|_| overlaps.len() < MAX_OVERLAPS));
                }
            }
        }
        let mut sizes = vec![(size >= MIN_CONVERTER_BATCH).then_some(size)];
        // Shrinking in proportion leaves some overlaps inside a batch too.
        if is_proportional && size != 0 {
            sizes.extend(likely_sizes(&overlaps).into_iter().map(Some).chain([None]));
        }
        sizes.dedup();
        sizes
    }
}

/// The sizes that divide more of the `positions` than chance would have, the likeliest first.
fn likely_sizes(positions: &[u64]) -> Vec<u64> {
    let excess = |size: u64| {
        let hits = positions.iter().filter(|position| position.is_multiple_of(size)).count();
        (hits > 0).then_some((hits as f64 - positions.len() as f64 / size as f64, size))
    };
    let mut sizes: Vec<_> =
        (MIN_CONVERTER_BATCH..=MAX_CONVERTER_BATCH).filter_map(excess).collect();
    sizes.sort_by(|one, other| other.0.total_cmp(&one.0));
    sizes.into_iter().take(MAX_LIKELY_SIZES).map(|(_, size)| size).collect()
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_size_of_a_batch_shows_among_other_overlaps() {
        assert_eq!(super::likely_sizes(&[7, 41, 148, 200, 296, 331, 592, 601])[0], 148);
    }
}
