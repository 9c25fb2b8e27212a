//! The memory budget and the number of threads change no result.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rocprof_oracle_formats::Event;
use rocprof_oracle_formats::Format::{Csv, Json, Otf2, Perfetto};
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_runs::{Options, rules};

use crate::lab::{KERNEL, Lab, Verdict, nth, remove};

#[test]
fn spilling_everything_on_one_thread_gives_the_same_findings() {
    let mut sample = Sample::new(4);
    (sample.steps, sample.awkward, sample.counters) = (100, true, true);
    let lab = Lab::of(sample, &[Json, Perfetto, Otf2, Csv]);
    lab.rewrite(&[Csv], |events| {
        remove(events, "ncclAllReduce");
        nth(events, KERNEL, 333).start = Some(1);
    });
    let read = AtomicU64::new(0);
    let count = |records| _ = read.fetch_add(records, Relaxed);
    let mut frugal = Options::default();
    (frugal.memory, frugal.threads) = (0, 1);
    frugal.progress = Some(&count);
    let (spilled, in_memory) = (Verdict::with(lab.folder(), &frugal), lab.verdict());
    spilled.assert_trips(&rules::FIELD, &["csv is the odd one out", "start"]);
    assert_eq!((&spilled.findings, &spilled.reports), (&in_memory.findings, &in_memory.reports));
    assert!(read.into_inner() > 3 * 100 * Sample::RECORDS_PER_STEP);
}

#[test]
fn markers_with_too_many_texts_to_list_are_still_compared() {
    let lab = Lab::of(crate::lab::plain_sample(), &[Json, Csv]);
    let add_marks = |events: &mut Vec<Event>| {
        let model = remove(events, "checkpoint");
        events.extend((1000..1300).map(|id| {
            let mut mark = model.clone();
            mark.name = Some(format!("{id}{}", "x".repeat(20_000)).into());
            (mark.correlation, mark.start, mark.end) = (Some(id), Some(id), Some(id));
            mark
        }));
    };
    let mut frugal = Options::default();
    frugal.memory = 0;
    lab.rewrite(&[Json, Csv], add_marks).replace("marker_api_trace.csv", "1299x", "1299y");
    let verdict = Verdict::with(lab.folder(), &frugal);
    verdict.assert_trips(&rules::MANY_NAMES, &["marker_api"]);
    verdict.assert_trips(&rules::FIELD, &["name of 1 marker_api", "correlation id 1299"]);
}
