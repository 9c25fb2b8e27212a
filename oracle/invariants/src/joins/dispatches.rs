//! The kernel, counter records and PC samples of each dispatch, against each other.

use std::collections::BTreeMap;

use rocprof_oracle_findings::Examples;
use rocprof_oracle_sort::Sorted;

use super::dispatch_entries::{Entry, Launch, Samples};
use crate::processes::Processes;
use crate::records::{CLOCK_SKEW, CounterSet};
use crate::role::Role;
use crate::rules::{
    COUNTER_KERNEL, DISPATCH_GAP, MISSING_COUNTERS, REPEATED_TIMES, REPLAY_PASSES, SAMPLE_KERNEL,
};
use crate::violations::{Defect, Excuse, Violations};

/// Further combinations of agent, counters and passes are not compared.
const MAX_COMBINATIONS: usize = 1 << 10;
const NARROWEST_WAVE: u64 = 32;

/// What the files that the entries came from may do.
#[derive(Clone, Copy)]
pub(super) struct Files {
    /// Kernels and counters are in files of their own, which may be from different executions.
    pub(super) may_be_unrelated: bool,
    /// A converter's time window may have cut off the first dispatches.
    pub(super) may_start_late: bool,
}

/// What has been met of one dispatch.
#[derive(Default)]
struct Dispatch {
    process: u64,
    id: u64,
    kernels: u64,
    /// The first, with its workgroups along each axis.
    kernel: Option<(Launch, [u64; 3])>,
    /// The first.
    counters: Option<Launch>,
    counter_set: CounterSet,
    passes: u64,
}

struct Walk<'a> {
    files: Files,
    processes: &'a Processes,
    violations: &'a mut Violations,
    dispatch: Dispatch,
    /// The last dispatch of the process that had a kernel or counters.
    previous: Option<(u64, Launch)>,
    /// The dispatches with each process, agent, number of passes and set of counters.
    combinations: BTreeMap<(u64, Option<u64>, u64, CounterSet), Examples>,
}

pub(super) fn check(
    entries: &Sorted<4>,
    files: Files,
    processes: &Processes,
    violations: &mut Violations,
) {
    let (dispatch, combinations) = Default::default();
    let mut walk = Walk { files, processes, violations, dispatch, previous: None, combinations };
    entries.cursor().for_each_entry(|key, bytes| {
        let [process, id, ..] = *key;
        if (process, id) != (walk.dispatch.process, walk.dispatch.id) {
            walk.end_dispatch();
            walk.previous.take_if(|_| process != walk.dispatch.process);
            walk.dispatch = Dispatch { process, id, ..Dispatch::default() };
        }
        match Entry::unpack(*key, bytes) {
            Entry::Kernel(launch, groups) => {
                walk.dispatch.kernels += 1;
                walk.dispatch.kernel.get_or_insert((launch, groups));
            }
            Entry::Counters(launch, set, pass) => walk.counters(launch, set, pass),
            Entry::Samples(samples, correlation) => walk.samples(samples, correlation),
        }
    });
    walk.end_dispatch();
    walk.compare_combinations();
}

