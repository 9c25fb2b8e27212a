//! The scenarios of the differences that take a whole file to predict.

use rocprof_oracle_formats::Format::{Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_formats::Writer::{ConvertedCpp, Oracle};
use rocprof_oracle_formats::{Category, Event};

use super::*;

/// `event` from `start` to `end`, counted from the start of the run.
fn at(event: &Event, start: u64, end: u64) -> Event {
    let zero = sample().process().init_time.unwrap();
    with(event, |event| (event.start, event.end) = (Some(zero + start), Some(zero + end)))
}

fn on_queue(kernel: &Event, queue: u64) -> Event {
    with(kernel, |kernel| kernel.queue = Some(queue))
}

/// The counters of one dispatch in two passes.
fn replayed() -> [Event; 2] {
    let [first] = records(COUNTERS);
    let second = with(&first, |it| (it.start, it.end) = (it.end, it.end.map(|end| end + 50)));
    [first, second]
}

pub(super) const SCENARIOS: &[Scenario] = &[
    ("replay-times", |miss| {
        let passes = replayed();
        let second = with(&passes[0], |it| it.end = it.end.map(|end| end + u64::from(miss)));
        vec![direct(Format::Json, &passes), direct(Format::Rocpd, &[passes[0].clone(), second])]
    }),
    ("replay-sums", |miss| {
        let passes = replayed();
        let both = with(&passes[0], |it| {
            it.counters.extend_from_within(..);
            it.counters[0].value += f64::from(miss);
        });
        vec![direct(Format::Json, &passes), direct(Format::Rocpd, &[both])]
    }),
    ("moved-kernels", |miss| {
        let ([first, second], middle) = (records(KERNEL), 150 + u64::from(miss));
        let shown = [at(&first, 0, middle), at(&second, middle, 300)].map(|it| on_queue(&it, 0));
        vec![direct(Json, &[at(&first, 0, 200), at(&second, 100, 300)]), direct(Perfetto, &shown)]
    }),
    ("lowered-queue", |miss| {
        let [kernel] = records(KERNEL);
        let shown = on_queue(&kernel, if miss { 5 } else { 4 });
        vec![direct(Json, &[on_queue(&kernel, 5)]), direct(Perfetto, &[shown])]
    }),
    ("queue-ordinal", |miss| {
        let [first, second] = records(KERNEL);
        let queues = |one, other| [on_queue(&first, one), on_queue(&second, other)];
        vec![
            direct(Json, &queues(9, 5)),
            direct(Otf2, &if miss { queues(0, 1) } else { queues(1, 0) }),
        ]
    }),
    ("copied-queue-number", |miss| {
        let [kernel] = records(KERNEL);
        let ours = on_queue(&kernel, if miss { 4 } else { 3 });
        vec![origin(Otf2, &[on_queue(&kernel, 3)]), by(Oracle, Json, &[ours])]
    }),
    ("unnested-regions", |miss| {
        let [copy] = records(Category::MemoryCopy);
        let swapped = [at(&copy, 0, 90 - u64::from(miss)), at(&copy, 10, 100)];
        vec![direct(Json, &[at(&copy, 0, 100), at(&copy, 10, 90)]), direct(Otf2, &swapped)]
    }),
    ("scratch-as-allocation", |miss| {
        let [scratch] = records(SCRATCH);
        let listed = with(&scratch, |copy| {
            (copy.category, copy.bytes) =
                (ALLOCATION, copy.bytes.map(|size| size + u64::from(miss)));
        });
        vec![
            origin(Rocpd, std::slice::from_ref(&scratch)),
            by(ConvertedCpp, Csv, &[scratch, listed]),
        ]
    }),
    ("counter-totals", |miss| {
        let (kernels, truth) = (records::<2>(KERNEL), records::<2>(COUNTERS));
        let mut totals = truth.clone();
        for (index, counter) in totals.iter_mut().flat_map(|it| it.counters.iter_mut().enumerate())
        {
            counter.value =
                truth.iter().map(|it| it.counters[index].value).sum::<f64>() + f64::from(miss);
        }
        let perfetto = by(ConvertedCpp, Perfetto, &[kernels.clone(), totals].concat());
        vec![origin(Rocpd, &[kernels, truth].concat()), MadeUp { is_written: true, ..perfetto }]
    }),
    ("time-window", |miss| {
        let [first, second, third] = records(Category::HsaApi);
        let kept = [first.clone(), if miss { third.clone() } else { second.clone() }];
        vec![origin(Rocpd, &[first, second, third]), by(ConvertedCpp, Csv, &kept)]
    }),
];
