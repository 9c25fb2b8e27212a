//! The event file of one location.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::buffer::{Chunks, Cursor, Malformed, Parsed};
use super::definitions::Definitions;
use super::local::{Local, Mapped};
use super::pairing::{Attributes, Half, Pairing};
use crate::model::{Category, Detail, DetailValue, FaultKind, Name, Position, Step};
use crate::read::{Output, details};

const TIMESTAMP: u8 = 5;
const ATTRIBUTE_LIST: u8 = 6;
const ENTER: u8 = 12;
const LEAVE: u8 = 13;
const EVENTS: RangeInclusive<u8> = 10..=127;
/// The MPI request and OpenMP events that, like Enter and Leave, are one number with no length.
const BARE_EVENTS: [u8; 8] = [16, 17, 20, 21, 24, 28, 29, 30];
/// The unsigned integers of 8 to 64 bits.
const UNSIGNED_TYPES: RangeInclusive<u8> = 1..=4;
const STRING_TYPE: u8 = 11;
const NANOSECONDS: u64 = 1_000_000_000;

enum Record {
    Timestamp(u64),
    /// The string that the attribute `category` refers to.
    Attributes(Option<u64>),
    Enter(u64),
    Leave(u64),
    Other,
}

pub(super) struct Events<'a> {
    definitions: &'a Definitions,
    local: Local,
    pairing: Pairing,
    category_attribute: Option<u64>,
    categories: FxHashMap<Option<u64>, Category>,
    /// The id, type and value of the other attributes of the next event.
    attributes: Vec<(u64, u8, u64)>,
    /// From the attribute list that precedes the next event.
    category: Option<u64>,
    time: Option<u64>,
    count: u64,
}

impl<'a> Events<'a> {
    pub(super) fn new(definitions: &'a Definitions, local: Local, pairing: Pairing) -> Self {
        let (category_attribute, categories) =
            (definitions.category_attribute(), FxHashMap::default());
        Self {
            definitions,
            local,
            pairing,
            category_attribute,
            categories,
            attributes: Vec::new(),
            category: None,
            time: None,
            count: 0,
        }
    }

    /// Reads them all, and tells how many there were.
    pub(super) fn read(mut self, mut chunks: Chunks, output: &mut Output<'_>) -> Step<u64> {
        loop {
            let mut chunk = chunks.next(&mut output.faults)?;
            while let Some(kind) = chunk.next(&mut output.faults)? {
                let record = self.parse(kind, &mut chunk.cursor);
                self.apply(kind, chunk.check(record, &mut output.faults)?, chunk.offset, output)?;
            }
            if chunk.ends_file {
                self.pairing.finish(output);
                return Ok(self.count);
            }
        }
    }

    #[inline]
    fn parse(&mut self, kind: u8, cursor: &mut Cursor<'_>) -> Parsed<Record> {
        Ok(match kind {
            TIMESTAMP => Record::Timestamp(self.nanoseconds(self.local.time(cursor.fixed(8)?))),
            ATTRIBUTE_LIST => Record::Attributes(self.attribute_list(cursor.record()?)?),
            _ if !EVENTS.contains(&kind) => {
                return Err(Malformed::Invalid("a record has an unknown type"));
            }
            _ if self.time.is_none() => {
                return Err(Malformed::Invalid("an event has no timestamp"));
            }
            ENTER => Record::Enter(self.local.id(Mapped::Region, cursor.number()?)),
            LEAVE => Record::Leave(self.local.id(Mapped::Region, cursor.number()?)),
            _ if BARE_EVENTS.contains(&kind) => cursor.number().map(|_| Record::Other)?,
            _ => cursor.record().map(|_| Record::Other)?,
        })
    }

    #[inline]
    fn nanoseconds(&self, ticks: u64) -> u64 {
        match self.definitions.ticks_per_second {
            None | Some(NANOSECONDS) => ticks,
            Some(rate) => (u128::from(ticks) * u128::from(NANOSECONDS) / u128::from(rate)) as u64,
        }
    }

