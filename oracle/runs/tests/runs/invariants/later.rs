//! Graph launches, replay passes and streamed counters.

use rocprof_oracle_findings::Severity::{Error, Warning};
use rocprof_oracle_formats::Category::{HipApi, HipGraph, SpmCounterCollection};
use rocprof_oracle_formats::DetailValue::Number;
use rocprof_oracle_formats::Event;
use rocprof_oracle_formats::Format::{self, Json, Perfetto, Rocpd};
use rocprof_oracle_invariants::rules::*;

use super::{COUNTERS, Draft, EXACT, KERNEL, trips};

const WITH_GRAPHS: &[Format] = &[Json, Rocpd, Perfetto];

/// Makes the first two kernels the nodes of graph 7, and adds its launch.
fn launch_a_graph(run: &mut Draft) {
    run.each(KERNEL, |kernel| {
        let node = kernel.dispatch_id.filter(|id| *id <= 2);
        kernel.set_detail("graph_exec_id", Number(node.map_or(0, |_| 7)));
        kernel.set_detail("graph_node_id", Number(node.unwrap_or(0)));
    });
    let (call, mut launch) = (run.first(HipApi).clone(), Event::new(HipGraph));
    (launch.start, launch.end, launch.correlation) = (call.start, call.end, call.correlation);
    (launch.pid, launch.thread) = (call.pid, call.thread);
    (launch.kind, launch.name) = (Some("HIP_GRAPH".into()), Some("hipGraphLaunch".into()));
    launch.set_detail("graph_exec_id", Number(7));
    launch.set_detail("kernel_dispatch_count", Number(2));
    run.events.push(launch);
}

/// Collects the counters of each dispatch in three passes.
fn replay(run: &mut Draft) {
    let passes = |event: Event| {
        let count = if event.category == COUNTERS { 3 } else { 1 };
        (0..count).map(move |pass| {
            let mut record = event.clone();
            if count > 1 {
                record.set_detail("replay_pass", Number(pass));
            }
            record
        })
    };
    run.events = run.events.drain(..).flat_map(passes).collect();
}

/// Streams the counters of each dispatch, in place of collecting them.
fn stream(run: &mut Draft) {
    run.each(COUNTERS, |record| {
        let time = record.start;
        record.counters.iter_mut().for_each(|counter| counter.time = time);
        (record.category, record.start, record.end) = (SpmCounterCollection, None, None);
    });
}

#[test]
fn a_streamed_value_that_no_counter_has() {
    trips((COUNTER_VALUE, Error, "negative"), EXACT, |run| {
        stream(run);
        run.first(SpmCounterCollection).counters[0].value = -1.0;
    });
}

#[test]
fn a_graph_a_replay_and_streaming_are_lawful() {
    for feature in [launch_a_graph, replay, stream] {
        let mut run = Draft::lawful();
        feature(&mut run);
        run.assert_lawful(Format::ALL);
    }
}

#[test]
fn a_launch_against_the_kernels_of_its_graph() {
    for (category, field, value, severity, words) in [
        (HipGraph, "graph_exec_id", 0, Error, "the graph id is 0"),
        (HipGraph, "graph_exec_id", 8, Warning, "kernels have no launch"),
        (HipGraph, "kernel_dispatch_count", 1, Error, "more kernels"),
        (HipGraph, "kernel_dispatch_count", 3, Warning, "fewer kernels"),
        (KERNEL, "graph_exec_id", 0, Warning, "fewer kernels"),
    ] {
        trips((GRAPH, severity, words), WITH_GRAPHS, |run| {
            launch_a_graph(run);
            run.first(category).set_detail(field, Number(value));
        });
    }
    trips((GRAPH, Warning, "the graph id is 0"), EXACT, |run| {
        launch_a_graph(run);
        run.first(KERNEL).set_detail("graph_exec_id", Number(0));
    });
}

#[test]
fn a_replay_that_lacks_a_pass() {
    let without = |pass| {
        move |run: &mut Draft| {
            replay(run);
            run.remove(|it| it.dispatch_id == Some(2) && it.number("replay_pass") == Some(pass));
        }
    };
    trips((REPLAY_PASSES, Error, "missing or repeated"), EXACT, without(0));
    trips((REPLAY_PASSES, Error, "missing or repeated"), EXACT, without(1));
    trips((MISSING_COUNTERS, Warning, "the last replay passes"), EXACT, without(2));
}