impl Walk<'_> {
    fn add(&mut self, defect: Defect, records: (Role, u64), detail: impl FnOnce() -> String) {
        let Dispatch { process, id, .. } = self.dispatch;
        self.violations.add_many(defect, records, || {
            self.processes.label(process, format!("dispatch {id} {}", detail()))
        });
    }

    /// The dispatch's kernel, unless its id is repeated, which has a rule of its own.
    fn only_kernel(&self) -> Option<(Launch, [u64; 3])> {
        self.dispatch.kernel.filter(|_| self.dispatch.kernels == 1)
    }

    fn counters(&mut self, record: Launch, set: CounterSet, pass: Option<u64>) {
        let is_first = self.dispatch.counters.is_none();
        let first = *self.dispatch.counters.get_or_insert(record);
        self.dispatch.counter_set |= set;
        if let Some(pass) = pass {
            let due = std::mem::replace(&mut self.dispatch.passes, pass.saturating_add(1));
            if pass != due && self.dispatch.kernels <= 1 {
                let defect = Defect::new(&REPLAY_PASSES, "a replay pass is missing or repeated");
                self.add(defect, (Role::Counters, 1), || {
                    format!("has pass {pass} in place of {due}")
                });
            }
        }
        if let (0, Some((name, own, other))) = (self.dispatch.kernels, record.difference(&first)) {
            let defect = Defect::new(&COUNTER_KERNEL, "the dispatch id is another record's");
            self.add(defect.warning(), (Role::Counters, 1), || {
                format!("has the {name} {other} in one record and {own} in another")
            });
        }
        let Some((kernel, _)) = self.only_kernel() else { return };
        if let Some((name, own, other)) = record.difference(&kernel) {
            let defect = Defect::new(&COUNTER_KERNEL, "an id or size is not the kernel's");
            let is_one_execution = !self.files.may_be_unrelated
                || record.thread().is_some_and(|thread| kernel.thread() == Some(thread));
            let defect = if is_one_execution { defect } else { defect.warning() };
            self.add(defect, (Role::Counters, 1), || {
                format!("has the {name} {own} in its counters and {other} in its kernel")
            });
        } else if is_first && record.times[0] > 0 && !overlap(record.times, kernel.times) {
            let defect = Defect::new(&COUNTER_KERNEL, "the times are not the kernel's").warning();
            self.add(defect, (Role::Counters, 1), || {
                format!(
                    "has {:?} in its counters and {:?} in its kernel",
                    record.times, kernel.times
                )
            });
        }
    }

    fn samples(&mut self, samples: Samples, correlation: u64) {
        let (records, defect) =
            ((Role::Sample, samples.count), |what| Defect::new(&SAMPLE_KERNEL, what));
        if self.dispatch.kernels == 0 {
            let defect = defect("the dispatch has no kernel").lacking(Role::Kernel);
            return self.add(defect.unless(Excuse::Filtered), records, || "is sampled".to_owned());
        }
        let Some((kernel, groups)) = self.only_kernel() else { return };
        let ([first, last], [start, end]) = (samples.times, kernel.times);
        let waves = kernel.workgroup_size().map_or(0, |size| size.div_ceil(NARROWEST_WAVE));
        let limits = [groups[0], groups[1], groups[2], waves];
        if let Some(own) =
            kernel.correlation().filter(|own| correlation != 0 && *own != correlation)
        {
            self.add(defect("the correlation id is not the kernel's"), records, || {
                format!("has the id {own}, and samples with {correlation}")
            });
        } else if first.saturating_add(CLOCK_SKEW) < start || end.saturating_add(CLOCK_SKEW) < last
        {
            self.add(defect("a time is outside the kernel's"), (Role::Sample, 1), || {
                format!("runs from {start} to {end}, and is sampled from {first} to {last}")
            });
        } else if samples.highest.iter().zip(limits).any(|(it, limit)| limit > 0 && *it >= limit) {
            self.add(defect("the wave is outside the kernel's grid"), (Role::Sample, 1), || {
                let [x, y, z, wave] = samples.highest;
                format!("has {groups:?} workgroups, and samples up to {:?}, wave {wave}", [x, y, z])
            });
        }
    }

    fn end_dispatch(&mut self) {
        let Dispatch { process, id, kernel, counters, counter_set, passes, .. } = self.dispatch;
        let kernel = kernel.map(|(launch, _)| launch);
        let Some(launch) = kernel.or(counters) else { return };
        let role = if kernel.is_some() { Role::Kernel } else { Role::Counters };
        self.check_succession(launch, role);
        let missing = |what| Defect::new(&MISSING_COUNTERS, what).unless(Excuse::Filtered);
        if kernel.is_none() {
            let defect = missing("the dispatch has no kernel").lacking(Role::Kernel);
            self.add(defect, (role, 1), || "has only counters".to_owned());
        }
        let combination = (process, launch.agent(), passes, counter_set);
        if counters.is_none() {
            let defect = missing("there are no counters").lacking(Role::Counters);
            self.add(defect, (role, 1), || "has only a kernel".to_owned());
        } else if self.combinations.len() < MAX_COMBINATIONS {
            self.combinations.entry(combination).or_default().add(|| {
                let counters = counter_set.count_ones();
                self.processes.label(process, format!("dispatch {id} has {counters} of them"))
            });
        }
    }

    fn check_succession(&mut self, launch: Launch, role: Role) {
        let id = self.dispatch.id;
        let previous = self.previous.replace((id, launch));
        let first_due = if self.files.may_start_late { id } else { 1 };
        let due = previous.map_or(first_due, |(previous, _)| previous + 1);
        if id > due {
            let defect = Defect::new(&DISPATCH_GAP, "dispatch ids are missing");
            self.add(defect.unless(Excuse::Filtered), (role, id - due), || {
                format!("comes in place of {due}")
            });
        }
        let [start, end] = launch.times;
        if let Some((before, other)) = previous
            && (0 < start && start < end)
            && (other.times, other.agent()) == (launch.times, launch.agent())
        {
            let defect = Defect::new(&REPEATED_TIMES, "the times are the previous dispatch's");
            self.add(defect, (role, 1), || format!("and {before} run from {start} to {end}"));
        }
    }

    /// Reports the dispatches that have only a part of what others on their agent have.
    fn compare_combinations(self) {
        for (&(process, agent, passes, set), dispatches) in &self.combinations {
            let others = self.combinations.keys().filter(|it| (it.0, it.1) == (process, agent));
            let defect = if others.clone().any(|other| other.2 > passes) {
                Defect::new(&MISSING_COUNTERS, "counters lack the last replay passes")
            } else if others.clone().any(|other| other.3 != set && other.3 & set == set) {
                Defect::new(&MISSING_COUNTERS, "counters that other dispatches have are missing")
                    .unless(Excuse::Multiplexed)
            } else {
                continue;
            };
            self.violations.absorb(defect, Role::Counters, dispatches.clone());
        }
    }
}

fn overlap(one: [u64; 2], other: [u64; 2]) -> bool {
    one == other || (one[0] <= other[1] && other[0] <= one[1])
}
