//! One gfx9 wave. An `issue` packet says when an instruction issued, and a later `inst` packet
//! says what it was; they are matched first in, first out.

use rocprof_oracle_records::{Category, Instruction, Pc, TimelineEntry, Wave, WaveState};

use super::fifo::Fifo;
use crate::Cause;
use crate::profile::{Switch, Switches};
use crate::waves::UnstitchedWave;
use crate::waves::wave::{Launch, PENDING, Place, add_cycles};

const WRITES_PC: u64 = 7;
const MESSAGE: u64 = 15;
const ENTERS_TRAP: u64 = 29;
/// The memory ops that ops 19 to 24 replay after a page fault.
const REPLAYED: [usize; 6] = [0, 16, 2, 3, 4, 14];

/// How many records may follow one that is dropped, each of which has to move. On hardware the kind
/// of an instruction comes within a few instructions.
const MAX_LAG: usize = 4096;
/// Each trap goes through the wave's anchors so far.
const MAX_ANCHORS_SEARCHED: usize = 1 << 26;

/// An op's category, and how many cycles after its issue the `inst` packet is due.
const OPS: [(Category, u8); 32] = {
    let mut ops = [(Category::NONE, 0); 32];
    [ops[0], ops[16]] = [(Category::SMEM, 5); 2];
    [ops[1], ops[17]] = [(Category::SALU, 5); 2];
    [ops[2], ops[3]] = [(Category::VMEM, 0); 2];
    [ops[4], ops[14]] = [(Category::FLAT, 0); 2];
    [ops[5], ops[18], ops[28]] = [(Category::VALU, 2); 3];
    ops[6] = (Category::LDS, 1);
    ops[12] = (Category::JUMP, 1);
    ops[13] = (Category::NEXT, 1);
    ops[WRITES_PC as usize] = (Category::SALU, 0);
    ops[MESSAGE as usize] = (Category::MESSAGE, 1);
    ops[ENTERS_TRAP as usize] = (Category::CONTEXT, 0);
    ops
};

