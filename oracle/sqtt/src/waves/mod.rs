//! The middle layer: packets become records, and waves get their instructions, without PCs.

mod code_objects;
mod gfx9;
mod output;
mod rdna;
mod registers;
mod wave;

use std::io::Read;

use rocprof_oracle_records::Batch;

use crate::packet::reader::detect;
use crate::packet::window::Window;
use crate::profile::{Switch, Switches};
use crate::{Architecture, Behaviours, Cause, DecodeError, Profile};
use output::Output;
pub(crate) use wave::PENDING;
pub use wave::{Anchor, UnstitchedWave};

/// Takes what [`decode`] finds.
pub trait Receiver {
    /// Takes records of any type but waves.
    fn records(&mut self, batch: Batch<'_>);

    /// Takes a wave, whose memory is used again after the call. An error ends the decode.
    fn wave(&mut self, wave: &mut UnstitchedWave) -> Result<(), Cause>;

    /// Called for each packet that the profile does not know, and so passes over.
    fn unknown_packet(&mut self) {}
}

/// When occupancy records, counter samples and realtime samples are handed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Batching {
    /// At the end of the trace, as AMD's library does. Memory grows with the trace.
    Native,
    /// Whenever 131,072 have gathered, so that memory does not grow. A code object marker or a
    /// counter interval no longer changes the records that have gone.
    Bounded,
}

/// Decodes `trace` as far as that can be done without its program. If the trace holds only part of
/// its last packet, returns that packet's offset.
pub fn decode(
    trace: impl Read,
    profile: Profile,
    batching: Batching,
    receiver: &mut dyn Receiver,
) -> Result<Option<u64>, DecodeError> {
    let mut window = Window::new(trace);
    let Some(architecture) = open(&mut window, &profile.into())? else { return Ok(None) };
    decode_opened(window, architecture, Switches::of(profile), batching, receiver)
}

/// Reads the header, and refuses what a decoder with `behaviours` refuses. Nothing for no bytes.
pub(crate) fn open(
    window: &mut Window<'_>,
    behaviours: &Behaviours,
) -> Result<Option<Architecture>, DecodeError> {
    let accepts_bare_header = behaviours.has(Switch::BareHeaderAccepted, Architecture::Gfx9);
    let architecture = match detect(window) {
        Err(DecodeError { cause: Cause::NoPackets(0), .. }) => return Ok(None),
        Err(DecodeError { cause: Cause::NoPackets(_), .. })
            if let Some(announced) = Architecture::detect(window.bytes_from(0))
                && behaviours.has(Switch::ReadsPastTheEnd, announced)
                && (announced != Architecture::Gfx9 || accepts_bare_header) =>
        {
            announced
        }
        other => other?,
    };
    if !behaviours.reads(architecture) {
        let release = behaviours.release().min(Profile::V0_1_7);
        return Err(Cause::UnsupportedArchitecture(release, architecture).at(0));
    }
    if architecture == Architecture::Gfx9
        && window.end() == gfx9::FIRST_PACKET
        && !accepts_bare_header
    {
        return Err(Cause::NoPackets(window.end() / 2).at(window.end() / 2));
    }
    Ok(Some(architecture))
}

pub(crate) fn decode_opened(
    window: Window<'_>,
    architecture: Architecture,
    switches: Switches,
    batching: Batching,
    receiver: &mut dyn Receiver,
) -> Result<Option<u64>, DecodeError> {
    let output = Output::new(architecture.gfxip(), switches, batching, receiver);
    match architecture {
        Architecture::Gfx9 => gfx9::decode(window, switches, output),
        _ => rdna::decode(window, architecture, switches, output),
    }
}

/// Splits `trace` into packets as the decoder does, keeps the clock, and does nothing else. Its
/// speed is the limit of the decoder's. Returns about how many packets do more than move the clock.
pub fn count_packets(trace: impl Read) -> Result<u64, DecodeError> {
    let mut window = Window::new(trace);
    match detect(&mut window)? {
        Architecture::Gfx9 => gfx9::count_packets(window),
        architecture => rdna::count_packets(window, architecture),
    }
}
