//! The keys of each kind of line.

use std::borrow::Cow;
use std::io;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    Batch, Category, Dispatch, Event, Info, Instruction, Occupancy, OtherSimd, Pc, PerfEvent,
    Realtime, ShaderData, Sink, Status, TimelineEntry, UnknownBatch, Wave, WaveState,
};

#[derive(Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "snake_case")]
pub(super) enum Line<'a> {
    Gfxip { major: u64 },
    Occupancy(#[serde(with = "OccupancyKeys")] Occupancy),
    PerfEvent(PerfEvent),
    Wave(#[serde(serialize_with = "write_wave", deserialize_with = "read_wave")] Cow<'a, Wave>),
    Info { code: Info },
    Event(Event),
    Shaderdata(ShaderData),
    Realtime(Realtime),
    RtFrequency { hz: u64 },
    OtherSimd(OtherSimd),
    Dispatch(#[serde(with = "DispatchKeys")] Dispatch),
    Unknown(UnknownBatch),
    Status { code: Status },
}

pub(super) fn for_each<'a>(
    batch: Batch<'a>,
    mut write: impl FnMut(Line<'a>) -> io::Result<()>,
) -> io::Result<()> {
    match batch {
        Batch::GfxIp(major) => write(Line::Gfxip { major }),
        Batch::Occupancy(all) => all.iter().copied().map(Line::Occupancy).try_for_each(write),
        Batch::PerfEvents(all) => all.iter().copied().map(Line::PerfEvent).try_for_each(write),
        Batch::Wave(wave) => write(Line::Wave(Cow::Borrowed(wave))),
        Batch::Info(code) => write(Line::Info { code }),
        Batch::Events(all) => all.iter().copied().map(Line::Event).try_for_each(write),
        Batch::ShaderData(all) => all.iter().copied().map(Line::Shaderdata).try_for_each(write),
        Batch::Realtime(all) => all.iter().copied().map(Line::Realtime).try_for_each(write),
        Batch::RealtimeFrequency(hz) => write(Line::RtFrequency { hz }),
        Batch::OtherSimd(all) => all.iter().copied().map(Line::OtherSimd).try_for_each(write),
        Batch::Dispatches(all) => all.iter().copied().map(Line::Dispatch).try_for_each(write),
        Batch::Unknown(unknown) => write(Line::Unknown(unknown)),
        Batch::Status(code) => write(Line::Status { code }),
    }
}

impl Line<'_> {
    pub(super) fn parse(text: &[u8]) -> Result<Self, String> {
        // A tagged enum buffers its content, which for a long wave costs ten times its size.
        let line = if text.starts_with(br#"{"record":"wave","#) {
            let mut json = serde_json::Deserializer::from_slice(text);
            read_wave(&mut json).and_then(|wave| json.end().map(|()| Self::Wave(wave)))
        } else {
            serde_json::from_slice(text)
        };
        line.map_err(|error| error.to_string().replace(" at line 1 column ", " at column "))
    }

    pub(super) fn deliver(self, sink: &mut dyn Sink) {
        match self {
            Self::Gfxip { major } => sink.accept(Batch::GfxIp(major)),
            Self::Occupancy(record) => sink.accept(Batch::Occupancy(&[record])),
            Self::PerfEvent(record) => sink.accept(Batch::PerfEvents(&[record])),
            Self::Wave(wave) => sink.accept(Batch::Wave(&wave)),
            Self::Info { code } => sink.accept(Batch::Info(code)),
            Self::Event(record) => sink.accept(Batch::Events(&[record])),
            Self::Shaderdata(record) => sink.accept(Batch::ShaderData(&[record])),
            Self::Realtime(record) => sink.accept(Batch::Realtime(&[record])),
            Self::RtFrequency { hz } => sink.accept(Batch::RealtimeFrequency(hz)),
            Self::OtherSimd(record) => sink.accept(Batch::OtherSimd(&[record])),
            Self::Dispatch(record) => sink.accept(Batch::Dispatches(&[record])),
            Self::Unknown(unknown) => sink.accept(Batch::Unknown(unknown)),
            Self::Status { code } => sink.accept(Batch::Status(code)),
        }
    }
}

fn is_zero<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Occupancy")]
struct OccupancyKeys {
    time: u64,
    cu: u8,
    simd: u8,
    wave_id: u8,
    #[serde(with = "as_digit")]
    start: bool,
    #[serde(with = "as_pair")]
    pc: Pc,
    #[serde(default, skip_serializing_if = "is_zero")]
    me: u8,
    #[serde(default, skip_serializing_if = "is_zero")]
    pipe: u8,
    #[serde(default, skip_serializing_if = "is_zero", with = "as_digit")]
    is_ext: bool,
    #[serde(default, skip_serializing_if = "is_zero")]
    workgroup: u8,
    #[serde(default, skip_serializing_if = "is_zero")]
    cluster: u8,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Dispatch")]
struct DispatchKeys {
    time: i64,
    me: u8,
    pipe: u8,
    user_sgprs: u16,
    flags: i32,
    vgprs: u32,
    sgprs: u32,
    lds_size: u32,
    thread_dims: [u32; 3],
    packet_address: u64,
    byte_offset: u64,
    #[serde(with = "as_pair")]
    entry: Pc,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Wave")]
struct WaveKeys {
    cu: u8,
    simd: u8,
    wave_id: u8,
    contexts: u8,
    begin_time: i64,
    end_time: i64,
    #[serde(serialize_with = "write_timeline", deserialize_with = "read_timeline")]
    timeline: Vec<TimelineEntry>,
    #[serde(serialize_with = "write_instructions", deserialize_with = "read_instructions")]
    instructions: Vec<Instruction>,
    #[serde(default, skip_serializing_if = "is_zero")]
    dispatcher: u8,
    #[serde(default, skip_serializing_if = "is_zero")]
    workgroup: u8,
    #[serde(default, skip_serializing_if = "is_zero")]
    cluster: u8,
}

fn write_wave<S: Serializer>(wave: &Wave, to: S) -> Result<S::Ok, S::Error> {
    WaveKeys::serialize(wave, to)
}

fn read_wave<'de, 'a, D: Deserializer<'de>>(from: D) -> Result<Cow<'a, Wave>, D::Error> {
    WaveKeys::deserialize(from).map(Cow::Owned)
}

fn write_timeline<S: Serializer>(timeline: &[TimelineEntry], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(timeline.iter().map(|entry| (entry.state, entry.duration)))
}

fn read_timeline<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<TimelineEntry>, D::Error> {
    let rows = Vec::<(WaveState, i32)>::deserialize(from)?;
    Ok(rows.into_iter().map(|(state, duration)| TimelineEntry { state, duration }).collect())
}

fn write_instructions<S: Serializer>(all: &[Instruction], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(all.iter().map(|one| {
        (one.time, one.category(), one.stall(), one.duration, one.pc.code_object, one.pc.address)
    }))
}

fn read_instructions<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Instruction>, D::Error> {
    let rows = Vec::<(i64, Category, u32, i32, u64, u64)>::deserialize(from)?;
    rows.into_iter()
        .map(|(time, category, stall, duration, code_object, address)| {
            let instruction = Instruction::new(time, category, stall, duration);
            if instruction.stall() != stall {
                return Err(Error::custom(format!("a stall of {stall} does not fit 24 bits")));
            }
            Ok(instruction.at(Pc::new(code_object, address)))
        })
        .collect()
}

mod as_pair {
    use super::{Deserialize, Deserializer, Pc, Serialize, Serializer};

    pub(super) fn serialize<S: Serializer>(pc: &Pc, to: S) -> Result<S::Ok, S::Error> {
        (pc.code_object, pc.address).serialize(to)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Pc, D::Error> {
        <(u64, u64)>::deserialize(from).map(|(code_object, address)| Pc::new(code_object, address))
    }
}

mod as_digit {
    use super::{Deserialize, Deserializer, Error, Serializer};

    pub(super) fn serialize<S: Serializer>(flag: &bool, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u8(u8::from(*flag))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
        match u8::deserialize(from)? {
            digit @ 2.. => Err(Error::custom(format!("expected 0 or 1, found {digit}"))),
            digit => Ok(digit == 1),
        }
    }
}
