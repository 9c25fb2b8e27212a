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
use crate::profile::Switch;
use crate::{Architecture, Cause, DecodeError, Profile};
use output::Output;
pub(crate) use wave::PENDING;
pub use wave::{Anchor, UnstitchedWave};

/// Takes what [`decode`] finds.
pub trait Receiver {
    /// Takes records of any type but waves.
    fn records(&mut self, batch: Batch<'_>);

    /// Takes a wave, whose memory is used again after the call. An error ends the decode.
    fn wave(&mut self, wave: &mut UnstitchedWave) -> Result<(), Cause>;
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
    decode_window(Window::new(trace), profile, batching, receiver)
}

fn decode_window(
    mut window: Window<'_>,
    profile: Profile,
    batching: Batching,
    receiver: &mut dyn Receiver,
) -> Result<Option<u64>, DecodeError> {
    let architecture = match detect(&mut window) {
        Err(DecodeError { cause: Cause::NoPackets(0), .. }) => return Ok(None),
        Err(DecodeError { cause: Cause::NoPackets(_), .. })
            if profile.has(Switch::ReadsPastTheEnd)
                && let Some(announced) = Architecture::detect(window.bytes_from(0))
                && (announced != Architecture::Gfx9 || profile.has(Switch::BareHeaderAccepted)) =>
        {
            announced
        }
        other => other?,
    };
    if architecture == Architecture::Gfx1250 && !profile.has(Switch::Gfx1250) {
        return Err(Cause::UnsupportedArchitecture(profile, architecture).at(0));
    }
    if architecture == Architecture::Gfx9
        && window.end() == gfx9::FIRST_PACKET
        && !profile.has(Switch::BareHeaderAccepted)
    {
        return Err(Cause::NoPackets(window.end() / 2).at(window.end() / 2));
    }
    let output = Output::new(architecture.gfxip(), profile, batching, receiver);
    match architecture {
        Architecture::Gfx9 => gfx9::decode(window, profile, output),
        _ => rdna::decode(window, architecture, profile, output),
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
