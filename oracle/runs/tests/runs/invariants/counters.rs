//! Counter values, and counter records against their kernels.

use rocprof_oracle_findings::Severity::{Error, Warning};
use rocprof_oracle_formats::Extent::Axes;
use rocprof_oracle_formats::Format::{Csv, Json};
use rocprof_oracle_invariants::rules::*;
use serde_json::json;

use super::{COUNTERS, Draft, EXACT, KERNEL, TABULAR, WITH_IDS, trips};

/// rocpd hangs the values on the kernel's own row.
const APART_FROM_KERNELS: &[rocprof_oracle_formats::Format] = &[Json, Csv];

fn set(name: &'static str, value: f64) -> impl Fn(&mut Draft) {
    move |run| {
        let counters = run.first(COUNTERS).counters.iter_mut();
        counters.filter(|it| *it.name == *name).for_each(|counter| counter.value = value);
    }
}

#[test]
fn a_value_that_no_counter_has() {
    trips((COUNTER_VALUE, Error, "negative"), WITH_IDS, set("GRBM_COUNT", -5.0));
    trips((COUNTER_VALUE, Error, "wrapped"), WITH_IDS, set("GRBM_COUNT", u64::MAX as f64));
    // In JSON, that is a fault of the file.
    trips((COUNTER_VALUE, Error, "not a number"), &WITH_IDS[1..], set("GRBM_COUNT", f64::NAN));
    trips((CYCLES, Warning, "more cycles"), TABULAR, set("GRBM_COUNT", 4e9));
}

#[test]
fn every_counter_zero_is_a_warning_and_one_is_not() {
    trips((ALL_COUNTERS_ZERO, Warning, "every counter is 0"), WITH_IDS, |run| {
        run.each(COUNTERS, |record| record.counters.iter_mut().for_each(|it| it.value = 0.0));
    });
    let mut run = Draft::lawful();
    run.each(COUNTERS, |record| record.counters.last_mut().unwrap().value = 0.0);
    run.assert_lawful(WITH_IDS);
}

#[test]
fn a_record_that_is_not_its_kernels() {
    let other = (COUNTER_KERNEL, Error, "not the kernel's");
    trips(other, APART_FROM_KERNELS, |run| run.first(COUNTERS).correlation = Some(999));
    trips(other, APART_FROM_KERNELS, |run| run.first(COUNTERS).queue = Some(9));
    trips(other, APART_FROM_KERNELS, |run| run.first(COUNTERS).grid = Some(Axes([512, 7, 1])));
    trips((COUNTER_KERNEL, Warning, "the times"), APART_FROM_KERNELS, |run| {
        let record = run.first(COUNTERS);
        (record.start, record.end) = (record.end.map(|t| t + 10), record.end.map(|t| t + 20));
    });
    trips((COUNTER_KERNEL, Warning, "another record's"), APART_FROM_KERNELS, |run| {
        run.remove(|event| event.category == KERNEL);
        run.dispatch(4, |record| record.dispatch_id = Some(3));
    });
}

#[test]
fn counters_that_are_missing() {
    let missing = |words| (MISSING_COUNTERS, Warning, words);
    trips(missing("there are no counters"), WITH_IDS, |run| {
        run.remove(|event| event.category == COUNTERS && event.dispatch_id == Some(2));
    });
    trips(missing("has no kernel"), APART_FROM_KERNELS, |run| {
        run.remove(|event| event.category == KERNEL && event.dispatch_id == Some(2));
    });
    trips(missing("that other dispatches have"), WITH_IDS, |run| {
        run.first(COUNTERS).counters.pop();
    });
    trips(missing("there are no counters (4 kernels)"), EXACT, |run| {
        run.configure("counter_collection", json!(true));
        run.remove(|event| event.category == COUNTERS);
    });
    trips(missing("1 counter that the run asked for"), EXACT, |run| {
        run.configure("counters", json!([["SQ_WAVES", "TCC_HIT_sum"]]));
    });
}
