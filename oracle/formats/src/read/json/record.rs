//! One record of any category, parsed straight into an event.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::arguments::Digested;
use super::details::DetailKeys;
use super::hardware::Hardware;
use crate::model::{Argument, ArgumentDigest, Category, Event, Extent, PcSample};
use crate::read::labels;

/// An event, and the keys that the process's tables have yet to resolve.
pub(super) struct Record {
    pub(super) event: Event,
    pub(super) agent: Option<u64>,
    pub(super) source_agent: Option<u64>,
    pub(super) instruction: Option<i64>,
    pub(super) counters: Vec<CounterRecord>,
    pub(super) details: DetailKeys,
    pub(super) arguments: ArgumentDigest,
    wants_arguments: bool,
}

#[derive(Deserialize)]
pub(super) struct CounterRecord {
    pub(super) counter_id: Handle,
    pub(super) value: f64,
    pub(super) timestamp: Option<u64>,
}

impl Record {
    pub(super) fn new(event: Event, wants_arguments: bool) -> Self {
        Self {
            event,
            agent: None,
            source_agent: None,
            instruction: None,
            counters: Vec::new(),
            details: DetailKeys::default(),
            arguments: ArgumentDigest::default(),
            wants_arguments,
        }
    }

    /// Empties it for the next record, but keeps the room for counters and details.
    pub(super) fn clear(&mut self) {
        let mut counters = std::mem::take(&mut self.event.counters);
        counters.clear();
        let mut details = std::mem::take(&mut self.event.details);
        details.clear();
        self.event = Event { counters, details, ..Event::new(self.event.category.clone()) };
        (self.agent, self.source_agent, self.instruction) = (None, None, None);
        self.counters.clear();
        self.arguments = ArgumentDigest::default();
    }

    fn field<'de, M: MapAccess<'de>>(&mut self, key: &str, map: &mut M) -> Result<(), M::Error> {
        let event = &mut self.event;
        let handle = |map: &mut M| map.next_value().map(|Handle { handle }| Some(handle));
        match key {
            "kind" => event.kind_id = Some(map.next_value()?),
            "operation" => event.operation_id = Some(map.next_value()?),
            "thread_id" => event.thread = Some(map.next_value()?),
            // The other formats put these records on the main thread.
            "pid" if event.category == Category::Kfd => event.thread = Some(map.next_value()?),
            "start_timestamp" => event.start = Some(map.next_value()?),
            "end_timestamp" => event.end = Some(map.next_value()?),
            "internal" => event.correlation = Some(map.next_value()?),
            "external" => event.external_correlation = Some(map.next_value()?),
            "ancestor" => event.ancestor = Some(map.next_value()?),
            "stream_id" => event.stream = handle(map)?,
            "queue_id" => event.queue = handle(map)?,
            "agent_id" | "dst_agent_id" => self.agent = handle(map)?,
            "src_agent_id" => self.source_agent = handle(map)?,
            "kernel_id" => event.kernel_id = Some(map.next_value()?),
            "dispatch_id" => event.dispatch_id = Some(map.next_value()?),
            "private_segment_size" => event.scratch_size = Some(map.next_value()?),
            "group_segment_size" => event.lds_size = Some(map.next_value()?),
            "workgroup_size" => event.workgroup = Some(map.next_value::<Axes>()?.into()),
            "grid_size" => event.grid = Some(map.next_value::<Axes>()?.into()),
            "bytes" | "allocation_size" => event.bytes = Some(map.next_value()?),
            "address" | "dst_address" => event.address = map.next_value::<Lenient>()?.0,
            "src_address" => event.source_address = map.next_value::<Lenient>()?.0,
            "flags" => event.flags = map.next_value::<Lenient>()?.0,
            "records" => map.next_value_seed(Append(&mut self.counters))?,
            "args" if self.wants_arguments => {
                event.arguments =
                    map.next_value::<Vec<Arg>>()?.into_iter().map(Into::into).collect();
            }
            "args" => map.next_value_seed(Digested(&mut self.arguments))?,
            // These only group fields.
            "correlation_id" | "dispatch_info" | "dispatch_data" => map.next_value_seed(self)?,
            "size" | "retval" => drop(map.next_value::<IgnoredAny>()?),
            _ => self.pc_sample_field(key, map)?,
        }
        Ok(())
    }

