//! The fields of a record that another execution would give again.
//!
//! That leaves out times, addresses, counter values, and the ids that threads race for.

use std::fmt::{self, Display, Formatter};

use rocprof_oracle_formats::{Category, Event, Extent, Name};

use crate::evidence::{describe_agent, mix, name_of, pack_agent, rename_of};

/// Kernel names run to many kilobytes.
const MAX_NAME_CHARS: usize = 100;

pub(super) const LABELS: [&str; 14] = [
    "kind",
    "operation",
    "kernel name",
    "agent",
    "source agent",
    "grid size",
    "workgroup size",
    "LDS size",
    "scratch size",
    "VGPR count",
    "accumulation VGPR count",
    "SGPR count",
    "bytes",
    "flags",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Value {
    Number(u64),
    Axes([u64; 3]),
    Agent(u64),
    Text(Name),
}

impl Value {
    /// What it adds to a sum that stands for many values.
    pub(super) fn summand(&self) -> u64 {
        match self {
            Self::Number(number) | Self::Agent(number) => *number,
            Self::Axes(axes) => Extent::Axes(*axes).product(),
            Self::Text(text) => text.digest() >> u32::BITS,
        }
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(out, "{number}"),
            Self::Axes([x, y, z]) => write!(out, "{x} x {y} x {z}"),
            Self::Agent(agent) => out.write_str(&describe_agent(*agent)),
            Self::Text(text) => out.write_str(&json_string(text)),
        }
    }
}

pub(super) fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `name`, or if it is long its start and a digest.
pub(super) fn shortened(name: &Name) -> Name {
    let cut = (name.len() > MAX_NAME_CHARS).then(|| name.char_indices().nth(MAX_NAME_CHARS));
    match cut.flatten() {
        Some((cut, _)) => format!("{}... {:08x}", &name[..cut], name.digest() as u32).into(),
        None => name.clone(),
    }
}

/// An event under its name. A counter record is one of these for each of its counters.
pub(super) struct Record<'a> {
    pub(super) event: &'a Event,
    /// What users see: a kernel's new name, a marker's text, or a counter.
    pub(super) shown: &'a Name,
    /// What the tables of rocpd call it: the kernel's own name, or the marker's operation.
    pub(super) plain: &'a Name,
}

impl Record<'_> {
    /// `no_name` is the empty name.
    pub(super) fn each_of(event: &Event, no_name: &Name, mut visit: impl FnMut(Record)) {
        if event.category == Category::CounterCollection {
            let mut names: Vec<_> = event.counters.iter().map(|counter| &counter.name).collect();
            names.sort_by_key(|name| name.digest());
            names.dedup();
            names.into_iter().for_each(|name| visit(Record { event, shown: name, plain: name }));
            return;
        }
        let name = name_of(event).unwrap_or(no_name);
        let operation = event.operation.as_ref().filter(|_| event.category == Category::MarkerApi);
        let (shown, plain) = (rename_of(event).unwrap_or(name), operation.unwrap_or(name));
        visit(Record { event, shown, plain });
    }

    /// Its value for each of [`LABELS`]. Names are left out where they repeat `listed_as`.
    pub(super) fn values(&self, listed_as: &Name) -> [Option<Value>; LABELS.len()] {
        let event = self.event;
        let text = |name: &Name| Value::Text(shortened(name));
        let other = |name: &Name| (name != listed_as).then(|| text(name));
        let extent = |extent| match extent {
            Extent::Axes(axes) => Value::Axes(axes),
            Extent::Product(product) => Value::Number(product),
        };
        let mut values = [const { None }; LABELS.len()];
        values[0] = event.kind.as_ref().map(text);
        if event.category.is_api() {
            values[1] = other(self.plain);
            return values;
        }
        values[2] = event.name.as_ref().and_then(other);
        values[3] = event.agent.map(pack_agent).map(Value::Agent);
        values[4] = event.source_agent.map(pack_agent).map(Value::Agent);
        (values[5], values[6]) = (event.grid.map(extent), event.workgroup.map(extent));
        values[7..].clone_from_slice(&sizes(event).map(|size| size.map(Value::Number)));
        values
    }

    /// A hash of all those fields. Goldens hold it, so it never changes.
    pub(super) fn digest(&self) -> u64 {
        let event = self.event;
        let text = |name: &Option<Name>| name.as_ref().map_or(0, Name::digest);
        let names = mix([self.shown.digest(), self.plain.digest(), text(&event.kind)]);
        if event.category.is_api() {
            return names;
        }
        let extent =
            |extent| if let Extent::Axes(axes) = extent { mix(axes) } else { extent.product() };
        let mut numbers = [None; 11];
        numbers[..2]
            .copy_from_slice(&[event.agent, event.source_agent].map(|it| it.map(pack_agent)));
        numbers[2..4].copy_from_slice(&[event.grid, event.workgroup].map(|it| it.map(extent)));
        numbers[4..].copy_from_slice(&sizes(event));
        mix([names, text(&event.name), mix(numbers.map(|number| number.unwrap_or(u64::MAX)))])
    }
}

fn sizes(event: &Event) -> [Option<u64>; 7] {
    [
        event.lds_size,
        event.scratch_size,
        event.vgpr_count,
        event.accum_vgpr_count,
        event.sgpr_count,
        event.bytes,
        event.flags,
    ]
}
