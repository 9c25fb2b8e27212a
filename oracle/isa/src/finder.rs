//! Where the program of a trace is.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rocprof_oracle_files::{entries, file_name, first_bytes, shown};
use rocprof_oracle_sqtt::Architecture;

use crate::code_object::{CodeObject, id_in_name};
use crate::code_table::CsvHeader;
use crate::program::{Placed, Table};
use crate::trace_name::{TraceName, folder_and_parent, viewer_folder};
use crate::{CodeObjectArg, IsaError, IsaSource, Program, bundle};

const ELF_MAGIC: &[u8] = b"\x7fELF";
const LISTINGS: [&str; 2] = ["isa.txt", "isa.txt.gz"];
const CODE_OBJECT_EXTENSIONS: [&str; 3] = [".out", ".co", ".hsaco"];
/// How rocprofv3 names the code objects that it saves.
const SAVED_CODE_OBJECT: &str = "code_object_id_";
const DISPATCH_STATISTICS: &str = "stats_ui_output_agent_";

/// Finds programs. Traces that share files share what was read of them.
#[derive(Debug, Default)]
pub struct IsaFinder {
    given_table: Option<Arc<Table>>,
    given_objects: Vec<CodeObjectArg>,
    folders: Cache<PathBuf, Folder, 64>,
    tables: Cache<PathBuf, Table, 16>,
    objects: Cache<(PathBuf, Option<Architecture>), CodeObject, 16384>,
}

impl IsaFinder {
    /// A finder that gives every trace these files, if there are any. `isa` is a listing, a
    /// `code.json` or a statistics CSV, and serves for whatever the code objects do not hold.
    pub fn with_flags(
        isa: Option<&Path>,
        code_objects: &[CodeObjectArg],
    ) -> Result<Self, IsaError> {
        let given_table = isa.map(|path| Arc::new(Table::new(path.to_owned(), IsaSource::Listing)));
        if let Some(table) = &given_table {
            table.listing().map_err(IsaError::clone)?;
        }
        let mut places = HashMap::new();
        for argument @ CodeObjectArg { path, .. } in code_objects {
            let start = rocprof_oracle_files::open(path).and_then(first_bytes);
            let start = start.map_err(|error| IsaError::new(path, error))?;
            if !start.starts_with(ELF_MAGIC) && !bundle::is_bundle(&start) {
                return Err(IsaError::new(
                    path,
                    "byte 0: neither an ELF file nor an offload bundle",
                ));
            }
            if let Some(other) = places.insert(place(argument), path).filter(|&other| other != path)
            {
                let cause = format!(
                    "it has the id and load address of {}; name them code_object_id_<N>, or add @0xLOAD",
                    shown(other)
                );
                return Err(IsaError::new(path, cause));
            }
        }
        Ok(Self { given_table, given_objects: code_objects.to_vec(), ..Self::default() })
    }

    /// The flags that it was made with, for a command that reproduces a finding.
    pub fn flags(&self) -> Vec<String> {
        let table = self.given_table.iter().map(|it| ("--isa", it.path.display().to_string()));
        let objects = self.given_objects.iter().map(|object| {
            let load = object.load_address.map(|address| format!("@{address:#x}"));
            ("--code-object", format!("{}{}", object.path.display(), load.unwrap_or_default()))
        });
        table.chain(objects).flat_map(|(flag, value)| [flag.to_owned(), value]).collect()
    }

    /// The program of the trace at `trace`: from the flags; else an `isa.txt` in its folder or the
    /// one above; else the code objects there, with its `code.json` or statistics for the rest.
    pub fn find(&self, trace: &Path) -> Arc<Program> {
        if self.given_table.is_some() || !self.given_objects.is_empty() {
            return Arc::new(Program::new(
                self.place(trace, &self.given_objects),
                self.given_table.clone(),
            ));
        }
        let folders = folder_and_parent(trace);
        let mut listings = folders.iter().flat_map(|folder| LISTINGS.map(|name| folder.join(name)));
        if let Some(listing) = listings.find(|path| path.is_file()) {
            return Arc::new(Program::new(
                Vec::new(),
                Some(self.table(listing, IsaSource::Listing)),
            ));
        }
        let folders = folders.map(|folder| self.folder(&folder));
        let objects =
            folders.iter().map(|folder| folder.code_objects_of(trace)).find(|it| !it.is_empty());
        let objects = self.place(trace, &objects.unwrap_or_default());
        Arc::new(Program::new(objects, self.derived_table(trace, &folders)))
    }

    /// What rocprofv3, or upstream's tests, wrote down of the program.
    fn derived_table(&self, trace: &Path, folders: &[Arc<Folder>; 2]) -> Option<Arc<Table>> {
        let Some(viewer) = viewer_folder(trace) else {
            let statistics = statistics_of(trace, folders)?;
            return Some(self.table(statistics.clone(), IsaSource::Statistics));
        };
        let statistics = viewer.with_file_name(format!("stats_{}.csv", file_name(&viewer)));
        [
            (viewer.join("code.json"), IsaSource::CodeJson),
            (viewer.join("code.json.gz"), IsaSource::CodeJson),
            (statistics, IsaSource::Statistics),
        ]
        .into_iter()
        .find(|(path, _)| path.is_file())
        .map(|(path, source)| self.table(path, source))
    }

