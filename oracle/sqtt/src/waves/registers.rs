//! Register writes: where waves start, and what the runtime tells the decoder through them.

use rocprof_oracle_records::{Dispatch, EventKind, Pc};

use super::code_objects::CodeObjects;
use crate::Architecture;
use crate::profile::{Switch, Switches};

/// The register through which the runtime sends markers.
pub(super) const MARKER_REGISTER: u64 = 0xc342;
/// The compute register that is written when a dispatch has launched its last wave. Its number is
/// that of the hardware's register map: upstream's source gave only its name.
pub(super) const DISPATCH_END_REGISTER: u64 = 0x7e;
/// `\0ROC`: markers follow.
const MARKERS_ON: u32 = 0x434f_5200;

/// Whether a write to this register can change a record on gfx10 and later. It must hold for every
/// address that [`Registers::write_compute`] keeps.
#[inline(always)]
pub(super) fn is_heeded(address: u64) -> bool {
    matches!(address, 0x07..=0x13 | MARKER_REGISTER | DISPATCH_END_REGISTER)
}

/// One of the eight queues of work, each of which has its own registers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pipe {
    pub(super) me: u8,
    pub(super) pipe: u8,
}

impl Pipe {
    pub(super) fn index(self) -> usize {
        usize::from((self.me & 1) << 2 | self.pipe & 3)
    }
}

/// A 64-bit value that is written in two halves.
#[derive(Clone, Copy, Default)]
struct Halves {
    low: u32,
    high: u32,
}

impl Halves {
    fn get(self) -> u64 {
        u64::from(self.high) << 32 | u64::from(self.low)
    }
}

#[derive(Clone, Copy, Default)]
struct PipeRegisters {
    program: Halves,
    object_id: Halves,
    object_address: Halves,
    object_size: Halves,
}

/// What the next write to the marker register is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Expected {
    #[default]
    Switch,
    Header,
    Payload(u32),
}

/// What a marker changed, where that concerns others.
pub(super) enum Marker {
    CodeObject(EventKind, u64),
    CounterInterval(i64),
}

#[derive(Default)]
pub(super) struct Registers {
    pub(super) code_objects: CodeObjects,
    /// In hertz; 0 until it is announced.
    pub(super) realtime_frequency: u64,
    pipes: [PipeRegisters; 8],
    expected: Expected,
    knows_agent: bool,
    thread_dims: [u32; 3],
    resources: [u32; 2],
}

impl Registers {
    pub(super) fn new(switches: Switches) -> Self {
        let knows_agent = !switches.has(Switch::MarkersAlwaysOn);
        let expected = if knows_agent { Expected::Switch } else { Expected::Header };
        Self { knows_agent, expected, code_objects: CodeObjects::new(switches), ..Self::default() }
    }

    pub(super) fn write_compute(&mut self, pipe: Pipe, address: u64, value: u32) {
        let own = &mut self.pipes[pipe.index()];
        match address {
            0x07..=0x09 => self.thread_dims[address as usize - 0x07] = value,
            0x0c => own.program.low = value,
            0x0d => own.program.high = value,
            0x12 | 0x13 => self.resources[address as usize - 0x12] = value,
            _ => {}
        }
    }

    /// Where the waves that `pipe` launches begin.
    #[inline(always)]
    pub(super) fn entry(&self, pipe: Pipe) -> Pc {
        let own = &self.pipes[pipe.index()];
        let address = own.program.get() << 8 & ((1 << 48) - 1);
        self.code_objects.place(address)
    }

    pub(super) fn markers_are_on(&self) -> bool {
        self.expected != Expected::Switch
    }

    pub(super) fn write_marker(&mut self, pipe: Pipe, value: u32) -> Option<Marker> {
        match std::mem::replace(&mut self.expected, Expected::Header) {
            Expected::Switch if value == MARKERS_ON => None,
            _ if value == MARKERS_ON && !self.knows_agent => None,
            Expected::Switch => {
                self.expected = Expected::Switch;
                None
            }
            Expected::Header => self.marker_header(value),
            Expected::Payload(part) => self.marker_payload(pipe, part, value),
        }
    }

    fn marker_header(&mut self, word: u32) -> Option<Marker> {
        const CODE_OBJECT: u32 = 4;
        const AGENT: u32 = 6;
        match (word & 0xff, word >> 8 & 0xf, word >> 12) {
            // Part 7 is how AMD's decoder says "a header comes next".
            (CODE_OBJECT, part, 0) if part != 7 || !self.knows_agent => {
                self.expected = Expected::Payload(part)
            }
            (AGENT, 0, kilohertz) => self.realtime_frequency = u64::from(kilohertz) * 1000,
            (AGENT, 1, cycles) if self.knows_agent => {
                return Some(Marker::CounterInterval(cycles.into()));
            }
            _ => {}
        }
        None
    }

    fn marker_payload(&mut self, pipe: Pipe, part: u32, value: u32) -> Option<Marker> {
        let own = &mut self.pipes[pipe.index()];
        match part {
            0 => return self.apply_marker(pipe, value),
            1 => own.object_size.low = value,
            2 => own.object_address.low = value,
            3 => own.object_address.high = value,
            4 => own.object_size.high = value,
            5 => own.object_id.low = value,
            6 => own.object_id.high = value,
            _ => {}
        }
        None
    }

    fn apply_marker(&mut self, pipe: Pipe, tail: u32) -> Option<Marker> {
        let own = self.pipes[pipe.index()];
        let (unloads, preloaded) = (tail & 1 != 0, tail & 2 != 0);
        let id = if tail >> 2 == 0 { own.object_id.get() } else { u64::from(tail >> 2) };

        if unloads {
            let was_loaded = self.code_objects.unload(id);
            was_loaded.then_some(Marker::CodeObject(EventKind::CODE_OBJECT_UNLOAD, id))
        } else {
            let (address, size) = (own.object_address.get(), own.object_size.get());
            let is_new = self.code_objects.load(id, address, size, preloaded);
            is_new.then_some(Marker::CodeObject(EventKind::CODE_OBJECT_LOAD, id))
        }
    }

    /// The kernel that `pipe` launches with the registers as they are. `has_large_lds`: LDS comes
    /// in blocks of 1,280 bytes, not 512.
    pub(super) fn dispatch(
        &self,
        architecture: Architecture,
        has_large_lds: bool,
        pipe: Pipe,
        time: i64,
    ) -> Dispatch {
        let [first, second] = self.resources;
        let scale = if architecture == Architecture::Gfx1250 { 2 } else { 1 };
        let flags = [first >> 10, first >> 11, first >> 14, second];
        Dispatch {
            time,
            me: pipe.me,
            pipe: pipe.pipe,
            user_sgprs: (second >> 1 & 0x1f) as u16,
            flags: flags.iter().rev().fold(0, |all, flag| all << 1 | (flag & 1) as i32),
            vgprs: ((first & 0x3f) * 8 + 8) * scale,
            sgprs: if architecture == Architecture::Gfx9 {
                (first >> 7 & 7) * 16 + 16
            } else {
                128
            },
            lds_size: (second >> 15 & 0x1ff) * if has_large_lds { 1280 } else { 512 } * scale,
            thread_dims: self.thread_dims,
            entry: self.entry(pipe),
            ..Dispatch::default()
        }
    }
}
