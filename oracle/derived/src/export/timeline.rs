//! A Perfetto timeline: a slice for each wave and for each instruction, at 1 ns for a cycle.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use prost::Message;
use rocprof_oracle_records::{Batch, Wave};
use rustc_hash::FxHashMap;

use super::Target;
use super::code::{CaptureCode, readable};

/// How many slices of one slot may cross. Sound traces need a handful.
const MAX_LANES: usize = 1024;
/// The first track, which holds all others and tells a timeline from the Perfetto file of a run.
const ROOT_TRACK: &str = "rocprof-oracle thread trace (1 ns is 1 cycle)";
const SLICE_BEGIN: i32 = 1;
const SLICE_END: i32 = 2;

/// The parts of Perfetto's protocol that are written. Traces in a row are one trace.
#[derive(Message)]
struct Trace {
    #[prost(message, required, tag = "1")]
    packet: Packet,
}

#[derive(Message)]
struct Packet {
    #[prost(uint64, optional, tag = "8")]
    timestamp: Option<u64>,
    #[prost(uint32, required, tag = "10")]
    sequence_id: u32,
    #[prost(message, optional, tag = "11")]
    event: Option<TrackEvent>,
    #[prost(message, optional, tag = "60")]
    track: Option<TrackDescriptor>,
}

#[derive(Message)]
struct TrackDescriptor {
    #[prost(uint64, required, tag = "1")]
    uuid: u64,
    #[prost(string, required, tag = "2")]
    name: String,
    #[prost(uint64, optional, tag = "5")]
    parent_uuid: Option<u64>,
}

#[derive(Message)]
struct TrackEvent {
    #[prost(message, repeated, tag = "4")]
    annotations: Vec<Annotation>,
    #[prost(int32, required, tag = "9")]
    kind: i32,
    #[prost(uint64, required, tag = "11")]
    track_uuid: u64,
    #[prost(string, optional, tag = "22")]
    category: Option<String>,
    #[prost(string, optional, tag = "23")]
    name: Option<String>,
}

#[derive(Message)]
struct Annotation {
    #[prost(int64, optional, tag = "4")]
    number: Option<i64>,
    #[prost(string, optional, tag = "6")]
    text: Option<String>,
    #[prost(string, required, tag = "10")]
    name: String,
}

fn number(name: &str, value: impl Into<i64>) -> Annotation {
    Annotation { name: name.into(), number: Some(value.into()), text: None }
}

fn text(name: &str, value: impl ToString) -> Annotation {
    Annotation { name: name.into(), number: None, text: Some(value.to_string()) }
}

struct Slice {
    name: String,
    time: i64,
    duration: i64,
    annotations: Vec<Annotation>,
}

/// The slices of one category in one slot. Slices on a track must not cross, so they take lanes:
/// tracks of one name, which Perfetto shows as one.
struct Lanes {
    category: &'static str,
    parent: u64,
    /// Each track, with the end of its last slice.
    tracks: Vec<(u64, u64)>,
}

struct Output {
    file: BufWriter<File>,
    buffer: Vec<u8>,
    tracks: u64,
}

impl Output {
    fn write(&mut self, packet: Packet) -> io::Result<()> {
        self.buffer.clear();
        Trace { packet: Packet { sequence_id: 1, ..packet } }.encode(&mut self.buffer)?;
        self.file.write_all(&self.buffer)
    }

    fn add_track(&mut self, name: String, parent_uuid: Option<u64>) -> io::Result<u64> {
        self.tracks += 1;
        let track = Some(TrackDescriptor { uuid: self.tracks, name, parent_uuid });
        self.write(Packet { track, ..Packet::default() })?;
        Ok(self.tracks)
    }

