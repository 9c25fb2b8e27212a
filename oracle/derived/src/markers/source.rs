//! Where shaderdata comes from: the viewer's JSON files, or raw traces.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_records::{Batch, Info, NoIsa, Sink};
use rocprof_oracle_traces::{Ending, Engine, Trace, group_captures, is_trace};

use super::block::Slot;
use super::code_objects::{Kernel, is_code_object};
use super::words::Words;
use crate::error::FileError;
use crate::pairing::{parent, shader_engines};
use crate::rules;
use crate::viewer::folder::{Folder, Name, counted_rows};
use crate::viewer::model::entry_in_name;
use crate::viewer::occupancy;

/// The shaderdata of one capture, whose times have one origin.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// A folder with `shaderdata_*.json`.
    Folder(PathBuf),
    /// The traces of its shader engines; at least one.
    Traces(Vec<PathBuf>),
}

/// What a folder holds, at any depth, in the order of the paths.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Found {
    /// Folders with shaderdata files.
    pub folders: Vec<Source>,
    /// The traces of each dispatch.
    pub captures: Vec<Source>,
    /// Files that are named as rocprofv3 names code objects.
    pub code_objects: Vec<PathBuf>,
}

impl Found {
    /// Searches `base`. Links to folders are not followed.
    pub fn under(base: &Path) -> io::Result<Self> {
        let mut files = Vec::new();
        let mut pending = vec![base.to_owned()];
        while let Some(folder) = pending.pop() {
            let named = |error: io::Error| io::Error::other(FileError::new(&folder, error));
            for entry in fs::read_dir(&folder).map_err(named)? {
                let entry = entry.map_err(named)?;
                let is_folder = entry.file_type().map_err(named)?.is_dir();
                if is_folder { &mut pending } else { &mut files }.push(entry.path());
            }
        }
        files.retain(|file| file.is_file());
        files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        let shaderdata = files.iter().filter(|f| matches!(Name::of(f), Some(Name::ShaderData(..))));
        let mut folders: Vec<_> = shaderdata.map(|file| parent(file).as_os_str()).collect();
        folders.sort();
        folders.dedup();
        let captures = group_captures(files.iter().filter(|file| is_trace(file)).cloned());
        Ok(Self {
            folders: folders.into_iter().map(|folder| Source::Folder(folder.into())).collect(),
            captures: captures.into_iter().map(|capture| Source::Traces(capture.traces)).collect(),
            code_objects: files.iter().filter(|file| is_code_object(file)).cloned().collect(),
        })
    }
}

impl Source {
    /// The folder, or the first trace.
    pub fn path(&self) -> &Path {
        match self {
            Self::Folder(folder) => folder,
            Self::Traces(traces) => traces.first().map_or(Path::new(""), |trace| trace),
        }
    }

    /// Reads all that can be read; the findings name the rest. Traces go through `decoder`.
    pub fn read(&self, decoder: &Engine) -> (Words, Vec<Finding>) {
        let (mut words, mut findings) = (Words::new(self.path()), Vec::new());
        match self {
            Self::Folder(folder) => read_folder(folder, &mut words, &mut findings),
            Self::Traces(traces) => {
                for (engine, path) in shader_engines(traces) {
                    findings.extend(decode(path, decoder, &mut words.sink(engine)));
                }
            }
        }
        (words, findings)
    }
}

fn decode(path: &Path, decoder: &Engine, sink: &mut dyn Sink) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut watch = |batch: Batch<'_>| {
        if batch == Batch::Info(Info::DATA_LOST) {
            findings.push(rules::LOST_PACKETS.finding("packets were lost").in_file(path));
        }
        sink.accept(batch);
    };
    let cause = match Trace::open(path, &NoIsa).map(|trace| decoder.decode(&trace, &mut watch)) {
        Ok(Ending::Rejected(cause)) => cause,
        Ok(Ending::Failed(failure)) => format!("{} {failure}", decoder.identity()),
        Ok(_) => return findings,
        Err(error) => error.to_string(),
    };
    let message = format!("{} was not decoded to its end: {cause}", file_name(path));
    findings.push(rules::UNDECODED.finding(message).in_file(path));
    findings
}

fn read_folder(path: &Path, words: &mut Words, findings: &mut Vec<Finding>) {
    let folder = Folder::open(path, findings);
    let mut errors = Vec::new();
    for (engine, file) in folder.shaderdata(findings) {
        let read = counted_rows(&file, "records", |[time, value, cu, simd, wave, flags]| {
            words.add(slot(engine, [cu, simd, wave])?, time, value as u32, flags as u8);
            Ok(())
        });
        errors.extend(read.err());
    }
    if let Some(file) = folder.files.get(&Name::Occupancy) {
        errors.extend(read_launches(file, words).err());
    }
    findings.extend(errors.iter().map(|error| error.finding(&rules::UNREADABLE)));
}

fn read_launches(file: &Path, words: &mut Words) -> Result<(), FileError> {
    let contents = occupancy::read(file, |engine, row| {
        if let &[time, cu, simd, wave, start, kernel, ..] = row
            && start != 0
        {
            words.add_launch(slot(engine, [cu, simd, wave])?, time, kernel.cast_unsigned());
        }
        Ok(())
    })?;
    for (id, name) in contents.kernels {
        let kernel = match entry_in_name(&name) {
            Some(entry) if entry.is_known() => Kernel::InCodeObject(entry.code_object),
            _ => Kernel::Named(name),
        };
        words.kernels.insert(id.cast_unsigned(), kernel);
    }
    Ok(())
}

fn slot(shader_engine: u32, place: [i64; 3]) -> Result<Slot, String> {
    match place.map(u8::try_from) {
        [Ok(cu), Ok(simd), Ok(wave)] => Ok(Slot { shader_engine, cu, simd, wave }),
        _ => Err(format!("{place:?} is not a cu, a simd and a slot")),
    }
}
