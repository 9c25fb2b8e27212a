//! Graph launches and replay passes, given straight to the checker.

use std::path::Path;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_findings::Severity::Error;
use rocprof_oracle_formats::DetailValue::Number;
use rocprof_oracle_formats::{Category, Format, Sink, Writer};
use rocprof_oracle_invariants::rules::{GRAPH, REPLAY_PASSES};
use rocprof_oracle_invariants::{Checker, Settings, findings};
use rocprof_oracle_sort::Store;

use super::{COUNTERS, Draft, has};

fn check(run: &Draft) -> Vec<Finding> {
    let mut checker = Checker::new(Format::Json, Writer::Direct, &[], &Store::new(0));
    run.events.iter().for_each(|event| checker.event(event));
    findings(&[&checker.finish()], &Settings::default(), Path::new("run"))
}

#[test]
fn a_launch_of_no_graph_and_a_replay_without_its_first_pass() {
    let [sound, faulty] = [0, 1].map(|fault| {
        let mut run = Draft::lawful();
        run.each(COUNTERS, |record| record.set_detail("replay_pass", Number(fault)));
        let mut launch = run.first(Category::HipApi).clone();
        launch.category = Category::from_name("hip_graph");
        launch.set_detail("graph_exec_id", Number(1 - fault));
        run.events.push(launch);
        check(&run)
    });
    assert_eq!(sound, []);
    assert!(has(&faulty, &(GRAPH, Error, "the graph id is 0")));
    assert!(has(&faulty, &(REPLAY_PASSES, Error, "missing or repeated")));
}
