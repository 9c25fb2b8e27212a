//! The tables of a viewer folder and its statistics, as the files hold them.

use std::path::{Path, PathBuf};

use rocprof_oracle_findings::Finding;
use rocprof_oracle_records::{Category, Instruction, Pc, TimelineEntry, Wave, WaveState};
use rustc_hash::FxHashMap;

use super::code::Code;
use super::folder::{Folder, Name, counted_rows};
use super::kernels::Kernels;
use super::model::records::{DISPATCH_KERNEL, OCCUPANCY_KERNEL, Series};
use super::model::wave::{StoredWave, WaveName};
use super::model::{ABSENT, VERSION, family};
use super::occupancy;
use super::statistics::{Statistics, write_totals};
use super::table::{
    Rows, StateColumn, Table, WavePart, architecture_row, write_occupancy, write_wave,
};
use crate::error::FileError;
use crate::json::{self, Row};
use crate::rules;

/// Sees each wave file that is read.
pub(super) type OnWave<'a> = dyn FnMut(WaveName, &StoredWave) + 'a;

/// The files, with the small ones read.
#[derive(Debug, Default)]
pub(super) struct Files {
    pub(super) folder: Folder,
    pub(super) code: Option<Code>,
    pub(super) statistics_paths: Vec<PathBuf>,
    pub(super) statistics: Option<Statistics>,
    pub(super) occupancy: Option<occupancy::Contents>,
    pub(super) kernels: Kernels,
    shaderdata: Vec<(u32, PathBuf)>,
}

impl Files {
    pub(super) fn open(
        folder: Option<&Path>,
        csv: &[PathBuf],
        findings: &mut Vec<Finding>,
    ) -> Self {
        let folder = folder.map(|path| Folder::open(path, findings)).unwrap_or_default();
        let shaderdata = folder.shaderdata(findings);
        let mut report = |error: FileError| findings.push(error.finding(&rules::UNREADABLE));
        let code = folder.files.get(&Name::Code);
        let code = code.and_then(|path| Code::read(path).map_err(&mut report).ok());
        let statistics = (!csv.is_empty()).then(|| Statistics::from_csv(csv));
        let statistics = statistics.and_then(|read| read.map_err(&mut report).ok());
        // The names of the kernels follow the rows that need them, so this file is read twice.
        let occupancy = folder.files.get(&Name::Occupancy);
        let occupancy =
            occupancy.and_then(|p| occupancy::read(p, |_, _| Ok(())).map_err(report).ok());
        let labels = code.as_ref().map_or(&[][..], |code| &code.statistics.labels);
        let is_current = code.as_ref().is_some_and(|code| code.is_current);
        let has_label_names = is_current && folder.version() == Some(VERSION);
        let kernels = (occupancy.as_ref())
            .map(|file| {
                Kernels::new(&file.kernels, labels, folder.has_known_keys(), has_label_names)
            })
            .unwrap_or_default();
        let statistics_paths = csv.to_vec();
        Self { folder, code, statistics_paths, statistics, occupancy, kernels, shaderdata }
    }

    /// Gives `rows` at least the tables that are `wanted`. Returns a table of each file that could
    /// not be read.
    pub(super) fn read(
        &self,
        wanted: impl Fn(Table) -> bool,
        rows: &mut Rows<'_>,
        on_wave: &mut OnWave<'_>,
    ) -> Vec<(Table, FileError)> {
        self.write_small_tables(rows);
        let by_name = self.folder.files.iter().filter(|(n, _)| !matches!(n, Name::ShaderData(..)));
        let listed = self.shaderdata.iter().map(|(se, path)| (Name::ShaderData(*se, 0), path));
        let files = by_name.map(|(name, path)| (*name, path)).chain(listed);
        (files.filter_map(|(name, path)| Some((first_table(name)?, path))))
            .filter(|&(table, _)| wanted(table))
            .filter_map(|(it, path)| Some((it, self.read_file(it, path, rows, on_wave).err()?)))
            .collect()
    }

    fn write_small_tables(&self, rows: &mut Rows<'_>) {
        if let Some(index) = &self.folder.index {
            let gfxip = index.gfxip.unwrap_or(ABSENT);
            let implied = (!self.folder.has_known_keys()).then(|| family(gfxip.cast_unsigned()));
            rows(Table::Architecture, &architecture_row(gfxip, index.gfxv.as_deref().or(implied)));
            for (name, entry) in index.waves() {
                rows(Table::Wave(name, WavePart::Listing), &entry);
            }
        }
        for (table, statistics) in self.totals() {
            write_totals(&statistics.totals, table, statistics.counters, rows);
        }
    }

    /// The tables of totals that there are.
    pub(super) fn totals(&self) -> impl Iterator<Item = (Table, &Statistics)> {
        let code = self.code.iter().map(|code| (Table::Code, &code.statistics));
        code.chain(self.statistics.iter().map(|statistics| (Table::Statistics, statistics)))
    }

    fn read_file(
        &self,
        table: Table,
        path: &Path,
        rows: &mut Rows<'_>,
        on_wave: &mut OnWave<'_>,
    ) -> Result<(), FileError> {
        let mut take = |row: &[i64]| {
            rows(table, row);
            Ok(())
        };
        match table {
            Table::Wave(name, _) => {
                let file = json::read(path)?;
                on_wave(name, &file);
                self.write_wave(name, file, rows);
                Ok(())
            }
            Table::WaveStates(state, _) => read_wave_states(state, path, rows),
            Table::Series(Series::Perf, _) => counted_rows::<7>(path, "data", |row| take(&row)),
            Table::Series(Series::ShaderData, _) => {
                counted_rows::<6>(path, "records", |row| take(&row))
            }
            Table::Series(Series::OtherSimd, _) => {
                counted_rows::<3>(path, "instructions", |row| take(&row))
            }
            Table::Series(Series::Occupancy, _) => self.read_occupancy(path, rows),
            _ => self.read_realtime(path, rows),
        }
    }

