//! One wave of gfx10 or later.

mod catch_up;
mod stretch;
mod timeline;

use rocprof_oracle_records::{Category, Instruction, Pc, WaveState};

use super::ops::{Effect, Op};
use crate::Profile;
use crate::profile::Switch;
use crate::waves::UnstitchedWave;
use crate::waves::wave::{Launch, Place};
pub(super) use stretch::LONGEST_STRETCH;
use timeline::Timeline;

/// What sets a wave apart from one that simply runs. The common packets test them all at once.
mod flag {
    /// There is no wave.
    pub(super) const VACANT: u8 = 1;
    /// It is in a trap handler or saved, and its instructions are not its own.
    pub(super) const TRAPPED: u8 = 2;
    /// Its last record is a barrier that lasts until it goes on.
    pub(super) const AT_BARRIER: u8 = 4;
    /// Its next instruction began a cycle before its packet.
    pub(super) const LOADING_SCALE: u8 = 8;
    /// It waits to issue a memory instruction again.
    pub(super) const REPLAYING: u8 = 16;
}

pub(super) struct Builder {
    pub(super) wave: UnstitchedWave,
    timeline: Timeline,
    flags: u8,
}

impl Default for Builder {
    fn default() -> Self {
        Self { wave: UnstitchedWave::default(), timeline: Timeline::default(), flags: flag::VACANT }
    }
}

impl Builder {
    pub(super) fn is_vacant(&self) -> bool {
        self.flags & flag::VACANT != 0
    }

    pub(super) fn vacate(&mut self) {
        self.flags = flag::VACANT;
    }

    pub(super) fn start(&mut self, place: Place, launch: Launch, time: i64, entry: Pc) {
        self.wave.restart(place, launch, time, entry);
        (self.timeline, self.flags) = (Timeline::new(WaveState::IDLE, time), 0);
    }

    #[inline(always)]
    fn switch(&mut self, state: WaveState, time: i64) {
        self.timeline.switch(&mut self.wave.wave.timeline, state, time);
    }

    /// The wave, ready to be handed over.
    pub(super) fn settled(&mut self) -> &mut UnstitchedWave {
        self.timeline.settle(&mut self.wave.wave.timeline);
        &mut self.wave
    }

    /// Ends a barrier, and returns whether a packet at `time` is the wave's own.
    #[inline(always)]
    fn goes_on(&mut self, time: i64) -> bool {
        if self.flags == 0 {
            return true;
        }
        if self.flags & flag::AT_BARRIER != 0 {
            self.leave_barrier(time);
        }
        self.flags & (flag::VACANT | flag::TRAPPED) == 0
    }

    #[cold]
    fn leave_barrier(&mut self, time: i64) {
        self.flags &= !flag::AT_BARRIER;
        let last = self.wave.wave.instructions.last_mut();
        let Some(barrier) = last.filter(|last| last.category() == Category::IMMED) else { return };
        let arrival = barrier.end();
        barrier.duration = time.wrapping_sub(barrier.time).max(0) as i32;
        barrier.set_category(Category::MESSAGE);
        self.switch(WaveState::WAIT, arrival);
        self.switch(WaveState::EXEC, time.wrapping_add(1));
    }

    /// The wave could issue from now on.
    #[inline(always)]
    pub(super) fn ready(&mut self, time: i64) {
        self.goes_on(time.wrapping_sub(1));
        if self.flags & (flag::VACANT | flag::REPLAYING) == 0 {
            self.switch(WaveState::STALL, time);
        }
    }

    #[inline(always)]
    fn issue(&mut self, time: i64, category: Category, cycles: i64) {
        let Timeline { state, mark, .. } = self.timeline;
        let start = if state == WaveState::STALL { mark.min(time) } else { time };
        let stall = time.wrapping_sub(start);
        self.wave.record(start, category, stall, stall.wrapping_add(cycles));
        self.switch(WaveState::EXEC, time);
    }

    #[inline(always)]
    pub(super) fn valu(&mut self, time: i64, cycles: u64) {
        if self.goes_on(time) {
            self.issue(time, Category::VALU, cycles as i64);
        }
    }

    /// An instruction that needs no unit is taken to have waited since the one before it ended.
    #[inline(always)]
    pub(super) fn immediate(&mut self, time: i64) {
        if self.goes_on(time) {
            let start =
                self.wave.wave.instructions.last().map_or(time, |last| last.end().min(time));
            let stall = time.wrapping_sub(start);
            self.wave.record(start, Category::IMMED, stall, stall.wrapping_add(1));
            self.switch(WaveState::WAIT, start);
            self.switch(WaveState::EXEC, time.wrapping_add(1));
        }
    }

