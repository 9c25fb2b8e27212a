//! Pairs the Enter and Leave events of one location into records.
//!
//! rocprofv3 sorts by time, so records that overlap do not nest, and it puts Leave first on a tie,
//! so a record of no length comes reversed.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::model::{Category, Detail, Event, FaultKind, Name, Position, Step};
use crate::read::Output;

const MAX_OPEN_REGIONS: usize = 1 << 20;
/// When this many regions have ended, they are forgotten.
const MAX_IDLE_REGIONS: usize = 1 << 12;

/// An Enter or a Leave.
pub(super) struct Half {
    pub(super) region: u64,
    pub(super) time: u64,
    pub(super) offset: u64,
}

/// What the attributes of an Enter say.
pub(super) struct Attributes {
    pub(super) category: Category,
    pub(super) details: Vec<Detail>,
}

/// The records of one region that are yet to be completed.
#[derive(Default)]
struct Region {
    name: Option<Name>,
    entered: VecDeque<(Half, Attributes)>,
    /// Leaves that may be waiting for an Enter at the same time.
    left: Vec<Half>,
}

pub(super) struct Pairing {
    location: u64,
    /// Holds the fields that the location's name gives.
    event: Event,
    /// Whether regions of one name nest, as on a thread, or end in the order they began.
    nests: bool,
    regions: FxHashMap<u64, Region>,
    open: usize,
}

impl Pairing {
    pub(super) fn new(location: u64, event: Event, nests: bool) -> Self {
        Self { location, event, nests, regions: FxHashMap::default(), open: 0 }
    }

    /// `name` is asked for only if the region is not remembered.
    #[inline]
    pub(super) fn enter(
        &mut self,
        half: Half,
        attributes: Attributes,
        name: impl FnOnce(&mut Output<'_>) -> Name,
        output: &mut Output<'_>,
    ) -> Step {
        if self.regions.len() > 2 * self.open + MAX_IDLE_REGIONS {
            self.regions.retain(|_, region| !region.entered.is_empty() || !region.left.is_empty());
        }
        let region = self.regions.entry(half.region).or_default();
        region.name.get_or_insert_with(|| name(output));
        if region.left.pop_if(|leave| leave.time == half.time).is_some() {
            self.open -= 1;
            let name = region.name.clone();
            return self.emit(&half, half.time, attributes, name, output);
        }
        let offset = half.offset;
        region.entered.push_back((half, attributes));
        self.count_open(offset, output)
    }

    #[inline]
    pub(super) fn leave(&mut self, half: Half, output: &mut Output<'_>) -> Step {
        let region = self.regions.entry(half.region).or_default();
        match if self.nests { region.entered.pop_back() } else { region.entered.pop_front() } {
            Some((enter, attributes)) => {
                self.open -= 1;
                let name = region.name.clone();
                self.emit(&enter, half.time, attributes, name, output)
            }
            None => {
                let offset = half.offset;
                region.left.push(half);
                self.count_open(offset, output)
            }
        }
    }

    /// An event that is neither Enter nor Leave, which rocprofv3 never writes.
    pub(super) fn other(&self, kind: u8, time: u64, offset: u64, output: &mut Output<'_>) -> Step {
        let category = Category::Other(output.names.intern("otf2_other_event"));
        output.event(&Event {
            category,
            position: Position::Location(self.location, offset),
            kind_id: Some(kind.into()),
            name: None,
            start: Some(time),
            end: Some(time),
            instant: true,
            details: Vec::new(),
            ..self.event.clone()
        })
    }

    fn count_open(&mut self, offset: u64, output: &mut Output<'_>) -> Step {
        self.open += 1;
        if self.open <= MAX_OPEN_REGIONS {
            return Ok(());
        }
        let cause =
            format_args!("more than the limit of {MAX_OPEN_REGIONS} events lack their other half");
        Err(output.faults.stop(FaultKind::Unbalanced, Position::Byte(offset), cause))
    }

    #[inline]
    fn emit(
        &mut self,
        enter: &Half,
        end: u64,
        Attributes { category, details }: Attributes,
        name: Option<Name>,
        output: &mut Output<'_>,
    ) -> Step {
        let event = &mut self.event;
        event.category = category.of_slice(name.as_deref().unwrap_or_default());
        (event.name, event.details) = (name, details);
        (event.start, event.end) = (Some(enter.time), Some(end));
        event.position = Position::Location(self.location, enter.offset);
        output.event(event)
    }

    /// Reports the events that have no other half.
    pub(super) fn finish(self, output: &mut Output<'_>) {
        let mut unpaired = Vec::new();
        for region in self.regions.values() {
            let entered = region.entered.iter().map(|(half, _)| (half, "entered", "left"));
            let left = region.left.iter().map(|half| (half, "left", "entered"));
            unpaired.extend(entered.chain(left).map(|unpaired| (unpaired, &region.name)));
        }
        unpaired.sort_by_key(|((half, ..), _)| half.offset);
        for ((Half { region, time, offset }, did, did_not), name) in unpaired {
            let name = name.as_ref().map_or_else(|| region.to_string(), |name| format!("{name:?}"));
            let cause = format_args!("the region {name} is {did} at {time} and never {did_not}");
            output.faults.add(FaultKind::Unbalanced, Position::Byte(*offset), cause);
        }
    }
}
