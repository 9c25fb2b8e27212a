//! Sorts the differences of one trace by cause.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use rocprof_oracle_records::{Category, Info, Instruction, Pc, Records, Wave};
use rocprof_oracle_sqtt::Profile;
use rustc_hash::FxHashMap;

use super::cause::{Cause, Evidence};
use super::clock::Hypothesis;
use super::side::Side;
use super::spot::{Origin, Spot, issue_time};
use super::wave_pairs::pair_waves;
use crate::Trace;
use crate::compare::pairing::{Pairing, pair};
use crate::compare::record::{Fields, Frequency, GfxIp, Record, Value};

pub(super) struct Collector<'a> {
    trace: &'a Trace<'a>,
    hypotheses: [Hypothesis; 2],
    causes: BTreeMap<Cause, Found>,
}

struct Found {
    evidence: Evidence,
    first: Spot,
    instructions: FxHashMap<(Pc, Category), u64>,
}

impl<'a> Collector<'a> {
    pub(super) fn new(trace: &'a Trace<'a>, profiles: [Profile; 2]) -> Self {
        let hypotheses = [0, 1].map(|side| Hypothesis::new(trace, side, profiles[side]));
        Self { trace, hypotheses, causes: BTreeMap::new() }
    }

    pub(super) fn compare(&mut self, sides: &mut [Side; 2]) -> io::Result<()> {
        for pair in pair_waves(sides.each_ref().map(|side| &side.waves[..])) {
            match pair {
                [Some(old), Some(new)] => self.waves(&sides[0].load(old)?, &sides[1].load(new)?),
                [Some(old), None] => self.lone_wave(0, &sides[0].load(old)?),
                [None, Some(new)] => self.lone_wave(1, &sides[1].load(new)?),
                [None, None] => {}
            }
        }
        let both = sides.each_ref().map(|side| &side.records);
        self.records(both.map(|r| &r.occupancy[..]));
        self.records(both.map(|r| &r.perf_events[..]));
        self.records(both.map(|r| &r.shaderdata[..]));
        self.records(both.map(|r| &r.realtime[..]));
        self.records(both.map(|r| &r.other_simd[..]));
        self.records(both.map(|r| &r.events[..]));
        self.records(both.map(|r| &r.dispatches[..]));
        self.records(both.map(|r| &r.unknown[..]));
        self.records(both.map(|r| r.status.as_slice()));
        let majors = both.map(|r| r.gfxip.iter().copied().map(GfxIp).collect::<Vec<_>>());
        self.records(majors.each_ref().map(Vec::as_slice));
        let rates = |r: &Records| r.realtime_frequency.iter().copied().map(Frequency).collect();
        self.records(both.map(rates).each_ref().map(Vec::<Frequency>::as_slice));
        self.remarks(sides)
    }

    /// Each cause with its evidence and its earliest instance.
    pub(super) fn finish(mut self) -> impl Iterator<Item = (Cause, Evidence, Spot)> {
        self.attribute_to_time_packets();
        let Self { trace, causes, .. } = self;
        causes.into_iter().map(move |(cause, Found { mut evidence, first, instructions })| {
            for ((pc, category), count) in instructions {
                let text = pc.is_known().then(|| trace.isa().instruction_at(pc)).flatten();
                let mnemonic = text.as_ref().and_then(|found| found.text.split_whitespace().next());
                let name = mnemonic.map_or_else(|| format!("{category} with no PC"), str::to_owned);
                *evidence.mnemonics.entry(name).or_default() += count;
            }
            (cause, evidence, first)
        })
    }

    /// Joins all moved timestamps into one cause, if TIME packets explain them.
    fn attribute_to_time_packets(&mut self) {
        let shift = self.hypotheses.iter().find_map(|guess| guess.step().zip(guess.first_offset));
        let Some((step, offset)) = shift else { return };
        let moved = self.causes.extract_if(.., |cause, _| cause.is_of_time());
        let moved = Vec::from_iter(moved.map(|(_, found)| found));
        let count = moved.iter().map(|found| found.evidence.count).sum();
        if let Some(mut found) = moved.into_iter().min_by_key(|found| rank(&found.first)) {
            found.evidence.count = count;
            found.first.origin = Origin::Offset(offset);
            found.first.description.insert_str(0, "after this first TIME packet, ");
            self.causes.insert(Cause::TimeStep(step), found);
        }
    }

