//! The scenarios of the differences in a field.

use rocprof_oracle_formats::Format::{Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_formats::Writer::{ConvertedCpp, ConvertedPython, Oracle};
use rocprof_oracle_formats::{AgentKind, AgentRef, Argument, Category, Event, Extent};

use super::*;

/// JSON with `truth`, and a direct file of `format` with `shown`.
fn json_and(format: Format, truth: Event, shown: Event) -> Vec<MadeUp> {
    vec![direct(Json, &[truth]), direct(format, &[shown])]
}

/// A database with `truth`, and a file converted from it with `shown`.
fn converted(writer: Writer, format: Format, truth: Event, shown: Event) -> Vec<MadeUp> {
    vec![origin(Rocpd, &[truth]), by(writer, format, &[shown])]
}

fn on(event: &Event, agent: AgentRef) -> Event {
    with(event, |event| event.agent = Some(agent))
}

/// A record of one counter, with these values for its instances.
fn counter(values: &[f64]) -> Event {
    let [mut record] = records(COUNTERS);
    record.counters = vec![record.counters[0].clone(); values.len()];
    record.counters.iter_mut().zip(values).for_each(|(counter, value)| counter.value = *value);
    record
}

/// `call` with one argument.
fn taking(call: &Event, type_name: &str, value: &str) -> Event {
    let mut argument = Argument::default();
    (argument.name, argument.type_name, argument.value) =
        ("x".into(), type_name.into(), value.into());
    with(call, |call| call.arguments = vec![argument])
}

pub(super) const SCENARIOS: &[Scenario] = &[
    ("graph-executions", |miss| {
        let launch = with(&named("hipLaunchKernel"), |it| it.category = Category::HipGraph);
        let region = renamed(&launch, if miss { "[Execution]" } else { "[Graph Execution]" });
        vec![origin(Json, &[launch]), by(Writer::ConvertedPython, Format::Otf2, &[region])]
    }),
    ("kfd-prefix", |miss| {
        let event = with(&named("hipLaunchKernel"), |it| it.category = Category::Kfd);
        let stored =
            renamed(&event, if miss { "KFD_QUEUE_EVICT_TTM" } else { "KFD_QUEUE_EVICT_SVM" });
        vec![
            direct(Json, &[renamed(&event, "ROCPROFILER_KFD_QUEUE_EVICT_SVM")]),
            direct(Rocpd, &[stored]),
        ]
    }),
    ("agent-labels", |miss| {
        let [kernel] = records(KERNEL);
        json_and(Csv, kernel.clone(), on(&kernel, AgentRef::Typed(AgentKind::Gpu, miss.into())))
    }),
    ("scratch-free-agent", |miss| {
        let free = on(&named("SCRATCH_MEMORY_FREE"), AgentRef::Null);
        converted(ConvertedCpp, Csv, free.clone(), on(&free, AgentRef::Index(miss.into())))
    }),
    ("scratch-free-by-address", |miss| {
        let [first, _, second, free] = records(SCRATCH);
        let wrong = on(&free, if miss { AgentRef::Node(0) } else { first.agent.unwrap() });
        vec![
            direct(Json, &[first.clone(), second.clone(), free]),
            direct(Rocpd, &[first, second, wrong]),
        ]
    }),
    ("free-agent", |miss| {
        let name = if miss { "SCRATCH_MEMORY_ALLOC" } else { "SCRATCH_MEMORY_FREE" };
        json_and(Rocpd, named(name), on(&named(name), AgentRef::Null))
    }),
    ("ancestor-of-work", |miss| {
        let kernel = with(&records::<1>(KERNEL)[0], |kernel| kernel.ancestor = Some(0));
        let own = kernel.correlation.map(|id| id + u64::from(miss));
        json_and(Rocpd, kernel.clone(), with(&kernel, |kernel| kernel.ancestor = own))
    }),
    ("demangled-kernel-name", |miss| {
        let [kernel] = records(KERNEL);
        let name = kernel.symbol.as_ref().and_then(|symbol| symbol.demangled.clone()).unwrap();
        let shown = with(&without_symbol(&renamed(&kernel, &name[usize::from(miss)..])), |shown| {
            shown.queue = shown.queue.map(|queue| queue - 1);
        });
        json_and(Perfetto, kernel, shown)
    }),
    ("renamed-kernel", |miss| {
        let kernel = with(&records::<1>(KERNEL)[0], |kernel| kernel.rename = Some("step 0".into()));
        let shown = without_symbol(&renamed(&kernel, if miss { "step 1" } else { "step 0" }));
        json_and(Csv, kernel, shown)
    }),
    ("empty-kernel-name", |miss| {
        let [first, second] = records(KERNEL);
        // One kernel under its own name shows that the converter was not renaming.
        let other = if miss { second.clone() } else { renamed(&second, "") };
        let shown = [renamed(&first, ""), other].map(|kernel| without_symbol(&kernel));
        vec![origin(Rocpd, &[first, second]), by(ConvertedCpp, Csv, &shown)]
    }),
    ("marker-by-operation", |miss| {
        let name = if miss { "roctxProcessRangeA" } else { "roctxThreadRangeA" };
        converted(ConvertedPython, Csv, named("step 0"), renamed(&named("step 0"), name))
    }),
    ("sample-name", |miss| {
        let call = named("hipMalloc");
        let call = with(&call, |call| call.end = call.start.map(|start| start + u64::from(miss)));
        json_and(Rocpd, call.clone(), with(&call, |call| call.name = call.kind.clone()))
    }),
    ("empty-marker-text", |miss| {
        let range = renamed(&named("step 0"), if miss { " " } else { "" });
        json_and(Rocpd, range.clone(), renamed(&range, "roctxThreadRangeA"))
    }),
    ("text-as-operation", |miss| {
        let (range, text) = (named("step 0"), if miss { "step 1" } else { "step 0" });
        let shown = with(&range, |range| range.operation = Some(text.into()));
        converted(ConvertedCpp, Perfetto, range, shown)
    }),
    ("allocation-names", |miss| {
        let [allocation] = records(ALLOCATION);
        let shown = renamed(&allocation, if miss { "MEMORY_FREE" } else { "MEMORY_ALLOCATE" });
        converted(ConvertedPython, Otf2, allocation, shown)
    }),
    ("allocation-level-lost", |miss| {
        let [allocation] = records(ALLOCATION);
        let name =
            if miss { "MEMORY_ALLOCATION_VMEM_FREE" } else { "MEMORY_ALLOCATION_VMEM_ALLOCATE" };
        converted(ConvertedPython, Csv, renamed(&allocation, name), allocation)
    }),
    ("rounded-lds", |miss| {
        let has_odd_size =
            |it: &Event| it.category == KERNEL && !it.lds_size.unwrap().is_multiple_of(512);
        let kernel = sample().events().find(has_odd_size).unwrap();
        let rounded = kernel.lds_size.unwrap().next_multiple_of(512) + 512 * u64::from(miss);
        let shown = with(&without_symbol(&kernel), |kernel| kernel.lds_size = Some(rounded));
        json_and(Csv, kernel, shown)
    }),
    ("wrapped-size", |miss| {
        let sized = |grid| with(&counter(&[1.0]), |record| record.grid = Some(grid));
        let wrapped = Extent::Product((1 << 16) + u64::from(miss));
        json_and(Csv, sized(Extent::Axes([1 << 16, (1 << 16) + 1, 1])), sized(wrapped))
    }),
    ("counter-sum", |miss| {
        json_and(
            Csv,
            counter(&[1.0, 0.123_456_7]),
            counter(&[if miss { 1.123_456 } else { 1.123_457 }]),
        )
    }),
    ("counter-last-bits", |miss| {
        // The second instance makes up for the first, so that the sums stay equal.
        let error = f64::EPSILON * if miss { 8192.0 } else { 2.0 };
        json_and(Rocpd, counter(&[1.25, 1.5]), counter(&[1.25 + error, 1.5 - error]))
    }),
    ("whole-counters", |miss| {
        json_and(Csv, counter(&[1.75, 2.5]), counter(&[if miss { 2.0 } else { 3.0 }]))
    }),
    ("string-arguments", |miss| {
        let (call, type_name) = (named("hipMalloc"), if miss { "size_t" } else { "char const*" });
        json_and(Rocpd, taking(&call, type_name, "gemm"), taking(&call, type_name, "gem"))
    }),
    ("instant-arguments", |miss| {
        let instant =
            with(&named("hipMalloc"), |it| it.end = it.start.map(|at| at + u64::from(miss)));
        let other = taking(&named("hipLaunchKernel"), "int", "1");
        let calls = [taking(&instant, "int", "2"), other.clone()];
        vec![origin(Rocpd, &calls), by(ConvertedCpp, Perfetto, &[instant, other])]
    }),
    ("made-up-values", |miss| {
        let [call] = records(Category::RcclApi);
        let numbered = |id| with(&call, |call| call.kind_id = Some(id));
        let ours =
            with(&numbered(2), |call| call.thread = call.thread.map(|id| id + u64::from(miss)));
        vec![origin(Json, &[numbered(1)]), by(Oracle, Rocpd, &[ours])]
    }),
];
