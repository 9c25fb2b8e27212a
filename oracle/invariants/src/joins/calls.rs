//! Calls in the order of their correlation ids, each followed by the work that has its id.
//!
//! Work takes the id of the innermost traced call, so it also counts for the calls around that one.

use std::sync::Arc;

use rocprof_oracle_findings::Examples;
use rocprof_oracle_formats::Event;
use rocprof_oracle_sort::{Sorter, Store};
use rustc_hash::FxHashMap;

use crate::processes::Processes;
use crate::records::CLOCK_SKEW;
use crate::role::Role;
use crate::rules::{
    BEFORE_LAUNCH, CALL_WITHOUT_WORK, CROSSING_CALLS, LAUNCH_IDS, NO_KERNELS, SHARED_CORRELATION,
};
use crate::violations::{Defect, Excuse, Violations};

/// Past these, calls are taken to have ended.
const MAX_THREADS: usize = 1 << 12;
const MAX_DEPTH: usize = 32;

/// The roles of entries, in the order in which those of one id are met.
const ROLES: [Role; 6] =
    [Role::Call, Role::Marker, Role::Kernel, Role::Counters, Role::Copy, Role::Allocation];

/// What a call of a function leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Kernel,
    /// Kernels or copies.
    Graph,
    Copy,
    Memory,
    /// Launches go into a graph from here on, and run nothing.
    BeginCapture,
    EndCapture,
}

const FUNCTIONS: [(&str, Effect); 21] = [
    ("hipLaunchKernel", Effect::Kernel),
    ("hipLaunchKernelExC", Effect::Kernel),
    ("hipLaunchCooperativeKernel", Effect::Kernel),
    ("hipExtLaunchKernel", Effect::Kernel),
    ("hipModuleLaunchKernel", Effect::Kernel),
    ("hipModuleLaunchCooperativeKernel", Effect::Kernel),
    ("hipExtModuleLaunchKernel", Effect::Kernel),
    ("hipHccModuleLaunchKernel", Effect::Kernel),
    ("hipDrvLaunchKernelEx", Effect::Kernel),
    ("hipGraphLaunch", Effect::Graph),
    ("hipStreamBeginCapture", Effect::BeginCapture),
    ("hipStreamBeginCaptureToGraph", Effect::BeginCapture),
    ("hipStreamEndCapture", Effect::EndCapture),
    ("hsa_amd_memory_async_copy", Effect::Copy),
    ("hsa_amd_memory_async_copy_on_engine", Effect::Copy),
    ("hsa_amd_memory_async_copy_rect", Effect::Copy),
    ("hsa_amd_memory_pool_allocate", Effect::Memory),
    ("hsa_amd_memory_pool_free", Effect::Memory),
    ("hsa_amd_vmem_handle_create", Effect::Memory),
    ("hsa_amd_vmem_handle_release", Effect::Memory),
    ("hsa_memory_allocate", Effect::Memory),
];

impl Effect {
    fn is_met_by(self, role: Role) -> bool {
        match self {
            Self::Kernel => matches!(role, Role::Kernel | Role::Counters),
            Self::Graph => matches!(role, Role::Kernel | Role::Counters | Role::Copy),
            Self::Copy => role == Role::Copy,
            Self::Memory => role == Role::Allocation,
            Self::BeginCapture | Self::EndCapture => false,
        }
    }
}

/// Keys are the process, the correlation id, the place in [`ROLES`], start, end, thread, the
/// place in [`FUNCTIONS`] or one past it, and the stream plus 1.
pub(super) struct Calls(Sorter<8>);

impl Calls {
    pub(super) fn new(store: &Arc<Store>) -> Self {
        Self(Sorter::new(store))
    }

