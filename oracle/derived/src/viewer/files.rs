//! The tables of a viewer folder and its statistics, as the files hold them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rocprof_oracle_findings::Finding;
use rocprof_oracle_records::{Category, Instruction, Pc, Wave};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::code::Code;
use super::folder::{Folder, Name, WaveName, counted_rows};
use super::occupancy;
use super::statistics::Statistics;
use super::table::{Rows, Series, Table, WavePart};
use crate::error::FileError;
use crate::json::{self, Row};
use crate::rules;

/// Stands for a kernel whose name does not say where it starts.
pub(super) const UNKNOWN_KERNEL: i64 = -1;

/// The files, with the small ones read.
#[derive(Debug, Default)]
pub(super) struct Files {
    pub(super) folder: Folder,
    pub(super) code: Option<Code>,
    pub(super) statistics: Option<Statistics>,
    pub(super) occupancy: Option<occupancy::Contents>,
    /// The kernel id of each entry point, where the kernel's name tells.
    pub(super) kernel_ids: FxHashMap<Pc, i64>,
    shaderdata: Vec<(u32, PathBuf)>,
}

#[derive(Deserialize)]
struct WaveFile {
    duration: Option<i64>,
    num_insts: Option<i64>,
    wave: WaveBody,
}

#[derive(Deserialize)]
struct WaveBody {
    cu: i64,
    simd: i64,
    slot: i64,
    id: Option<i64>,
    begin: i64,
    end: i64,
    timeline: Option<Vec<[i64; 2]>>,
    instructions: Option<Vec<[i64; 5]>>,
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
        let kernel_ids = occupancy.as_ref().map(|read| kernel_ids(&read.kernels, code.as_ref()));
        let kernel_ids = kernel_ids.unwrap_or_default();
        Self { folder, code, statistics, occupancy, kernel_ids, shaderdata }
    }

    /// Gives `rows` at least the tables that are `wanted`. Returns a table of each file that could
    /// not be read.
    pub(super) fn read(
        &self,
        wanted: impl Fn(Table) -> bool,
        rows: &mut Rows<'_>,
    ) -> Vec<(Table, FileError)> {
        self.write_small_tables(rows);
        let by_name = self.folder.files.iter().filter(|(n, _)| !matches!(n, Name::ShaderData(..)));
        let listed = self.shaderdata.iter().map(|(se, path)| (Name::ShaderData(*se, 0), path));
        let files = by_name.map(|(name, path)| (*name, path)).chain(listed);
        (files.filter_map(|(name, path)| Some((first_table(name)?, path))))
            .filter(|&(table, _)| wanted(table))
            .filter_map(|(table, path)| Some((table, self.read_file(table, path, rows).err()?)))
            .collect()
    }

    fn write_small_tables(&self, rows: &mut Rows<'_>) {
        if let Some(index) = &self.folder.index {
            index.gfxip.into_iter().for_each(|major| rows(Table::Architecture, &[major]));
            index
                .waves()
                .for_each(|(name, span)| rows(Table::Wave(name, WavePart::Listing), &span));
        }
        for (table, statistics) in self.totals() {
            statistics.totals.write(table, statistics.counters, rows);
        }
    }

    /// The tables of totals that there are.
    pub(super) fn totals(&self) -> impl Iterator<Item = (Table, &Statistics)> {
        let code = self.code.iter().map(|code| (Table::Code, &code.statistics));
        code.chain(self.statistics.iter().map(|statistics| (Table::Statistics, statistics)))
    }

    fn read_file(&self, table: Table, path: &Path, rows: &mut Rows<'_>) -> Result<(), FileError> {
        let mut take = |row: &[i64]| {
            rows(table, row);
            Ok(())
        };
        match table {
            Table::Wave(name, _) => self.read_wave(name, path, rows),
            Table::Series(Series::Perf, _) => counted_rows::<7>(path, "data", |row| take(&row)),
            Table::Series(Series::ShaderData, _) => {
                counted_rows::<6>(path, "records", |row| take(&row))
            }
            Table::Series(Series::OtherSimd, _) => {
                counted_rows::<3>(path, "instructions", |row| take(&row))
            }
            Table::Series(Series::Occupancy, _) => self.read_occupancy(path, rows),
            _ => read_realtime(path, rows),
        }
    }

    fn read_wave(&self, name: WaveName, path: &Path, rows: &mut Rows<'_>) -> Result<(), FileError> {
        let WaveFile { duration, num_insts, wave } = json::read(path)?;
        let instructions = wave.instructions.unwrap_or_default();
        let id = wave.id.unwrap_or(name.number.into());
        let duration = duration.unwrap_or(wave.end.wrapping_sub(wave.begin));
        let count = num_insts.unwrap_or(instructions.len() as i64);
        let head = [wave.cu, wave.simd, wave.slot, id, wave.begin, wave.end, duration, count];
        rows(Table::Wave(name, WavePart::Head), &head);
        for (index, [state, duration]) in (0..).zip(wave.timeline.unwrap_or_default()) {
            rows(Table::Wave(name, WavePart::Timeline), &[index, state, duration]);
        }
        for (index, [time, category, stall, duration, line]) in (0..).zip(instructions) {
            let line = if self.code.is_some() { line } else { 0 };
            let row = [index, time, category, stall, duration, line];
            rows(Table::Wave(name, WavePart::Instructions), &row);
        }
        Ok(())
    }

    fn read_occupancy(&self, path: &Path, rows: &mut Rows<'_>) -> Result<(), FileError> {
        let Some(contents) = &self.occupancy else { return Ok(()) };
        let placed: BTreeSet<_> = self.kernel_ids.values().collect();
        let has_no_entry = |id| contents.kernels.contains_key(&id) && !placed.contains(&id);
        let read = occupancy::read(path, |engine, row| {
            let mut row = row.to_vec();
            if has_no_entry(row[5]) || contents.kernels.is_empty() {
                row[5] = UNKNOWN_KERNEL;
            }
            rows(Table::Series(Series::Occupancy, engine), &row);
            Ok(())
        });
        read.map(drop)
    }

    /// The waves of the wave files that can be read, as far as totals need them.
    pub(super) fn waves(&self) -> impl Iterator<Item = (WaveName, Wave)> {
        let lines = self.code.iter().flat_map(|code| &code.lines);
        let places: FxHashMap<i64, Pc> = lines.map(|(&pc, &line)| (line, pc)).collect();
        self.folder.files.iter().filter_map(move |(name, path)| {
            let Name::Wave(name) = *name else { return None };
            let body = json::read::<WaveFile>(path).ok()?.wave;
            let instructions = (body.instructions.iter().flatten())
                .map(|&[time, _, stall, duration, line]| {
                    Instruction::new(time, Category::NONE, stall as u32, duration as i32)
                        .at(places.get(&line).copied().unwrap_or_default())
                })
                .collect();
            let (begin_time, end_time) = (body.begin, body.end);
            Some((name, Wave { begin_time, end_time, instructions, ..Wave::default() }))
        })
    }
}