    /// Counts one difference at `time`.
    fn note(&mut self, cause: Cause, time: i64, spot: impl Fn() -> Spot) -> &mut Found {
        let found = self.causes.entry(cause).or_insert_with(|| Found {
            evidence: Evidence::default(),
            first: spot(),
            instructions: FxHashMap::default(),
        });
        if time < found.first.time || found.evidence.count < 64 && !found.first.pc.is_known() {
            let spot = spot();
            if rank(&spot) < rank(&found.first) {
                found.first = spot;
            }
        }
        found.evidence.count += 1;
        found
    }

    fn test_clock(&mut self, times: [i64; 2]) {
        self.hypotheses.iter_mut().for_each(|guess| guess.test(times));
    }

    fn records<R: Record>(&mut self, sides: [&[R]; 2]) {
        let Pairing { pairs, unpaired } = pair(sides[0], sides[1]);
        pairs.into_iter().for_each(|[old, new]| self.fields(old, new, [false; 2]));
        for (side, records) in unpaired.into_iter().enumerate() {
            for record in records {
                let time = record.key().time;
                let cause = Cause::Presence { kind: R::KIND.into(), is_new: side == 1 };
                self.note(cause, time, || {
                    Spot::of_record(side, R::KIND, time, format!("{} {}", R::KIND, record.line()))
                });
            }
        }
    }

    /// `with_last_instruction` is that of [`Cause::WaveEnd`].
    fn fields<R: Record>(&mut self, old: &R, new: &R, with_last_instruction: [bool; 2]) {
        let times = [old.key().time, new.key().time];
        match R::KIND {
            "wave" | "occupancy" | "shaderdata" | "other_simd" => self.test_clock(times),
            "realtime" => self.hypotheses.iter_mut().for_each(|guess| guess.sample(times)),
            _ => {}
        }
        if old == new {
            return;
        }
        let time = new.key().time;
        let pairs = old.fields().into_iter().zip(new.fields());
        for ((name, from), (_, to)) in pairs.filter(|(old, new)| old != new) {
            let is_lower =
                matches!((from, to), (Value::Number(from), Value::Number(to)) if to < from);
            let kind = R::KIND.into();
            let cause = match name {
                "end_time" => Cause::WaveEnd { is_lower, with_last_instruction },
                "time" | "begin_time" | "shader_clock" => {
                    Cause::Time { kind, name: name.into(), is_lower }
                }
                _ => Cause::Field { kind, name: name.into(), is_lower },
            };
            let words = || format!("{} at t={time}: {name} {from} -> {to}", R::KIND);
            let found = self.note(cause, time, || Spot::of_record(1, R::KIND, time, words()));
            found.evidence.add_values(from, to);
        }
    }

    fn lone_wave(&mut self, side: usize, wave: &Wave) {
        let (is_new, count) = (side == 1, wave.instructions.len());
        let presence = Cause::Presence { kind: Wave::KIND.into(), is_new };
        let cause = if count == 0 { Cause::EmptyWaves { is_new } } else { presence };
        let spot = || Spot::of_wave(side, wave, &format!("{count} instructions"));
        self.note(cause, wave.begin_time, spot);
    }

    fn waves(&mut self, old: &Wave, new: &Wave) {
        let last_end = |wave: &Wave| wave.instructions.last().map(Instruction::end);
        self.fields(old, new, [old, new].map(|wave| last_end(wave) == Some(wave.end_time)));
        if old.timeline != new.timeline {
            self.timelines(old, new);
        }
        if old.instructions == new.instructions {
            return;
        }
        let [before, after] = [old, new].map(|wave| wave.instructions.len() as u64);
        let mut pairs = before.min(after) as usize;
        if before != after {
            // Past a record that only one side has, equal indices mean nothing.
            let both = old.instructions.iter().zip(&new.instructions);
            pairs = both.take_while(|(a, b)| a.category() == b.category() && a.pc == b.pc).count();
            let (side, longer) = if before < after { (1, new) } else { (0, old) };
            let words = format!("the first to differ, of {before} -> {after}");
            let spot = || Spot::of_instruction(side, longer, pairs, &words);
            let found = self.note(
                Cause::InstructionCount { is_lower: after < before },
                longer.instructions[pairs].time,
                spot,
            );
            found.evidence.add_values(before.into(), after.into());
        }
        (0..pairs).for_each(|index| self.instructions([old, new], index));
    }

    fn timelines(&mut self, old: &Wave, new: &Wave) {
        let same = old.timeline.iter().zip(&new.timeline).take_while(|(a, b)| a == b).count();
        let entry = |wave: &Wave| match wave.timeline.get(same) {
            Some(entry) => format!("{} for {}", entry.state, entry.duration),
            None => "nothing".to_owned(),
        };
        let words = || format!("timeline entry {same}: {} -> {}", entry(old), entry(new));
        let found = self.note(Cause::Timeline, new.begin_time, || Spot::of_wave(1, new, &words()));
        for (wave, sign) in [(old, -1), (new, 1)] {
            for entry in &wave.timeline {
                let cycles = found.evidence.states.entry(entry.state).or_default();
                *cycles += sign * i64::from(entry.duration);
            }
        }
    }

