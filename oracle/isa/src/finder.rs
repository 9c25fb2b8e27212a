//! Where the program of a trace is.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rocprof_oracle_files::{file_name, first_bytes, shown};
use rocprof_oracle_sqtt::{Architecture, Profile};

use crate::code_object::{CodeObject, id_in_name};
use crate::elf::Header;
use crate::folder::{
    Folder, folder_and_parent, is_saved_code_object, statistics_of, viewer_folder,
};
use crate::program::{Placed, Table, Unplaced};
use crate::{CodeObjectArg, IsaError, IsaSource, Program};

const LISTINGS: [&str; 2] = ["isa.txt", "isa.txt.gz"];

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
            let header = rocprof_oracle_files::open(path).and_then(Header::read);
            if !header.map_err(|error| IsaError::new(path, error))?.is_object() {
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
            return self.program(trace, &self.given_objects, self.given_table.clone());
        }
        let folders = folder_and_parent(trace);
        let mut listings = folders.iter().flat_map(|folder| LISTINGS.map(|name| folder.join(name)));
        if let Some(listing) = listings.find(|path| path.is_file()) {
            return self.program(trace, &[], Some(self.table(listing, IsaSource::Listing)));
        }
        self.find_without_listing(trace)
    }

    /// As [`find`](Self::find), passing over any `isa.txt`, for a caller that writes one.
    pub fn find_without_listing(&self, trace: &Path) -> Arc<Program> {
        if self.given_table.is_some() || !self.given_objects.is_empty() {
            return self.find(trace);
        }
        let folders = folder_and_parent(trace).map(|folder| self.folder(&folder));
        let objects = Folder::code_objects_of(trace, &folders).into_iter();
        let objects: Vec<_> =
            objects.map(|path| CodeObjectArg { path, load_address: None }).collect();
        self.program(trace, &objects, self.derived_table(trace, &folders))
    }

    /// What rocprofv3, or upstream's tests, wrote down of the program.
    fn derived_table(&self, trace: &Path, folders: &[Arc<Folder>; 2]) -> Option<Arc<Table>> {
        let Some(viewer) = viewer_folder(trace, folders) else {
            let statistics = statistics_of(trace, folders)?;
            return Some(self.table(statistics, IsaSource::Statistics));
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

    fn program(
        &self,
        trace: &Path,
        objects: &[CodeObjectArg],
        table: Option<Arc<Table>>,
    ) -> Arc<Program> {
        // A trace in a pipe can be read only once.
        let header = (!objects.is_empty() && trace.is_file())
            .then(|| rocprof_oracle_files::open(trace).and_then(first_bytes).unwrap_or_default());
        let architecture = Architecture::detect(&header.unwrap_or_default());
        let (mut placed, mut unplaced) = (BTreeMap::new(), Vec::new());
        for argument @ CodeObjectArg { path, load_address } in objects {
            let key = (path.clone(), architecture);
            let object = self.objects.get(key, |_| CodeObject::new(path, architecture));
            // rocprofv3 places its objects by markers alone, and so must a decode that is compared
            // with its output.
            if load_address.is_none() && !is_saved_code_object(path) {
                unplaced.push(Arc::clone(&object));
            }
            let (id, base) = place(argument);
            placed.entry((id, base)).or_insert(Placed { id, base, object });
        }
        let unplaced = architecture.filter(|_| !unplaced.is_empty()).map(|architecture| Unplaced {
            objects: unplaced,
            trace: trace.to_owned(),
            profile: Profile::default_for(architecture),
        });
        Arc::new(Program::new(placed.into_values().collect(), table, unplaced))
    }

    /// The `.jsonl` files of `folder`, gzipped or not, whose names start with `prefix`. Among them
    /// are the recordings of a trace.
    pub fn json_lines_in(&self, folder: &Path, prefix: &str) -> Vec<PathBuf> {
        self.folder(folder).json_lines(prefix)
    }

    /// Each folder is listed once, however many traces it holds.
    fn folder(&self, path: &Path) -> Arc<Folder> {
        self.folders.get(path.to_owned(), |path| Folder::read(path))
    }
}

/// The id and the base address.
fn place(argument: &CodeObjectArg) -> (u64, u64) {
    argument.load_address.map_or_else(|| (id_in_name(&argument.path), 0), |base| (0, base))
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
