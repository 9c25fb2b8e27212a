//! Writes rocprofv3's `ui_output_*` folder and its statistics.

mod code_files;
mod index;
mod json_file;
mod occupancy;

use std::path::{Path, PathBuf};
use std::{fs, io};

use rocprof_oracle_records::{Batch, Wave};
use serde_json::json;

use super::Target;
use super::code::CaptureCode;
use crate::viewer::folder::Name;
use crate::viewer::model::records::for_each_row;
use crate::viewer::model::waits::WaitFinder;
use crate::viewer::model::wave::{WaveNames, wave_file};
use crate::viewer::model::wave_states::StateChanges;
use index::Index;
use json_file::JsonFile;
use occupancy::OccupancyFile;

pub(super) struct ViewerFiles {
    folder: PathBuf,
    statistics: PathBuf,
    index: Index,
    names: WaveNames,
    waits: WaitFinder,
    states: StateChanges,
    occupancy: OccupancyFile,
    /// These two are made when their first record comes. Shader engines come one after the other.
    counters: Option<(u32, JsonFile)>,
    realtime: Option<JsonFile>,
    frequency: u64,
}

impl ViewerFiles {
    pub(super) fn create(folder: &Path, statistics: &Path) -> io::Result<Self> {
        fs::create_dir(folder)?;
        Ok(Self {
            folder: folder.to_owned(),
            statistics: statistics.to_owned(),
            index: Index::default(),
            names: WaveNames::default(),
            waits: WaitFinder::default(),
            states: StateChanges::new(),
            occupancy: OccupancyFile::new(),
            counters: None,
            realtime: None,
            frequency: 0,
        })
    }

    fn path(&self, name: Name) -> PathBuf {
        self.folder.join(name.to_string())
    }

    fn add_wave(&mut self, shader_engine: u32, wave: &Wave, code: &CaptureCode) -> io::Result<()> {
        let Some(name) = self.names.next(shader_engine, wave) else { return Ok(()) };
        self.index.waves.push((name, wave.begin_time, wave.end_time));
        self.states.add_wave(wave);
        let lines = wave.instructions.iter().map(|record| code.number(record.pc));
        let waits = self.waits.waits(code.gfxip, lines, |line| code.text(line));
        let mut file = wave_file(name, wave, |pc| code.number(pc));
        file.wave.waitcnt = (!waits.is_empty()).then_some(waits);
        json_file::write(&self.path(Name::Wave(name)), &file)
    }

    fn add_counters(&mut self, shader_engine: u32, batch: Batch<'_>) -> io::Result<()> {
        let mut file = match self.counters.take() {
            Some((engine, file)) if engine == shader_engine => file,
            earlier => {
                earlier.map(|(_, file)| file.finish()).transpose()?;
                JsonFile::create(&self.path(Name::Perf(shader_engine)))?
            }
        };
        push_rows(&mut file, "data", batch)?;
        self.counters = Some((shader_engine, file));
        Ok(())
    }

    fn add_clock_samples(&mut self, shader_engine: u32, batch: Batch<'_>) -> io::Result<()> {
        let file = match self.realtime.take() {
            Some(file) => file,
            None => JsonFile::create(&self.path(Name::Realtime))?,
        };
        push_rows(self.realtime.insert(file), &format!("SE{shader_engine}"), batch)
    }

    /// Each batch of shaderdata or other-SIMD records that the decoder delivers is a file.
    fn add_batch_file(&mut self, shader_engine: u32, batch: Batch<'_>) -> io::Result<()> {
        let (files, name, key, members, begin, end): (_, fn(_, _) -> _, _, _, _, _) = match batch {
            Batch::ShaderData(all @ [first, ..]) => {
                let members = json!({
                    "type": "shaderdata",
                    "records_schema": ["time", "value", "cu", "simd", "wave_id", "flags"],
                    "records_count": all.len(),
                });
                let end = all[all.len() - 1].time;
                (&mut self.index.shaderdata, Name::ShaderData, "records", members, first.time, end)
            }
            Batch::OtherSimd(all @ [first, ..]) => {
                let members = json!({
                    "type": "OTHER_SIMD_INSTRUCTIONS",
                    "wgp": first.wgp,
                    "instructions_schema": ["time", "duration", "category"],
                    "instructions_count": all.len(),
                });
                let last = all[all.len() - 1];
                let end = last.time.wrapping_add(last.cycles.into());
                (
                    &mut self.index.other_simd,
                    Name::OtherSimd,
                    "instructions",
                    members,
                    first.time,
                    end,
                )
            }
            _ => return Ok(()),
        };
        let files = files.entry(shader_engine).or_default();
        let name: Name = name(shader_engine, files.len() as u32);
        files.push((name.to_string(), begin, end));
        let mut file = JsonFile::create(&self.path(name))?;
        file.insert("begin_time", &begin)?;
        file.insert("end_time", &end)?;
        members.as_object().into_iter().flatten().try_for_each(|(key, it)| file.insert(key, it))?;
        push_rows(&mut file, key, batch)?;
        file.finish()
    }
}

fn push_rows(file: &mut JsonFile, key: &str, batch: Batch<'_>) -> io::Result<()> {
    let mut written = Ok(());
    for_each_row(
        batch,
        |_| 0,
        |series, row| {
            if written.is_ok() {
                written = file.push(key, &Vec::from_iter(series.numbers(row)));
            }
        },
    );
    written
}

impl Target for ViewerFiles {
    fn add(&mut self, engine: u32, batch: Batch<'_>, code: &CaptureCode) -> io::Result<()> {
        let occupancy = &mut self.occupancy;
        match batch {
            Batch::Wave(wave) => self.add_wave(engine, wave, code)?,
            Batch::Occupancy(_) => {
                for_each_row(
                    batch,
                    |pc| code.kernel_id(pc),
                    |_, row| occupancy.add_row(engine, row),
                );
            }
            Batch::Events(all) => all.iter().for_each(|it| occupancy.add_event(engine, it)),
            Batch::Dispatches(all) => {
                all.iter().for_each(|it| occupancy.add_dispatch(engine, it, code))
            }
            Batch::PerfEvents([_, ..]) => self.add_counters(engine, batch)?,
            Batch::Realtime([_, ..]) => self.add_clock_samples(engine, batch)?,
            Batch::RealtimeFrequency(hertz) => self.frequency = hertz,
            _ => self.add_batch_file(engine, batch)?,
        }
        Ok(())
    }

    fn finish(self: Box<Self>, code: &CaptureCode) -> io::Result<()> {
        let Self { folder, statistics, index, states, occupancy, counters, realtime, .. } = *self;
        let path = |name: Name| folder.join(name.to_string());
        let version = occupancy.version();
        counters.map(|(_, file)| file.finish()).transpose()?;
        if let Some(mut file) = realtime {
            let descriptor = "[gfx_clock, realtime_clock]";
            file.insert(
                "metadata",
                &json!({"descriptor": descriptor, "frequency": self.frequency}),
            )?;
            file.finish()?;
        }
        states.finish(|state, curve| {
            let mut file = JsonFile::create(&path(Name::WaveStates(state)))?;
            file.insert("name", &Name::WaveStates(state).to_string())?;
            curve.points().try_for_each(|(_, waves)| file.push("state", &waves))?;
            curve.points().try_for_each(|(time, _)| file.push("time", &time))?;
            file.finish()
        })?;
        occupancy.write(&path(Name::Occupancy), code)?;
        code_files::write_json(&path(Name::Code), code, version)?;
        code_files::write_csv(&statistics, code)?;
        index.write(&path(Name::Index), code, version)
    }
}
