//! The files of a viewer folder, known by their names, and its index `filenames.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::Finding;
use serde::Deserialize;
use serde_json::Value;

use super::model::ABSENT;
use super::model::wave::WaveName;
use crate::error::FileError;
use crate::json::{self, Members};
use crate::rules;

/// How the `version` of rocprofv3's files starts.
pub(super) const ROCPROFV3_VERSIONS: &str = "3.";

/// What a file holds. The numbers are the shader engine and the file's place in its series.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Name {
    Index,
    Code,
    Occupancy,
    Realtime,
    Wave(WaveName),
    WaveStates(u32),
    Perf(u32),
    ShaderData(u32, u32),
    OtherSimd(u32, u32),
    /// The list of copied source files, which is not compared.
    Snapshots,
}

impl Name {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let name = file_name(path);
        let stem = name.strip_suffix(".gz").unwrap_or(&name).strip_suffix(".json")?;
        let shape: String = stem.split(|c: char| c.is_ascii_digit()).collect();
        let numbers = stem.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
        let numbers: Vec<u32> = numbers.map(|run| run.parse().ok()).collect::<Option<_>>()?;
        Some(match (shape.as_str(), numbers.as_slice()) {
            ("filenames", []) => Self::Index,
            ("code", []) => Self::Code,
            ("occupancy", []) => Self::Occupancy,
            ("realtime", []) => Self::Realtime,
            ("se_sm_sl_wv", &[shader_engine, simd, slot, number]) => {
                Self::Wave(WaveName { shader_engine, simd, slot, number })
            }
            ("se_perfcounter", &[engine]) => Self::Perf(engine),
            ("shaderdata_", &[engine]) => Self::ShaderData(engine, 0),
            ("shaderdata__", &[engine, number]) => Self::ShaderData(engine, number),
            ("other_simd_se_", &[engine, number]) => Self::OtherSimd(engine, number),
            ("wstates", &[state]) => Self::WaveStates(state),
            ("snapshots", []) => Self::Snapshots,
            _ => return None,
        })
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index => write!(f, "filenames.json"),
            Self::Code => write!(f, "code.json"),
            Self::Occupancy => write!(f, "occupancy.json"),
            Self::Realtime => write!(f, "realtime.json"),
            Self::Wave(name) => write!(f, "{name}"),
            Self::WaveStates(state) => write!(f, "wstates{state}.json"),
            Self::Perf(engine) => write!(f, "se{engine}_perfcounter.json"),
            Self::ShaderData(engine, number) => write!(f, "shaderdata_{engine}_{number}.json"),
            Self::OtherSimd(engine, number) => write!(f, "other_simd_se{engine}_{number}.json"),
            Self::Snapshots => write!(f, "snapshots.json"),
        }
    }
}

/// A file's name, with the first and the last time in it.
type Listed = (String, i64, i64);
type Tree<T> = Members<Members<T>>;

/// `filenames.json`.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct Index {
    pub(crate) gfxip: Option<i64>,
    pub(crate) gfxv: Option<String>,
    version: Option<Value>,
    pub(crate) counter_names: Option<Vec<String>>,
    wave_filenames: Option<Tree<Tree<Listed>>>,
    /// Absent where the writer did not know these records.
    #[serde(default, deserialize_with = "present")]
    pub(crate) shaderdata_filenames: Option<Members<Vec<Value>>>,
    #[serde(default, deserialize_with = "present")]
    pub(crate) other_simd_filenames: Option<Members<Vec<Value>>>,
}

fn present<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl Index {
    /// Each wave that the index lists, with its begin, its end, and the four keys that lead to it.
    pub(crate) fn waves(&self) -> impl Iterator<Item = (WaveName, [i64; 6])> {
        fn numbered<T>(members: &Members<T>) -> impl Iterator<Item = (i64, &T)> {
            members.0.iter().map(|(key, value)| (key.parse().unwrap_or(ABSENT), value))
        }
        let engines = self.wave_filenames.iter().flat_map(numbered);
        let simds = engines.flat_map(|(se, it)| numbered(it).map(move |(sm, it)| (se, sm, it)));
        let slots = simds.flat_map(|(se, sm, it)| numbered(it).map(move |it| (se, sm, it)));
        slots.flat_map(|(se, sm, (slot, waves))| {
            numbered(waves).filter_map(move |(number, (file, begin, end))| {
                let Name::Wave(name) = Name::of(Path::new(file))? else { return None };
                Some((name, [*begin, *end, se, sm, slot, number]))
            })
        })
    }
}

