//! Perfetto's flow arrows, which must join the slices of one correlation id and no others.

use std::collections::BTreeMap;

use rocprof_oracle_findings::{Examples, Finding, MAX_EXAMPLES, counted};
use rocprof_oracle_formats::{Category, Event, read_events};

use crate::evidence::{Evidence, Source};
use crate::rules;
use crate::sort::{Sorted, Sorter};
use crate::text::{listed, quoted};

/// The categories whose slices every writer has given a flow.
const ALWAYS_JOINED: [Category; 8] = [
    Category::HipApi,
    Category::HsaApi,
    Category::MarkerApi,
    Category::RcclApi,
    Category::RocdecodeApi,
    Category::RocjpegApi,
    Category::KernelDispatch,
    Category::MemoryCopy,
];

/// The slice that the converter adds beside the call that launched a HIP graph.
const GRAPH_EXECUTION: &str = "[Graph Execution]";

/// What is noted of the flows of a Perfetto source while it is read.
#[derive(Debug, Default)]
pub(crate) struct Flows {
    /// rocprofv3's flow id is the correlation id XOR a mask for the process. This is the process
    /// id and the mask of the first slice.
    first_mask: Option<(Option<u64>, u64)>,
    /// Whether some slice has another mask. If none has, the flows are right without a sort.
    has_several_masks: bool,
    /// For each of [`ALWAYS_JOINED`], the slices with no flow.
    missing: [Examples; ALWAYS_JOINED.len()],
}

impl Flows {
    #[inline]
    pub(crate) fn add(&mut self, event: &Event) {
        let Some(correlation) = correlation_of(event) else { return };
        if let Some(flow) = event.flow {
            let mask = (event.pid, flow ^ correlation);
            self.has_several_masks |= *self.first_mask.get_or_insert(mask) != mask;
        } else if let Some(index) = ALWAYS_JOINED.iter().position(|it| *it == event.category)
            && event.name.as_deref() != Some(GRAPH_EXECUTION)
        {
            self.missing[index].add(|| describe(event));
        }
    }
}

fn correlation_of(event: &Event) -> Option<u64> {
    event.correlation.filter(|id| *id != 0)
}

fn describe(event: &Event) -> String {
    let name = quoted(event.name.as_deref().unwrap_or_default());
    let id = event.correlation.unwrap_or_default();
    format!("{} {name} (correlation id {id}, {})", event.category, event.position)
}

pub(crate) fn check_flows(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = Vec::new();
    for source in &evidence.sources {
        let label = &source.label;
        let mut found = Vec::new();
        for (category, missing) in ALWAYS_JOINED.iter().zip(source.flows.missing.clone()) {
            // A converter that draws no flow at all misleads no one.
            let draws_flows = !source.is_converted() || source.flows.first_mask.is_some();
            let is_total = missing.count >= source.row_count(category);
            let rule = if is_total && draws_flows { &rules::FLOW } else { &rules::MISSING_FLOW };
            found.extend(missing.finding(rule, |count| {
                format!(
                    "{label} has no flow on {}",
                    counted(count, format_args!("{category} slice"))
                )
            }));
        }
        // Slices name their process by its id alone.
        if source.flows.has_several_masks && !evidence.processes.share_a_pid() {
            let [joined, parted] = wrong_flows(evidence, source);
            found.extend(joined.finding(&rules::FLOW, |count| {
                format!("a flow in {label} joins {} to unrelated ones", counted(count, "slice"))
            }));
            found.extend(parted.finding(&rules::FLOW, |count| {
                let slices = counted(count, "slice");
                format!("{label} leaves {slices} out of the flow of their correlation id")
            }));
        }
        let place = |finding| evidence.place(finding, source.bit(), &Category::HipApi);
        findings.extend(found.into_iter().map(place));
    }
    findings
}

/// Reads the slices again, and finds those that share a flow but not a correlation id, and those
/// that share a correlation id but not a flow.
fn wrong_flows(evidence: &Evidence, source: &Source) -> [Examples; 2] {
    let (mut by_flow, mut by_call) = (Sorter::new(&evidence.store), Sorter::new(&evidence.store));
    for_each_slice(source, |number, event| {
        if let Some((flow, correlation)) = event.flow.zip(correlation_of(event)) {
            let process = evidence.processes.with_pid(event.pid.unwrap_or(0)) as u64;
            by_flow.push([0, flow, process, correlation, number]);
            by_call.push([process, correlation, 0, flow, number]);
        }
    });
    [by_flow, by_call].map(|slices| conflicts(source, &slices.finish()))
}

/// Visits the slices of `source` with their numbers.
fn for_each_slice(source: &Source, mut visit: impl FnMut(u64, &Event)) {
    let mut number = 0;
    for file in &source.files {
        read_events(&file.path, source.format, |event| {
            visit(number, event);
            number += 1;
        });
    }
}

/// Each key is two words, two more that should follow from those, and the number of a slice.
fn conflicts(source: &Source, slices: &Sorted<5>) -> Examples {
    let (mut count, mut pairs, mut first) = (0, Vec::new(), None::<[u64; 5]>);
    for slice in slices.cursor() {
        match first.filter(|first| first[..2] == slice[..2]) {
            None => first = Some(slice),
            Some(first) if first[2..4] == slice[2..4] => {}
            Some(first) => {
                count += 1;
                pairs.extend((pairs.len() < MAX_EXAMPLES).then_some([first[4], slice[4]]));
            }
        }
    }
    let mut described = BTreeMap::new();
    if count > 0 {
        for_each_slice(source, |number, event| {
            if pairs.as_flattened().contains(&number) {
                described.insert(number, describe(event));
            }
        });
    }
    let example = |pair: &[u64; 2]| listed(pair.iter().filter_map(|slice| described.get(slice)));
    let mut examples = Examples::from_iter(pairs.iter().map(example));
    examples.count = count;
    examples
}
