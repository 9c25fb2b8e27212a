//! The fields of a record, as the annotations of its slice.

use super::messages::{Annotation, InternedString};
use crate::write::run::{Run, counter_sums};
use crate::{AgentRef, Category, Event, Extent};

type Number = fn(&Event) -> Option<u64>;
type Text = fn(&Event, &Run) -> Option<String>;

const NUMBERS: [(&str, Number); 18] = [
    ("begin_ns", |event| event.start),
    ("end_ns", |event| event.end),
    ("delta_ns", |event| event.end?.checked_sub(event.start?)),
    ("tid", |event| event.thread),
    ("corr_id", |event| event.correlation),
    ("ancestor_id", |event| event.ancestor.filter(|_| event.category.is_api())),
    ("stream_ID", |event| event.stream),
    ("queue", |event| event.queue),
    ("dispatch_id", |event| event.dispatch_id),
    ("kernel_id", |event| event.kernel_id),
    ("Scratch_Size", |event| event.scratch_size),
    ("LDS_Block_Size", |event| event.lds_size),
    ("VGPR_Count", |event| event.vgpr_count),
    ("Accum_VGPR_Count", |event| event.accum_vgpr_count),
    ("SGPR_Count", |event| event.sgpr_count),
    ("workgroup_size", |event| event.workgroup.map(Extent::product)),
    ("grid_size", |event| event.grid.map(Extent::product)),
    ("copy_bytes", |event| event.bytes),
];

const TEXTS: [(&str, Text); 5] = [
    ("kind", |event, _| event.kind.as_deref().map(String::from)),
    ("operation", |event, _| {
        event.operation.as_deref().filter(|_| event.symbol.is_none()).map(String::from)
    }),
    ("agent", |event, run| label(event.agent, run).filter(|_| !is_copy(event))),
    ("src_agent", |event, run| label(event.source_agent, run)),
    ("dst_agent", |event, run| label(event.agent, run).filter(|_| is_copy(event))),
];

fn is_copy(event: &Event) -> bool {
    event.category == Category::MemoryCopy
}

fn label(agent: Option<AgentRef>, run: &Run) -> Option<String> {
    run.agents.label(agent).map(|label| format!("{}-{}", label.word, label.number))
}

/// The names that [`of_record`] refers to by number.
pub(super) fn names() -> Vec<InternedString> {
    let names = NUMBERS.iter().map(|(name, _)| name).chain(TEXTS.iter().map(|(name, _)| name));
    names.zip(1..).map(|(name, iid)| InternedString { iid, text: (*name).into() }).collect()
}

pub(super) fn of_record(event: &Event, run: &Run) -> Vec<Annotation> {
    let numbers = NUMBERS.iter().map(|(_, number)| (number(event), None));
    let texts = TEXTS.iter().map(|(_, text)| (None, text(event, run)));
    let known = numbers.chain(texts).zip(1..).filter(|(values, _)| *values != (None, None));
    let details = event.known_numbers(&event.category).map(|(name, number)| Annotation {
        name: Some(name.to_owned()),
        uint_value: Some(number),
        ..Annotation::default()
    });
    known
        .map(|((uint_value, string_value), iid)| Annotation {
            name_iid: Some(iid),
            uint_value,
            string_value,
            ..Annotation::default()
        })
        .chain(details)
        .collect()
}

pub(super) fn of_counters(event: &Event) -> Vec<Annotation> {
    let sums = counter_sums(event).into_iter();
    sums.map(|(name, sum)| Annotation {
        name: Some(name.to_string()),
        double_value: Some(sum),
        ..Annotation::default()
    })
    .collect()
}
