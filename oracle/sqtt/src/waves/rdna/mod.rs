//! gfx10 and later: one SIMD is traced, and an instruction takes one packet.
//!
//! The packets of up to 32 waves are interleaved in an order that the CPU's branch predictor cannot
//! learn, so decoding is done in three stages that have almost no branch:
//!
//! 1. [`split`] finds the packets and keeps the clock, with the vector code of [`scan`] for short
//!    packets. Each packet that does more than move the clock becomes a [`token`]: bits and a time.
//! 2. The [`engine`] handles rare tokens (wave starts, register writes) at once. A common token (an
//!    instruction, or a wave becoming ready) becomes a wave [`event`] in the queue of its wave slot.
//!    The [`packet_cache`] keeps that result, so later packets with the same bits skip the engine.
//! 3. A queue is drained when it is full or its wave is needed. The [`wave`] then turns the queued
//!    events into instruction records and timeline entries, up to 64 events at a time.
//!
//! [`format`] and [`ops`] hold what depends on the header: field positions, and what each op means.

mod engine;
mod event;
mod format;
mod ops;
mod packet_cache;
mod queues;
mod scan;
mod slots;
mod split;
mod tail;
mod token;
mod wave;

use super::output::Output;
use crate::packet::window::Window;
use crate::profile::Switches;
use crate::{Architecture, DecodeError};
use engine::Engine;
use split::Splitter;

const ROUNDS_BETWEEN_LIMIT_CHECKS: u32 = 16;

pub(super) fn decode(
    window: Window<'_>,
    architecture: Architecture,
    switches: Switches,
    output: Output<'_>,
) -> Result<Option<u64>, DecodeError> {
    let mut engine = Engine::new(architecture, switches, output);
    let mut splitter = Splitter::new(window, architecture, switches);
    let mut rounds = 0u32;
    while splitter.advance()? {
        rounds = rounds.wrapping_add(1);
        if rounds.is_multiple_of(ROUNDS_BETWEEN_LIMIT_CHECKS) {
            engine.check_limits().map_err(|cause| cause.at(splitter.offset()))?;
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
    let switches = Switches::of(crate::Profile::default_for(architecture));
    let mut splitter = Splitter::new(window, architecture, switches);
    let mut count = 0;
    while splitter.advance()? {
        count += std::hint::black_box(splitter.tokens()).len() as u64;
    }
    Ok(count)
}
