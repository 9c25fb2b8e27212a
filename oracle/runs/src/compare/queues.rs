//! OTF2's queue numbers, which can be predicted only once every queue is known.

use std::collections::BTreeMap;

use rocprof_oracle_findings::{Examples, Finding, counted};
use rocprof_oracle_formats::{Category, Writer};

use super::judge::describe_row;
use crate::differences::{COPIED_QUEUE_NUMBER, DifferenceCounts, QUEUE_ORDINAL};
use crate::evidence::{Evidence, Field, Row};
use crate::rules;

#[derive(Default)]
struct Queue {
    /// The lowest agent and stream that use the queue: the converter numbers queues in that order.
    first_use: Option<[u64; 2]>,
    /// The queue's kernels, by the queue number that OTF2 gives them.
    kernels: BTreeMap<u64, Examples>,
}

/// The queues by OTF2 source and process, and then by handle.
#[derive(Default)]
pub(super) struct QueueNumbers(BTreeMap<(usize, usize), BTreeMap<u64, Queue>>);

impl QueueNumbers {
    /// An ambiguous record is not counted: its OTF2 row may be that of a kernel on another queue.
    pub(super) fn add(
        &mut self,
        evidence: &Evidence,
        record: &[Row],
        agreed: &Row,
        process: usize,
        is_ambiguous: bool,
    ) {
        let Some(handle) = agreed.get(Field::Queue) else { return };
        for row in record {
            let Some(ordinal) = row.get(Field::QueueOrdinal) else { continue };
            let queue = self.0.entry((row.source, process)).or_default().entry(handle).or_default();
            let used = agreed.or_zero([Field::Agent, Field::Stream]);
            queue.first_use = Some(queue.first_use.map_or(used, |first| first.min(used)));
            if !is_ambiguous {
                let describe = || {
                    let kernel = describe_row(evidence, &Category::KernelDispatch, row);
                    format!("{kernel} is on Queue {ordinal}; its queue has the handle {handle}")
                };
                queue.kernels.entry(ordinal).or_default().add(describe);
            }
        }
    }

    pub(super) fn findings(
        self,
        evidence: &Evidence,
        differences: &mut DifferenceCounts,
    ) -> Vec<Finding> {
        let mut wrong = BTreeMap::<usize, Examples>::new();
        let has_our_files = evidence.sources.iter().any(|source| source.writer == Writer::Oracle);
        for ((source, _), queues) in self.0 {
            let mut queues: Vec<_> = queues.into_iter().collect();
            if evidence.sources[source].is_converted() {
                queues.sort_by_key(|(handle, queue)| (queue.first_use, *handle));
            }
            for (expected, (handle, queue)) in (0..).zip(queues) {
                for (ordinal, kernels) in queue.kernels {
                    if ordinal == expected {
                        differences.add_many(&QUEUE_ORDINAL, source, kernels.count);
                    } else if has_our_files && ordinal == handle {
                        differences.add_many(&COPIED_QUEUE_NUMBER, source, kernels.count);
                    } else {
                        wrong.entry(source).or_default().absorb(kernels);
                    }
                }
            }
        }
        let finding = |(source, kernels): (usize, Examples)| {
            let label = &evidence.sources[source].label;
            let finding = kernels.finding(&rules::FIELD, |count| {
                format!(
                    "{label} disagrees with the other formats on the queue of {}",
                    counted(count, "kernel_dispatch record")
                )
            })?;
            Some(evidence.place(finding, 1 << source, &Category::KernelDispatch))
        };
        wrong.into_iter().filter_map(finding).collect()
    }
}