/// The table that stands for all those of the same file.
pub(super) fn file_of(table: Table) -> Table {
    match table {
        Table::Wave(_, WavePart::Listing) => Table::Architecture,
        Table::Wave(name, _) => Table::Wave(name, WavePart::Head),
        Table::Series(Series::Occupancy, _) => Table::Series(Series::Occupancy, 0),
        Table::Series(Series::Realtime, _) => Table::Frequency,
        _ => table,
    }
}

/// The table that stands for a file with long lists.
fn first_table(name: Name) -> Option<Table> {
    Some(match name {
        Name::Wave(name) => Table::Wave(name, WavePart::Head),
        Name::Occupancy => Table::Series(Series::Occupancy, 0),
        Name::Realtime => Table::Frequency,
        Name::Perf(engine) => Table::Series(Series::Perf, engine),
        Name::ShaderData(engine, _) => Table::Series(Series::ShaderData, engine),
        Name::OtherSimd(engine, _) => Table::Series(Series::OtherSimd, engine),
        Name::Index | Name::Code | Name::Other => return None,
    })
}

fn read_realtime(path: &Path, rows: &mut Rows<'_>) -> Result<(), FileError> {
    let engine = |key: &str| key.strip_prefix("SE")?.parse().ok();
    let others = json::stream(path, engine, |engine, row: &Row| {
        rows(Table::Series(Series::Realtime, engine), &row.columns::<2>()?);
        Ok(())
    })?;
    let frequency = others.get("metadata").and_then(|metadata| metadata["frequency"].as_i64());
    rows(Table::Frequency, &[frequency.unwrap_or(0)]);
    Ok(())
}

/// A name tells where its kernel starts if it spells that out, or if one kernel and one label
/// have it.
fn kernel_ids(kernels: &BTreeMap<i64, String>, code: Option<&Code>) -> FxHashMap<Pc, i64> {
    let mut by_name = BTreeMap::<&str, (Vec<i64>, Vec<Pc>)>::new();
    for (&id, name) in kernels {
        let (ids, entries) = by_name.entry(name).or_default();
        ids.push(id);
        entries.extend(occupancy::entry_in_name(name));
    }
    for (label, pc) in code.iter().flat_map(|code| &code.labels) {
        by_name.entry(label).or_default().1.push(*pc);
    }
    let sole = |(ids, entries): (Vec<i64>, Vec<Pc>)| match (&ids[..], &entries[..]) {
        (&[id], &[entry]) => Some((entry, id)),
        _ => None,
    };
    by_name.into_values().filter_map(sole).collect()
}