    fn write_wave(&self, name: WaveName, mut file: StoredWave, rows: &mut Rows<'_>) {
        // An unknown writer may leave out the keys that repeat others.
        if !self.folder.has_known_keys() {
            let count = file.wave.instructions.0.len() as i64;
            file.duration.get_or_insert(file.wave.end.wrapping_sub(file.wave.begin));
            file.name = Some(format!("SE{}", name.shader_engine));
            file.num_insts.get_or_insert(count);
            file.num_stitched = Some(count);
            file.wave.id.get_or_insert(name.number.into());
        }
        if self.code.is_none() {
            file.wave.instructions.0.as_mut_slice().iter_mut().for_each(|[.., line]| *line = 0);
        }
        write_wave(name, file, rows);
    }

    fn read_occupancy(&self, path: &Path, rows: &mut Rows<'_>) -> Result<(), FileError> {
        let Some(contents) = &self.occupancy else { return Ok(()) };
        let comparable = |row: &[i64], column: usize| {
            let mut row = Row::new(row);
            row[column] = self.kernels.comparable(row[column]);
            row
        };
        occupancy::read(path, |engine, row| {
            write_occupancy(engine, &comparable(row, OCCUPANCY_KERNEL), rows);
            Ok(())
        })?;
        if contents.has_events {
            occupancy::read_events(path, |series, engine, row| match series {
                Series::Events => rows(Table::Series(series, engine), row),
                _ => rows(Table::Series(series, engine), &comparable(row, DISPATCH_KERNEL)),
            })?;
        }
        Ok(())
    }

    fn read_realtime(&self, path: &Path, rows: &mut Rows<'_>) -> Result<(), FileError> {
        let engine = |key: &str| key.strip_prefix("SE")?.parse().ok();
        let others = json::stream(path, engine, |engine, row: &Row| {
            rows(Table::Series(Series::Realtime, engine), &row.columns::<2>()?);
            Ok(())
        })?;
        let frequency = others.get("metadata").and_then(|metadata| metadata["frequency"].as_i64());
        let unstated = if self.folder.has_known_keys() { ABSENT } else { 0 };
        rows(Table::Frequency, &[frequency.unwrap_or(unstated)]);
        Ok(())
    }

    /// The waves of the wave files that can be read, as far as totals and wave states need them.
    pub(super) fn waves(&self) -> impl Iterator<Item = (WaveName, Wave)> {
        let lines = self.code.iter().flat_map(|code| &code.lines);
        let places: FxHashMap<i64, Pc> = lines.map(|(&pc, &line)| (line, pc)).collect();
        self.folder.files.iter().filter_map(move |(name, path)| {
            let Name::Wave(name) = *name else { return None };
            let body = json::read::<StoredWave>(path).ok()?.wave;
            let instructions = (body.instructions.0)
                .map(|[time, _, stall, duration, line]| {
                    Instruction::new(time, Category::NONE, stall as u32, duration as i32)
                        .at(places.get(&line).copied().unwrap_or_default())
                })
                .collect();
            let timeline = (body.timeline.0)
                .map(|[state, duration]| TimelineEntry {
                    state: WaveState(state as i32),
                    duration: duration as i32,
                })
                .collect();
            let (begin_time, end_time) = (body.begin, body.end);
            Some((name, Wave { begin_time, end_time, instructions, timeline, ..Wave::default() }))
        })
    }
}

/// The table that stands for all those of the same file.
pub(super) fn file_of(table: Table) -> Table {
    match table {
        Table::Wave(_, WavePart::Listing) => Table::Architecture,
        Table::Wave(name, _) => Table::Wave(name, WavePart::Head),
        Table::Series(Series::Occupancy | Series::Events | Series::Dispatches, _)
        | Table::Launches(_) => Table::Series(Series::Occupancy, 0),
        Table::Series(Series::Realtime, _) => Table::Frequency,
        Table::WaveStates(state, _) => Table::WaveStates(state, StateColumn::Time),
        _ => table,
    }
}

/// The table that stands for a file with long lists.
fn first_table(name: Name) -> Option<Table> {
    Some(match name {
        Name::Wave(name) => Table::Wave(name, WavePart::Head),
        Name::WaveStates(state) => Table::WaveStates(state, StateColumn::Time),
        Name::Occupancy => Table::Series(Series::Occupancy, 0),
        Name::Realtime => Table::Frequency,
        Name::Perf(engine) => Table::Series(Series::Perf, engine),
        Name::ShaderData(engine, _) => Table::Series(Series::ShaderData, engine),
        Name::OtherSimd(engine, _) => Table::Series(Series::OtherSimd, engine),
        Name::Index | Name::Code | Name::Snapshots => return None,
    })
}

fn read_wave_states(state: u32, path: &Path, rows: &mut Rows<'_>) -> Result<(), FileError> {
    let column = |key: &str| match key {
        "time" => Some(StateColumn::Time),
        "state" => Some(StateColumn::Waves),
        _ => None,
    };
    let mut lengths = [0; 2];
    let read = json::stream(path, column, |column, row: &Row| {
        let [value] = row.columns()?;
        rows(Table::WaveStates(state, column), &[lengths[column as usize], value]);
        lengths[column as usize] += 1;
        Ok(())
    });
    read.map(drop)
}
