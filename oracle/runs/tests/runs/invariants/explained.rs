//! What is a warning unless the run's own settings, or a pause in it, explain it.

use rocprof_oracle_formats::Category::MarkerApi;
use serde_json::{Value, json};

use super::{COUNTERS, Draft, EXACT, TABULAR};
use crate::lab::remove;

/// `plant` warns under the setting's `usual` value, and not under the one that `explains` it.
#[track_caller]
fn explained_by(key: &str, [usual, explains]: [Value; 2], plant: impl Fn(&mut Draft)) {
    let mut run = Draft::lawful();
    plant(&mut run);
    run.configure(key, usual);
    EXACT.iter().for_each(|format| assert_ne!(run.findings(&[*format]), [], "{format}"));
    run.configure(key, explains);
    run.assert_lawful(EXACT);
}

fn lose_a_dispatch(run: &mut Draft) {
    run.remove(|event| event.dispatch_id == Some(2));
}

fn lose_a_dispatch_and_an_allocation(run: &mut Draft) {
    lose_a_dispatch(run);
    remove(&mut run.events, "MEMORY_ALLOCATION_ALLOCATE");
}

#[test]
fn a_kernel_filter_explains_missing_kernels() {
    explained_by("kernel_filter_include", [json!(".*"), json!("gemm")], lose_a_dispatch);
    explained_by("kernel_filter_exclude", [json!(""), json!("gemm")], lose_a_dispatch);
    explained_by("kernel_filter_range", [json!([]), json!([1])], lose_a_dispatch);
}

#[test]
fn a_kernel_filter_does_not_explain_missing_memory() {
    let mut run = Draft::lawful();
    lose_a_dispatch_and_an_allocation(&mut run);
    run.configure("kernel_filter_include", json!("gemm"));
    assert!(run.findings(EXACT).iter().any(|it| it.rule == "invariant/unpaired-memory"));
}

#[test]
fn collection_periods_and_regions_explain_any_missing_work() {
    let period = json!([{ "delay": 0, "duration": 5, "repeat": 1 }]);
    explained_by("collection_periods", [json!([]), period], lose_a_dispatch_and_an_allocation);
    explained_by(
        "selected_regions",
        [json!(false), json!(true)],
        lose_a_dispatch_and_an_allocation,
    );
}

#[test]
fn a_pause_explains_any_missing_work() {
    let mut run = Draft::lawful();
    lose_a_dispatch_and_an_allocation(&mut run);
    let pause = run.first(MarkerApi);
    (pause.name, pause.operation) = (Some("roctxProfilerPause".into()), None);
    run.assert_lawful(TABULAR);
}

#[test]
fn kernels_that_were_not_asked_for_are_not_missed() {
    explained_by("kernel_trace", [json!(true), json!(false)], |run| {
        run.remove(|event| event.dispatch_id.is_some());
    });
}

#[test]
fn groups_of_counters_take_turns() {
    let groups = [json!(["SQ_WAVES", "GRBM_COUNT"]), json!([["SQ_WAVES"], ["GRBM_COUNT"]])];
    explained_by("counters", groups, |run| _ = run.first(COUNTERS).counters.pop());
}
