//! Pairs the begins and ends of slices into records, and passes on counter samples.

use std::collections::VecDeque;

use super::annotations::{self, Slice};
use super::sequence::Sequence;
use super::tracks::Tracks;
use super::wire::{Fields, Malformed, Value};
use super::{Failure, Outcome};
use crate::model::{Category, Event, FaultKind, Position, Step, TrackSample, Writer};
use crate::read::Output;

/// Past this many open slices, the oldest is taken to have lost its end.
const MAX_OPEN_SLICES: usize = 4096;
const MAX_CATEGORIES: usize = 64;

const BEGIN: u64 = 1;
const END: u64 = 2;
const INSTANT: u64 = 3;
const COUNTER: u64 = 4;

/// A `TrackEvent`.
#[derive(Default)]
struct TrackEvent<'a> {
    kind: u64,
    track: u64,
    category_id: Option<u64>,
    category: Option<&'a [u8]>,
    name_id: Option<u64>,
    name: Option<&'a [u8]>,
    value: f64,
    flow: Option<u64>,
    /// From its first annotation on.
    annotations: &'a [u8],
}

impl<'a> TrackEvent<'a> {
    #[inline]
    fn parse(bytes: &'a [u8], track: u64) -> Result<Self, Malformed> {
        let (mut fields, mut event) = (Fields(bytes), Self { track, ..Self::default() });
        let mut annotated = 0..0;
        let mut start = 0;
        while let Some(field) = fields.next()? {
            let end = bytes.len() - fields.0.len();
            match field {
                (4, _) if annotated.is_empty() => annotated = start..end,
                (4, _) => annotated.end = end,
                (3, Value::Varint(id)) => event.category_id = Some(id),
                (3, Value::Bytes(packed)) => event.category_id = Some(Fields(packed).varint()?),
                (9, Value::Varint(kind)) => event.kind = kind,
                (10, Value::Varint(id)) => event.name_id = Some(id),
                (11, Value::Varint(uuid)) => event.track = uuid,
                (22, Value::Bytes(category)) => event.category = Some(category),
                (23, Value::Bytes(name)) => event.name = Some(name),
                (30, Value::Varint(value)) => event.value = value.cast_signed() as f64,
                (44, Value::Fixed64(bits)) => event.value = f64::from_bits(bits),
                (36, Value::Varint(id)) | (47, Value::Fixed64(id)) => {
                    event.flow = event.flow.or(Some(id))
                }
                (47, Value::Bytes(packed)) => {
                    let first = packed.first_chunk().copied().map(u64::from_le_bytes);
                    event.flow = event.flow.or(first);
                }
                _ => {}
            }
            start = end;
        }
        Ok(Self { annotations: &bytes[annotated], ..event })
    }
}

#[derive(Default)]
pub(super) struct Events {
    pub(super) tracks: Tracks,
    open: VecDeque<Slice>,
    /// The categories whose annotations have been noted as columns.
    categories: Vec<Category>,
}

impl Events {
    pub(super) fn read(
        &mut self,
        bytes: &[u8],
        sequence: &Sequence,
        (time, position): (Option<u64>, Position),
        output: &mut Output<'_>,
    ) -> Outcome {
        let raw = TrackEvent::parse(bytes, sequence.default_track)?;
        let time = time.ok_or(Malformed("an event has no time on a known clock"))?;
        match raw.kind {
            BEGIN | INSTANT => self.begin(&raw, sequence, (time, position), output),
            END => self.end(raw.track, time, position, output).map_err(Failure::from),
            COUNTER => self.sample(&raw, time, position, output).map_err(Failure::from),
            other => {
                output.unknown(format!("track event type {other}"));
                Ok(())
            }
        }
    }

    fn begin(
        &mut self,
        raw: &TrackEvent<'_>,
        sequence: &Sequence,
        (time, position): (u64, Position),
        output: &mut Output<'_>,
    ) -> Outcome {
        let event = named_event(raw, sequence, position, output);
        let mut slice = Slice {
            event,
            track: raw.track,
            begin_ns: None,
            end_ns: None,
            delta_ns: None,
            arguments: Default::default(),
        };
        slice.event.start = Some(time);
        let is_new = self.categories.len() < MAX_CATEGORIES
            && !self.categories.contains(&slice.event.category);
        if is_new {
            self.categories.push(slice.event.category.clone());
        }
        super::wire::each(raw.annotations, 4, |annotation| {
            annotations::apply(annotation, sequence, &mut slice, is_new, output)
        })?;
        // The converter has no category for a kind that is newer than itself.
        if let (Category::Other(name), Some(kind)) = (&slice.event.category, &slice.event.kind)
            && name.as_str() == "none"
        {
            slice.event.category = Category::from_kind(kind);
        }
        self.place(&mut slice, output);
        if raw.kind == INSTANT {
            // It marks each time at which counters were streamed, without their values.
            if slice.event.category == Category::KernelDispatch
                && slice.event.name.as_deref() == Some("SPM")
            {
                return Ok(());
            }
            slice.event.instant = true;
            return Ok(finish(&mut slice, time, output)?);
        }
        self.open.push_back(slice);
        Ok(self.abandon(MAX_OPEN_SLICES, output)?)
    }

