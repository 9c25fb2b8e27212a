//! A short text that stands for all records of a decode.

use std::collections::BTreeMap;
use std::fmt;

use rocprof_oracle_records::{Batch, Pc, Sink, Summary, Wave};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::compare::record::{Fields, Frequency, GfxIp, Value};

/// A trace with more waves gets a line for each slot instead of each wave.
const MAX_WAVE_LINES: u64 = 512;

/// A sink whose `Display` is small enough to review, yet changes with any field of any record.
/// The order in which records arrive does not matter.
#[derive(Debug, Default)]
pub struct Snapshot {
    summary: Summary,
    /// The records that come once or twice, in full.
    notes: Vec<String>,
    /// The number and the digest of the records of each other type.
    types: BTreeMap<&'static str, (u64, u64)>,
    /// How many waves started at each entry point.
    kernels: BTreeMap<(u64, u64), u64>,
    waves: Vec<([u8; 3], Waves)>,
    slots: BTreeMap<[u8; 3], Waves>,
}

/// One wave, or all of one slot.
#[derive(Clone, Copy, Debug, Default)]
struct Waves {
    begin: i64,
    end: i64,
    summary: Summary,
    digest: u64,
}

impl Snapshot {
    /// The totals of the decode.
    pub fn summary(&self) -> Summary {
        self.summary
    }

    fn add<R: Fields>(&mut self, records: &[R]) {
        for record in records {
            let (count, sum) = self.types.entry(R::KIND).or_default();
            (*count, *sum) = (*count + 1, sum.wrapping_add(digest(record)));
        }
    }

    fn note<R: Fields>(&mut self, record: &R) {
        self.notes.push(format!("{} {}", R::KIND, record.line()));
    }

    fn add_wave(&mut self, wave: &Wave) {
        let slot = [wave.cu, wave.simd, wave.wave_id];
        let timeline = xxh3_64(bytemuck::cast_slice(&wave.timeline));
        let instructions = xxh3_64(bytemuck::cast_slice(&wave.instructions));
        let digest = xxh3_64(bytemuck::cast_slice(&[digest(wave), timeline, instructions]));
        self.slots.entry(slot).or_default().add(wave, digest);
        if self.summary.waves <= MAX_WAVE_LINES {
            let mut one = Waves::default();
            one.add(wave, digest);
            self.waves.push((slot, one));
        }
    }
}

impl Waves {
    fn add(&mut self, wave: &Wave, digest: u64) {
        let is_first = self.summary.waves == 0;
        self.begin = if is_first { wave.begin_time } else { self.begin.min(wave.begin_time) };
        self.end = if is_first { wave.end_time } else { self.end.max(wave.end_time) };
        self.summary.accept(Batch::Wave(wave));
        self.digest = self.digest.wrapping_add(digest);
    }
}

/// Users store the result, so it rests on neither `Hash` nor the layout of a struct.
fn digest(record: &impl Fields) -> u64 {
    let mut hasher = Xxh3Default::new();
    for (_, value) in record.fields() {
        let number = match value {
            Value::Number(number) => number,
            Value::Pc(pc) => i128::from(pc.code_object) << 64 | i128::from(pc.address),
            Value::Category(code) => code.0.into(),
            Value::State(code) => code.0.into(),
            Value::Event(code) => code.0.into(),
            Value::Info(code) => code.0.into(),
            Value::Status(code) => code.0.into(),
        };
        hasher.update(&number.to_le_bytes());
    }
    hasher.digest()
}

