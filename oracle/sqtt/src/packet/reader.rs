//! Packets one at a time, each with its place and time.

use std::io::Read;

use super::clock::Resets;
use super::dispatch::Dispatch;
use super::window::Window;
use super::{Kind, Layout, Packet};
use crate::architecture::HEADER_BYTES;
use crate::error::{Cause, DecodeError};
use crate::{Architecture, Behaviours, Profile};

/// The longest packet, in units of 4 bits.
const MAX_PACKET_NIBBLES: u64 = 18;

/// A packet in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Located {
    /// The packet. Bits past the end of the trace are zero.
    pub packet: Packet,
    /// Where it starts, in bits.
    pub bit_offset: u64,
    /// How many of its bits the trace holds: fewer than all only where it is cut off.
    pub bits_present: u8,
    /// The clock, after the packet's own delta.
    pub time: i64,
}

/// Splits a trace into packets, padding included, so that no bit is left out.
///
/// After an error the iteration ends.
pub struct Reader<'a> {
    window: Window<'a>,
    architecture: Architecture,
    table: &'static Dispatch,
    position: u64,
    clock: i64,
    resets: Resets,
    /// The layout that an odd tag has here, if the packet before can be extended.
    extension: Option<&'static Layout>,
    failed: bool,
}

/// Reads the header, and leaves it covered.
pub(crate) fn detect(window: &mut Window<'_>) -> Result<Architecture, DecodeError> {
    window.cover(0, 2 * HEADER_BYTES as u64 + 1)?;
    let length = window.end() / 2;
    if length < HEADER_BYTES as u64 {
        return Err(Cause::NoPackets(length).at(length));
    }
    Architecture::detect(window.bytes_from(0))
        .ok_or_else(|| Cause::UnknownHeader(window.bits(0) as u64).at(0))
}

impl<'a> Reader<'a> {
    /// Starts at the header. `profile` changes only the times.
    pub fn new(input: impl Read + 'a, profile: Profile) -> Result<Self, DecodeError> {
        Self::with_behaviours(input, profile.into())
    }

    pub(crate) fn with_behaviours(
        input: impl Read + 'a,
        behaviours: Behaviours,
    ) -> Result<Self, DecodeError> {
        let mut window = Window::new(input);
        let architecture = detect(&mut window)?;
        let switches = behaviours.on(architecture);
        Ok(Self {
            window,
            architecture,
            table: Dispatch::get(architecture, switches),
            position: 0,
            clock: 0,
            resets: Resets::new(switches),
            extension: None,
            failed: false,
        })
    }

    /// The architecture that the header announces.
    pub fn architecture(&self) -> Architecture {
        self.architecture
    }

    fn read(&mut self) -> Result<Option<Located>, DecodeError> {
        let position = self.position;
        self.window.cover(position, position + MAX_PACKET_NIBBLES)?;
        let Some(left @ 1..) = self.window.end().checked_sub(position) else { return Ok(None) };
        let bits = self.window.bits(position);
        let layout = match (self.architecture, position, self.extension) {
            (Architecture::Gfx9, 0, _) => Packet::header(Architecture::Gfx9).layout(),
            (_, _, Some(extension)) if bits & 1 == 1 => extension,
            _ => self.advance_clock(bits as u64)?,
        };
        match layout.kind {
            Kind::WaveStartExt => self.extension = Layout::of(self.architecture, Kind::Extension),
            Kind::Nop | Kind::Extension => {}
            _ => self.extension = None,
        }
        self.position += u64::from(layout.bits / 4);
        Ok(Some(Located {
            packet: Packet::from_bits(layout, bits),
            bit_offset: 4 * position,
            bits_present: u64::from(layout.bits).min(4 * left) as u8,
            time: self.clock,
        }))
    }

    fn advance_clock(&mut self, word: u64) -> Result<&'static Layout, DecodeError> {
        let first_byte = usize::from(word as u8);
        let (layout, step) = (self.table.layouts[first_byte], &self.table.steps[first_byte]);
        self.clock = match (self.architecture, layout.kind) {
            (Architecture::Gfx9, kind) if Resets::concerns(kind, word) => self.resets.apply(
                self.table,
                &mut self.window,
                self.position,
                self.clock,
                |_, _| Ok(()),
            )?,
            (_, Kind::Timestamp) => self.clock.wrapping_add(self.table.timestamp.read(word).delta),
            _ => self.clock.wrapping_add(step.delta(word)),
        };
        Ok(layout)
    }
}

impl Iterator for Reader<'_> {
    type Item = Result<Located, DecodeError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        self.read().inspect_err(|_| self.failed = true).transpose()
    }
}