    pub(super) fn add(&mut self, event: &Event, role: Role, process: u64) {
        let (Some(id @ 1..), Some(place)) =
            (event.correlation, ROLES.iter().position(|known| *known == role))
        else {
            return;
        };
        let name = event.name.as_deref().filter(|_| role == Role::Call).unwrap_or_default();
        // The variants for a default stream per thread do the same.
        let name = name.strip_suffix("_spt").unwrap_or(name);
        let function = FUNCTIONS.iter().position(|it| it.0 == name).unwrap_or(FUNCTIONS.len());
        let [start, end, thread] = [event.start, event.end, event.thread].map(|it| it.unwrap_or(0));
        let stream = event.stream.map_or(0, |stream| stream.saturating_add(1));
        self.0.push([process, id, place as u64, start, end, thread, function as u64, stream]);
    }

    pub(super) fn finish(self, processes: &Processes, violations: &mut Violations) {
        let mut walk = Walk {
            processes,
            violations,
            process: 0,
            latest: None,
            threads: FxHashMap::default(),
            captures: 0,
            unmet: Default::default(),
            without_call: [0; ROLES.len()],
            has_work: [false; ROLES.len()],
        };
        for [process, id, place, start, end, thread, function, stream] in self.0.finish().cursor() {
            let stream = stream.checked_sub(1);
            if process != walk.process {
                walk.end_process();
                walk.process = process;
            }
            match ROLES[place as usize] {
                role @ (Role::Call | Role::Marker) => {
                    let function = FUNCTIONS.get(function as usize);
                    walk.call(Call {
                        id,
                        role,
                        start,
                        end,
                        thread,
                        stream,
                        function,
                        is_met: false,
                    });
                }
                _ => walk.work(Work { id, place: place as usize, start, thread, stream }),
            }
        }
        walk.finish();
    }
}

#[derive(Clone, Copy)]
struct Call {
    id: u64,
    role: Role,
    start: u64,
    end: u64,
    thread: u64,
    stream: Option<u64>,
    function: Option<&'static (&'static str, Effect)>,
    is_met: bool,
}

impl Call {
    fn describe(&self) -> String {
        let Self { id, thread, start, end, .. } = self;
        let name = self.function.map_or(self.role.noun(), |function| function.0);
        format!("{name} {id} (thread {thread}, {start} to {end})")
    }
}

/// A kernel, counter record, copy or memory record.
struct Work {
    id: u64,
    /// In [`ROLES`].
    place: usize,
    start: u64,
    thread: u64,
    stream: Option<u64>,
}

struct Walk<'a> {
    processes: &'a Processes,
    violations: &'a mut Violations,
    process: u64,
    latest: Option<Call>,
    /// The calls that each thread was last inside, the outermost first.
    threads: FxHashMap<u64, Vec<Call>>,
    captures: u64,
    /// The calls that led to no work, by [`Effect`].
    unmet: [Examples; Effect::Memory as usize + 1],
    /// By the place in [`ROLES`], the work whose id no call has.
    without_call: [u64; ROLES.len()],
    has_work: [bool; ROLES.len()],
}

