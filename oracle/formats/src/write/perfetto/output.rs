//! The one sequence of packets that a trace consists of.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use prost::Message;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::annotations;
use super::messages::{
    InternedData, InternedString, Packet, ProcessDescriptor, SLICE_BEGIN, SLICE_END, Trace,
    TraceConfig, TrackDescriptor, TrackEvent,
};
use crate::read::ORACLE_MARK;
use crate::write::interner::Interner;
use crate::write::run::Run;
use crate::write::timeline::Slice;

const SEQUENCE: u32 = 2;
const INCREMENTAL_STATE_CLEARED: u32 = 1;
const NEEDS_INCREMENTAL_STATE: u32 = 2;
const CLOCK_BOOTTIME: u32 = 6;

/// The sorts of things that have an id.
#[derive(Clone, Copy)]
pub(super) enum Id {
    Flow,
    SliceTrack,
    CounterTrack,
}

impl Id {
    /// An id that no other process has, so that the files of several can be joined end to end.
    pub(super) fn of(self, process: u64, number: u64) -> u64 {
        xxh3_64_with_seed([self as u64, number].map(u64::to_le_bytes).as_flattened(), process)
    }
}

pub(super) struct Output {
    file: BufWriter<File>,
    names: Interner,
    /// The id of the process's track.
    pub(super) process: u64,
}

impl Output {
    pub(super) fn create(path: &Path, names: Interner, run: &Run) -> io::Result<Self> {
        let file = BufWriter::with_capacity(1 << 16, File::create_new(path)?);
        let mut output = Self { file, names, process: run.digest() };
        let mark = TraceConfig { session_name: ORACLE_MARK.into() };
        let names = InternedData { annotation_names: annotations::names(), ..Default::default() };
        output.packet(Packet {
            sequence_flags: Some(INCREMENTAL_STATE_CLEARED),
            interned_data: Some(names),
            trace_config: Some(mark),
            ..Packet::default()
        })?;
        let command = &run.process.command;
        let process = pid(run).map(|pid| ProcessDescriptor {
            pid,
            command_line: command.clone(),
            name: command.first().cloned(),
        });
        output.track(TrackDescriptor {
            uuid: Some(output.process),
            process,
            ..Default::default()
        })?;
        Ok(output)
    }

    fn packet(&mut self, packet: Packet) -> io::Result<()> {
        let packets = vec![Packet { sequence_id: Some(SEQUENCE), ..packet }];
        self.file.write_all(&Trace { packets }.encode_to_vec())
    }

    pub(super) fn track(&mut self, track: TrackDescriptor) -> io::Result<()> {
        self.packet(Packet { track_descriptor: Some(track), ..Packet::default() })
    }

    pub(super) fn event(&mut self, time: u64, event: &TrackEvent) -> io::Result<()> {
        self.packet(event_packet(time, event.encode_to_vec()))
    }

    /// Writes a begin with these encoded `fields`, and its end.
    pub(super) fn slice(
        &mut self,
        track: u64,
        slice: Slice,
        name: &[u8],
        fields: &[u8],
    ) -> io::Result<()> {
        let (index, is_new) = self.names.intern(name);
        let (iid, track_uuid) = (index + 1, Some(track));
        let edge = |kind| TrackEvent { kind: Some(kind), track_uuid, ..TrackEvent::default() };
        let begin = TrackEvent { name_iid: Some(iid), ..edge(SLICE_BEGIN) }.encode_to_vec();
        let interned_data = is_new.then(|| InternedData {
            event_names: vec![InternedString { iid, text: name.into() }],
            ..InternedData::default()
        });
        self.packet(Packet {
            interned_data,
            ..event_packet(slice.start, [&begin, fields].concat())
        })?;
        self.event(slice.end, &edge(SLICE_END))
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn event_packet(time: u64, event: Vec<u8>) -> Packet {
    Packet {
        timestamp: Some(time),
        clock_id: Some(CLOCK_BOOTTIME),
        sequence_flags: Some(NEEDS_INCREMENTAL_STATE),
        track_event: Some(event),
        ..Packet::default()
    }
}

pub(super) fn pid(run: &Run) -> Option<i32> {
    run.process.pid?.try_into().ok()
}
