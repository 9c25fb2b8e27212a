//! Watches the records of a decode.

use std::path::Path;

use rocprof_oracle_invariants::TraceChecker;
use rocprof_oracle_records::{Batch, Category, Info, Instruction, Occupancy, Pc, Sink, Wave};
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::Program;
use rustc_hash::FxHashSet;

use super::TraceHealth;
use super::bytes::ByteFacts;
use super::stitching::Diagnosis;

/// A sink that keeps what the health rules need, and no records.
#[derive(Debug, Default)]
pub struct Observer {
    counts: RecordCounts,
    invariants: TraceChecker,
    first_unstitched: Option<FirstUnstitched>,
    /// Where the waves of each compute unit start.
    entries: FxHashSet<(u8, Pc)>,
    /// The compute units that have a wave with no PC at all.
    units_without_pc: FxHashSet<u8>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct RecordCounts {
    pub(super) waves: u64,
    pub(super) starts: u64,
    pub(super) ends: u64,
    pub(super) instructions: u64,
    pub(super) unstitched: u64,
    pub(super) remarks: Vec<Info>,
}

/// The first instruction of a wave that has no PC.
#[derive(Clone, Debug)]
pub(super) struct FirstUnstitched {
    /// The compute unit, SIMD and slot.
    pub(super) wave: [u8; 3],
    pub(super) index: usize,
    pub(super) record: Instruction,
    /// The last instruction before it that has a PC.
    pub(super) previous: Option<Instruction>,
}

impl Observer {
    /// Sums up a decode of `trace`, which was made with `profile` and `program`.
    pub fn finish(self, trace: &Path, profile: Profile, program: &Program) -> TraceHealth {
        let entries = self.entries.iter().filter(|(cu, _)| self.units_without_pc.contains(cu));
        let entries = entries.map(|&(_, entry)| entry).filter(|entry| entry.is_known());
        let stitching = Diagnosis::new(self.first_unstitched, entries, program);
        let bytes = ByteFacts::read(trace, profile, self.counts.remarks.contains(&Info::DATA_LOST));
        let (path, invariants) = (trace.to_owned(), self.invariants.findings(trace));
        TraceHealth { path, profile, counts: self.counts, bytes, stitching, invariants }
    }

    fn add_occupancy(&mut self, record: &Occupancy) {
        if record.start {
            self.counts.starts += 1;
            self.entries.insert((record.cu, record.pc));
        } else {
            self.counts.ends += 1;
        }
    }

    fn add_wave(&mut self, wave: &Wave) {
        let records = &wave.instructions;
        let unstitched = records.iter().filter(|record| lacks_pc(record)).count();
        self.counts.waves += 1;
        self.counts.instructions += records.len() as u64;
        self.counts.unstitched += unstitched as u64;
        let Some(index) = (unstitched > 0).then(|| records.iter().position(lacks_pc)).flatten()
        else {
            return;
        };
        let previous = records[..index].iter().rfind(|record| record.pc.is_known()).copied();
        if previous.is_none() {
            self.units_without_pc.insert(wave.cu);
        }
        let record = records[index];
        if self.first_unstitched.as_ref().is_none_or(|first| record.time < first.record.time) {
            let wave = [wave.cu, wave.simd, wave.wave_id];
            self.first_unstitched = Some(FirstUnstitched { wave, index, record, previous });
        }
    }
}

/// Time in a trap handler has no place in the program.
fn lacks_pc(record: &Instruction) -> bool {
    !record.pc.is_known() && record.category() != Category::CONTEXT
}

impl Sink for Observer {
    fn accept(&mut self, batch: Batch<'_>) {
        self.invariants.accept(batch);
        match batch {
            Batch::Occupancy(records) => records.iter().for_each(|r| self.add_occupancy(r)),
            Batch::Wave(wave) => self.add_wave(wave),
            Batch::Info(info) if !self.counts.remarks.contains(&info) => {
                self.counts.remarks.push(info)
            }
            _ => {}
        }
    }
}
