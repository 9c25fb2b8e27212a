//! Rows of traces, counters and PC samples as events.

use super::header::Header;
use super::numbers::Precision;
use super::rows::{Row, Rows};
use crate::model::{
    AgentRef, Category, CounterValue, Event, Extent, FaultKind, Name, PcSample, Position, Process,
    Step,
};
use crate::read::{Output, details, labels};

/// The most processes and categories that one file is listed with.
const MAX_LISTED: usize = 1 << 14;

/// What a column holds, and where that goes.
#[derive(Clone, Copy)]
enum Column {
    Integer(fn(&mut Event) -> &mut Option<u64>),
    Text(fn(&mut Event) -> &mut Option<Name>),
    Agent(fn(&mut Event) -> &mut Option<AgentRef>),
    /// One axis of a size, or its product.
    Size(fn(&mut Event) -> &mut Option<Extent>, Option<usize>),
    Address,
    Time,
    CounterName,
    CounterValue,
    WaveIssued,
    Duration,
    Ignored,
}

fn sample(event: &mut Event) -> &mut PcSample {
    event.pc_sample.get_or_insert_default()
}

impl Column {
    fn named(key: &str) -> Option<Self> {
        Some(match key {
            // The C++ converter heads the guid of its counters `Pid`.
            "guid" | "pid" => Self::Text(|event| &mut event.guid),
            "kind" | "domain" => Self::Text(|event| &mut event.kind),
            "function" | "kernelname" | "direction" | "operation" => {
                Self::Text(|event| &mut event.name)
            }
            "processid" => Self::Integer(|event| &mut event.pid),
            "threadid" => Self::Integer(|event| &mut event.thread),
            "correlationid" => Self::Integer(|event| &mut event.correlation),
            "starttimestamp" => Self::Integer(|event| &mut event.start),
            "endtimestamp" => Self::Integer(|event| &mut event.end),
            "queueid" => Self::Integer(|event| &mut event.queue),
            "streamid" => Self::Integer(|event| &mut event.stream),
            "dispatchid" => Self::Integer(|event| &mut event.dispatch_id),
            "kernelid" => Self::Integer(|event| &mut event.kernel_id),
            "ldsblocksize" | "groupsegmentsize" => Self::Integer(|event| &mut event.lds_size),
            "scratchsize" | "privatesegmentsize" => Self::Integer(|event| &mut event.scratch_size),
            "vgprcount" => Self::Integer(|event| &mut event.vgpr_count),
            "accumvgprcount" => Self::Integer(|event| &mut event.accum_vgpr_count),
            "sgprcount" => Self::Integer(|event| &mut event.sgpr_count),
            "allocationsize" | "bytes" => Self::Integer(|event| &mut event.bytes),
            "allocflags" => Self::Integer(|event| &mut event.flags),
            "agentid" | "destinationagentid" => Self::Agent(|event| &mut event.agent),
            "sourceagentid" => Self::Agent(|event| &mut event.source_agent),
            "address" => Self::Address,
            "sampletimestamp" | "timestamp" => Self::Time,
            "countername" => Self::CounterName,
            "countervalue" => Self::CounterValue,
            "execmask" => Self::Integer(|event| &mut sample(event).exec_mask),
            "wavecount" => Self::Integer(|event| &mut sample(event).wave_count),
            "instruction" => Self::Text(|event| &mut sample(event).instruction),
            "instructioncomment" => Self::Text(|event| &mut sample(event).comment),
            "instructiontype" => Self::Text(|event| &mut sample(event).instruction_type),
            "stallreason" => Self::Text(|event| &mut sample(event).stall_reason),
            "waveissuedinstruction" => Self::WaveIssued,
            "duration" => Self::Duration,
            "" => Self::Ignored,
            _ => return Self::size(key),
        })
    }

    fn size(key: &str) -> Option<Self> {
        let (what, axis) = key.split_once("size")?;
        let axis = if axis.is_empty() {
            None
        } else {
            Some(["x", "y", "z"].iter().position(|&x| x == axis)?)
        };
        match what {
            "grid" => Some(Self::Size(|event| &mut event.grid, axis)),
            "workgroup" => Some(Self::Size(|event| &mut event.workgroup, axis)),
            _ => None,
        }
    }

    /// Stores a cell. Every row sets the same fields, so one event serves them all.
    fn store(self, row: &Row<'_>, index: usize, event: &mut Event, output: &mut Output<'_>) {
        let faults = &mut output.faults;
        match self {
            Self::Integer(field) => *field(event) = row.integer(index, faults),
            Self::Text(field) => {
                let (field, text) = (field(event), row.text(index));
                if field.as_deref() != Some(&text) {
                    *field = Some(output.names.intern(&text));
                }
            }
            Self::Agent(field) => *field(event) = agent(row, index, output),
            Self::Size(field, axis) => store_size(field(event), axis, row.integer(index, faults)),
            Self::Address => {
                let cell = row.raw(index).trim();
                event.address = labels::address(cell).or_else(|| row.integer(index, faults));
            }
            Self::Time => {
                event.start = row.integer(index, faults);
                event.end = event.start;
            }
            Self::CounterName => counter(event).name = output.names.intern(&row.text(index)),
            Self::CounterValue => {
                if row.raw(index).trim().is_empty() {
                    row.report(index, FaultKind::BadValue, "is empty", faults);
                }
                counter(event).value = row.real(index, faults).unwrap_or(f64::NAN);
            }
            Self::WaveIssued => {
                sample(event).wave_issued = row.integer(index, faults).map(|n| n != 0)
            }
            Self::Duration | Self::Ignored => {}
        }
    }
}

