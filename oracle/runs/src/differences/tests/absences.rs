//! The scenarios of the reasons to lack a record or a file.

use rocprof_oracle_formats::Category;
use rocprof_oracle_formats::Format::{Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_formats::Writer::{ConvertedCpp, Oracle};

use super::*;

pub(super) const SCENARIOS: &[Scenario] = &[
    ("category-not-kept", |miss| {
        vec![
            direct(Json, &records::<1>(ALLOCATION)),
            direct(if miss { Otf2 } else { Perfetto }, &[]),
        ]
    }),
    ("marks-not-in-otf2", |miss| {
        let range = with(&named("step 0"), |range| range.end = range.start);
        vec![direct(Json, &[if miss { range } else { named("checkpoint") }]), direct(Otf2, &[])]
    }),
    ("zero-length-lost", |miss| {
        let [first, call, last] = records(Category::HsaApi);
        let call = with(&call, |call| call.end = call.start.map(|start| start + u64::from(miss)));
        let all = [first.clone(), call, last.clone()];
        vec![origin(Rocpd, &all), by(ConvertedCpp, Csv, &[first, last])]
    }),
    ("rocjpeg-not-in-rocpd", |miss| {
        let calls = records::<2>(Category::RocjpegApi);
        vec![direct(Json, &calls), direct(Rocpd, &calls[..usize::from(miss)])]
    }),
    ("kernels-from-counters", |miss| {
        let (kernel, counters) = (records::<1>(KERNEL), records::<1>(COUNTERS));
        let counters = &counters[..usize::from(!miss)];
        vec![direct(Json, counters), direct(Rocpd, &[&kernel, counters].concat())]
    }),
    ("repeated-dispatch-id", |miss| {
        let kernels = records::<2>(KERNEL).map(|it| with(&it, |it| it.dispatch_id = Some(1)));
        vec![direct(Json, &kernels), direct(Rocpd, &kernels[..usize::from(!miss)])]
    }),
    ("not-in-source", |miss| {
        let mark = [named("checkpoint")];
        let in_otf2 = &mark[..usize::from(miss)];
        vec![origin(Perfetto, &mark), origin(Otf2, in_otf2), by(Oracle, Json, &[])]
    }),
    ("small-csv-dropped", |miss| {
        let (calls, copies) = (records::<2>(Category::HsaApi), records::<2>(Category::MemoryCopy));
        let copies = &copies[..1 + usize::from(miss)];
        vec![direct(Json, &[&calls, copies].concat()), direct(Csv, &calls)]
    }),
    ("some-csv-kept", |miss| {
        let (call, copies) = (records::<1>(Category::HsaApi), records::<2>(Category::MemoryCopy));
        let csv = MadeUp { has_agent_table: miss, ..direct(Csv, &call) };
        vec![direct(Json, &[&call[..], &copies].concat()), csv]
    }),
];
