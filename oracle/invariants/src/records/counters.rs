//! The values of counters.

use rocprof_oracle_formats::Name;
use rustc_hash::FxHashMap;

use super::{Record, quoted};
use crate::role::Role;
use crate::rules::{ALL_COUNTERS_ZERO, COUNTER_VALUE, CYCLES};
use crate::violations::{Defect, Violations};

/// Hardware counters have at most 64 bits, so a value from here on is a negative number.
const WRAPPED: f64 = (1_u64 << 63) as f64;
/// Counting starts before a kernel and ends after it: by about 20 µs, in public runs.
const COUNTING_OVERHEAD_NS: f64 = 100_000.0;
/// A GPU boosts past the clock that it lists.
const BOOST: f64 = 1.5;
/// For files that have no table of agents.
const MAX_CLOCK_MHZ: u64 = 3000;
const MAX_CHIPLETS: u64 = 8;

/// One bit for each of the first 64 counters of a format.
pub(crate) type CounterSet = u64;

#[derive(Default)]
pub(super) struct Counters {
    bits: FxHashMap<Name, CounterSet>,
    records: u64,
    has_counted: bool,
}

impl Counters {
    pub(super) fn check(&mut self, record: &mut Record) -> CounterSet {
        let mut set = 0;
        for instances in record.event.counters.chunk_by(|a, b| a.name == b.name) {
            let name = &instances[0].name;
            set |= self.bit(name);
            let values = || instances.iter().map(|instance| instance.value);
            self.has_counted |= values().any(|value| value != 0.0);
            match values().find(|value| !(0.0..WRAPPED).contains(value)) {
                Some(value) => add_bad_value(record, name, value),
                None => check_cycles(record, name, values().sum()),
            }
        }
        self.records += u64::from(!record.event.counters.is_empty());
        set
    }

    fn bit(&mut self, name: &Name) -> CounterSet {
        self.bits.get(name).copied().unwrap_or_else(|| {
            let bit = CounterSet::checked_shl(1, self.bits.len() as u32);
            self.bits.extend(bit.map(|bit| (name.clone(), bit)));
            bit.unwrap_or(0)
        })
    }

    pub(super) fn finish(self, violations: &mut Violations) -> Option<Vec<Name>> {
        let mut names: Vec<_> = self.bits.into_keys().collect();
        names.sort();
        if self.records > 0 && !self.has_counted {
            let defect = Defect::new(&ALL_COUNTERS_ZERO, "every counter is 0");
            violations.add_many(defect, (Role::Counters, self.records), || {
                Vec::from_iter(names.iter().map(|name| quoted(name))).join(", ")
            });
        }
        (names.len() < CounterSet::BITS as usize).then_some(names)
    }
}

/// Streamed values have no sum for a dispatch, so each is judged alone.
pub(super) fn check_streamed(record: &mut Record) {
    let counters = &record.event.counters;
    if let Some(bad) = counters.iter().find(|it| !(0.0..WRAPPED).contains(&it.value)) {
        add_bad_value(record, &bad.name, bad.value);
    }
}

fn add_bad_value(record: &mut Record, name: &str, value: f64) {
    // Metrics such as `VALUBusy` are formulas, which may subtract. Hardware counters are in capitals.
    let is_metric = name.trim_end_matches("_sum").contains(|letter: char| letter.is_lowercase());
    let negative = Defect::new(&COUNTER_VALUE, "a counter is negative");
    let defect = match value {
        _ if !value.is_finite() => Defect::new(&COUNTER_VALUE, "a counter is not a number"),
        ..0.0 if is_metric => negative.warning(),
        ..0.0 => negative,
        _ => Defect::new(&COUNTER_VALUE, "a counter has wrapped"),
    };
    // Perfetto has the values on its kernels.
    let role = if record.role == Role::Kernel { Role::Counters } else { record.role };
    record.add_as(role, defect, format_args!("has {value} for {}", quoted(name)));
}

/// `cycles` is the sum over the chiplets.
fn check_cycles(record: &mut Record, name: &str, cycles: f64) {
    let is_clock = matches!(name.trim_end_matches("_sum"), "GRBM_COUNT" | "GRBM_GUI_ACTIVE");
    // Perfetto adds up the kernels of one call, or of the whole process.
    let times = record.event.start.zip(record.event.end).filter(|_| record.role == Role::Counters);
    let (true, Some((start @ 1.., end))) = (is_clock, times) else { return };
    let Some(duration) = end.checked_sub(start) else { return };
    let gpu = record.tables.agents.resolve(record.event.agent).device();
    let mhz = gpu.and_then(|gpu| gpu.clock_mhz).unwrap_or(MAX_CLOCK_MHZ);
    let chiplets = gpu.and_then(|gpu| gpu.chiplets).unwrap_or(MAX_CHIPLETS);
    let per_ns = mhz as f64 / 1000.0 * BOOST * chiplets as f64;
    if cycles > per_ns * (duration as f64 + COUNTING_OVERHEAD_NS) {
        let defect = Defect::new(&CYCLES, "there are more cycles than the clock gives");
        record.add(defect, format_args!("has {cycles} for {name} in {duration} ns at {mhz} MHz"));
    }
}
