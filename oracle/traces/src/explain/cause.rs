//! The explanations, and their wording.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_findings::counted;
use rocprof_oracle_records::{Category, Info, Summary, WaveState};
use serde::{Deserialize, Serialize};

use super::side::Side;
use crate::Compared;
use crate::compare::record::Value;

/// How many mnemonics or pairs of values a sentence lists.
const LISTED: usize = 3;

type Name = Cow<'static, str>;

/// What differences are grouped by, in the order of the report. Numbers that fall and numbers that
/// rise seldom do so for one reason, so `is_lower` keeps them apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Cause {
    /// Every TIME packet adds this much more to the clock.
    TimeStep(i64),
    Remark {
        code: Info,
        is_new: bool,
    },
    /// Records of this type that only one side has.
    Presence {
        kind: Name,
        is_new: bool,
    },
    /// The same for waves with no instruction.
    EmptyWaves {
        is_new: bool,
    },
    Field {
        kind: Name,
        name: Name,
        is_lower: bool,
    },
    InstructionCount {
        is_lower: bool,
    },
    Category(Category, Category),
    /// Whether the old and the new instruction have a PC.
    Pc(bool, bool),
    /// Instructions issue at other times, and TIME packets do not explain it.
    Issue {
        is_lower: bool,
    },
    WaveEnd {
        is_lower: bool,
        /// Whether the old and the new wave end when their last instruction does.
        with_last_instruction: [bool; 2],
    },
    /// The same for another timestamp of a record.
    Time {
        kind: Name,
        name: Name,
        is_lower: bool,
    },
    Stall {
        is_lower: bool,
    },
    /// The duration less the stall.
    Duration {
        is_lower: bool,
    },
    Timeline,
}

/// What the differences with one cause have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Evidence {
    pub(super) count: u64,
    /// The first few distinct pairs of old and new values.
    values: BTreeSet<(Value, Value)>,
    /// The least and the greatest change of a number.
    range: Option<(i128, i128)>,
    /// How many of the instructions have each mnemonic, or each category where there is no PC.
    pub(super) mnemonics: BTreeMap<String, u64>,
    /// The change of the time spent in each state.
    pub(super) states: BTreeMap<WaveState, i64>,
}

impl Evidence {
    pub(super) fn add_values(&mut self, old: Value, new: Value) {
        if self.values.len() <= LISTED {
            self.values.insert((old, new));
        }
        if let (Value::Number(old), Value::Number(new)) = (old, new) {
            self.widen((new - old, new - old));
        }
    }

    fn widen(&mut self, (least, most): (i128, i128)) {
        let known = self.range.unwrap_or((least, most));
        self.range = Some((known.0.min(least), known.1.max(most)));
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.count += other.count;
        other.values.into_iter().for_each(|(old, new)| self.add_values(old, new));
        other.range.into_iter().for_each(|range| self.widen(range));
        other.mnemonics.into_iter().for_each(|(k, n)| *self.mnemonics.entry(k).or_default() += n);
        other.states.into_iter().for_each(|(k, n)| *self.states.entry(k).or_default() += n);
    }

    /// `4 lower` or `1 to 9 higher`.
    fn amount(&self) -> String {
        match self.range {
            Some((least, most)) if least == most => format!("{} {}", least.abs(), direction(least)),
            Some((least @ 1.., most)) => format!("{least} to {most} higher"),
            Some((least, most)) => format!("{} to {} lower", -most, -least),
            None => "different".into(),
        }
    }

    fn values(&self) -> String {
        let pairs = self.values.iter().map(|(old, new)| format!("{old} -> {new}"));
        if self.values.len() > LISTED { format!("is {}", self.amount()) } else { list(pairs) }
    }

    /// `all s_barrier`, `all global_*`, or the most frequent.
    fn instructions(&self) -> String {
        let mut names: Vec<_> = self.mnemonics.iter().collect();
        let family = |name: &str| name.split_once('_').map(|(family, _)| family.to_owned());
        let families: BTreeSet<_> = names.iter().map(|(name, _)| family(name)).collect();
        match (&names[..], families.first()) {
            ([(only, _)], _) => format!("all {only}"),
            (_, Some(Some(family))) if families.len() == 1 && family.len() > 1 => {
                format!("all {family}_*")
            }
            _ => {
                names.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
                let top = names.iter().take(LISTED).map(|(name, count)| format!("{count} {name}"));
                let more = if names.len() > LISTED { " and others" } else { "" };
                format!("of them {}{more}", list(top))
            }
        }
    }
}

/// What one engine gave for all traces.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Totals {
    records: BTreeMap<Name, u64>,
    instructions: u64,
    stitched: u64,
    stall: u64,
    duration: i64,
}

impl Totals {
    pub(super) fn of(side: &Side) -> Self {
        let Side { records, summary, .. } = side;
        let records = [
            ("wave", side.waves.len()),
            ("occupancy", records.occupancy.len()),
            ("perf_event", records.perf_events.len()),
            ("shaderdata", records.shaderdata.len()),
            ("realtime", records.realtime.len()),
            ("other_simd", records.other_simd.len()),
            ("event", records.events.len()),
            ("dispatch", records.dispatches.len()),
            ("unknown", records.unknown.len()),
            ("gfxip", records.gfxip.len()),
            ("rt_frequency", records.realtime_frequency.len()),
        ];
        let Summary { instructions, stitched, stall, duration, .. } = *summary;
        let records = records.map(|(kind, count)| (kind.into(), count as u64)).into();
        Self { records, instructions, stitched, stall, duration }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        other.records.into_iter().for_each(|(k, n)| *self.records.entry(k).or_default() += n);
        self.instructions += other.instructions;
        self.stitched += other.stitched;
        self.stall += other.stall;
        self.duration = self.duration.wrapping_add(other.duration);
    }