fn counter(event: &mut Event) -> &mut CounterValue {
    event.counters.resize_with(1, CounterValue::default);
    &mut event.counters[0]
}

fn store_size(size: &mut Option<Extent>, axis: Option<usize>, value: Option<u64>) {
    let Some(value) = value else { return };
    match (axis, size) {
        (Some(axis), Some(Extent::Axes(axes))) => axes[axis] = value,
        (Some(axis), size) => {
            *size = Some(Extent::Axes(std::array::from_fn(|i| if i == axis { value } else { 0 })))
        }
        (None, size) => *size = size.or(Some(Extent::Product(value))),
    }
}

fn agent(row: &Row<'_>, index: usize, output: &mut Output<'_>) -> Option<AgentRef> {
    labels::agent(row.raw(index)).or_else(|| {
        let faults = &mut output.faults;
        match row.text(index).trim() {
            "" => return None,
            "\"" => {
                row.report(index, FaultKind::LoneQuote, "is a lone quote, for no agent", faults)
            }
            _ => row.report(index, FaultKind::BadValue, "is not an agent", faults),
        }
        Some(AgentRef::Null)
    })
}

/// Reads every row. Without a `fixed` category, each row's kind gives one, or else `fallback`.
pub(super) fn read(
    header: &Header,
    rows: &mut Rows<'_>,
    (fixed, fallback): (Option<Category>, Category),
    output: &mut Output<'_>,
) -> Step {
    let (columns, details) = columns(header, output);
    let duration = columns.iter().position(|column| matches!(column, Column::Duration));
    let has_agent = header.column("agentid").is_some();
    let mut event = Event::new(fixed.clone().unwrap_or(fallback));
    let (mut precision, mut listed) = (Precision::default(), Listed::default());
    while let Some(row) = rows.next(&mut output.faults)? {
        (event.position, event.grid, event.workgroup) = (row.position, None, None);
        for (index, column) in columns.iter().enumerate() {
            column.store(&row, index, &mut event, output);
        }
        event.details.clear();
        for (index, name) in &details {
            details::add(&mut event, name, details::parse(&row.text(*index), &mut output.names));
        }
        if event.category == Category::SpmCounterCollection {
            complete_streamed(&mut event, output);
        }
        if has_agent && event.name.as_ref().is_some_and(|name| name.ends_with("_FREE")) {
            event.agent.get_or_insert(AgentRef::Null);
        }
        if let Some(index) = duration {
            check_duration(&row, index, &event, output);
        }
        event.start.iter().chain(&event.end).for_each(|&time| precision.observe(time));
        listed.note(&mut event, fixed.is_none(), output);
        output.event(&event)?;
    }
    if precision.is_lost() && !header.is_quoted {
        let cause = "every time has lost its digits after the 15th, as in a spreadsheet; use the original file";
        output.faults.add(FaultKind::LostDigits, Position::Whole, cause);
    }
    Ok(())
}

/// What each column holds, and the index and name of those that are details.
fn columns(header: &Header, output: &mut Output<'_>) -> (Vec<Column>, Vec<(usize, Name)>) {
    let (mut columns, mut details) = (Vec::new(), Vec::new());
    for (index, (name, key)) in header.names.iter().zip(&header.keys).enumerate() {
        columns.push(Column::named(key).unwrap_or_else(|| {
            let detail = details::name(name);
            if !detail.as_deref().is_some_and(details::is_known) {
                output.unknown(format!("column {name}"));
            }
            details.extend(detail.map(|detail| (index, detail)));
            Column::Ignored
        }));
    }
    (columns, details)
}

/// A streamed value has its own time, and the converter ends its name with a place: `[XCC: 0, ...]`.
fn complete_streamed(event: &mut Event, output: &mut Output<'_>) {
    let time = event.start.take().and(event.end.take());
    let counter = counter(event);
    counter.time = time;
    if let Some((name, _)) = counter.name.split_once("[XCC") {
        counter.name = output.names.intern(name);
    }
}

fn check_duration(row: &Row<'_>, index: usize, event: &Event, output: &mut Output<'_>) {
    let expected = event.end.zip(event.start).and_then(|(end, start)| end.checked_sub(start));
    if expected.is_some() && row.integer(index, &mut output.faults) != expected {
        row.report(
            index,
            FaultKind::Inconsistent,
            "is not the end less the start",
            &mut output.faults,
        );
    }
}

/// The kind and process of the previous row, so that only a change costs time.
#[derive(Default)]
struct Listed {
    kind: Option<Name>,
    process: (Option<u64>, Option<Name>),
}

impl Listed {
    fn note(&mut self, event: &mut Event, kind_decides: bool, output: &mut Output<'_>) {
        let contents = &mut output.contents;
        if kind_decides && self.kind != event.kind {
            self.kind.clone_from(&event.kind);
            if let Some(kind) = event.kind.as_ref().filter(|kind| !kind.is_empty()) {
                event.category = Category::from_kind(kind);
            }
            if contents.categories.len() < MAX_LISTED
                && !contents.categories.contains(&event.category)
            {
                contents.categories.push(event.category.clone());
            }
        }
        if self.process.0 != event.pid || self.process.1 != event.guid {
            self.process = (event.pid, event.guid.clone());
            let is_same = |known: &Process| known.pid == event.pid && known.guid == event.guid;
            if contents.processes.len() < MAX_LISTED
                && !contents.processes.iter().rev().any(is_same)
            {
                let (pid, guid) = self.process.clone();
                contents.processes.push(Process { pid, guid, ..Process::default() });
            }
        }
    }
}