    fn table(&self, path: PathBuf, source: IsaSource) -> Arc<Table> {
        self.tables.get(path, |path| Table::new(path.clone(), source))
    }

    fn place(&self, trace: &Path, objects: &[CodeObjectArg]) -> Vec<Placed> {
        // A trace in a pipe can be read only once.
        let header = (!objects.is_empty() && trace.is_file())
            .then(|| rocprof_oracle_files::open(trace).and_then(first_bytes).unwrap_or_default());
        let architecture = Architecture::detect(&header.unwrap_or_default());
        let placed = |argument: &CodeObjectArg| {
            let (id, base) = place(argument);
            let key = (argument.path.clone(), architecture);
            Placed {
                id,
                base,
                object: self.objects.get(key, |(path, _)| CodeObject::new(path, architecture)),
            }
        };
        objects.iter().map(placed).collect()
    }

    /// The `.jsonl` files of `folder`, gzipped or not, among which are the recordings of its traces.
    pub fn json_lines_in(&self, folder: &Path) -> Vec<PathBuf> {
        self.folder(folder).json_lines.clone()
    }

    /// Each folder is listed once, however many traces it holds.
    fn folder(&self, path: &Path) -> Arc<Folder> {
        self.folders.get(path.to_owned(), |path| Folder::read(path))
    }
}

/// The CSV that rocprofv3 named for the trace's dispatch, or else the only one in its folder.
fn statistics_of<'a>(trace: &Path, folders: &'a [Arc<Folder>; 2]) -> Option<&'a PathBuf> {
    let TraceName { agent, dispatch, .. } = TraceName::of(trace);
    let own = (agent.zip(dispatch))
        .map(|(agent, dispatch)| format!("{DISPATCH_STATISTICS}{agent}_dispatch_{dispatch}."));
    let mut all = folders.iter().flat_map(|folder| &folder.statistics);
    let named = own.as_ref().and_then(|own| all.find(|path| file_name(path).starts_with(own)));
    named.or(match &folders[0].statistics[..] {
        [only] if own.is_none() || !file_name(only).starts_with(DISPATCH_STATISTICS) => Some(only),
        _ => None,
    })
}

/// The id and the base address.
fn place(argument: &CodeObjectArg) -> (u64, u64) {
    argument.load_address.map_or_else(|| (id_in_name(&argument.path), 0), |base| (0, base))
}

/// The files of a folder that go with traces.
#[derive(Debug, Default)]
struct Folder {
    code_objects: Vec<PathBuf>,
    statistics: Vec<PathBuf>,
    json_lines: Vec<PathBuf>,
}

impl Folder {
    fn read(path: &Path) -> Self {
        let mut folder = Self::default();
        for path in entries(path) {
            let name = file_name(&path);
            let name = name.strip_suffix(".gz").unwrap_or(&name);
            if name.starts_with("._") || !path.is_file() {
                continue;
            }
            if CODE_OBJECT_EXTENSIONS.iter().any(|extension| name.ends_with(extension)) {
                if name.contains(SAVED_CODE_OBJECT) || is_gpu_code(&path) {
                    folder.code_objects.push(path);
                }
            } else if name.ends_with(".csv")
                && CsvHeader::of(&path).is_some_and(|it| it.has_texts())
            {
                folder.statistics.push(path);
            } else if name.ends_with(".jsonl") {
                folder.json_lines.push(path);
            }
        }
        folder
    }

    /// One file for each id. Ids start afresh in each process, and processes may share a folder.
    fn code_objects_of(&self, trace: &Path) -> Vec<CodeObjectArg> {
        let prefix = TraceName::of(trace).process.map(|process| format!("{process}_gfx"));
        let is_own =
            |path: &&PathBuf| prefix.as_ref().is_some_and(|it| file_name(path).starts_with(it));
        let has_own = self.code_objects.iter().any(|path| is_own(&path));
        let mut by_id = BTreeMap::new();
        for path in self.code_objects.iter().filter(|path| !has_own || is_own(path)) {
            by_id.entry(id_in_name(path)).or_insert(path);
        }
        by_id
            .into_values()
            .map(|path| CodeObjectArg { path: path.clone(), load_address: None })
            .collect()
    }
}

/// Tells a code object from the `a.out` and `slurm-1.out` that may lie beside it.
fn is_gpu_code(path: &Path) -> bool {
    const AMDGPU_HSA_ABI: u8 = 64;
    let start = rocprof_oracle_files::open(path).and_then(first_bytes).unwrap_or_default();
    (start.starts_with(ELF_MAGIC) && start.last() == Some(&AMDGPU_HSA_ABI))
        || bundle::is_bundle(&start)
}

/// Holds up to `CAPACITY` values, and starts afresh when it is full.
#[derive(Debug)]
struct Cache<K, V, const CAPACITY: usize>(Mutex<HashMap<K, Arc<V>>>);

impl<K, V, const CAPACITY: usize> Default for Cache<K, V, CAPACITY> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V, const CAPACITY: usize> Cache<K, V, CAPACITY> {
    fn get(&self, key: K, make: impl FnOnce(&K) -> V) -> Arc<V> {
        let mut values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if values.len() >= CAPACITY && !values.contains_key(&key) {
            values.clear();
        }
        Arc::clone(values.entry(key).or_insert_with_key(|key| Arc::new(make(key))))
    }
}
