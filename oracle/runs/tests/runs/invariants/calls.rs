//! Ids and times, and calls against their work.

use rocprof_oracle_findings::Severity::{Error, Warning};
use rocprof_oracle_formats::Category::{HipApi, MemoryAllocation, MemoryCopy};
use rocprof_oracle_formats::Format::{Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_invariants::rules::*;

use super::{ALL, Draft, EXACT, KERNEL, SECOND, TABULAR, WITH_IDS, trips};
use crate::lab::{is_named, remove};

#[test]
fn an_id_of_zero() {
    let zero = |words| (ZERO_ID, Error, words);
    trips(zero("correlation id"), WITH_IDS, |run| run.first(HipApi).correlation = Some(0));
    trips(zero("correlation id"), WITH_IDS, |run| run.first(KERNEL).correlation = Some(0));
    trips(zero("correlation id"), WITH_IDS, |run| run.first(MemoryCopy).correlation = Some(0));
    trips(zero("thread id"), ALL, |run| run.first(HipApi).thread = Some(0));
    trips(zero("queue id"), TABULAR, |run| run.first(KERNEL).queue = Some(0));
    trips(zero("dispatch id"), WITH_IDS, |run| run.first(KERNEL).dispatch_id = Some(0));
    trips(zero("kernel id"), WITH_IDS, |run| run.first(KERNEL).kernel_id = Some(0));
}

#[test]
fn ids_that_repeat_or_skip() {
    trips((SHARED_CORRELATION, Error, "another call's"), WITH_IDS, |run| {
        run.named("ncclAllReduce").correlation = run.named("hipFree").correlation;
    });
    trips((ANCESTOR, Warning, "not an earlier call"), &[Json, Rocpd, Perfetto], |run| {
        run.named("hipFree").ancestor = run.named("hipFree").correlation;
    });
    trips((DISPATCH_GAP, Warning, "1 kernel"), WITH_IDS, |run| {
        run.remove(|event| event.dispatch_id == Some(2));
    });
}

#[test]
fn a_time_that_cannot_be() {
    let impossible = |words| (IMPOSSIBLE_TIME, Error, words);
    trips(impossible("a time is 0"), ALL, |run| run.first(HipApi).start = Some(0));
    trips(impossible("a time is 0"), ALL, |run| run.first(MemoryCopy).start = Some(0));
    trips(impossible("wrapped"), ALL, |run| run.named("rocJpegDecode").end = Some(u64::MAX - 9));
    trips(impossible("track sample"), &[Perfetto], |run| run.first(MemoryCopy).start = Some(0));
    trips(impossible("outside the life"), EXACT, |run| shift_first_kernel(run, 2 * SECOND));
    trips(impossible("profiling ends before"), EXACT, |run| run.process.fini_time = Some(1));
    trips((OUTSIDE_LIFETIME, Warning, "outside the life"), EXACT, |run| {
        shift_first_kernel(run, SECOND / 2);
    });
}

fn shift_first_kernel(run: &mut Draft, earlier_by: u64) {
    run.dispatch(1, |kernel| {
        kernel.start = kernel.start.map(|time| time - earlier_by);
        kernel.end = kernel.end.map(|time| time - earlier_by);
    });
}

#[test]
fn a_gpu_clock_may_be_off_by_what_sound_machines_show() {
    let mut run = Draft::lawful();
    shift_first_kernel(&mut run, 209_100);
    run.assert_lawful(ALL);
}

#[test]
fn work_that_takes_no_time_or_anothers() {
    let instant = |run: &mut Draft| run.dispatch(1, |kernel| kernel.end = kernel.start);
    trips((NO_DURATION, Error, "kernel"), &[Json, Rocpd, Csv, Otf2], instant);
    trips((NO_DURATION, Warning, "kernel"), &[Perfetto], instant);
    trips((NO_DURATION, Warning, "copy"), ALL, |run| {
        run.first(MemoryCopy).end = run.first(MemoryCopy).start;
    });
    trips((REPEATED_TIMES, Warning, "previous dispatch's"), WITH_IDS, |run| {
        let times = (run.first(KERNEL).start, run.first(KERNEL).end);
        run.dispatch(2, |kernel| (kernel.start, kernel.end) = times);
    });
}

#[test]
fn calls_and_work_out_of_order() {
    trips((CROSSING_CALLS, Warning, "ends first"), WITH_IDS, |run| {
        let end = run.named("hipMalloc").end.map(|time| time + 50);
        run.named("hsa_amd_memory_pool_allocate").end = end;
    });
    trips((BEFORE_LAUNCH, Warning, "1 kernel"), WITH_IDS, |run| shift_first_kernel(run, 5_000_000));
}

#[test]
fn work_with_other_ids_than_its_call() {
    trips((LAUNCH_IDS, Warning, "thread"), WITH_IDS, |run| {
        run.dispatch(1, |kernel| kernel.thread = Some(99_999));
    });
    trips((LAUNCH_IDS, Warning, "stream"), &[Json, Perfetto], |run| {
        run.dispatch(1, |kernel| kernel.stream = Some(0));
    });
}

#[test]
fn calls_whose_work_is_lost() {
    trips((NO_KERNELS, Warning, "4 calls"), WITH_IDS, |run| {
        run.remove(|event| event.dispatch_id.is_some());
    });
    trips((CALL_WITHOUT_WORK, Warning, "a launch has no kernel"), WITH_IDS, |run| {
        run.remove(|event| event.dispatch_id == Some(4));
    });
    trips((CALL_WITHOUT_WORK, Warning, "an allocation or free"), TABULAR, |run| {
        remove(&mut run.events, "MEMORY_ALLOCATION_FREE");
    });
    trips((CALL_WITHOUT_WORK, Warning, "a copy"), WITH_IDS, |run| {
        run.named("hsa_signal_wait_scacquire").name = Some("hsa_amd_memory_async_copy".into());
    });
}

#[test]
fn work_that_was_not_traced_or_was_captured_is_not_lost() {
    let mut run = Draft::lawful();
    run.remove(|event| event.category == MemoryAllocation);
    run.assert_lawful(WITH_IDS);

    let mut run = Draft::lawful();
    run.remove(|event| event.dispatch_id > Some(2));
    let before = run.events.iter_mut().rfind(|event| is_named(event, "hipMalloc")).unwrap();
    before.name = Some("hipStreamBeginCapture".into());
    run.assert_lawful(WITH_IDS);
}