/// A viewer folder.
#[derive(Debug, Default)]
pub(crate) struct Folder {
    pub(crate) path: PathBuf,
    pub(crate) files: BTreeMap<Name, PathBuf>,
    /// `None` if it is missing or cannot be read.
    pub(crate) index: Option<Index>,
}

impl Folder {
    /// Lists the folder and reads its index. What cannot be read goes to `findings`.
    pub(crate) fn open(path: &Path, findings: &mut Vec<Finding>) -> Self {
        let mut report = |error: FileError| findings.push(error.finding(&rules::UNREADABLE));
        let listing = fs::read_dir(if path == "" { Path::new(".") } else { path });
        let entries = listing.map_err(|error| report(FileError::new(path, error)));
        let paths = entries.into_iter().flatten().flatten().map(|file| path.join(file.file_name()));
        let files: BTreeMap<_, _> = (paths.collect::<BTreeSet<_>>().into_iter().rev())
            .filter(|file| file.is_file())
            .filter_map(|file| Some((Name::of(&file)?, file)))
            .collect();
        let index = files.get(&Name::Index).and_then(|file| json::read(file).map_err(report).ok());
        Self { path: path.to_owned(), files, index }
    }

    /// The version of the layout, as the index states it.
    pub(crate) fn version(&self) -> Option<&str> {
        self.index.as_ref()?.version.as_ref()?.as_str()
    }

    /// Whether the index states a version whose keys are known, so that an absent one was lost.
    pub(crate) fn has_known_keys(&self) -> bool {
        self.version().is_some_and(|version| version.starts_with(ROCPROFV3_VERSIONS))
    }

    pub(crate) fn has(&self, wanted: impl Fn(&Name) -> bool) -> bool {
        self.files.keys().any(wanted)
    }

    /// The shaderdata files with their shader engines: those of the index in its order, or else
    /// all by number. Where the index and the folder disagree, `findings` says so.
    pub(crate) fn shaderdata(&self, findings: &mut Vec<Finding>) -> Vec<(u32, PathBuf)> {
        let present = self.files.iter().filter_map(|(name, file)| match name {
            Name::ShaderData(engine, _) => Some((*engine, file.clone())),
            _ => None,
        });
        let Some(Index { shaderdata_filenames: Some(lists), .. }) = &self.index else {
            return present.collect();
        };
        let mut listed = Vec::new();
        for (engine, entries) in &lists.0 {
            let Ok(engine) = engine.trim().parse() else { continue };
            for name in entries.iter().filter_map(|entry| entry.get(0).unwrap_or(entry).as_str()) {
                match self.find(name) {
                    Some(file) => listed.push((engine, file)),
                    None => findings.push(self.missing(name, "filenames.json lists it")),
                }
            }
        }
        let known: BTreeSet<_> = listed.iter().map(|(_, file)| file).collect();
        for (_, file) in present.filter(|(_, file)| !known.contains(file)) {
            let message = format!("filenames.json does not list {}", file_name(&file));
            findings.push(rules::UNLISTED.finding(message).in_file(&self.path));
        }
        listed
    }

    /// The file that the index calls `name`, which cannot lead out of the folder.
    fn find(&self, name: &str) -> Option<PathBuf> {
        let name = Path::new(Path::new(name).file_name()?);
        let known = Name::of(name).and_then(|name| self.files.get(&name));
        known.cloned().or_else(|| Some(self.path.join(name)).filter(|file| file.is_file()))
    }

    pub(crate) fn missing(&self, name: &str, why: &str) -> Finding {
        rules::MISSING_FILE.finding(format!("{name} is missing: {why}")).in_file(&self.path)
    }
}

/// Streams the rows under `key` of a file that also says, under `<key>_count`, how many there are.
pub(crate) fn counted_rows<const N: usize>(
    path: &Path,
    key: &str,
    mut take: impl FnMut([i64; N]) -> Result<(), String>,
) -> Result<(), FileError> {
    let mut count = 0;
    let others = json::stream(
        path,
        |found| (found == key).then_some(()),
        |(), row| {
            count += 1;
            take(row.columns()?)
        },
    )?;
    match others.get(&format!("{key}_count")).and_then(Value::as_u64) {
        Some(stated) if stated != count => {
            Err(FileError::new(path, format!("it holds {count} {key} and says {stated}")))
        }
        _ => Ok(()),
    }
}