    /// Gives a slice what its track says, and learns from it who wrote the file.
    fn place(&mut self, slice: &mut Slice, output: &mut Output<'_>) {
        let event = &mut slice.event;
        if output.contents.writer.is_none() {
            let converted = event.kind.as_ref().map(|_| Writer::ConvertedCpp);
            output.contents.writer = converted.or(event.kind_id.map(|_| Writer::Direct));
        }
        let Some((track, pid)) = self.tracks.get(slice.track) else {
            let cause =
                format_args!("the slice is on track {}, which has no descriptor", slice.track);
            return output.faults.add(FaultKind::DanglingKey, event.position, cause);
        };
        (event.pid, event.track) = (pid, track.name.clone());
        if let Some(what) = track.contradiction(event) {
            let name = track.name.as_deref().unwrap_or("of another thread");
            let cause = format_args!("the slice's {what} is not that of its track, {name}");
            output.faults.add(FaultKind::Inconsistent, event.position, cause);
        }
    }

    fn end(&mut self, track: u64, time: u64, position: Position, output: &mut Output<'_>) -> Step {
        // rocprofv3 writes each end right after its begin. In a trace sorted by time, slices that
        // overlap are told apart by their annotation.
        let on_track = |slice: &Slice| slice.track == track;
        let exact =
            self.open.iter().rposition(|slice| on_track(slice) && slice.end_ns == Some(time));
        let Some(index) = exact.or_else(|| self.open.iter().rposition(on_track)) else {
            let cause = format_args!("a slice ends at {time} that never began");
            output.faults.add(FaultKind::Unbalanced, position, cause);
            return Ok(());
        };
        let outcome = finish(&mut self.open[index], time, output);
        if index + 1 == self.open.len() {
            self.open.truncate(index);
        } else {
            self.open.remove(index);
        }
        outcome
    }

    /// Reports and passes on the oldest open slices, until only `keep` are left.
    #[inline]
    pub(super) fn abandon(&mut self, keep: usize, output: &mut Output<'_>) -> Step {
        while self.open.len() > keep
            && let Some(mut slice) = self.open.pop_front()
        {
            let Event { name, start, position, .. } = &slice.event;
            let (name, start) = (name.as_deref().unwrap_or_default(), start.unwrap_or_default());
            let cause = format_args!("the slice {name:?} begins at {start} and never ends");
            output.faults.add(FaultKind::Unbalanced, *position, cause);
            let end = slice.end_ns.unwrap_or(start);
            finish(&mut slice, end, output)?;
        }
        Ok(())
    }

    fn sample(
        &mut self,
        raw: &TrackEvent<'_>,
        time: u64,
        position: Position,
        output: &mut Output<'_>,
    ) -> Step {
        let Some((track, pid)) = self.tracks.get(raw.track) else {
            let cause =
                format_args!("the sample is on track {}, which has no descriptor", raw.track);
            output.faults.add(FaultKind::DanglingKey, position, cause);
            return Ok(());
        };
        output.track_sample(&TrackSample {
            position,
            track: track.name.clone().unwrap_or_default(),
            category: track.category.clone(),
            agent: track.agent,
            counter: track.counter.clone(),
            pid,
            time,
            value: raw.value,
            multiplier: track.multiplier.unwrap_or(1),
        })
    }
}

#[inline]
fn named_event(
    raw: &TrackEvent<'_>,
    sequence: &Sequence,
    position: Position,
    output: &mut Output<'_>,
) -> Event {
    let interned_category = raw.category_id.map(|id| sequence.categories.get(&id).cloned());
    let interned_name = raw.name_id.map(|id| sequence.names.get(id));
    if matches!(interned_category, Some(None)) || matches!(interned_name, Some(None)) {
        output.faults.add(
            FaultKind::DanglingKey,
            position,
            "the slice's name or category was never defined",
        );
    }
    let category = interned_category.flatten().unwrap_or_else(|| {
        Category::from_name(&output.name(raw.category.unwrap_or(b"uncategorised"), position))
    });
    let name = interned_name
        .flatten()
        .unwrap_or_else(|| output.name(raw.name.unwrap_or_default(), position));
    let category = category.of_slice(&name);
    Event { position, name: Some(name), flow: raw.flow, ..Event::new(category) }
}

/// Checks a slice's times against its annotations, and passes it on.
#[inline]
fn finish(slice: &mut Slice, end: u64, output: &mut Output<'_>) -> Step {
    let start = slice.event.start.unwrap_or_default();
    slice.event.end = Some(end);
    let claims = [
        ("begin_ns", slice.begin_ns, start),
        ("end_ns", slice.end_ns, end),
        ("delta_ns", slice.delta_ns, end.wrapping_sub(start)),
    ];
    if let Some((key, Some(claim), _)) =
        claims.iter().find(|(_, claim, real)| claim.is_some_and(|it| it != *real))
    {
        let name = slice.event.name.as_deref().unwrap_or_default();
        let cause =
            format_args!("the slice {name:?} runs from {start} to {end}, but its {key} is {claim}");
        output.faults.add(FaultKind::Inconsistent, slice.event.position, cause);
    }
    output.arguments(&slice.event, slice.arguments);
    output.event(&slice.event)
}
