//! One wave's walk through the program.

use rocprof_oracle_records::{Category, Instruction, Wave};

use super::barrier_wait::{self, Gap};
use super::class::Class;
use super::program::{BarrierWait, LineId, NO_CODE, Program, plain_records};
use super::scaled_matrix::include_scale_load;
use crate::Cause;
use crate::profile::{Switch, Switches};
use crate::waves::{Anchor, PENDING, UnstitchedWave};

/// After this many instructions in a row that do not fit a record, the wave is taken to be lost.
const MAX_MISSES: u32 = 1000;
/// How often a walk may go over each record again, on average, by going back or looking ahead.
const MAX_REVISITS: usize = 1000;

/// What a record has to do with the instruction that is next.
enum Verdict {
    Fits,
    /// The instruction left no record: try the next one.
    Passed,
    /// As far as can be told it does not fit: try the next instruction.
    Missed,
    /// The record changed places with its successor: try that.
    Swapped,
    /// No further record can be trusted.
    Lost,
}

pub(super) struct Walk<'w, 'a> {
    program: &'w mut Program<'a>,
    switches: Switches,
    wave: &'w mut Wave,
    /// Those that are still ahead.
    anchors: &'w [Anchor],
    hides_barrier_wait: bool,
    has_stray_pcs: bool,
    /// The next record, and the instruction that it should belong to.
    index: usize,
    line: LineId,
    misses: u32,
    /// How many instructions left an IMMED record in place of their own. Each excuses one wait.
    credits: u64,
    revisits: usize,
    gaps: Vec<Gap>,
}

/// Whether an instruction of `class` leaves an IMMED record when all its lanes are off.
pub(super) fn can_be_skipped(class: Class, switches: Switches) -> bool {
    match class {
        Class::Plain(Category::SMEM) => switches.has(Switch::Gfx1250Mnemonics),
        Class::Plain(category) => matches!(
            category,
            Category::VALU | Category::VMEM | Category::FLAT | Category::LDS | Category::IMMED
        ),
        _ => false,
    }
}

impl<'w, 'a> Walk<'w, 'a> {
    pub(super) fn new(
        program: &'w mut Program<'a>,
        switches: Switches,
        unstitched: &'w mut UnstitchedWave,
    ) -> Self {
        Self {
            program,
            switches,
            wave: &mut unstitched.wave,
            anchors: &unstitched.anchors,
            hides_barrier_wait: unstitched.hides_barrier_wait,
            has_stray_pcs: unstitched.has_stray_pcs,
            index: 0,
            line: NO_CODE,
            misses: 0,
            credits: 0,
            revisits: 0,
            gaps: Vec::new(),
        }
    }

    pub(super) fn into_gaps(self) -> Vec<Gap> {
        self.gaps
    }

    /// Returns the index of the first record that the walk did not get to. A stray anchor can put
    /// that past the end.
    pub(super) fn run(&mut self) -> Result<usize, Cause> {
        let length = self.wave.instructions.len();
        while self.index < length && self.misses < MAX_MISSES {
            if self.revisits / MAX_REVISITS > length {
                let what = "visits to each instruction of a wave";
                return Err(Cause::Limit { limit: MAX_REVISITS, what });
            }
            let anchored = self.reach_anchors();
            let Some(&record) = self.wave.instructions.get(self.index) else { break };
            if record.category() == Category::CONTEXT {
                self.index += 1;
            } else if anchored == Some(NO_CODE) {
                return Ok(0);
            } else if let Some(line) = anchored {
                self.restart_at(line);
            } else if !self.step(record)? {
                break;
            }
            let next_anchor =
                self.anchors.first().map_or(length, |anchor| anchor.index.min(length));
            if self.index < next_anchor && self.misses < MAX_MISSES && !self.has_stray_pcs {
                let from = self.index;
                (self.index, self.line) = self.program.run(self.line, self.wave, from..next_anchor);
                self.misses *= u32::from(self.index == from);
            }
        }
        Ok(self.index)
    }

    /// Takes the anchors up to the next record, and returns its instruction if one gives that.
    /// From an anchor without code, the walk skips to the next.
    fn reach_anchors(&mut self) -> Option<LineId> {
        while let [anchor, later @ ..] = self.anchors
            && anchor.index <= self.index
            && self.index < self.wave.instructions.len()
        {
            self.anchors = later;
            if anchor.index < self.index {
                continue;
            }
            if !anchor.pc.is_known() || self.program.find(anchor.pc) != NO_CODE {
                self.wave.instructions[self.index].pc = anchor.pc;
            } else if let Some(next) = later.first() {
                self.revisits += self.index.saturating_sub(next.index);
                self.index = next.index;
            }
        }
        let pc = self.wave.instructions.get(self.index)?.pc;
        pc.is_known().then(|| self.program.find(pc))
    }

