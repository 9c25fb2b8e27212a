//! A program run by random waves: the signals that it gives, and the truth about it.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use rocprof_oracle_fixture::{BlindSpot, Truth};
use rocprof_oracle_sqtt::Architecture;

use super::dice::Dice;
use super::machine::{Machine, machine};
use super::program::{Program, Source, source};
use super::signal::{EngineSignal, Place, Queue, Signal, Timed};
use super::wave::{Launch, Preemption, run_wave};

/// Everything that decides an execution.
#[derive(Clone, Debug)]
pub(super) struct Scenario {
    machine: Machine,
    source: Source,
    waves: Vec<WavePlan>,
    /// The tick at which every running wave is saved, counted from the first launch.
    preemption: Option<u64>,
    /// Signals, each with its place in the execution in 256ths.
    background: Vec<(u8, EngineSignal)>,
    dice: Dice,
}

#[derive(Clone, Debug)]
struct WavePlan {
    kernel: usize,
    /// Its slot, unless that is taken to be on the traced unit.
    place: Place,
    traced: bool,
    queue: Queue,
    /// Ticks since the launch before it.
    delay: u64,
    dice: Dice,
}

/// A scenario, played out.
pub(super) struct Execution {
    pub(super) machine: Machine,
    pub(super) program: Program,
    /// In order of time.
    pub(super) signals: Vec<Timed>,
    pub(super) truth: Truth,
    pub(super) dice: Dice,
}

pub(super) fn scenario(architecture: Architecture) -> impl Strategy<Value = Scenario> + Clone {
    use EngineSignal::*;
    let background = select(
        &[
            Noise,
            Noise,
            Noise,
            Noise,
            Noise,
            Realtime,
            Realtime,
            Realtime,
            Counters,
            Counters,
            Counters,
            Counters,
            OtherSimd,
            OtherSimd,
            RealtimeFrequency,
            CounterInterval,
            Loss,
        ][..],
    );
    (
        machine(architecture),
        source(architecture),
        vec(wave_plan(architecture), 1..7),
        proptest::option::weighted(0.12, 1..80u64),
        vec((any::<u8>(), background), 0..12),
        Dice::strategy(),
    )
        .prop_map(|(machine, source, waves, preemption, background, dice)| Scenario {
            machine,
            source,
            waves,
            preemption,
            background,
            dice,
        })
}

fn wave_plan(architecture: Architecture) -> impl Strategy<Value = WavePlan> + Clone {
    let queue = (0..2u8, 0..4u8).prop_map(|(me, pipe)| Queue { me, pipe });
    (0..2usize, prop::bool::weighted(0.2), queue, 0..12u64, Dice::strategy()).prop_map(
        move |(kernel, elsewhere, queue, delay, mut dice)| {
            let place = Place::random(architecture, &mut dice);
            WavePlan { kernel, place, traced: !elsewhere, queue, delay, dice }
        },
    )
}

impl Scenario {
    pub(super) fn run(self) -> Execution {
        let Self { machine, source, waves, preemption, background, mut dice } = self;
        let program = source.link(machine.architecture);
        let first_launch = 1 + dice.magnitude(7);
        let preemption = preemption
            .map(|after| Preemption { at: first_launch + after, length: 8 + dice.magnitude(10) });
        let mut execution =
            Execution { machine, program, signals: Vec::new(), truth: Truth::default(), dice };
        if machine.extended_starts {
            execution.truth.blind_spots.push(BlindSpot::ExtendedStart);
        }
        execution.launch(waves, first_launch, preemption);
        let end = execution.signals.iter().map(|&(time, _)| time).max().unwrap_or(0) + 4;
        for (share, signal) in background {
            execution.signals.push((end * u64::from(share) / 256, Signal::Engine(signal)));
        }
        execution.signals.sort_by_key(|&(time, _)| time);
        execution.announce_code_objects();
        execution
    }
}

impl Execution {
    fn launch(&mut self, waves: Vec<WavePlan>, mut time: u64, preemption: Option<Preemption>) {
        if let Some(preemption) = preemption {
            self.signals.push((preemption.at, Signal::Engine(EngineSignal::SaveContext)));
        }
        let mut last_ends: Vec<(Place, u64)> = Vec::new();
        for plan in waves {
            time += plan.delay;
            let place = if plan.traced { self.machine.traced(plan.place) } else { plan.place };
            let free = last_ends.iter().rfind(|(taken, _)| *taken == place);
            let start = free.map_or(time, |&(_, end)| time.max(end + 1 + plan.delay));
            let launch = Launch {
                place,
                queue: plan.queue,
                entry: self.program.entries[plan.kernel % self.program.entries.len()],
                start,
                // The signal that saves the running waves comes first in its tick.
                preemption: preemption.filter(|preemption| start < preemption.at),
            };
            last_ends.push((place, run_wave(self, launch, plan.dice)));
        }
    }

    fn announce_code_objects(&mut self) {
        for &object in self.program.objects.iter().filter(|object| object.id != 0) {
            let late = self.dice.one_in(2);
            let first_wave = self.signals.iter().position(|(_, s)| matches!(s, Signal::Wave(..)));
            let (index, time) = match first_wave {
                Some(index) if object.preloaded && late => {
                    self.truth.blind_spots.push(BlindSpot::LateMarker);
                    (index + 1, self.signals[index].0)
                }
                _ => (0, 0),
            };
            self.signals.insert(index, (time, Signal::Engine(EngineSignal::Load(object))));
        }
    }
}