    fn pc_sample_field<'de, M: MapAccess<'de>>(
        &mut self,
        key: &str,
        map: &mut M,
    ) -> Result<(), M::Error> {
        let text = |map: &mut M| map.next_value().map(|Text(text)| Some((*text).into()));
        match key {
            "record" | "corr_id" | "pc" => map.next_value_seed(self)?,
            "inst_index" => self.instruction = Some(map.next_value()?),
            "timestamp" => {
                self.event.start = Some(map.next_value()?);
                self.event.end = self.event.start;
            }
            "exec_mask" => self.sample().exec_mask = Some(map.next_value()?),
            "code_object_id" => self.sample().code_object_id = Some(map.next_value()?),
            "code_object_offset" => self.sample().code_object_offset = Some(map.next_value()?),
            "wave_issued" => {
                self.sample().wave_issued = map.next_value::<Lenient>()?.0.map(|n| n != 0)
            }
            "wave_cnt" => self.sample().wave_count = Some(map.next_value()?),
            "inst_type" => self.sample().instruction_type = text(map)?,
            "snapshot" | "hw_id" => map.next_value_seed(Hardware(self.sample()))?,
            "wrkgrp_id" => {
                let Axes { x, y, z } = map.next_value()?;
                self.sample().workgroup = Some([x, y, z]);
            }
            "wave_in_grp" => self.sample().wave_in_group = Some(map.next_value()?),
            _ => self.details.read(key, map, &mut self.event)?,
        }
        Ok(())
    }

    pub(super) fn sample(&mut self) -> &mut PcSample {
        self.event.pc_sample.get_or_insert_default()
    }
}

impl<'de> DeserializeSeed<'de> for &mut Record {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

// Not derived, since ROCm 6.2 repeats a key.
impl<'de> Visitor<'de> for &mut Record {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(Text(key)) = map.next_key()? {
            self.field(&key, &mut map)?;
        }
        Ok(())
    }
}

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Text<'a>(#[serde(borrow)] pub(super) Cow<'a, str>);

#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Handle {
    pub(super) handle: u64,
}

#[derive(Deserialize)]
struct Axes {
    x: u64,
    y: u64,
    z: u64,
}

impl From<Axes> for Extent {
    fn from(Axes { x, y, z }: Axes) -> Self {
        Self::Axes([x, y, z])
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arg {
    name: String,
    r#type: String,
    value: String,
}

impl From<Arg> for Argument {
    fn from(Arg { name, r#type, value }: Arg) -> Self {
        Self { name: name.into(), type_name: r#type.into(), value: value.into() }
    }
}

/// A number whose spelling differs between releases and categories: plain, a boolean, a
/// hexadecimal string, or a handle. Any other object, such as a PC sample's flags, has none.
pub(super) struct Lenient(pub(super) Option<u64>);

impl<'de> Deserialize<'de> for Lenient {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(None)).map(Self)
    }
}

impl<'de> Visitor<'de> for Lenient {
    type Value = Option<u64>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a whole number")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Some(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        Ok(Some(value))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        let invalid = || E::invalid_value(de::Unexpected::Str(text), &self);
        labels::address(text).map(Some).ok_or_else(invalid)
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut number = None;
        while let Some(Text(key)) = map.next_key()? {
            match &*key {
                "handle" | "value" => number = Some(map.next_value()?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(number)
    }
}

/// Parses an array into a vector that already has room.
struct Append<'a, T>(&'a mut Vec<T>);

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for Append<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Append<'_, T> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an array")
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut elements: S) -> Result<(), S::Error> {
        while let Some(element) = elements.next_element()? {
            self.0.push(element);
        }
        Ok(())
    }
}
