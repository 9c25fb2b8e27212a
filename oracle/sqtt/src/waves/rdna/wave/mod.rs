//! Builds one wave of gfx10 or later: its instruction records, and its timeline of states.

mod apply;
mod chunk;
mod timeline;

use rocprof_oracle_records::{Category, Instruction, Pc, WaveState};

use super::ops::{Effect, Op};
use crate::profile::{Switch, Switches};
use crate::waves::UnstitchedWave;
use crate::waves::wave::{Launch, Place};
pub(super) use chunk::MAX_CHUNK;
use timeline::Timeline;

/// The unusual states of a wave. They share a byte, so that the fast paths test all at once.
mod flag {
    /// There is no wave.
    pub(super) const VACANT: u8 = 1;
    /// The wave is in a trap handler or saved. Packets of its slot are the handler's.
    pub(super) const TRAPPED: u8 = 2;
    /// The wave's last record is a barrier, which lasts until the wave's next packet.
    pub(super) const AT_BARRIER: u8 = 4;
    /// The wave's next instruction began a cycle before its packet.
    pub(super) const LOADING_SCALE: u8 = 8;
    /// The wave waits to issue a memory instruction again.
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
    pub(super) fn finished(&mut self) -> &mut UnstitchedWave {
        self.timeline.flush(&mut self.wave.wave.timeline);
        &mut self.wave
    }

    /// Ends a pending barrier at `time`. Returns whether a packet at `time` belongs to the wave, and
    /// not to a trap handler or an empty slot.
    #[inline(always)]
    fn accepts_packet(&mut self, time: i64) -> bool {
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

    /// The wave is ready to issue, and stalls until it does.
    #[inline(always)]
    pub(super) fn ready(&mut self, time: i64) {
        self.accepts_packet(time.wrapping_sub(1));
        if self.flags & (flag::VACANT | flag::REPLAYING) == 0 {
            self.switch(WaveState::STALL, time);
        }
    }

    #[inline(always)]
    fn issue(&mut self, time: i64, category: Category, cycles: i64) {
        let Timeline { state, updated_at, .. } = self.timeline;
        let start = if state == WaveState::STALL { updated_at.min(time) } else { time };
        let stall = time.wrapping_sub(start);
        self.wave.record(start, category, stall, stall.wrapping_add(cycles));
        self.switch(WaveState::EXEC, time);
    }

    #[inline(always)]
    pub(super) fn valu(&mut self, time: i64, cycles: u64) {
        if self.accepts_packet(time) {
            self.issue(time, Category::VALU, cycles as i64);
        }
    }

    /// An instruction that needs no unit is taken to have waited since the one before it ended.
    #[inline(always)]
    pub(super) fn immediate(&mut self, time: i64) {
        if self.accepts_packet(time) {
            let start =
                self.wave.wave.instructions.last().map_or(time, |last| last.end().min(time));
            let stall = time.wrapping_sub(start);
            self.wave.record(start, Category::IMMED, stall, stall.wrapping_add(1));
            self.switch(WaveState::WAIT, start);
            self.switch(WaveState::EXEC, time.wrapping_add(1));
        }
    }

    #[inline(always)]
    pub(super) fn inst(&mut self, op: Op, time: i64, switches: Switches) {
        if self.flags == 0 && op.effect == Effect::Record {
            self.wave.wave.end_time = time;
            self.issue(time, op.category, op.cycles.into());
        } else if !self.is_vacant() {
            self.unusual_inst(op, time, switches);
        }
    }

    #[inline(never)]
    fn unusual_inst(&mut self, op: Op, time: i64, switches: Switches) {
        match op.effect {
            Effect::Replay => return self.rewind(switches.has(Switch::ReplayKeepsEmptyStates)),
            Effect::LoadScale => return self.flags |= flag::LOADING_SCALE,
            _ => {}
        }
        let early = i64::from(self.flags & flag::LOADING_SCALE != 0);
        self.flags &= !flag::LOADING_SCALE;
        let time = time.wrapping_sub(early);
        let is_own = self.accepts_packet(time);
        match op.effect {
            Effect::LeaveTrap => {
                self.wave.expect_jump_to(self.wave.wave.instructions.len());
                self.flags &= !flag::TRAPPED;
                return self.extend_context(time, switches);
            }
            Effect::EnterTrap => return self.enter_trap(time, switches),
            _ if !is_own => return,
            Effect::Barrier if switches.has(Switch::BarrierIsPlain) => {
                self.issue(time, Category::IMMED, op.cycles.into());
            }
            Effect::Barrier => {
                self.immediate(time);
                if switches.has(Switch::BarrierExtends) && self.wave.gfxip < 12 {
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
    fn rewind(&mut self, keeps_empty_states: bool) {
        let wave = &mut self.wave.wave;
        while wave.instructions.pop_if(|last| last.category() == Category::IMMED).is_some() {}
        let Some(from) = wave.instructions.last().map(|last| last.time.wrapping_sub(1)) else {
            if keeps_empty_states {
                self.switch(WaveState::STALL, self.timeline.updated_at);
                self.flags |= flag::REPLAYING;
            }
            return;
        };
        let is_memory = |last: &mut Instruction| {
            matches!(last.category(), Category::VMEM | Category::LDS | Category::SMEM)
        };
        wave.instructions.pop_if(is_memory);
        self.timeline.stall_from(&mut wave.timeline, from, keeps_empty_states);
        self.flags |= flag::REPLAYING;
    }

    pub(super) fn jumped_to(&mut self, pc: impl FnOnce() -> Pc, time: i64) {
        if self.accepts_packet(time) {
            self.wave.jumped_to(pc);
        }
    }

    pub(super) fn suspend(&mut self) {
        self.flags |= flag::TRAPPED;
    }

    fn enter_trap(&mut self, time: i64, switches: Switches) {
        self.suspend();
        if switches.has(Switch::TrapsLeaveRecords) {
            self.wave.record(time, Category::CONTEXT, 0, 1);
        }
    }

    fn extend_context(&mut self, time: i64, switches: Switches) {
        if switches.has(Switch::TrapsLeaveRecords)
            && let Some(context) = self.wave.open_context()
        {
            let extended = time.wrapping_add(1).wrapping_sub(context.time);
            context.duration = extended.max(context.duration.into()) as i32;
        }
    }

    pub(super) fn save(&mut self, time: i64, switches: Switches) {
        self.enter_trap(time, switches);
        self.wave.wave.contexts = self.wave.wave.contexts.wrapping_add(1);
    }

    /// The wave stays trapped until its handler returns.
    pub(super) fn restore(&mut self, time: i64, switches: Switches) {
        self.suspend();
        self.extend_context(time, switches);
        self.wave.wave.contexts = self.wave.wave.contexts.wrapping_add(1);
    }

    pub(super) fn end(&mut self, time: i64, switches: Switches) {
        self.switch(WaveState::EMPTY, time);
        self.wave.wave.end_time = time;
        (self.wave.has_ended, self.wave.is_cut_off) = (true, false);
        // `s_endpgm` has no packet of its own.
        let last_end = self.wave.wave.instructions.last().map(Instruction::end);
        let is_trapped = self.flags & flag::TRAPPED != 0 && switches.has(Switch::TrapsLeaveRecords);
        if let Some(start) = last_end.filter(|&end| end < time && !is_trapped) {
            self.wave.record(start, Category::MESSAGE, 0, time.wrapping_sub(start));
        }
    }
}