/// A bit for each op that does nothing but leave a record.
const PLAIN_OPS: u32 = {
    let (mut plain, mut op) = (0, 0);
    while op < OPS.len() {
        plain |= ((OPS[op].0.0 != Category::NONE.0) as u32) << op;
        op += 1;
    }
    plain & !(1 << WRITES_PC | 1 << MESSAGE | 1 << ENTERS_TRAP)
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mode {
    /// The slot has no wave.
    #[default]
    Vacant,
    Running,
    /// A context save has been announced.
    ToBeSaved,
    Saved,
    /// In a trap handler or being restored, until an instruction writes the PC.
    Returning,
}

#[derive(Default)]
pub(super) struct Slot {
    pub(super) wave: UnstitchedWave,
    pub(super) is_live: bool,
    mode: Mode,
    state: WaveState,
    /// Where the timeline ends.
    mark: i64,
    /// The records that wait for their `inst` packet.
    issued: Fifo<usize>,
    /// Whether a record was dropped from under those, in a release that keeps them as a set.
    is_misnumbered: bool,
    /// The times at which the wave was seen to stall, until a record accounts for them.
    stalls: Fifo<i64>,
    /// One more than the index of the latest record of each op, or 0.
    latest: [u32; 32],
    /// When the last message that left no record was issued.
    last_message: i64,
    anchors_searched: usize,
}

/// Cuts `record` back to end at `time`, but leaves it its 4 cycles of issue.
#[inline(always)]
fn trim(record: &mut Instruction, time: i64) {
    if time < record.end() {
        record.duration = (time - record.time).max(4) as i32;
        record.set_stall((record.stall() as i32).min(record.duration) as u32);
    }
}

impl Slot {
    pub(super) fn start(&mut self, place: Place, launch: Launch, time: i64, entry: Pc) {
        self.wave.restart(place, launch, time, entry);
        self.wave.gfxip = 9;
        (self.is_live, self.mode) = (true, Mode::Running);
        (self.state, self.mark) = (WaveState::IDLE, time);
        self.issued.clear();
        self.is_misnumbered = false;
        self.stalls.clear();
        (self.latest, self.last_message, self.anchors_searched) = ([0; _], 0, 0);
    }

    /// Whether a packet that starts a wave finds the slot taken. An end at time 0 does not count.
    #[inline(always)]
    pub(super) fn is_taken(&self) -> bool {
        self.is_live && self.wave.wave.end_time == 0
    }

    /// Whether it is taken by a wave whose instructions are its own.
    #[inline(always)]
    pub(super) fn runs_normally(&self) -> bool {
        self.mode == Mode::Running && self.wave.wave.end_time == 0
    }

    pub(super) fn vacate(&mut self) {
        (self.is_live, self.mode) = (false, Mode::Vacant);
    }

    pub(super) fn weight(&self) -> usize {
        self.wave.weight() + self.stalls.waiting().len() / 4
    }

    #[inline(always)]
    pub(super) fn issue(&mut self, code: u64, time: i64) {
        if self.mode != Mode::Running {
            return;
        }
        let before = self.state;
        self.state = WaveState::EXEC;
        match code {
            2 => {
                let index = self.wave.wave.instructions.len();
                if self.is_misnumbered {
                    self.issued.insert(index);
                } else {
                    self.issued.push(index);
                }
                self.wave.record(time, PENDING, 0, 0);
            }
            1 => {
                self.state = WaveState::STALL;
                self.stalls.push(time);
            }
            _ => self.immediate(before, time),
        }
        if time > self.mark {
            add_cycles(&mut self.wave.wave.timeline, before, time - self.mark);
            self.mark = time;
        }
    }

    /// An instruction that needs no unit is taken to have waited since the one before it ended.
    #[inline(always)]
    fn immediate(&mut self, before: WaveState, time: i64) {
        let start = match self.wave.wave.instructions.last_mut() {
            Some(previous) if previous.category() != PENDING => {
                trim(previous, time);
                previous.end().max(self.last_message).min(time)
            }
            _ => time,
        };
        self.last_message = 0;
        let cycles = 4 + time - start;
        self.wave.record(start, Category::IMMED, cycles, cycles);
        if self.mark < start {
            add_cycles(&mut self.wave.wave.timeline, before, start - self.mark);
        }
        let wait = TimelineEntry { state: WaveState::WAIT, duration: cycles as i32 };
        self.wave.wave.timeline.push(wait);
        self.mark = start + cycles;
    }

    pub(super) fn inst(
        &mut self,
        op: u64,
        time: i64,
        phase: &mut u64,
        switches: Switches,
    ) -> Result<(), Cause> {
        if self.mode != Mode::Running {
            if self.mode == Mode::Returning && op == WRITES_PC {
                self.resume(time);
            }
            return Ok(());
        }
        self.inst_while_running(op, time, phase, switches)
    }

    #[inline(always)]
    pub(super) fn inst_while_running(
        &mut self,
        op: u64,
        time: i64,
        phase: &mut u64,
        switches: Switches,
    ) -> Result<(), Cause> {
        let Some(index) = self.issued.pop_if(|_| true) else { return Ok(()) };
        let simd = u64::from(self.wave.wave.simd);
        let records = &mut self.wave.wave.instructions[..];
        let Some(issue_time) = records.get(index).map(|record| record.time) else {
            return Err(Cause::Inconsistent("an instruction's kind arrives after it was dropped"));
        };
        if let [.., second_last, _] = records {
            *phase += u64::from(issue_time < second_last.end());
        }
        let previous_end = records[..index].last_mut().map_or(0, |previous| {
            trim(previous, issue_time);
            previous.end()
        });
        self.latest[op as usize & 31] = index as u32 + 1;
        let (category, latency) = OPS[op as usize & 31];
        let is_plain = PLAIN_OPS >> op & 1 == 1;
        if !is_plain
            && (category == Category::NONE
                || op == MESSAGE && switches.has(Switch::Gfx9MessagesDropped))
        {
            if op == MESSAGE {
                self.last_message = issue_time;
            }
            return self.drop_record(index, op, time, switches);
        }

        let record = &mut records[index];
        let expected_delay = (((*phase + simd) & 3) + u64::from(latency)) as i64 & !3;
        record.set_category(category);
        record.duration = (4 + (time - issue_time - expected_delay).max(0)) as i32;
        let mut stalled_since = None;
        while let Some(since) = self.stalls.pop_if(|since| since < issue_time) {
            stalled_since = Some(since);
        }
        if let Some(since) = stalled_since {
            let start = since.max(previous_end);
            record.set_stall((issue_time - start).max(0) as u32);
            record.duration = (record.end() - start).max(4) as i32;
            record.time = start;
        }
        if !is_plain && matches!(op, WRITES_PC | ENTERS_TRAP) {
            return self.after_control_op(op, index);
        }
        Ok(())
    }

    #[cold]
    fn after_control_op(&mut self, op: u64, index: usize) -> Result<(), Cause> {
        if op == WRITES_PC {
            self.wave.expect_jump_to(index + 1);
            return Ok(());
        }
        self.anchors_searched += self.wave.anchors.len();
        if self.anchors_searched > MAX_ANCHORS_SEARCHED {
            let what = "pairs of a jump and a later trap in one wave";
            return Err(Cause::Limit { limit: MAX_ANCHORS_SEARCHED, what });
        }
        (self.mode, self.wave.is_cut_off) = (Mode::Returning, false);
        // The trap took the place of the instruction that these were meant for.
        let last = self.wave.wave.instructions.len() - 1;
        let displaced = self.wave.anchors.iter_mut().filter(|anchor| anchor.index == last);
        displaced.for_each(|anchor| anchor.index += 1);
        Ok(())
    }

    /// If the wave's last instruction was a message, that was `s_endpgm`.
    fn record_end_of_program(&mut self) {
        let wave = &mut self.wave.wave;
        let issued = self.last_message;
        let Some(previous) =
            wave.instructions.last().filter(|last| last.time < issued && !wave.timeline.is_empty())
        else {
            return;
        };
        let stalled = self
            .stalls
            .waiting()
            .last()
            .filter(|&&since| since != 0 && (previous.end()..=issued).contains(&since));
        let (start, state, stall) = match stalled {
            Some(&since) => (since, WaveState::STALL, issued - since),
            None => (previous.end(), WaveState::WAIT, 0),
        };
        let duration = issued + 4 - start;
        if let Some(last) = wave.timeline.last_mut() {
            last.duration = last.duration.wrapping_sub((issued - start) as i32);
        }
        wave.timeline.push(TimelineEntry { state, duration: duration as i32 });
        self.wave.record(start, Category::MESSAGE, stall, duration);
        self.mark = issued + 4;
    }

    /// Takes out a record that stands for no instruction. A replay's time goes to its original.
    #[cold]
    fn drop_record(
        &mut self,
        index: usize,
        op: u64,
        time: i64,
        switches: Switches,
    ) -> Result<(), Cause> {
        let records = &mut self.wave.wave.instructions;
        if records[index + 1..].len() > MAX_LAG {
            let what = "instructions between an issue and the packet that drops it";
            return Err(Cause::Limit { limit: MAX_LAG, what });
        }
        if let Some(&replayed) = REPLAYED.get((op as usize).wrapping_sub(19)) {
            let after_original = std::mem::take(&mut self.latest[replayed]) as usize;
            if (1..index).contains(&after_original) {
                let original = &mut records[after_original - 1];
                let duration = i64::from(original.duration).max(time + 4 - original.time) as i32;
                let growth = duration.wrapping_sub(original.duration);
                original.set_stall(original.stall().wrapping_add_signed(growth));
                original.duration = duration;
            }
        }
        records.remove(index);
        self.is_misnumbered |=
            !self.issued.waiting().is_empty() && switches.has(Switch::Gfx9WavesLinger);
        Ok(())
    }

    #[cold]
    fn resume(&mut self, time: i64) {
        self.wave.expect_jump_to(self.wave.wave.instructions.len());
        self.mode = Mode::Running;
        if let Some(context) = self.wave.open_context() {
            context.duration = (time + 4 - context.time) as i32;
        }
    }

    pub(super) fn jumped_to(&mut self, pc: impl FnOnce() -> Pc) {
        if self.mode == Mode::Running {
            self.wave.jumped_to(pc);
        }
    }

    pub(super) fn announce_context_save(&mut self) {
        if self.is_taken() {
            self.mode = Mode::ToBeSaved;
        }
    }

    /// The first such start saves the wave, and the second restores it.
    pub(super) fn switch_context(&mut self, time: i64, switches: Switches) {
        match self.mode {
            Mode::ToBeSaved => {
                self.mode = Mode::Saved;
                self.wave.wave.contexts = self.wave.wave.contexts.saturating_add(1);
                if !switches.has(Switch::Gfx9SaveLeavesNoRecord) {
                    self.wave.is_cut_off = false;
                    self.wave.record(time, Category::CONTEXT, 0, 4);
                }
            }
            Mode::Saved => self.mode = Mode::Returning,
            _ => {}
        }
    }

    /// Returns whether this ends a wave; the end of a trap handler or of nothing does not.
    pub(super) fn end(&mut self, time: i64, switches: Switches) -> bool {
        if self.mode != Mode::Running {
            return false;
        }
        let (time, state) = if switches.has(Switch::Gfx9MessagesDropped) {
            self.record_end_of_program();
            (time, Some(WaveState::IDLE))
        } else {
            let Wave { instructions, timeline, .. } = &self.wave.wave;
            (time + 4, (!instructions.is_empty() && !timeline.is_empty()).then_some(self.state))
        };
        if let Some(state) = state.filter(|_| time > self.mark) {
            self.wave
                .wave
                .timeline
                .push(TimelineEntry { state, duration: (time - self.mark) as i32 });
        }
        self.wave.wave.end_time = time;
        (self.state, self.mark) = (WaveState::EMPTY, time);
        (self.wave.has_ended, self.wave.is_cut_off) = (true, false);
        if !switches.has(Switch::Gfx9WavesLinger) {
            self.vacate();
        }
        true
    }
}
