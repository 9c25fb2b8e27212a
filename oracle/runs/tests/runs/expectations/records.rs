//! Dispatches, nesting and collection periods.

use rocprof_oracle_formats::Format::{self, Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_formats::{Category, Event, Extent};
use rocprof_oracle_runs::rules::{EXPECTED_DISPATCH, EXPECTED_NESTING, EXPECTED_PERIOD};

use super::{judge, run_in};
use crate::lab::is_named;

/// Gives every dispatch the same sizes, and every instance of a counter the value 5.
fn make_alike(events: &mut [Event]) {
    for event in events.iter_mut().filter(|event| event.grid.is_some()) {
        event.grid = Some(Extent::Axes([64, 32, 1]));
        event.workgroup = Some(Extent::Axes([16, 4, 1]));
        event.counters.iter_mut().for_each(|counter| counter.value = 5.0);
    }
}

#[test]
fn every_dispatch_of_a_kernel_has_its_sizes() {
    let sizes = |kernel| format!("[[dispatch]]\n{kernel}\ngrid = [64, 32, 1]\nworkgroup = 64");
    for (format, is_traced) in
        [(Json, true), (Rocpd, true), (Csv, true), (Perfetto, true), (Csv, false)]
    {
        let folder = run_in(&[format], |events| {
            make_alike(events);
            events.retain(|event| is_traced || event.category == Category::CounterCollection);
            for event in
                events.iter_mut().filter(|it| it.grid.is_some() && it.dispatch_id == Some(3))
            {
                event.grid = Some(Extent::Axes([64, 16, 1]));
            }
        });
        judge(&folder, &sizes("kernel = 'even'")).assert_clean();
        judge(&folder, &sizes("kernel = '*'\nexcept = ['odd']")).assert_clean();
        judge(&folder, &sizes("kernel = 'odd'"))
            .assert_trips(&EXPECTED_DISPATCH, &["grid", "1 of 2"]);
        judge(&folder, &sizes("kernel = 'other'"))
            .assert_trips(&EXPECTED_DISPATCH, &["no dispatch"]);
    }
    let without_sizes = run_in(&[Otf2], |events| make_alike(events));
    judge(&without_sizes, &sizes("kernel = '*'"))
        .assert_trips(&EXPECTED_DISPATCH, &["no dispatch"]);
}

#[test]
fn a_counter_is_the_sum_of_its_instances_in_every_format() {
    let counters = |values| format!("[[dispatch]]\nkernel = 'odd'\ncounters = {{ {values} }}");
    for format in [Json, Rocpd, Csv, Perfetto] {
        let folder = run_in(&[format], |events| make_alike(events));
        judge(&folder, &counters("GRBM_COUNT = 5, SQ_WAVES = { min = 10 }, '*' = { min = 0.5 }"))
            .assert_clean();
        judge(&folder, &counters("GRBM_COUNT = { max = 4 }"))
            .assert_trips(&EXPECTED_DISPATCH, &["2 of 2", "\"GRBM_COUNT\" = 5"]);
        judge(&folder, &counters("TCC_HIT = 0")).assert_trips(&EXPECTED_DISPATCH, &["no dispatch"]);
    }
}

#[test]
fn a_call_lies_within_a_range_of_its_own_thread() {
    let nesting = |inner| format!("[[nesting]]\ninner = '{inner}'\nouter = 'step *'");
    for &format in Format::ALL {
        let folder = run_in(&[format], |events| {
            // The other thread's step covers the same time, and must not stand in.
            let call = events.iter().find(|event| is_named(event, "hipFree")).unwrap().clone();
            for step in events
                .iter_mut()
                .filter(|it| it.name.as_ref().is_some_and(|it| it.starts_with("step")))
            {
                if step.thread == call.thread {
                    step.end = call.start.map(|start| start - 1);
                } else {
                    step.start = call.start.map(|start| start - 1);
                }
            }
        });
        judge(&folder, &nesting("hipLaunch*")).assert_clean();
        judge(&folder, &nesting("hipFree")).assert_trips(&EXPECTED_NESTING, &["1 of 2 outside"]);
        judge(&folder, &nesting("absent")).assert_trips(&EXPECTED_NESTING, &["has no"]);
    }
}

#[test]
fn calls_start_within_the_collection_periods() {
    // Each step takes under 0.3 ms, and the second begins 1 ms after the first.
    let periods =
        |list| format!("[collection]\nperiods = {list}\nunit = 'usec'\ntolerance_ms = 0.01");
    for &format in Format::ALL {
        let folder = run_in(&[format], |_| {});
        judge(&folder, &periods("['0:300:1', '700:300:1']")).assert_clean();
        judge(&folder, &periods("['0:300:1', '1500:300:0']"))
            .assert_trips(&EXPECTED_PERIOD, &["1.0 ms after its first"]);
    }
    let idle = run_in(&[Json], |events| events.retain(|event| !event.category.is_api()));
    judge(&idle, &periods("['0:300:1']")).assert_trips(&EXPECTED_PERIOD, &["has no call"]);
}
