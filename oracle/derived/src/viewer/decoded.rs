//! The tables that rocprofv3 would write from a decode, in the layout of the files at hand.

use rocprof_oracle_records::{Batch, Occupancy, Wave};
use rustc_hash::FxHashMap;

use super::files::{Files, UNKNOWN_KERNEL};
use super::folder::WaveName;
use super::occupancy::PACKED_RESOLUTION;
use super::statistics::Totals;
use super::table::{Rows, Series, Table, WavePart};

pub(super) struct Writer<'a, 'r> {
    files: &'a Files,
    rows: &'a mut Rows<'r>,
    /// How many waves of each slot have a file so far.
    numbers: FxHashMap<(u32, u8, u8), u32>,
    totals: Totals,
    gfxip: Option<u64>,
    frequency: u64,
}

impl<'a, 'r> Writer<'a, 'r> {
    pub(super) fn new(files: &'a Files, rows: &'a mut Rows<'r>) -> Self {
        let (numbers, totals) = Default::default();
        Self { files, rows, numbers, totals, gfxip: None, frequency: 0 }
    }

    pub(super) fn accept(&mut self, shader_engine: u32, batch: Batch<'_>) {
        let mut write =
            |series, row: &[i64]| (self.rows)(Table::Series(series, shader_engine), row);
        match batch {
            Batch::GfxIp(major) => self.gfxip = Some(major),
            Batch::RealtimeFrequency(hertz) => self.frequency = hertz,
            Batch::Wave(wave) => self.add_wave(shader_engine, wave),
            Batch::Occupancy(records) => {
                let width = self.files.occupancy.as_ref().map_or(0, |file| file.width).max(6);
                for record in records {
                    write(Series::Occupancy, &occupancy_row(self.files, record)[..width]);
                }
            }
            Batch::PerfEvents(records) => records.iter().for_each(|r| {
                let [a, b, c, d] = r.events.map(i64::from);
                write(Series::Perf, &[r.time, a, b, c, d, r.cu.into(), r.bank.into()]);
            }),
            Batch::Realtime(records) => records.iter().for_each(|r| {
                write(Series::Realtime, &[r.shader_clock, r.realtime_clock.cast_signed()]);
            }),
            Batch::ShaderData(records) => records.iter().for_each(|r| {
                let [cu, simd, slot, flags] = [r.cu, r.simd, r.wave_id, r.flags].map(i64::from);
                write(Series::ShaderData, &[r.time, r.value.cast_signed(), cu, simd, slot, flags]);
            }),
            Batch::OtherSimd(records) => records.iter().for_each(|r| {
                write(Series::OtherSimd, &[r.time, r.cycles.into(), r.category.0.into()]);
            }),
            _ => {}
        }
    }

    fn add_wave(&mut self, shader_engine: u32, wave: &Wave) {
        if wave.instructions.is_empty() && wave.timeline.len() < 3 {
            return;
        }
        let next = self.numbers.entry((shader_engine, wave.simd, wave.wave_id)).or_default();
        let (simd, slot) = (wave.simd.into(), wave.wave_id.into());
        let name = WaveName { shader_engine, simd, slot, number: *next };
        *next += 1;
        self.list_wave(name, wave);

        let [cu, simd, slot, id] = [wave.cu.into(), simd, slot, name.number].map(i64::from);
        let (begin, end, count) = (wave.begin_time, wave.end_time, wave.instructions.len() as i64);
        let mut write = |part, row: &[i64]| (self.rows)(Table::Wave(name, part), row);
        write(WavePart::Head, &[cu, simd, slot, id, begin, end, end.wrapping_sub(begin), count]);
        for (index, entry) in (0..).zip(&wave.timeline) {
            write(WavePart::Timeline, &[index, entry.state.0.into(), entry.duration.into()]);
        }
        for (index, record) in (0..).zip(&wave.instructions) {
            let line = self.files.code.as_ref().and_then(|code| code.lines.get(&record.pc));
            let (category, stall) = (record.category().0.into(), record.stall().into());
            let (duration, line) = (record.duration.into(), line.copied().unwrap_or(0));
            write(WavePart::Instructions, &[index, record.time, category, stall, duration, line]);
        }
    }

    /// Enters a wave in the index and the totals.
    pub(super) fn list_wave(&mut self, name: WaveName, wave: &Wave) {
        (self.rows)(Table::Wave(name, WavePart::Listing), &[wave.begin_time, wave.end_time]);
        self.totals.add_wave(wave);
    }

    pub(super) fn finish(self) {
        (self.rows)(Table::Architecture, &[self.gfxip.unwrap_or(9).cast_signed()]);
        (self.rows)(Table::Frequency, &[self.frequency.cast_signed()]);
        for (table, statistics) in self.files.totals() {
            self.totals.write(table, statistics.counters, self.rows);
        }
    }
}

fn occupancy_row(files: &Files, r: &Occupancy) -> [i64; 11] {
    let is_packed = files.occupancy.as_ref().is_some_and(|file| file.is_packed);
    let time = r.time.cast_signed();
    let time = if is_packed { time - time % PACKED_RESOLUTION } else { time };
    let kernel = files.kernel_ids.get(&r.pc).copied().unwrap_or(UNKNOWN_KERNEL);
    let [cu, simd, slot, start] = [r.cu, r.simd, r.wave_id, r.start.into()].map(i64::from);
    let [me, pipe, is_ext, workgroup, cluster] =
        [r.me, r.pipe, r.is_ext.into(), r.workgroup, r.cluster].map(i64::from);
    [time, cu, simd, slot, start, kernel, me, pipe, is_ext, workgroup, cluster]
}