impl Sink for Snapshot {
    fn accept(&mut self, batch: Batch<'_>) {
        self.summary.accept(batch);
        match batch {
            Batch::Wave(wave) => self.add_wave(wave),
            Batch::Occupancy(records) => {
                self.add(records);
                for pc in records.iter().filter(|record| record.start).map(|record| record.pc) {
                    *self.kernels.entry((pc.code_object, pc.address)).or_default() += 1;
                }
            }
            Batch::PerfEvents(records) => self.add(records),
            Batch::Events(records) => self.add(records),
            Batch::ShaderData(records) => self.add(records),
            Batch::Realtime(records) => self.add(records),
            Batch::OtherSimd(records) => self.add(records),
            Batch::Dispatches(records) => self.add(records),
            Batch::Unknown(unknown) => self.add(&[unknown]),
            Batch::GfxIp(major) => self.note(&GfxIp(major)),
            Batch::RealtimeFrequency(hertz) => self.note(&Frequency(hertz)),
            Batch::Info(info) => self.note(&info),
            Batch::Status(status) => self.note(&status),
            _ => {}
        }
    }
}

/// Lines that are indented by two spaces, to go under a heading.
impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut notes: Vec<_> = self.notes.iter().collect();
        notes.sort();
        notes.iter().try_for_each(|note| writeln!(f, "  {note}"))?;
        let Summary { waves, stitched, .. } = self.summary;
        writeln!(f, "  totals waves={waves} {} stitched={stitched}", sums(&self.summary))?;
        for (name, (count, digest)) in &self.types {
            writeln!(f, "  {name} count={count} digest={digest:016x}")?;
        }
        for (&(code_object, address), waves) in &self.kernels {
            writeln!(f, "  kernel {} waves={waves}", Pc::new(code_object, address))?;
        }
        let is_by_wave = waves <= MAX_WAVE_LINES;
        let by_slot = || self.slots.iter().map(|(slot, waves)| (*slot, *waves)).collect();
        let mut lines = if is_by_wave { self.waves.clone() } else { by_slot() };
        lines.sort_by_key(|(slot, waves)| (*slot, waves.begin, waves.digest));
        for ([cu, simd, slot], Waves { begin, end, summary, digest }) in lines {
            let what = if is_by_wave { "wave".into() } else { format!("waves={}", summary.waves) };
            write!(f, "  {what} cu={cu} simd={simd} slot={slot} time={begin}..{end}")?;
            writeln!(f, " {} digest={digest:016x}", sums(&summary))?;
        }
        Ok(())
    }
}

fn sums(summary: &Summary) -> String {
    let Summary { instructions, stall, duration, .. } = summary;
    format!("instructions={instructions} stall={stall} duration={duration}")
}

#[cfg(test)]
mod tests {
    use rocprof_oracle_records::{Category, Instruction, Records, ShaderData, TimelineEntry};

    use super::*;

    fn records(waves: i64) -> Records {
        let mut records = Records::default();
        records.waves.extend((0..waves).map(|n| Wave {
            wave_id: (n % 4) as u8,
            begin_time: 10 * n,
            timeline: vec![TimelineEntry::default()],
            instructions: vec![Instruction::new(10 * n, Category::VALU, 0, 1)],
            ..Wave::default()
        }));
        records.shaderdata.extend((0..3).map(|time| ShaderData { time, ..ShaderData::default() }));
        records
    }

    fn text(records: &Records) -> String {
        let mut snapshot = Snapshot::default();
        records.replay(&mut snapshot);
        snapshot.to_string()
    }

    #[test]
    fn a_change_that_no_total_shows_changes_one_line_and_the_order_none() {
        let changes: [fn(&mut Records); 4] = [
            |records| records.waves[5].instructions[0].time += 1,
            |records| records.waves[5].timeline[0].duration += 1,
            |records| records.waves[5].contexts += 1,
            |records| records.shaderdata[1].flags = 1,
        ];
        for (waves, lines) in [(8, 10), (2000, 6)] {
            let before = text(&records(waves));
            assert_eq!(before.lines().count(), lines);
            for change in changes {
                let mut changed = records(waves);
                changed.waves.reverse();
                changed.shaderdata.reverse();
                assert_eq!(text(&changed), before);
                change(&mut changed);
                let after = text(&changed);
                assert_eq!(before.lines().zip(after.lines()).filter(|(a, b)| a != b).count(), 1);
            }
        }
    }
}
