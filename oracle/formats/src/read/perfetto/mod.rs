//! The reader of `results.pftrace`.

mod annotations;
mod events;
mod packet;
mod sequence;
mod tracks;
mod wire;

use std::io::Read;
use std::path::Path;

use events::Events;
use packet::{Other, Packet};
use rustc_hash::FxHashMap;
use sequence::Sequence;
use wire::{Fields, Malformed};

use super::window::{MAX_RECORD_BYTES, Window};
use super::{ORACLE_MARK, Output};
use crate::model::{Category, FaultKind, Faults, Format, Position, Step, Stop, Writer};

/// Field 1 of `Trace`, with a length.
const PACKET_TAG: u8 = 0x0a;
/// The tag and the longest length.
const MAX_FRAME_BYTES: usize = 11;
/// The most that one compressed packet may hold.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;
const MAX_SEQUENCES: usize = 1 << 16;

/// Whether `head` starts with a sound packet, or with a compressed one that is longer than it.
pub(super) fn is_trace(head: &[u8]) -> bool {
    let Some(mut frame) = head.strip_prefix(&[PACKET_TAG]).map(Fields) else { return false };
    match frame.varint().map(|length| frame.0.get(..length as usize)) {
        Ok(Some(packet)) => !packet.is_empty() && Packet::parse(packet).is_ok(),
        Ok(None) => frame.varint().is_ok_and(|tag| matches!(tag >> 3, 50 | 133)),
        Err(_) => false,
    }
}

/// Whether the first record of a trace is in the style of rocprofv3, and not of another program.
pub(super) fn is_rocprofv3(path: &Path) -> bool {
    let contents = super::peek(path, Format::Perfetto);
    let is_known = |name: &String| !matches!(Category::from_name(name), Category::Other(_));
    contents.writer == Some(Writer::Oracle)
        || contents.writer.is_some() && contents.columns.keys().all(is_known)
}

/// Why a packet was not taken in.
enum Failure {
    /// Reading goes on with the next one.
    Malformed(Malformed),
    Stop,
}

type Outcome = Result<(), Failure>;

impl From<Malformed> for Failure {
    fn from(cause: Malformed) -> Self {
        Self::Malformed(cause)
    }
}

impl From<Stop> for Failure {
    fn from(Stop: Stop) -> Self {
        Self::Stop
    }
}

pub(super) fn read(path: &Path, output: &mut Output<'_>) -> Step {
    let mut window = Window::open(path, &mut output.faults)?;
    if window.bytes()[0] != PACKET_TAG {
        let cause = "not a Perfetto trace: it does not start with a packet";
        return Err(output.faults.stop(FaultKind::Foreign, Position::Byte(0), cause));
    }
    let mut trace = Trace::default();
    let outcome = trace.read_packets(&mut window, None, output).and_then(|()| {
        trace.events.abandon(0, output)?;
        if trace.awaits_stats {
            let cause = "the trace is cut short: it lacks the statistics that Perfetto ends with";
            return Err(output.faults.stop(
                FaultKind::Truncated,
                Position::Byte(window.offset()),
                cause,
            ));
        }
        Ok(())
    });
    trace.describe(output);
    outcome
}

#[derive(Default)]
struct Trace {
    sequences: FxHashMap<u64, Sequence>,
    events: Events,
    /// Whether Perfetto's service began the file, and has not ended it.
    awaits_stats: bool,
    has_known_samples: bool,
}

impl Trace {
    /// Packets inside a compressed one take its position, which is `outer`.
    fn read_packets(
        &mut self,
        window: &mut Window<'_>,
        outer: Option<Position>,
        output: &mut Output<'_>,
    ) -> Step {
        while window.fill(1, &mut output.faults)? {
            let position = outer.unwrap_or(Position::Byte(window.offset()));
            if outer.is_some() && window.offset() > MAX_UNPACKED_BYTES {
                let cause = format_args!(
                    "a compressed packet exceeds the limit of {MAX_UNPACKED_BYTES} bytes"
                );
                return Err(output.faults.stop(FaultKind::Unsupported, position, cause));
            }
            let length = frame(window, position, &mut output.faults)?;
            match self.read_packet(&window.bytes()[..length], position, outer.is_some(), output) {
                Ok(()) => {}
                Err(Failure::Stop) => return Err(Stop),
                Err(Failure::Malformed(Malformed(cause))) => {
                    output.faults.add(
                        FaultKind::Corrupt,
                        position,
                        format_args!("invalid packet: {cause}"),
                    );
                }
            }
            window.consume(length);
        }
        Ok(())
    }

