//! Valid packets in orders that no hardware would write, and programs that they do not fit.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use rocprof_oracle_records::{Listing, Pc};
use rocprof_oracle_sqtt::Architecture;
use rocprof_oracle_sqtt::packet::{Field, Kind, Layout, Packet};

use super::dice::Dice;
use super::execution::scenario;
use super::free_packets::{Improviser, Piece, pieces};
use super::instruction_set::every_text;
use super::machine::{Machine, machine};
use super::program::{CodeObject, TEXT_START, code_objects};
use super::signal::Queue;
use super::{Case, encoded_case, registers, tracer};

/// Stitchers give up after this many instructions in a row that do not fit.
const PATIENCE: usize = 1000;

/// A change to an execution.
#[derive(Clone, Copy, Debug)]
enum Edit {
    Insert(Piece),
    /// Another packet takes the place of one, for the same wave.
    Replace(Piece),
    ChangeField,
    ChangeHeader,
    Repeat,
    Remove,
    Swap,
    /// Another instruction takes the place of one.
    Rewrite(&'static str),
    SwapInstructions,
    RemoveInstruction,
}

/// Executions with a few things changed, which keep a decoder on its usual paths up to the change.
pub(super) fn edited_executions(architecture: Architecture) -> impl Strategy<Value = Case> {
    use Edit::*;
    let edit = prop_oneof![
        5 => select(&[ChangeField, ChangeField, ChangeField, ChangeHeader, Repeat, Remove, Remove, Swap, SwapInstructions, SwapInstructions, RemoveInstruction][..]),
        3 => select(pieces(architecture)).prop_map(Insert),
        3 => select(every_text()).prop_map(Rewrite),
        2 => select(pieces(architecture)).prop_map(Replace),
    ];
    (scenario(architecture), vec(edit, 1..8)).prop_map(|(scenario, edits)| {
        let execution = scenario.run();
        let stream = tracer::trace(execution.machine, &execution.signals, execution.dice);
        let (mut packets, mut listing) = (stream.packets, execution.program.listing());
        let objects = &execution.program.objects;
        let mut improviser = Improviser::new(execution.machine, objects, &listing, stream.dice);
        for edit in edits {
            edit.apply(&mut packets, &mut listing, &mut improviser);
        }
        encoded_case(packets, listing)
    })
}

impl Edit {
    fn apply(
        self,
        packets: &mut Vec<Packet>,
        listing: &mut Listing,
        improviser: &mut Improviser<'_>,
    ) {
        // The header stays first.
        let at = 1 + improviser.dice.index(packets.len() - 1);
        let line = improviser.dice.index(listing.len());
        match (self, packets.get(at).copied()) {
            (Self::Insert(piece), _) => _ = packets.splice(at..at, improviser.piece(piece)),
            (Self::Replace(Piece::One(layout)), Some(old)) => {
                packets[at] = inherit(improviser, layout, old)
            }
            (Self::ChangeField, Some(old)) => packets[at] = improviser.vary(old),
            (Self::ChangeHeader, _) => packets[0] = improviser.vary(packets[0]),
            (Self::Repeat, Some(old)) => packets.insert(at, old),
            (Self::Remove, Some(_)) => _ = packets.remove(at),
            (Self::Swap, Some(_)) if at > 1 => packets.swap(at - 1, at),
            (Self::Rewrite(text), _) => edit_lines(listing, |lines| {
                lines.iter_mut().skip(line).take(1).for_each(|line| line.2 = text);
            }),
            (Self::SwapInstructions, _) if line > 0 => edit_lines(listing, |lines| {
                (lines[line].2, lines[line - 1].2) = (lines[line - 1].2, lines[line].2);
            }),
            (Self::RemoveInstruction, _) if line > 0 => {
                edit_lines(listing, |lines| _ = lines.remove(line))
            }
            _ => {}
        }
    }
}

fn inherit(improviser: &mut Improviser<'_>, layout: &'static Layout, old: Packet) -> Packet {
    [Field::Delta, Field::Simd, Field::Slot]
        .into_iter()
        .fold(improviser.packet(layout), |new, field| {
            old.get(field).map_or(new, |value| new.with(field, value))
        })
}

fn edit_lines(listing: &mut Listing, edit: impl FnOnce(&mut Vec<(Pc, u64, &str)>)) {
    let old = std::mem::take(listing);
    let mut lines = old.iter().collect();
    edit(&mut lines);
    lines.into_iter().for_each(|(pc, size, text)| listing.insert(pc, size, text));
}

/// Any packets after a start that gives them waves to act on, beside a program of any instructions.
pub(super) fn free_streams(architecture: Architecture) -> impl Strategy<Value = Case> {
    let (texts, pieces) =
        (vec(select(every_text()), 0..40), vec(select(pieces(architecture)), 0..120));
    (machine(architecture), code_objects(), texts, pieces, Dice::strategy()).prop_map(
        |(machine, objects, texts, pieces, mut dice)| {
            let listing = straight_listing(objects[0], texts, &mut dice);
            let mut improviser = Improviser::new(machine, &objects, &listing, dice);
            let mut packets = opening(machine, objects[0], &mut improviser);
            for piece in pieces {
                packets.extend(improviser.piece(piece));
            }
            for slot in 0..improviser.dice.below(4) {
                packets.push(improviser.of_kind(Kind::WaveEnd).with(Field::Slot, slot));
            }
            encoded_case(packets, listing)
        },
    )
}

fn straight_listing(object: CodeObject, mut texts: Vec<&'static str>, dice: &mut Dice) -> Listing {
    if dice.one_in(300) {
        let at = dice.index(texts.len().min(4));
        let filler = dice.pick(&["s_mov_b32 s0, 0", "ds_nop", "s_delay_alu instid0(NO_DEP)"]);
        texts.splice(at..at, std::iter::repeat_n(filler, PATIENCE - 4 + dice.index(8)));
    }
    let mut listing = Listing::default();
    for (offset, text) in (TEXT_START..).step_by(4).zip(texts) {
        listing.insert(object.pc(offset), 4, text);
    }
    listing
}

/// A header and, most of the time, markers, an entry address and a few waves.
fn opening(machine: Machine, object: CodeObject, improviser: &mut Improviser<'_>) -> Vec<Packet> {
    let mut packets = vec![machine.header(&mut improviser.dice)];
    while improviser.dice.one_in(4) {
        packets[0] = improviser.vary(packets[0]);
    }
    if !improviser.dice.one_in(8) {
        packets.extend(improviser.userdata(registers::MARKERS, &[registers::MAGIC]));
    }
    if object.id != 0 {
        packets.extend(improviser.userdata(registers::MARKERS, &registers::load(object)));
    }
    if !improviser.dice.one_in(8) {
        packets.extend(registers::entry(
            machine.architecture,
            Queue::default(),
            object.base + TEXT_START,
        ));
    }
    for slot in 0..improviser.dice.pick(&[0, 1, 2, 2, 3, 3, 3, 3]) {
        packets.push(improviser.of_kind(Kind::WaveStart).with(Field::Slot, slot));
    }
    packets
}
