//! Gives the counters of a kernel replay their passes back, before they are compared.
//!
//! `--replay-mode kernel` runs a dispatch once for each group of counters. JSON and direct CSV have
//! a record for each pass. The database has one kernel, with the times of the first pass, and at
//! first it also added up a counter that was in several groups. A row is restored only where it is
//! exactly what that makes of the passes; any other is left for the comparison to report.

use rocprof_oracle_findings::Examples;
use rocprof_oracle_formats::{Category, Format};

use crate::check::Outcome;
use crate::differences::{REPLAY_SUMS, REPLAY_TIMES, instances};
use crate::evidence::{Evidence, Field as F, Row, Source};
use crate::sort::{Cursor, Sorted, Sorter};

const COUNTERS: &Category = &Category::CounterCollection;
const TIMES: [F; 2] = [F::Start, F::End];
/// Direct CSV rounds a value to six decimals, or if it is below 1 to nine digits.
const CSV_ROUNDING: f64 = 0.5e-6;
const SUMMATION_ERROR: f64 = 1e-13;
/// A dispatch with more rows than this is taken in parts.
const MAX_ROWS_AT_ONCE: usize = 1 << 14;

/// The key of a counter's name, and a row that is still in its source's own codes.
type CounterRow = (u64, Row);

pub(crate) fn restore_replay_passes(evidence: &mut Evidence, outcome: &mut Outcome) {
    let has_times = |source: &Source| source.row_count(COUNTERS) > 0 && !source.is_from_database();
    let reference = evidence.sources.iter().position(has_times);
    let Some(reference) = reference.filter(|at| evidence.sources[*at].has_replay_passes) else {
        return;
    };
    for index in 0..evidence.sources.len() {
        let source = &evidence.sources[index];
        if source.is_from_database() && source.row_count(COUNTERS) > 0 {
            let restored = restore(evidence, &evidence.sources[reference], source, outcome);
            evidence.sources[index].rows.insert(COUNTERS.clone(), restored);
        }
    }
}

fn restore(
    evidence: &Evidence,
    reference: &Source,
    source: &Source,
    outcome: &mut Outcome,
) -> Sorted<2> {
    let [mut passes, mut stored] = [reference, source].map(|it| it.rows[COUNTERS].cursor());
    let (mut restored, mut summed) = (Sorter::new(&evidence.store), Examples::default());
    let rounding = if reference.format == Format::Csv { CSV_ROUNDING } else { 0.0 };
    while let Some(&[dispatch, _]) = stored.key() {
        let (passes, stored) = (rows_of(&mut passes, dispatch), rows_of(&mut stored, dispatch));
        let first_times = passes.iter().map(|(_, pass)| pass.or_zero(TIMES)).min();
        for same in stored.chunk_by(|one, other| one.0 == other.0) {
            let counter = same[0].0;
            let of_counter = passes.iter().filter(|(name, _)| *name == counter);
            let mut passes: Vec<_> = of_counter.map(|(_, pass)| pass).collect();
            let mut rows: Vec<_> = same.iter().map(|(_, row)| row.clone()).collect();
            if let [sum] = &rows[..]
                && is_sum_of(sum, &passes, rounding)
            {
                let name = evidence.text(counter);
                summed.add(|| format!("{name} of dispatch {dispatch}, in {} passes", passes.len()));
                rows = passes.iter().map(|pass| with_value_of(sum, pass)).collect();
            }
            for mut row in rows {
                if let Some(pass) = take_nearest(&mut passes, &row)
                    && Some(row.or_zero(TIMES)) == first_times
                    && Some(pass.or_zero(TIMES)) != first_times
                {
                    TIMES.into_iter().for_each(|time| row.set(time, pass.get(time)));
                    outcome.differences.add_many(&REPLAY_TIMES, source.index, 1);
                }
                restored.push_with([dispatch, counter], |out| row.pack(dispatch, out));
            }
        }
    }
    outcome.differences.add_examples(&REPLAY_SUMS, source.index, summed);
    restored.finish()
}

/// Moves `cursor` past `dispatch`, and gives its rows.
fn rows_of(cursor: &mut Cursor<2>, dispatch: u64) -> Vec<CounterRow> {
    let mut rows = Vec::new();
    while let Some(&[id, counter]) = cursor.key().filter(|key| key[0] <= dispatch)
        && rows.len() < MAX_ROWS_AT_ONCE
    {
        if id == dispatch {
            let mut row = Row::default();
            row.unpack(id, &mut cursor.payload());
            rows.push((counter, row));
        }
        cursor.next();
    }
    rows
}

fn value(row: &Row) -> f64 {
    row.get(F::Value).map_or(0.0, f64::from_bits)
}

/// Whether `row` holds the values of all of several `passes`, instance by instance if both have them.
fn is_sum_of(row: &Row, passes: &[&Row], rounding: f64) -> bool {
    let total: f64 = passes.iter().map(|pass| value(pass)).sum();
    let error = rounding * passes.len() as f64 + SUMMATION_ERROR * total.abs();
    let adds_up = |field, add: fn(u64, u64) -> u64| {
        let total = passes.iter().try_fold(0, |sum, pass| Some(add(sum, pass.get(field)?)));
        total.zip(row.get(field)).is_none_or(|(total, stored)| total == stored)
    };
    passes.len() > 1
        && (value(row) - total).abs() <= error
        && adds_up(F::Instances, u64::wrapping_add)
        && adds_up(F::InstanceDigest, instances::combine)
}

fn with_value_of(sum: &Row, pass: &Row) -> Row {
    let mut row = sum.clone();
    for field in [F::Value, F::Instances, F::InstanceDigest] {
        row.take(field).inspect(|_| row.set(field, pass.get(field)));
    }
    row
}

/// Takes the pass that `row` most likely stands for: the earliest with the nearest value.
fn take_nearest<'a>(passes: &mut Vec<&'a Row>, row: &Row) -> Option<&'a Row> {
    let distance = |at: &usize| {
        let pass = passes[*at];
        let has_other_instances = row.differing(pass) & F::InstanceDigest.bit() != 0;
        ((value(pass) - value(row)).abs().to_bits(), has_other_instances, pass.get(F::Start))
    };
    let nearest = (0..passes.len()).min_by_key(distance)?;
    Some(passes.swap_remove(nearest))
}
