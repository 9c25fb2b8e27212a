//! The top layer: each of a wave's records gets the PC of its instruction.
//!
//! A trace holds only the kind of each instruction, and the PCs of entry points and indirect
//! jumps. Stitching walks the program from those, and checks each record's kind on the way.

mod barrier_wait;
mod class;
mod program;
mod scaled_matrix;
mod walk;

use rocprof_oracle_records::{Category, Isa};

use crate::profile::{Switch, Switches};
use crate::waves::{PENDING, UnstitchedWave};
use crate::{Cause, Profile};
use program::Program;
use walk::Walk;

/// Stitches waves to one program.
///
/// Whether an `s_barrier_wait` leaves a record is remembered from wave to wave, so that results
/// can depend on their order, as they do in AMD's decoder.
pub struct Stitcher<'a> {
    program: Program<'a>,
}

impl<'a> Stitcher<'a> {
    /// A stitcher that asks `isa` about each instruction once.
    pub fn new(profile: Profile, isa: &'a dyn Isa) -> Self {
        Self { program: Program::new(isa, Switches::of(profile)) }
    }

    /// Sets the switches for the waves that follow.
    pub(crate) fn set_switches(&mut self, switches: Switches) {
        self.program.switches = switches;
    }

    /// Gives the records of `wave` their PCs, and returns whether it got to the last of them.
    ///
    /// Where the program shows what the packets could not, records are added or their times
    /// corrected.
    pub fn stitch(&mut self, wave: &mut UnstitchedWave) -> Result<bool, Cause> {
        self.program.gfxip = wave.gfxip;
        let switches = self.program.switches;
        let mut walk = Walk::new(&mut self.program, switches, wave);
        let reached = walk.run()?;
        let gaps = walk.into_gaps();
        let is_whole = reached == wave.wave.instructions.len();
        if wave.gfxip == 9 {
            let (first, category) = match () {
                () if switches.has(Switch::Gfx9MessagesDropped) => (reached, Category::NONE),
                () if switches.has(Switch::Gfx9PendingIs14) => (0, Category(14)),
                () => (reached, Category(15)),
            };
            let rest = wave.wave.instructions.get_mut(first..).unwrap_or_default();
            rest.iter_mut()
                .filter(|record| record.category() == PENDING)
                .for_each(|record| record.set_category(category));
        }
        if wave.gfxip == 12 && !gaps.is_empty() {
            barrier_wait::fill_gaps(&mut wave.wave, &gaps);
        }
        Ok(is_whole)
    }
}
