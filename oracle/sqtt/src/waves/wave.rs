//! What waves of all architectures have in common while they are built.

use std::hint::select_unpredictable;

use rocprof_oracle_records::{Category, Instruction, Pc, TimelineEntry, Wave, WaveState};

use super::code_objects::CodeObjects;
use crate::profile::{Switch, Switches};

/// The PC of one instruction, from which those of the next ones follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Anchor {
    /// The instruction's place in its wave.
    pub index: usize,
    /// Its PC, or [`Pc::UNKNOWN`] after a jump whose target the trace does not give.
    pub pc: Pc,
}

/// A wave whose instructions have no PCs yet.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnstitchedWave {
    /// The wave.
    pub wave: Wave,
    /// Its entry point and the targets of its indirect jumps.
    pub anchors: Vec<Anchor>,
    /// The major version of the architecture.
    pub gfxip: u64,
    /// Whether the trace holds its end. If not, `wave.end_time` is only a lower bound.
    pub has_ended: bool,
    /// Whether it has not ended, and no trap explains that.
    pub is_cut_off: bool,
    /// Whether its `s_barrier_wait` instructions may have left no record.
    pub hides_barrier_wait: bool,
    /// The place in `anchors` after the last that has a PC.
    first_waiting: usize,
    /// About where in `anchors` the raw addresses are. Some releases take these for indices of
    /// records, and look up those records' PCs, which are still zero.
    raw_anchors: Vec<usize>,
    /// Whether that gave a record a PC.
    pub(crate) has_stray_pcs: bool,
}

/// What a gfx9 instruction is between its issue and the packet that gives its kind.
pub(crate) const PENDING: Category = Category(16);

/// Where a wave runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) cu: u8,
    pub(super) simd: u8,
    pub(super) slot: u8,
}

/// Who launched a wave.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Launch {
    pub(super) me: u8,
    pub(super) pipe: u8,
    pub(super) is_ext: bool,
    pub(super) workgroup: u8,
    pub(super) cluster: u8,
}

impl UnstitchedWave {
    /// Makes this a new wave, in the memory of the old one.
    pub(super) fn restart(&mut self, place: Place, launch: Launch, time: i64, entry: Pc) {
        let wave = &mut self.wave;
        (wave.cu, wave.simd, wave.wave_id) = (place.cu, place.simd, place.slot);
        wave.dispatcher = launch.me << 4 | launch.pipe;
        (wave.workgroup, wave.cluster) = (launch.workgroup, launch.cluster);
        (wave.contexts, wave.begin_time, wave.end_time) = (0, time, 0);
        wave.instructions.clear();
        wave.timeline.clear();
        self.anchors.clear();
        self.anchors.extend(entry.is_known().then_some(Anchor { index: 0, pc: entry }));
        (self.first_waiting, self.has_stray_pcs) = (self.anchors.len(), false);
        self.raw_anchors.clear();
        self.raw_anchors.extend((entry.is_known() && entry.code_object == 0).then_some(0));
        (self.has_ended, self.is_cut_off) = (false, true);
    }

    /// Notes that instruction `index` is the target of a jump that a later packet will name.
    pub(super) fn expect_jump_to(&mut self, index: usize) {
        self.anchors.push(Anchor { index, pc: Pc::UNKNOWN });
    }

    /// Gives `pc` to the oldest jump that waits for its target, or else to the next instruction.
    pub(super) fn jumped_to(&mut self, pc: impl FnOnce() -> Pc) {
        if self.anchors.is_empty() {
            return;
        }
        let pc = pc();
        match self.anchors.get_mut(self.first_waiting) {
            Some(waiting) => waiting.pc = pc,
            None => self.anchors.push(Anchor { index: self.wave.instructions.len(), pc }),
        }
        self.first_waiting += usize::from(pc.is_known());
        if pc.code_object == 0 {
            self.raw_anchors.push(self.anchors.len() - usize::from(self.gfxip != 9));
        }
    }

    /// Places the anchors that were seen before their code object's marker.
    pub(super) fn apply_late_markers(&mut self, code_objects: &CodeObjects, switches: Switches) {
        if switches.has(Switch::LateMarkersMissAllWaves) {
            return;
        }
        if switches.has(Switch::LateMarkersMissEndedWaves) {
            for &index in &self.raw_anchors {
                if let Some(record) = self.wave.instructions.get_mut(index) {
                    record.pc = code_objects.place_late(record.pc);
                    self.has_stray_pcs |= record.pc.is_known();
                }
            }
        }
        self.anchors.iter_mut().for_each(|anchor| anchor.pc = code_objects.place_late(anchor.pc));
    }

    /// Appends a record. Like AMD's records, ours keep only the low bits of absurd lengths.
    #[inline(always)]
    pub(super) fn record(&mut self, time: i64, category: Category, stall: i64, duration: i64) {
        let record = Instruction::new(time, category, stall as u32, duration as i32);
        self.wave.instructions.push(record);
    }

    /// The last record, if it stands for time in a trap handler.
    pub(super) fn open_context(&mut self) -> Option<&mut Instruction> {
        self.wave.instructions.last_mut().filter(|last| last.category() == Category::CONTEXT)
    }

    /// How many list entries it holds, as a measure of its memory.
    pub(super) fn weight(&self) -> usize {
        self.wave.instructions.len()
            + self.wave.timeline.len() / 4
            + self.anchors.len()
            + self.raw_anchors.len()
    }
}

/// Adds `cycles` of `state` to a timeline, to its last entry if that has the same state.
#[inline(always)]
pub(super) fn add_cycles(timeline: &mut Vec<TimelineEntry>, state: WaveState, cycles: i64) {
    let (mut kept, mut before) = (timeline.len(), 0);
    if let Some(last) = timeline.last() {
        let merged = (kept - 1, last.duration);
        (kept, before) = select_unpredictable(last.state == state, merged, (kept, before));
    }
    timeline.truncate(kept);
    timeline.push(TimelineEntry { state, duration: before.wrapping_add(cycles as i32) });
}
