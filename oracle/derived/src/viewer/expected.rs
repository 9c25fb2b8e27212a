//! The tables that rocprofv3 would write from a decode, in the layout of the files at hand.

use std::io;

use rocprof_oracle_records::{Batch, Wave};

use super::files::Files;
use super::model::records::{BASIC_OCCUPANCY_FIELDS, Series, for_each_row};
use super::model::totals::Totals;
use super::model::wave::{WaveName, WaveNames, wave_file};
use super::model::wave_states::StateChanges;
use super::model::{DEFAULT_GFXIP, family};
use super::occupancy::PACKED_RESOLUTION;
use super::statistics::write_totals;
use super::table::{
    Rows, StateColumn, Table, WavePart, architecture_row, write_occupancy, write_wave,
};
use crate::json::Row;

pub(super) struct Expected<'a, 'r> {
    files: &'a Files,
    rows: &'a mut Rows<'r>,
    names: WaveNames,
    totals: Totals,
    /// These need a sort, so they are collected only for the closest decoder.
    states: Option<StateChanges>,
    gfxip: u64,
    frequency: u64,
}

impl<'a, 'r> Expected<'a, 'r> {
    pub(super) fn new(files: &'a Files, with_wave_states: bool, rows: &'a mut Rows<'r>) -> Self {
        let (names, totals) = Default::default();
        let states = with_wave_states.then(StateChanges::new);
        Self { files, rows, names, totals, states, gfxip: DEFAULT_GFXIP, frequency: 0 }
    }

    pub(super) fn accept(&mut self, shader_engine: u32, batch: Batch<'_>) {
        let files = self.files;
        match batch {
            Batch::GfxIp(major) => self.gfxip = major,
            Batch::RealtimeFrequency(hertz) => self.frequency = hertz,
            Batch::Wave(wave) => self.add_wave(shader_engine, wave),
            _ => for_each_row(
                batch,
                |entry| files.kernels.id_at(entry),
                |series, row| match series {
                    Series::Occupancy => self.add_occupancy(shader_engine, row),
                    _ => (self.rows)(Table::Series(series, shader_engine), row),
                },
            ),
        }
    }

    fn add_occupancy(&mut self, shader_engine: u32, row: &[i64]) {
        let file = self.files.occupancy.as_ref();
        let width = file.map_or(0, |file| file.width).max(BASIC_OCCUPANCY_FIELDS);
        let mut row = Row::new(&row[..width]);
        if file.is_some_and(|file| file.is_packed) {
            row[0] -= row[0] % PACKED_RESOLUTION;
        }
        write_occupancy(shader_engine, &row, self.rows);
    }

    fn add_wave(&mut self, shader_engine: u32, wave: &Wave) {
        let Some(name) = self.names.next(shader_engine, wave) else { return };
        self.list_wave(name, wave);
        let code = self.files.code.as_ref();
        let line = |pc| code.and_then(|code| code.lines.get(&pc)).copied().unwrap_or(0);
        write_wave(name, wave_file(name, wave, line), self.rows);
    }

    /// Enters a wave in the index, the totals and the wave states.
    pub(super) fn list_wave(&mut self, name: WaveName, wave: &Wave) {
        let [engine, simd, slot, number] = name.keys().map(i64::from);
        let entry = [wave.begin_time, wave.end_time, engine, simd, slot, number];
        (self.rows)(Table::Wave(name, WavePart::Listing), &entry);
        self.totals.add_wave(wave);
        self.states.iter_mut().for_each(|states| states.add_wave(wave));
    }

    /// Fails only if the wave states could not be sorted on disk.
    pub(super) fn finish(self) -> io::Result<()> {
        let rows = self.rows;
        let architecture = architecture_row(self.gfxip.cast_signed(), Some(family(self.gfxip)));
        rows(Table::Architecture, &architecture);
        rows(Table::Frequency, &[self.frequency.cast_signed()]);
        for (table, statistics) in self.files.totals() {
            write_totals(&self.totals, table, statistics.counters, rows);
        }
        let Some(states) = self.states else { return Ok(()) };
        states.finish(|state, curve| {
            for (index, (time, waves)) in (0..).zip(curve.points()) {
                rows(Table::WaveStates(state, StateColumn::Time), &[index, time]);
                rows(Table::WaveStates(state, StateColumn::Waves), &[index, waves]);
            }
            Ok(())
        })
    }
}