    pub(super) fn count(&self, kind: &str) -> u64 {
        self.records.get(kind).copied().unwrap_or(0)
    }

    pub(super) fn compared(&self) -> Compared {
        let waves = self.count("wave");
        let records = self.records.values().sum();
        Compared { waves, instructions: self.instructions, records }
    }
}

impl Cause {
    /// Whether it is about timestamps, which a change of the clock would explain.
    pub(super) fn is_of_time(&self) -> bool {
        matches!(self, Self::Issue { .. } | Self::WaveEnd { .. } | Self::Time { .. })
    }

    pub(super) fn kind(&self) -> String {
        let presence = |is_new: &bool| if *is_new { "added" } else { "removed" };
        match self {
            Self::TimeStep(_) | Self::Issue { .. } | Self::WaveEnd { .. } | Self::Time { .. } => {
                "time".into()
            }
            Self::Remark { is_new, .. } => format!("info.{}", presence(is_new)),
            Self::Presence { kind, is_new } => format!("{kind}.{}", presence(is_new)),
            Self::EmptyWaves { is_new } => format!("wave.{}", presence(is_new)),
            Self::Field { kind, name, .. } => format!("{kind}.{name}"),
            Self::InstructionCount { .. } => "wave.instructions".into(),
            Self::Category(..) => "instruction.category".into(),
            Self::Pc(..) => "instruction.pc".into(),
            Self::Stall { .. } => "instruction.stall".into(),
            Self::Duration { .. } => "instruction.duration".into(),
            Self::Timeline => "wave.timeline".into(),
        }
    }

    pub(super) fn describe(&self, evidence: &Evidence, [old, new]: &[Totals; 2]) -> String {
        let count = |noun: &str| counted(evidence.count, noun);
        let delivered =
            |is_new: &bool| if *is_new { "now delivered" } else { "no longer delivered" };
        let (amount, which) = (evidence.amount(), evidence.instructions());
        let (instructions, waves) = (count("instruction"), count("wave"));
        match self {
            Self::TimeStep(step) => format!(
                "every timestamp after a TIME packet is {} {}, for each such packet before it ({})",
                step.unsigned_abs(),
                direction((*step).into()),
                count("timestamp")
            ),
            Self::Remark { code, is_new } => {
                let now = if *is_new { "now" } else { "no longer" };
                format!("{code} {now} reported ({})", count("time"))
            }
            Self::Presence { kind, is_new } => {
                let (records, totals) =
                    (count(&format!("{kind} record")), [old, new].map(|t| t.count(kind)));
                format!("{records} {} (total {} -> {})", delivered(is_new), totals[0], totals[1])
            }
            Self::EmptyWaves { is_new } => {
                format!("{waves} with no instructions {}", delivered(is_new))
            }
            Self::Field { kind, name, .. } => {
                format!("{}: {name} {}", count(&format!("{kind} record")), evidence.values())
            }
            Self::InstructionCount { .. } => format!(
                "{waves}: the number of instructions is {amount} (total {} -> {})",
                old.instructions, new.instructions
            ),
            Self::Category(from, to) => format!("{instructions} {from} -> {to}, {which}"),
            Self::Pc(true, true) => format!("{instructions} at another PC, {which}"),
            Self::Pc(had, _) => format!(
                "{instructions} {} a PC ({} -> {} stitched), {which}",
                if *had { "no longer with" } else { "now with" },
                old.stitched,
                new.stitched
            ),
            Self::Issue { .. } => format!(
                "{instructions}: the time of issue is {amount}; the shift starts or changes at {}, {which}",
                counted(evidence.mnemonics.values().sum(), "instruction")
            ),
            Self::WaveEnd { with_last_instruction, .. } => {
                let relation = match with_last_instruction {
                    [true, true] => "moves with",
                    [false, true] => "now is",
                    [true, false] => "no longer is",
                    [false, false] => "still is not",
                };
                format!(
                    "{waves}: end_time is {amount}, and {relation} the end of the last instruction"
                )
            }
            Self::Time { kind, name, .. } => {
                format!("{}: {name} is {amount}", count(&format!("{kind} record")))
            }
            Self::Stall { .. } => format!(
                "{instructions}: stall is {amount} (total stall {} -> {}), {which}",
                old.stall, new.stall
            ),
            Self::Duration { .. } => format!(
                "{instructions}: duration less stall is {amount} (total duration {} -> {}), {which}",
                old.duration, new.duration
            ),
            Self::Timeline => {
                let states = evidence.states.iter().filter(|(_, cycles)| **cycles != 0);
                match list(states.map(|(state, cycles)| format!("{state} {cycles:+}"))).as_str() {
                    "" => {
                        format!("{waves}: the timeline changes, with the same time in each state")
                    }
                    states => format!("{waves}: the timeline changes by {states} cycles"),
                }
            }
        }
    }
}

fn direction(change: i128) -> &'static str {
    if change < 0 { "lower" } else { "higher" }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