impl Walk<'_> {
    fn call(&mut self, mut call: Call) {
        // A record that was written twice has a rule of its own.
        if let Some(other) = self.latest.replace(call).filter(|other| other.id == call.id)
            && (other.start, other.end, other.thread) != (call.start, call.end, call.thread)
        {
            let defect = Defect::new(&SHARED_CORRELATION, "the correlation id is another call's");
            self.add(defect, call.role, || format!("{} and {}", other.describe(), call.describe()));
        }
        // Ranges need not nest with calls, and launch nothing.
        if call.role == Role::Marker || call.end < call.start {
            return;
        }
        match call.function.map(|function| function.1) {
            Some(Effect::BeginCapture) => self.captures += 1,
            Some(Effect::EndCapture) => self.captures = self.captures.saturating_sub(1),
            Some(Effect::Kernel | Effect::Graph) => call.is_met = self.captures > 0,
            _ => {}
        }
        if self.threads.len() >= MAX_THREADS {
            self.end_calls();
        }
        let mut open = self.threads.remove(&call.thread).unwrap_or_default();
        let is_full = open.len() >= MAX_DEPTH;
        while let Some(ended) =
            open.pop_if(|it| is_full || call.start < it.start || it.end < call.end)
        {
            if call.thread != 0 && ended.start < call.start && call.start < ended.end && !is_full {
                let defect = Defect::new(&CROSSING_CALLS, "an enclosing call ends first");
                self.add(defect, Role::Call, || {
                    format!("{} and {}", ended.describe(), call.describe())
                });
            }
            self.end_call(&ended);
        }
        open.push(call);
        self.threads.insert(call.thread, open);
    }

    fn work(&mut self, Work { id, place, start, thread, stream }: Work) {
        let role = ROLES[place];
        self.has_work[place] = true;
        let Some(call) = self.latest.filter(|call| call.id == id && call.role == Role::Call) else {
            self.without_call[place] += 1;
            return;
        };
        for open in self.threads.get_mut(&call.thread).into_iter().flatten() {
            open.is_met |= open.function.is_some_and(|function| function.1.is_met_by(role));
        }
        if start > 0 && start.saturating_add(CLOCK_SKEW) < call.start && role != Role::Counters {
            let defect = Defect::new(&BEFORE_LAUNCH, "the start is long before the call's");
            let early = call.start - start;
            self.add(defect, role, || format!("{early} ns before {}", call.describe()));
        }
        if role == Role::Counters {
            return;
        }
        // Another stream than the call's has a rule of its own.
        let is_launch = call.function.is_some_and(|function| function.1 == Effect::Kernel);
        if thread != call.thread && thread != 0 && call.thread != 0 {
            let defect = Defect::new(&LAUNCH_IDS, "the thread is not the call's");
            self.add(defect, role, || format!("thread {thread} for {}", call.describe()));
        } else if let (true, Some(0), Some(named @ 1..)) = (is_launch, stream, call.stream) {
            let defect = Defect::new(&LAUNCH_IDS, "the call's stream is missing");
            self.add(defect, role, || {
                format!("no stream in place of {named}, for {}", call.describe())
            });
        }
    }

    fn add(&mut self, defect: Defect, role: Role, describe: impl FnOnce() -> String) {
        self.violations.add(defect, role, || self.processes.label(self.process, describe()));
    }

    fn end_call(&mut self, call: &Call) {
        if let Some((_, effect)) = call.function.filter(|_| !call.is_met)
            && let Some(unmet) = self.unmet.get_mut(*effect as usize)
        {
            unmet.add(|| self.processes.label(self.process, call.describe()));
        }
    }

    fn end_calls(&mut self) {
        let mut open: Vec<_> = self.threads.drain().flat_map(|(_, calls)| calls).collect();
        open.sort_by_key(|call| call.id);
        open.iter().for_each(|call| self.end_call(call));
    }

    fn end_process(&mut self) {
        self.end_calls();
        (self.latest, self.captures) = (None, 0);
    }

    fn finish(mut self) {
        self.end_process();
        let place = |role| ROLES.iter().position(|known| *known == role).unwrap_or_default();
        let [mut launches, graphs, copies, memory] = self.unmet;
        let mut unmet = vec![
            (copies, Role::Copy, "a copy has no record", Excuse::Interrupted),
            (memory, Role::Allocation, "an allocation or free has no record", Excuse::Interrupted),
        ];
        match [Role::Kernel, Role::Counters].into_iter().find(|role| self.has_work[place(*role)]) {
            Some(role) => {
                launches.absorb(graphs);
                unmet.push((launches, role, "a launch has no kernel", Excuse::Filtered));
            }
            None => {
                let defect = Defect::new(&NO_KERNELS, "kernels are launched, and the run has none");
                self.violations.absorb(defect.unless(Excuse::KernelsNotLost), Role::Call, launches);
            }
        }
        for (calls, role, what, excuse) in unmet {
            // A thread of the runtime may submit the work later, under an id of its own.
            if calls.count > self.without_call[place(role)] {
                let defect = Defect::new(&CALL_WITHOUT_WORK, what).unless(excuse).lacking(role);
                self.violations.absorb(defect, Role::Call, calls);
            }
        }
    }
}
