//! The memory budget and the number of threads change no result.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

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
