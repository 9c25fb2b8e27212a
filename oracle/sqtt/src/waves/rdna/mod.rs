//! gfx10 and later: one SIMD is traced, and an instruction takes one packet.
//!
//! Waves take turns in an order that the processor cannot guess, so the work is done in stages that
//! have almost no branch:
//!
//! 1. [`split`] and [`skim`] make a *token* of each packet that does more than move the clock.
//! 2. The [`engine`] acts on rare tokens at once. A common one becomes a [`deed`] in one of the
//!    [`queues`], and the [`memo`] does the same for its like from then on.
//! 3. When a [`wave`] is looked at, it catches up with its *backlog*, a *stretch* at a time.

mod deed;
mod engine;
mod format;
mod memo;
mod ops;
mod queues;
mod skim;
mod slots;
mod split;
mod tail;
mod token;
mod wave;

use super::output::Output;
use crate::packet::window::Window;
use crate::{Architecture, DecodeError, Profile};
use engine::Engine;
use split::Splitter;

const ROUNDS_BETWEEN_PAUSES: u32 = 16;

pub(super) fn decode(
    window: Window<'_>,
    architecture: Architecture,
    profile: Profile,
    output: Output<'_>,
) -> Result<Option<u64>, DecodeError> {
    let mut engine = Engine::new(architecture, profile, output);
    let mut splitter = Splitter::new(window, architecture, profile);
    let mut rounds = 0u32;
    while splitter.advance()? {
        rounds = rounds.wrapping_add(1);
        if rounds.is_multiple_of(ROUNDS_BETWEEN_PAUSES) {
            engine.pause().map_err(|cause| cause.at(splitter.offset()))?;
        }
        if let Some(time) = splitter.first_time {
            engine.note_packet_time(time);
        }
        engine.run(splitter.tokens()).map_err(|cause| cause.at(splitter.offset()))?;
    }
    engine.finish().map_err(|cause| cause.at(splitter.offset()))?;
    Ok(splitter.cut_packet)
}

pub(super) fn count_packets(
    window: Window<'_>,
    architecture: Architecture,
) -> Result<u64, DecodeError> {
    let mut splitter = Splitter::new(window, architecture, Profile::default_for(architecture));
    let mut count = 0;
    while splitter.advance()? {
        count += std::hint::black_box(splitter.tokens()).len() as u64;
    }
    Ok(count)
}