    /// Time and duration follow from the issue, the stall and the rest, so only those are compared.
    fn instructions(&mut self, waves: [&Wave; 2], index: usize) {
        let [old, new] = waves.map(|wave| &wave.instructions[index]);
        let shift = |index: usize| {
            let [old, new] = waves.map(|wave| issue_time(&wave.instructions[index]));
            new.wrapping_sub(old)
        };
        // These two start where the instruction before them ends, and not at a packet.
        if ![Category::IMMED, Category::MESSAGE].contains(&new.category()) {
            self.test_clock([issue_time(old), issue_time(new)]);
        }
        let rest = |record: &Instruction| i64::from(record.duration) - i64::from(record.stall());
        let both = |value: &dyn Fn(&Instruction) -> Value| [value(old), value(new)];
        let aspects = [
            (Cause::Category(old.category(), new.category()), both(&|r| r.category().into())),
            (Cause::Pc(old.pc.is_known(), new.pc.is_known()), both(&|r| r.pc.into())),
            (Cause::Issue { is_lower: shift(index) < 0 }, both(&|r| issue_time(r).into())),
            (Cause::Stall { is_lower: new.stall() < old.stall() }, both(&|r| r.stall().into())),
            (Cause::Duration { is_lower: rest(new) < rest(old) }, both(&|r| rest(r).into())),
        ];
        let pc = if new.pc.is_known() { new.pc } else { old.pc };
        let spot = || {
            let pairs = old.fields().into_iter().zip(new.fields()).filter(|(old, new)| old != new);
            let words = pairs.map(|((name, from), (_, to))| format!("{name} {from} -> {to}"));
            Spot {
                pc,
                ..Spot::of_instruction(1, waves[1], index, &words.collect::<Vec<_>>().join(", "))
            }
        };
        // A stall that changes alone moves the issue and the rest, but no field besides itself.
        let is_shown = |cause: &Cause| match cause {
            Cause::Issue { .. } => old.time != new.time,
            Cause::Duration { .. } => old.duration != new.duration,
            _ => true,
        };
        let changed = aspects.into_iter().filter(|(it, [from, to])| from != to && is_shown(it));
        for (cause, [from, to]) in changed {
            // A shift carries on to later instructions. The one at which it arose is to blame.
            let is_inherited = cause.is_of_time() && index > 0 && shift(index - 1) == shift(index);
            let found = self.note(cause, issue_time(new), spot);
            found.evidence.add_values(from, to);
            if !is_inherited {
                *found.instructions.entry((pc, new.category())).or_default() += 1;
            }
        }
    }

    fn remarks(&mut self, sides: &mut [Side; 2]) -> io::Result<()> {
        let codes: BTreeSet<Info> = sides.iter().flat_map(|s| s.records.info.clone()).collect();
        for code in codes {
            let count = |side: &Side| side.records.info.iter().filter(|c| **c == code).count();
            let (old, new) = (count(&sides[0]), count(&sides[1]));
            if old == new {
                continue;
            }
            let (is_new, side) = (new > old, usize::from(new > old));
            let is_of_pcs = code == Info::STITCH_INCOMPLETE;
            let stop = if is_of_pcs { first_stop(side, &mut sides[side])? } else { None };
            let words = format!("reported {old} -> {new} times");
            let spot = stop.unwrap_or_else(|| Spot::of_record(side, Info::KIND, 0, words));
            let found = self.note(Cause::Remark { code, is_new }, 0, || spot.clone());
            found.evidence.count = old.abs_diff(new) as u64;
        }
        Ok(())
    }
}

/// The lowest is the best example: an instruction before other records, and then the earliest.
fn rank(spot: &Spot) -> (bool, i64) {
    (!spot.pc.is_known(), spot.time)
}

/// The last instruction with a PC in the first wave that loses them, or else that wave's first.
fn first_stop(side: usize, decode: &mut Side) -> io::Result<Option<Spot>> {
    let lacks_pc = |r: &Instruction| !r.pc.is_known() && r.category() != Category::CONTEXT;
    for index in 0..decode.waves.len() {
        let wave = decode.load(index)?;
        if let Some(stop) = wave.instructions.iter().position(lacks_pc) {
            let words = if stop == 0 { "it has no PC" } else { "those after it have no PC" };
            return Ok(Some(Spot::of_instruction(side, &wave, stop.saturating_sub(1), words)));
        }
    }
    Ok(None)
}