    #[inline(always)]
    pub(super) fn inst(&mut self, op: Op, time: i64, profile: Profile) {
        if self.flags == 0 && op.effect == Effect::Record {
            self.wave.wave.end_time = time;
            self.issue(time, op.category, op.cycles.into());
        } else if !self.is_vacant() {
            self.unusual_inst(op, time, profile);
        }
    }

    #[inline(never)]
    fn unusual_inst(&mut self, op: Op, time: i64, profile: Profile) {
        match op.effect {
            Effect::Replay => return self.rewind(),
            Effect::LoadScale => return self.flags |= flag::LOADING_SCALE,
            _ => {}
        }
        let early = i64::from(self.flags & flag::LOADING_SCALE != 0);
        self.flags &= !flag::LOADING_SCALE;
        let time = time.wrapping_sub(early);
        let is_own = self.goes_on(time);
        match op.effect {
            Effect::LeaveTrap => {
                self.wave.expect_jump_to(self.wave.wave.instructions.len());
                self.flags &= !flag::TRAPPED;
                return self.stretch_context(time, profile);
            }
            Effect::EnterTrap => return self.enter_trap(time, profile),
            _ if !is_own => return,
            Effect::Barrier if profile.has(Switch::BarrierIsPlain) => {
                self.issue(time, Category::IMMED, op.cycles.into());
            }
            Effect::Barrier => {
                self.immediate(time);
                if profile.has(Switch::BarrierExtends) && self.wave.gfxip < 12 {
                    self.flags |= flag::AT_BARRIER;
                }
            }
            Effect::Record | Effect::IndirectJump => {
                self.flags &= !flag::REPLAYING;
                self.issue(time, op.category, i64::from(op.cycles) + early);
                if op.effect == Effect::IndirectJump {
                    self.wave.expect_jump_to(self.wave.wave.instructions.len());
                }
            }
            _ => {}
        }
        self.wave.wave.end_time = time;
    }

    /// Takes back the memory instruction that will be issued again, and the waits behind it.
    fn rewind(&mut self) {
        let wave = &mut self.wave.wave;
        while wave.instructions.pop_if(|last| last.category() == Category::IMMED).is_some() {}
        let Some(from) = wave.instructions.last().map(|last| last.time.wrapping_sub(1)) else {
            return;
        };
        let is_memory = |last: &mut Instruction| {
            matches!(last.category(), Category::VMEM | Category::LDS | Category::SMEM)
        };
        wave.instructions.pop_if(is_memory);
        self.timeline.stall_from(&mut wave.timeline, from);
        self.flags |= flag::REPLAYING;
    }

    pub(super) fn jumped_to(&mut self, pc: impl FnOnce() -> Pc, time: i64) {
        if self.goes_on(time) {
            self.wave.jumped_to(pc);
        }
    }

    pub(super) fn suspend(&mut self) {
        self.flags |= flag::TRAPPED;
    }

    fn enter_trap(&mut self, time: i64, profile: Profile) {
        self.suspend();
        if profile.has(Switch::TrapsLeaveRecords) {
            self.wave.record(time, Category::CONTEXT, 0, 1);
        }
    }

    fn stretch_context(&mut self, time: i64, profile: Profile) {
        if profile.has(Switch::TrapsLeaveRecords)
            && let Some(context) = self.wave.open_context()
        {
            let stretched = time.wrapping_add(1).wrapping_sub(context.time);
            context.duration = stretched.max(context.duration.into()) as i32;
        }
    }

    pub(super) fn save(&mut self, time: i64, profile: Profile) {
        self.enter_trap(time, profile);
        self.wave.wave.contexts = self.wave.wave.contexts.wrapping_add(1);
    }

    /// The wave stays trapped until its handler returns.
    pub(super) fn restore(&mut self, time: i64, profile: Profile) {
        self.suspend();
        self.stretch_context(time, profile);
        self.wave.wave.contexts = self.wave.wave.contexts.wrapping_add(1);
    }

    pub(super) fn end(&mut self, time: i64, profile: Profile) {
        self.switch(WaveState::EMPTY, time);
        self.wave.wave.end_time = time;
        (self.wave.has_ended, self.wave.is_cut_off) = (true, false);
        // `s_endpgm` has no packet of its own.
        let last_end = self.wave.wave.instructions.last().map(Instruction::end);
        let is_trapped = self.flags & flag::TRAPPED != 0 && profile.has(Switch::TrapsLeaveRecords);
        if let Some(start) = last_end.filter(|&end| end < time && !is_trapped) {
            self.wave.record(start, Category::MESSAGE, 0, time.wrapping_sub(start));
        }
    }
}