    fn read_packet(
        &mut self,
        bytes: &[u8],
        position: Position,
        is_inner: bool,
        output: &mut Output<'_>,
    ) -> Outcome {
        let packet = Packet::parse(bytes)?;
        let id = packet.sequence_id;
        // The first packet of a healthy sequence has the flag too.
        if packet.follows_loss && self.sequences.contains_key(&id) {
            let cause = format_args!("Perfetto dropped packets of sequence {id} before this one");
            output.faults.add(FaultKind::DataLoss, position, cause);
        }
        if self.sequences.len() > MAX_SEQUENCES {
            let cause = format_args!("the trace exceeds the limit of {MAX_SEQUENCES} sequences");
            return Err(output.faults.stop(FaultKind::Unsupported, position, cause).into());
        }
        let sequence = self.sequences.entry(id).or_default();
        sequence.update(&packet, position, output)?;
        let time = sequence.time(&packet);
        if let Some(descriptor) = packet.track_descriptor {
            let track = self.events.tracks.describe(descriptor, position, output)?;
            self.has_known_samples |= track.category.is_some();
        }
        if let Some(event) = packet.track_event {
            self.events.read(event, sequence, (time, position), output)?;
        }
        packet.other.map_or(Ok(()), |other| self.read_other(&other, position, is_inner, output))
    }

    #[cold]
    fn read_other(
        &mut self,
        other: &Other<'_>,
        position: Position,
        is_inner: bool,
        output: &mut Output<'_>,
    ) -> Outcome {
        match *other {
            Other::Config(config) => {
                if wire::last(config, 22)? == Some(ORACLE_MARK.as_bytes()) {
                    output.contents.writer = Some(Writer::Oracle);
                }
            }
            Other::SystemInfo => self.awaits_stats = true,
            Other::Stats(stats) => {
                self.awaits_stats = false;
                let losses = packet::losses(stats)?;
                if !losses.is_empty() {
                    let cause = format_args!("Perfetto reports lost data: {}", losses.join(", "));
                    output.faults.add(FaultKind::DataLoss, position, cause);
                }
            }
            Other::Zlib(_) | Other::Zstd(_) if is_inner => {
                return Err(Malformed("a compressed packet is inside another").into());
            }
            Other::Zlib(packed) => {
                self.unpack(flate2::bufread::ZlibDecoder::new(packed), position, output)?
            }
            Other::Zstd(packed) => {
                let decoder = ruzstd::decoding::StreamingDecoder::new(packed);
                self.unpack(
                    decoder.map_err(|_| Malformed("its zstd header is invalid"))?,
                    position,
                    output,
                )?;
            }
            Other::Unknown(number) => output.unknown(format!("packet field {number}")),
        }
        Ok(())
    }

    fn unpack(&mut self, decoder: impl Read, position: Position, output: &mut Output<'_>) -> Step {
        self.read_packets(&mut Window::inside(decoder, position), Some(position), output)
    }

    fn describe(self, output: &mut Output<'_>) {
        let mut processes = self.events.tracks.processes;
        let contents = &mut output.contents;
        // With no slice to tell by, only the converter describes a second process.
        if contents.writer.is_none() && self.has_known_samples {
            contents.writer =
                Some(if processes.len() > 1 { Writer::ConvertedCpp } else { Writer::Direct });
        }
        // The first is the converter itself.
        if contents.writer == Some(Writer::ConvertedCpp) && processes.len() > 1 {
            processes.remove(0);
        }
        contents.processes = processes;
    }
}

/// Passes over the tag and length of the next packet, and brings all of it into the window.
#[inline]
fn frame(window: &mut Window<'_>, position: Position, faults: &mut Faults) -> Step<usize> {
    let is_whole = window.prefetch(MAX_FRAME_BYTES);
    let Some(mut fields) = window.bytes().strip_prefix(&[PACKET_TAG]).map(Fields) else {
        let cause = format_args!("expected a packet, found the byte {:#04x}", window.bytes()[0]);
        return Err(faults.stop(FaultKind::Corrupt, position, cause));
    };
    let length = match fields.varint().map(usize::try_from) {
        Ok(Ok(length @ ..=MAX_RECORD_BYTES)) => length,
        Err(_) if !is_whole => {
            return Err(faults.stop(
                FaultKind::Truncated,
                position,
                "the trace is cut short, in a packet's length",
            ));
        }
        _ => {
            let cause =
                format_args!("a packet's length exceeds the limit of {MAX_RECORD_BYTES} bytes");
            return Err(faults.stop(FaultKind::Corrupt, position, cause));
        }
    };
    window.consume(window.bytes().len() - fields.0.len());
    if !window.fill(length, faults)? {
        let left = window.bytes().len();
        let cause =
            format_args!("the trace is cut short: a packet of {length} bytes has only {left}");
        return Err(faults.stop(FaultKind::Truncated, position, cause));
    }
    Ok(length)
}
