//! One wrong field of one record in one format is found, and named.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use rocprof_oracle_findings::Severity;
use rocprof_oracle_formats::Format::{self, Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::{AgentRef, Category, Event, Extent};
use rocprof_oracle_runs::rules;
use rocprof_oracle_testkit::seeded;

use crate::lab::{KERNEL, Lab};

const WITH_IDS: &[Format] = &[Json, Perfetto, Rocpd, Csv];
const COPY: Category = Category::MemoryCopy;
const ALLOCATION: Category = Category::MemoryAllocation;

/// A field, the formats and records that hold it, and a way to spoil it.
#[derive(Clone, Copy, Debug)]
struct Change {
    field: &'static str,
    formats: &'static [Format],
    applies: fn(&Event) -> bool,
    apply: fn(&mut Event),
}

fn bump(value: &mut Option<u64>) {
    *value = value.map(|value| value + 1);
}

/// Calls of no length are left out, since OTF2 has no marks.
fn is_span(event: &Event) -> bool {
    (event.category.is_api() || [KERNEL, COPY].contains(&event.category))
        && event.start != event.end
}

fn is_kernel(event: &Event) -> bool {
    event.category == KERNEL
}

fn other_gpu(event: &mut Event) {
    event.agent = Some(AgentRef::Node(if event.agent == Some(AgentRef::Node(2)) { 4 } else { 2 }));
}

macro_rules! changes {
    ($($field:literal in $formats:expr, $applies:expr, $apply:expr;)*) => {
        const CHANGES: &[Change] =
            &[$(Change { field: $field, formats: $formats, applies: $applies, apply: $apply }),*];
    };
}

changes! {
    "start" in Format::ALL, is_span, |event| bump(&mut event.start);
    "end" in Format::ALL, is_span, |event| bump(&mut event.end);
    "start" in Format::ALL, is_span, |event| [&mut event.start, &mut event.end].into_iter().for_each(bump);
    "name" in Format::ALL, is_span, |event| event.name = Some("another".into());
    "thread" in Format::ALL, |event| is_span(event) && event.category != COPY, |event| bump(&mut event.thread);
    "correlation id" in WITH_IDS, is_span, |event| event.correlation = Some(9999);
    "agent" in Format::ALL, |event| is_kernel(event) || event.category == COPY, other_gpu;
    "queue" in Format::ALL, is_kernel, |event| bump(&mut event.queue);
    "stream" in WITH_IDS, |event| is_kernel(event) || event.category == COPY, |event| bump(&mut event.stream);
    "dispatch id" in WITH_IDS, is_kernel, |event| event.dispatch_id = Some(9999);
    "grid size" in WITH_IDS, is_kernel, |event| event.grid = Some(Extent::Axes([7, 7, 7]));
    "scratch size" in WITH_IDS, is_kernel, |event| bump(&mut event.scratch_size);
    "bytes" in &[Json, Perfetto, Rocpd], |event| event.category == COPY, |event| bump(&mut event.bytes);
    "address" in &[Json, Rocpd, Csv], |event| event.category == ALLOCATION, |event| bump(&mut event.address);
    "bytes" in &[Json, Rocpd, Csv], |event| event.category == Category::ScratchMemory, |event| bump(&mut event.bytes);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_record_and_the_format_are_named(
        (seed, steps, threads, awkward) in (any::<u64>(), 1..4_u64, 1..4_u8, any::<bool>()),
        (change, format, record) in (select(CHANGES), any::<Index>(), any::<Index>()),
    ) {
        let mut sample = Sample::new(seed);
        (sample.steps, sample.threads, sample.awkward) = (steps, threads, awkward);
        let (lab, format) = (Lab::of(sample, Format::ALL), *format.get(change.formats));
        let mut start = 0;
        lab.rewrite(&[format], |events| {
            let mut fitting: Vec<_> = events.iter_mut().filter(|event| (change.applies)(event)).collect();
            let event = record.get_mut(&mut fitting);
            start = event.start.unwrap();
            (change.apply)(event);
        });
        let (verdict, odd_one) = (lab.verdict(), format!("{format} is the odd one out"));
        verdict.assert_trips(&rules::FIELD, &[&odd_one, change.field, &format!("start {start}")]);
        for finding in verdict.findings.iter().filter(|finding| finding.severity == Severity::Error) {
            prop_assert!(finding.message.contains(format.as_str()), "{finding:?}");
        }
    }
}

#[test]
fn a_counter_value_is_compared_in_every_format_that_has_it() {
    for format in WITH_IDS {
        let lab = Lab::new();
        lab.rewrite(&[*format], |events| {
            let record = crate::lab::nth(events, Category::CounterCollection, 2);
            record.counters[1].value += 1.0;
        });
        let rule = if *format == Perfetto { &rules::COUNTER_TRACK } else { &rules::FIELD };
        lab.verdict().assert_trips(rule, &[format.as_str(), "SQ_WAVES"]);
    }
}

#[test]
fn pc_samples_may_be_identical_but_must_agree() {
    let mut sample = Sample::new(2);
    sample.pc_samples = true;
    let lab = Lab::of(sample, &[Json, Csv]);
    let double = |events: &mut Vec<Event>| {
        let sample = crate::lab::nth(events, Category::PcSampleHostTrap, 0).clone();
        events.extend(std::iter::repeat_n(sample, 300));
    };
    lab.rewrite(&[Json, Csv], double).verdict().assert_clean();
    lab.rewrite(&[Csv], |events| {
        double(events);
        events.last_mut().unwrap().pc_sample.as_mut().unwrap().exec_mask = Some(5);
    });
    lab.verdict().assert_trips(&rules::FIELD, &["json and csv disagree", "exec mask of 1 "]);
}

#[test]
fn a_million_wrong_records_would_be_one_finding() {
    let mut sample = Sample::new(3);
    sample.steps = 40;
    let lab = Lab::of(sample, &[Json, Csv, Otf2]);
    lab.rewrite(&[Otf2], |events| {
        events.iter_mut().filter(|event| is_kernel(event)).for_each(|kernel| bump(&mut kernel.end))
    });
    let [finding] = &lab.verdict().findings[..] else { panic!("{:#?}", lab.verdict().findings) };
    assert_eq!(
        (finding.count, finding.examples.len()),
        (80, rocprof_oracle_findings::MAX_EXAMPLES)
    );
}
