//! One engine's records for one trace. Its waves wait on disk once they are large.

use std::io::{self, Read, Seek, SeekFrom, Write};

use rocprof_oracle_records::{Batch, Instruction, Records, Sink, Summary, TimelineEntry, Wave};
use tempfile::SpooledTempFile;

const MEMORY_BYTES: usize = 64 << 20;

pub(super) struct Side {
    /// All but the waves.
    pub(super) records: Records,
    pub(super) waves: Vec<Stored>,
    pub(super) summary: Summary,
    bodies: SpooledTempFile,
    /// Where the next wave goes, unless one could not be written.
    end: io::Result<u64>,
}

pub(super) struct Stored {
    /// The wave without its timeline and instructions.
    pub(super) head: Wave,
    pub(super) instructions: usize,
    timeline: usize,
    offset: u64,
}

impl Default for Side {
    fn default() -> Self {
        let (records, waves, summary) = Default::default();
        Self { records, waves, summary, bodies: SpooledTempFile::new(MEMORY_BYTES), end: Ok(0) }
    }
}

impl Side {
    fn store(&mut self, wave: &Wave, offset: u64) -> io::Result<u64> {
        let head = Wave { timeline: Vec::new(), instructions: Vec::new(), ..*wave };
        let (timeline, instructions) = (wave.timeline.len(), wave.instructions.len());
        self.waves.push(Stored { head, instructions, timeline, offset });
        self.bodies.write_all(bytemuck::cast_slice(&wave.timeline))?;
        self.bodies.write_all(bytemuck::cast_slice(&wave.instructions))?;
        self.bodies.stream_position()
    }

    /// The whole of `waves[index]`.
    pub(super) fn load(&mut self, index: usize) -> io::Result<Wave> {
        if let Err(error) = &self.end {
            return Err(io::Error::new(error.kind(), format!("writing to TMPDIR: {error}")));
        }
        let stored = &self.waves[index];
        let mut timeline = vec![TimelineEntry::default(); stored.timeline];
        let mut instructions = vec![Instruction::default(); stored.instructions];
        self.bodies.seek(SeekFrom::Start(stored.offset))?;
        self.bodies.read_exact(bytemuck::cast_slice_mut(&mut timeline))?;
        self.bodies.read_exact(bytemuck::cast_slice_mut(&mut instructions))?;
        Ok(Wave { timeline, instructions, ..stored.head })
    }
}

impl Sink for Side {
    fn accept(&mut self, batch: Batch<'_>) {
        self.summary.accept(batch);
        match (batch, &self.end) {
            (Batch::Wave(wave), &Ok(offset)) => self.end = self.store(wave, offset),
            (Batch::Wave(_), Err(_)) => {}
            _ => self.records.accept(batch),
        }
    }
}
