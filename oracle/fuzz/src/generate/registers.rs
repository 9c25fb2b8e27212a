//! The register writes by which a runtime talks to a decoder.

use rocprof_oracle_sqtt::Architecture;
use rocprof_oracle_sqtt::packet::{Field, Kind, Packet};

use super::program::{CodeObject, OBJECT_BYTES};
use super::signal::Queue;

pub(super) const DISPATCH_INITIATOR: u64 = 0x00;
pub(super) const ENTRY_LOW: u64 = 0x0c;
pub(super) const ENTRY_HIGH: u64 = 0x0d;
/// Thread counts, the dispatch packet's address, the resource words and a register without effect.
pub(super) const DISPATCH_SETTINGS: &[u64] =
    &[0x07, 0x08, 0x09, 0x0e, 0x0f, 0x12, 0x13, 0x2d, 0x7f];
/// USERDATA2, which carries markers.
pub(super) const MARKERS: u64 = 0xc342;
/// USERDATA3, which carries gfx9's readings of the constant-rate clock.
pub(super) const CLOCK: u64 = 0xc343;

/// `\0ROC`: until it is written to [`MARKERS`], nothing else there counts.
pub(super) const MAGIC: u32 = 0x434f_5200;
/// Announces the three words of a reading on [`CLOCK`].
pub(super) const CLOCK_READING: u32 = 5;

const CODE_OBJECT_OPCODE: u32 = 4;
const AGENT_OPCODE: u32 = 6;

/// A write to one of the compute registers.
pub(super) fn compute(
    architecture: Architecture,
    queue: Queue,
    address: u64,
    value: u32,
) -> Packet {
    let kind = if architecture == Architecture::Gfx9 { Kind::RegCs } else { Kind::Reg };
    write(architecture, kind, queue, address, value).with(Field::Compute, 1)
}

/// A write to [`MARKERS`] or [`CLOCK`].
pub(super) fn userdata(
    architecture: Architecture,
    queue: Queue,
    address: u64,
    value: u32,
) -> Packet {
    write(architecture, Kind::Reg, queue, address, value)
}

/// The writes that set where the waves of `queue` begin.
pub(super) fn entry(architecture: Architecture, queue: Queue, address: u64) -> [Packet; 2] {
    [(ENTRY_LOW, 8), (ENTRY_HIGH, 40)]
        .map(|(register, shift)| compute(architecture, queue, register, (address >> shift) as u32))
}

fn write(architecture: Architecture, kind: Kind, queue: Queue, address: u64, value: u32) -> Packet {
    let me = queue.me ^ u8::from(architecture == Architecture::Gfx9);
    super::packet(architecture, kind)
        .with(Field::Me, me.into())
        .with(Field::Pipe, queue.pipe.into())
        .with(Field::Valid, 1)
        .with(Field::Address, address)
        .with(Field::Value, value.into())
}

/// The marker words that announce a load.
pub(super) fn load(object: CodeObject) -> Vec<u32> {
    let mut words = [halves(1, 4, OBJECT_BYTES), halves(2, 3, object.base)].concat();
    words.extend(apply(object.id, u32::from(object.preloaded) << 1));
    words
}

/// The marker words that announce an unload.
pub(super) fn unload(id: u64) -> Vec<u32> {
    apply(id, 1)
}

pub(super) fn realtime_frequency(kilohertz: u32) -> u32 {
    marker_header(AGENT_OPCODE, 0) | kilohertz << 12
}

pub(super) fn counter_interval(cycles: u32) -> u32 {
    marker_header(AGENT_OPCODE, 1) | cycles << 12
}

/// The end of a code object marker, which holds the id if that fits.
fn apply(id: u64, flags: u32) -> Vec<u32> {
    let tail = marker_header(CODE_OBJECT_OPCODE, 0);
    if id < 1 << 30 {
        vec![tail, (id as u32) << 2 | flags]
    } else {
        [&halves(5, 6, id)[..], &[tail, flags]].concat()
    }
}

fn halves(low_type: u32, high_type: u32, value: u64) -> [u32; 4] {
    let [low, high] = [low_type, high_type].map(|kind| marker_header(CODE_OBJECT_OPCODE, kind));
    [low, value as u32, high, (value >> 32) as u32]
}

fn marker_header(opcode: u32, kind: u32) -> u32 {
    opcode | kind << 8
}