    /// An anchored record belongs to its instruction, whatever its kind.
    fn restart_at(&mut self, mut line: LineId) {
        let at = self.index;
        (self.index, self.line) = (at + 1, NO_CODE);
        while self.program.line(line).class == Class::Silent {
            self.wave.instructions[at].pc = self.program.next_pc(line);
            line = self.program.next(line);
        }
        if line == NO_CODE {
            return;
        }
        let record = self.wave.instructions[at];
        if self.program.line(line).class == Class::TwoPartBarrier
            && let Some(second_part) = self.wave.instructions.get_mut(self.index)
        {
            second_part.pc = record.pc;
            self.index += 1;
        }
        let after = self.program.after(line, record.category());
        self.line = self.program.first_recorded(after);
    }

    /// Tries one record on one instruction, and returns whether the walk can go on.
    fn step(&mut self, record: Instruction) -> Result<bool, Cause> {
        let (mut line, category) = (self.line, record.category());
        if line == NO_CODE || category == PENDING {
            return Ok(false);
        }
        let at = self.index;
        let mut way = Category::NONE;
        match self.judge(line, category)? {
            Verdict::Fits => {
                self.wave.instructions[at].pc = self.program.pc(line);
                (self.index, self.misses, way) = (self.index + 1, 0, category);
                let wait = &mut self.program.lines[line as usize].barrier_wait;
                if *wait == BarrierWait::Undecided {
                    *wait = BarrierWait::No;
                }
            }
            Verdict::Passed => {}
            Verdict::Missed => {
                self.misses += 1;
                // On gfx9 a verdict also depends on the instruction that follows.
                if self.program.gfxip != 9 {
                    let alike;
                    (line, alike) = self.program.last_alike(line, MAX_MISSES - self.misses);
                    self.misses += alike;
                }
            }
            Verdict::Swapped => {
                self.misses += 1;
                return Ok(true);
            }
            Verdict::Lost => return Ok(false),
        }
        if self.program.line(line).class != Class::Branch {
            way = Category::NONE;
        }
        self.line =
            self.program.follow(line, way).ok_or(Cause::NoCodeAfter(self.program.pc(line)))?;
        Ok(true)
    }

    fn judge(&mut self, id: LineId, category: Category) -> Result<Verdict, Cause> {
        let line = self.program.line(id);
        let stays_hidden = line.barrier_wait == BarrierWait::Hidden
            && self.switches.has(Switch::NoBarrierLookAhead);
        if stays_hidden || self.hides_barrier_wait && line.barrier_wait != BarrierWait::No {
            let records = &self.wave.instructions[self.index..];
            if barrier_wait::left_no_record(
                self.program,
                self.switches,
                id,
                records,
                &mut self.revisits,
            ) {
                self.gaps.push(Gap { before: self.index, pc: self.program.pc(id) });
                self.program.lines[id as usize].barrier_wait = BarrierWait::Hidden;
                return Ok(Verdict::Passed);
            }
        }
        let class = line.class_now();
        Ok(match (class, category) {
            _ if plain_records(class, self.switches) >> (category.0 & 31) & 1 == 1 => Verdict::Fits,
            (Class::Branch, _) => Verdict::Lost,
            (Class::Plain(Category::LDS), Category::BVH)
                if self.switches.has(Switch::EarlyMnemonics) =>
            {
                self.program.reclassify(id, Class::Plain(Category::BVH));
                Verdict::Fits
            }
            (Class::WideMove, Category::VALU) => {
                let record = &mut self.wave.instructions[self.index];
                record.duration = record.duration.max(record.stall() as i32 + 2);
                Verdict::Fits
            }
            (Class::ScaledMatrix, Category::VALU) => {
                include_scale_load(self.wave, self.index);
                Verdict::Fits
            }
            (Class::TwoPartBarrier, Category::MESSAGE) => {
                self.index += 1;
                let second_part = self.wave.instructions.get_mut(self.index);
                if let Some(wait) = second_part.filter(|wait| wait.category() == Category::IMMED) {
                    wait.pc = self.program.pc(id);
                }
                Verdict::Fits
            }
            (Class::TwoPartBarrier, Category::IMMED) => Verdict::Fits,
            (Class::TwoPartBarrier, _) => Verdict::Missed,
            _ if self.program.gfxip == 9 && self.are_crossed(id)? => {
                self.wave.instructions.swap(self.index, self.index + 1);
                Verdict::Swapped
            }
            (_, Category::IMMED)
                if self.program.gfxip != 9
                    && match self.switches.has(Switch::ImmediateFitsAll) {
                        true => !line.must_fit,
                        false => can_be_skipped(class, self.switches),
                    } =>
            {
                self.credits += 1;
                Verdict::Fits
            }
            _ if line.is_wait && self.credits > 0 => {
                self.credits -= 1;
                Verdict::Fits
            }
            _ if line.must_fit => Verdict::Lost,
            _ => Verdict::Missed,
        })
    }

    /// Whether the next two records fit the next two instructions the other way round.
    fn are_crossed(&mut self, id: LineId) -> Result<bool, Cause> {
        let [first, second, ..] = self.wave.instructions[self.index..] else { return Ok(false) };
        if self.program.line(id).class != Class::Plain(second.category()) {
            return Ok(false);
        }
        match self.program.next(id) {
            NO_CODE => Err(Cause::NoCodeAfter(self.program.pc(id))),
            next => Ok(self.program.line(next).class == Class::Plain(first.category())),
        }
    }
}