    /// Gives the string of the attribute `category`, and keeps the other attributes.
    #[inline]
    fn attribute_list(&mut self, mut list: Cursor<'_>) -> Parsed<Option<u64>> {
        let mut found = None;
        for _ in 0..list.number()? {
            let (attribute, kind) =
                (self.local.id(Mapped::Attribute, list.number()?), list.byte()?);
            // Integers of 8 and 16 bits, floats and doubles have a fixed size.
            let value = match kind {
                1 | 5 => list.fixed(1)?,
                2 | 6 => list.fixed(2)?,
                9 => list.fixed(4)?,
                10 => list.fixed(8)?,
                _ => list.number()?,
            };
            if kind == STRING_TYPE && Some(attribute) == self.category_attribute {
                found = Some(self.local.id(Mapped::String, value));
            } else if self.attributes.len() < details::MAX_DETAILS {
                self.attributes.push((attribute, kind, value));
            }
        }
        Ok(found)
    }

    #[inline]
    fn apply(&mut self, kind: u8, record: Record, offset: u64, output: &mut Output<'_>) -> Step {
        let (time, position) = (self.time.unwrap_or_default(), Position::Byte(offset));
        match record {
            Record::Timestamp(next) => {
                if next < time {
                    let cause = format_args!("time runs backwards, from {time} to {next}");
                    output.faults.add(FaultKind::Inconsistent, position, cause);
                }
                self.time = Some(next);
                return Ok(());
            }
            Record::Attributes(category) => {
                self.category = category;
                return Ok(());
            }
            Record::Enter(region) => {
                let (category, definitions) = (self.category(position, output), self.definitions);
                let name =
                    |output: &mut Output<'_>| region_name(definitions, region, position, output);
                let attributes = Attributes { category, details: self.details(output) };
                self.pairing.enter(Half { region, time, offset }, attributes, name, output)?;
            }
            Record::Leave(region) => self.pairing.leave(Half { region, time, offset }, output)?,
            Record::Other => self.pairing.other(kind, time, offset, output)?,
        }
        self.category = None;
        self.attributes.clear();
        self.count += 1;
        Ok(())
    }

    fn details(&self, output: &mut Output<'_>) -> Vec<Detail> {
        let definitions = self.definitions;
        let detail = |&(attribute, kind, value): &(u64, u8, u64)| {
            let name =
                details::name(&definitions.text(definitions.attributes.get(&attribute)?.name))?;
            let value = if kind == STRING_TYPE {
                let text = definitions.text(self.local.id(Mapped::String, value));
                details::parse(&text, &mut output.names)
            } else {
                UNSIGNED_TYPES.contains(&kind).then_some(DetailValue::Number(value))
            };
            Some(Detail { name, value: value? })
        };
        self.attributes.iter().filter_map(detail).collect()
    }

    #[inline]
    fn category(&mut self, position: Position, output: &mut Output<'_>) -> Category {
        let look_up = |id: &Option<u64>| {
            let text = id.map(|id| self.definitions.strings.get(id).ok_or(id));
            if let Some(Err(id)) = text {
                let cause =
                    format_args!("an event's category is string {id}, which is not defined");
                output.faults.add(FaultKind::Definitions, position, cause);
            }
            Category::from_name(text.and_then(Result::ok).as_deref().unwrap_or("uncategorised"))
        };
        self.categories.entry(self.category).or_insert_with_key(look_up).clone()
    }
}

fn region_name(
    definitions: &Definitions,
    id: u64,
    position: Position,
    output: &mut Output<'_>,
) -> Name {
    let Some([name, _]) = definitions.regions.get(id) else {
        let cause = format_args!("an event enters region {id}, which is not defined");
        output.faults.add(FaultKind::Definitions, position, cause);
        return Name::default();
    };
    definitions.text(name)
}
