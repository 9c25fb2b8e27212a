//! One wave's walk through a program.

use rocprof_oracle_fixture::{BlindSpot, Step, TrueWave};
use rocprof_oracle_records::{Occupancy, Pc, ShaderData};
use rocprof_oracle_sqtt::Architecture;

use super::dice::Dice;
use super::execution::Execution;
use super::instruction_set::{FlowOps, Report, flow_ops, replay_op};
use super::program::Effect;
use super::signal::{Place, Queue, Signal, WaveSignal};

/// After this many instructions a wave leaves every loop, which bounds the size of a case.
const LOOPING_STEPS: usize = 40;
/// `s_barrier` on gfx10 and gfx11.
const BARRIER_OP: u16 = 19;
/// `s_barrier_signal` from gfx12.
const BARRIER_SIGNAL_OP: u16 = 122;

/// Every running wave is saved at one tick, and restored later.
#[derive(Clone, Copy, Debug)]
pub(super) struct Preemption {
    pub(super) at: u64,
    pub(super) length: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Launch {
    pub(super) place: Place,
    pub(super) queue: Queue,
    /// The first line.
    pub(super) entry: usize,
    pub(super) start: u64,
    pub(super) preemption: Option<Preemption>,
}

/// Adds a wave to `execution`, and returns the tick at which it ends.
pub(super) fn run_wave(execution: &mut Execution, launch: Launch, dice: Dice) -> u64 {
    let mut walker = Walker {
        ops: flow_ops(execution.machine.architecture),
        execution,
        launch,
        dice,
        now: launch.start,
        settled: launch.start,
        after_silent_barrier: false,
        returns: Vec::new(),
        signals: Vec::new(),
        path: Vec::new(),
    };
    walker.walk();
    walker.publish()
}

struct Walker<'a> {
    execution: &'a mut Execution,
    launch: Launch,
    ops: FlowOps,
    dice: Dice,
    /// The tick of the latest issue.
    now: u64,
    /// The tick of the latest signal. On gfx9 an opcode can follow the next instruction's issue.
    settled: u64,
    after_silent_barrier: bool,
    returns: Vec<usize>,
    signals: Vec<(u64, WaveSignal)>,
    path: Vec<Step>,
}

