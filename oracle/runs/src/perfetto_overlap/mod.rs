//! Gives Perfetto's kernels their true times back, before they are compared.
//!
//! A file does not say which release wrote it, so each known repair is tried on the kernels of the
//! other formats. The one that predicts the file best must then predict every kernel exactly.

mod predict;
mod repair;

use rocprof_oracle_findings::{Examples, counted};
use rocprof_oracle_formats::{Category, Format};

use predict::{Predictions, Predictor};
use repair::Repair;

use crate::check::Outcome;
use crate::differences::MOVED_KERNELS;
use crate::evidence::{Evidence, Field, Row, Source};
use crate::rules;
use crate::sort::{Sorted, Sorter, next_prefix};

const KERNELS: &Category = &Category::KernelDispatch;
/// With two, a wrong time in one of them is not blamed on Perfetto too.
const MAX_REFERENCES: usize = 2;

pub(crate) fn restore_kernel_times(evidence: &mut Evidence, outcome: &mut Outcome) {
    for index in 0..evidence.sources.len() {
        let perfetto = &evidence.sources[index];
        if perfetto.format != Format::Perfetto || evidence.sources.len() == 1 {
            continue;
        }
        let Some(rows) = perfetto.rows.get(KERNELS) else { continue };
        let shown = by_times(evidence, rows);
        if let Some(predictions) = best_predictions(evidence, perfetto, &shown) {
            let restored = restore(evidence, perfetto, &shown, &predictions, outcome);
            evidence.sources[index].rows.insert(KERNELS.clone(), restored);
        }
    }
}

/// The same packed rows, by start, end and correlation id.
fn by_times(evidence: &Evidence, rows: &Sorted<2>) -> Sorted<3> {
    let (mut sorter, mut row) = (Sorter::new(&evidence.store), Row::default());
    rows.cursor().for_each_entry(|key, bytes| {
        row.unpack(key[0], &mut { bytes });
        sorter.push_with(row.or_zero([Field::Start, Field::End, Field::Correlation]), |out| {
            out.extend(bytes)
        });
    });
    sorter.finish()
}

/// `None` if the file is closest to the true times.
fn best_predictions(
    evidence: &Evidence,
    perfetto: &Source,
    shown: &Sorted<3>,
) -> Option<Predictions> {
    let is_reference =
        |source: &&Source| source.format != Format::Perfetto && source.row_count(KERNELS) > 0;
    let mut best = (u64::MAX, None);
    for reference in evidence.sources.iter().filter(is_reference).take(MAX_REFERENCES) {
        let predictor = Predictor { evidence, perfetto, reference };
        let attempts = Repair::candidates(perfetto.writer).iter().flat_map(|&repair| {
            predictor.converter_batches(repair).into_iter().map(move |size| (repair, size))
        });
        for (repair, size) in attempts {
            let predictions = predictor.predict(repair, size);
            let misses = count_unpredicted(shown, &predictions);
            if misses < best.0 {
                best = (misses, (repair != Repair::None).then_some(predictions));
            }
            if misses == 0 {
                return best.1;
            }
        }
    }
    best.1
}

fn count_unpredicted(shown: &Sorted<3>, predictions: &Predictions) -> u64 {
    let (mut shown, mut predictions) = (shown.cursor(), predictions.cursor());
    let mut misses = 0;
    while let Some(times) = next_prefix::<2, _, _>(&shown, &predictions) {
        let (kernel, prediction) = (shown.next_under(&times), predictions.next_under(&times));
        misses += u64::from(kernel.is_some() && prediction.is_none());
    }
    misses
}

fn restore(
    evidence: &Evidence,
    perfetto: &Source,
    shown: &Sorted<3>,
    predictions: &Predictions,
    outcome: &mut Outcome,
) -> Sorted<2> {
    let (mut shown, mut predictions) = (shown.cursor(), predictions.cursor());
    let (mut restored, mut row) = (Sorter::new(&evidence.store), Row::default());
    let mut unmet = Examples::default();
    while let Some(times) = next_prefix::<2, _, _>(&shown, &predictions) {
        let prediction = predictions.next_under(&times);
        let [start, end] = prediction.map_or(times, |[.., start, end]| [start, end]);
        if shown.key().is_some_and(|key| key.starts_with(&times)) {
            row.unpack(times[0], &mut shown.payload());
            shown.next();
            row.set(Field::Start, start);
            row.set(Field::End, end);
            restored.push_with([start, 0], |out| row.pack(start, out));
            outcome.differences.add_many(
                &MOVED_KERNELS,
                perfetto.index,
                u64::from([start, end] != times),
            );
        } else if let Some([from, to, id, ..]) = prediction.filter(|_| [start, end] != times) {
            unmet.add(|| {
                format!("the kernel with correlation id {id} ran from {start} to {end}, and should be shown from {from} to {to}")
            });
        }
    }
    if perfetto.is_complete(KERNELS) {
        let message = |count| {
            format!(
                "{} does not show {} at the predicted times",
                perfetto.label,
                counted(count, "overlapping kernel")
            )
        };
        let finding = unmet.finding(&rules::MOVED_TIME, message);
        outcome
            .findings
            .extend(finding.map(|finding| evidence.place(finding, perfetto.bit(), KERNELS)));
    }
    restored.finish()
}