    fn add_slice(&mut self, lanes: &mut Lanes, slice: Slice) -> io::Result<()> {
        let Slice { name, time, duration, mut annotations } = slice;
        // Perfetto has no negative times.
        if time < 0 || duration < 0 {
            annotations.extend([number("time", time), number("duration", duration)]);
        }
        let begin = time.max(0).cast_unsigned();
        let end = begin + duration.max(0).cast_unsigned();
        let free = lanes.tracks.iter().position(|&(_, taken_until)| taken_until <= begin);
        let lane = free.unwrap_or(lanes.tracks.len());
        if lane == MAX_LANES {
            let cause =
                format!("over {MAX_LANES} {}s of one slot cross at t={time}", lanes.category);
            return Err(io::Error::other(cause));
        }
        if free.is_none() {
            let track = self.add_track(format!("{}s", lanes.category), Some(lanes.parent))?;
            lanes.tracks.push((track, 0));
        }
        let track_uuid = lanes.tracks[lane].0;
        lanes.tracks[lane].1 = end;
        let (name, category) = (Some(name), Some(lanes.category.into()));
        let events = [
            (begin, TrackEvent { kind: SLICE_BEGIN, track_uuid, name, category, annotations }),
            (end, TrackEvent { kind: SLICE_END, track_uuid, ..TrackEvent::default() }),
        ];
        events.into_iter().try_for_each(|(time, event)| {
            self.write(Packet { timestamp: Some(time), event: Some(event), ..Packet::default() })
        })
    }
}

/// Whether `path` is a timeline that [`convert`](super::convert()) wrote.
pub fn is_timeline(path: &Path) -> bool {
    const FIRST_PACKET_BYTES: u64 = 128;
    let mut start = Vec::new();
    let read = |file: Box<_>| Read::take(file, FIRST_PACKET_BYTES).read_to_end(&mut start);
    rocprof_oracle_files::open(path).and_then(read).is_ok()
        && start.windows(ROOT_TRACK.len()).any(|bytes| bytes == ROOT_TRACK.as_bytes())
}

pub(super) struct Timeline {
    output: Output,
    root: u64,
    /// The track of each shader engine.
    engines: FxHashMap<u32, u64>,
    /// The lanes of waves and of instructions, by shader engine, compute unit, SIMD and slot.
    slots: FxHashMap<(u32, [u8; 3]), [Lanes; 2]>,
}

impl Timeline {
    pub(super) fn create(path: &Path) -> io::Result<Self> {
        let mut output =
            Output { file: BufWriter::new(File::create(path)?), buffer: Vec::new(), tracks: 0 };
        let root = output.add_track(ROOT_TRACK.into(), None)?;
        Ok(Self { output, root, engines: FxHashMap::default(), slots: FxHashMap::default() })
    }

    fn add_slot(
        &mut self,
        shader_engine: u32,
        [cu, simd, slot]: [u8; 3],
    ) -> io::Result<[Lanes; 2]> {
        let engine = match self.engines.get(&shader_engine) {
            Some(&track) => track,
            None => self.output.add_track(format!("SE {shader_engine}"), Some(self.root))?,
        };
        self.engines.insert(shader_engine, engine);
        let name = format!("CU {cu} SIMD {simd} slot {slot}");
        let parent = self.output.add_track(name, Some(engine))?;
        Ok(["wave", "instruction"].map(|category| Lanes { category, parent, tracks: Vec::new() }))
    }

    fn add_wave(&mut self, shader_engine: u32, wave: &Wave, code: &CaptureCode) -> io::Result<()> {
        let slot = (shader_engine, [wave.cu, wave.simd, wave.wave_id]);
        let [mut waves, mut instructions] = match self.slots.remove(&slot) {
            Some(lanes) => lanes,
            None => self.add_slot(slot.0, slot.1)?,
        };
        let slice = Slice {
            name: code
                .function_of_wave(wave)
                .map_or("wave".into(), |it| format!("wave of {}", readable(it))),
            time: wave.begin_time,
            duration: wave.end_time.saturating_sub(wave.begin_time),
            annotations: vec![number("instructions", wave.instructions.len() as i64)],
        };
        self.output.add_slice(&mut waves, slice)?;
        for record in &wave.instructions {
            let category = record.category().to_string();
            let mut annotations =
                vec![text("category", &category), number("stall", record.stall())];
            annotations.extend(record.pc.is_known().then(|| text("pc", record.pc)));
            let name = code.text(code.number(record.pc)).map_or(category, str::to_owned);
            let slice =
                Slice { name, time: record.time, duration: record.duration.into(), annotations };
            self.output.add_slice(&mut instructions, slice)?;
        }
        self.slots.insert(slot, [waves, instructions]);
        Ok(())
    }
}

impl Target for Timeline {
    fn add(&mut self, shader_engine: u32, batch: Batch<'_>, code: &CaptureCode) -> io::Result<()> {
        match batch {
            Batch::Wave(wave) => self.add_wave(shader_engine, wave, code),
            _ => Ok(()),
        }
    }

    fn finish(mut self: Box<Self>, _: &CaptureCode) -> io::Result<()> {
        self.output.file.flush()
    }
}