impl Walker<'_> {
    fn walk(&mut self) {
        let Launch { queue, entry, mut preemption, .. } = self.launch;
        self.signal(WaveSignal::Start { queue, entry: self.address(entry) });
        let mut next = Some(entry);
        while let Some(line) = next {
            let before = (self.signals.len(), self.path.len(), self.returns.last().copied());
            let depth = self.returns.len();
            next = self.step(line);
            // An instruction's signals never straddle a preemption: it is run again afterwards.
            if let Some(preemption) = preemption.take_if(|p| self.settled >= p.at) {
                self.signals.truncate(before.0);
                self.path.truncate(before.1);
                self.returns.resize(depth, before.2.unwrap_or_default());
                self.switch_context(preemption, line);
                next = Some(line);
            }
        }
    }

    /// Runs one line, and returns the next.
    fn step(&mut self, line: usize) -> Option<usize> {
        match self.execution.program.lines[line].effect {
            Effect::Plain(report) if self.is_gfx9() && report == Report::Op(self.ops.message) => {
                self.meet(BlindSpot::Message);
                self.plain(line, report);
                self.settle();
            }
            Effect::Plain(report) => self.plain(line, report),
            Effect::Branch { target, conditional } => {
                let tired = target <= line && self.path.len() > LOOPING_STEPS;
                let taken = !conditional || !tired && self.dice.one_in(2);
                self.plain(
                    line,
                    Report::Op(if taken { self.ops.taken } else { self.ops.not_taken }),
                );
                return Some(if taken { target } else { line + 1 });
            }
            Effect::Jump(target) => return Some(self.jump(line, target)),
            Effect::Call(target) => {
                self.returns.push(line + 1);
                return Some(self.jump(line, target));
            }
            Effect::Return => return self.returns.pop().map(|target| self.jump(line, target)),
            Effect::Barrier => self.barrier(line),
            Effect::BarrierPair => {
                self.plain(line, Report::Op(BARRIER_SIGNAL_OP));
                self.barrier_wait(line + 1);
                return Some(line + 2);
            }
            Effect::TraceData { immediate } => {
                self.plain(line, Report::Immediate);
                self.trace_data(immediate, false);
            }
            Effect::Trap => self.trap(line + 1),
            Effect::End => {
                self.end(line);
                return None;
            }
        }
        Some(line + 1)
    }

    fn plain(&mut self, line: usize, report: Report) {
        if report == Report::Nothing {
            return;
        }
        if std::mem::take(&mut self.after_silent_barrier) && report == Report::Immediate {
            self.meet(BlindSpot::WaitAtBarrier);
        }
        self.ran(line, false);
        self.issue(report);
        if let Report::Op(op) = report
            && let Some(replay) = replay_op(self.execution.machine.architecture, op)
            && self.execution.machine.page_faults
            && self.dice.one_in(3)
        {
            self.replay(op, replay);
        }
    }

    fn issue(&mut self, report: Report) {
        if report != Report::Immediate && self.dice.one_in(4) {
            self.wait();
            self.signal(WaveSignal::Stalled);
        }
        self.issue_without_stall(report);
    }

    /// For the trap handler, since decoders charge a stall there to the next instruction after it.
    fn issue_without_stall(&mut self, report: Report) {
        self.wait();
        match report {
            Report::Nothing => {}
            Report::Immediate => self.signal(WaveSignal::Immediate),
            Report::Valu => self.signal(WaveSignal::Valu),
            Report::Op(op) if self.is_gfx9() => {
                self.signal(WaveSignal::Issued);
                self.settled = self.settled.max(self.now + self.dice.magnitude(2));
                self.signals.push((self.settled, WaveSignal::Op(op)));
            }
            Report::Op(op) => self.signal(WaveSignal::Op(op)),
        }
    }

    /// A page fault: gfx9 reports the second attempt under an opcode of its own, and gfx1250
    /// takes the first one back.
    fn replay(&mut self, op: u16, replay: u16) {
        self.settle();
        self.issue(Report::Op(replay));
        self.settle();
        if self.is_gfx9() {
            self.meet(BlindSpot::Replay);
        } else {
            self.issue(Report::Op(op));
        }
    }

    fn jump(&mut self, line: usize, target: usize) -> usize {
        self.plain(line, Report::Op(self.ops.set_pc));
        self.settled += self.dice.magnitude(2);
        self.settle();
        self.signal(WaveSignal::NewPc(self.address(target)));
        target
    }

    fn barrier(&mut self, line: usize) {
        if self.is_gfx9() {
            self.plain(line, Report::Op(self.ops.message));
            self.settle();
            self.ran(line, true);
            self.issue(Report::Immediate);
        } else {
            self.plain(line, Report::Op(BARRIER_OP));
        }
    }

    fn barrier_wait(&mut self, line: usize) {
        let excluded = self.execution.machine.barrier_wait_excluded;
        if excluded && !self.dice.one_in(6) {
            self.ran(line, true);
            self.after_silent_barrier = true;
            self.wait();
        } else {
            if excluded {
                self.meet(BlindSpot::WaitAtBarrier);
            }
            self.plain(line, Report::Immediate);
        }
    }

    fn trace_data(&mut self, immediate: bool, privileged: bool) {
        let value = self.dice.magnitude(if immediate { 8 } else { 32 }) as u32;
        self.signal(WaveSignal::Data { value, immediate, privileged });
    }

    fn trap(&mut self, resume: usize) {
        self.settle();
        self.issue_without_stall(Report::Op(self.ops.enter_trap));
        self.settle();
        self.handler(resume);
    }

    /// The trap handler, whose own instructions no decoder reports.
    fn handler(&mut self, resume: usize) {
        for _ in 0..self.dice.below(3) {
            let report = self.dice.pick(&[Report::Immediate, Report::Op(1)]);
            self.issue_without_stall(report);
        }
        if self.dice.one_in(4) {
            let has_flag = matches!(
                self.execution.machine.architecture,
                Architecture::Gfx12 | Architecture::Gfx1250
            );
            self.trace_data(false, has_flag);
        }
        self.settle();
        self.issue_without_stall(Report::Op(self.ops.leave_trap));
        self.settle();
        self.signal(WaveSignal::NewPc(self.address(resume)));
    }

    fn switch_context(&mut self, preemption: Preemption, resume: usize) {
        (self.now, self.settled) = (preemption.at, preemption.at);
        self.wait();
        self.signal(WaveSignal::Save);
        self.now += preemption.length;
        self.signal(WaveSignal::Restore);
        self.handler(resume);
    }

    fn end(&mut self, line: usize) {
        self.ran(line, true);
        if self.is_gfx9() {
            self.issue(Report::Op(self.ops.message));
        }
        self.settle();
        self.wait();
        self.signal(WaveSignal::End);
    }

    /// Lets time pass: mostly a little, so that waves meet, and now and then a lot.
    fn wait(&mut self) {
        let bits = match self.dice.below(64) {
            0 => 12,
            1..12 => 6,
            _ => 2,
        };
        self.now += 1 + self.dice.magnitude(bits);
    }

    fn settle(&mut self) {
        self.now = self.now.max(self.settled);
    }

    fn signal(&mut self, signal: WaveSignal) {
        self.settled = self.settled.max(self.now);
        self.signals.push((self.now, signal));
    }

    fn ran(&mut self, line: usize, optional: bool) {
        self.path.push(Step { pc: self.pc(line), optional });
    }

    fn meet(&mut self, blind_spot: BlindSpot) {
        self.execution.truth.blind_spots.push(blind_spot);
    }

    fn is_gfx9(&self) -> bool {
        self.execution.machine.is_gfx9()
    }

    fn address(&self, line: usize) -> u64 {
        self.execution.program.lines[line].address
    }

    fn pc(&self, line: usize) -> Pc {
        self.execution.program.lines[line].pc
    }

    /// Hands over the signals that the hardware would send for this slot, and the truth.
    fn publish(self) -> u64 {
        let (entry, place) = (self.pc(self.launch.entry), self.launch.place);
        let Execution { machine, signals, truth, .. } = self.execution;
        let (cu, simd, wave_id) = (place.cu(), place.simd, place.slot);
        let traced = machine.is_traced(place);
        for (tick, signal) in self.signals {
            let time = machine.cycles(tick);
            let occupancy = |start| Occupancy {
                time: time as u64,
                cu,
                simd,
                wave_id,
                start,
                pc: entry,
                ..Occupancy::default()
            };
            match signal {
                WaveSignal::Start { .. } => truth.occupancy.push(occupancy(true)),
                WaveSignal::End => truth.occupancy.push(occupancy(false)),
                // On gfx9 a saved wave keeps its slot, and only the traced unit tells of the save.
                WaveSignal::Save | WaveSignal::Restore if !machine.is_gfx9() => {
                    truth.occupancy.push(occupancy(signal == WaveSignal::Restore));
                }
                WaveSignal::Data { value, immediate, privileged } => {
                    let flags = u8::from(immediate) * ShaderData::IMMEDIATE
                        + u8::from(privileged) * ShaderData::PRIVILEGED;
                    let value = value.into();
                    truth.shaderdata.push(ShaderData { time, cu, simd, wave_id, flags, value });
                }
                _ if traced => {}
                _ => continue,
            }
            signals.push((tick, Signal::Wave(place, signal)));
        }
        if traced {
            truth.waves.push(TrueWave {
                place: (cu, simd, wave_id),
                begin_time: machine.cycles(self.launch.start),
                end_time: machine.cycles(self.now),
                path: self.path,
            });
        }
        self.now
    }
}
