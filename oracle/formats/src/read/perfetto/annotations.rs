//! The annotations of a slice, which hold the fields of its record.

use super::sequence::Sequence;
use super::wire::{Fields, Malformed, Value};
use crate::model::{
    AgentKind, AgentRef, Argument, ArgumentDigest, Category, CounterValue, DetailValue, Event,
    Extent, FaultKind, Name,
};
use crate::read::{Output, details, labels};

/// What an annotation holds, and where that goes.
#[derive(Clone, Copy)]
pub(super) enum Key {
    Integer(fn(&mut Slice) -> &mut Option<u64>),
    Agent(fn(&mut Event) -> &mut Option<AgentRef>),
    Size(fn(&mut Event) -> &mut Option<Extent>),
    Kind,
    Operation,
    AgentType,
    Other,
}

/// A record, and what its annotations say about its times.
pub(super) struct Slice {
    pub(super) event: Event,
    pub(super) track: u64,
    pub(super) begin_ns: Option<u64>,
    pub(super) end_ns: Option<u64>,
    pub(super) delta_ns: Option<u64>,
    pub(super) arguments: ArgumentDigest,
}

impl Key {
    pub(super) fn named(name: &str) -> Self {
        match name {
            "begin_ns" => Self::Integer(|slice| &mut slice.begin_ns),
            "end_ns" => Self::Integer(|slice| &mut slice.end_ns),
            "delta_ns" => Self::Integer(|slice| &mut slice.delta_ns),
            "tid" => Self::Integer(|slice| &mut slice.event.thread),
            "corr_id" => Self::Integer(|slice| &mut slice.event.correlation),
            "ancestor_id" => Self::Integer(|slice| &mut slice.event.ancestor),
            "stream_ID" | "stream_id" => Self::Integer(|slice| &mut slice.event.stream),
            "queue" => Self::Integer(|slice| &mut slice.event.queue),
            "kernel_id" => Self::Integer(|slice| &mut slice.event.kernel_id),
            "dispatch_id" => Self::Integer(|slice| &mut slice.event.dispatch_id),
            "copy_bytes" => Self::Integer(|slice| &mut slice.event.bytes),
            "private_segment_size" | "Scratch_Size" => {
                Self::Integer(|slice| &mut slice.event.scratch_size)
            }
            "group_segment_size" | "LDS_Block_Size" => {
                Self::Integer(|slice| &mut slice.event.lds_size)
            }
            "VGPR_Count" => Self::Integer(|slice| &mut slice.event.vgpr_count),
            "Accum_VGPR_Count" => Self::Integer(|slice| &mut slice.event.accum_vgpr_count),
            "SGPR_Count" => Self::Integer(|slice| &mut slice.event.sgpr_count),
            "agent" | "dst_agent" => Self::Agent(|event| &mut event.agent),
            "src_agent" => Self::Agent(|event| &mut event.source_agent),
            "grid_size" => Self::Size(|event| &mut event.grid),
            "workgroup_size" => Self::Size(|event| &mut event.workgroup),
            "kind" => Self::Kind,
            "operation" => Self::Operation,
            "agent_type" => Self::AgentType,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Copy)]
enum Content<'a> {
    Integer(u64),
    Real(f64),
    Text(&'a [u8]),
    Other,
}

/// Stores one `DebugAnnotation` in `slice`, and notes its name as a column if asked.
#[inline]
pub(super) fn apply(
    annotation: &[u8],
    sequence: &Sequence,
    slice: &mut Slice,
    note_column: bool,
    output: &mut Output<'_>,
) -> Result<(), Malformed> {
    let position = slice.event.position;
    let (mut fields, mut content) = (Fields(annotation), Content::Other);
    let (mut interned, mut inline, mut interned_value) = (None, None, None);
    while let Some(field) = fields.next()? {
        match field {
            (1, Value::Varint(id)) => interned = sequence.annotation_names.get(&id),
            (10, Value::Bytes(name)) => inline = Some(output.name(name, position)),
            (2..=4 | 7, Value::Varint(number)) => content = Content::Integer(number),
            (5, Value::Fixed64(bits)) => content = Content::Real(f64::from_bits(bits)),
            (6, Value::Bytes(text)) => content = Content::Text(text),
            (17, Value::Varint(id)) => interned_value = sequence.annotation_values.get(id),
            _ => {}
        }
    }
    let content = interned_value.as_ref().map_or(content, |text| Content::Text(text.as_bytes()));
    let (key, name) = match (interned, &inline) {
        (Some((key, name)), _) => (*key, name),
        (None, Some(name)) => (Key::named(name), name),
        (None, None) => {
            output.faults.add(
                FaultKind::DanglingKey,
                position,
                "an annotation's name was never defined",
            );
            return Ok(());
        }
    };
    if note_column && !matches!(key, Key::Other) {
        output.column(slice.event.category.as_str(), name);
    }
    store(key, name, content, slice, output);
    Ok(())
}

#[inline]
fn store(key: Key, name: &Name, content: Content<'_>, slice: &mut Slice, output: &mut Output<'_>) {
    let (position, event) = (slice.event.position, &mut slice.event);
    let is_valid = match (key, content) {
        (Key::Integer(field), Content::Integer(number)) => field(slice).replace(number).is_none(),
        (Key::Agent(field), Content::Integer(index)) => {
            field(event).replace(AgentRef::Logical(index)).is_none()
        }
        (Key::Agent(field), Content::Text(label)) => {
            *field(event) = str::from_utf8(label).ok().and_then(labels::agent);
            field(event).is_some()
        }
        (Key::Size(field), Content::Integer(product)) => {
            field(event).replace(Extent::Product(product)).is_none()
        }
        (Key::Size(field), Content::Text(text)) => {
            *field(event) = str::from_utf8(text).ok().and_then(extent);
            field(event).is_some()
        }
        (Key::Kind, Content::Integer(id)) => event.kind_id.replace(id as u32).is_none(),
        (Key::Kind, Content::Text(kind)) if event.kind.is_none() && event.kind_id.is_none() => {
            event.kind.replace(output.name(kind, position)).is_none()
        }
        (Key::Operation, Content::Integer(id)) => event.operation_id.replace(id as u32).is_none(),
        (Key::Operation, Content::Text(text)) => {
            event.operation.replace(output.name(text, position)).is_none()
        }
        (Key::AgentType, Content::Text(text)) => {
            labels::agent_kind(&output.name(text, position)) == AgentKind::Gpu
        }
        _ => false,
    };
    if !is_valid {
        if let Content::Text(value) = content {
            slice.arguments.add(name.as_bytes(), b"", value);
        }
        store_other(key, name, content, &mut slice.event, output);
    }
}

/// A counter on a kernel, an argument on a call, something new, or else a fault.
fn store_other(
    key: Key,
    name: &Name,
    content: Content<'_>,
    event: &mut Event,
    output: &mut Output<'_>,
) {
    match (&event.category, key, content) {
        (Category::KernelDispatch, Key::Other, Content::Real(value)) => {
            event.counters.push(CounterValue {
                name: name.clone(),
                value,
                ..CounterValue::default()
            });
        }
        // An argument can have the name of a field, as `kind` does in `hipMemcpy`.
        (category, _, Content::Text(value)) if category.is_api() || *category == Category::Ompt => {
            let value = output.name(value, event.position);
            if output.wants_arguments() {
                event.arguments.push(Argument { name: name.clone(), value, ..Argument::default() });
            }
        }
        (_, Key::Other, _) => store_detail(name, content, event, output),
        (category, ..) if !category.has_fixed_layout() => {}
        _ => {
            let cause = format_args!("the annotation {name} is repeated, or has an invalid value");
            output.faults.add(FaultKind::BadValue, event.position, cause);
        }
    }
}

fn store_detail(spelled: &str, content: Content<'_>, event: &mut Event, output: &mut Output<'_>) {
    let name = details::name(spelled);
    if event.category.has_fixed_layout() && !name.as_deref().is_some_and(details::is_known) {
        output.unknown(format!("annotation {}.{spelled}", event.category));
    }
    let value = match content {
        Content::Integer(number) => Some(DetailValue::Number(number)),
        Content::Text(text) => {
            details::parse(&output.name(text, event.position), &mut output.names)
        }
        Content::Real(_) | Content::Other => None,
    };
    if let Some(name) = name {
        details::add(event, &name, value);
    }
}

/// `256 (x=256, y=1, z=1)`, unless the product is wrong.
fn extent(text: &str) -> Option<Extent> {
    let runs = text.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty());
    let mut numbers = runs.map(|run| run.parse::<u64>().ok());
    let mut next = || numbers.next().flatten();
    let product = next()?;
    let Some(x) = next() else { return Some(Extent::Product(product)) };
    let axes = Extent::Axes([x, next()?, next()?]);
    // The converter multiplies in 32 bits.
    (axes.product() as u32 == product as u32).then_some(axes)
}
